"""Jump point search, for grids whose free cells all cost the same.

Of the many equal routes it follows only those that **sweep** first and **scan** second. With 8 moves diagonals sweep
and straight moves scan; with 4, vertical moves sweep and horizontal ones scan. A scan reads 64 cells at a time, up to
the next **stop**: a cell where it must end or may have to turn. Only such cells, and the ends of sweeps, are opened.

Directions are numbered up, left, down, right, then the diagonals, and a set of them is a byte.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, PAUSED
from manyways.core.arrays import Array, Ids
from manyways.core.compiler import helper, kernel, quick_kernel, trailing_zeros
from manyways.core.frontier import EXPANDED, NO_STEP, OPEN, RESUME, Frontier, clear, note_reached
from manyways.core.heap import ABSENT, remove, sift_up
from manyways.core.tolerances import NOISE, SLACK, TIE_BREAK

DOWNWARD = np.array([-1, 0, 1, 0, -1, 1, 1, -1])
RIGHTWARD = np.array([0, -1, 0, 1, -1, -1, 1, 1])
EVERY_WAY = 255

_LONGEST_SCAN = 8  # words, so that a short trip over open ground costs what it touches
_SWEEP_SLACK = 1.03  # a sweep rests once its estimate has risen by this factor


class JumpGrid(NamedTuple):
    moves: Array  # uint8 by cell
    stops: Array  # uint64 (4, words): for each straight direction, a bit for each cell, in the order that it meets them
    onward: Array  # uint8 (9, 256): by direction of arrival and a cell's moves, the directions to go on in; last, all
    height: int
    width: int
    across: float
    down: float
    diagonal: float  # with 4 moves, across + down
    cell_cost: float


class _Cell(NamedTuple):
    row: int
    col: int


@helper
def _number(grid: JumpGrid, cell: _Cell) -> Any:
    return np.uint32(cell.row * grid.width + cell.col)


@helper
def _numbered(grid: JumpGrid, number: Any) -> _Cell:
    row: Any = np.int64(np.uint32(number) // np.uint32(grid.width))
    return _Cell(row, np.int64(number) - row * grid.width)


@helper
def _moved(cell: _Cell, direction: int, steps: int) -> _Cell:
    return _Cell(cell.row + steps * DOWNWARD[np.uint32(direction)], cell.col + steps * RIGHTWARD[np.uint32(direction)])


@helper
def _distance(grid: JumpGrid, one: _Cell, other: _Cell) -> float:
    rows, cols = abs(one.row - other.row), abs(one.col - other.col)
    both = min(rows, cols)
    return both * grid.diagonal + (rows - both) * grid.down + (cols - both) * grid.across


@helper
def _bit_of(grid: JumpGrid, cell: _Cell, direction: int) -> int:
    along = cell.row * grid.width + cell.col if direction & 1 else cell.col * grid.height + cell.row
    return along if direction & 2 else len(grid.moves) - 1 - along


@helper
def _onward(grid: JumpGrid, cell: _Cell, direction: int) -> Any:
    return np.int64(grid.onward[np.uint32(direction), grid.moves[_number(grid, cell)]])


@kernel
def mark_stops(grid: JumpGrid, top: int, bottom: int, left: int, right: int) -> None:
    """Bring the stops up to date in a block of cells, some of whose moves have been taken away."""
    for row in range(top, bottom):
        for col in range(left, right):
            cell = _Cell(row, col)
            if 0 < grid.moves[_number(grid, cell)] < EVERY_WAY:
                for direction in range(4):
                    bit, is_stop = _bit_of(grid, cell, direction), _onward(grid, cell, direction) != 1 << direction
                    word, shift = np.uint32(bit >> 6), np.uint64(bit & 63)
                    others = grid.stops[direction, word] & ~(np.uint64(1) << shift)
                    grid.stops[direction, word] = others | np.uint64(is_stop) << shift


@helper
def _scan(grid: JumpGrid, cell: _Cell, direction: int, goal: _Cell) -> _Cell:
    """The next stop, or the goal if that comes first. The first step is known to be legal."""
    here = _bit_of(grid, cell, direction)
    bit = here + 1
    for _ in range(_LONGEST_SCAN):
        ahead = grid.stops[np.uint32(direction), np.uint32(bit >> 6)] >> np.uint64(bit & 63)
        if ahead:
            bit += trailing_zeros(ahead)
            break
        bit = (bit | 63) + 1
    return goal if here < _bit_of(grid, goal, direction) <= bit else _moved(cell, direction, bit - here)


@helper
def _relax(
    grid: JumpGrid, frontier: Frontier, size: int, parent: Any, cell: _Cell, length: float, directions: int, goal: _Cell
) -> int:
    """Open a cell, to be left by `directions`. Equal ways to it pool theirs. Takes and returns the open set's size."""
    number = _number(grid, cell)
    known = frontier.cost[number]
    if length > known * (1 + SLACK):
        return size
    if known == math.inf:
        note_reached(frontier, number)
        frontier.open.slot[number] = ABSENT
    earlier = 0 if length * (1 + SLACK) < known else np.int64(frontier.directions[number])
    if length < known * (1 - NOISE):
        frontier.cost[number], frontier.step[number] = length, parent
    elif not directions & ~earlier:
        return size
    frontier.directions[number] = earlier | directions
    slot = frontier.open.slot[number]
    key = frontier.cost[number] + TIE_BREAK * _distance(grid, cell, goal)
    sift_up(frontier.open, size if slot == ABSENT else int(slot), key, number)
    return size + 1 if slot == ABSENT else size


