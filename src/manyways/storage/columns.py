"""Attributes and labels. An array of Python objects is stored as its distinct values, and a code for each entry."""

import json
from itertools import chain
from typing import Any

import numpy as np

from manyways.core.arrays import Array, frozen
from manyways.core.errors import InputError
from manyways.storage.container import Reader, Writer, require
from manyways.storage.values import decoded, encoded


def store_column(writer: Writer, name: str, column: Array, what: str) -> Any:
    """`what` is its name in an error."""
    try:
        return _stored(writer, name, column)
    except (InputError, RecursionError) as error:
        fault = error if isinstance(error, InputError) else "holds a value that contains itself"
        raise InputError(f"{what} {fault}. Turn such values into numbers, text or tuples of those.") from None


def restore_column(reader: Reader, stored: Any, shape: tuple[int | None, ...]) -> Array:
    if isinstance(stored, str):
        return reader.array(stored, None, shape)
    if "tuples" in stored:
        parts = reader.array(stored["tuples"], np.int64, (*shape, None))
        reader.claim(stored["tuples"])
        rows = zip(*parts.reshape(-1, parts.shape[-1]).T.tolist(), strict=True)
        return frozen(np.fromiter(rows, object).reshape(parts.shape[:-1]))
    codes, values = reader.array(stored["codes"], None, shape), decoded(stored["values"])
    reader.claim(stored["codes"])
    require(codes.dtype.kind == "u" and (not codes.size or codes.max() < len(values)), stored["codes"])
    column = np.fromiter(values, object, len(values)).take(codes)
    if "strings" in stored:
        column = column.astype(np.dtypes.StringDType(**decoded(stored["strings"])))
    return frozen(column)


def _stored(writer: Writer, name: str, column: Array) -> Any:
    dtype = column.dtype
    if dtype.kind not in "OT":
        if dtype.hasobject or not (dtype.itemsize and str(dtype).isascii()):
            raise InputError(f"has the type {dtype}, which cannot be stored")
        return writer.add(name, column)
    values = column.ravel().tolist()
    kinds = set(map(type, values))
    if kinds == {tuple} and (parts := _as_whole_numbers(values)) is not None:
        return {"tuples": writer.add(name, parts.reshape(*column.shape, -1))}
    # Equality would not do for a key: 1, 1.0 and True are equal, and NaN is not equal to itself.
    keys = values if kinds <= {str, type(None)} else list(map(_key, values))
    distinct = dict(zip(keys, values, strict=True))
    code_of = dict(zip(distinct, range(len(distinct)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, keys), np.min_scalar_type(len(distinct)), len(keys))
    stored = {"codes": writer.add(name, codes.reshape(column.shape)), "values": encoded(list(distinct.values()))}
    if dtype.kind == "T":
        stored["strings"] = encoded(
            {key: getattr(dtype, key) for key in ("na_object", "coerce") if hasattr(dtype, key)}
        )
    return stored


def _key(value: Any) -> Any:
    kind = type(value)
    if kind is str or kind is int or value is None:
        return value
    return (repr(value) if kind is float or kind is bool else json.dumps(encoded(value)), kind)


def _as_whole_numbers(tuples: list[tuple[Any, ...]]) -> Array | None:
    """Such labels, as of cells and hexes, open several times faster from an array."""
    if len(set(map(len, tuples))) > 1 or set(map(type, chain.from_iterable(tuples))) != {int}:
        return None
    try:
        return np.array(tuples, np.int64)
    except OverflowError:
        return None
