"""`Corridor`: all that lies on some route within a limit on cost, from a tree at each end of the trip."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.accessors import count_arcs
from manyways.core.arrays import Array, Floats, Ids, frozen
from manyways.core.frontier import REACHED
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.core.tolerances import SLACK
from manyways.results.route import Route, stretch_of
from manyways.sampling.corridor.links_kernels import (
    DEAD,
    LIVE,
    Links,
    Trees,
    drop_unreached,
    link_visits,
    list_inside,
    place_visits,
    rate_crowding,
    time_visits,
)
from manyways.sampling.corridor.noise import ROUGH, SMOOTH, NoiseModel
from manyways.sampling.corridor.via_kernels import measure_plateaus, write_via_route
from manyways.search.heuristics import make_heuristic, table_heuristic
from manyways.search.tree_kernels import Tree
from manyways.search.trees import tree_to_goal, tree_within
from manyways.search.trip import Leg
from manyways.spaces.graph.graph import Graph

_STAGES = 24
_LEAST_WEIGHT = 1e-3  # of the mean step: free steps feel the noise too


@dataclass(frozen=True)
class Corridor:
    """Both trees are exact within it. They are borrowed from the space, and valid only in the `with` block."""

    leg: Leg
    shortest: Route
    from_start: Tree
    to_goal: Tree

    @classmethod
    @contextmanager
    def within(cls, leg: Leg, shortest: Route, limit: float) -> Iterator["Corridor"]:
        network, limit = leg.space.network, limit if shortest.cost else 0.0
        with (
            tree_within(network, network.forward, leg.starts, make_heuristic(leg.space, leg.goal), limit) as from_start,
            tree_to_goal(leg, limit, table_heuristic(frozen(from_start.cost.view()))) as to_goal,
        ):
            yield cls(leg, shortest, from_start, to_goal)

    def vias(self, max_stretch: float) -> tuple[Ids, Floats, Floats]:
        """Every vertex within a stretch; the cost of its via route; and that of the plateau that ends at it, or 0."""
        network, vertices = self.leg.space.network, self.to_goal.reached[: self.to_goal.counts[REACHED]]
        costs = self.from_start.cost[vertices] + self.to_goal.cost[vertices]
        within = (stretch_of(costs, self.shortest.cost) <= max_stretch) & (costs < np.inf)
        vertices, plateaus = vertices[within], np.empty(within.sum())
        measure_plateaus(network.forward, network.backward, self.from_start, self.to_goal, vertices, plateaus)
        return vertices, costs[within], plateaus

    def via_routes(self, vias: Ids) -> Paths:
        """The cheapest way to each vertex, and then the cheapest way on."""
        steps, costs, network, trees = [], [], self.leg.space.network, (self.from_start, self.to_goal)
        room = np.empty(2 * sum(tree.counts[REACHED] for tree in trees), np.uint32)
        for via in vias.tolist():
            begin, end, cost = write_via_route(network.forward, network.backward, *trees, via, room)
            steps.append(room[begin:end].copy())
            costs.append(cost)
        return Paths.of(steps, costs)

    @property
    def noise_model(self) -> NoiseModel:
        return ROUGH if isinstance(self.leg.space, Graph) else SMOOTH

    def linked(self, limit: float) -> tuple[Links, Ids, Array]:
        """The links of what is within `limit`, the visits that end a route, and each link's level of crowding."""
        leg, shortest, network = self.leg, self.shortest, self.leg.space.network
        # A route that costs just the limit is inside it, however its sum rounds, and still where the trees are exact.
        limit = min(limit * (1 + SLACK / 10), np.finfo(float).max) if shortest.cost else 0.0
        trees = Trees(self.from_start, self.to_goal, limit, leg.start)
        visits, arcs = self._visits_in_order(trees)
        ends = self.from_start.mark[leg.goals[self.from_start.cost[leg.goals] <= limit]]
        alias = np.full(len(visits), DEAD, np.uint32)
        alias[ends] = LIVE
        links = _with_room(np.zeros(len(visits) + 1, np.uint32), None, 2 * arcs // 3 + len(visits) // 2 + 16)
        scale = shortest.cost or 1.0, _LEAST_WEIGHT / len(shortest.steps)
        progress, outcome = np.array([len(visits)]), None
        while outcome != FINISHED:
            outcome = link_visits(network.backward, trees, *scale, visits, alias, links, progress, WORK_LIMIT)
            check_stop()
            if outcome == NEEDS_ROOM:
                links = _with_room(links.first, links, 3 * len(links.source) // 2)
        links = links._replace(first=links.first[: drop_unreached(links, alias) + 1])
        crowding = np.zeros(len(links.source), np.uint8)
        if len(self.noise_model.tolls) > 1 and shortest.cost:
            rate_crowding(network.forward, trees, shortest.cost, links, np.zeros(_STAGES), crowding)
        return links, alias[ends][alias[ends] != DEAD], crowding

    def _visits_in_order(self, trees: Trees) -> tuple[Ids, int]:
        network = self.leg.space.network
        vertices, stack = np.empty((2, self.to_goal.counts[REACHED]), np.uint32)
        count = list_inside(trees, vertices)
        timed = np.empty(2 * count, np.uint64)
        for begin in range(0, count, WORK_LIMIT):
            some = vertices[begin : min(begin + WORK_LIMIT, count)]
            time_visits(network.forward, network.backward, trees, some, timed[2 * begin :], stack)
            check_stop()
        timed.sort()
        visits = timed.astype(np.uint32)
        check_stop()
        place_visits(trees, visits)
        return visits, count_arcs(network.backward, vertices[:count])


def _with_room(first: Ids, old: Links | None, room: int) -> Links:
    columns: list[Array] = [np.empty(room, kind) for kind in (np.uint32, np.uint32, np.float32)]
    if old is not None:
        for column, filled in zip(columns, old[1:], strict=True):
            column[-len(filled) :] = filled
    return Links(first, *columns)
