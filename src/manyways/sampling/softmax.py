"""Softmax A*: one search for each route."""

import sys
from functools import partial

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.arrays import frozen
from manyways.core.paths import Paths
from manyways.results.trace.recorder import Recorder
from manyways.sampling.sampler import DrawBuffer, Request, Sampler
from manyways.sampling.softmax_kernels import Search, draw_softmax
from manyways.search.classic import find_route, replay_search
from manyways.search.loops import without_needless_loops
from manyways.search.trip import SEVERAL


class Softmax(Sampler):
    def draw(self, first: int, count: int, recorder: Recorder | None = None) -> Paths:
        request, leg = self.request, self.request.leg
        network = leg.space.network
        inverse_temperature = min(1.0 / request.temperature, sys.float_info.max)
        search = Search(
            expanded=np.empty(count, np.int64),
            contenders=np.empty(network.vertex_count, np.uint32),
            random=np.zeros(1, np.uint64),
            counts=np.zeros(2, np.int64),
        )
        buffer = DrawBuffer(request.key, request.shortest, first, count, spare_steps=network.vertex_count)
        frontier = network.borrow_frontier()
        frontier.is_goal[leg.goals] = True
        heuristic = request.heuristic._replace(table=frozen(request.heuristic.table))  # not so after a pickle
        arguments = network.forward, heuristic, frontier, leg.starts, inverse_temperature, search
        if recorder is None:
            buffer.fill(lambda draws: draw_softmax(*arguments, draws, WORK_LIMIT))
        else:
            buffer.fill(lambda draws: recorder.follow("softmax", frontier, partial(draw_softmax, *arguments, draws)))
        frontier.is_goal[leg.goals] = False
        network.give_back(frontier)
        return without_needless_loops(leg, buffer.paths(expanded=search.expanded))

    @staticmethod
    def when_certain(request: Request) -> tuple[Paths, None]:
        found = find_route(request.leg, request.heuristic)
        is_users = len(request.heuristic.table) and request.heuristic.goal != SEVERAL
        route = found if is_users else request.shortest  # which ties with what A* found
        return Paths.single(route.steps, route.cost, route.goal_index, expanded=found.expanded or 0), None


def replay_draw(request: Request, draw: int, recorder: Recorder) -> None:
    recorder.temperature = request.temperature
    if request.temperature and len(request.shortest.steps):
        Softmax(request).draw(draw, 1, recorder)
    else:  # as `when_certain`
        replay_search(request.leg, request.heuristic, "softmax", recorder)
