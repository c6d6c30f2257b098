"""The streets of an OpenStreetMap file, in two passes: ways and relations, then only the nodes that they need.

So the file's objects may come in any order, and nothing is kept of its buildings and borders.
"""

import math
import re
import shutil
import sys
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osmium

from manyways.core.arrays import Flags, Floats, Ints
from manyways.core.errors import InputError
from manyways.readers.files import COMPRESSIONS, file_error, open_bytes, plain_name
from manyways.readers.osm.profiles import CYCLEWAY_KEYS, DIRECTIONS, ROAD_SPEEDS, Profile, Tags, way_kind
from manyways.readers.osm.speeds import seconds, speed_limit

_OTHER_SPEED = 15  # km/h: tracks, pedestrian streets and ferries


class Way(NamedTuple):
    """Each pair is for `forward` and `backward`."""

    id: int
    refs: "array[int]"
    runs: tuple[bool, bool]
    maxspeed: tuple[float, ...]
    speed: tuple[float, ...]
    local_only: tuple[bool, ...]
    duration: float  # seconds, for a ferry that states it; else 0
    highway: str
    name: str
    surface: str
    cycleway: str
    lit: str


class Restriction(NamedTuple):
    rule: str
    from_ways: list[int]
    via_nodes: list[int]
    via_ways: list[int]
    to_ways: list[int]


class Streets(NamedTuple):
    ways: list[Way]
    restrictions: list[Restriction]
    node_ids: Ints  # ascending
    xy: Floats  # NaN for a node that the file lacks
    is_barrier: Flags
    closed_ways: int


def read_streets(path: Path, profile: Profile) -> Streets:
    with _opened(path) as file:
        if osmium.FileProcessor(file).header.has_multiple_object_versions:
            raise file_error(path, "This is a history or change file. Make a snapshot with `osmium time-filter`.")
        places: dict[int, tuple[float, float]] = {}
        ways, restrictions, closed = _read_ways(file, profile, places)
        node_ids = np.unique(np.frombuffer(b"".join(way.refs for way in ways), np.int64))
        xy, is_barrier = _read_nodes(path, file, profile, node_ids)
    if places:
        xy[node_ids.searchsorted(list(places))] = list(places.values())
    return Streets(ways, restrictions, node_ids, xy, is_barrier, closed)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    kind, compression = plain_name(path).suffix[1:], path.suffix.lower()
    try:
        if compression not in COMPRESSIONS:
            yield osmium.io.File(str(path.absolute()), kind)  # absolute, or osmium would download "http:..."
        elif kind == "osm" and compression != ".xz":
            yield osmium.io.File(str(path.absolute()), kind + compression)
        else:
            with tempfile.TemporaryDirectory() as folder:
                plain = Path(folder, "streets")
                with open_bytes(path) as packed, plain.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                yield osmium.io.File(str(plain), kind)
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        problem = f"It is cut short, damaged or not OpenStreetMap data ({error}). Check its extension, or get it again."
        line = re.search(r"at line (\d+)", str(error))
        raise file_error(path, problem, int(line[1]) if line else None) from None


def _read_ways(
    file: Any, profile: Profile, places: dict[int, tuple[float, float]]
) -> tuple[list[Way], list[Restriction], int]:
    """Also fills `places` from ways that carry their nodes' positions, as Overpass's `out geom` writes them."""
    ways: dict[int, Way] = {}
    restrictions, closed = [], 0
    way_filter, relation_filter = osmium.filter.KeyFilter("highway", "route"), osmium.filter.KeyFilter("type")
    way_filter.enable_for(osmium.osm.WAY)
    relation_filter.enable_for(osmium.osm.RELATION)
    objects = osmium.FileProcessor(file, osmium.osm.WAY | osmium.osm.RELATION)
    for item in objects.with_filter(way_filter).with_filter(relation_filter):
        if item.deleted:
            continue
        tags = dict(iter(item.tags))
        if item.is_relation():
            if rule := profile.restriction(tags):
                members = [(member.role, member.type, member.ref) for member in item.members]
                roles = ("from", "w"), ("via", "n"), ("via", "w"), ("to", "w")
                restrictions.append(Restriction(rule, *([m[2] for m in members if m[:2] == role] for role in roles)))
        elif any(runs := profile.directions(tags)):
            nodes = list(iter(item.nodes))
            ways[item.id] = _way(item.id, array("q", [node.ref for node in nodes]), runs, tags, profile)
            if nodes and any(nodes[at].location.valid() for at in (0, len(nodes) // 2, -1)):
                places.update((node.ref, (node.lon, node.lat)) for node in nodes if node.location.valid())
        elif way_kind(tags):
            closed += 1
    return list(ways.values()), restrictions, closed


def _way(way_id: int, refs: "array[int]", runs: tuple[bool, bool], tags: Tags, profile: Profile) -> Way:
    kind = way_kind(tags)
    limits = tuple(speed_limit(tags, direction) for direction in DIRECTIONS)
    usual = ROAD_SPEEDS.get(kind, _OTHER_SPEED)
    speeds = tuple(profile.speed or (usual if math.isnan(limit) else limit) for limit in limits)
    local = tuple(profile.is_local(tags, direction) for direction in DIRECTIONS)
    duration = seconds(tags.get("duration", "")) if kind == "ferry" else 0
    cycleway = next((tags[key] for key in CYCLEWAY_KEYS if tags.get(key, "no") != "no"), "")
    texts = kind, tags.get("name", ""), tags.get("surface", ""), cycleway, tags.get("lit", "")
    return Way(way_id, refs, runs, limits, speeds, local, duration, *map(sys.intern, texts))


def _read_nodes(path: Path, file: Any, profile: Profile, node_ids: Ints) -> tuple[Floats, Flags]:
    # Not osmium's IdFilter: it keeps a bit for every possible id, which is 500 MB for Monaco.
    wanted = set(node_ids.tolist())
    found, positions, barriers = array("q"), array("d"), array("q")
    for node in osmium.FileProcessor(file, osmium.osm.NODE):
        if (node_id := node.id) in wanted and not node.deleted:
            location = node.location
            if not location.valid():
                raise file_error(
                    path, f"Node {node_id} has no longitude and latitude on the Earth. Correct or drop it."
                )
            found.append(node_id)
            positions.extend((location.lon, location.lat))
            if "barrier" in node.tags and profile.is_stopped_by(dict(iter(node.tags))):
                barriers.append(node_id)
    xy = np.full((len(node_ids), 2), np.nan)
    xy[node_ids.searchsorted(found)] = np.reshape(positions, (-1, 2))
    return xy, np.isin(node_ids, barriers)
