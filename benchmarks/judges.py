"""Scores whose true optimum can be computed, by means that use none of manyways' searches.

A judge scores a route given as an array of arcs. On a graph an arc is an edge id; on a grid, 8 × cell + direction.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from benchmarks import maps

MOVES = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]

Judge = Callable[[np.ndarray], float]


class Arcs:
    """A space as a plain table of arcs, with seeded random attributes."""

    def __init__(self, space: mw.Space) -> None:
        self.space, self.count = space, math.prod(space.shape)
        xy = maps.flat_xy(space)
        if isinstance(space, mw.Graph):
            self.tail, self.head = (ends.astype(np.int64) for ends in space.edge_ends)
            self.cost, self.usable = space.costs, maps.through_edges(space)
        else:
            self._list_moves(space)
        along = xy[self.head] - xy[self.tail]
        self.heading = np.arctan2(along[:, 1], along[:, 0])
        self.middle = (xy[self.tail] + along / 2 - xy.min(axis=0)) / np.ptp(xy, axis=0).max()
        self.usual = float(np.median(self.cost[self.usable]))

    def _list_moves(self, grid: mw.Grid) -> None:
        free, width = np.pad(grid.costs < np.inf, 1), grid.shape[1]
        rows, cols = np.indices(grid.shape).reshape(2, -1, 1) + 1
        down, across = np.array(MOVES).T
        legal = (
            free[rows, cols] & free[rows + down, cols + across] & free[rows + down, cols] & free[rows, cols + across]
        )
        self.tail = np.arange(self.count).repeat(8)
        self.head = self.tail + np.where(legal, down * width + across, 0).ravel()
        self.cost, self.usable = np.tile(np.hypot(down, across), self.count), np.flatnonzero(legal)

    def of(self, route: mw.Route) -> np.ndarray:
        if route.edges is not None:
            return route.edges
        move = np.diff(route.nodes, axis=0) @ (3, 1) + 4
        return 8 * route.indices[:-1].astype(np.int64) + move - (move > 4)

    def by_ends(self, draw: Callable[[int], np.ndarray]) -> np.ndarray:
        """A random number for each arc. Parallel ones share it, so that the cheapest of them is the best."""
        return draw(len(self.cost))[np.unique(self.tail * self.count + self.head, return_inverse=True)[1]]

    def smooth_field(self, seed: int) -> np.ndarray:
        """Of variance 1, with waves from a fifth to a twentieth of the map."""
        random = np.random.default_rng(seed)
        angle, frequency = random.uniform(0, 2 * np.pi, 24), 2 * np.pi * random.uniform(5, 20, 24)
        waves = self.middle @ (frequency * np.array([np.cos(angle), np.sin(angle)]))
        return np.cos(waves + random.uniform(0, 2 * np.pi, 24)).sum(axis=1) / math.sqrt(12)

    def cheapest(self, weights: np.ndarray, start: int, goal: int) -> np.ndarray:
        arcs = self.usable
        return arcs[_cheapest(self.tail[arcs], self.head[arcs], weights[arcs], self.count, [start], [goal])]


def _cheapest(tails: np.ndarray, heads: np.ndarray, weights: np.ndarray, count: int, starts, goals) -> np.ndarray:
    """The positions of the entries along SciPy's cheapest way. The entries are sorted by tail, and distinct."""
    first = np.searchsorted(tails, np.arange(count + 1)).astype(np.int32)
    matrix = csr_array((weights, heads.astype(np.int32), first), shape=(count, count))
    cost, parents, _ = dijkstra(matrix, indices=starts, min_only=True, return_predecessors=True)
    node, entries = goals[np.argmin(cost[goals])], []
    while (parent := parents[node]) >= 0:
        entries.append(first[parent] + np.flatnonzero(heads[first[parent] : first[parent + 1]] == node)[0])
        node = parent
    return np.array(entries[::-1], np.int64)


