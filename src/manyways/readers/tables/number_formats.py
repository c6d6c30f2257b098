"""Numbers as people write them: with a decimal point or comma, and marks between the thousands."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from manyways.core.arrays import Flags, Floats
from manyways.readers.tables import cells

OTHER_MARK = {".": ",", ",": "."}
_GROUPING = " \u00a0\u202f\u2009'\u2019"  # never decimal marks: the space, its no-break and thin forms, apostrophes


def _pattern(decimal: str) -> str:
    grouped = "|".join(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+" for mark in OTHER_MARK[decimal] + _GROUPING)
    return rf"(?i)^[+-]?(((\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity|nan)$"


def written_with(text: Any, decimal: str) -> Flags:
    """Which cells are numbers, if this is the decimal mark."""
    return cells.matching(text, _pattern(decimal))


def is_number(text: Any) -> Flags:
    return written_with(text, ".") | written_with(text, ",")


def is_ambiguous(text: Any) -> Flags:
    """`1,250` and `1.250` could each be either of two numbers."""
    return cells.matching(text, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")


def decimal_marks(text: Any) -> list[str]:
    """Those with which every cell is a number or missing."""
    missing = cells.is_missing(text)
    return [mark for mark in OTHER_MARK if np.all(missing | written_with(text, mark))]


def as_numbers(text: Any, decimal: str) -> Floats:
    """`decimal` is one of the column's `decimal_marks`."""
    plain = pc.replace_substring_regex(text, f"[{OTHER_MARK[decimal]}{_GROUPING}]", "")
    return np.asarray(cells.as_decimals(pc.replace_substring(plain, decimal, ".")))
