"""Trace each trip's 32 draws, and keep those that are new and cheap enough."""

from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM
from manyways.core.arrays import Array, Flags, Floats, Ids, Ints
from manyways.core.compiler import helper, quick_kernel, trailing_zeros
from manyways.core.random import scramble
from manyways.core.simd import LANES, Vector, load, store
from manyways.sampling.simulation.search_kernels import (
    STAMP,
    Block,
    Labels,
    arc_costs,
    cost_at,
    cost_at_end,
)
from manyways.sampling.simulation.word_kernels import UNREACHED, differences, plus, where_zero, whole
from manyways.search.loop_kernels import cut_loops
from manyways.search.shared.kernels import Ends, Links
from manyways.spaces.graph.kernels import GraphArrays, GraphIdentities

_NONE, _TIED = 0x7FFFFFFF, 0x7FFFFFFE
ROUTES, NEXT_TRIP = range(2)
VARIED = 16  # a set's first routes, among which a draw that is much like another can be passed over
_MOST_OVERLAP = 0.8


class Trails(NamedTuple):
    """Room for tracing. Its arcs lead toward the root."""

    parent: Array  # int32, a row for each vertex: each metric's arc, worked out when a trace first needs it
    stamp: Ints  # by vertex: the search that its row belongs to
    arcs: Ids  # a row for each step, a column for each metric
    end: Array  # int32, two rows: each metric's cost at the trip's end, and the vertex that has it
    at: Ids  # by metric, as are the next two
    length: Ids
    digest: Array  # uint64
    moving: Ids  # the metrics that are not yet at the root
    holders: Array  # uint16 by edge: a bit for each of the trip's routes that has it. 0 between trips
    shared: Floats  # by bit


class Ties(NamedTuple):
    """Room for the vertices of all of one draw's cheapest routes."""

    queue: Ids
    is_queued: Flags  # by vertex. False between draws
    entry: Ids  # by vertex: of the arcs by which those routes enter it, the one with the least tag
    gaps: Array  # int32, one row: a vector is stored here to read one metric's value


class Sets(NamedTuple):
    """The routes kept so far, in the order in which they were found."""

    owner: Ids  # by route: its trip
    offsets: Ints
    steps: Ids
    costs: Floats
    counts: Ints  # ROUTES, NEXT_TRIP


class Quotas(NamedTuple):
    """By trip."""

    missing: Ints
    limit: Floats  # on a route's cost
    too_long: Ints  # draws over that
    overflowed: Ints  # draws whose penalties add up to UNREACHED
    found: Ints
    members: Ints  # a row lists the trip's first VARIED routes
    digests: Array  # uint64: a row is a hash table of the trip's routes. No columns if repeats are kept


class Loops(NamedTuple):
    """What `cut_loops` takes."""

    graph: GraphArrays
    identities: GraphIdentities
    offsets: Ints
    latest: Ids
    previous: Ids
    spare: Ids


@helper
def _digest_of(step: Any) -> Any:
    """A route's digest is the sum of its steps'."""
    return scramble(np.uint64(step) + np.uint64(1))


@helper
def _slot(digests: Array, trip: Any, digest: Any) -> Any:
    mask = np.uint64(digests.shape[1] - 1)
    slot = digest & mask
    while digests[trip, slot] != 0 and digests[trip, slot] != digest:
        slot = (slot + np.uint64(1)) & mask
    return slot


@helper
def _is_new(digests: Array, trip: Any, digest: Any) -> Any:
    return digests.shape[1] == 0 or digests[trip, _slot(digests, trip, digest)] == 0


@helper
def _route_digest(steps: Ids) -> Any:
    digest = np.uint64(0)
    for step in steps:
        digest += _digest_of(step)
    return digest


@helper
def _keep(quotas: Quotas, sets: Sets, trip: Any, length: Any, digest: Any) -> None:
    """The next route, whose steps and cost are in place."""
    route = sets.counts[ROUTES]
    if quotas.digests.shape[1]:
        quotas.digests[trip, _slot(quotas.digests, trip, digest)] = digest
    if quotas.found[trip] < VARIED:
        quotas.members[trip, quotas.found[trip]] = route
    sets.owner[route], sets.offsets[route + 1] = trip, sets.offsets[route] + length
    quotas.found[trip] += 1
    quotas.missing[trip] -= 1
    sets.counts[ROUTES] += 1


@quick_kernel
def begin_sets(offsets: Ints, steps: Ids, costs: Floats, quotas: Quotas, sets: Sets) -> None:
    """Route i is trip i's first, unless it costs `inf`."""
    for trip in range(len(costs)):
        if costs[trip] < np.inf:
            route, own = sets.counts[ROUTES], steps[offsets[trip] : offsets[trip + 1]]
            for place in range(len(own)):
                sets.steps[sets.offsets[route] + place] = own[place]
            sets.costs[route] = costs[trip]
            _keep(quotas, sets, trip, len(own), _route_digest(own))


