"""Softmax A*: one search for each route."""

import sys
from threading import Event

import numpy as np

from manyways.kernels import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.kernels.softmax import Draws, draw_softmax
from manyways.results.paths import Paths
from manyways.sampling.sampler import Sampler, Stopped
from manyways.search.shortest import find_route

_SPARE_STEPS = 1 << 14


class Softmax(Sampler):
    def draw(self, first: int, count: int, stop: Event) -> Paths:
        request = self.request
        space, (start, goal) = request.shortest.space, request.shortest.indices[[0, -1]].tolist()
        if request.temperature == 0:
            route = find_route(space, start, goal, request.heuristic)
            return Paths.single(route.steps, route.cost, expanded=route.expanded or 0).take(np.zeros(count, int))

        network = space.network
        coldness = min(1.0 / request.temperature, sys.float_info.max)
        draws = Draws(
            key=request.key,
            first=first,
            offsets=np.zeros(count + 1, np.int64),
            steps=np.empty(network.vertex_count + _SPARE_STEPS, np.uint32),
            costs=np.empty(count),
            expanded=np.empty(count, np.int64),
            contenders=np.empty(network.vertex_count, np.uint32),
            random=np.zeros(1, np.uint64),
            counts=np.zeros(3, np.int64),
        )
        frontier, goals = network.borrow_frontier(), network.vertices_of(goal)
        frontier.is_goal[goals] = True
        while True:
            outcome = draw_softmax(network.forward, request.heuristic, frontier, start, coldness, draws, WORK_LIMIT)
            if outcome == FINISHED:
                break
            if stop.is_set():
                raise Stopped
            if outcome == NEEDS_ROOM:
                filled = draws.steps[: draws.offsets.max()]
                steps = np.empty(network.vertex_count + 2 * len(filled), np.uint32)
                steps[: len(filled)] = filled
                draws = draws._replace(steps=steps)
        frontier.is_goal[goals] = False
        network.give_back(frontier)
        steps = draws.steps[: draws.offsets[-1]].copy()
        return Paths(draws.offsets, steps, draws.costs, {"expanded": draws.expanded})
