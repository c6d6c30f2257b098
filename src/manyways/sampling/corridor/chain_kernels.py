"""A corridor's links, made ready for sweeps: chains are contracted, and labels share memory as registers do."""

from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Ids, Ints
from manyways.core.compiler import helper, quick_kernel
from manyways.core.frontier import NO_STEP
from manyways.core.simd import TAGS
from manyways.sampling.corridor.links_kernels import Links

JUNCTIONS, CHAINS, SLOTS, DEPTH = range(4)
_INNER = _NO_SLOT = 0xFFFFFFFF
_NEVER = 1e24
_LONGEST = 0.02  # of the shortest route: a chain feels the noise at one place only


class Chains(NamedTuple):
    """The chains into junction j are `first[j]` up to `first[j + 1]`: at most TAGS, with any free one first.

    The first junctions are the starts, and have none.
    """

    first: Ids
    slot: Ids  # by junction, the row that holds its labels until they have been used
    place: Ids  # by junction: its vertex, until the noise makes of it what it needs
    source: Ids
    source_slot: Ids
    weight: Array  # float32
    key: Ids  # chains with one key share their own factors
    level: Array  # uint8: from which table those come
    first_step: Ids
    steps: Ids  # each chain's, last first
    counts: Ints  # JUNCTIONS, CHAINS, SLOTS, and the DEPTH that no route's chains exceed
    first_shortcut: int  # steps from this on are shortcuts, whose own steps are in `inner`: see `reduction_kernels`
    inner: Ids


@helper
def _add_free(chains: Chains, count: int, source: Any) -> int:
    chains.source[count], chains.weight[count] = source, 0.0
    chains.first_step[count + 1] = chains.first_step[count]
    return count + 1


@quick_kernel
def contract(links: Links, starts: Ids, ends: Ids, chains: Chains, junction: Ids, so_far: Array) -> None:
    """`starts` and `ends` are visits, and `ends` become junctions. `junction` and `so_far` are by visit, and 0."""
    for source in links.source[links.first[0] : links.first[-1]]:
        junction[source] += 1  # for now, its ways out
    for visit in ends:
        junction[visit] = 2
    for start in range(len(starts)):
        junction[starts[start]], so_far[starts[start]] = 2, -1 - start
        chains.place[start] = links.vertex[starts[start]]
    junctions, count, written = len(starts), 0, np.uint32(0)
    chains.first[: junctions + 1] = chains.first_step[0] = 0
    for visit in range(len(junction)):
        begin, end = links.first[visit], links.first[visit + 1]
        if end == begin + 1 and junction[visit] == 1:
            source = links.source[begin]
            so_far[visit] = links.weight[begin] + (so_far[source] if junction[source] == _INNER else 0.0)
            if so_far[visit] < _LONGEST:
                junction[visit] = _INNER
                continue
        if so_far[visit] < 0:
            count = _add_free(chains, count, int(-1 - so_far[visit]))
        elif begin == end:  # the first visit need not be a start, if there are several
            count = _add_free(chains, count, 0)
            chains.weight[count - 1] = _NEVER
        for last in range(begin, end):
            if count - chains.first[junctions] == TAGS:
                chains.place[junctions] = links.vertex[visit]
                junctions += 1
                chains.first[junctions] = count
                count = _add_free(chains, count, junctions - 1)
            link, weight = np.uint32(last), np.float32(0)
            while True:
                chains.steps[written] = links.step[link]
                written += np.uint32(links.step[link] != NO_STEP)
                weight += links.weight[link]
                if junction[links.source[link]] != _INNER:
                    break
                link = links.first[links.source[link]]
            chains.source[count], chains.weight[count] = junction[links.source[link]], weight
            count += 1
            chains.first_step[count] = written
        junction[visit], chains.place[junctions] = junctions, links.vertex[visit]
        junctions += 1
        chains.first[junctions] = count
    for position in range(len(ends)):
        ends[position] = junction[ends[position]]
    chains.counts[JUNCTIONS], chains.counts[CHAINS] = junctions, count


@quick_kernel
def share_slots(chains: Chains, start_count: int, ends: Ids, free: Ids, depth: Ids) -> None:
    """From the last junction back: a slot is taken at a label's last use, and freed where the label is made.

    Starts and ends keep theirs. `free` and `depth` are by junction, and `depth` is 0.
    """
    chains.slot[:] = _NO_SLOT
    slots, spare, deepest = start_count + 1, 0, np.uint32(0)  # the one after the starts' is for labels that go unused
    for start in range(start_count):
        chains.slot[start] = start
    for end in ends:
        chains.slot[end], slots = slots, slots + 1
    kept = slots
    for junction in range(len(chains.slot) - 1, start_count - 1, -1):
        if chains.slot[junction] == _NO_SLOT:
            chains.slot[junction] = start_count
        free[spare] = chains.slot[junction]
        spare += chains.slot[junction] >= kept
        onward = depth[junction] + np.uint32(1)
        deepest = max(deepest, onward)
        for chain in range(chains.first[junction], chains.first[junction + 1]):
            source = chains.source[chain]
            if chains.slot[source] == _NO_SLOT:
                chains.slot[source] = free[spare - 1] if spare else slots
                slots, spare = slots + (spare == 0), max(spare - 1, 0)
            chains.source_slot[chain], depth[source] = chains.slot[source], max(depth[source], onward)
    chains.counts[SLOTS], chains.counts[DEPTH] = slots, deepest
