"""Searches in a contraction hierarchy whose top, the **core**, has a table of all its least costs.

Vertices are known by **rank**, from 0 for the highest. A cheapest route climbs from its start and descends to its goal.
The two halves either meet, or enter the core at **access** vertices, between which the table leads.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import brief_quick_kernel, helper, kernel, quick_kernel
from manyways.core.frontier import NO_STEP
from manyways.core.heap import Heap, remove, sift_up
from manyways.core.tolerances import SLACK

FORWARD, BACKWARD = range(2)
BELOW, ACCESS = range(2)
BEGIN, HOPS = range(2)
_NO_WAY = sys.float_info.max


class HierarchyArrays(NamedTuple):
    """An arc is listed at its lower end, and leads up from there. Those within the core come last, and have no list."""

    rank: Ids  # by vertex
    first: Ids  # by FORWARD or BACKWARD, and rank: where its arcs begin
    upper: Ids  # by arc, its other end; within the core, its tail
    cost: Floats  # by arc
    span: Ids  # by arc: where its steps BEGIN, and how many HOPS they are
    steps: Ids
    table: Floats  # from and to each vertex of the core
    last: Ids  # likewise, the last arc of that route


class Climbs(NamedTuple):
    """What an upward search has found, in a row for FORWARD and one for BACKWARD."""

    cost: Floats  # by rank; inf if it was not reached
    came_by: Ids  # by reached rank: the arc, and the rank that it led from; or NO_STEP, and which seed it is
    found: Ids  # the ranks BELOW the core, each after all that lead to it; and those of ACCESS
    counts: Ints  # of each
    queue: Heap


class Seeds(NamedTuple):
    """For each of some ends of trips: the vertices that it leads to or is reached from, and what that takes."""

    first: Ints
    vertex: Ids
    cost: Floats
    amount: Floats


@helper
def _forget(climbs: Climbs, side: Any) -> None:
    for kind in range(2):
        for rank in climbs.found[side, kind, : climbs.counts[side, kind]]:
            climbs.cost[side, rank] = math.inf
        climbs.counts[side, kind] = 0


@helper
def _note(climbs: Climbs, side: Any, kind: Any, rank: Any) -> None:
    climbs.found[side, kind, np.uint32(climbs.counts[side, kind])] = rank
    climbs.counts[side, kind] += 1


@helper
def _offer(hierarchy: HierarchyArrays, climbs: Climbs, side: Any, queued: int, rank: Any, cost: float, by: Any) -> int:
    """Takes and returns the size of the queue."""
    if cost < climbs.cost[side, rank]:
        if climbs.cost[side, rank] == math.inf:
            if rank < len(hierarchy.table):
                _note(climbs, side, ACCESS, rank)
            else:
                sift_up(climbs.queue, queued, -float(rank), 0)  # with no item, there is no slot to look up
                queued += 1
        climbs.cost[side, rank] = cost
        climbs.came_by[side, rank, 0], climbs.came_by[side, rank, 1] = by
    return queued


@helper
def _seed(
    hierarchy: HierarchyArrays, climbs: Climbs, side: Any, queued: int, vertex: Any, cost: float, tag: Any
) -> int:
    return _offer(hierarchy, climbs, side, queued, hierarchy.rank[vertex], cost, (np.uint32(NO_STEP), np.uint32(tag)))


@helper
def _is_stalled(hierarchy: HierarchyArrays, climbs: Climbs, side: Any, rank: Any) -> Any:
    """Whether a way down from a higher rank is cheaper, so that no cheapest route climbs on from this one."""
    first, least = hierarchy.first[1 - side], math.inf
    for arc in range(first[rank], first[np.uint32(rank + 1)]):
        least = min(least, climbs.cost[side, hierarchy.upper[arc]] + hierarchy.cost[arc])
    return least * (1 + SLACK) < climbs.cost[side, rank]


@helper
def _climb(hierarchy: HierarchyArrays, climbs: Climbs, side: Any, queued: int) -> None:
    """From the lowest rank up, so that a vertex's cost is final when its turn comes."""
    while queued:
        rank = np.uint32(-climbs.queue.key[0])
        remove(climbs.queue, queued, 0)
        queued, so_far = queued - 1, climbs.cost[side, rank]
        _note(climbs, side, BELOW, rank)
        if _is_stalled(hierarchy, climbs, side, rank):
            continue
        for arc in range(hierarchy.first[side, rank], hierarchy.first[side, np.uint32(rank + 1)]):
            cost, by = so_far + hierarchy.cost[arc], (np.uint32(arc), np.uint32(rank))
            queued = _offer(hierarchy, climbs, side, queued, hierarchy.upper[arc], cost, by)


