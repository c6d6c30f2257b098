"""Blocks as Arrow record batches, with their shapes as well-known binary (WKB)."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.core.arrays import Array
from manyways.core.lists import Lists
from manyways.core.text import REPLACEMENT
from manyways.writers.blocks import Block
from manyways.writers.layer import Layer

_LITTLE_ENDIAN, _POINT, _LINE = 1, 1, 2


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
    shapes = block.shapes()
    counts = np.diff(shapes.offsets)
    headers = np.empty(len(counts), [("order", "u1"), ("type", "<u4"), ("points", "<u4")])
    headers["order"], headers["type"], headers["points"] = _LITTLE_ENDIAN, _POINT if block.are_points else _LINE, counts
    size = 5 if block.are_points else 9  # a point has no count
    offsets = 16 * shapes.offsets + size * np.arange(len(counts) + 1)
    data, is_point = np.empty(offsets[-1], np.uint8), np.ones(offsets[-1], np.bool_)
    places = offsets[:-1, None] + np.arange(size)
    data[places], is_point[places] = headers.view(np.uint8).reshape(-1, 9)[:, :size], False
    data[is_point] = shapes.flat().astype("<f8", copy=False).ravel().view(np.uint8)
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(counts), buffers)
