"""Shortest paths in a corridor's acyclic graph, for a group of draws in one sweep: each has a SIMD lane.

A chain's cost in a draw is its weight, times a smooth factor, times a factor of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED, WORK_LIMIT
from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Array, Ids, Ints
from manyways.core.compiler import helper, method, quick_kernel
from manyways.core.frontier import NO_STEP, route_cost
from manyways.core.random import stream
from manyways.core.simd import LANES, TAGS, Vector, least, load, multiply_add, store, store_tags, tagged
from manyways.sampling.corridor.chain_kernels import Chains
from manyways.sampling.corridor.noise_kernels import OWN_BITS, table_row
from manyways.sampling.draw_kernels import Draws, finish_draw, steps_used

FAR = np.float32(1e30)
GROUP, NEXT = range(2)

_lay, _smooth_factor, _has_own_factor, _own_key = map(method, ("lay", "smooth_factor", "has_own_factor", "own_key"))


class Ends(NamedTuple):
    """Draw d is for place d modulo their number, which may end at the junctions from `first[p]` up to `last[p]`."""

    start: Ids  # by place, the first junction at which it may begin
    start_count: int  # of each place
    first: Ints
    last: Ints
    junction: Ids
    goal: Ids  # the node of each


class Sweep(NamedTuple):
    label: Array  # a table by slot: the least noisy cost from the start. Those of the starts are FAR between sweeps
    winner: Array  # uint8 by junction and lane: which of its chains, modulo TAGS, if it has several
    taken: Ids  # by lane, the chains of its route, last first
    at: Ids  # by lane, a junction
    length: Ids  # by lane, of `taken`
    goal: Ids  # by lane, a node
    progress: Ints  # the GROUP that it is on, and the NEXT junction


@helper
def _cost_via(chains: Chains, noise: Any, salt: Any, sweep: Sweep, junction: Any, chain: Any, factor: Vector) -> Vector:
    before = load(sweep.label, chains.source_slot[chain])
    if not _has_own_factor(noise, chains, chain):
        return multiply_add(chains.weight[chain], factor, before)
    row = table_row(salt, _own_key(noise, chains, junction, chain, salt), OWN_BITS)
    own = load(noise.own, (np.uint64(chains.level[chain]) << np.uint64(OWN_BITS)) + row)
    return multiply_add(chains.weight[chain] * own, factor, before)


@helper
def _relax(chains: Chains, noise: Any, salt: Any, sweep: Sweep, begin: int, end: int) -> None:
    for junction in range(np.uint32(begin), np.uint32(end)):
        first, last, factor = (
            chains.first[junction],
            chains.first[junction + 1],
            _smooth_factor(noise, chains, junction),
        )
        best = _cost_via(chains, noise, salt, sweep, junction, first, factor)
        if last - first > 1:
            best = tagged(best, 0)
            for chain in range(np.uint32(first + 1), last):
                cost = _cost_via(chains, noise, salt, sweep, junction, chain, factor)
                best = least(best, tagged(cost, chain - first))
            store_tags(sweep.winner, junction, best)
            # Without its tag, no further step lowers a label, so a free chain wins against any loop.
            best = tagged(best, 0)
        store(sweep.label, chains.slot[junction], best)


@helper
def _lane_of(salt: Any, draw: Any) -> Any:
    """Lanes differ in their kind of noise, so a draw's is random."""
    return np.uint32((np.int64(salt >> np.uint64(32)) + draw) % LANES)


@helper
def _label_starts(ends: Ends, salt: Any, group: int, label: Array, value: Any) -> None:
    for draw in range(group * LANES, (group + 1) * LANES):
        first, lane = np.int64(ends.start[draw % len(ends.start)]), _lane_of(salt, draw)
        for start in range(first, first + ends.start_count):
            label[start, lane] = value


@helper
def _trace(chains: Chains, ends: Ends, salt: Any, group: int, start_count: int, sweep: Sweep) -> None:
    """All lanes in step, so that their waits for memory overlap."""
    for draw in range(group * LANES, (group + 1) * LANES):
        lane, place = _lane_of(salt, draw), draw % len(ends.start)
        best, lowest = ends.first[place], np.inf
        for end in range(ends.first[place], ends.last[place]):
            label = sweep.label[chains.slot[ends.junction[end]], lane]
            if label < lowest:
                best, lowest = end, label
        sweep.at[lane], sweep.length[lane], sweep.goal[lane] = ends.junction[best], 0, ends.goal[best]
    depth, moving = np.uint32(0), True
    while moving:
        moving, depth = False, np.uint32(depth + 1)
        for lane in range(np.uint32(LANES)):
            junction = sweep.at[lane]
            if junction >= start_count:
                won = np.uint32(chains.first[junction] + (sweep.winner[junction, lane] & np.uint8(TAGS - 1)))
                chain = min(won, np.uint32(chains.first[junction + 1] - 1))
                sweep.taken[lane, np.uint32(depth - 1)], sweep.at[lane] = chain, chains.source[chain]
                sweep.length[lane], moving = depth, True


@helper
def _write_steps(chains: Chains, taken: Ids, steps: Ids) -> Any:
    """Returns how many, or -1 if they do not fit."""
    length = np.uint32(0)
    for position in range(len(taken) - 1, -1, -1):
        chain = taken[np.uint32(position)]
        first, last = chains.first_step[chain], chains.first_step[chain + 1]
        while last > first:
            last = np.uint32(last - 1)
            step = chains.steps[last]
            if step < chains.first_shortcut:
                if length == len(steps):
                    return -1
                steps[length], length = step, np.uint32(length + 1)
                continue
            within = np.uint32(step - chains.first_shortcut)
            while chains.inner[within] != NO_STEP:
                if length == len(steps):
                    return -1
                steps[length], length, within = chains.inner[within], np.uint32(length + 1), np.uint32(within + 1)
    return np.int64(length)


@quick_kernel
def draw_groups(
    space: SpaceArrays, chains: Chains, ends: Ends, start_count: int, noise: Any, sweep: Sweep, draws: Draws
) -> int:
    """Returns FINISHED, PAUSED, or NEEDS_ROOM for more steps."""
    progress, junctions, work = sweep.progress, len(chains.slot), 0
    while draws.done[0] < len(draws.costs):
        draw = draws.first + draws.done[0]
        group = draw // LANES
        salt = stream(draws.key + np.uint64(1), group)
        if progress[GROUP] != group:
            progress[GROUP], progress[NEXT] = group, start_count
            _lay(noise, chains, draws.key, group)
            _label_starts(ends, salt, group, sweep.label, np.float32(0))
        while progress[NEXT] < junctions:
            if work > WORK_LIMIT:
                return PAUSED
            end = min(progress[NEXT] + WORK_LIMIT // 8, junctions)
            _relax(chains, noise, salt, sweep, progress[NEXT], end)
            progress[NEXT], work = end, work + 4 * (end - progress[NEXT]) + 1000
            if end == junctions:
                _trace(chains, ends, salt, group, start_count, sweep)
                _label_starts(ends, salt, group, sweep.label, FAR)
        lane, steps = _lane_of(salt, draw), draws.steps[steps_used(draws) :]
        length = _write_steps(chains, sweep.taken[lane, : sweep.length[lane]], steps)
        if length < 0:
            return NEEDS_ROOM
        finish_draw(draws, length, route_cost(space, steps[:length], sweep.goal[lane]), sweep.goal[lane])
    return FINISHED
