"""A grid whose steps have prices beyond their cells' costs, as kernels see it. The heading is part of a vertex.

An arc is a direction. Turned round, it is the vertex of the cell before that the step was taken from. An arc that is
not legal costs `inf`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import node_of, straight_distance
from manyways.core.arrays import Floats, Ints
from manyways.core.compiler import helper
from manyways.core.tolerances import SLACK
from manyways.spaces.grid.kernels import MAX_MOVES, GridIdentities, row_and_column
from manyways.spaces.grid.terrain.kernels import (
    FIRST_KNIGHT,
    MOST_MOVES,
    OPPOSITE,
    TerrainArrays,
    arc_between,
    crossed_cells,
    first_arc,
    level_cost,
    slope_factor,
)

NOTHING, OWN_COSTS = -2, -1  # in place of a row of `tables`
COSTS, ITEMS = range(2)
_SPAN = np.array([(max((bits & -bits).bit_length() - 1, 0), bits.bit_length()) for bits in range(256)], np.uint8)


class PricedGridArrays(NamedTuple):
    """It holds several sets of prices, of which `row` is the one that `arc_cost` gives."""

    grid: TerrainArrays
    layout: GridIdentities
    directions: int
    tables: Floats  # rows of values by cell: first all the heights
    uses: Ints  # by row of prices: the table of its COSTS, and that of its ITEMS
    scale: Floats  # by row of prices
    rise: Floats  # by row of prices, and table of heights
    turn: Floats  # by row of prices, row of the grid if they differ, heading and direction
    steepest_turn: float  # the highest price of a turn in `row`
    row: int
    is_reversed: bool

    def arcs_from(self, tail: int) -> range:
        count = self.directions
        if self.is_reversed:
            sources = (1 << self.layout.shift) + (self.layout.base > 0)
            count = 0 if tail < self.layout.base else sources if self.layout.shift else sources * count
        return range(np.uint32(0), np.uint32(count))

    def arc_head(self, tail: int, arc: int) -> Any:
        base, shift, cell = self.layout.base, self.layout.shift, node_of(self.layout, tail)
        direction, heading = _reversed_arc(self, tail, arc) if self.is_reversed else (np.int64(arc), np.int64(arc))
        if not self.grid.moves[cell] >> direction & 1:
            return np.uint32(tail)
        other = np.int64(cell) + self.grid.steps.offset[np.uint32(direction)]
        if self.is_reversed and heading == 1 << shift:
            return np.uint32(other)
        if self.is_reversed and shift and not self.grid.moves[np.uint32(other)] >> OPPOSITE[heading] & 1:
            return np.uint32(tail)
        return np.uint32(base + (other << shift) + (heading if shift else 0))

    def arc_cost(self, tail: int, arc: int, head: int) -> Any:
        if self.is_reversed:
            return _price(self, self.row, head, OPPOSITE[_reversed_arc(self, tail, arc)[0]], tail)
        return _price(self, self.row, tail, arc, head)

    def amount(self, row: int, tail: int, arc: int, head: int) -> Any:
        return _price(self, row, tail, arc, head)

    def crossed(self, tail: int, arc: int, head: int) -> tuple[Any, Any, Any]:
        first, second = crossed_cells(self.grid.steps, node_of(self.layout, tail), arc)
        return arc >= FIRST_KNIGHT and tail != head, first, second

    def step_along(self, tail: int, arc: int) -> int:
        return tail

    def step_tail(self, step: int) -> int:
        return step

    def step_cost(self, step: int, head: int) -> Any:
        """`head` may be any vertex of its cell."""
        arc = arc_between(self.grid.steps, node_of(self.layout, step), node_of(self.layout, head))
        return _price(self, self.row, step, np.int64(arc & (MOST_MOVES - 1)), head)

    def reversed_step(self, step: int, head: int) -> int:
        return head

    def straight_distance(self, one: int, other: int) -> Any:
        return straight_distance(self.grid, node_of(self.layout, one), node_of(self.layout, other))

    def is_dominated(self, costs: Floats, vertex: int, cost: float) -> bool:
        """By another heading in its cell, which is still cheaper after any turn."""
        if self.is_reversed or not self.layout.shift or vertex < self.layout.base:
            return False
        least = _cheapest_heading(self, costs, vertex)[0]
        return bool((least + self.steepest_turn) * (1 + SLACK) < cost)

    def useful_arcs(self, costs: Floats, tail: int, arcs: range) -> range:
        """The span of those directions in which its cell's cheapest heading does not go on for less."""
        if self.is_reversed or not self.layout.shift or tail < self.layout.base or self.directions > MAX_MOVES:
            return arcs
        heading, (least, best) = _heading(self, tail), _cheapest_heading(self, costs, tail)
        if best == heading:
            return arcs
        lead, useful = costs[tail] - least * (1 + SLACK), 0
        turn = self.turn[np.uint32(self.row), _level(self, node_of(self.layout, tail))]
        for bit in range(MAX_MOVES):  # a fixed count unrolls
            direction = np.uint32(bit & (self.directions - 1))
            is_useful = lead + turn[np.uint32(heading), direction] <= turn[np.uint32(best), direction]
            useful |= int(is_useful) << int(direction)
        return range(np.uint32(_SPAN[useful, 0]), np.uint32(_SPAN[useful, 1]))

    def surely_exceeds(self, arc: int, cost: float) -> bool:
        return cost <= 0

    def is_in_rows(self) -> bool:
        return True


