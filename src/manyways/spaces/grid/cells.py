"""Checks of a grid's shape, and of the cells that users name in it."""

import math
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from manyways.core.arrays import Flags
from manyways.core.errors import InputError
from manyways.spaces.places import advice_on_several

MAX_CELLS = 1 << 30

Cell = tuple[int, int]


def check_grid_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape that no grid can have, before anything is allocated for it."""
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"A grid needs a 2-D array with at least one cell, not one of shape {shape}.")
    if math.prod(shape) > MAX_CELLS:
        raise InputError(f"A grid of {shape[0]:,} × {shape[1]:,} is over the limit of {MAX_CELLS:,} cells.")


def cell_inside(shape: tuple[int, int], place: Any, role: str) -> Cell:
    try:
        row, col = place
        row, col = operator.index(row), operator.index(col)
    except (TypeError, ValueError):
        hint = " Where a list of cells is wanted, write [(row, col)]." if isinstance(place, int) else ""
        if isinstance(place, list | set) and any(isinstance(part, tuple | list) for part in place):
            hint = f" {advice_on_several('cells')}"
        raise InputError(f"The {role} must be a (row, col) pair of whole numbers, not {place!r}.{hint}") from None
    rows, cols = shape
    if not (0 <= row < rows and 0 <= col < cols):
        swap_fits = 0 <= col < rows and 0 <= row < cols
        hint = f" Cells are (row, col), so swap x and y: did you mean ({col}, {row})?" if swap_fits else ""
        raise InputError(
            f"The {role} ({row}, {col}) is outside the grid, "
            f"which has rows 0 to {rows - 1} and columns 0 to {cols - 1}.{hint}"
        )
    return row, col


def are_cells_inside(shape: tuple[int, int], cells: Any) -> bool:
    """Whether this is an array of cells, which can be checked all at once."""
    is_pairs = isinstance(cells, np.ndarray) and cells.dtype.kind in "iu" and cells.shape[1:] == (2,)
    return is_pairs and bool(np.all((cells >= 0) & (cells < shape)))


def marked(shape: tuple[int, int], cells: Any, role: str) -> Flags:
    if isinstance(cells, np.ndarray) and cells.dtype == np.bool_:
        if cells.shape != shape:
            raise InputError(f"The mask has shape {cells.shape}, but the grid has {shape}.")
        return cells.copy()
    if not isinstance(cells, Iterable):
        raise InputError(f"Expected a list of (row, col) pairs, not {cells!r}.")
    marked = np.zeros(shape, np.bool_)
    if are_cells_inside(shape, cells):
        marked[tuple(np.asarray(cells).T)] = True
    else:
        for cell in cells:
            marked[cell_inside(shape, cell, role)] = True
    return marked
