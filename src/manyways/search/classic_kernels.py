"""A* to the nearest goal vertex, which with a heuristic of zero is Dijkstra's search; and breadth-first search."""

import math

from manyways.core import FINISHED, PAUSED
from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, step_along
from manyways.core.arrays import Flags, Floats, Ids, Ints
from manyways.core.compiler import kernel, quick_kernel
from manyways.core.frontier import (
    EXPANDED,
    OPEN,
    REACHED,
    Frontier,
    Heuristic,
    clear,
    improve,
    open_start,
)
from manyways.core.heap import ABSENT, remove
from manyways.core.tolerances import NOISE


@quick_kernel
def best_first(
    space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, starts: Ids, limit: float, work: int, trace: Ids
) -> int:
    """Search from `starts`, or with none resume. Returns the goal vertex, PAUSED, or FINISHED if none is in `limit`.

    `trace` is empty, or has room for `work` vertices and receives those that this call expands.
    """
    if len(starts):
        clear(frontier)
    for start in starts:
        open_start(space, heuristic, frontier, start)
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
            if cost < known and (known == math.inf or cost < known * (1 - NOISE) or frontier.open.slot[head] != ABSENT):
                size = improve(space, heuristic, frontier, size, head, cost, step_along(space, tail, arc))
    frontier.counts[OPEN] = size
    frontier.counts[EXPANDED] += expanded
    return outcome


@kernel
def breadth_first(
    space: SpaceArrays, depth: Floats, step: Ids, is_goal: Flags, queue: Ids, counts: Ints, work: int
) -> int:
    """Returns the goal vertex, PAUSED or FINISHED. `queue[counts[EXPANDED]:counts[REACHED]]` is open.

    A vertex is marked as it joins the queue, so that it joins once.
    """
    while counts[EXPANDED] < counts[REACHED]:
        if work <= 0:
            return PAUSED
        tail = queue[counts[EXPANDED]]
        counts[EXPANDED] += 1
        if is_goal[tail]:
            return int(tail)
        work -= 1
        for arc in arcs_from(space, tail):
            work -= 1
            head = arc_head(space, tail, arc)
            if depth[head] == math.inf and arc_cost(space, tail, arc, head) < math.inf:
                depth[head] = depth[tail] + 1.0
                step[head] = step_along(space, tail, arc)
                queue[counts[REACHED]] = head
                counts[REACHED] += 1
    return FINISHED