@helper
def _heading(space: PricedGridArrays, vertex: Any) -> Any:
    return (np.int64(vertex) - space.layout.base) & ((1 << space.layout.shift) - 1)


@helper
def _cheapest_heading(space: PricedGridArrays, costs: Floats, vertex: Any) -> tuple[Any, Any]:
    """Its cost and number, in the cell of a vertex. By a knockout, whose comparisons do not wait for each other."""
    first = np.int64(vertex) - _heading(space, vertex)
    last = first + space.directions - 4
    cost, winner = _lesser(_least_of_four(costs, first), _least_of_four(costs, last))
    if space.directions > MAX_MOVES:
        middle = _lesser(_least_of_four(costs, first + 4), _least_of_four(costs, last - 4))
        cost, winner = _lesser((cost, winner), middle)
    return cost, winner - first


@helper
def _least_of_four(costs: Floats, at: Any) -> tuple[Any, Any]:
    return _lesser(
        _lesser((costs[np.uint32(at)], at), (costs[np.uint32(at + 1)], at + 1)),
        _lesser((costs[np.uint32(at + 2)], at + 2), (costs[np.uint32(at + 3)], at + 3)),
    )


@helper
def _lesser(one: tuple[Any, Any], other: tuple[Any, Any]) -> tuple[Any, Any]:
    return min(one[0], other[0]), one[1] + (other[0] < one[0]) * (other[1] - one[1])


@helper
def _level(space: PricedGridArrays, cell: Any) -> Any:
    """Which of the tables of turns holds in a cell."""
    return np.uint32(row_and_column(space.grid.steps, cell)[0] if space.turn.shape[1] > 1 else 0)


@helper
def _reversed_arc(space: PricedGridArrays, vertex: Any, arc: Any) -> tuple[Any, Any]:
    """The direction back to the cell before, and which of its vertices: a heading, or next after those, its start."""
    if space.layout.shift:
        return OPPOSITE[_heading(space, vertex)], np.int64(arc)
    return np.int64(arc) & (space.directions - 1), np.int64(arc >= space.directions)


@helper
def _price(space: PricedGridArrays, row: Any, tail: Any, direction: Any, head: Any) -> Any:
    if tail == head:
        return math.inf
    grid, tables, own = space.grid, space.tables, np.uint32(row)
    cell, entered, price = node_of(space.layout, tail), node_of(space.layout, head), 0.0
    costs, items = space.uses[own, COSTS], space.uses[own, ITEMS]
    arc = np.uint32(first_arc(grid.steps, cell) + direction)
    factor = slope_factor(grid, cell, arc, entered)
    if factor == math.inf:
        return math.inf
    if costs == OWN_COSTS:
        price = space.scale[own] * (level_cost(grid.steps, grid.cell_cost, cell, arc, entered) * factor)
    elif costs != NOTHING:
        level = level_cost(grid.steps, tables[np.uint32(costs)], cell, arc, entered)
        price = space.scale[own] * (level * factor) if level < math.inf else level
    is_first = tail < space.layout.base
    if items != NOTHING:
        if is_first:
            price += tables[np.uint32(items), cell]
        if direction >= FIRST_KNIGHT:
            first, second = crossed_cells(grid.steps, cell, arc)
            price += tables[np.uint32(items), first] + tables[np.uint32(items), second]
        price += tables[np.uint32(items), entered]
    for heights in range(space.rise.shape[1]):
        if space.rise[own, heights] and tables[heights, entered] > tables[heights, cell]:
            price += space.rise[own, heights] * (tables[heights, entered] - tables[heights, cell])
    if space.layout.shift and not is_first:
        price += space.turn[own, _level(space, cell), np.uint32(_heading(space, tail)), np.uint32(direction)]
    return price
