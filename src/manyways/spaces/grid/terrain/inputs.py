"""Checks of the heights and the friction that users give."""

from os import PathLike
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats
from manyways.core.checks import as_floats, check_costs
from manyways.core.errors import InputError
from manyways.spaces.grid.costs import as_cells, equals, is_zeros_and_ones


def as_heights(heights: Any, nodata: float | None) -> Floats:
    """With NaN in voids."""
    given = as_cells(heights)
    if given.dtype == np.bool_:
        raise InputError("The heights must be numbers, not booleans. A map of free and blocked cells has no slopes.")
    levels = as_floats("The heights", given)
    if nodata is not None:
        levels[equals(np.asarray(given), levels, as_floats("nodata", nodata).item())] = np.nan
    levels[np.isinf(levels)] = np.nan
    return levels


def as_friction(friction: Any, is_void: Flags) -> Array:
    """As costs for a `Grid`, masked in voids. What it holds there is not checked."""
    if isinstance(friction, str | PathLike):
        raise InputError("friction is an array or a number here. For a file, use mw.read(path, friction=file).")
    given: Any = True if friction is None else friction
    factors = as_floats("friction", given)
    if factors.shape not in ((), is_void.shape):
        raise InputError(f"friction has shape {factors.shape}, but the heights have {is_void.shape}.")
    is_blocked = is_void | np.ma.getmaskarray(given)
    if np.asarray(given).dtype == np.bool_:
        is_blocked |= factors == 0
    elif is_zeros_and_ones(factors):
        raise InputError(
            f"friction holds only 0 and {factors.max():g}, and 0 would make steps free. If it means blocked, make it "
            "inf, or the friction raster's own nodata. If it is meant, use with_costs(friction, nodata=float('nan'))."
        )
    check_costs(
        np.where(is_blocked | np.isnan(factors), np.inf, factors),
        lambda index: f"In the friction, cell {divmod(index, is_void.shape[1])}",
        advice="To block such cells, make them inf, or declare that value as the friction raster's own nodata.",
    )
    return np.ma.masked_array(np.broadcast_to(factors, is_void.shape), is_blocked)