@helper
def _hold(forward: Links, quotas: Quotas, sets: Sets, trip: Any, members: range, holders: Array, held: bool) -> None:
    for member in members:
        route = quotas.members[trip, member]
        for step in sets.steps[sets.offsets[route] : sets.offsets[route + 1]]:
            holders[forward.edge[step]] = holders[forward.edge[step]] | np.uint16(1 << member) if held else np.uint16(0)


@helper
def _most_shared(forward: Links, steps: Ids, trails: Trails) -> Any:
    """The greatest cost that a route has in common with any one that is held."""
    for member in range(VARIED):
        trails.shared[member] = 0.0
    most = 0.0
    for step in steps:
        holders = np.uint64(trails.holders[forward.edge[step]])
        while holders:
            trails.shared[trailing_zeros(holders)] += forward.cost[step]
            holders &= holders - np.uint64(1)
    for member in range(VARIED):
        most = max(most, trails.shared[member])
    return most


@helper
def _offered(inward: Links, block: Block, per_cost: float, labels: Labels, arc: Any) -> Vector:
    return plus(cost_at(labels, inward.head[arc]), arc_costs(block, inward, arc, per_cost))


@helper
def _find_parents(inward: Links, block: Block, per_cost: float, labels: Labels, trails: Trails, vertex: Any) -> None:
    own, parent = cost_at(labels, vertex), whole(_NONE)
    for arc in range(inward.first[vertex], inward.first[vertex + 1]):
        offered = _offered(inward, block, per_cost, labels, arc)
        claimed = where_zero(differences(parent, whole(_NONE)), whole(arc), whole(_TIED))
        parent = where_zero(differences(offered, own), claimed, parent)
    store(trails.parent, vertex, parent)
    trails.stamp[vertex] = labels.counts[STAMP]


@helper
def _begin_traces(labels: Labels, ends: Ends, trip: Any, trails: Trails) -> int:
    """Returns how many are moving."""
    store(trails.end, 0, cost_at_end(labels, ends, trip))
    store(trails.end, 1, whole(_NONE))
    for vertex in ends.vertices[ends.offsets[trip] : ends.offsets[trip + 1]]:
        before = load(trails.end, 1)
        claimed = where_zero(differences(before, whole(_NONE)), whole(vertex), whole(_TIED))
        store(trails.end, 1, where_zero(differences(cost_at(labels, vertex), load(trails.end, 0)), claimed, before))
    moving = 0
    for lane in range(LANES):
        trails.length[lane], trails.digest[lane], trails.at[lane] = 0, 0, trails.end[1, lane]
        trails.moving[moving] = lane
        moving += int(trails.end[0, lane] < UNREACHED and trails.end[1, lane] < _TIED)
    return moving


@helper
def _trace(inward: Links, block: Block, per_cost: float, labels: Labels, trails: Trails, moving: int) -> None:
    """All metrics take a step in turn, so that their waits for memory overlap.

    A draw with two cheapest routes gets the length 0, and is left to `_trace_tied`.
    """
    step, stamp = np.uint32(0), labels.counts[STAMP]
    while moving:
        still = np.uint32(0)
        for lane in trails.moving[:moving]:
            vertex = trails.at[lane]
            if trails.stamp[vertex] != stamp:
                _find_parents(inward, block, per_cost, labels, trails, vertex)
            arc = np.uint32(trails.parent[vertex, lane])
            if arc >= _TIED:  # only a root has no parent
                trails.length[lane] = step if arc == _NONE else 0
                continue
            trails.arcs[step, lane], trails.at[lane] = inward.step[arc], inward.head[arc]
            trails.digest[lane] += _digest_of(inward.step[arc])
            trails.moving[still], still = lane, np.uint32(still + 1)
        moving, step = int(still), np.uint32(step + 1)


@helper
def _are_equal(ties: Ties, one: Vector, other: Vector, lane: int) -> Any:
    store(ties.gaps, 0, differences(one, other))
    return ties.gaps[0, lane] == 0


@helper
def _enqueue(ties: Ties, vertex: Any, count: int) -> int:
    if ties.is_queued[vertex]:
        return count
    ties.queue[count], ties.is_queued[vertex], ties.entry[vertex] = vertex, True, _NONE
    return count + 1


@helper
def _tag(block: Block, key: Any, lane: int) -> Any:
    return scramble(~block.salt + np.uint64(key) * np.uint64(LANES) + np.uint64(lane))


