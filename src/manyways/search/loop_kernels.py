"""Cut out loops that no turn rule makes worthwhile.

Where a node owns several vertices, a route that visits no vertex twice can still come back to a node.
"""

import math
from typing import Any

import numpy as np

from manyways.core.accessors import SpaceArrays, move_of, node_of, step_tail
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP, head_of, route_cost
from manyways.core.tolerances import TIE
from manyways.spaces.move_kernels import take_move


@helper
def _retrace(
    space: SpaceArrays, identities: Any, vertex: Any, steps: Ids, goal: int, goals: Ids, retraced: Ids
) -> float:
    """Make the moves of `steps` from another vertex of the same node. Returns their cost, or `inf` if not legal."""
    at, total = np.uint32(vertex), 0.0
    for position in range(len(steps)):
        move = move_of(identities, steps[position], head_of(space, steps, position, goal))
        retraced[position], at, cost = take_move(space, identities, at, move)
        total += cost
        if total == math.inf:
            break
    for end in goals:
        if at == end:
            return total
    return math.inf


@kernel
def cut_loops(
    space: SpaceArrays,
    identities: Any,
    goal: int,
    goals: Ids,
    offsets: Ints,
    steps: Ids,
    costs: Floats,
    latest: Ids,
    previous: Ids,
    spare: Ids,
) -> None:
    """Shorten and repack routes in place. `latest` is by node, the others by position, and all may hold anything."""
    begin = 0
    for route in range(len(costs)):
        own, length = steps[offsets[route] :], offsets[route + 1] - begin
        for position in range(length):
            own[position] = steps[begin + position]
        begin, position = begin + length, 0
        while length and position <= length:
            node = node_of(identities, step_tail(space, own[position])) if position < length else np.uint32(goal)
            earlier = latest[node]
            if not (earlier < position and node_of(identities, step_tail(space, own[earlier])) == node):
                earlier = np.uint32(NO_STEP)
            latest[node], previous[position] = position, earlier
            while earlier != NO_STEP:
                vertex = step_tail(space, own[earlier])
                without = _retrace(space, identities, vertex, own[position:length], goal, goals, spare)
                if without <= route_cost(space, own[earlier:length], goal) * (1 + TIE):
                    break
                earlier = previous[earlier]
            if earlier == NO_STEP:
                position += 1
                continue
            length += int(np.int64(earlier)) - position
            for moved in range(earlier, length):
                own[moved] = spare[moved - earlier]
            costs[route] = route_cost(space, own[:length], goal)
            position = 0  # what made an earlier loop needed may have gone with this one
        offsets[route + 1] = offsets[route] + length
