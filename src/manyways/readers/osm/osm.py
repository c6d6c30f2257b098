"""OpenStreetMap files, as the streets that one kind of traveller may use."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array
from manyways.core.errors import InputError
from manyways.readers.nodes import in_steps
from manyways.readers.osm.access import LOCAL
from manyways.readers.osm.barriers import barriers
from manyways.readers.osm.delays import turn_delays
from manyways.readers.osm.edges import Edges, cut_into_edges
from manyways.readers.osm.file import Streets, read_streets
from manyways.readers.osm.local import with_streets_behind
from manyways.readers.osm.profiles import PROFILES, Profile
from manyways.readers.osm.roads import TERTIARY
from manyways.readers.osm.tunnels import tunnel_factors
from manyways.readers.osm.turns import banned_turns
from manyways.spaces.graph.graph import Graph

_UNITS = {"time": "seconds", **dict.fromkeys(("length", "perceived_length", "busy_length"), "metres")}
_USUAL_TAGS = ("highway", "name", "ref", "surface", "cycleway", "lit", "tunnel", "bridge", "junction")
_COMPUTED = (*_UNITS, "way_id", "local_only", "pushed")
_LONGEST_TRAIL = 1000.0  # metres. A longer path that is not known to be fit to ride is no way through for a bike.


def read_osm(path: Path, *, profile: str = "drive", cost: str | None = None, tags: Iterable[str] = ()) -> Graph:
    """A directed graph whose labels are OSM node ids, and on which every route obeys the profile's rules.

    Args:
        profile: "drive", "bike", "walk", or "run", which is "walk" at twice the speed.
        cost: "time" in seconds (the default for driving), "perceived_length" in metres of good road (for the others),
            "length", any other attribute that holds numbers, or "steps".
        tags: More keys of the ways' tags, to keep as attributes of text.
    """
    rules = PROFILES[checks.one_of("profile", profile, PROFILES)]
    streets = read_streets(path, rules, _keys(tags))
    missing = np.isnan(streets.xy[:, 0])
    if len(missing) and missing.all():
        raise InputError("It has ways, but none of their nodes. Export both: in Overpass, with `(._;>;); out;`.")
    if not len(missing) or not len((edges := cut_into_edges(streets)).way):
        advice = "Try another profile=." if streets.closed_ways else "Streets are ways with a highway tag."
        raise InputError(f"It has no street that the profile {profile!r} can use. {advice}")

    bans, unused = banned_turns(streets, edges, rules.is_motor)
    attrs = _attrs(streets, edges, rules)
    numeric = [name for name, values in attrs.items() if values.dtype != object]
    cost = checks.one_of("cost", rules.cost if cost is None else cost, [*numeric, "steps"])
    used = edges.arms(len(missing)) > 0
    is_barrier, gated, is_past_gate = barriers(streets, edges)
    bans |= gated
    attrs["local_only"] |= is_past_gate
    is_local = attrs["local_only"] | (edges.of_ways(streets, "is_trail") & (edges.whole_length > _LONGEST_TRAIL))
    delays, u_turns = turn_delays(streets, edges, is_barrier, attrs) if rules.is_motor else ((), ())
    graph = Graph(
        streets.node_ids[edges.tails],
        streets.node_ids[edges.heads],
        attrs[rules.cost if cost == "steps" else cost],
        nodes=streets.node_ids[used],
        coords=streets.xy[used],
        geographic=True,
        attrs=attrs,
        shapes=edges.shapes,
        zones=streets.node_ids[used & is_barrier],
        banned_turns=bans,
        turn_costs=delays if cost == "time" else u_turns if _UNITS.get(cost) == "metres" else (),
        turn_times=delays,
        turn_lengths=u_turns,
        local_edges=with_streets_behind(is_local, edges, is_barrier, bans),
        streets=True,
    )
    left_out = {
        f"ways closed to the profile {profile}": len(streets.closed_ways),
        "nodes that ways name but the file lacks": int(missing.sum()),
        "turn restrictions whose ways are missing, closed or do not meet": unused,
    }
    graph = graph.described(unit=_UNITS.get(cost), left_out=left_out).with_attr_units(_UNITS.get)
    return in_steps(graph) if cost == "steps" else graph


def _keys(tags: Iterable[str]) -> list[str]:
    keys = list(tags) if isinstance(tags, Iterable) and not isinstance(tags, str) else [None]
    if not all(isinstance(key, str) and key and "=" not in key for key in keys):
        raise InputError(f"tags takes a list of OpenStreetMap keys, such as ['lanes', 'sac_scale'], not {tags!r}.")
    for key in keys:
        if key in _COMPUTED:
            raise InputError(f"tags cannot keep {key!r}: the attribute of that name is computed. Leave it out.")
    return [key for key in dict.fromkeys([*_USUAL_TAGS, *keys]) if key and key != "maxspeed"]


def _attrs(streets: Streets, edges: Edges, profile: Profile) -> dict[str, Array]:
    def column(field: str) -> Array:
        return edges.of_ways(streets, field)

    time = 3.6 * edges.length / column("speed")
    duration, whole = column("duration"), edges.whole_length  # a ferry's is shared out by length
    np.divide(duration * edges.length, whole, out=time, where=(duration > 0) & (whole > 0))
    factors = column("factor") * tunnel_factors(edges, column("cover"))
    texts = np.array([way.texts for way in streets.ways], object)
    return {
        "length": edges.length,
        "time": time,
        **({} if profile.is_motor else {"perceived_length": edges.length * factors}),
        "busy_length": edges.length * (column("rank") >= TERTIARY),
        "way_id": column("id"),
        **{key: values[edges.way] for key, values in zip(streets.keys, texts.T, strict=True)},
        "maxspeed": column("maxspeed"),
        "local_only": column("access") == LOCAL,
        **({"pushed": column("is_pushed")} if "bicycle" in profile.modes else {}),
    }
