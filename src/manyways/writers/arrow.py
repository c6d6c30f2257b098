"""Blocks as Arrow record batches, with their shapes as well-known binary (WKB)."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.core.arrays import Array
from manyways.core.lists import Lists
from manyways.writers.blocks import Block
from manyways.writers.layer import Layer
from manyways.writers.text import REPLACEMENT

_POINT, _LINE = b"\1\1\0\0\0", b"\1\2\0\0\0"  # how WKB begins: little-endian, and then the type


def batches(layer: Layer, *, with_lists: bool) -> Iterator[Any]:
    for block in layer.blocks():
        columns = {name: _array(column) for name, column in block.columns.items()}
        if with_lists:
            columns |= {name: _lists(lists) for name, lists in layer.lists(block).items()}
        if layer.space.is_located:
            columns["geometry"] = _wkb(block)
        yield pa.record_batch(columns)


def stream_without_nul(parts: Iterator[Any]) -> Any:
    """One stream of the batches, for GDAL, which would cut a text at a NUL."""
    first = next(parts)
    return pa.RecordBatchReader.from_batches(first.schema, map(_without_nul, chain([first], parts)))


def _without_nul(batch: Any) -> Any:
    columns = [pc.replace_substring(of, "\0", REPLACEMENT) if of.type == pa.string() else of for of in batch.columns]
    return pa.record_batch(columns, schema=batch.schema)


def _array(column: Array) -> Any:
    return pa.array(column, pa.string() if column.dtype == object else None, from_pandas=True)


def _lists(lists: Lists) -> Any:
    if lists.values.ndim == 2:
        numbers = lists.flat().ravel()
        items = pa.ListArray.from_arrays(np.arange(0, len(numbers) + 1, 2, dtype=np.int32), numbers)
    else:
        items = _array(lists.values).take(lists.which)
    return pa.ListArray.from_arrays(lists.offsets.astype(np.int32), items)


def _wkb(block: Block) -> Any:
    """Not by `shapely.to_wkb`, which takes 3 to 20 times as long, and is not in the extra that Parquet needs."""
    shapes = block.shapes()
    points = _binary(np.ascontiguousarray(shapes.flat(), "<f8"), 16)
    if block.are_points:
        return pc.binary_join_element_wise(_POINT, points, b"")
    lines = pc.binary_join(pa.ListArray.from_arrays(shapes.offsets, points), b"")
    return pc.binary_join_element_wise(_LINE, _binary(np.diff(shapes.offsets).astype("<u4"), 4), lines, b"")


def _binary(numbers: Array, size: int) -> Any:
    return pa.array(numbers.ravel().view(f"V{size}"), pa.binary(size)).cast(pa.binary())
