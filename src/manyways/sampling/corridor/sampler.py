"""The corridor sampler: each draw is a near-cheapest route under its own smooth random change of costs."""

import numpy as np

from manyways.core.paths import Paths
from manyways.core.simd import LANES
from manyways.results.route import Route
from manyways.results.routes import Group
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.corridor.noise_kernels import GROUPS_PER_CELLS, GROUPS_PER_REGIONS
from manyways.sampling.corridor.reduction import reduced_for
from manyways.sampling.sampler import Request, Sampler
from manyways.search.trip import Leg

_QUICK_JUNCTIONS, _SWEEP_OVERHEAD = 100_000, 400  # the first are swept in about 2 ms
_REACH = 5.0  # times the temperature: more stretch than noise can make up for in any draw

# The correlations are about the highest that were measured: on grids, on road networks, and on thinned rasters.
_LAYOUTS = [
    (Group(LANES * GROUPS_PER_CELLS, 0.007), Group(LANES * GROUPS_PER_REGIONS, correlation))
    for correlation in (0.007, 0.022)
]
_WEB = Group(5 * LANES, 0.1)


def reach_of(shortest: Route, temperature: float, limit: float) -> float:
    """The limit, or a lower cost that no draw reaches, so that a corridor need be no wider."""
    return min(limit, shortest.cost * (1 + _REACH * temperature)) if shortest.cost else 0.0


class CorridorSampler(Sampler):
    """A corridor that has to be thinned gets a new web every so many draws, or its heat would show the web."""

    default_max_stretch = 1.5
    block = LANES

    def __init__(self, request: Request, legs: list[Leg] | None = None) -> None:
        """With `legs` between the request's several starts or goals, draws take turns among those."""
        super().__init__(request)
        self._legs, self._limit = legs, reach_of(request.shortest, request.temperature, request.limit)
        self._graph, self._web = self._laid(0), 0
        self.groups, self.most_threads = _LAYOUTS[request.leg.space.network.lists_arcs], self._graph.most_threads
        self.quick_draws = LANES * _QUICK_JUNCTIONS // (self._graph.junction_count + _SWEEP_OVERHEAD)
        if self._graph.is_thinned:
            self.groups, self.most_threads = (*self.groups, _WEB), 1

    def _laid(self, web: int) -> CorridorGraph:
        """Its trees are grown anew each time, since a query may have many samplers, and trees span the map."""
        leg, shortest, key = self.request.leg, self.request.shortest, self.request.key ^ np.uint64(web << 32)
        with reduced_for(leg) as arcs, Corridor.within(leg, shortest, self._limit, arcs) as corridor:
            return CorridorGraph(corridor, self._limit, self.request.temperature, key, self._legs)

    def draw(self, first: int, count: int) -> Paths:
        if not self._graph.is_thinned:
            return self._graph.draw(first, count)
        parts = []
        for web in range(first // _WEB.size, (first + count - 1) // _WEB.size + 1):
            if web != self._web:
                self._graph, self._web = self._laid(web), web
            begin, end = max(first, web * _WEB.size), min(first + count, (web + 1) * _WEB.size)
            parts.append(self._graph.draw(begin, end - begin))
        return Paths.joined(parts)
