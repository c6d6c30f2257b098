"""How grids and graphs look to a kernel, and the accessors that let one loop serve both.

for arc in arcs_from(space, tail):
    head = arc_head(space, tail, arc)
    cost = arc_cost(space, tail, arc, head)
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import brief_kernel, chosen_by_type, helper, kernel

MAX_MOVES = 8


class GraphArrays(NamedTuple):
    """Arcs sorted by tail: those of vertex v are `first_arc[v]` up to `first_arc[v + 1]`."""

    first_arc: Ids
    tail: Ids
    head: Ids
    cost: Floats
    twin: Ids  # where arcs are turned round, the arc that each one reverses
    points: Floats  # (vertices, 3), in a plane or on the unit sphere; no rows without coordinates
    spherical: bool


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


SpaceArrays: TypeAlias = GraphArrays | GridArrays


def _graph_arcs_from(graph: GraphArrays, tail: int) -> range:
    return range(graph.first_arc[tail], graph.first_arc[tail + 1])


def _grid_arcs_from(grid: GridArrays, tail: int) -> range:
    moves = grid.moves[tail]
    first = np.uint32(moves) * MAX_MOVES
    return range(np.uint32(first), np.uint32(first + grid.move_count[moves]))


def _graph_arc_head(graph: GraphArrays, tail: int, arc: int) -> Any:
    return graph.head[arc]


def _grid_arc_head(grid: GridArrays, tail: int, arc: int) -> Any:
    return np.uint32(tail + grid.offset[arc])


def _graph_arc_cost(graph: GraphArrays, tail: int, arc: int, head: int) -> Any:
    return graph.cost[arc]


def _grid_arc_cost(grid: GridArrays, tail: int, arc: int, head: int) -> Any:
    half = grid.half_length[arc] if grid.rows_alike else _half_length_by_row(grid, tail, head)
    return half * (grid.cell_cost[tail] + grid.cell_cost[head])


@helper
def _half_length_by_row(grid: GridArrays, one: int, other: int) -> Any:
    """Looked up from the earlier cell, so that a step and its reverse agree to the last bit."""
    earlier: Any = min(np.int64(one), np.int64(other))
    gap = abs(np.int64(one) - np.int64(other))
    row, col = row_and_column(grid, earlier)
    goes_down = np.int64(col + gap >= grid.width)
    return grid.half_length[np.uint32(3 * row + goes_down + goes_down * (gap != grid.width))]


def _graph_step_along(graph: GraphArrays, tail: int, arc: int) -> int:
    return arc


def _grid_step_along(grid: GridArrays, tail: int, arc: int) -> int:
    return tail


def _graph_step_tail(graph: GraphArrays, step: int) -> Any:
    return graph.tail[step]


def _grid_step_tail(grid: GridArrays, step: int) -> int:
    return step


def _graph_reversed_step(graph: GraphArrays, step: int, head: int) -> Any:
    return graph.twin[step]


def _grid_reversed_step(grid: GridArrays, step: int, head: int) -> int:
    return head


def _graph_step_cost(graph: GraphArrays, step: int, head: int) -> Any:
    return graph.cost[step]


def _grid_step_cost(grid: GridArrays, step: int, head: int) -> Any:
    half = 0.5 * _grid_straight_distance(grid, step, head) if grid.rows_alike else _half_length_by_row(grid, step, head)
    return half * (grid.cell_cost[step] + grid.cell_cost[head])


def _graph_straight_distance(graph: GraphArrays, one: int, other: int) -> float:
    points = graph.points
    chord = math.sqrt(
        (points[one, 0] - points[other, 0]) ** 2
        + (points[one, 1] - points[other, 1]) ** 2
        + (points[one, 2] - points[other, 2]) ** 2
    )
    return 2.0 * math.asin(min(0.5 * chord, 1.0)) if graph.spherical else chord


@helper
def _grid_straight_distance(grid: GridArrays, one: int, other: int) -> float:
    one_row, one_col = row_and_column(grid, one)
    other_row, other_col = row_and_column(grid, other)
    rows, cols = abs(one_row - other_row), abs(one_col - other_col)
    both = min(rows, cols)
    return both * grid.diagonal + (rows - both) * grid.down + (cols - both) * grid.across


@helper
def row_and_column(grid: GridArrays, cell: int) -> tuple[int, int]:
    row: Any = np.int64(np.uint32(cell) // np.uint32(grid.width))  # unsigned division is the fast one
    return row, np.int64(cell) - row * grid.width


arcs_from = chosen_by_type({GraphArrays: _graph_arcs_from, GridArrays: _grid_arcs_from})
arc_head = chosen_by_type({GraphArrays: _graph_arc_head, GridArrays: _grid_arc_head})
arc_cost = chosen_by_type({GraphArrays: _graph_arc_cost, GridArrays: _grid_arc_cost})
step_along = chosen_by_type({GraphArrays: _graph_step_along, GridArrays: _grid_step_along})
step_tail = chosen_by_type({GraphArrays: _graph_step_tail, GridArrays: _grid_step_tail})
reversed_step = chosen_by_type({GraphArrays: _graph_reversed_step, GridArrays: _grid_reversed_step})
step_cost = chosen_by_type({GraphArrays: _graph_step_cost, GridArrays: _grid_step_cost})
straight_distance = chosen_by_type({GraphArrays: _graph_straight_distance, GridArrays: _grid_straight_distance})


@kernel
def least_cost_per_distance(graph: GraphArrays) -> float:
    """The largest factor by which straight distance never overestimates an arc: 0 if any arc is free."""
    least = math.inf
    for arc in range(len(graph.cost)):
        if graph.cost[arc] == 0.0:
            return 0.0
        least = min(least, graph.cost[arc] / straight_distance(graph, graph.tail[arc], graph.head[arc]))
    return least if least < math.inf else 0.0


@brief_kernel
def write_rows_and_columns(steps: Ids, goal: int, width: int, cells: Ints) -> None:
    for position in range(len(cells)):
        cell = steps[position] if position < len(steps) else np.uint32(goal)
        cells[position, 0], cells[position, 1] = divmod(cell, np.uint32(width))


@brief_kernel
def count_arcs(space: SpaceArrays, vertices: Ids) -> int:
    count = 0
    for vertex in vertices:
        count += len(arcs_from(space, vertex))
    return count


@kernel
def group_by_key(keys: Ids, first: Ids, order: Ids) -> None:
    """A stable counting sort: key k's positions become `order[first[k]:first[k + 1]]`. `first` starts at 0."""
    for key in keys:
        first[key] += 1
    for key in range(1, len(first)):
        first[key] += first[key - 1]
    for position in range(len(keys) - 1, -1, -1):
        first[keys[position]] -= 1
        order[first[keys[position]]] = position
