"""Routes on a grid: how much of one lies near another, and string pulling, which straightens one."""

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


@helper
def _is_clear(costs: Floats, cells: Ints, begin: int, end: int) -> bool:
    """Whether the line between two of a route's cells touches nothing costlier than the route, even by a corner."""
    highest = 0.0
    for position in range(begin, end + 1):
        highest = max(highest, costs[cells[position, 0], cells[position, 1]])
    row, col = cells[begin, 0], cells[begin, 1]
    rows, cols = abs(cells[end, 0] - row), abs(cells[end, 1] - col)
    down, across = (1 if cells[end, 0] > row else -1), (1 if cells[end, 1] > col else -1)
    lead = cols - rows  # above 0 when the line next crosses into another column, below 0 another row
    while row != cells[end, 0] or col != cells[end, 1]:
        if lead == 0 and max(costs[row + down, col], costs[row, col + across]) > highest:
            return False
        new_row, new_col = lead <= 0, lead >= 0
        row, col = row + down * new_row, col + across * new_col
        lead += 2 * cols * new_row - 2 * rows * new_col
        if costs[row, col] > highest:
            return False
    return True


@kernel
def pull_tight(costs: Floats, cells: Ints, kept: Ints) -> int:
    """List the positions of the cells that stay as waypoints. Returns how many."""
    kept[0], count, last = 0, 1, len(cells) - 1
    while kept[count - 1] < last:
        begin = kept[count - 1]
        clear, blocked = (
            begin + 1,
            last + 1,
        )  # doubling, then halving: a long straight is not walked again for each cell
        while blocked - clear > 1:
            end = min(2 * clear - begin, last) if blocked > last else (clear + blocked) // 2
            clear, blocked = (end, blocked) if _is_clear(costs, cells, begin, end) else (clear, end)
        if count > 1 and _is_clear(costs, cells, kept[count - 2], clear):
            count -= 1
        kept[count] = clear
        count += 1
    return count
