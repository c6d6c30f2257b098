"""Thin a very large corridor to a web of shortest paths, so that its graph grows little with the map.

The web joins the seeds of a graph Voronoi diagram to their neighbours, as in Mehlhorn's distance network, and to both
ends of the trip.
"""

import numpy as np

from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, step_tail
from manyways.core.arrays import Array, Floats, Ids
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP
from manyways.core.random import scramble
from manyways.search.tree_kernels import Tree

NO_SEED = 0xFFFFFFFF


@kernel
def label_cells(space: SpaceArrays, tree: Tree, begin: int, end: int) -> None:
    """Mark some vertices with the root that they hang from. Marks start as NO_SEED."""
    for vertex in range(np.uint32(begin), np.uint32(end)):
        if tree.cost[vertex] < np.inf:
            known = np.uint32(vertex)
            while tree.mark[known] == NO_SEED and tree.step[known] != NO_STEP:
                known = np.uint32(step_tail(space, tree.step[known]))
            seed, below = known if tree.mark[known] == NO_SEED else tree.mark[known], np.uint32(vertex)
            while below != known:
                tree.mark[below], below = seed, np.uint32(step_tail(space, tree.step[below]))
            tree.mark[known] = seed


@kernel
def find_crossings(space: SpaceArrays, tree: Tree, begin: int, end: int, least: Floats, crossings: Ids) -> None:
    """For each two cells that touch, the ends of the arc on the cheapest way between their seeds.

    They are kept by a hash of the two, and of the few that collide only one stays.
    """
    for tail in range(np.uint32(begin), np.uint32(end)):
        if tree.mark[tail] != NO_SEED:
            for arc in arcs_from(space, tail):
                head = arc_head(space, tail, arc)
                if tree.mark[head] != tree.mark[tail] and tree.mark[head] != NO_SEED:
                    pair = np.uint64(tree.mark[tail]) << np.uint64(32) | np.uint64(tree.mark[head])
                    row = scramble(pair) % np.uint64(len(least))
                    cost = tree.cost[tail] + arc_cost(space, tail, arc, head) + tree.cost[head]
                    if cost < least[row]:
                        least[row], crossings[row, 0], crossings[row, 1] = cost, tail, head


@helper
def _is_new(kept: Array, vertex: int, bit: int) -> bool:
    is_new = not kept[vertex] & bit
    kept[vertex] |= bit
    return is_new


@kernel
def keep_paths(space: SpaceArrays, tree: Tree, vertices: Ids, bit: int, room: float, kept: Array) -> None:
    """Set a bit of `kept` all along the way from each vertex to its root, until about `room` are set."""
    for vertex in vertices:
        if room < 0:
            break
        while _is_new(kept, vertex, bit) and tree.step[vertex] != NO_STEP:
            vertex, room = np.uint32(step_tail(space, tree.step[vertex])), room - 1
