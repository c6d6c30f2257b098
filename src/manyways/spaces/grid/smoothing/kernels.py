"""Smoothing of a route on a grid: Douglas–Peucker simplification, with legs that must also respect walls and costs.

A leg is the straight line that replaces a section, which is the route's cells from `begin` to `end`.
"""

import math
from typing import Any, NamedTuple

from manyways.core.arrays import Flags, Floats, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.tolerances import SLACK
from manyways.spaces.grid.terrain.kernels import SlopeTable, factor_at

_MARGIN = 8  # a split leaves at least an eighth on each side, so that the depth is logarithmic


class Profile(NamedTuple):
    heights: Floats  # by row and column, or empty
    table: SlopeTable
    stride: int  # the most rows or columns over which a slope is measured, as by a step


class Smoothing(NamedTuple):
    slopes: Profile
    costs: Floats  # by row and column
    lengths: Floats  # a `Georeference`'s
    cells: Ints  # of the route
    step_costs: Floats  # scratch
    max_offset: float


@helper
def _sides(task: Smoothing, row: int) -> tuple[float, float]:
    row = min(row, len(task.lengths) - 1)
    return task.lengths[row, 1], task.lengths[row, 0]


@helper
def _between(cells: Ints, begin: int, end: int) -> tuple[int, int]:
    return cells[end, 0] - cells[begin, 0], cells[end, 1] - cells[begin, 1]


@helper
def _offset(task: Smoothing, begin: int, end: int, position: int) -> tuple[float, float]:
    """On the ground: how far a cell is from the leg, and how far along the leg the nearest point is."""
    height, width = _sides(task, task.cells[position, 0])
    rows, cols = _between(task.cells, begin, end)
    row, col = _between(task.cells, begin, position)
    squared = (rows * height) ** 2 + (cols * width) ** 2
    share = min(max((row * rows * height**2 + col * cols * width**2) / squared, 0.0), 1.0) if squared else 0.0
    away = ((row - share * rows) * height) ** 2 + ((col - share * cols) * width) ** 2
    return math.sqrt(away), share * math.sqrt(squared)


@helper
def _height_at(heights: Floats, row: float, col: float) -> Any:
    """Bilinear. NaN beside a void."""
    top, left, bottom, right = math.floor(row), math.floor(col), math.ceil(row), math.ceil(col)
    upper = heights[top, left] + (col - left) * (heights[top, right] - heights[top, left])
    lower = heights[bottom, left] + (col - left) * (heights[bottom, right] - heights[bottom, left])
    return upper + (row - top) * (lower - upper)


