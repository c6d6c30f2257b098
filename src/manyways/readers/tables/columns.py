"""Which column of a table plays which role, going by its name."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from manyways.core.arrays import Array, Flags, Floats
from manyways.core.errors import InputError

OSMNX_UNITS = {"length": "metres", "travel_time": "seconds"}
_UNITS = {
    "metres": "m meters metres",
    "kilometres": "km",
    "feet": "ft feet",
    "miles": "mi miles",
    "seconds": "s sec secs seconds",
    "minutes": "min mins minutes",
    "hours": "h hr hours",
}
_UNIT_OF = {spelling: unit for unit, spellings in _UNITS.items() for spelling in spellings.split()}
# Patterns for names in lower case, without spaces or punctuation.
_NODE = "(node|vertex)?(id|no)?"
_TRIP_ENDS = {
    "start": "(o|orig|origin|from|start|source|src|pickup)",
    "goal": "(d|dest|destination|to|goal|end|target|dst|dropoff)",
}
_TRAVELLERS = "(passenger|person|people|travell?er|commuter|rider|worker|vehicle|veh|car|truck|journey|tonne|ton|pax)s?"
_PLACE = "(place|site|stop|station|store|shop|depot|customer|location|address)"
_PERIOD = "(hour|hr|h|day|weekday|week|month|year)"
_AXES = {
    "x": "x(coord|coordinate)?|easting",
    "y": "y(coord|coordinate)?|northing",
    "longitude": "lon|lng|long|longitude",
    "latitude": "lat|latitude",
    "row": "row",
    "column": "col|column",
}
_USUAL_NAMES = {
    "tail": f"(tail|source|src|from|init|start|origin|u|a){_NODE}|fnode|node(1|a|from)",
    "head": f"(head|target|dst|to|term|end|dest|destination|v|b){_NODE}|tnode|node(2|b|to)",
    "cost": f"(cost|weight|length|dist|distance|time|duration|traveltime|freeflowtime)({'|'.join(_UNIT_OF)})?"
    "|minutes|seconds",
    "length": f"(length|dist|distance)({'|'.join(_UNIT_OF)})?",
    "directed": "(is)?directed",
    "oneway": "(is)?oneway(yn|code|flag|type)?",
    "travel direction": "dir(ection)?(of)?trav(el)?|(travel|traf|traffic|oneway)(di|dir|direction)",
    "direction": "dir(ection)?(code)?",
    "geometry": "geometry|(the)?geom|wkt",
    "node": "node(id|no)?|id|osmid|n|vertex(id)?",
    "name": "name|label",
    "place": "(node|vertex)(id|no)?",
    "place name": f"{_PLACE}(name|id|no|code)?|code",
    "demand": "demand.*|.*(demand|trips)|(total|od|trip|traffic)?(flow|volume|count)s?",
    "travellers": f"(n|num|numberof|total|daily)?{_TRAVELLERS}(count)?|ridership|quantity|qty|amount",
    "rate": f"trips(per)?{_PERIOD}|({_TRAVELLERS}|flow|volume)per{_PERIOD}|(peak)?{_PERIOD}(ly)?(flow|volume)",
    "zone": "(zone|taz)(id|no)?",
    "centroid": "(is)?centroid|nodetype",
    **{f"{end} zone": f"{word}(zone|taz)(id|no)?" for end, word in _TRIP_ENDS.items()},
    **_AXES,
    **{end: f"{word}(node|vertex|zone|taz|cell)?(id|no)?" for end, word in _TRIP_ENDS.items()},
    **{
        f"{end} {axis}": f"{word}({spellings})|({spellings})({word}|{number})"
        for number, (end, word) in enumerate(_TRIP_ENDS.items(), 1)
        for axis, spellings in _AXES.items()
    },
}
_PARTNERS = {"a": "b", "b": "a", "u": "v", "v": "u", "o": "d", "d": "o"}
# The names of a value from tail to head, and of the same from head to tail.
_PAIRS = (
    ("(.+)", "reverse_{}"),
    ("(cost)", "reverse_co"),  # as a Shapefile cuts it short
    ("(cost_s)", "reverse__1"),  # and osm2pgrouting's reverse_cost_s, which comes second
    ("(.+)_ab", "{}_ba"),
    ("ab_(.+)", "ba_{}"),
    ("ft_(.+)", "tf_{}"),
)


class Columns(NamedTuple):
    """What the rules for edges need of a table. Not `Table` itself, since `Graph.from_frame` works without PyArrow."""

    names: list[Any]
    rows: int
    values: Callable[[str], Array]
    numbers: Callable[[str], Floats]
    require: Callable[[Flags, str, str], None]  # refuses the first row that is not valid, as `Table.require` does
    refuse_failed_formulas: Callable[[str], None] = lambda name: None  # where `#N/A` must not pass for an empty cell


def column_names(frame: Any) -> list[Any] | None:
    """Those of a pandas, Polars or PyArrow table, or a mapping of columns. `None` for anything else."""
    names = frame if isinstance(frame, Mapping) else getattr(frame, "column_names", getattr(frame, "columns", None))
    return None if names is None else list(names)


def usual_columns(names: Iterable[Any], *roles: str) -> list[Any]:
    """The columns with a usual name for one of the roles."""
    plain = {name: _plain(name) for name in names}
    found = [name for name in plain if any(re.fullmatch(_USUAL_NAMES[role], plain[name]) for role in roles)]
    # A lone letter, such as TNTP's parameter b, counts only beside its partner, or if nothing else fits.
    return [name for name in found if _PARTNERS.get(plain[name], plain[name]) in plain.values()] or found


def known_names(names: list[Any]) -> set[Any]:
    """Those that are usual for any role in a map or a table of trips."""
    return {name for role in _USUAL_NAMES if role != "place name" for name in usual_columns(names, role)}


def find_column(names: list[Any], role: str, given: str | None) -> Any:
    """The column that the user named, else the one called as its role, else the only one with a usual name."""
    if given is None:
        exact = [name for name in names if _plain(name) == role]
        synonyms = [name for name in names if role == "cost" and _plain(name) == "weight"]
        found = exact + synonyms if exact else usual_columns(names, role)
    else:
        found = [name for name in names if name == given]
        found = found or [name for name in names if _squeezed(name) == _squeezed(given)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"The {role} could be any of {quoted(found)}. Choose one with {role}=.")
    problem = f"No column looks like the {role}" if given is None else f"There is no column {given!r}"
    raise InputError(f"{problem}. Name one with {role}=. The columns are: {quoted(names) or 'none'}.")


def find_ends(names: list[Any], tail: str | None, head: str | None) -> tuple[Any, Any]:
    if tail is None and head is None and {"u", "v", "from", "to"} <= set(names) and is_osmnx(names):
        return "from", "to"  # in its undirected graphs, u and v are in no order
    ends = find_column(names, "tail", tail), find_column(names, "head", head)
    if ends[0] == ends[1]:
        raise InputError(f"The column {ends[0]!r} cannot be both ends. Name them with tail= and head=.")
    return ends


def is_osmnx(names: list[Any]) -> bool:
    return {"key", "osmid", "length"} <= set(names)


def column_pairs(names: list[Any]) -> dict[str, tuple[str, str]]:
    """The columns of a value in each direction, by its name: `{"speed": ("speed_ab", "speed_ba")}`."""
    lower = {name.lower(): name for name in names if isinstance(name, str)}
    return {
        found[1]: (name, lower[partner])
        for pattern, opposite in _PAIRS
        for name in lower.values()
        if (found := re.fullmatch(pattern, name, re.IGNORECASE))
        and (partner := opposite.format(found[1].lower())) in lower
        and (found[1] == name or found[1].lower() not in lower)
    }


def unit_in(name: str) -> str | None:
    """The unit that ends a name such as `Length (m)` or `time_min`, unless it is a rate, as in `km/h`."""
    *before, last = re.findall(r"[a-z/]+", name.lower()) or [""]
    return None if {"per", *_UNIT_OF} & set(before) or (not before and len(last) < 2) else _UNIT_OF.get(last)


def quoted(names: Iterable[Any]) -> str:
    return ", ".join(map(repr, names))


def _plain(name: Any) -> str:
    return _squeezed(re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$", "", str(name)))  # without a unit in brackets


def _squeezed(name: Any) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()