@helper
def _climb_from(hierarchy: HierarchyArrays, climbs: Climbs, side: Any, vertices: Ids) -> None:
    _forget(climbs, side)
    queued = 0
    for vertex in vertices:
        queued = _seed(hierarchy, climbs, side, queued, vertex, 0.0, vertex)
    _climb(hierarchy, climbs, side, queued)


@helper
def _climb_from_seeds(hierarchy: HierarchyArrays, climbs: Climbs, side: Any, seeds: Seeds, end: int) -> None:
    _forget(climbs, side)
    queued = 0
    for seed in range(seeds.first[end], seeds.first[end + 1]):
        queued = _seed(hierarchy, climbs, side, queued, seeds.vertex[seed], seeds.cost[seed], seed)
    _climb(hierarchy, climbs, side, queued)


@helper
def _found(climbs: Climbs, side: Any, kind: Any) -> Any:
    return range(np.uint32(climbs.counts[side, kind]))


@helper
def _summits(hierarchy: HierarchyArrays, climbs: Climbs) -> tuple[float, Any, Any]:
    """The least cost, and the ranks at which its two halves end."""
    least, one, other = math.inf, np.uint32(0), np.uint32(0)
    for at in _found(climbs, FORWARD, BELOW):
        rank = climbs.found[FORWARD, BELOW, at]
        if climbs.cost[FORWARD, rank] + climbs.cost[BACKWARD, rank] < least:
            least, one, other = climbs.cost[FORWARD, rank] + climbs.cost[BACKWARD, rank], rank, rank
    for at in _found(climbs, FORWARD, ACCESS):
        entry = climbs.found[FORWARD, ACCESS, at]
        onward = _from_the_core(hierarchy, climbs, entry)
        if climbs.cost[FORWARD, entry] + onward < least:
            least, one = climbs.cost[FORWARD, entry] + onward, entry
    if one < len(hierarchy.table):
        onward = _from_the_core(hierarchy, climbs, one)
        for leaving in climbs.found[BACKWARD, ACCESS, : climbs.counts[BACKWARD, ACCESS]]:
            other = leaving if hierarchy.table[one, leaving] + climbs.cost[BACKWARD, leaving] == onward else other
    return least, one, other


@helper
def _unpack(hierarchy: HierarchyArrays, arc: Any, steps: Ids, at: int) -> None:
    own, into = hierarchy.steps[hierarchy.span[arc, BEGIN] :], steps[at:]
    for hop in range(hierarchy.span[arc, HOPS]):
        into[hop] = own[hop]


class Router(NamedTuple):
    """All that a thread needs to find a route."""

    hierarchy: HierarchyArrays
    climbs: Climbs
    step_cost: Floats
    tail: Ids  # by step; empty if no cheapest route can come back to a node
    owner: Ids  # by vertex
    steps: Ids  # room for a route, about its middle