@helper
def _slope_factor(task: Smoothing, begin: int, end: int) -> float:
    """The mean over pieces of the leg that are about as long as steps. `inf` if any is too steep."""
    heights, top, left = task.slopes.heights, task.cells[begin, 0], task.cells[begin, 1]
    if not len(heights):
        return 1.0
    rows, cols = _between(task.cells, begin, end)
    count = max(-(-max(abs(rows), abs(cols)) // task.slopes.stride), 1)
    total, before = 0.0, heights[top, left]
    for piece in range(1, count + 1):
        row, col = top + rows * piece / count, left + cols * piece / count
        (height, width), after = _sides(task, int(row)), _height_at(heights, row, col)
        slope = (after - before) * count / math.sqrt((rows * height) ** 2 + (cols * width) ** 2)
        total, before = total + (factor_at(task.slopes.table, slope) if abs(slope) < math.inf else math.inf), after
    return total / count


@helper
def _leg_costs(task: Smoothing, begin: int, end: int) -> tuple[float, float]:
    """The sum of each cell's cost times the length within it, and the highest cost touched, even by a corner.

    On slopes, the sum is multiplied by their mean factor.
    """
    costs, row, col = task.costs, task.cells[begin, 0], task.cells[begin, 1]
    rows, cols = _between(task.cells, begin, end)
    down, across = (1 if rows > 0 else -1), (1 if cols > 0 else -1)
    total = highest = entered = 0.0
    while entered < 1:
        # The shares of the leg at which it leaves this row and this column. Equal fractions round alike.
        leaves_row = (abs(row - task.cells[begin, 0]) + 0.5) / abs(rows) if rows else 1.0
        leaves_col = (abs(col - task.cells[begin, 1]) + 0.5) / abs(cols) if cols else 1.0
        leaves = min(leaves_row, leaves_col, 1.0)
        height, width = _sides(task, row)
        total += costs[row, col] * (leaves - entered) * math.sqrt((rows * height) ** 2 + (cols * width) ** 2)
        highest = max(highest, costs[row, col])
        if leaves_row == leaves_col < 1:
            highest = max(highest, costs[row + down, col], costs[row, col + across])
        row, col, entered = row + down * (leaves_row == leaves), col + across * (leaves_col == leaves), leaves
    factor = _slope_factor(task, begin, end)
    return total * factor if factor < math.inf else factor, highest


@helper
def _sweeps_no_wall(task: Smoothing, begin: int, end: int) -> bool:
    """Whether each cell can slide onto the leg along its column, or its row if the leg is steep: a homotopy."""
    cells = task.cells
    rows, cols = _between(cells, begin, end)
    along, run, rise = (0, rows, cols) if abs(rows) > abs(cols) else (1, cols, rows)
    for position in range(begin + 1, end):
        line, own = cells[position, along], cells[position, 1 - along]
        share = min(max((line - cells[begin, along]) / run, 0.0), 1.0)
        on_leg = cells[begin, 1 - along] + math.floor(share * rise + 0.5)
        for other in range(min(own, on_leg), max(own, on_leg) + 1):
            if (task.costs[other, line] if along else task.costs[line, other]) == math.inf:
                return False
    return True


@helper
def _can_replace(task: Smoothing, begin: int, end: int) -> bool:
    rows, cols = _between(task.cells, begin, end)
    if rows == 0 and cols == 0:
        return False
    limit, total, highest, reached = task.max_offset * (1 + SLACK), 0.0, 0.0, 0.0
    for position in range(begin, end + 1):
        away, along = _offset(task, begin, end, position)
        if away > limit or reached - along > limit:  # the second is a route that doubles back along the leg
            return False
        reached, highest = (
            max(reached, along),
            max(highest, task.costs[task.cells[position, 0], task.cells[position, 1]]),
        )
        total += task.step_costs[position] if position < end else 0.0
    cost, touched = _leg_costs(task, begin, end)
    return touched <= highest and cost <= total * (1 + SLACK) and cost < math.inf and _sweeps_no_wall(task, begin, end)


@helper
def _next_kept(kept: Flags, position: int) -> int:
    position += 1
    while position < len(kept) and not kept[position]:
        position += 1
    return position


@helper
def _split(task: Smoothing, kept: Flags) -> None:
    """Keep the cell that is farthest from its leg, until every leg will do."""
    begin = 0
    while begin < len(kept) - 1:
        end = _next_kept(kept, begin)
        if end == begin + 1 or _can_replace(task, begin, end):
            begin = end
            continue
        margin, farthest, most = max((end - begin) // _MARGIN, 1), begin, -1.0
        for position in range(begin + margin, end - margin + 1):
            away, _ = _offset(task, begin, end, position)
            if away > most:
                farthest, most = position, away
        kept[farthest] = True


@helper
def _goes_straight_on(cells: Ints, begin: int, middle: int, end: int) -> bool:
    (rows, cols), (next_rows, next_cols) = _between(cells, begin, middle), _between(cells, middle, end)
    return rows * next_cols == cols * next_rows and rows * next_rows + cols * next_cols > 0


@helper
def _join(task: Smoothing, stops: Flags, kept: Flags, only_straight: bool) -> bool:
    """Join legs in pairs, in linear time, or else whole runs that lie in one line. Returns whether any were joined."""
    begin, middle, has_joined = 0, _next_kept(kept, 0), False
    while middle < len(kept) - 1:
        end = _next_kept(kept, middle)
        if stops[middle] or not (
            _goes_straight_on(task.cells, begin, middle, end) or (not only_straight and _can_replace(task, begin, end))
        ):
            begin, middle = middle, end
        else:
            kept[middle], has_joined = False, True
            begin, middle = (begin, end) if only_straight else (end, _next_kept(kept, end))
    return has_joined


@helper
def _join_all(task: Smoothing, stops: Flags, kept: Flags) -> None:
    for _ in range(int(math.log2(len(kept))) + 2):
        if not _join(task, stops, kept, False):
            break


@helper
def _best_corner(task: Smoothing, begin: int, middle: int, end: int) -> int:
    """Move a corner along the route, by halving strides, wherever that makes its two legs cheaper."""
    least, stride = _leg_costs(task, begin, middle)[0] + _leg_costs(task, middle, end)[0], end - begin
    while stride > 1:
        stride = (stride + 1) // 2
        for other in (middle - stride, middle + stride):
            if begin < other < end:
                cost = _leg_costs(task, begin, other)[0] + _leg_costs(task, other, end)[0]
                if cost < least * (1 - SLACK) and _can_replace(task, begin, other) and _can_replace(task, other, end):
                    middle, least = other, cost
    return middle


@helper
def _tighten(task: Smoothing, stops: Flags, kept: Flags) -> None:
    """Move each corner once. Splitting leaves them where the route turns, which may be far from any wall."""
    begin, middle = 0, _next_kept(kept, 0)
    while middle < len(kept) - 1:
        end = _next_kept(kept, middle)
        kept[middle] = False
        begin = middle if stops[middle] else _best_corner(task, begin, middle, end)
        kept[begin], middle = True, end


@kernel
def mark_corners(task: Smoothing, stops: Flags, kept: Flags) -> None:
    """Mark the cells that stay. `kept` begins as a copy of `stops`, which must stay and include both ends.

    For n cells it takes O(n log n) steps, times at worst the offset in cells.
    """
    for position in range(len(kept) - 1):
        task.step_costs[position] = _leg_costs(task, position, position + 1)[0]
    _split(task, kept)
    _join_all(task, stops, kept)
    _tighten(task, stops, kept)
    _join_all(task, stops, kept)
    _join(task, stops, kept, True)
