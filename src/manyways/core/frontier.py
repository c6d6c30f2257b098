"""The state of a search from a start to a goal, and the moves that every such search makes on it."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import SpaceArrays, step_cost, step_tail, straight_distance
from manyways.core.arrays import Array, Flags, Floats, Ids, Ints
from manyways.core.compiler import brief_quick_kernel, helper, kernel
from manyways.core.heap import ABSENT, Heap, new_heap, sift_up

NO_STEP = 0xFFFFFFFF
RESUME = -1


OPEN, REACHED, EXPANDED = range(3)


class Frontier(NamedTuple):
    """Reusable: a new search clears only the vertices that the last one reached."""

    cost: Floats  # by vertex, from the start; inf until reached
    estimate: Floats  # by reached vertex, on to the goal
    step: Ids  # by reached vertex, the step that leads to it
    directions: Array  # uint8 by reached cell, for jump point search
    is_goal: Flags
    reached: Ids  # in order
    open: Heap
    counts: Ints  # OPEN, REACHED, EXPANDED


class Heuristic(NamedTuple):
    """`scale` times the table's entry, or without a table times the straight distance to `goal`."""

    table: Floats
    scale: float
    goal: int

    def remaining(self, space: SpaceArrays, vertex: int) -> Any:
        return estimate(space, self, vertex)


def new_frontier(costs: Floats) -> Frontier:
    """`costs` is `inf` for each vertex."""
    vertices = len(costs)
    return Frontier(
        cost=costs,
        estimate=np.empty(vertices),
        step=np.empty(vertices, np.uint32),
        directions=np.empty(vertices, np.uint8),
        is_goal=np.zeros(vertices, np.bool_),
        reached=np.empty(vertices + 1, np.uint32),
        open=new_heap(vertices),
        counts=np.zeros(3, np.int64),
    )


@helper
def estimate(space: SpaceArrays, heuristic: Heuristic, vertex: int) -> Any:
    if heuristic.scale == 0.0:
        return 0.0
    if len(heuristic.table):
        return heuristic.scale * heuristic.table[vertex]
    return heuristic.scale * straight_distance(space, vertex, heuristic.goal)


@helper
def clear(frontier: Frontier) -> None:
    for position in range(frontier.counts[REACHED]):
        frontier.cost[frontier.reached[position]] = math.inf
    frontier.counts[OPEN] = frontier.counts[REACHED] = frontier.counts[EXPANDED] = 0


@brief_quick_kernel
def start_tree(frontier: Frontier, roots: Ids) -> None:
    """Begin a tree, which has no open set of its own, at `roots`."""
    clear(frontier)
    for root in roots:
        note_reached(frontier, root)
        frontier.cost[root], frontier.step[root] = 0.0, NO_STEP


@helper
def note_reached(frontier: Frontier, vertex: int) -> None:
    frontier.reached[np.uint32(frontier.counts[REACHED])] = vertex
    frontier.counts[REACHED] += 1


@helper
def improve(
    space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, size: int, vertex: Any, cost: float, step: Any
) -> int:
    """Give a vertex a lower cost and open it, again if need be. Takes and returns the open set's size."""
    slot = frontier.open.slot[vertex]
    if frontier.cost[vertex] == math.inf:
        note_reached(frontier, vertex)
        frontier.estimate[vertex] = estimate(space, heuristic, vertex)
        slot = np.uint32(ABSENT)
    frontier.cost[vertex] = cost
    frontier.step[vertex] = step
    joins = slot == ABSENT
    sift_up(frontier.open, size if joins else int(slot), cost + frontier.estimate[vertex], vertex)
    return size + 1 if joins else size


@helper
def open_start(space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, start: int) -> None:
    size = frontier.counts[OPEN]
    frontier.counts[OPEN] = improve(space, heuristic, frontier, size, np.uint32(start), 0.0, np.uint32(NO_STEP))


@helper
def route_length(space: SpaceArrays, frontier: Frontier, end: int) -> int:
    length, step = 0, frontier.step[end]
    while step != NO_STEP:
        length += 1
        step = frontier.step[step_tail(space, step)]
    return length


@helper
def write_route(space: SpaceArrays, frontier: Frontier, end: int, steps: Ids) -> float:
    """Fill `steps`, which is exactly long enough, with the chain of parents to `end`. Returns its cost."""
    vertex = np.uint32(end)
    for position in range(len(steps) - 1, -1, -1):
        steps[position] = frontier.step[vertex]
        vertex = step_tail(space, steps[position])
    return route_cost(space, steps, end)


@helper
def head_of(space: SpaceArrays, steps: Ids, position: int, end: int) -> Any:
    """The vertex that a step of a route leads to."""
    return step_tail(space, steps[position + 1]) if position + 1 < len(steps) else np.uint32(end)


@helper
def route_cost(space: SpaceArrays, steps: Ids, end: int) -> float:
    """Summed from the start onward, as a search sums it, so that one route always has one cost."""
    cost = 0.0
    for position in range(len(steps)):
        cost += step_cost(space, steps[position], head_of(space, steps, position, end))
    return cost


@helper
def turn_round(space: SpaceArrays, steps: Ids, end: int) -> float:
    """Reverse steps that were listed from the goal back. Returns their cost."""
    for position in range(len(steps) // 2):
        steps[position], steps[len(steps) - 1 - position] = steps[len(steps) - 1 - position], steps[position]
    return route_cost(space, steps, end)


@kernel
def write_step_costs(space: SpaceArrays, steps: Ids, heads: Ids, costs: Floats) -> None:
    for position in range(len(steps)):
        costs[position] = step_cost(space, steps[position], heads[position])


@brief_quick_kernel
def trace_back(space: SpaceArrays, frontier: Frontier, end: int) -> tuple[int, float]:
    """Write the route to `end` over the finished search's open set. Returns its length and cost."""
    length = route_length(space, frontier, end)
    return length, write_route(space, frontier, end, frontier.open.item[:length])
