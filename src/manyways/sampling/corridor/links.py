"""Build the acyclic graph of a corridor, in pieces short enough for Ctrl-C."""

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.accessors import count_arcs
from manyways.core.arrays import Array, Ids
from manyways.core.frontier import REACHED
from manyways.core.threads import check_stop
from manyways.results.route import Route
from manyways.sampling.corridor import links_kernels as graph
from manyways.sampling.corridor.links_kernels import DEAD, LIVE, Corridor, Links
from manyways.search.trees import both_trees
from manyways.search.trip import Leg
from manyways.spaces.graph.graph import Graph

_STAGES = 24
_TIES = 1 + 1e-10  # a route as dear as the limit is inside it, however its sum rounds
_LEAST_WEIGHT = 1e-3  # of the mean step: free steps feel the noise too


def link_corridor(leg: Leg, shortest: Route, limit: float) -> tuple[Links, Array, Ids]:
    """The links among all that lies on a route costing `limit` or less, and the visits at which a route may end."""
    backward = leg.space.network.backward
    with both_trees(leg, limit) as trees:
        corridor = Corridor(*trees, min(limit * _TIES, np.finfo(float).max), leg.start)
        visits, arcs = _visits_in_order(leg, corridor)
        goals = leg.goals[corridor.from_start.cost[leg.goals] <= corridor.limit]
        ends = corridor.from_start.mark[goals]
        alias = np.full(len(visits), DEAD, np.uint32)
        alias[ends] = LIVE
        links = _with_room(np.zeros(len(visits) + 1, np.uint32), None, 2 * arcs // 3 + len(visits) // 2 + 16)
        scale = shortest.cost or 1.0, _LEAST_WEIGHT / len(shortest.steps)
        progress, outcome = np.array([len(visits)]), None
        while outcome != FINISHED:
            outcome = graph.link_visits(backward, corridor, *scale, visits, alias, links, progress, WORK_LIMIT)
            check_stop()
            if outcome == NEEDS_ROOM:
                links = _with_room(links.first, links, 3 * len(links.source) // 2)
        links = links._replace(first=links.first[: graph.drop_unreached(links, alias) + 1])
        crowding = np.zeros(len(links.source), np.uint8)
        if isinstance(leg.space, Graph) and shortest.cost:
            graph.rate_crowding(leg.space.network.forward, corridor, shortest.cost, links, np.zeros(_STAGES), crowding)
    return links, crowding, alias[ends][alias[ends] != DEAD]


def _visits_in_order(leg: Leg, corridor: Corridor) -> tuple[Ids, int]:
    network = leg.space.network
    vertices, stack = np.empty((2, corridor.to_goal.counts[REACHED]), np.uint32)
    count = graph.list_inside(corridor, vertices)
    timed = np.empty(2 * count, np.uint64)
    for begin in range(0, count, WORK_LIMIT):
        some = vertices[begin : min(begin + WORK_LIMIT, count)]
        graph.time_visits(network.forward, network.backward, corridor, some, timed[2 * begin :], stack)
    timed.sort()
    visits = timed.astype(np.uint32)
    graph.place_visits(corridor, visits)
    return visits, count_arcs(network.backward, vertices[:count])


def _with_room(first: Ids, old: Links | None, room: int) -> Links:
    columns: list[Array] = [np.empty(room, kind) for kind in (np.uint32, np.uint32, np.float32)]
    if old is not None:
        for column, filled in zip(columns, old[1:], strict=True):
            column[-len(filled) :] = filled
    return Links(first, *columns)
