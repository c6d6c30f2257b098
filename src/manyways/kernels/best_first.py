"""A* from a start to the nearest goal vertex; with a heuristic of zero, Dijkstra's search."""

import math

from manyways.arrays import Ids
from manyways.kernels import FINISHED, PAUSED
from manyways.kernels.compiler import kernel
from manyways.kernels.frontier import EXPANDED, OPEN, Frontier, Heuristic, improve, restart
from manyways.kernels.heap import ABSENT, remove
from manyways.kernels.layout import SpaceArrays, arc_cost, arc_head, arcs_from, step_along

RESUME = -1

# The same steps summed in another order differ by rounding, which is no reason to expand a vertex again.
_BEYOND_ROUNDING = 1.0 - 2.0**-46


@kernel
def best_first(
    space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, start: int, limit: float, work: int, trace: Ids
) -> int:
    """Search from `start`, or RESUME. Returns the goal vertex, PAUSED, or FINISHED if no route is within `limit`.

    `trace` is empty, or has room for `work` vertices and receives those that this call expands.
    """
    if start != RESUME:
        restart(space, heuristic, frontier, start)
    size, expanded, outcome = frontier.counts[OPEN], 0, FINISHED
    while size > 0 and frontier.open.key[0] <= limit:
        if work <= 0:
            outcome = PAUSED
            break
        tail = remove(frontier.open, size, 0)
        size -= 1
        if len(trace):
            trace[expanded] = tail
        expanded += 1
        if frontier.is_goal[tail]:
            outcome = int(tail)
            break
        work -= 1
        so_far = frontier.cost[tail]
        for arc in arcs_from(space, tail):
            work -= 1
            head = arc_head(space, tail, arc)
            cost, known = so_far + arc_cost(space, tail, arc, head), frontier.cost[head]
            if cost < known and (
                known == math.inf or cost < known * _BEYOND_ROUNDING or frontier.open.slot[head] != ABSENT
            ):
                size = improve(space, heuristic, frontier, size, head, cost, step_along(space, tail, arc))
    frontier.counts[OPEN] = size
    frontier.counts[EXPANDED] += expanded
    return outcome
