"""For the fastest search on a graph: breaking ties from the costs alone, and the ALT lower bounds from landmarks."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED
from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Array, Ids
from manyways.core.compiler import brief_quick_kernel
from manyways.core.frontier import NO_STEP, Frontier
from manyways.spaces.graph.kernels import GraphArrays


@brief_quick_kernel
def settle_ties(graph: GraphArrays, backward: GraphArrays, frontier: Frontier, goals: Ids) -> int:
    """Make the chain of parents that of the cheapest route with the fewest steps. Returns its goal, or FINISHED.

    It searches breadth first from the goals, back along the arcs that cheapest routes take. It borrows the marks of
    goals, and needs them all unset.
    """
    cost, is_queued, onward, queue = frontier.cost, frontier.is_goal, frontier.open.slot, frontier.open.item
    least, size, turn = math.inf, 0, 0
    for goal in goals:
        least = min(least, cost[goal])
    if least == math.inf:
        return FINISHED
    for goal in goals:
        if cost[goal] == least:
            is_queued[goal], onward[goal], queue[size] = True, NO_STEP, goal
            size += 1
    while frontier.step[queue[turn]] != NO_STEP:
        head = queue[turn]
        turn += 1
        for arc in backward.twin[backward.first_arc[head] : backward.end_arc[head]]:
            tail = graph.tail[arc]
            if cost[tail] + graph.cost[arc] == cost[head] and not is_queued[tail]:
                is_queued[tail], onward[tail], queue[size] = True, arc, tail
                size += 1
    for vertex in queue[:size]:
        is_queued[vertex] = False
    vertex = queue[turn]
    while onward[vertex] != NO_STEP:
        frontier.step[graph.head[onward[vertex]]] = onward[vertex]
        vertex = graph.head[onward[vertex]]
    return int(vertex)


COLUMNS = 16  # one cache line
MOST_POTENTIAL, UNUSED = 1 << 28, 1 << 30
_ROUNDING = 2


class Potentials(NamedTuple):
    """No way costs less than `unit` times its drop in potential, in any column. As whole numbers, they vectorise."""

    potential: Array  # int32 (vertices, COLUMNS), from -MOST_POTENTIAL to MOST_POTENTIAL
    goal_potential: Array  # int32 (COLUMNS,), or UNUSED
    unit: float
    gap_begin: int  # where edges are cut, so many vertices from here on have no row
    gap: int

    def remaining(self, space: SpaceArrays, vertex: int) -> Any:
        row = np.int64(vertex)
        if self.gap:
            if self.gap_begin <= row < self.gap_begin + self.gap:
                return 0.0
            row -= self.gap * (row >= self.gap_begin)
        potential, drop = self.potential[np.uint32(row)], np.int32(_ROUNDING)
        for column in range(COLUMNS):
            drop = max(drop, np.int32(potential[column] - self.goal_potential[column]))
        return self.unit * (drop - _ROUNDING)
