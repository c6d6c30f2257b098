"""A level grid with 4 or 8 moves, as kernels see it: its arcs are implicit, and a step is the cell that it leaves."""

from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import node_of, straight_distance
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import brief_kernel, helper, kernel
from manyways.spaces.union_find_kernels import flatten, union

MAX_MOVES = 8
_UP, _LEFT, _UP_LEFT, _UP_RIGHT = 1, 2, 16, 128


class GridArrays(NamedTuple):
    """Cells in row order. All cells with the same legal moves share one short list of arcs.

    Where rows differ, as in degrees, `across`, `down` and `diagonal` are lengths that no such step falls short of.
    """

    cell_cost: Floats
    moves: Array  # uint8 for each cell, one bit for each legal move
    move_count: Array  # uint8 for each value of `moves`, whose arcs begin at MAX_MOVES * value
    offset: Ints  # for each arc, head minus tail
    half_length: Floats  # for each arc; unless `rows_alike`, for each row's steps across, down and diagonally down
    rows_alike: bool  # a step's length depends on its direction alone
    width: int
    across: float
    down: float
    diagonal: float  # with 4 moves, across + down

    def arcs_from(self, tail: int) -> range:
        moves = self.moves[tail]
        first = np.uint32(moves) * MAX_MOVES
        return range(np.uint32(first), np.uint32(first + self.move_count[moves]))

    def arc_head(self, tail: int, arc: int) -> Any:
        return np.uint32(tail + self.offset[arc])

    def arc_cost(self, tail: int, arc: int, head: int) -> Any:
        half = self.half_length[arc] if self.rows_alike else half_length_by_row(self, tail, head)
        return half * (self.cell_cost[tail] + self.cell_cost[head])

    def step_along(self, tail: int, arc: int) -> int:
        return tail

    def step_tail(self, step: int) -> int:
        return step

    def step_cost(self, step: int, head: int) -> Any:
        half = 0.5 * straight_distance(self, step, head) if self.rows_alike else half_length_by_row(self, step, head)
        return half * (self.cell_cost[step] + self.cell_cost[head])

    def reversed_step(self, step: int, head: int) -> int:
        return head

    def straight_distance(self, one: int, other: int) -> float:
        """The octile distance."""
        one_row, one_col = row_and_column(self, one)
        other_row, other_col = row_and_column(self, other)
        rows, cols = abs(one_row - other_row), abs(one_col - other_col)
        both = min(rows, cols)
        return both * self.diagonal + (rows - both) * self.down + (cols - both) * self.across

    def is_dominated(self, costs: Floats, vertex: int, cost: float) -> bool:
        return False

    def useful_arcs(self, costs: Floats, tail: int, arcs: range) -> range:
        return arcs

    def surely_exceeds(self, arc: int, cost: float) -> bool:
        return False

    def is_in_rows(self) -> bool:
        return True


class GridIdentities(NamedTuple):
    """From vertex `base` on, each cell has `2 ** shift` vertices. Those before it are the cells themselves."""

    base: int
    shift: int

    def node_of(self, vertex: int) -> Any:
        return np.uint32(vertex if vertex < self.base else (np.int64(vertex) - self.base) >> self.shift)

    def move_of(self, step: int, head: int) -> Any:
        return node_of(self, head)

    def onward_from(self, vertex: int) -> int:
        return vertex


@helper
def half_length_by_row(grid: GridArrays, one: int, other: int) -> Any:
    """Looked up from the earlier cell, so that a step and its reverse agree to the last bit."""
    earlier: Any = min(np.int64(one), np.int64(other))
    gap = abs(np.int64(one) - np.int64(other))
    row, col = row_and_column(grid, earlier)
    goes_down = np.int64(col + gap >= grid.width)
    return grid.half_length[np.uint32(3 * row + goes_down + goes_down * (gap != grid.width))]


@helper
def row_and_column(grid: Any, cell: int) -> tuple[int, int]:
    row: Any = np.int64(np.uint32(cell) // np.uint32(grid.width))  # unsigned division is the fast one
    return row, np.int64(cell) - row * grid.width


@brief_kernel
def write_rows_and_columns(steps: Ids, goal: int, width: int, cells: Ints) -> None:
    for position in range(len(cells)):
        cell = steps[position] if position < len(steps) else np.uint32(goal)
        cells[position, 0], cells[position, 1] = divmod(cell, np.uint32(width))


@kernel
def label_cells(moves: Array, width: int, label: Ids) -> None:
    part = np.uint32(0)
    for cell in range(len(moves)):
        legal = moves[cell]
        part = label[cell] = part if legal & _LEFT else np.uint32(cell)
        if legal & _UP:
            if not (legal & _LEFT and moves[np.uint32(cell - 1)] & _UP):  # else joined one cell back
                part = union(label, cell, cell - width)
        else:
            if legal & _UP_LEFT:
                part = union(label, cell, cell - width - 1)
            if legal & _UP_RIGHT:
                part = union(label, cell, cell - width + 1)
    flatten(label)
