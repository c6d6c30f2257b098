"""Routes on a grid: how much of one lies near another."""

from typing import Any

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.compiler import helper, kernel


@helper
def _apart(one: Array, other: Array) -> Any:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


@helper
def _find_near(cell: Array, route: Array, radius: int, hint: int) -> int:
    """A position on `route` within `radius` of `cell`, or -1. A route moves one cell a step, so we can skip."""
    for position, end in ((hint, len(route)), (0, hint)):
        while position < end:
            too_far = _apart(cell, route[position]) - radius
            if too_far <= 0:
                return position
            position += too_far
    return -1


@kernel
def cell_overlaps(offsets: Ints, cells: Array, weight: Floats, pairs: Ints, radii: Ints, shares: Floats) -> None:
    """For each pair, the share of the first route's `weight` that lies within a radius of the second.

    `cells` holds (row, col) rows. The radius counts rows and columns alike, as a king moves.
    """
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], cells[offsets[pairs[pair, 1]] : offsets[pairs[pair, 1] + 1]]
        total = shared = 0.0
        hint = 0
        for position in range(offsets[one], offsets[one + 1]):
            near = _find_near(cells[position], other, radii[pair], hint)
            total += weight[position]
            if near >= 0:
                shared, hint = shared + weight[position], near
        shares[pair] = shared / total if total else near >= 0
