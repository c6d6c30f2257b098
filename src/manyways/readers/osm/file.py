"""The streets of an OpenStreetMap file, in two passes: ways and relations, then only the nodes that they need.

So the file's objects may come in any order, and nothing is kept of its buildings and borders.
"""

import re
import shutil
import sys
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

import numpy as np
import osmium

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.errors import InputError
from manyways.readers.files import COMPRESSIONS, file_error, open_bytes, plain_name
from manyways.readers.osm.access import CLOSED, OPEN
from manyways.readers.osm.josm import Deleted, deleted_objects
from manyways.readers.osm.profiles import Profile
from manyways.readers.osm.roads import CYCLEWAY_KEYS, DIRECTIONS, Tags, rank_of, way_kind
from manyways.readers.osm.speeds import seconds, speed_limit

# As a history file, since only that keeps `visible="false"`.
_PARSED = "osh.pbf,pbf_compression=none,add_metadata=version,locations_on_ways=true"
_DESCRIPTIVE = re.compile(r"source|created_by|is_in|lit|(?i:fixme)|(\w+_)?(name|ref|note|tiger|wiki\w+)(:.*)?")

NO_CONTROL, SIGNALS, CROSSING_SIGNALS, STOP, GATE, TURNING_PLACE = range(6)
_CONTROLS = {
    "traffic_signals": SIGNALS,
    "stop": STOP,
    **dict.fromkeys(("gate", "lift_gate", "swing_gate", "sliding_gate"), GATE),
    **dict.fromkeys(("turning_circle", "turning_loop", "mini_roundabout"), TURNING_PLACE),
}


class Way(NamedTuple):
    """Each pair is for `forward` and `backward`."""

    id: int
    refs: "array[int]"
    texts: tuple[str, ...]  # for `Streets.keys`
    access: tuple[int, ...]
    maxspeed: tuple[float, ...]
    speed: tuple[float, ...]
    factor: tuple[float, ...]
    is_pushed: bool
    is_trail: bool
    cover: int  # as in `Going`
    duration: float  # seconds, for a ferry that states it; else 0
    rank: int


class ClosedWay(NamedTuple):
    ends: tuple[int, ...]
    rank: int


class Restriction(NamedTuple):
    rule: str
    from_ways: list[int]
    via_nodes: list[int]
    via_ways: list[int]
    to_ways: list[int]


class Streets(NamedTuple):
    ways: list[Way]
    keys: Sequence[str]
    closed_ways: dict[int, ClosedWay]
    restrictions: list[Restriction]
    node_ids: Ints  # ascending
    xy: Floats  # NaN for a node that the file lacks
    access: Array  # by node
    control: Array  # by node, and then for traffic that goes forward and backward along its way


def read_streets(path: Path, profile: Profile, keys: Sequence[str]) -> Streets:
    with _opened(path) as file:
        places: dict[int, tuple[float, float]] = {}
        deleted = deleted_objects(path)
        ways, closed, restrictions = _read_ways(file, profile, keys, deleted, places)
        node_ids = np.unique(np.frombuffer(b"".join(way.refs for way in ways), np.int64))
        xy, access, control = _read_nodes(path, file, profile, node_ids, deleted)
    if places:
        xy[node_ids.searchsorted(list(places))] = list(places.values())
    return Streets(ways, keys, closed, restrictions, node_ids, xy, access, control)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file as PBF. Parsing XML is most of the work, so it is done once, and not in each pass."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            file, is_xml = _unpacked(path, folder), plain_name(path).suffix == ".osm"
            with osmium.io.Reader(file, osmium.osm.ALL if is_xml else osmium.osm.NOTHING) as reader:
                if reader.header().has_multiple_object_versions:
                    problem = "This is a history or change file. Make a snapshot with `osmium time-filter`."
                    raise file_error(path, problem)
                if is_xml:
                    file = osmium.io.File(str(Path(folder, "parsed")), _PARSED)
                    with osmium.SimpleWriter(file) as writer:
                        osmium.apply(reader, writer)
            yield file
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, ExpatError, osmium.InvalidLocationError) as error:
        problem = f"It is cut short, damaged or not OpenStreetMap data ({error}). Check its extension, or get it again."
        line = re.search(r"line (\d+)", str(error))
        raise file_error(path, problem, int(line[1]) if line else None) from None


def _unpacked(path: Path, folder: str) -> Any:
    kind, compression = plain_name(path).suffix[1:], path.suffix.lower()
    if compression not in COMPRESSIONS:
        return osmium.io.File(str(path.absolute()), kind)  # absolute, or osmium would download "http:..."
    if kind == "osm" and compression != ".xz":
        return osmium.io.File(str(path.absolute()), kind + compression)
    plain = Path(folder, "unpacked")
    with open_bytes(path) as packed, plain.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    return osmium.io.File(str(plain), kind)


