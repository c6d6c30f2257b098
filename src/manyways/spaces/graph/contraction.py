"""Vertex contraction: a much smaller graph with the same least costs among some of its vertices."""

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of, ranges
from manyways.spaces.graph.kernels import GraphArrays

_WORTH_A_ROUND = 0.03  # of the vertices
_SPARE_ARCS = 12  # that bypassing a vertex may add

_Arcs = tuple[Ints, Ints, Floats]  # tails, heads and costs


def contract(graph: GraphArrays, kept: Ids) -> tuple[_Arcs, Ids]:
    """Round by round, vertices with few arcs are bypassed. Returns the arcs, and each vertex's new number."""
    count, random = len(graph.first_arc) - 1, np.random.default_rng(0)
    arcs = _cheapest_of_each(graph.tail.astype(np.int64), graph.head.astype(np.int64), graph.cost, count)
    is_left = np.ones(count, np.bool_)
    while True:
        tails, heads, _ = arcs
        leaving, entering = np.bincount(tails, minlength=count), np.bincount(heads, minlength=count)
        growth = (leaving - 1) * (entering - 1) - np.maximum(leaving, entering)  # most arcs have a twin that runs back
        goes = is_left & (growth <= _SPARE_ARCS)
        goes[kept] = False
        rank, adjacent = growth + random.random(count), goes[tails] & goes[heads]
        goes[np.where(rank[tails] < rank[heads], heads, tails)[adjacent]] = False
        if goes.sum() <= _WORTH_A_ROUND * is_left.sum():
            break
        arcs, is_left = _bypassing(arcs, goes, leaving), is_left & ~goes
    return arcs, (np.cumsum(is_left) - 1).astype(np.uint32)


def _bypassing(arcs: _Arcs, goes: Array, leaving: Ints) -> _Arcs:
    """No two vertices that go are neighbours."""
    tails, heads, costs = arcs
    into, others = np.flatnonzero(goes[heads]), ~goes[tails] & ~goes[heads]
    counts = leaving[heads[into]]
    onward = ranges(offsets_of(leaving)[heads[into]], counts)[1]
    into = into.repeat(counts)
    bypasses = tails[into], heads[onward], costs[into] + costs[onward]
    tails, heads, costs = (np.r_[old[others], new] for old, new in zip(arcs, bypasses, strict=True))
    return _cheapest_of_each(tails, heads, costs, len(goes))


def _cheapest_of_each(tails: Ints, heads: Ints, costs: Floats, count: int) -> _Arcs:
    """Sorted by tail, without loops, closed arcs or parallel ones."""
    useful = (tails != heads) & (costs < np.inf)
    keys = (tails * count + heads)[useful]
    order = keys.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    tails, heads = np.divmod(keys[order[firsts]], count)
    return tails, heads, np.minimum.reduceat(costs[useful][order], firsts)
