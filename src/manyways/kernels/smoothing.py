"""Straighten a route on a grid."""

from manyways.arrays import Floats, Ints
from manyways.kernels.compiler import helper, kernel


@helper
def _is_clear(costs: Floats, cells: Ints, begin: int, end: int) -> bool:
    """Whether the line between two of a route's cells touches nothing dearer than the route does, even by a corner."""
    dearest = 0.0
    for position in range(begin, end + 1):
        dearest = max(dearest, costs[cells[position, 0], cells[position, 1]])
    row, col = cells[begin, 0], cells[begin, 1]
    rows, cols = abs(cells[end, 0] - row), abs(cells[end, 1] - col)
    down, across = (1 if cells[end, 0] > row else -1), (1 if cells[end, 1] > col else -1)
    lead = cols - rows  # above 0 when the line next crosses into another column, below 0 another row
    while row != cells[end, 0] or col != cells[end, 1]:
        if lead == 0 and max(costs[row + down, col], costs[row, col + across]) > dearest:
            return False
        new_row, new_col = lead <= 0, lead >= 0
        row, col = row + down * new_row, col + across * new_col
        lead += 2 * cols * new_row - 2 * rows * new_col
        if costs[row, col] > dearest:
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