class Problems(Arcs):
    """Each method takes two positions and gives a judge with its best route."""

    NAMES = ("turns", "hidden_field", "reliability", "arrival", "resource_limit")

    def pose(self, name: str, trip: maps.Trip) -> tuple[Judge, float]:
        """A score and its optimum."""
        judge, best = getattr(self, name)(*map(self.space.index, trip))
        return judge, judge(best)

    def turns(self, start: int, goal: int) -> tuple[Judge, np.ndarray]:
        """Cost, plus two usual steps for each change of heading over 40°. Solved by a search over pairs of arcs."""
        before, after = self._pairs
        arcs = self.usable
        leaving = np.flatnonzero(self.tail[arcs] == start)
        weights = np.r_[self.cost[arcs[after]] + self._turn_cost(arcs[before], arcs[after]), self.cost[arcs[leaving]]]
        tails, heads = np.r_[before, np.full(len(leaving), len(arcs))], np.r_[after, leaving]
        best = heads[
            _cheapest(tails, heads, weights, len(arcs) + 1, [len(arcs)], np.flatnonzero(self.head[arcs] == goal))
        ]
        return lambda route: self.cost[route].sum() + self._turn_cost(route[:-1], route[1:]).sum(), arcs[best]

    def hidden_field(self, start: int, goal: int) -> tuple[Judge, np.ndarray]:
        """Cost, weighted by a smooth field that the searcher cannot see."""
        weights = self._field_weights
        return lambda route: weights[route].sum(), self.cheapest(weights, start, goal)

    def reliability(self, start: int, goal: int) -> tuple[Judge, np.ndarray]:
        """Mean plus two standard deviations. The best lies on the hull of (mean, variance), searched by slope."""

        def point(route: np.ndarray) -> np.ndarray:
            return np.array([self.cost[route].sum(), self._variance[route].sum()])

        def judge(route: np.ndarray) -> float:
            mean, variance = point(route)
            return mean + 2 * math.sqrt(variance)

        hull = [self.cheapest(weights, start, goal) for weights in (self.cost, self._variance)]
        gaps = [tuple(hull)]
        while gaps:
            quick, steady = gaps.pop()
            (mean, variance), (more_mean, less_variance) = point(quick), point(steady)
            if variance > less_variance and mean + 2 * math.sqrt(less_variance) < min(map(judge, hull)):
                slope = max(more_mean - mean, 0) / (variance - less_variance)
                between = self.cheapest(self.cost + slope * self._variance, start, goal)
                if point(between) @ (1, slope) < (mean + slope * variance) * (1 - 1e-9):
                    hull.append(between)
                    gaps += [(quick, between), (between, steady)]
        return judge, min(hull, key=judge)

    def arrival(self, start: int, goal: int) -> tuple[Judge, np.ndarray]:
        """A rush that peaks halfway through the trip, worse in some districts. Nobody gains by leaving later."""
        peak = 0.7 * self.cost[self.cheapest(self.cost, start, goal)].sum()
        cost, delay, head = self.cost.tolist(), self._delay.tolist(), self.head.tolist()

        def leave(arc: int, now: float) -> float:
            return now + cost[arc] + min(delay[arc], peak) * max(0.0, 1 - abs(now / peak - 1))

        def judge(route: np.ndarray) -> float:
            now = 0.0
            for arc in route.tolist():
                now = leave(arc, now)
            return now

        queue, via = [(0.0, start, -1)], {}
        while goal not in via:
            now, node, arc = heapq.heappop(queue)
            if node not in via:
                via[node] = arc
                for onward in self._leaving[node]:
                    heapq.heappush(queue, (leave(onward, now), head[onward], onward))
        best = [via[goal]]
        while self.tail[best[-1]] != start:
            best.append(via[self.tail[best[-1]]])
        return judge, np.array(best[::-1])

    def resource_limit(self, start: int, goal: int) -> tuple[Judge, np.ndarray]:
        """Cost, with at most 70% of the shortest route's tolls, or as few as a stretch of 1.3 allows.

        Solved on one copy of the map for each number of tolls paid.
        """
        arcs, shortest = self.usable, self.cheapest(self.cost, start, goal)
        for limit in range(int(0.7 * self._toll[shortest].sum()), self._toll[shortest].sum() + 1):
            paid = np.arange(limit + 1)[:, None]
            allowed = paid + self._toll[arcs] <= limit
            tails = (paid * self.count + self.tail[arcs])[allowed]
            heads = ((paid + self._toll[arcs]) * self.count + self.head[arcs])[allowed]
            copied = np.broadcast_to(arcs, allowed.shape)[allowed]
            goals = paid.ravel() * self.count + goal
            best = copied[_cheapest(tails, heads, self.cost[copied], (limit + 1) * self.count, [start], goals)]
            if len(best) and self.cost[best].sum() <= 1.3 * self.cost[shortest].sum():
                break
        return lambda route: self.cost[route].sum() if self._toll[route].sum() <= limit else math.inf, best

    def _turn_cost(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return 2 * self.usual * (np.cos(self.heading[after] - self.heading[before]) < math.cos(math.radians(40)))

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `usable` of every two arcs that follow each other."""
        first = np.searchsorted(self.tail[self.usable], np.arange(self.count + 1))
        begins, counts = first[self.head[self.usable]], np.diff(first)[self.head[self.usable]]
        return np.arange(len(counts)).repeat(counts), np.arange(counts.sum()) + (
            begins - counts.cumsum() + counts
        ).repeat(counts)

    @cached_property
    def _leaving(self) -> dict[int, list[int]]:
        leaving = defaultdict(list)
        for arc, tail in zip(self.usable.tolist(), self.tail[self.usable].tolist(), strict=True):
            leaving[tail].append(arc)
        return leaving

    @cached_property
    def _field_weights(self) -> np.ndarray:
        return self.cost * np.exp(0.5 * self.smooth_field(1))

    @cached_property
    def _variance(self) -> np.ndarray:
        on_grid = isinstance(self.space, mw.Grid)
        unsteadiness = self.smooth_field(2) if on_grid else self.by_ends(np.random.default_rng(2).standard_normal)
        return self.cost * self.usual * np.exp(2 * unsteadiness)

    @cached_property
    def _delay(self) -> np.ndarray:
        return self.cost * np.exp(self.smooth_field(3))

    @cached_property
    def _toll(self) -> np.ndarray:
        return (self.by_ends(np.random.default_rng(4).random) < 0.1).astype(np.int64)