def _read_ways(
    file: Any, profile: Profile, keys: Sequence[str], deleted: Deleted, places: dict[int, tuple[float, float]]
) -> tuple[list[Way], dict[int, ClosedWay], list[Restriction]]:
    """Also fills `places` from ways that carry their nodes' positions, as Overpass's `out geom` writes them."""
    ways: dict[int, Way] = {}
    restrictions, closed = [], {}
    rules_of = lru_cache(maxsize=4096)(partial(_rules, profile))  # most ways share their rules with many others
    way_filter = osmium.filter.KeyFilter("highway", "route", "man_made")
    relation_filter = osmium.filter.KeyFilter("type")
    way_filter.enable_for(osmium.osm.WAY)
    relation_filter.enable_for(osmium.osm.RELATION)
    objects = osmium.FileProcessor(file, osmium.osm.WAY | osmium.osm.RELATION)
    for item in objects.with_filter(way_filter).with_filter(relation_filter):
        is_relation = item.is_relation()
        if item.deleted or item.id in deleted["relation" if is_relation else "way"]:
            continue
        tags = dict(iter(item.tags))
        if is_relation:
            if rule := profile.restriction(tags):
                members = [(member.role, member.type, member.ref) for member in item.members]
                roles = ("from", "w"), ("via", "n"), ("via", "w"), ("to", "w")
                restrictions.append(Restriction(rule, *([m[2] for m in members if m[:2] == role] for role in roles)))
        elif rules := rules_of(tuple([tag for tag in tags.items() if _bears_on_rules(tag[0])])):
            nodes = list(iter(item.nodes))
            ways[item.id] = Way(item.id, array("q", [node.ref for node in nodes]), _texts(tags, keys), *rules)
            if nodes and any(nodes[at].location.valid() for at in (0, len(nodes) // 2, -1)):
                places.update((node.ref, (node.lon, node.lat)) for node in nodes if node.location.valid())
        elif kind := way_kind(tags):
            count = len(item.nodes)
            closed[item.id] = ClosedWay(tuple(item.nodes[at].ref for at in (0, count - 1) if count), rank_of(kind))
    return list(ways.values()), closed, restrictions


@lru_cache(maxsize=4096)
def _bears_on_rules(key: str) -> bool:
    return not _DESCRIPTIVE.fullmatch(key)


def _rules(profile: Profile, listed: tuple[tuple[str, str], ...]) -> tuple[Any, ...] | None:
    """The fields of `Way` from `access` on, or `None` if it is closed."""
    tags = dict(listed)
    signed = profile.way_access(tags)
    if min(signed) == CLOSED:
        return None
    kind, is_pushed = way_kind(tags), profile.is_pushed(tags)
    limits = tuple(speed_limit(tags, direction) for direction in DIRECTIONS)
    goings = {limit: profile.going(tags, limit, is_pushed) for limit in set(limits)}
    speeds, factors, by_ground, is_trail, covers = zip(*(goings[limit] for limit in limits), strict=True)
    if min(access := tuple(map(max, signed, by_ground))) == CLOSED:
        return None
    duration = seconds(tags.get("duration", "")) if kind == "ferry" else 0
    return access, limits, speeds, factors, is_pushed, any(is_trail), max(covers), duration, rank_of(kind)


def _texts(tags: dict[str, str], keys: Sequence[str]) -> tuple[str, ...]:
    cycleways = [tags[key] for key in CYCLEWAY_KEYS if tags.get(key, "no") != "no"]
    shown = tags | {"highway": way_kind(tags), "cycleway": cycleways[0] if cycleways else ""}
    return tuple([sys.intern(shown.get(key, "")) for key in keys])


def _read_nodes(
    path: Path, file: Any, profile: Profile, node_ids: Ints, deleted: Deleted
) -> tuple[Floats, Array, Array]:
    # Not osmium's IdFilter: it keeps a bit for every possible id, which is 500 MB for Monaco.
    wanted = set(node_ids.tolist()) - deleted["node"]
    found, positions = array("q"), array("d")
    access, control = np.full(len(node_ids), OPEN, np.uint8), np.full((len(node_ids), 2), NO_CONTROL, np.uint8)
    for node in osmium.FileProcessor(file, osmium.osm.NODE):
        if (node_id := node.id) in wanted and not node.deleted:
            location = node.location
            if not location.valid():
                raise file_error(
                    path, f"Node {node_id} has no longitude and latitude on the Earth. Correct or drop it."
                )
            found.append(node_id)
            positions.extend((location.lon, location.lat))
            if len(node.tags):
                tags, at = dict(iter(node.tags)), node_ids.searchsorted(node_id)
                access[at] = profile.node_access(tags)
                if profile.is_motor:
                    control[at] = _control(tags)
    xy = np.full((len(node_ids), 2), np.nan)
    xy[node_ids.searchsorted(found)] = np.reshape(positions, (-1, 2))
    return xy, access, control


def _control(tags: Tags) -> tuple[int, int]:
    """What a driver meets at a node, going forward and going backward."""
    control = _CONTROLS.get(tags.get("highway") or tags.get("barrier", ""), NO_CONTROL)
    is_for_walkers = control == SIGNALS and "crossing" in tags.get("traffic_signals", "")
    if is_for_walkers or tags.get("crossing") == "traffic_signals":
        control = CROSSING_SIGNALS
    facing = tags.get("traffic_signals:direction") or tags.get("stop:direction") or tags.get("direction")
    return NO_CONTROL if facing == "backward" else control, NO_CONTROL if facing == "forward" else control
