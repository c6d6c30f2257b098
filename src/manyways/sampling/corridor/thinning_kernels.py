"""Thin a very large corridor to a random web of shortest paths, so that its graph grows little with the map.

The web joins the seeds of a graph Voronoi diagram to their neighbours, as in Mehlhorn's distance network, and to both
ends of the trip.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, is_in_rows, node_of, step_tail
from manyways.core.arrays import Array, Floats, Ids
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP
from manyways.core.random import scramble, stream, uniform
from manyways.core.tolerances import NOISE
from manyways.search.tree_kernels import Tree

NO_SEED = 0xFFFFFFFF


class Ties(NamedTuple):
    """Open ground has many shortest paths, and the one in a tree depends on how the map is turned."""

    identities: Any
    width: int  # of a grid
    salt: Any
    least_step: float  # a cheaper one is taken only as the tree has it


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
def find_crossings(
    space: SpaceArrays, tree: Tree, begin: int, end: int, salt: Any, least: Floats, crossings: Ids
) -> None:
    """For each two cells that touch, the ends of the arc on the cheapest way between their seeds; of ties, any.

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
                    cost *= 1 + 1e3 * NOISE * uniform(salt ^ np.uint64(tail) + np.uint64(head))[1]
                    if cost < least[row]:
                        least[row], crossings[row, 0], crossings[row, 1] = cost, tail, head


@helper
def _place(ties: Ties, vertex: Any) -> complex:
    row, col = divmod(node_of(ties.identities, vertex), np.uint32(ties.width))
    return complex(col, row)


@helper
def _parent(space: SpaceArrays, back: SpaceArrays, tree: Tree, ties: Ties, vertex: Any, line: Any) -> Any:
    """On a grid, of those that tie, the one nearest to the `line` between two places."""
    parent, least, cost = np.uint32(step_tail(space, tree.step[vertex])), math.inf, tree.cost[vertex]
    if is_in_rows(space):
        for arc in arcs_from(back, vertex):
            other = arc_head(back, vertex, arc)
            step = arc_cost(back, vertex, arc, other)
            if tree.cost[other] + step <= cost * (1 + NOISE) and step > ties.least_step:
                aside = abs(((_place(ties, other) - line[0]) * (line[1] - line[0]).conjugate()).imag)
                aside += uniform(stream(ties.salt, other))[1] * abs(line[1] - line[0])
                if aside < least:
                    parent, least = np.uint32(other), aside
    return parent


@kernel
def keep_paths(
    space: SpaceArrays, back: SpaceArrays, tree: Tree, ties: Ties, vertices: Ids, bit: int, room: float, kept: Array
) -> None:
    """Set a bit of `kept` all along a shortest way from each vertex to its root, until about `room` are set."""
    for vertex in vertices:
        if room < 0:
            break
        root = vertex
        while is_in_rows(space) and tree.step[root] != NO_STEP:
            root = np.uint32(step_tail(space, tree.step[root]))
        line = _place(ties, vertex), _place(ties, root)
        while not kept[vertex] & bit:
            kept[vertex] |= bit
            if tree.step[vertex] != NO_STEP:
                vertex, room = _parent(space, back, tree, ties, vertex, line), room - 1
