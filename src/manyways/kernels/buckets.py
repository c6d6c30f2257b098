"""Least costs from some vertices to all others: Dijkstra's search on a ring of buckets.

A bucket holds a narrow band of costs, in any order. A vertex that improves after its turn simply gets another,
so the result is exact at any width. Costs beyond the ring wait in a heap. If too many turns are repeated the
buckets narrow, until at worst the heap does all the ordering.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.arrays import Floats, Ids, Ints
from manyways.kernels import FINISHED, NEEDS_ROOM, PAUSED
from manyways.kernels.compiler import helper, kernel
from manyways.kernels.frontier import REACHED, Heuristic, estimate
from manyways.kernels.heap import Heap, new_heap, remove, sift_up
from manyways.kernels.layout import SpaceArrays, arc_cost, arc_head, arcs_from, step_along

RING = 1024
_END = 0  # entry 0 is never used, and ends every list
_NARROWING = 16.0
_MOST_BUCKETS_PER_COST = 1e308

CURRENT, IN_RING, IN_HEAP, FREE, USED, CREDIT = range(6)
ORIGIN, PER_COST = range(2)


class Tree(NamedTuple):
    """Least costs, and unless `step` is empty the steps that give them and a list of the vertices reached."""

    cost: Floats  # inf until reached
    step: Ids
    reached: Ids
    counts: Ints  # REACHED
    mark: Ids  # by vertex, for whoever reads the tree


class Buckets(NamedTuple):
    """A cost's bucket is (cost - ORIGIN) * PER_COST. Each bucket is a linked list of entries."""

    first: Ids  # by bucket, modulo RING
    following: Ids  # by entry, in its bucket or in the list of FREE entries
    vertex: Ids  # by entry
    key: Floats  # by entry
    beyond: Heap  # of entries
    counts: Ints  # CURRENT bucket, entries IN_RING and IN_HEAP, first FREE entry, entries USED, CREDIT
    scale: Floats  # ORIGIN, PER_COST


def new_buckets(sources: Ids, width: float) -> Buckets:
    """A queue that holds `sources` at cost 0."""
    count = len(sources)
    entries = np.arange(count + 1, dtype=np.uint32)
    buckets = Buckets(
        first=np.zeros(RING, np.uint32),
        following=np.roll(entries, 1),
        vertex=sources[entries.astype(np.intp) - 1],
        key=np.zeros(count + 1),
        beyond=new_heap(count + 1),
        counts=np.array([0, count, 0, _END, count + 1, RING]),
        scale=np.array([0.0, min(1.0 / width, _MOST_BUCKETS_PER_COST)]),
    )
    buckets.first[0] = count
    return with_more_room(buckets)


def with_more_room(buckets: Buckets) -> Buckets:
    def longer(array: Any) -> Any:
        return np.concatenate([array, np.empty(len(array) + 4 * RING, array.dtype)])

    return buckets._replace(
        following=longer(buckets.following),
        vertex=longer(buckets.vertex),
        key=longer(buckets.key),
        beyond=Heap(*map(longer, buckets.beyond)),
    )


@helper
def _link(buckets: Buckets, bucket: int, entry: Any) -> None:
    place = np.uint32(bucket & (RING - 1))
    buckets.following[entry] = buckets.first[place]
    buckets.first[place] = entry


@helper
def _postpone(buckets: Buckets, entry: Any) -> None:
    sift_up(buckets.beyond, buckets.counts[IN_HEAP], buckets.key[entry], entry)
    buckets.counts[IN_HEAP] += 1


@helper
def _narrow(buckets: Buckets) -> None:
    """Empty the ring into the heap, from which it will be filled again more finely."""
    for place in range(RING):
        entry = buckets.first[place]
        buckets.first[place] = _END
        while entry != _END:
            _postpone(buckets, entry)
            entry = buckets.following[entry]
    buckets.scale[PER_COST] = min(buckets.scale[PER_COST] * _NARROWING, _MOST_BUCKETS_PER_COST)


@helper
def _admit(buckets: Buckets, current: int) -> int:
    """Move the entries that are due from the heap to the current bucket. Returns how many."""
    heap, counts, scale = buckets.beyond, buckets.counts, buckets.scale
    before: int = counts[IN_HEAP]
    while counts[IN_HEAP] and (heap.key[0] - scale[ORIGIN]) * scale[PER_COST] < current + 1:
        _link(buckets, current, remove(heap, counts[IN_HEAP], 0))
        counts[IN_HEAP] -= 1
    return before - int(counts[IN_HEAP])


@kernel
def spread(space: SpaceArrays, tree: Tree, ahead: Heuristic, limit: float, buckets: Buckets, work: int) -> int:
    """Lower the tree's costs until they are least wherever cost plus `ahead` is within `limit`.

    Returns FINISHED, PAUSED, or NEEDS_ROOM for more entries.
    """
    cost, reached = tree.cost, tree.counts[REACHED]
    counts, scale = buckets.counts, buckets.scale
    current, in_ring, used, credit = counts[CURRENT], counts[IN_RING], counts[USED], counts[CREDIT]
    free = np.uint32(counts[FREE])
    origin, per_cost = scale[ORIGIN], scale[PER_COST]
    outcome = PAUSED
    while work > 0:
        work -= 1
        if credit < 0:  # each vertex reached earns two turns
            _narrow(buckets)
            in_ring, credit, per_cost = 0, RING + counts[IN_HEAP], scale[PER_COST]
        place = np.uint32(current & (RING - 1))
        entry = buckets.first[place]
        if entry == _END:
            current += 1
            if in_ring == 0:
                if counts[IN_HEAP] == 0:
                    outcome = FINISHED
                    break
                current = 0
                origin = scale[ORIGIN] = buckets.beyond.key[0]
            in_ring += _admit(buckets, current)
            continue

        tail, so_far = buckets.vertex[entry], buckets.key[entry]
        arcs = arcs_from(space, tail)
        if used + len(arcs) > len(buckets.key):
            outcome = NEEDS_ROOM
            break
        buckets.first[place] = buckets.following[entry]
        buckets.following[entry], free = free, entry
        in_ring -= 1
        if so_far > cost[tail]:  # a cheaper entry has overtaken this one
            continue
        if so_far + estimate(space, ahead, tail) > limit:
            continue
        credit -= 1
        work -= len(arcs)
        for arc in arcs:
            head = arc_head(space, tail, arc)
            lower = so_far + arc_cost(space, tail, arc, head)
            if lower < cost[head]:
                is_new = cost[head] == math.inf
                credit += 2 * is_new
                cost[head] = lower
                if len(tree.step):
                    tree.step[head] = step_along(space, tail, arc)
                    tree.reached[np.uint32(reached)] = head  # overwritten unless it is new: no branch to mispredict
                    reached += is_new
                if free != _END:
                    entry, free = free, buckets.following[free]
                else:
                    entry, used = np.uint32(used), used + 1
                buckets.vertex[entry], buckets.key[entry] = head, lower
                bucket = (lower - origin) * per_cost
                if bucket < current + RING:
                    _link(buckets, max(int(bucket), current), entry)
                    in_ring += 1
                else:
                    _postpone(buckets, entry)
    counts[CURRENT], counts[IN_RING], counts[USED], counts[CREDIT] = current, in_ring, used, credit
    counts[FREE], tree.counts[REACHED] = free, reached
    return outcome
