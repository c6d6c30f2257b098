"""Least costs from some roots under 32 metrics at once, by a label-correcting search.

Costs are whole numbers of a small unit. So a route's cost is the same from either end, and the result depends neither
on the order of the work nor on how far the search goes for the sake of other trips.

Vertices have **ranks**, in about the order of their true costs, which suits most metrics most of the way. Each pass
scans, by rank, the vertices that have improved, up to a **horizon** that moves out after each pass.
"""

from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, PAUSED
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import helper, quick_kernel, trailing_zeros
from manyways.core.random import scramble
from manyways.core.simd import Vector, filled, least, load, store
from manyways.sampling.simulation.word_kernels import (
    UNREACHED,
    any_below,
    greatest,
    plus,
    rounded_down,
    where_below,
    whole,
    window,
)
from manyways.search.shared.kernels import Ends, Links

UNRANKED = 0xFFFFFFFF
WINDOW_BITS, WINDOW_STRIDE = 11, 4
LEAST_COST = 2.0  # units added before noise, so that no arc is free and rounding takes none below its true cost

RANKED, TOUCHED, HORIZON, STAMP = range(4)


class Block(NamedTuple):
    """32 metrics. An edge's cost is multiplied by its cell's factor, and by one of its own."""

    cell: Ids  # by edge
    cell_factors: Array  # a row for each cell
    edge_factors: Array  # each edge has a window on them
    salt: Any  # a uint64, which picks the windows


class Aim(NamedTuple):
    """Where a search must get to. No factor is below 1, so true costs bound what remains, as in A*."""

    ends: Ends
    remaining: Floats  # by vertex, the true cost on to the end of a lone trip. Empty for a group
    radius: float  # beyond it, those costs are not yet least


class Labels(NamedTuple):
    rank: Ids  # by vertex
    vertex: Ids  # by rank
    cost: Array  # a row for each rank. From TOUCHED on, rows hold anything
    improved: Array  # a bit for each rank, in uint64
    counts: Ints


@helper
def arc_costs(block: Block, links: Links, arc: Any, per_cost: float) -> Vector:
    edge = links.edge[arc]
    first = (scramble(block.salt + np.uint64(edge)) >> np.uint64(64 - WINDOW_BITS)) * np.uint64(WINDOW_STRIDE)
    plain = np.float32(min(links.cost[arc] * per_cost + LEAST_COST, UNREACHED))
    noisy = load(block.cell_factors, block.cell[edge]) * window(block.edge_factors, first) * plain
    return rounded_down(least(noisy, filled(UNREACHED)))


@helper
def cost_at(labels: Labels, vertex: Any) -> Vector:
    rank = labels.rank[vertex]
    return load(labels.cost, rank) if rank < labels.counts[TOUCHED] else whole(UNREACHED)


@helper
def cost_at_end(labels: Labels, ends: Ends, trip: Any) -> Vector:
    cost = whole(UNREACHED)
    for vertex in ends.vertices[ends.offsets[trip] : ends.offsets[trip + 1]]:
        cost = least(cost, cost_at(labels, vertex))
    return cost


@helper
def _mark(labels: Labels, rank: Any, is_improved: bool) -> None:
    labels.improved[rank >> np.uint32(6)] |= np.uint64(is_improved) << np.uint64(rank & np.uint32(63))


@quick_kernel
def rank_vertices(labels: Labels, order: Ids) -> None:
    """The roots come first. Vertices that are left out get their ranks when a search meets them."""
    for vertex in labels.vertex[: labels.counts[RANKED]]:
        labels.rank[vertex] = UNRANKED
    for rank in range(len(order)):
        labels.rank[order[rank]], labels.vertex[rank] = rank, order[rank]
    labels.counts[RANKED] = len(order)


@quick_kernel
def start_search(labels: Labels, roots: int) -> None:
    for rank in range(roots):
        store(labels.cost, rank, whole(0))
        _mark(labels, np.uint32(rank), True)
    labels.counts[TOUCHED], labels.counts[HORIZON] = roots, 0
    labels.counts[STAMP] += 1


@helper
def _touch(labels: Labels, vertex: Any) -> Any:
    counts = labels.counts
    if labels.rank[vertex] == UNRANKED:
        labels.rank[vertex], labels.vertex[counts[RANKED]] = counts[RANKED], vertex
        counts[RANKED] += 1
    rank = labels.rank[vertex]
    for row in range(counts[TOUCHED], np.int64(rank) + 1):
        store(labels.cost, row, whole(UNREACHED))
    counts[TOUCHED] = rank + 1
    return rank


@quick_kernel
def search(links: Links, block: Block, per_cost: float, labels: Labels, aim: Aim, trips: Ints, work: int) -> int:
    """Lower costs until they are least along every cheapest route of these trips. Returns FINISHED or PAUSED."""
    improved, counts, bound, due = labels.improved, labels.counts, whole(UNREACHED), work
    while work > 0:
        if work <= due:
            bound, due = whole(0), work - 4 * len(trips)
            for trip in trips:
                bound = greatest(bound, cost_at_end(labels, aim.ends, trip))
        counts[HORIZON] += 1
        touched = counts[TOUCHED]
        words = (touched + 63) >> 6
        is_idle = counts[HORIZON] >= words
        for word in range(np.uint64(min(counts[HORIZON], words))):
            ahead = ~np.uint64(0)
            while improved[word] & ahead:
                bit = np.uint64(trailing_zeros(improved[word] & ahead))
                improved[word] ^= np.uint64(1) << bit
                ahead, own, is_idle = ~np.uint64(1) << bit, np.uint32(np.uint64(64) * word + bit), False
                so_far, tail = load(labels.cost, own), labels.vertex[own]
                remaining = min(aim.remaining[tail], aim.radius) * per_cost if len(aim.remaining) else 0.0
                at_best = plus(so_far, whole(int(remaining)))
                if not any_below(at_best, bound):
                    continue
                so_far = where_below(at_best, bound, so_far)
                for arc in range(links.first[tail], links.first[tail + 1]):
                    rank = labels.rank[links.head[arc]]
                    if rank >= touched:
                        rank = _touch(labels, links.head[arc])
                        touched = counts[TOUCHED]
                    known, offered = load(labels.cost, rank), plus(so_far, arc_costs(block, links, arc, per_cost))
                    store(labels.cost, rank, least(known, offered))
                    _mark(labels, rank, any_below(offered, known))
                    work -= 1
        if is_idle:
            return FINISHED
    return PAUSED
