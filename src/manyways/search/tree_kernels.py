"""Least costs from some vertices to all others: Dijkstra's search on Dial's ring of buckets.

A bucket holds a narrow band of costs, in any order. A vertex that improves after its turn simply gets another,
so the result is exact at any width. Costs beyond the ring wait in a heap. If too many turns are repeated the
buckets narrow, until at worst the heap does all the ordering.

On a large grid, a front that spans every row misses the cache at each step. There the turns go by **bands** of cost,
and within a band by **strips** of rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED
from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, is_dominated, is_in_rows, step_along
from manyways.core.arrays import Flags, Floats, Ids, Ints
from manyways.core.compiler import brief_quick_kernel, helper, kernel, method, quick_kernel
from manyways.core.frontier import EXPANDED, REACHED
from manyways.core.heap import Heap, new_heap, remove, sift_up

RING = 2048
BUCKETS_PER_BAND = 32  # and strip
_END = 0  # entry 0 is never used, and ends every list
_NARROWING = 16.0
_MOST_BANDS = 2.0**44  # beyond it, rounding leaves no room for strips

CURRENT, IN_RING, IN_HEAP, FREE, USED, CREDIT, STRIPS, STRIP_BITS = range(8)
ORIGIN, PER_COST, LIMIT, PER_BAND = range(4)


class Tree(NamedTuple):
    """Least costs, and unless `step` is empty the steps that give them and a list of the vertices reached."""

    cost: Floats  # inf until reached
    step: Ids
    reached: Ids
    counts: Ints  # REACHED, EXPANDED
    mark: Ids  # by vertex, for whoever reads the tree


class Goals(NamedTuple):
    """With goals, vertices take their turns in A*'s order, and a goal lowers the limit."""

    is_goal: Flags
    margin: float  # times the goal's cost. Below 1, what could only tie is passed over


class Capped(NamedTuple):
    """As a heuristic, the costs of a tree that is exact up to `cap`."""

    cost: Floats
    cap: float

    def remaining(self, space: SpaceArrays, vertex: int) -> Any:
        return min(self.cost[vertex], self.cap)


class Buckets(NamedTuple):
    """An entry's bucket is (priority - ORIGIN) * PER_COST. Each bucket is a linked list of entries."""

    first: Ids  # by bucket, modulo its length: RING, or a higher power of 2 for many strips
    following: Ids  # by entry, in its bucket or in the list of FREE entries
    vertex: Ids  # by entry
    key: Floats  # by entry, its cost
    priority: Floats  # by entry: its cost, and with goals the estimate of what remains
    beyond: Heap  # of entries
    counts: Ints  # CURRENT bucket, entries IN_RING and IN_HEAP, first FREE entry, entries USED, CREDIT
    scale: Floats  # ORIGIN, PER_COST, LIMIT


def new_buckets() -> Buckets:
    """Reusable, once a search has FINISHED."""
    entries = np.empty(0, np.uint32)
    return Buckets(
        np.zeros(RING, np.uint32),
        entries,
        entries,
        np.empty(0),
        np.empty(0),
        new_heap(0),
        np.zeros(8, np.int64),
        np.zeros(4),
    )


def with_more_room(buckets: Buckets) -> Buckets:
    def longer(array: Any) -> Any:
        return np.concatenate([array, np.empty(len(array) + 4 * RING, array.dtype)])

    return buckets._replace(
        following=longer(buckets.following),
        vertex=longer(buckets.vertex),
        key=longer(buckets.key),
        priority=longer(buckets.priority),
        beyond=Heap(*map(longer, buckets.beyond)),
    )


@helper
def _link(buckets: Buckets, bucket: int, entry: Any) -> None:
    place = np.uint32(bucket & (len(buckets.first) - 1))
    buckets.following[entry] = buckets.first[place]
    buckets.first[place] = entry


