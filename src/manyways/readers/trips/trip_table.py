"""The columns of a table of trips, as places and demand."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import is_on_earth
from manyways.readers.files import file_error
from manyways.readers.tables.cells import as_whole, is_missing, is_number
from manyways.readers.tables.columns import known_names, quoted, usual_columns
from manyways.readers.tables.table import Table
from manyways.spaces.graph.labels import composed
from manyways.spaces.places import XY, LatLon, place_in

# The ways to give a place, by what follows "start" or "goal" in the role of each column.
FORMS = {"name": ("",), "cell": (" row", " column"), "latlon": (" latitude", " longitude"), "xy": (" x", " y")}
_LARGEST_INDEX = 1 << 53
_EXAMPLES = "origin and destination, or start_row, start_col, goal_row and goal_col, or likewise lat and lon or x and y"
# Names of numbers that describe a trip, or number the rows, and so cannot be its demand.
_NOT_DEMAND = re.compile(
    r"\b(id|index|key|code|unnamed|column|fid|uid|objectid|tripid|trip$|pair$|row|mode|purpose|date"
    r"|\w*time|timestamp|duration|departure|arrival|length|distance|dist|cost|km|minutes|seconds)\b"
    r"|^((trip|travel|survey|start|end|pickup|dropoff) )?(year|month|day|hour|period)( of( the)? \w+)?$"
)
_AMOUNT = re.compile(r"\b(trips|volumes?|(?<!free )flows?|counts?|veh|vehicles|passengers|tonnes|per (?!km))\b")


def ends_in(
    table: Table, labels: Collection[Any], zones: Mapping[str, list[str]], is_located: bool
) -> tuple[Array | list[Any], Array | list[Any]]:
    """The starts and the goals, on a map with these node labels and these nodes in each zone, if it has any."""
    columns = {end: _end_columns(table, is_located, end) for end in ("start", "goal")}
    start, goal = (places_in(table, form, names, labels, zones) for form, names in columns.values())
    return start, goal


def places_in(
    table: Table, form: str, names: list[str], labels: Collection[Any], zones: Mapping[str, list[str]]
) -> Array | list[Any]:
    """From the columns `names`, which give places in one of the `FORMS`."""
    return _named(table, names[0], labels, zones) if form == "name" else _located(table, form, names)


def demand_in(table: Table) -> Floats:
    name = table.column_for("demand", "travellers", "rate")
    if name is None:
        _refuse_other_numbers(table)
        return np.ones(len(table))
    demand = table.numbers(name)
    empty = np.isnan(demand)
    if empty.any():  # a look-up that failed in Excel is not an empty cell
        table.refuse_failed_formulas(name)
    if len(table) and empty.all():
        raise file_error(table.path, f"Column {name!r} is empty throughout. Fill it, or drop it for 1 trip a row.")
    demand = np.where(empty, 0, demand)
    table.require((demand >= 0) & (demand < np.inf), name, "is {}, but demand is a finite number, 0 or more.")
    return demand


def _refuse_other_numbers(table: Table) -> None:
    """One trip a row would be wrong if the demand is there under a name that we do not know."""
    explained = known_names(table.names) - set(usual_columns(table.names, "cost", "node"))
    names = [name for name in table.names if name not in explained and _could_be_demand(name)]
    if found := [name for name in names if _is_mostly_numbers(table.text(name))]:
        advice = "Rename the one that holds it to 'demand'. For 1 trip a row, add a column 'demand' of ones."
        raise file_error(table.path, f"No column is called demand, but it could be {quoted(found)}. {advice}")


def _could_be_demand(name: str) -> bool:
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return not _NOT_DEMAND.search(words) or bool(_AMOUNT.search(words) and not words.endswith(" id"))


def _is_mostly_numbers(text: Any) -> bool:
    return bool(2 * is_number(text).sum() > (~is_missing(text)).sum())


def _end_columns(table: Table, is_located: bool, end: str) -> tuple[str, list[str]]:
    """The one form in which the table gives this end, and its columns."""
    given = {}
    for form, parts in FORMS.items():
        if all(usual_columns(table.names, end + part) for part in parts):
            given[form] = [str(table.column_for(end + part)) for part in parts]
    if "name" in given and not is_located:  # points could not be found on it
        return "name", given["name"]
    if len(given) > 1:
        ways = " or by ".join(" and ".join(map(repr, names)) for names in given.values())
        raise file_error(table.path, f"The {end} could be given by {ways}. Drop or rename all but one of these.")
    if not given:
        problem = f"No column looks like the {end}. Call them {_EXAMPLES}. The columns are: {quoted(table.names)}."
        raise file_error(table.path, problem)
    return given.popitem()


def _named(table: Table, name: str, labels: Collection[Any], zones: Mapping[str, list[str]]) -> Array | list[Any]:
    """From one column of labels, or of places as the command line takes them."""
    zones = zones if _holds_zones(name) else {}
    if not zones and set(map(type, labels)) == {int} and (whole := as_whole(table.columns[name])) is not None:
        return whole
    spelled = {composed(str(label)): label for label in sorted(labels, key=lambda label: isinstance(label, str))}
    numbered = any(isinstance(label, int | np.integer) for label in labels)
    coded = (table.ids(name) if zones else table.text(name)).dictionary_encode().combine_chunks()
    texts = coded.dictionary.to_pylist()
    if zones:
        texts = [_node_of(table, name, zone, zones) for zone in texts]
    places = [spelled[text] if text in spelled else _parsed(text, numbered) for text in texts]
    rows, kinds = np.asarray(coded.indices), set(map(type, places))
    if kinds == ({int} if labels else {tuple}):
        with suppress(OverflowError):
            return np.array(places, np.int64).take(rows, axis=0)
    column = np.fromiter(places, object, len(places))[rows]
    return column if labels and kinds.isdisjoint((LatLon, XY)) else list(column)


def _holds_zones(name: str) -> bool:
    return any(usual_columns([name], role) for role in ("start zone", "goal zone"))


def _node_of(table: Table, name: str, zone: str, zones: Mapping[str, list[str]]) -> str:
    """A zone that the map lacks becomes words that name no node, so that only its own pairs fail."""
    node, *others = zones.get(zone, [f"zone {zone}"])
    if others:
        listed = ", ".join([node, *others[:2]]) + ", ..." * (len(others) > 2)
        raise table.error(
            table.ids(name).index(zone).as_py(),
            f"Zone {zone} is on {len(others) + 1} nodes of the map ({listed}). In the node table, give one of them "
            f"the node_type 'centroid'. If these are node ids, rename the column {name!r} to origin or destination.",
        )
    return node


def _parsed(text: str, numbered: bool) -> Any:
    try:
        place = place_in(text)
    except InputError:
        return text
    return text if place is None or (isinstance(place, int) and not numbered) else place


def _located(table: Table, form: str, names: list[str]) -> Array | list[Any]:
    """From two columns of numbers."""
    pairs = np.column_stack([table.numbers(name, lenient=True) for name in names])
    valid: Flags
    if form == "cell":
        valid = np.asarray(np.all((np.abs(pairs) < _LARGEST_INDEX) & (pairs == np.rint(pairs)), axis=1))
        cells = np.where(valid[:, None], pairs, 0).astype(np.int64)
        if valid.all():
            return cells
        places: list[Any] = list(zip(*cells.T.tolist(), strict=True))
    else:
        valid = is_on_earth(*pairs.T[::-1]) if form == "latlon" else np.asarray(np.isfinite(pairs).all(axis=1))
        point = cache(LatLon if form == "latlon" else XY)  # trips share their ends, so most are made only once
        places = list(map(point, *np.where(valid, pairs.T, 0).tolist()))
    wrong = np.flatnonzero(~valid)
    for row, *texts in zip(wrong, *(table.text(name).take(wrong).to_pylist() for name in names), strict=True):
        places[row] = ("" if form == "cell" else f"{form}:") + ",".join(texts)
    return places
