"""The corridor sampler: each draw is a near-cheapest route under its own smooth random change of costs."""

from manyways.core.paths import Paths
from manyways.core.simd import LANES
from manyways.results.route import Route
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.corridor.noise_kernels import GROUPS_PER_CELLS, GROUPS_PER_REGIONS
from manyways.sampling.sampler import Request, Sampler

_QUICK_JUNCTIONS, _SWEEP_OVERHEAD = 100_000, 400  # the first are swept in about 2 ms
_REACH = 5.0  # times the temperature: more stretch than noise can make up for in any draw


def reach_of(shortest: Route, temperature: float, limit: float) -> float:
    """The limit, or a lower cost that no draw reaches, so that a corridor need be no wider."""
    return min(limit, shortest.cost * (1 + _REACH * temperature)) if shortest.cost else 0.0


class CorridorSampler(Sampler):
    default_max_stretch = 1.5
    groups = LANES * GROUPS_PER_CELLS, LANES * GROUPS_PER_REGIONS

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        limit = reach_of(request.shortest, request.temperature, request.limit)
        self._graph = graph = CorridorGraph.of(request.leg, request.shortest, limit, request.temperature, request.key)
        self.block, self.most_threads = LANES, graph.most_threads
        self.quick_draws = LANES * _QUICK_JUNCTIONS // (graph.junction_count + _SWEEP_OVERHEAD)

    def draw(self, first: int, count: int) -> Paths:
        return self._graph.draw(first, count)
