"""The pieces of Yen's algorithm. A spur follows a known route for some steps, then leaves it and never returns.

`heuristic` holds the exact costs on to the goal, so a spur's search walks straight down the goal's tree unless the
steps already taken are in its way.
"""

import math
from typing import Any

from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, step_along, step_cost, step_tail
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP, OPEN, Frontier, Heuristic, clear, head_of, improve, note_reached

_BARRED = -1.0  # a cost that nothing improves on


@helper
def _bar(frontier: Frontier, vertex: Any, step: Any) -> None:
    note_reached(frontier, vertex)
    frontier.cost[vertex], frontier.step[vertex] = _BARRED, step


@helper
def _follow(space: SpaceArrays, frontier: Frontier, steps: Ids, position: int) -> Any:
    """Bar the vertex that a step before the last leads to. Returns the step's cost."""
    head = step_tail(space, steps[position + 1])
    _bar(frontier, head, steps[position])
    return step_cost(space, steps[position], head)


@kernel
def bound_spurs(
    space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, steps: Ids, end: int, bounds: Floats
) -> None:
    """For each step of a route, a cost that no spur which leaves in its place can beat."""
    clear(frontier)
    _bar(frontier, step_tail(space, steps[0]), NO_STEP)
    so_far = 0.0
    for position in range(len(steps)):
        tail, least = step_tail(space, steps[position]), math.inf
        taken = head_of(space, steps, position, end)
        for arc in arcs_from(space, tail):
            head = arc_head(space, tail, arc)
            if frontier.cost[head] != _BARRED and (head != taken or step_along(space, tail, arc) != steps[position]):
                least = min(least, arc_cost(space, tail, arc, head) + heuristic.table[head])
        bounds[position] = so_far + least
        if position + 1 < len(steps):
            so_far += _follow(space, frontier, steps, position)


@kernel
def begin_spur(space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, steps: Ids, used: Ints) -> None:
    """Set up a search that follows all `steps` but the last, and then takes none of the `used` (step, head) rows."""
    clear(frontier)
    _bar(frontier, step_tail(space, steps[0]), NO_STEP)
    so_far = 0.0
    for position in range(len(steps) - 1):
        so_far += _follow(space, frontier, steps, position)
    tail, size = step_tail(space, steps[-1]), frontier.counts[OPEN]
    for arc in arcs_from(space, tail):
        head, step = arc_head(space, tail, arc), step_along(space, tail, arc)
        cost = so_far + arc_cost(space, tail, arc, head)
        for row in range(len(used)):
            if used[row, 0] == step and used[row, 1] == head:
                cost = math.inf
        if cost < frontier.cost[head]:
            size = improve(space, heuristic, frontier, size, head, cost, step)
    frontier.counts[OPEN] = size