@brief_quick_kernel
def queue_roots(buckets: Buckets, roots: Ids, cost: Floats, width: float, limit: float) -> None:
    """Queue `roots` at their costs. There are more entries than roots."""
    origin = math.inf
    for root in roots:
        origin = min(origin, cost[root])
    for entry in range(1, len(roots) + 1):
        root = buckets.vertex[entry] = roots[entry - 1]
        buckets.key[entry] = buckets.priority[entry] = cost[root]
        _link(buckets, int(min((cost[root] - origin) / width, RING - 1)) if cost[root] > origin else 0, entry)
    counts, scale = buckets.counts, buckets.scale
    counts[CURRENT], counts[IN_RING], counts[IN_HEAP], counts[FREE] = 0, len(roots), 0, _END
    counts[USED], counts[CREDIT] = len(roots) + 1, RING + len(roots)
    scale[PER_BAND] = 0.0
    scale[ORIGIN], scale[PER_COST], scale[LIMIT] = origin, 1.0 / width, limit


_remaining = method("remaining")
_useful_arcs = method("useful_arcs")  # (space, costs, tail, arcs): less some that another vertex takes for less
_surely_exceeds = method("surely_exceeds")  # (space, arc, cost): a quick test, where an arc's cost is slow to work out


@helper
def _postpone(buckets: Buckets, entry: Any) -> None:
    sift_up(buckets.beyond, buckets.counts[IN_HEAP], buckets.priority[entry], entry)
    buckets.counts[IN_HEAP] += 1


@helper
def _narrow(buckets: Buckets) -> None:
    """Empty the ring into the heap, from which it will be filled again more finely."""
    for place in range(len(buckets.first)):
        entry = buckets.first[place]
        buckets.first[place] = _END
        while entry != _END:
            _postpone(buckets, entry)
            entry = buckets.following[entry]
    buckets.scale[PER_COST] *= _NARROWING
    buckets.scale[PER_BAND] = 0.0
    buckets.counts[IN_RING], buckets.counts[CREDIT] = 0, RING + buckets.counts[IN_HEAP]


@kernel
def go_by_strips(buckets: Buckets, strips: int, strip_bits: int) -> None:
    """From now on, or until the buckets narrow again. A vertex's strip is its number without `strip_bits`.

    It leaves the ring empty, so that one of another length can take its place.
    """
    per_band, credit = buckets.scale[PER_BAND] or buckets.scale[PER_COST] / BUCKETS_PER_BAND, buckets.counts[CREDIT]
    _narrow(buckets)
    buckets.scale[PER_BAND], buckets.scale[PER_COST] = per_band, per_band * BUCKETS_PER_BAND * strips
    buckets.counts[STRIPS], buckets.counts[STRIP_BITS] = strips, strip_bits
    buckets.counts[CREDIT] += credit


@helper
def _in_strip(priority: float, strip: Any, now: float, per_band: float, strips: float) -> Any:
    """A priority, moved into the strip's share of its band. If that is past, into the share that has its turn."""
    bands = priority * per_band
    if not bands < _MOST_BANDS:
        return priority
    share = max(np.floor(bands) * strips + strip, np.floor(now * per_band * strips))
    return (share + bands - np.floor(bands)) * (1 / strips / per_band)


@helper
def _admit(buckets: Buckets, current: int) -> int:
    """Move the entries that are due from the heap to the current bucket. Returns how many."""
    heap, counts, scale = buckets.beyond, buckets.counts, buckets.scale
    before: int = counts[IN_HEAP]
    # PER_COST may be infinite, and then the product is NaN for the very entries that are due.
    while counts[IN_HEAP] and not (heap.key[0] - scale[ORIGIN]) * scale[PER_COST] >= current + 1:
        _link(buckets, current, remove(heap, counts[IN_HEAP], 0))
        counts[IN_HEAP] -= 1
    return before - int(counts[IN_HEAP])


