"""The logit sampler: one search from the goal, then each route in time linear in its length."""

import sys

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.accessors import count_arcs
from manyways.core.arrays import Ids
from manyways.core.frontier import REACHED
from manyways.core.paths import Paths
from manyways.results.route import Route
from manyways.results.routes import Use
from manyways.sampling.logit.kernels import Choices, draw_logit, expect_use, list_choices, order_levels, weigh_choices
from manyways.sampling.logit.loops import without_looping_choices
from manyways.sampling.sampler import DrawBuffer, Request, Sampler
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import tree_to_goal


class Logit(Sampler):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        leg, network = request.leg, request.leg.space.network
        with tree_to_goal(leg, request.shortest.cost, NO_HEURISTIC) as tree:
            order = np.sort(tree.reached[: tree.counts[REACHED]])
            order = order[tree.cost[order] <= tree.cost[leg.start]]
            order = order[np.argsort(tree.cost[order], kind="stable")]
            order_levels(
                network.forward, network.backward, tree, leg.start, order, *np.empty((2, len(order) + 1), np.uint32)
            )
            count, room = int(tree.mark[leg.start]) + 1, count_arcs(network.forward, order)
            choices = Choices(np.zeros(count + 1, np.uint32), *np.empty((2, room), np.uint32), *np.empty((2, room)))
            scale = _usual_step(request.shortest), min(request.temperature, sys.float_info.max)
            for span in _spans(count):
                list_choices(network.forward, tree, order, span, scale, choices)
            level = tree.cost[order[:count]]
        self._choices, self._repeats = choices, list[int]()
        if network.repeats_nodes:
            self._choices, self._repeats = without_looping_choices(leg, request.shortest, choices, order[:count], level)
        log_total = np.empty(len(self._choices.first) - 1)
        for span in _spans(len(log_total)):
            weigh_choices(self._choices, span, log_total)
        self._start = len(log_total) - 1
        if log_total[-1] == -np.inf:  # free cycles were broken so that only loops are left
            self._choices, self._start, self._repeats = _only(request.shortest.steps), len(request.shortest.steps), []

    def draw(self, first: int, count: int) -> Paths:
        leg, buffer, log_probability = (
            self.request.leg,
            DrawBuffer(self.request.key, self.request.shortest, first, count),
            np.empty(count),
        )
        arguments = leg.space.network.forward, self._choices, self._start, leg.goal, log_probability
        buffer.fill(lambda draws: draw_logit(*arguments, draws, WORK_LIMIT))
        return buffer.paths(log_probability=log_probability)

    def expected_use(self) -> Use:
        use = np.zeros(self._choices.first[-1])
        expect_use(self._choices, self._start, np.zeros(self._start + 1), use)
        use[self._repeats] = 0  # heat counts routes, not crossings
        made = np.flatnonzero(use)
        (first, leads_to, step, *_), leg = self._choices, self.request.leg
        onward, heads = leads_to[made], np.full(len(made), leg.goal, np.uint32)
        goes_on = first[onward + 1] > first[onward]
        heads[goes_on] = leg.space.network.nodes_left(step[first[onward[goes_on]]])
        return Use(step[made], heads, use[made])

    @staticmethod
    def when_certain(request: Request) -> tuple[Paths, Use]:
        route = request.shortest
        return Paths.single(route.steps, route.cost, log_probability=0.0), Use(
            route.steps, route.indices[1:], np.ones(len(route.steps))
        )


def _spans(count: int) -> list[tuple[int, int]]:
    return [(begin, min(begin + WORK_LIMIT, count)) for begin in range(0, count, WORK_LIMIT)]


def _only(steps: Ids) -> Choices:
    positions = np.arange(len(steps) + 1, dtype=np.uint32)
    first = np.append(np.uint32(0), positions)
    return Choices(first, positions[:-1], steps[::-1].copy(), np.zeros(len(steps)), np.ones(len(steps)))


def _usual_step(shortest: Route) -> float:
    if shortest.cost:
        return shortest.cost / len(shortest.steps)
    costs = shortest.space.costs
    positive = costs[(costs > 0) & (costs < np.inf)]
    return float(positive.mean()) if len(positive) else 1.0
