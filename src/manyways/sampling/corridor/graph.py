"""`CorridorGraph`: a corridor as an acyclic graph, in which one sweep finds the cheapest route for many draws."""

from functools import partial
from typing import Any

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.arrays import Array, Ids
from manyways.core.frontier import NO_STEP
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.results.route import Route
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.noise import make_noise, region_count
from manyways.sampling.corridor.sweep_kernels import GROUP, Lanes, draw_region_factors, relax, trace_lanes
from manyways.sampling.sampler import DrawBuffer
from manyways.search.loops import without_needless_loops
from manyways.search.trip import Leg

LANE_MEMORY = 1 << 30  # bytes, over all threads
_FEWEST_LANES = 4
_VECTOR = 8  # lanes: fewer take as long


class CorridorGraph:
    """It outlives its corridor's trees, and threads may draw from it at once.

    Attributes:
        links, ends: The arcs between its visits, and the visits at which a route may end.
        lanes, most_threads: How many draws one sweep makes, and how many sweeps fit in memory.
    """

    def __init__(self, corridor: Corridor, limit: float, temperature: float, key: np.uint64) -> None:
        self.leg, self.shortest, self.limit, self.key = corridor.leg, corridor.shortest, limit, key
        self.links, self.ends, crowding = corridor.linked(limit)
        keys = self.leg.space.network.noise_keys(self.links.step)
        self._noise = make_noise(corridor.noise_model, self.links, keys, crowding, temperature, key)
        self.visit_count = len(self.links.first) - 1
        affordable = LANE_MEMORY // (np.float32().nbytes * self.visit_count)
        self.lanes = min(GROUP, 1 << max(affordable // 2, _FEWEST_LANES).bit_length() - 1)
        self.most_threads = max(1, affordable // self.lanes)

    @classmethod
    def of(cls, leg: Leg, shortest: Route, limit: float, temperature: float, key: np.uint64) -> "CorridorGraph":
        with Corridor.within(leg, shortest, limit) as corridor:
            return cls(corridor, limit, temperature, key)

    def draw(self, first: int, count: int) -> Paths:
        """Each is the cheapest route under its own random change of costs."""
        buffer, links, noise, leg = DrawBuffer(self.key, self.shortest, first, count), self.links, self._noise, self.leg
        width, visits = min(self.lanes, count + -count % _VECTOR), self.visit_count
        factor, label = (np.empty((rows, width), np.float32) for rows in (region_count(visits), visits))
        label[0] = 0
        done = 0
        while done < count:
            lanes = Lanes(self.key, *divmod(first + done, GROUP), factor, label)
            draw_region_factors(noise, lanes)
            for begin in range(1, visits, WORK_LIMIT // 4):
                check_stop()
                relax(links, noise, lanes, begin, min(begin + WORK_LIMIT // 4, visits))
            done = min(done + min(width, GROUP - lanes.offset), count)
            buffer.fill(partial(trace_lanes, leg.space.network.forward, links, noise, lanes, self.ends, leg.goal, done))
        return without_needless_loops(leg, buffer.paths())

    def steps_and_regions(self) -> tuple[Ids, Array]:
        """The steps in it, and each node's region: a small patch of the corridor, from 1, or 0 outside."""
        links, space, region = self.links, self.leg.space, self._noise.region
        real = links.first[0] + np.flatnonzero(links.step[links.first[0] : links.first[-1]] != NO_STEP)
        by_node = np.zeros(np.prod(space.shape), np.uint16)
        by_node[self.leg.goal] = region[-1] + 1
        by_node[space.network.nodes_left(links.step[real])] = region[links.source[real]] + 1
        return links.step[real], by_node

    def bump_matrix(self) -> Any:
        """The basis of the noise, as a sparse matrix: a row for each bump, largest first, and a column a region."""
        from scipy.sparse import csr_array

        first, region, weight = self._noise.bumps
        return csr_array((weight[: first[-1]], region[: first[-1]] + 1, first))
