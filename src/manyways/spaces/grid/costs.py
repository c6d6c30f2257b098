"""From the arrays that users give to a grid's costs and walls."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, frozen
from manyways.core.checks import as_floats, check_costs
from manyways.core.errors import InputError
from manyways.spaces.grid.cells import check_grid_shape


def costs_and_walls(
    array: Array, nodata: float | None, longest_step: float, call: str, walls: Iterable[Flags | None] = ()
) -> tuple[Floats, Flags | None]:
    """Costs with `inf` in blocked cells; and the walls, if any, which include `walls`. Messages name the `call`."""
    costs, values = as_floats("A grid's costs", array), np.asarray(array)
    blockers = [np.ma.getmaskarray(array).copy()] if np.ma.is_masked(array) else []
    if values.dtype == np.bool_:
        blockers.append(~values)
    elif nodata is None and not blockers:
        _refuse_zeros_and_ones(costs, call)
    if nodata is not None:
        blockers.append(equals(values, costs, nodata))
    blockers += [wall for wall in walls if wall is not None]
    all_walls = frozen(np.logical_or.reduce(blockers)) if blockers else None
    if all_walls is not None:
        costs[all_walls] = np.inf
    costs[np.isnan(costs)] = np.inf
    check_costs(
        costs,
        lambda index: f"Cell {divmod(index, costs.shape[1])}",
        advice="To block such cells, pass that value as nodata=, or make them inf.",
        stretch=max(2.0, longest_step),
    )
    return frozen(costs), all_walls


def as_cells(given: Any) -> Array:
    if isinstance(given, str | PathLike):
        raise InputError("A Grid is made from an array. For a file, use mw.read(path).")
    try:
        array: Array = np.asanyarray(given)
    except ValueError:
        raise InputError("The rows of a grid must all have the same length.") from None
    check_grid_shape(array.shape)
    return array


def equals(values: Array, floats: Floats, marker: float) -> Flags:
    with np.errstate(over="ignore"):  # compared in the array's own precision, as it was stored
        return np.asarray((values if values.dtype.kind == "f" else floats) == marker)


def is_zeros_and_ones(costs: Floats) -> bool:
    """Or 0 and any one other value: probably a mask, and not costs."""
    other = costs.max()
    return bool(costs.min() == 0 and 0 < other < np.inf and np.all((costs == 0) | (costs == other)))


def _refuse_zeros_and_ones(costs: Floats, call: str) -> None:
    if is_zeros_and_ones(costs):
        raise InputError(
            f"The array holds only 0 and {costs.max():g}, and libraries disagree on which is the wall. "
            f"Pass {call}(a == 0) if 0 is free, or {call}(a != 0) if 0 is a wall. "
            "For a file, give the wall's value as nodata. "
            f"If they really are costs, say that nothing is blocked: {call}(a, nodata=float('nan'))."
        )