@brief_quick_kernel
def find_route(router: Router, starts: Ids, goals: Ids) -> tuple[int, int, float, int, int]:
    """Returns where a cheapest route begins and ends in `steps`, its cost, its goal, and how many vertices were met.

    It begins at -1 if there is none, or if it comes back to a node.
    """
    hierarchy, climbs, steps = router.hierarchy, router.climbs, router.steps
    _climb_from(hierarchy, climbs, FORWARD, starts)
    _climb_from(hierarchy, climbs, BACKWARD, goals)
    least, entry, rank = _summits(hierarchy, climbs)
    met = climbs.counts[0, 0] + climbs.counts[0, 1] + climbs.counts[1, 0] + climbs.counts[1, 1]
    if least == math.inf:
        return -1, 0, least, 0, met
    begin = end = len(steps) // 2
    summit, in_core = rank, len(hierarchy.table)
    while climbs.came_by[BACKWARD, rank, 0] != NO_STEP:
        arc, rank = climbs.came_by[BACKWARD, rank, 0], climbs.came_by[BACKWARD, rank, 1]
        if end + hierarchy.span[arc, HOPS] > len(steps):
            return -1, 0, least, 0, met
        _unpack(hierarchy, arc, steps, end)
        end += hierarchy.span[arc, HOPS]
    goal = int(np.int64(router.owner[climbs.came_by[BACKWARD, rank, 1]]))
    rank, is_climbing = summit, summit == entry
    while not is_climbing or climbs.came_by[FORWARD, rank, 0] != NO_STEP:
        if is_climbing:
            arc, rank = climbs.came_by[FORWARD, rank, 0], climbs.came_by[FORWARD, rank, 1]
        else:
            arc = hierarchy.last[entry, rank]
            rank, in_core = hierarchy.upper[arc], in_core - 1
            is_climbing = rank == entry or not in_core  # the second only if a stored table is wrong
            rank = entry if is_climbing else rank
        if begin < hierarchy.span[arc, HOPS]:
            return -1, 0, least, 0, met
        begin -= hierarchy.span[arc, HOPS]
        _unpack(hierarchy, arc, steps, begin)
    if len(router.tail) and _repeats_a_node(router.owner, router.tail, steps[begin:end], goal, climbs.queue.slot):
        return -1, 0, least, 0, met
    cost = 0.0
    for step in steps[begin:end]:  # from the start onward, so that one route always has one cost
        cost += router.step_cost[step]
    return begin, end, cost, goal, met


@helper
def _repeats_a_node(owner: Ids, tail: Ids, steps: Ids, goal: Any, position: Ids) -> bool:
    """`position` is by node, and may hold anything."""
    for at in range(np.uint32(len(steps))):
        node = owner[tail[steps[at]]]
        if node == goal or (position[node] < at and owner[tail[steps[position[node]]]] == node):
            return True
        position[node] = at
    return False


@helper
def _through_the_core(hierarchy: HierarchyArrays, climbs: Climbs, side: Any, costs: Floats) -> None:
    """The least cost to, or from, each vertex of the core."""
    table = hierarchy.table
    costs[: len(table)] = math.inf
    if side == FORWARD:
        for entry in climbs.found[side, ACCESS, : climbs.counts[side, ACCESS]]:
            row, so_far = table[entry], climbs.cost[side, entry]
            for rank in range(np.uint32(len(table))):
                costs[rank] = min(costs[rank], so_far + row[rank])
    else:
        for rank in range(np.uint32(len(table))):
            costs[rank] = _from_the_core(hierarchy, climbs, rank)


@helper
def _from_the_core(hierarchy: HierarchyArrays, climbs: Climbs, rank: Any) -> Any:
    least, row = math.inf, hierarchy.table[rank]
    for leaving in climbs.found[BACKWARD, ACCESS, : climbs.counts[BACKWARD, ACCESS]]:
        least = min(least, row[leaving] + climbs.cost[BACKWARD, leaving])
    return least


