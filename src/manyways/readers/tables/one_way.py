"""Which way each row of a table runs, by the one-way columns of the usual tools."""

import re
from contextlib import suppress

import numpy as np

from manyways.core.arrays import Array, Ints
from manyways.core.errors import InputError
from manyways.readers.osm.profiles import IMPLIED_ONE_WAY
from manyways.readers.tables.columns import Columns, find_column, usual_columns

FORWARD, BOTH, BACKWARD, CLOSED, _EMPTY, _UNKNOWN = 1, 0, -1, 2, 3, 4
_SPELLINGS = {
    FORWARD: "true yes y 1 ft f ab forward oneway directed false,true true,false",  # OSMnx lists merged ways' values
    BOTH: "false no n 0 b tw both bothways twoway bidirectional undirected alternating unknown",
    BACKWARD: "-1 tf t ba backward reverse reversed",
    CLOSED: "nv closed reversible",
    _EMPTY: "none null nan na n/a <na>",
}
_WAYS = {"": _EMPTY} | {word: way for way, words in _SPELLINGS.items() for word in words.split()}
_COMPASS = re.compile(r"(?!n$)([nsew]{1,3}b?|(north|south|east|west)+(bound)?)|-?(\d\d+|\d\.\d+|\d(?=°))(\.\d+)?°?")
_ROLES = ("directed", "travel direction", "oneway", "direction")  # the surest first


def one_way_columns(names: list[str]) -> list[str]:
    return [name for role in _ROLES for name in usual_columns(names, role)]


def stated_ways(columns: Columns, name: str | None, usually: int) -> Array | None:
    """By the column `name`, or else by the usual ones. `None` if none tells. An empty `directed` is as `usually`."""
    if name is not None:
        name = find_column(columns.names, "directed", name)
        ways = _read(columns, name, BOTH)
        return np.full(columns.rows, BOTH) if ways is None else ways
    names = [name for name in one_way_columns(columns.names) if not _holds_something_else(columns, name)]
    while names:
        name = names.pop(0)
        ways = _read(columns, name, usually if usual_columns([name], "directed") else BOTH)
        if ways is None:
            continue
        for other in names:  # one column may say that a street is one-way, and another which way
            with suppress(InputError):
                ways[(ways == FORWARD) & (_read(columns, other, BOTH) == BACKWARD)] = BACKWARD
        return ways
    return _read(columns, "other_tags", BOTH) if "other_tags" in columns.names else _read(columns, None, usually)


def _read(columns: Columns, name: str | None, if_empty: int) -> Array | None:
    ways = np.full(columns.rows, _EMPTY, np.int8) if name is None else _parsed(columns, name)
    empty = ways == _EMPTY
    if empty.any() and (name is not None or "junction" in columns.names):
        for key, values in IMPLIED_ONE_WAY.items():
            if source := next((source for source in (key, "other_tags") if source in columns.names), None):
                texts, codes = _distinct(columns, source, key)
                ways[empty & np.isin(texts, values)[codes]] = FORWARD
        empty = ways == _EMPTY
    ways[empty] = if_empty
    return None if empty.all() else ways


def _parsed(columns: Columns, name: str) -> Array:
    texts, codes = _distinct(columns, name, "oneway")
    words = list(map(_word, texts))
    meaning = dict(_WAYS)
    found = {"" if meaning.get(word) == _EMPTY else word for word in words}
    advice = "Mend it, or give directed=True or False to ignore the column."
    if found & {"f", "t"} and found <= {"f", "t", ""} and usual_columns([name], "oneway", "directed"):
        if {"f", "t"} & set(texts):  # PostgreSQL's booleans
            meaning |= {"f": BOTH, "t": FORWARD}
        elif "" not in found and "fclass" not in columns.names:  # else ArcGIS's or Geofabrik's
            problem = "is {}, but F and T could be false and true, or forward and backward. Write no and yes, or FT"
            columns.require(np.zeros(columns.rows, np.bool_), name, f"{problem} and TF.")
    if "n" in found and found & {"ft", "tf", "f", "t"} and not found & {"y", "yes"}:
        # ArcGIS's "neither way", unless it stands on most rows and nothing else is left to mean "no".
        is_n = np.equal(words, "n")[codes]
        if found & {"b", "both", "tw"} or is_n.mean() <= 0.5:
            meaning["n"] = CLOSED
    if {"f", "b"} <= found and BACKWARD not in map(meaning.get, found):
        if found & {"both", "bothways", "tw", "twoway", "bidirectional"}:
            meaning["b"] = BACKWARD
        elif usual_columns([name], "direction"):
            problem = "is {}, which could be backward or both. Write the word in full."
            columns.require(np.not_equal(words, "b")[codes], name, problem)
    ways = np.array([meaning.get(word, _UNKNOWN) for word in words], np.int8)[codes]
    expected = "Expected yes or FT (one way), no or B (both ways), or -1 or TF (backward)."
    columns.require(ways != _UNKNOWN, name, f"is {{}}. {expected} {advice}")
    return ways


def _holds_something_else(columns: Columns, name: str) -> bool:
    """A column called `direction` or the like may have compass points, bearings, or words such as "inbound"."""
    if usual_columns([name], "oneway", "directed"):
        return False
    words = set(map(_word, _distinct(columns, name)[0])) - {"n"}
    coded = any(_WAYS.get(word, _EMPTY) != _EMPTY or word.isdecimal() or word.startswith("#") for word in words)
    return not coded or any(map(_COMPASS.fullmatch, words))


def _distinct(columns: Columns, name: str, tag: str = "") -> tuple[list[str], Ints]:
    """A column's values as text, and which each row has. Of ogr2ogr's `other_tags`, the values of one `tag`."""
    values = columns.values(name)
    if values.dtype.kind in "biuf":
        if np.isnan(values).any():
            columns.refuse_failed_formulas(name)
        distinct = np.unique(values)
        return list(map(str, distinct.tolist())), distinct.searchsorted(values)
    cells = list(map(str, values.tolist()))
    position = {text: code for code, text in enumerate(dict.fromkeys(cells))}
    texts = list(position)
    if name == "other_tags":
        pattern = re.compile(f'"{tag}"(?:=>|: ?)"([^"]*)"')
        texts = [found[1] if (found := pattern.search(text)) else "" for text in texts]
    return texts, np.fromiter(map(position.__getitem__, cells), np.int64, len(cells))


def _word(text: str) -> str:
    return re.sub(r"(?<=[a-z])[ _-]?directions?$|[\s_\[\]()]|(?<=[a-z])-|\.0+$", "", text.lower())
