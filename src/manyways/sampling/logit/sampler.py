"""The logit sampler: one search from the goal, then each route in time linear in its length."""

import sys

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.accessors import count_arcs
from manyways.core.arrays import Array, Floats, Ids
from manyways.core.frontier import NO_STEP, REACHED
from manyways.core.paths import Paths
from manyways.results.route import Route
from manyways.results.routes import Use
from manyways.sampling.logit.kernels import Choices, draw_logit, expect_use, list_choices, order_levels, weigh_choices
from manyways.sampling.logit.loops import without_looping_choices
from manyways.sampling.sampler import DrawBuffer, Request, Sampler
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import tree_to_goal
from manyways.search.trip import SEVERAL


class Logit(Sampler):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        leg, network = request.leg, request.leg.space.network
        has_choice = leg.start == SEVERAL
        starts: Array = leg.exits()
        first = int(request.shortest.indices[0]) if has_choice else leg.start
        with tree_to_goal(leg, np.inf if has_choice else request.shortest.cost, NO_HEURISTIC) as tree:
            starts = starts[tree.cost[starts] < np.inf]
            order = np.sort(tree.reached[: tree.counts[REACHED]])
            order = order[tree.cost[order] <= tree.cost[starts].max()]
            order = order[np.argsort(tree.cost[order], kind="stable")]
            order_levels(
                network.forward, network.backward, tree, first, order, *np.empty((2, len(order) + 1), np.uint32)
            )
            starts = tree.mark[starts]
            count, room = int(starts.max()) + 1, count_arcs(network.forward, order)
            choices = Choices(np.zeros(count + 1, np.uint32), *np.empty((2, room), np.uint32), *np.empty((2, room)))
            scale = _usual_step(request.shortest), min(request.temperature, sys.float_info.max)
            for span in _spans(count):
                list_choices(network.forward, tree, order, span, scale, choices)
            level = tree.cost[order[:count]]
        self._choices, self._repeats, self._nodes = choices, list[int](), network.nodes_of(order[:count])
        excess = level[starts] - level[starts].min()
        if has_choice:  # no route comes back into the area that it has left
            made = slice(choices.first[-1])
            choices.log_chance[made][np.isin(self._nodes, leg.starts)[choices.leads_to[made]]] = -np.inf
        if network.repeats_nodes:
            self._choices, self._repeats, originals = without_looping_choices(
                leg, request.shortest, choices, order[:count], level, starts
            )
            self._nodes, starts = self._nodes[originals], originals.searchsorted(starts, "right") - 1
        if has_choice:
            with np.errstate(over="ignore"):
                self._choices = _with_super_source(self._choices, starts, -excess / scale[0] / scale[1])
        log_total = np.empty(len(self._choices.first) - 1)
        for span in _spans(len(log_total)):
            weigh_choices(self._choices, span, log_total)
        self._start = len(log_total) - 1
        if log_total[-1] == -np.inf:  # free cycles were broken so that only loops are left
            self._choices, self._start, self._repeats = _only(request.shortest.steps), len(request.shortest.steps), []
            self._nodes = request.shortest.indices[::-1].copy()

    def draw(self, first: int, count: int) -> Paths:
        leg, buffer, log_probability = (
            self.request.leg,
            DrawBuffer(self.request.key, self.request.shortest, first, count),
            np.empty(count),
        )
        arguments = leg.space.network.forward, self._choices, self._start, self._nodes, log_probability
        buffer.fill(lambda draws: draw_logit(*arguments, draws, WORK_LIMIT))
        return buffer.paths(log_probability=log_probability)

    def expected_use(self) -> Use:
        choices, use, visits = self._choices, np.zeros(self._choices.first[-1]), np.zeros(self._start + 1)
        expect_use(choices, self._start, visits, use)
        use[self._repeats] = 0  # heat counts routes, not crossings
        made = np.flatnonzero(use * (choices.step[: len(use)] != NO_STEP))
        ends = np.flatnonzero(visits * (np.diff(choices.first) == 0))
        return Use(
            choices.step[made],
            self._nodes[choices.leads_to[made]],
            use[made],
            self._nodes[ends],
            visits[ends] / visits[ends].sum(),
        )

    @staticmethod
    def when_certain(request: Request) -> tuple[Paths, Use]:
        route = request.shortest
        use = Use(route.steps, route.indices[1:], np.ones(len(route.steps)), route.indices[-1:], np.ones(1))
        return Paths.single(route.steps, route.cost, route.goal_index, log_probability=0.0), use


def _with_super_source(choices: Choices, starts: Array, log_weights: Floats) -> Choices:
    """One more position, whose choices lead to those of the starts."""
    made = choices.first.item(-1)
    olds: list[Array] = list(choices)
    added = starts, np.full(len(starts), NO_STEP), log_weights, log_weights
    columns = (np.append(old[:made], new.astype(old.dtype)) for old, new in zip(olds[1:], added, strict=True))
    return Choices(np.append(choices.first, np.uint32(made + len(starts))), *columns)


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
