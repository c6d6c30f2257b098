"""Arrow columns as NumPy arrays, and text as labels, or as numbers with any decimal and thousands marks."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.spaces.graph.labels import composed

_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"]
UNSAVED = "#formula with no saved value"
FAILED = [UNSAVED, "#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
_WHOLE = r"^(0|-?[1-9]\d*)(\.0+)?$"

_OTHER_MARK = {".": ",", ",": "."}
_GROUPING = " \u00a0\u202f\u2009'\u2019"  # never decimal marks: the space, its no-break and thin forms, apostrophes


def is_text(cells: Any) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_numeric(cells: Any) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def as_text(cells: Any) -> Any:
    """Any column as text, which is empty where a value is missing, and has one spelling for each accented letter."""
    text = as_written(cells)
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    distinct = pc.unique(text)  # Arrow's own utf8_normalize does not compose
    return pa.array(map(composed, distinct.to_pylist()), pa.string()).take(pc.index_in(text, distinct))


def as_written(cells: Any) -> Any:
    if not is_text(cells):
        try:
            cells = cells.cast(pa.string())
        except pa.ArrowException:
            cells = pa.chunked_array([[None if cell is None else str(cell) for cell in cells.to_pylist()]], pa.string())
    return cells.fill_null("") if cells.null_count else cells


def decoded(cells: Any) -> Any:
    """Categories as their values."""
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def from_values(values: Any) -> Any:
    """Numbers or text as they are, and a mixture or other objects as text."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        cells = values if isinstance(values, pa.ChunkedArray | pa.Array) else pa.array(values, from_pandas=True)
        if not pa.types.is_nested(cells.type) or cells is values:
            return decoded(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))
    return pa.chunked_array([[None if value is None else str(value) for value in values]], pa.string())


def matching(cells: Any, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def is_among(text: Any, values: list[str]) -> Flags:
    return np.asarray(pc.is_in(text, pa.array(values)))


def is_missing(text: Any) -> Flags:
    return is_among(text, _MISSING)


def as_whole(cells: Any) -> Ints | None:
    """The whole numbers, unless a cell would lose something, as `007` or `1e3` would."""
    if cells.null_count or not (is_text(cells) or is_numeric(cells)):
        return None
    try:
        return _converted(cells, _whole_chunk, np.int64)
    except pa.ArrowInvalid:
        return None


def _whole_chunk(chunk: Any) -> Any:
    if is_text(chunk):
        # A pattern takes far longer than the cast, which is too lenient only with what sorts before "1": 007, 0x7, -0.
        if matching(chunk.filter(pc.less(chunk, "1")), _WHOLE).all():
            with suppress(pa.ArrowInvalid):
                return chunk.cast(pa.int64())
        if not matching(chunk, _WHOLE).all():
            raise pa.ArrowInvalid("not plain whole numbers")
        chunk = pc.replace_substring_regex(chunk, r"\.0+$", "")  # pandas writes ids so once one was missing
    return chunk.cast(pa.int64())


def _converted(cells: Any, convert: Callable[[Any], Any], dtype: type) -> Array:
    """Chunk by chunk on Arrow's count of threads: it casts on one only, which takes longer than its parsing."""
    values: Array = np.empty(len(cells), dtype)
    chunks = cells.chunks

    def fill(chunk: Any, start: int) -> None:
        values[start : start + len(chunk)] = convert(chunk)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(fill, chunks, accumulate(map(len, chunks), initial=0)))
    return values


def as_decimals(text: Any) -> Floats | None:
    """The numbers, with NaN where one is missing, if all have a decimal point or none."""
    try:
        return _converted(text, lambda chunk: chunk.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        missing = is_missing(text)
        return as_decimals(pc.if_else(missing, "nan", text)) if missing.any() else None


def as_objects(cells: Any) -> Array:
    """Python values, with None where one is missing. Equal texts share one object."""
    if not is_text(cells):
        return np.fromiter(cells.to_pylist(), object, len(cells))
    coded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    return np.array(coded.dictionary.to_pylist(), object).take(np.asarray(coded.indices))


def as_array(cells: Any) -> Array:
    """A column whose type the file states."""
    if pa.types.is_decimal(cells.type):
        return np.asarray(cells.cast(pa.float64()))
    is_flags = pa.types.is_boolean(cells.type) and not cells.null_count
    if is_numeric(cells) or is_flags or pa.types.is_temporal(cells.type):
        return np.asarray(cells)
    return as_objects(cells)


def _pattern(decimal: str) -> str:
    grouped = "|".join(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+" for mark in _OTHER_MARK[decimal] + _GROUPING)
    return rf"(?i)^[+-]?(((\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity|nan)$"


def written_with(text: Any, decimal: str) -> Flags:
    """Which cells are numbers, if this is the decimal mark."""
    return matching(text, _pattern(decimal))


def is_number(text: Any) -> Flags:
    return written_with(text, ".") | written_with(text, ",")


def is_ambiguous(text: Any) -> Flags:
    """`1,250` and `1.250` could each be either of two numbers."""
    return matching(text, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")


def decimal_marks(text: Any) -> list[str]:
    """Those with which every cell is a number or missing."""
    missing = is_missing(text)
    return [mark for mark in _OTHER_MARK if np.all(missing | written_with(text, mark))]


def as_numbers(text: Any, decimal: str) -> Floats:
    """`decimal` is one of the column's `decimal_marks`."""
    plain = pc.replace_substring_regex(text, f"[{_OTHER_MARK[decimal]}{_GROUPING}]", "")
    return np.asarray(as_decimals(pc.replace_substring(plain, decimal, ".")))
