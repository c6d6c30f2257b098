"""From vertices and arcs to the user's own moves and back. A **move** is an edge, or the cell that a step enters."""

import math
from typing import Any

import numpy as np

from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, move_of, node_of, step_along
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import helper, kernel, method, quick_kernel

onward_from = method("onward_from")  # (identities, vertex): as `Network.onward_from`


@quick_kernel
def list_moves(space: SpaceArrays, identities: Any, tail: int, moves: Ints, costs: Floats) -> int:
    """Rows of (move, step, head) for the open arcs from a vertex, if they fit. Returns how many there are."""
    count = 0
    for arc in arcs_from(space, tail):
        head = arc_head(space, tail, arc)
        step, cost = step_along(space, tail, arc), arc_cost(space, tail, arc, head)
        if cost < math.inf and count < len(costs):
            moves[count, 0], moves[count, 1], moves[count, 2] = move_of(identities, step, head), step, head
            costs[count] = cost
        count += cost < math.inf
    return count


@helper
def arc_of_move(space: SpaceArrays, identities: Any, tail: Any, move: Any) -> Any:
    """-1 if the vertex has none."""
    for arc in arcs_from(space, tail):
        if move_of(identities, step_along(space, tail, arc), arc_head(space, tail, arc)) == move:
            return np.int64(arc)
    return -1


@helper
def take_move(space: SpaceArrays, identities: Any, tail: Any, move: Any) -> tuple[Any, Any, float]:
    """The step, head and cost by which a vertex makes a move. The cost is `inf` if it cannot."""
    found = arc_of_move(space, identities, tail, move)
    if found >= 0:
        arc = np.uint32(found)
        head = arc_head(space, tail, arc)
        cost = arc_cost(space, tail, arc, head)
        if cost < math.inf:
            return np.uint32(step_along(space, tail, arc)), np.uint32(head), cost
    return np.uint32(0), np.uint32(tail), math.inf


@kernel
def follow_moves(
    space: SpaceArrays,
    identities: Any,
    starts: Ids,
    waypoints: Ints,
    offsets: Ints,
    moves: Ids,
    steps: Ids,
    costs: Floats,
    goals: Ids,
) -> None:
    """The steps, cost and last node of each list of moves. The cost is `inf` if one is not legal."""
    for route in range(len(costs)):
        at, total = starts[route], 0.0
        for position in range(offsets[route], offsets[route + 1]):
            for waypoint in waypoints:
                at = onward_from(identities, at) if node_of(identities, at) == waypoint else at
            steps[position], at, cost = take_move(space, identities, at, moves[position])
            total += cost
        costs[route], goals[route] = total, node_of(identities, at)
