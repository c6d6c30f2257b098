"""On public maps, proven answers equal those of SciPy and of a plain label search."""

import heapq
import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from manyways.scores import climb, cost, limit, longest_run, peak, reliable, total

MAPS = ["tntp/Anaheim_net.tntp", "tntp/ChicagoSketch_net.tntp", "dimacs/rome99.gr", "movingai/dao/den312d.map"]


class Arcs:
    """Each has the edge or the cell that it enters as its item."""

    def __init__(self, space):
        random = np.random.default_rng(0)
        if isinstance(space, mw.Graph):
            (self.tail, self.head), self.cost, self.item = space.edge_ends, space.costs, np.arange(len(space.costs))
            usable = ~np.isin(np.arange(space.shape[0]), [space.index(zone) for zone in space.zones])
        else:
            usable = space.costs.ravel() < math.inf
            rows = [
                (at, space.index(to), own)
                for at in np.flatnonzero(usable)
                for to, own in space.neighbors(space.place_at(at))
            ]
            self.tail, self.head, self.cost = map(np.array, zip(*rows, strict=True))
            self.item = self.head
        kept = usable[self.tail] & usable[self.head]
        self.tail, self.head, self.cost, self.item = (own[kept] for own in (self.tail, self.head, self.cost, self.item))
        self.space, self.count = space, len(usable)
        self.toll = random.integers(0, 10, space.costs.shape).astype(float)
        self.height = random.random(space.costs.shape)
        ends = random.choice(np.flatnonzero(usable), (12, 2)).tolist()
        self.trips = [(a, b) for a, b in ends if a != b and self.to(b, self.cost)[a] < math.inf][:4]

    def to(self, goal, weights):
        order = np.lexsort((weights, self.tail, self.head))
        order = order[weights[order] < math.inf]
        order = order[
            np.unique(self.head[order].astype(np.int64) * self.count + self.tail[order], return_index=True)[1]
        ]
        return dijkstra(
            csr_array((weights[order], (self.head[order], self.tail[order])), (self.count,) * 2), indices=goal
        )

    def first(self, values, start):
        return values.take(start) if isinstance(self.space, mw.Grid) else 0.0

    def front(self, start, goal, values):
        uses, left = values.take(self.item), self.to(goal, self.cost)
        leaving = [[] for _ in range(self.count)]
        for tail, *rest in zip(*(own.tolist() for own in (self.tail, self.head, self.cost, uses)), strict=True):
            leaving[tail].append(rest)
        queue, least, points = [(0.0, self.first(values, start), 0.0, start)], [math.inf] * self.count, []
        while queue:
            _, used, so_far, at = heapq.heappop(queue)
            if used < min(least[at], least[goal]):
                least[at] = used
                points += [(so_far, used)] * (at == goal)
                for head, price, use in leaving[at]:
                    heapq.heappush(queue, (round(so_far + price + left[head], 7), used + use, so_far + price, head))
        return np.array(points)


@pytest.fixture(scope="module", params=MAPS)
def arcs(request, data):
    return Arcs(mw.read(data / request.param))


def proven(arcs, trip, score):
    choice = mw.optimize(arcs.space, *map(arcs.space.place_at, trip), score)
    assert choice.proven
    return pytest.approx(choice.score, rel=1e-9)


def test_fronts_and_every_limit_along_them(arcs):
    for trip in arcs.trips:
        points = arcs.front(*trip, arcs.toll)
        front = mw.pareto(arcs.space, *map(arcs.space.place_at, trip), cost, total(arcs.toll))
        assert np.column_stack([front.costs, front.scores(total(arcs.toll))]) == pytest.approx(points, rel=1e-9)
        for least, used in points[:: len(points) // 4 + 1].tolist() + points[-1:].tolist():
            assert least == proven(arcs, trip, cost + limit(total(arcs.toll), used))
        with pytest.raises(mw.NoRouteError, match=f"can be had is {points[-1, 1]:g}"):
            proven(arcs, trip, cost + limit(total(arcs.toll), points[-1, 1] - 1))
        assert (points[:, 0] + 2 * np.sqrt(points[:, 1])).min() == proven(arcs, trip, reliable(np.sqrt(arcs.toll)))


def test_peaks(arcs):
    for start, goal in arcs.trips:
        levels = np.arange(arcs.first(arcs.toll, start), 10)
        least = [arcs.to(goal, np.where(arcs.toll.take(arcs.item) <= at, arcs.cost, math.inf))[start] for at in levels]
        weight = least[-1] / 10
        assert (least + weight * levels).min() == proven(arcs, (start, goal), cost + weight * peak(arcs.toll))
        assert levels[np.isfinite(least)][0] == proven(arcs, (start, goal), peak(arcs.toll))


def test_a_limit_on_a_run_that_some_route_meets_is_met(arcs):
    for trip in arcs.trips:
        ends, run = list(map(arcs.space.place_at, trip)), longest_run(arcs.height, above=0.3)
        drawn = mw.sample(arcs.space, *ends, 256, seed=1)
        score = cost + limit(run, drawn.scores(run).min())
        choice = mw.optimize(arcs.space, *ends, score)
        assert choice.proven and choice.score <= drawn.scores(score).min() * (1 + 1e-9)
        assert len(set(choice.route.indices.tolist())) == len(choice.route.indices)


def test_climbing(data):
    arcs = Arcs(mw.read(data / MAPS[-1]))
    rises = (arcs.height.take(arcs.head) - arcs.height.take(arcs.tail)).clip(min=0)
    for start, goal in arcs.trips:
        assert arcs.to(goal, arcs.cost + 5 * rises)[start] == proven(arcs, (start, goal), cost + 5 * climb(arcs.height))