@helper
def _choose_entries(
    inward: Links,
    is_backward: bool,
    block: Block,
    per_cost: float,
    labels: Labels,
    ends: Ids,
    trails: Trails,
    ties: Ties,
    lane: int,
) -> Any:
    """Visit every cheapest route of one draw. Returns the lowest of the goal's vertices at which one ends."""
    count, done, goal = 0, 0, np.uint32(_NONE)
    for end in ends:
        if _are_equal(ties, cost_at(labels, end), load(trails.end, 0), lane):
            count, goal = _enqueue(ties, end, count), goal if is_backward else min(goal, end)
    while done < count:
        vertex, done = ties.queue[done], done + 1
        if trails.stamp[vertex] != labels.counts[STAMP]:
            _find_parents(inward, block, per_cost, labels, trails, vertex)
        parent, own = trails.parent[vertex, lane], cost_at(labels, vertex)
        if is_backward and parent == _NONE:
            goal = min(goal, vertex)
        for arc in range(inward.first[vertex], inward.first[vertex + 1]):
            if arc == parent or (
                parent == _TIED and _are_equal(ties, _offered(inward, block, per_cost, labels, arc), own, lane)
            ):
                count = _enqueue(ties, inward.head[arc], count)
                entered = inward.head[arc] if is_backward else vertex
                rival = ties.entry[entered]
                if rival == _NONE or _tag(block, inward.key[arc], lane) < _tag(block, inward.key[rival], lane):
                    ties.entry[entered] = arc
    for vertex in ties.queue[:count]:
        ties.is_queued[vertex] = False
    return goal


@helper
def _trace_tied(inward: Links, is_backward: bool, goal: Any, trails: Trails, ties: Ties, lane: int) -> None:
    """From the goal back, by the chosen entries. Either end sees the same cheapest routes, and so picks the same."""
    arc, length, digest, arcs = ties.entry[goal], 0, np.uint64(0), trails.arcs
    while arc != _NONE:
        arcs[length, lane], length, digest = inward.step[arc], length + 1, digest + _digest_of(inward.step[arc])
        arc = ties.entry[inward.tail[arc] if is_backward else inward.head[arc]]
    if is_backward:
        for place in range(length // 2):
            mirror = length - 1 - place
            arcs[place, lane], arcs[mirror, lane] = arcs[mirror, lane], arcs[place, lane]
    trails.length[lane], trails.digest[lane] = length, digest


@helper
def _without_loops(loops: Loops, goals: Ids, steps: Ids, cost: Floats) -> Any:
    loops.offsets[0], loops.offsets[1] = 0, len(steps)
    goal = int(np.int64(loops.identities.owner[goals[0]]))
    cut_loops(
        loops.graph,
        loops.identities,
        goal,
        goals,
        loops.offsets,
        steps,
        cost,
        loops.latest,
        loops.previous,
        loops.spare,
    )
    return loops.offsets[1]


@quick_kernel
def collect(
    inward: Links,
    forward: Links,
    is_choosy: bool,
    block: Block,
    per_cost: float,
    labels: Labels,
    ends: Ends,
    trips: Ints,
    goals: Ids,
    trails: Trails,
    ties: Ties,
    loops: Loops | None,
    quotas: Quotas,
    sets: Sets,
) -> int:
    """`goals` are the roots of a search from the goal, and otherwise empty. Returns FINISHED or NEEDS_ROOM.

    If it `is_choosy`, a set's first routes may not overlap much.
    """
    is_backward = len(goals) > 0
    for position in range(sets.counts[NEXT_TRIP], len(trips)):
        trip = trips[position]
        own_ends = ends.vertices[ends.offsets[trip] : ends.offsets[trip + 1]]
        _trace(inward, block, per_cost, labels, trails, _begin_traces(labels, ends, trip, trails))
        route, room, overflowed = sets.counts[ROUTES], 0, 0
        for lane in range(LANES):
            if trails.end[0, lane] >= UNREACHED:
                overflowed += 1
            elif not trails.length[lane]:
                goal = _choose_entries(inward, is_backward, block, per_cost, labels, own_ends, trails, ties, lane)
                _trace_tied(inward, is_backward, goal, trails, ties, lane)
            room += int(np.int64(trails.length[lane]))
        if route + LANES > len(sets.costs) or sets.offsets[route] + room > len(sets.steps):
            sets.counts[NEXT_TRIP] = position
            return NEEDS_ROOM
        quotas.overflowed[trip] += overflowed
        held = 0
        for lane in range(LANES):
            route, found = sets.counts[ROUTES], quotas.found[trip]
            length, digest = int(np.int64(trails.length[lane])), trails.digest[lane]
            if not (length and quotas.missing[trip] and _is_new(quotas.digests, trip, digest)):
                continue
            own, cost = sets.steps[sets.offsets[route] :], 0.0
            for place in range(length):
                step = trails.arcs[np.uint32(place if is_backward else length - 1 - place), lane]
                own[np.uint32(place)], cost = step, cost + forward.cost[step]
            sets.costs[route] = cost
            if loops is not None:
                lasts = goals if is_backward else own_ends
                length = _without_loops(loops, lasts, own[:length], sets.costs[route : route + 1])
                digest = _route_digest(own[:length])
            if sets.costs[route] > quotas.limit[trip]:
                quotas.too_long[trip] += 1
                continue
            if is_choosy and found < VARIED:
                _hold(forward, quotas, sets, trip, range(held, found), trails.holders, True)
                held = found
                if _most_shared(forward, own[:length], trails) > _MOST_OVERLAP * sets.costs[route]:
                    continue
            if _is_new(quotas.digests, trip, digest):
                _keep(quotas, sets, trip, length, digest)
        _hold(forward, quotas, sets, trip, range(held), trails.holders, False)
    sets.counts[NEXT_TRIP] = 0
    return FINISHED