@quick_kernel
def sweep(hierarchy: HierarchyArrays, climbs: Climbs, side: int, seeds: Seeds, costs: Floats) -> None:
    """PHAST: the least cost from the seeds to every rank, or BACKWARD to them, in one pass down the hierarchy."""
    _climb_from_seeds(hierarchy, climbs, side, seeds, 0)
    _through_the_core(hierarchy, climbs, side, costs)
    first, climbed = hierarchy.first[1 - side], climbs.cost[side]
    for rank in range(np.uint32(len(hierarchy.table)), np.uint32(len(costs))):
        least = climbed[rank]
        for arc in range(first[rank], first[np.uint32(rank + 1)]):
            least = min(least, costs[hierarchy.upper[arc]] + hierarchy.cost[arc])
        costs[rank] = least


class Remaining(NamedTuple):
    """As a heuristic: the exact cost on to some goals, worked out when it is first asked for (CH-Potentials).

    The BACKWARD climb is the goals'. The FORWARD row holds the answers so far. Where no way leads, it gives 0.
    """

    hierarchy: HierarchyArrays
    climbs: Climbs
    gap_begin: int  # where edges are cut, so many vertices from here on have no rank
    gap: int

    def remaining(self, space: SpaceArrays, vertex: int) -> Any:
        own = np.int64(vertex)
        if self.gap_begin <= own < self.gap_begin + self.gap:
            return 0.0
        rank = self.hierarchy.rank[np.uint32(own - self.gap * (own >= self.gap_begin))]
        if self.climbs.cost[FORWARD, rank] == math.inf:
            _work_out(self.hierarchy, self.climbs, rank)
        cost = self.climbs.cost[FORWARD, rank]
        return cost if cost < _NO_WAY else 0.0


@helper
def _work_out(hierarchy: HierarchyArrays, climbs: Climbs, wanted: Any) -> None:
    """Depth first, since a rank's cost follows from those of the ranks above it."""
    known, stack, depth = climbs.cost[FORWARD], climbs.queue.item, 1
    stack[0] = wanted
    while depth:
        rank = stack[np.uint32(depth - 1)]
        least = _from_the_core(hierarchy, climbs, rank) if rank < len(hierarchy.table) else climbs.cost[BACKWARD, rank]
        for arc in range(hierarchy.first[FORWARD, rank], hierarchy.first[FORWARD, np.uint32(rank + 1)]):
            if known[hierarchy.upper[arc]] == math.inf:
                stack[np.uint32(depth)], depth = hierarchy.upper[arc], depth + 1
                break
            least = min(least, hierarchy.cost[arc] + known[hierarchy.upper[arc]])
        else:
            known[rank], depth = least if least < _NO_WAY else _NO_WAY, depth - 1
            _note(climbs, FORWARD, BELOW, rank)


@brief_quick_kernel
def aim_at(hierarchy: HierarchyArrays, climbs: Climbs, goals: Ids) -> None:
    """Make `climbs` ready for `Remaining`."""
    _forget(climbs, FORWARD)
    _climb_from(hierarchy, climbs, BACKWARD, goals)


class Amounts(NamedTuple):
    """What routes add up besides their costs. Both are empty if nothing is."""

    by_arc: Floats
    table: Floats


class Labels(NamedTuple):
    """For each of some goals, all that its climb has found."""

    first: Ints
    rank: Ids
    cost: Floats
    amount: Floats


@helper
def _amount_climbed(climbs: Climbs, side: Any, seeds: Seeds, amounts: Amounts, rank: Any) -> Any:
    total = 0.0
    while climbs.came_by[side, rank, 0] != NO_STEP:
        total, rank = total + amounts.by_arc[climbs.came_by[side, rank, 0]], climbs.came_by[side, rank, 1]
    return total + seeds.amount[climbs.came_by[side, rank, 1]]


