"""A 2-D array of costs or heights saved by `numpy.save`."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

from numpy.lib.format import read_array

from manyways.core.arrays import Array
from manyways.core.errors import InputError
from manyways.readers.files import open_bytes
from manyways.readers.grids.heights import asks_for_slopes, grid_of
from manyways.spaces.grid.grid import Grid


def read_numbers(path: Path) -> Array:
    with open_bytes(path) as stream:  # not mmap_mode, which cannot read a compressed file
        try:
            costs = read_array(stream)
        except (ValueError, TypeError, SyntaxError, TokenError, MemoryError, OverflowError) as error:
            problem = "This is not an array of real numbers or booleans saved by numpy.save, or it is cut short"
            raise InputError(f"{problem}: {error}") from None
        if stream.read(1):
            raise InputError("More follows the array. Save one array in each file.")
    if costs.dtype.kind not in "biuf":
        raise InputError(f"The array must hold real numbers or booleans, not {costs.dtype}.")
    return costs


def read_npy(path: Path, **options: Any) -> Grid:
    costs = read_numbers(path)
    if costs.dtype.kind == "b" and options.get("nodata") is not None:
        raise InputError("nodata= does not apply to an array of booleans, in which False is blocked. Leave it out.")
    return grid_of(costs, options, are_heights=asks_for_slopes(options))
