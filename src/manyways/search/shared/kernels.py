"""Read the routes of many trips off one tree, which grows from their common start or back from their common goal."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints
from manyways.core.compiler import helper, quick_kernel
from manyways.core.frontier import NO_STEP

UNSEEN = NO_STEP


class Links(NamedTuple):
    """A graph's arcs in one direction. Those that leave vertex v are `first[v]` up to `first[v + 1]`."""

    first: Ids
    tail: Ids
    head: Ids
    cost: Floats
    edge: Ids
    step: Ids  # the arc as a route takes it
    key: Ids  # that step's number, whichever other trips the network serves


class Ends(NamedTuple):
    """Trip i has its other end at any of `vertices[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    vertices: Ids


class Parents(NamedTuple):
    """By vertex. The depth of one that is not in `order` is UNSEEN."""

    arc: Ids
    depth: Ids
    is_tied: Flags  # another route to it is as cheap, or nearly
    order: Ids  # by position: the vertices, each after its parent


@quick_kernel
def choose_parents(links: Links, cost: Floats, roots: Ids, limit: float, parents: Parents, stale: int) -> int:
    """Give each vertex within `limit` the cheapest route with the fewest steps, as `settle_ties` would.

    It searches breadth first along the arcs that cheapest routes take. Returns how many vertices it found,
    which is `stale` in the next call.
    """
    depth, order, size, turn = parents.depth, parents.order, np.uint32(0), np.uint32(0)
    for vertex in order[:stale]:
        depth[vertex] = UNSEEN
    for root in roots:
        depth[root], parents.arc[root], order[size] = 0, NO_STEP, root
        size = np.uint32(size + 1)
    while turn < size:
        tail = order[turn]
        turn, so_far, deeper = np.uint32(turn + 1), cost[tail], depth[tail] + np.uint32(1)
        for arc in range(links.first[tail], links.first[tail + 1]):
            head = links.head[arc]
            if so_far + links.cost[arc] == cost[head] and cost[head] <= limit:
                if depth[head] == UNSEEN:
                    depth[head], parents.arc[head], order[size] = deeper, arc, head
                    size = np.uint32(size + 1)
                elif depth[head] == deeper and arc < parents.arc[head]:
                    parents.arc[head] = arc
    return int(size)


@helper
def _mark_heads(links: Links, cost: Floats, slack: float, parents: Parents, tail: Any, spared: Any) -> None:
    for arc in range(links.first[tail], links.first[tail + 1]):
        head = links.head[arc]
        is_other = (arc != parents.arc[head]) & (head != spared)
        parents.is_tied[head] |= (cost[tail] + links.cost[arc] <= cost[head] + slack) & is_other


@quick_kernel
def mark_ties(links: Links, cost: Floats, slack: float, parents: Parents, size: int) -> None:
    """A free way back to a parent, as from a zone, is no tie unless its tail has another way in."""
    is_tied, nobody = parents.is_tied, np.uint32(UNSEEN)
    for vertex in parents.order[:size]:
        is_tied[vertex] = False
    for tail in parents.order[:size]:
        _mark_heads(links, cost, slack, parents, tail, links.tail[parents.arc[tail]] if parents.depth[tail] else nobody)
    for position in range(size - 1, -1, -1):
        if is_tied[parents.order[position]]:
            _mark_heads(links, cost, slack, parents, parents.order[position], nobody)
    for vertex in parents.order[:size]:
        if parents.depth[vertex]:
            is_tied[vertex] |= is_tied[links.tail[parents.arc[vertex]]]


@helper
def _nearest(cost: Floats, depth: Ids, vertices: Ids) -> Any:
    best = vertices[0]
    for vertex in vertices:
        if cost[vertex] < cost[best] or (cost[vertex] == cost[best] and depth[vertex] < depth[best]):
            best = vertex
    return best


@quick_kernel
def choose_ends(cost: Floats, parents: Parents, ends: Ends, chosen: Ids) -> None:
    for trip in range(len(chosen)):
        chosen[trip] = _nearest(cost, parents.depth, ends.vertices[ends.offsets[trip] : ends.offsets[trip + 1]])


@quick_kernel
def farthest_end(cost: Floats, ends: Ends) -> float:
    farthest = 0.0
    for trip in range(len(ends.offsets) - 1):
        least = math.inf
        for vertex in ends.vertices[ends.offsets[trip] : ends.offsets[trip + 1]]:
            least = min(least, cost[vertex])
        farthest = max(farthest, least)
    return farthest


@quick_kernel
def trace_routes(
    links: Links, parents: Parents, is_backward: bool, chosen: Ids, offsets: Ints, costs: Floats, steps: Ids
) -> None:
    """Each cost is summed from the start onward, as every search sums it."""
    for trip in range(len(chosen)):
        own, vertex, total = steps[offsets[trip] : offsets[trip + 1]], chosen[trip], 0.0
        for position in range(len(own)):
            arc = parents.arc[vertex]
            own[position if is_backward else len(own) - 1 - position], vertex = arc, links.tail[arc]
        for position in range(len(own)):
            total += links.cost[own[position]]
            own[position] = links.step[own[position]]
        costs[trip] = total


@quick_kernel
def load_tree(links: Links, parents: Parents, size: int, chosen: Ids, loads: Array, held: Array, flows: Array) -> None:
    """Add the loads at the chosen vertices to each edge on their way to the root. `held` is by vertex, and stays 0."""
    for trip in range(len(chosen)):
        held[chosen[trip]] += loads[trip]
    for position in range(size - 1, -1, -1):
        vertex = parents.order[position]
        load, arc = held[vertex], parents.arc[vertex]
        held[vertex] = 0
        if arc != NO_STEP:
            flows[links.edge[arc]] += load
            held[links.tail[arc]] += load
