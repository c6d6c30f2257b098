"""ESRI ASCII grids. Not read by GDAL, which takes a mistyped number for 0 and ignores values beyond the last."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.georeference import Transform
from manyways.readers.files import file_error, filled_lines, unexpected
from manyways.spaces.grid.cells import check_grid_shape

_Lines: TypeAlias = Iterator[tuple[int, str]]

_SIZES = ("ncols", "nrows", "cellsize", "dx", "dy")
_KEYS = (*_SIZES, "xllcorner", "yllcorner", "xllcenter", "yllcenter", "nodata_value")
_USUAL_NODATA = -9999.0


def read_ascii_grid(path: Path) -> tuple[Array, Transform]:
    """The values, masked where there are none, and where they lie."""
    header, body = _split_header(path, filled_lines(path))

    def one_of(*keys: str) -> float:
        given = [header[key] for key in keys if key in header]
        if len(given) != 1:
            raise InputError(f"The header must give {' or '.join(keys)}, once.")
        return given[0]

    rows, cols = int(one_of("nrows")), int(one_of("ncols"))
    check_grid_shape((rows, cols))
    width, height = one_of("cellsize", "dx"), one_of("cellsize", "dy")
    left = one_of("xllcorner", "xllcenter") - ("xllcenter" in header) * width / 2
    bottom = one_of("yllcorner", "yllcenter") - ("yllcenter" in header) * height / 2
    values, nodata = _values(path, body, rows, cols), header.get("nodata_value", _USUAL_NODATA)
    return np.ma.MaskedArray(values, values == nodata), (width, 0.0, left, 0.0, -height, bottom + rows * height)


def _split_header(path: Path, lines: _Lines) -> tuple[dict[str, float], _Lines]:
    header: dict[str, float] = {}
    for number, line in lines:
        key, *rest = line.lower().split()
        if key not in _KEYS:
            if not header:
                raise unexpected(path, number, "the header of an ESRI ASCII grid, such as 'ncols 481'", line)
            _numbers(path, number, line)  # a misspelt key is reported here, with its line
            return header, itertools.chain([(number, line)], lines)
        if len(rest) != 1 or key in header:
            raise unexpected(path, number, f"{key} once, with one number", line)
        value = header[key] = float(_numbers(path, number, rest[0])[0])
        if key in _SIZES and not (0 < value < math.inf and (value.is_integer() or key not in ("ncols", "nrows"))):
            raise unexpected(path, number, "a positive size, in whole cells for ncols and nrows", line)
    return header, lines


def _values(path: Path, body: _Lines, rows: int, cols: int) -> Floats:
    """Rows may be broken anywhere, so only the total has to fit. Memory follows the data, not the header."""
    parts = [(number, _numbers(path, number, line)) for number, line in body]
    count = sum(len(part) for _, part in parts)
    odd_line = next((number for number, part in parts if len(part) != cols), None)
    if count != rows * cols:
        problem = f"The header promises {rows:,} rows of {cols:,} values, but the file holds {count:,} values."
        raise file_error(path, f"{problem} It is cut short, or the header is wrong.", odd_line)
    if odd_line is not None and len(parts) == cols and all(len(part) == rows for _, part in parts):
        raise file_error(path, f"The rows have {rows:,} values, not {cols:,}: ncols and nrows look swapped.", odd_line)
    return np.concatenate([part for _, part in parts]).reshape(rows, cols)


def _numbers(path: Path, number: int, line: str) -> Floats:
    try:
        return np.array(line.replace(",", ".").split(), np.float64)  # ArcGIS writes the locale's decimal mark
    except ValueError:
        for word in line.split():
            try:
                float(word.replace(",", "."))
            except ValueError:
                raise unexpected(path, number, "a number, with spaces between numbers", word) from None
        raise
