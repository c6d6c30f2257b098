"""A much smaller graph with the same least costs among some of its vertices."""

import numpy as np

from manyways.core.accessors import GraphArrays
from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of
from manyways.spaces.graph.graph import Graph

_WORTH_A_ROUND = 0.03  # of the vertices
_SPARE_ARCS = 12  # that bypassing a vertex may add

Arcs = tuple[Ints, Ints, Floats]  # tails, heads and costs


def reduced(graph: GraphArrays, kept: Ids) -> tuple[Graph, Ids]:
    """Round by round, vertices with few arcs are bypassed. Returns the graph, and each vertex's position in it."""
    count, random = len(graph.first_arc) - 1, np.random.default_rng(0)
    arcs = _cheapest_of_each(graph.tail.astype(np.int64), graph.head.astype(np.int64), graph.cost, count)
    is_left = np.ones(count, np.bool_)
    while True:
        tails, heads, _ = arcs
        leaving, entering = np.bincount(tails, minlength=count), np.bincount(heads, minlength=count)
        growth = (leaving - 1) * (entering - 1) - np.maximum(leaving, entering)  # most arcs have a twin that runs back
        goes = is_left & (growth <= _SPARE_ARCS)
        goes[kept] = False
        rank, rivals = growth + random.random(count), goes[tails] & goes[heads]
        goes[np.where(rank[tails] < rank[heads], heads, tails)[rivals]] = False
        if goes.sum() <= _WORTH_A_ROUND * is_left.sum():
            break
        arcs, is_left = _bypassing(arcs, goes, leaving), is_left & ~goes
    position = (np.cumsum(is_left) - 1).astype(np.uint32)
    return Graph(position[arcs[0]], position[arcs[1]], arcs[2], nodes=range(is_left.sum())), position


def _bypassing(arcs: Arcs, goes: Array, leaving: Ints) -> Arcs:
    """No two vertices that go are neighbours."""
    tails, heads, costs = arcs
    into, others = np.flatnonzero(goes[heads]), ~goes[tails] & ~goes[heads]
    counts = leaving[heads[into]]
    onward = np.arange(counts.sum()) + (offsets_of(leaving)[heads[into]] - offsets_of(counts)[:-1]).repeat(counts)
    into = into.repeat(counts)
    bypasses = tails[into], heads[onward], costs[into] + costs[onward]
    tails, heads, costs = (np.r_[old[others], new] for old, new in zip(arcs, bypasses, strict=True))
    return _cheapest_of_each(tails, heads, costs, len(goes))


def _cheapest_of_each(tails: Ints, heads: Ints, costs: Floats, count: int) -> Arcs:
    """Sorted by tail, without loops, closed arcs or parallel ones."""
    useful = (tails != heads) & (costs < np.inf)
    keys = (tails * count + heads)[useful]
    order = keys.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    tails, heads = np.divmod(keys[order[firsts]], count)
    return tails, heads, np.minimum.reduceat(costs[useful][order], firsts)
