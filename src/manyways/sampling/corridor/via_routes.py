"""Via routes: the cheapest way to a vertex, then the cheapest way on."""

import numpy as np

from manyways.core.arrays import Ids
from manyways.core.frontier import REACHED
from manyways.core.paths import Paths
from manyways.results.route import stretch_of
from manyways.sampling.corridor.via_kernels import measure_plateaus, write_via_route
from manyways.search.loops import has_needless_loop
from manyways.search.tree_kernels import Tree
from manyways.search.trip import Leg


class ViaRoutes:
    """Those within a stretch, for as long as the two trees are held.

    Attributes:
        vias: Every vertex within the stretch.
        costs, plateaus: The cost of its route, and of the plateau that ends at it, if one does: a part that lies in
            both trees.
    """

    def __init__(self, leg: Leg, trees: tuple[Tree, Tree], optimum: float, max_stretch: float) -> None:
        self._network, self._trees = network, (from_start, to_goal) = leg.space.network, trees
        vertices = to_goal.reached[: to_goal.counts[REACHED]]
        costs = from_start.cost[vertices] + to_goal.cost[vertices]
        within = (stretch_of(costs, optimum) <= max_stretch) & (costs < np.inf)
        self.vias, self.costs, self.plateaus = vertices[within], costs[within], np.empty(within.sum())
        measure_plateaus(network.forward, network.backward, *trees, self.vias, self.plateaus)
        self._room = np.empty(2 * (from_start.counts[REACHED] + to_goal.counts[REACHED]), np.uint32)

    def by_way_of(self, vias: Ids) -> Paths:
        steps, costs, network = [], [], self._network
        for via in vias.tolist():
            begin, end, cost = write_via_route(network.forward, network.backward, *self._trees, via, self._room)
            steps.append(self._room[begin:end].copy())
            costs.append(cost)
        return Paths.of(steps, costs)


def vertices_along(leg: Leg, steps: Ids) -> Ids:
    network = leg.space.network
    return np.append(network.vertices_left(steps), np.uint32(network.last_vertex(steps, leg.goal)))


def is_loop_free(leg: Leg, path: Paths) -> bool:
    vertices = vertices_along(leg, path.steps)
    repeats = len(np.unique(vertices)) < len(vertices) or np.isin(vertices[:-1], leg.goals).any()
    return not (repeats or has_needless_loop(leg, path))
