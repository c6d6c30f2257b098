"""The columns of a table of trips, as places and demand."""

from collections import deque
from contextlib import suppress
from dataclasses import fields
from itertools import repeat
from typing import Any

import numpy as np

from manyways.arrays import Array, Flags, Floats
from manyways.errors import InputError
from manyways.formats.cells import as_whole
from manyways.formats.files import file_error
from manyways.formats.table import Table
from manyways.spaces.columns import quoted, usual_columns
from manyways.spaces.graph import Graph
from manyways.spaces.place_text import place_in
from manyways.spaces.places import XY, LatLon
from manyways.spaces.space import Space

# The ways to give a place, by what follows "start" or "goal" in the role of each column.
_FORMS = {"name": ("",), "cell": (" row", " column"), "latlon": (" latitude", " longitude"), "xy": (" x", " y")}
_LARGEST_INDEX = 1 << 53
_EXAMPLES = "origin and destination, or start_row, start_col, goal_row and goal_col, or likewise lat and lon or x and y"


def ends_in(table: Table, space: Space) -> tuple[Array | list[Any], Array | list[Any]]:
    columns = {end: _end_columns(table, space, end) for end in ("start", "goal")}
    start, goal = (
        _named(table, names[0], space) if form == "name" else _located(table, form, names)
        for form, names in columns.values()
    )
    return start, goal


def demand_in(table: Table) -> Floats:
    name = _only_column(table, "demand")
    if name is None:
        return np.ones(len(table))
    demand = np.array(table.numbers(name))
    table.require((demand >= 0) & (demand < np.inf), name, "is {}, but demand is a finite number, 0 or more.")
    return demand


def _only_column(table: Table, role: str) -> str | None:
    found = usual_columns(table.names, role)
    if len(found) > 1:
        raise file_error(table.path, f"The {role} could be any of {quoted(found)}. Drop or rename all but one.")
    return found[0] if found else None


def _end_columns(table: Table, space: Space, end: str) -> tuple[str, list[str]]:
    """The one form in which the table gives this end, and its columns."""
    given = {}
    for form, parts in _FORMS.items():
        if all(usual_columns(table.names, end + part) for part in parts):
            given[form] = [str(_only_column(table, end + part)) for part in parts]
    if "name" in given and isinstance(space, Graph) and space.coords is None:  # points could not be found on it
        return "name", given["name"]
    if len(given) > 1:
        rivals = " or by ".join(" and ".join(map(repr, names)) for names in given.values())
        raise file_error(table.path, f"The {end} could be given by {rivals}. Drop or rename all but one of these.")
    if not given:
        problem = f"No column looks like the {end}. Call them {_EXAMPLES}. The columns are: {quoted(table.names)}."
        raise file_error(table.path, problem)
    return given.popitem()


def _named(table: Table, name: str, space: Space) -> Array | list[Any]:
    """From one column of labels, or of places as the command line takes them."""
    labels = space.nodes if isinstance(space, Graph) else ()
    if set(map(type, labels)) == {int} and (whole := as_whole(table.columns[name])) is not None:
        return whole
    spelled = {str(label): label for label in labels} | {label: label for label in labels if isinstance(label, str)}
    numbered = any(isinstance(label, int | np.integer) for label in labels)
    coded = table.text(name).dictionary_encode().combine_chunks()
    places = [spelled[text] if text in spelled else _parsed(text, numbered) for text in coded.dictionary.to_pylist()]
    rows, kinds = np.asarray(coded.indices), set(map(type, places))
    if kinds == ({int} if labels else {tuple}):
        with suppress(OverflowError):
            return np.array(places, np.int64).take(rows, axis=0)
    column = np.fromiter(places, object, len(places))[rows]
    return column if labels and kinds.isdisjoint((LatLon, XY)) else list(column)


def _parsed(text: str, numbered: bool) -> Any:
    try:
        place = place_in(text)
    except InputError:
        return text
    return text if place is None or (isinstance(place, int) and not numbered) else place


def _located(table: Table, form: str, names: list[str]) -> Array | list[Any]:
    """From two columns of figures."""
    pairs = np.column_stack([table.numbers(name, lenient=True) for name in names])
    valid: Flags
    if form == "cell":
        valid = np.asarray(np.all((np.abs(pairs) < _LARGEST_INDEX) & (pairs == np.rint(pairs)), axis=1))
        cells = np.where(valid[:, None], pairs, 0).astype(np.int64)
        if valid.all():
            return cells
        places: list[Any] = list(zip(*cells.T.tolist(), strict=True))
    else:
        valid = np.asarray(np.all(np.abs(pairs) <= ((90, 360) if form == "latlon" else np.finfo(float).max), axis=1))
        places = _unchecked_points(LatLon if form == "latlon" else XY, pairs)
    wrong = np.flatnonzero(~valid)
    for row, *texts in zip(wrong, *(table.text(name).take(wrong).to_pylist() for name in names), strict=True):
        places[row] = ("" if form == "cell" else f"{form}:") + ",".join(texts)
    return places


def _unchecked_points(kind: type[LatLon | XY], pairs: Floats) -> list[Any]:
    """The constructor's checks of one point at a time would more than double the time of reading."""
    points = list(map(object.__new__, repeat(kind, len(pairs))))
    for field, values in zip(fields(kind), pairs.T.tolist(), strict=True):
        deque(map(object.__setattr__, points, repeat(field.name), values), maxlen=0)
    return points
