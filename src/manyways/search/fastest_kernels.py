"""Pick one of a graph's cheapest routes from the costs alone, so that it does not matter how they were found."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED
from manyways.core.accessors import GraphArrays, SpaceArrays
from manyways.core.arrays import Array, Ids
from manyways.core.compiler import brief_quick_kernel
from manyways.core.frontier import NO_STEP, Frontier


@brief_quick_kernel
def settle_ties(graph: GraphArrays, first_in: Ids, arcs_in: Ids, frontier: Frontier, goals: Ids) -> int:
    """Make the chain of parents that of the cheapest route with the fewest steps. Returns its goal, or FINISHED.

    It searches breadth first from the goals, back along the arcs that cheapest routes take. The arcs into vertex v are
    `arcs_in[first_in[v]:first_in[v + 1]]`. It borrows the marks of goals, and needs them all unset.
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
        for arc in arcs_in[first_in[head] : first_in[head + 1]]:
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


LANES = 16  # one cache line
HIGHEST, UNUSED = 1 << 28, 1 << 30
_ROUNDING = 2


class Heights(NamedTuple):
    """No way costs less than `unit` times its fall in height, in any lane. Whole numbers, so that lanes vectorise."""

    height: Array  # int32 (vertices, LANES), from -HIGHEST to HIGHEST
    goal_height: Array  # int32 (LANES,), or UNUSED
    unit: float


def greatest_fall(heights: Heights, space: SpaceArrays, vertex: int) -> Any:
    height, fall = heights.height[vertex], np.int32(_ROUNDING)
    for lane in range(LANES):
        fall = max(fall, np.int32(height[lane] - heights.goal_height[lane]))
    return heights.unit * (fall - _ROUNDING)
