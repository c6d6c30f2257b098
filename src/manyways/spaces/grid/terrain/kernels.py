"""Any grid as kernels see it, knight's moves and slopes included. A step is the cell that it leaves.

An arc is `MOST_MOVES` times the row of the table of lengths, plus a direction. One that is not legal leads back to its
tail, and costs `inf`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import arc_cost, arc_head, arcs_from, node_of
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.spaces.grid.jump_kernels import DOWNWARD, RIGHTWARD
from manyways.spaces.grid.kernels import GridIdentities, row_and_column
from manyways.spaces.union_find_kernels import flatten, union

MOST_MOVES, FIRST_KNIGHT = 16, 8
_KNIGHTS = np.array([(-2, -1), (-1, -2), (1, -2), (2, -1)])
DIRECTIONS = np.vstack([np.column_stack([DOWNWARD, RIGHTWARD]), _KNIGHTS, -_KNIGHTS])  # as (rows, columns)
_DIRECTION = np.zeros(25, np.int64)  # by 5 × (change of row + 2) + change of column + 2
_DIRECTION[DIRECTIONS @ (5, 1) + 12] = np.arange(MOST_MOVES)
OPPOSITE = _DIRECTION[12 - DIRECTIONS @ (5, 1)]

BUCKETS_PER_SLOPE, LEVEL_BUCKET = 1024, 4097  # the first and the last bucket hold all that is steeper than 4


class Steps(NamedTuple):
    """Where each direction leads, and how far."""

    directions: int
    width: int
    offset: Ints  # by direction
    crossed: Ints  # by direction, the offsets of the two cells that a knight's move crosses
    half_length: Floats  # by arc
    rows_alike: bool
    bounds: Floats  # no route is shorter than its rows and columns times any row of this


class SlopeTable(NamedTuple):
    """A function of the slope, as polynomials of degree 5."""

    pieces: Floats  # a row for each: the slope at which it begins, one over its width, and its coefficients
    spans: Ids  # by bucket of slopes, its first and last piece


class TerrainArrays(NamedTuple):
    steps: Steps
    cell_cost: Floats
    even_cost: float  # of every free cell, or NaN if they differ
    least_rate: float  # no step costs as little as this times half its length
    moves: Array  # uint16 for each cell, one bit for each direction whose cells are free
    heights: Floats  # by cell, or empty
    table: SlopeTable
    upward: float  # -1 if the arcs are turned round, else 1

    def arcs_from(self, tail: int) -> range:
        first = first_arc(self.steps, tail)
        return range(np.uint32(first), np.uint32(first + self.steps.directions))

    def arc_head(self, tail: int, arc: int) -> Any:
        direction = np.uint32(arc & (MOST_MOVES - 1))
        return np.uint32(tail + self.steps.offset[direction] * np.int64(self.moves[tail] >> direction & 1))

    def arc_cost(self, tail: int, arc: int, head: int) -> Any:
        if tail == head:
            return math.inf
        factor = slope_factor(self, tail, arc, head)
        if self.even_cost >= 0:
            level = self.steps.half_length[arc] * (2 * self.even_cost)
        else:
            level = level_cost(self.steps, self.cell_cost, tail, arc, head)
        return level * factor if factor < math.inf else factor

    def step_along(self, tail: int, arc: int) -> int:
        return tail

    def step_tail(self, step: int) -> int:
        return step

    def step_cost(self, step: int, head: int) -> Any:
        return arc_cost(self, step, arc_between(self.steps, step, head), head)

    def reversed_step(self, step: int, head: int) -> int:
        return head

    def straight_distance(self, one: int, other: int) -> float:
        """The length of the shortest route on open ground."""
        (row, col), (other_row, other_col) = row_and_column(self.steps, one), row_and_column(self.steps, other)
        rows, cols, longest = abs(row - other_row), abs(col - other_col), 0.0
        for bound in range(4):
            longest = max(longest, rows * self.steps.bounds[bound, 0] + cols * self.steps.bounds[bound, 1])
        return longest

    def is_dominated(self, costs: Floats, vertex: int, cost: float) -> bool:
        return False

    def useful_arcs(self, costs: Floats, tail: int, arcs: range) -> range:
        return arcs

    def surely_exceeds(self, arc: int, cost: float) -> Any:
        return cost <= self.least_rate * self.steps.half_length[arc]

    def is_in_rows(self) -> bool:
        return True


class GridLengths(NamedTuple):
    steps: Steps
    identities: GridIdentities

    def step_length(self, step: int, head: int) -> Any:
        arc = arc_between(self.steps, node_of(self.identities, step), node_of(self.identities, head))
        return 2 * self.steps.half_length[arc]


@helper
def first_arc(steps: Steps, cell: Any) -> Any:
    return 0 if steps.rows_alike else MOST_MOVES * row_and_column(steps, cell)[0]


@helper
def arc_between(steps: Steps, cell: Any, other: Any) -> Any:
    (row, col), (other_row, other_col) = row_and_column(steps, cell), row_and_column(steps, other)
    return np.uint32(first_arc(steps, cell) + _DIRECTION[5 * (other_row - row) + other_col - col + 12])


@helper
def crossed_cells(steps: Steps, cell: Any, arc: Any) -> tuple[Any, Any]:
    """By a knight's move, in order."""
    direction = np.uint32(arc & (MOST_MOVES - 1))
    return np.uint32(cell + steps.crossed[direction, 0]), np.uint32(cell + steps.crossed[direction, 1])


