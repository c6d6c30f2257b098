"""Breadth-first search: fewest steps, whatever they cost."""

import math

from manyways.arrays import Flags, Floats, Ids, Ints
from manyways.kernels import FINISHED, PAUSED
from manyways.kernels.compiler import kernel
from manyways.kernels.frontier import EXPANDED, REACHED
from manyways.kernels.layout import SpaceArrays, arc_cost, arc_head, arcs_from, step_along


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
        for arc in arcs_from(space, tail):
            work -= 1
            head = arc_head(space, tail, arc)
            if depth[head] == math.inf and arc_cost(space, tail, arc, head) < math.inf:
                depth[head] = depth[tail] + 1.0
                step[head] = step_along(space, tail, arc)
                queue[counts[REACHED]] = head
                counts[REACHED] += 1
    return FINISHED