@quick_kernel
def grow_tree(space: SpaceArrays, tree: Tree, heuristic: Any, goals: Goals | None, buckets: Buckets, work: int) -> int:
    """Lower the tree's costs until they are least wherever cost plus `heuristic` is within the limit.

    Returns FINISHED, PAUSED, or NEEDS_ROOM for more entries.
    """
    cost, reached = tree.cost, tree.counts[REACHED]
    counts, scale = buckets.counts, buckets.scale
    current, in_ring, used, credit = counts[CURRENT], counts[IN_RING], counts[USED], counts[CREDIT]
    free = np.uint32(counts[FREE])
    origin, per_cost, limit, per_band = scale[ORIGIN], scale[PER_COST], scale[LIMIT], 0.0
    if is_in_rows(space):  # known when compiling, so graphs pay nothing for strips
        per_band = scale[PER_BAND]
    strips = float(counts[STRIPS])
    least_gain, turns = 1.0 if goals is None else min(goals.margin, 1.0), 0
    outcome = PAUSED
    while work > 0:
        work -= 1
        if credit < 0:  # each vertex reached earns two turns
            _narrow(buckets)
            in_ring, credit, per_cost, per_band = counts[IN_RING], counts[CREDIT], scale[PER_COST], 0.0
        place = np.uint32(current & (len(buckets.first) - 1))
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

        tail, so_far, now = buckets.vertex[entry], buckets.key[entry], buckets.priority[entry]
        arcs = arcs_from(space, tail)
        if used + len(arcs) > len(buckets.key):
            outcome = NEEDS_ROOM
            break
        buckets.first[place] = buckets.following[entry]
        buckets.following[entry], free = free, entry
        in_ring -= 1
        if so_far > cost[tail]:  # a cheaper entry has overtaken this one
            continue
        # A priority that was moved into a strip may be too high, and stays so after the buckets narrow.
        if (goals is None or per_band or now > limit) and so_far + _remaining(heuristic, space, tail) > limit:
            continue
        turns += 1
        if goals is not None and goals.is_goal[tail]:
            limit = scale[LIMIT] = min(limit, so_far * goals.margin)
            continue
        arcs = _useful_arcs(space, cost, tail, arcs)
        credit -= 1
        work -= len(arcs)
        for arc in arcs:
            head = arc_head(space, tail, arc)
            if _surely_exceeds(space, arc, cost[head] - so_far):
                continue
            lower = so_far + arc_cost(space, tail, arc, head)
            if lower < cost[head] * least_gain:
                is_spent = is_dominated(space, cost, head, lower) and (goals is None or not goals.is_goal[head])
                if is_spent and goals is not None:  # only a whole tree needs its cost
                    continue
                is_new = cost[head] == math.inf
                credit += 2 * is_new
                cost[head] = lower
                if len(tree.step):
                    tree.step[head] = step_along(space, tail, arc)
                    tree.reached[np.uint32(reached)] = head  # overwritten unless it is new: no branch to mispredict
                    reached += is_new
                if is_spent:
                    continue
                if free != _END:
                    entry, free = free, buckets.following[free]
                else:
                    entry, used = np.uint32(used), used + 1
                priority = lower if goals is None else lower + _remaining(heuristic, space, head)
                if per_band:
                    priority = _in_strip(priority, head >> counts[STRIP_BITS], now, per_band, strips)
                buckets.vertex[entry], buckets.key[entry], buckets.priority[entry] = head, lower, priority
                bucket = (priority - origin) * per_cost
                if bucket < current + len(buckets.first):
                    _link(buckets, int(max(bucket, current)), entry)
                    in_ring += 1
                else:
                    _postpone(buckets, entry)
    counts[CURRENT], counts[IN_RING], counts[USED], counts[CREDIT] = current, in_ring, used, credit
    counts[FREE], tree.counts[REACHED] = free, reached
    tree.counts[EXPANDED] += turns
    return outcome