@helper
def level_cost(steps: Steps, cell_cost: Floats, cell: Any, arc: Any, other: Any) -> Any:
    """The step's length times the mean of its cells, summed so that its reverse agrees to the last bit."""
    both = cell_cost[cell] + cell_cost[other]
    if arc & FIRST_KNIGHT:
        first, second = crossed_cells(steps, cell, arc)
        both = 0.5 * (both + (cell_cost[first] + cell_cost[second]))
    return steps.half_length[arc] * both


@helper
def slope_factor(terrain: TerrainArrays, cell: Any, arc: Any, other: Any) -> Any:
    if not len(terrain.heights):
        return 1.0
    rise = terrain.heights[other] - terrain.heights[cell]
    return factor_at(terrain.table, rise / (2 * terrain.upward * terrain.steps.half_length[arc]))


@helper
def factor_at(table: SlopeTable, slope: float) -> Any:
    """`slope` is finite."""
    bucket = np.uint32(math.floor(min(max(slope * BUCKETS_PER_SLOPE, -LEVEL_BUCKET), LEVEL_BUCKET - 1)) + LEVEL_BUCKET)
    piece, last = table.spans[bucket, 0], table.spans[bucket, 1]
    while piece < last:
        middle = np.uint32(piece + last + 1 >> 1)
        piece, last = (middle, last) if slope >= table.pieces[middle, 0] else (piece, np.uint32(middle - 1))
    begin, per_width, c0, c1, c2, c3, c4, c5 = _row(table.pieces, piece)
    x = (slope - begin) * per_width
    square = x * x  # by Estrin's scheme, whose products do not wait for each other
    return abs((c0 + c1 * x) + square * ((c2 + c3 * x) + square * (c4 + c5 * x)))


@helper
def _row(rows: Floats, at: Any) -> tuple[Any, ...]:
    return rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3], rows[at, 4], rows[at, 5], rows[at, 6], rows[at, 7]


@kernel
def write_slope_factors(terrain: TerrainArrays, tails: Ids, heads: Ids, factors: Floats) -> None:
    for position in range(len(factors)):
        tail, head = tails[position], heads[position]
        factors[position] = slope_factor(terrain, tail, arc_between(terrain.steps, tail, head), head)


@kernel
def steepest_slope(steps: Steps, heights: Floats) -> float:
    """Between any two cells that are a move apart and have heights."""
    rows, cols, steepest = heights.shape[0], heights.shape[1], 0.0
    for row in range(rows):
        for direction in range(steps.directions):
            down, across = DIRECTIONS[direction, 0], DIRECTIONS[direction, 1]
            if 5 * down + across > 0 and row + down < rows:
                highest, left, right = 0.0, max(-across, 0), max(across, 0)
                own, beside = heights[row, left:], heights[row + down, right:]
                for col in range(np.uint32(max(cols - abs(across), 0))):
                    rise = abs(beside[col] - own[col])
                    if rise > highest:
                        highest = rise
                length = 2 * steps.half_length[first_arc(steps, row * cols) + direction]
                steepest = max(steepest, highest / length)
    return steepest


@kernel
def label_terrain(terrain: TerrainArrays, label: Ids, begin: int, end: int) -> None:
    """Join some cells to those that a step leads to. Labels begin as the cells' own numbers, and the last ends it."""
    for cell in range(np.uint32(begin), np.uint32(end)):
        for arc in arcs_from(terrain, cell):
            head = arc_head(terrain, cell, arc)
            if label[head] != label[cell] and arc_cost(terrain, cell, arc, head) < math.inf:
                label[cell] = union(label, cell, head)
    if end == len(label):
        flatten(label)