@helper
def _expand(grid: JumpGrid, frontier: Frontier, size: int, number: Any, bound: float, goal: _Cell) -> int:
    origin, so_far = _numbered(grid, number), frontier.cost[number]
    directions: Any = np.int64(frontier.directions[number])
    while directions:
        direction = trailing_zeros(np.uint64(directions))
        directions &= directions - 1
        straight_on, natural = 1 << direction, np.int64(grid.onward[direction, EVERY_WAY])
        cell, goes_on = origin, True
        while goes_on:
            scans, goes_on, rests = straight_on, False, False
            if natural != straight_on:
                cell = _moved(cell, direction, 1)
                scans = _onward(grid, cell, direction)
                estimate = so_far + _distance(grid, origin, cell) + _distance(grid, cell, goal)
                rests = cell == goal or (scans & ~natural) != 0 or estimate > bound
                goes_on = not rests and (scans & straight_on) != 0
                scans &= ~straight_on
            while scans or rests:
                if rests:
                    found, heading, scans, rests = cell, direction, 0, False
                else:
                    heading = trailing_zeros(np.uint64(scans))
                    scans &= scans - 1
                    found = _scan(grid, cell, heading, goal)
                onward = _onward(grid, found, heading)
                if onward or found == goal:
                    length = so_far + _distance(grid, origin, found)
                    size = _relax(grid, frontier, size, number, found, length, onward, goal)
    return size


@helper
def _write_cells(grid: JumpGrid, frontier: Frontier, goal: _Cell, cells: Ids) -> tuple[int, float]:
    """List every cell from the goal back to the start. Returns how many steps that is, and their cost."""
    cell, steps = goal, 0
    cells[0] = _number(grid, goal)
    has_diagonals = grid.onward[-1, EVERY_WAY] == EVERY_WAY
    while frontier.step[cells[steps]] != NO_STEP:
        parent = _numbered(grid, frontier.step[cells[steps]])
        while cell != parent:
            rows, cols = parent.row - cell.row, parent.col - cell.col
            goes_down = abs(rows) >= abs(cols) if has_diagonals else cols == 0
            goes_across = abs(cols) >= abs(rows) if has_diagonals else cols != 0
            cell = _Cell(cell.row + goes_down * np.sign(rows), cell.col + goes_across * np.sign(cols))
            steps += 1
            cells[steps] = _number(grid, cell)
    cost = 0.0
    for step in range(steps, 0, -1):
        cost += _distance(grid, _numbered(grid, cells[step]), _numbered(grid, cells[step - 1])) * grid.cell_cost
    return steps, cost


@quick_kernel
def jump_search(grid: JumpGrid, frontier: Frontier, start: int, end: int, work: int) -> tuple[int, float]:
    """Search from `start`, or RESUME. Returns the route's steps and cost, or PAUSED, or FINISHED if there is none.

    The route's cells are written over the open set, from the goal back.
    """
    goal, size = _numbered(grid, end), frontier.counts[OPEN]
    if start != RESUME:
        clear(frontier)
        cell = _numbered(grid, start)
        size = _relax(
            grid, frontier, frontier.counts[OPEN], np.uint32(NO_STEP), cell, 0.0, _onward(grid, cell, 8), goal
        )
    for _ in range(work):
        if size == 0:
            return FINISHED, 0.0
        bound = _SWEEP_SLACK * frontier.open.key[0]
        number = remove(frontier.open, size, 0)
        frontier.counts[EXPANDED] += 1
        if number == end:
            return _write_cells(grid, frontier, goal, frontier.open.item)
        size = _expand(grid, frontier, size - 1, number, bound, goal)
    frontier.counts[OPEN] = size
    return PAUSED, 0.0
