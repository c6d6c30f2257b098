"""Cut out loops that no banned turn forces.

Where a node owns several vertices, a route that visits no vertex twice can still come back to a node.
"""

import numpy as np

from manyways.core.accessors import arcs_from
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP, route_cost
from manyways.spaces.graph.kernels import GraphArrays


@helper
def _retrace(graph: GraphArrays, edge: Ids, vertex: int, steps: Ids, goals: Ids, retraced: Ids) -> bool:
    """Take the edges of `steps` from another vertex of the same node, if every turn is legal and it ends at a goal."""
    at = np.uint32(vertex)
    for position in range(len(steps)):
        retraced[position] = NO_STEP
        for arc in arcs_from(graph, at):
            if edge[arc] == edge[steps[position]]:
                retraced[position] = arc
        if retraced[position] == NO_STEP:
            return False
        at = graph.head[retraced[position]]
    matches = 0
    for goal in goals:
        matches += at == goal
    return matches > 0


@kernel
def cut_loops(
    graph: GraphArrays,
    edge: Ids,
    owner: Ids,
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
            node = owner[graph.tail[own[position]] if position < length else graph.head[own[length - 1]]]
            earlier = latest[node]
            if not (earlier < position and owner[graph.tail[own[earlier]]] == node):
                earlier = np.uint32(NO_STEP)
            latest[node], previous[position] = position, earlier
            while earlier != NO_STEP and not _retrace(
                graph, edge, graph.tail[own[earlier]], own[position:length], goals, spare
            ):
                earlier = previous[earlier]
            if earlier == NO_STEP:
                position += 1
                continue
            length += int(np.int64(earlier)) - position
            for moved in range(earlier, length):
                own[moved] = spare[moved - earlier]
            costs[route] = route_cost(graph, own[:length], 0)
            position = 0  # what made an earlier loop needed may have gone with this one
        offsets[route + 1] = offsets[route] + length
