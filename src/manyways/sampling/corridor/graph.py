"""`CorridorGraph`: a corridor as an acyclic graph, in which one sweep finds the cheapest route for many draws."""

from functools import partial

import numpy as np

from manyways.core.arrays import Ids
from manyways.core.paths import Paths
from manyways.core.simd import LANES, TAGS
from manyways.results.route import Route
from manyways.sampling.corridor.chain_kernels import (
    CHAINS,
    DEPTH,
    JUNCTIONS,
    SLOTS,
    Chains,
    contract,
    share_slots,
)
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.links_kernels import DEAD
from manyways.sampling.corridor.noise import Noise, noise_for
from manyways.sampling.corridor.sweep_kernels import FAR, Ends, Sweep, draw_groups
from manyways.sampling.sampler import DrawBuffer
from manyways.search.loops import without_needless_loops
from manyways.search.trip import Leg

SWEEP_MEMORY = 1 << 30  # bytes, over all threads


class CorridorGraph:
    """It outlives its corridor's trees, and threads may draw from it at once.

    Attributes:
        links, starts, ends: The arcs between its visits, and the visits at which a route may begin and end.
        goals: The node of each of the `ends`.
        is_thinned: Whether it is only a web of paths, which `key` has picked.
        most_threads: How many sweeps fit in memory.
    """

    def __init__(
        self, corridor: Corridor, limit: float, temperature: float, key: np.uint64, legs: list[Leg] | None = None
    ) -> None:
        """Of several starts or goals, a draw takes the best. With `legs` between them, draws take turns among those."""
        self.leg, self.shortest, self.limit, self.key = corridor.leg, corridor.shortest, limit, key
        self._legs = legs or [self.leg]
        self.links, trees, starts, ends, inside = corridor.linked(limit, int(key), in_turn=legs is not None)
        self.is_thinned = len(trees.kept) > 0
        self.starts, self.ends = starts, ends[ends != DEAD]
        self.goals = self.leg.space.network.nodes_of(self.leg.goals[ends != DEAD])
        self._start_count = len(starts)
        junctions = self.ends.copy()
        self._chains = chains = self._contracted(starts, junctions, corridor.arcs.inner)
        self.junction_count = len(chains.slot)
        self._new_noise = noise_for(self.shortest, corridor.arcs.forward, trees, chains, inside, temperature)
        self._ends_by_leg = self._by_leg(junctions) if legs else self._to_any(junctions)
        self._idle: list[tuple[Noise, Sweep]] = []
        self.most_threads = max(1, SWEEP_MEMORY // (LANES * (self.junction_count + 4 * chains.counts.item(SLOTS))))

    @classmethod
    def of(cls, leg: Leg, shortest: Route, limit: float, temperature: float, key: np.uint64) -> "CorridorGraph":
        with Corridor.within(leg, shortest, limit) as corridor:
            return cls(corridor, limit, temperature, key)

    def draw(self, first: int, count: int) -> Paths:
        """Each is the cheapest route under its own random change of costs."""
        buffer, arrays = DrawBuffer(self.key, self.shortest, first, count), self.leg.space.network.forward
        try:
            noise, sweep = self._idle.pop()
        except IndexError:
            noise, sweep = self._new_noise(), self._new_sweep()
        buffer.fill(partial(draw_groups, arrays, self._chains, self._ends_by_leg, self._start_count, noise, sweep))
        self._idle.append((noise, sweep))
        paths, legs = buffer.paths(), self._legs
        if len(legs) == 1 or not self.leg.space.network.repeats_nodes:
            return without_needless_loops(legs[0], paths)
        each = (
            without_needless_loops(legs[(first + at) % len(legs)], paths.take(np.array([at]))) for at in range(count)
        )
        return Paths.joined(list(each))

    def _contracted(self, starts: Ids, ends: Ids, inner: Ids) -> Chains:
        links, visits = self.links, len(self.links.first) - 1
        count = links.first.item(-1) - links.first.item(0) + len(starts)
        room, most = count + count // (TAGS - 1) + 2, visits + len(starts) + count // (TAGS - 1) + 2
        source, source_slot, key, first_step, steps = np.empty((5, room), np.uint32)
        first, slot, place, free = np.empty((4, most), np.uint32)
        weight, level, counts = np.empty(room, np.float32), np.empty(room, np.uint8), np.zeros(4, np.int64)
        rest = weight, key, level, first_step, steps, counts, self.leg.space.network.step_count, inner
        chains = Chains(first, slot, place, source, source_slot, *rest)
        contract(links, starts, ends, chains, np.zeros(visits, np.uint32), np.zeros(visits, np.float32))
        junctions = counts.item(JUNCTIONS)
        chains = Chains(
            first[: junctions + 1], slot[:junctions], place, source[: counts.item(CHAINS)], source_slot, *rest
        )
        share_slots(chains, len(starts), ends, free, np.zeros(junctions, np.uint32))
        return chains

    def _to_any(self, junctions: Ids) -> Ends:
        first, last = np.array([[0], [len(junctions)]])
        return Ends(np.zeros(1, np.uint32), self._start_count, first, last, junctions, self.goals)

    def _by_leg(self, junctions: Ids) -> Ends:
        starts, nodes = np.array([(leg.start, leg.goal) for leg in self._legs], np.uint32).T.copy()
        owners = self.goals
        order = owners.argsort(kind="stable")
        first, last = owners[order].searchsorted(nodes), owners[order].searchsorted(nodes, "right")
        return Ends(
            self.leg.starts.searchsorted(starts).astype(np.uint32), 1, first, last, junctions[order], owners[order]
        )

    def _new_sweep(self) -> Sweep:
        counts = self._chains.counts
        label = np.empty((counts.item(SLOTS), LANES), np.float32)
        label[: self._start_count] = FAR
        return Sweep(
            label,
            np.empty((self.junction_count, LANES), np.uint8),
            np.empty((LANES, counts.item(DEPTH) + 1), np.uint32),
            np.empty(LANES, np.uint32),
            np.empty(LANES, np.uint32),
            np.empty(LANES, np.uint32),
            np.array([-1, 0]),
        )
