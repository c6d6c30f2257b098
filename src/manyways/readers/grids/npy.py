"""A 2-D array of costs saved by `numpy.save`."""

import io
import math
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from manyways.readers.files import blaming, file_error, open_bytes
from manyways.spaces.grid.grid import Grid, check_grid_shape


def read_npy(path: Path, **options: Any) -> Grid:
    # Not `numpy.load`, which allocates whatever the header claims before it reads the data.
    with open_bytes(path) as stream:
        content = stream.read()
    header = io.BytesIO(content)
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(header)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise file_error(path, "This is not an array saved by numpy.save, or its header is damaged.") from None
    if dtype.kind not in "biuf":
        raise file_error(path, f"The array must hold real numbers or booleans, not {dtype}.")
    if dtype.kind == "b" and options.get("nodata") is not None:
        raise file_error(
            path, "nodata= does not apply to an array of booleans, in which False is blocked. Leave it out."
        )
    with blaming(path):
        check_grid_shape(shape)
    data, size = memoryview(content)[header.tell() :], math.prod(shape) * dtype.itemsize
    if len(data) != size:
        raise file_error(path, f"An array of shape {shape} takes {size:,} bytes, but the file holds {len(data):,}.")
    with blaming(path):
        return Grid(np.frombuffer(data, dtype).reshape(shape, order="F" if by_columns else "C"), **options)