@quick_kernel
def label_goals(
    hierarchy: HierarchyArrays, climbs: Climbs, goals: Seeds, amounts: Amounts, labels: Labels, begin: int, end: int
) -> int:
    """Returns the first goal that it has not labelled: before `end` if there is no room."""
    for goal in range(begin, end):
        _climb_from_seeds(hierarchy, climbs, BACKWARD, goals, goal)
        at = labels.first[goal]
        if at + climbs.counts[BACKWARD, BELOW] + climbs.counts[BACKWARD, ACCESS] > len(labels.rank):
            return goal
        for kind in range(2):
            for rank in climbs.found[BACKWARD, kind, : climbs.counts[BACKWARD, kind]]:
                labels.rank[at], labels.cost[at] = rank, climbs.cost[BACKWARD, rank]
                if len(amounts.by_arc):
                    labels.amount[at] = _amount_climbed(climbs, BACKWARD, goals, amounts, rank)
                at += not _is_stalled(hierarchy, climbs, BACKWARD, rank)
        labels.first[goal + 1] = at
    return end


@quick_kernel
def fill_rows(
    hierarchy: HierarchyArrays,
    climbs: Climbs,
    starts: Seeds,
    amounts: Amounts,
    labels: Labels,
    begin: int,
    reached: Floats,
    costs: Floats,
    totals: Floats,
) -> None:
    """Rows of least costs, and with amounts of their `totals`, for the starts from `begin` on.

    `reached` is by rank, and stays `inf` below the core.
    """
    for row in range(len(costs)):
        _climb_from_seeds(hierarchy, climbs, FORWARD, starts, begin + row)
        _through_the_core(hierarchy, climbs, FORWARD, reached)
        for rank in climbs.found[FORWARD, BELOW, : climbs.counts[FORWARD, BELOW]]:
            reached[rank] = climbs.cost[FORWARD, rank]
        for goal in range(costs.shape[1]):
            least, labelled = math.inf, range(np.uint64(labels.first[goal]), np.uint64(labels.first[goal + 1]))
            for at in labelled:
                least = min(least, reached[labels.rank[at]] + labels.cost[at])
            costs[row, goal] = least
            if len(amounts.by_arc):
                totals[row, goal] = math.inf
                for at in labelled:
                    if reached[labels.rank[at]] + labels.cost[at] == least < math.inf:
                        total = _amount_to(hierarchy, climbs, starts, amounts, labels.rank[at], reached)
                        totals[row, goal] = total + labels.amount[at]
                        break
        for rank in climbs.found[FORWARD, BELOW, : climbs.counts[FORWARD, BELOW]]:
            reached[rank] = math.inf


@helper
def _amount_to(
    hierarchy: HierarchyArrays, climbs: Climbs, starts: Seeds, amounts: Amounts, rank: Any, reached: Floats
) -> Any:
    if rank >= len(hierarchy.table):
        return _amount_climbed(climbs, FORWARD, starts, amounts, rank)
    for entry in climbs.found[FORWARD, ACCESS, : climbs.counts[FORWARD, ACCESS]]:
        if climbs.cost[FORWARD, entry] + hierarchy.table[entry, rank] == reached[rank]:
            return _amount_climbed(climbs, FORWARD, starts, amounts, entry) + amounts.table[entry, rank]
    return math.inf


@kernel
def add_up_amounts(hierarchy: HierarchyArrays, by_step: Floats, amounts: Amounts, stack: Ids) -> None:
    """Along each arc, and each route of the table. Those of the table start as NaN."""
    for arc in range(len(hierarchy.cost)):
        total, own = 0.0, hierarchy.steps[hierarchy.span[arc, BEGIN] :]
        for step in own[: hierarchy.span[arc, HOPS]]:
            total += by_step[step]
        amounts.by_arc[arc] = total
    for entry in range(len(amounts.table)):
        totals, last = amounts.table[entry], hierarchy.last[entry]
        totals[entry] = 0.0
        for leaving in range(np.uint32(len(totals))):
            depth, rank = 0, np.uint32(leaving)
            while totals[rank] != totals[rank] and hierarchy.table[entry, rank] < math.inf and depth < len(stack):
                stack[depth], depth, rank = rank, depth + 1, hierarchy.upper[last[rank]]
            for at in range(depth - 1, -1, -1):
                arc = last[stack[at]]
                totals[stack[at]] = totals[hierarchy.upper[arc]] + amounts.by_arc[arc]
