"""OpenStreetMap files, as the streets that one kind of traveller may use."""

from pathlib import Path

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array
from manyways.core.errors import InputError
from manyways.readers.nodes import in_steps
from manyways.readers.osm.edges import Edges, cut_into_edges
from manyways.readers.osm.file import Way, read_streets
from manyways.readers.osm.profiles import MAIN_ROADS, PROFILES
from manyways.readers.osm.turns import banned_turns
from manyways.spaces.graph.graph import Graph

_UNITS = {"time": "seconds", "length": "metres", "busy_length": "metres"}


def read_osm(path: Path, *, profile: str = "drive", cost: str | None = None) -> Graph:
    """A directed graph whose labels are OSM node ids, and on which every route obeys the profile's rules.

    Args:
        profile: "drive", "bike" or "walk".
        cost: "time" in seconds (the default for driving), "length" in metres (for the others), any other attribute
            that holds numbers, or "steps".
    """
    rules = PROFILES[checks.one_of("profile", profile, PROFILES)]
    streets = read_streets(path, rules)
    missing = np.isnan(streets.xy[:, 0])
    if len(missing) and missing.all():
        raise InputError("It has ways, but none of their nodes. Export both: in Overpass, with `(._;>;); out;`.")
    if not len(missing) or not len((edges := cut_into_edges(streets)).way):
        advice = "Try another profile=." if streets.closed_ways else "Streets are ways with a highway tag."
        raise InputError(f"It has no street that the profile {profile!r} can use. {advice}")

    bans, unused = banned_turns(streets, edges)
    attrs = _attrs(streets.ways, edges)
    numeric = [name for name, values in attrs.items() if values.dtype != object]
    cost = checks.one_of("cost", rules.cost if cost is None else cost, [*numeric, "steps"])
    used = np.isin(streets.node_ids, np.r_[edges.tails, edges.heads])
    graph = Graph(
        edges.tails,
        edges.heads,
        attrs[rules.cost if cost == "steps" else cost],
        nodes=streets.node_ids[used],
        coords=streets.xy[used],
        geographic=True,
        attrs=attrs,
        shapes=edges.shapes,
        zones=streets.node_ids[used & streets.is_barrier],
        banned_turns=bans,
        streets=True,
    )
    left_out = {
        f"ways closed to the profile {profile}": streets.closed_ways,
        "nodes that ways name but the file lacks": int(missing.sum()),
        "turn restrictions whose ways are missing, closed or do not meet": unused,
    }
    graph = graph.described(unit=_UNITS.get(cost), left_out=left_out)
    return in_steps(graph) if cost == "steps" else graph


def _attrs(ways: list[Way], edges: Edges) -> dict[str, Array]:
    def column(field: str, dtype: type) -> Array:
        values: Array = np.array([getattr(way, field) for way in ways], dtype)
        return values[edges.way] if values.ndim == 1 else values[edges.way, edges.backward.astype(np.intp)]

    time = 3.6 * edges.length / column("speed", float)
    # A ferry's stated duration is shared out by length. Pieces are counted once, whichever ways they run.
    once = np.unique(edges.piece, return_index=True)[1]
    whole = np.bincount(edges.way[once], edges.length[once])[edges.way]
    duration = column("duration", float)
    np.divide(duration * edges.length, whole, out=time, where=(duration > 0) & (whole > 0))
    return {
        "length": edges.length,
        "time": time,
        "busy_length": edges.length * np.array([way.highway in MAIN_ROADS for way in ways])[edges.way],
        "way_id": column("id", np.int64),
        **{name: column(name, object) for name in ("highway", "name", "surface", "cycleway", "lit")},
        "maxspeed": column("maxspeed", float),
        "local_only": column("local_only", bool),
    }
