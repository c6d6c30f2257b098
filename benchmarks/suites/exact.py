"""Proven best routes and fronts on long road trips, with all set-up included, and turn costs on a grid."""

import heapq
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, duration, extra_memory, figure, timed, versus
from benchmarks.judges import Arcs
from manyways.scores import cost, limit, longest_run, peak, reliable, total, turns

ROADS, TRIPS = ("Chicago Regional", "Sydney"), 24
GRID = "grid = mw.Grid(1 + 9 * np.random.default_rng(0).random((1024, 1024))); ends = (0, 0), (1023, 1023)"


@numba.njit
def plain_search(first, head, price, use, price_left, use_left, start, goal, most, is_front):
    """The textbook search for two criteria: a heap by price plus its tree, and the least use at each vertex."""
    queue, least, found = [(0.0, 0.0, 0.0, start)], np.full(len(first), np.inf), []
    while queue:
        _, used, so_far, tail = heapq.heappop(queue)
        if used >= least[tail] or used + use_left[tail] >= least[goal]:
            continue
        least[tail] = used
        if tail == goal:
            found.append((so_far, used))
            if not is_front:
                break
            continue
        for arc in range(first[tail], first[tail + 1]):
            onward, more, dearer = np.int64(head[arc]), used + use[arc], so_far + price[arc]
            if more < least[onward] and more + use_left[onward] <= min(most, least[goal]):
                heapq.heappush(queue, (dearer + price_left[onward], more, dearer, onward))
    return found


class Road:
    """`busy` is an edge's cost, times a factor that is partly that of its district and partly its own."""

    def __init__(self, name: str) -> None:
        self.graph = graph = maps.load(name)
        self.trips, arcs = maps.trips(graph, 3 * TRIPS)[2 * TRIPS :], Arcs(graph)
        self.level = np.exp(0.7 * arcs.smooth_field(1) + 0.5 * arcs.by_ends(np.random.default_rng(1).standard_normal))
        self.busy, self.usual, self.prices = graph.costs * self.level, arcs.usual, maps.as_scipy(graph)
        self.uses = csr_array((self.busy[arcs.usable], self.prices.indices, self.prices.indptr), self.prices.shape)
        self.backward = self.prices.T.tocsr(), self.uses.T.tocsr()

    def ceiling(self, trip: maps.Trip) -> float:
        """5% above the least that can be had."""
        return 1.05 * dijkstra(self.uses, indices=self.graph.index(trip[0]))[self.graph.index(trip[1])]

    def plainly(self, trip: maps.Trip, most: float = math.inf) -> list[tuple[float, float]]:
        start, goal = map(self.graph.index, trip)
        trees = (dijkstra(matrix, indices=goal) for matrix in self.backward)
        arcs = self.prices.indptr, self.prices.indices, self.prices.data, self.uses.data
        return plain_search(*arcs, *trees, start, goal, most, most == math.inf)

    def median(self, work: Callable[..., Any], *columns: Any) -> tuple[float, list[Any]]:
        runs = [timed(lambda row=row: work(*row)) for row in zip(self.trips, *columns, strict=True)]
        return float(np.median([seconds for seconds, _ in runs])), [result for _, result in runs]


def with_highs(road: Road, trip: maps.Trip, most: float) -> tuple[float, float]:
    """Seconds and cost of the flow model, on the arcs that two SciPy trees leave within the limit."""
    (start, goal), arcs, began = map(road.graph.index, trip), road.prices.tocoo(), time.perf_counter()
    through = dijkstra(road.uses, indices=start)[arcs.row] + dijkstra(road.backward[1], indices=goal)[arcs.col]
    kept = np.flatnonzero(through + road.uses.data <= most)
    nodes, ends = np.unique(np.r_[arcs.row[kept], arcs.col[kept]], return_inverse=True)
    flows = csr_array((np.repeat([1, -1], len(kept)), (ends, np.tile(np.arange(len(kept)), 2))))
    supply = (nodes == start) * 1 - (nodes == goal)
    rules = LinearConstraint(flows, supply, supply), LinearConstraint(road.uses.data[kept], ub=most)
    found = milp(arcs.data[kept], integrality=1, bounds=(0, 1), constraints=rules, options={"mip_rel_gap": 0})
    return time.perf_counter() - began, found.fun


def on_road(name: str) -> Iterator[Row]:
    road = Road(name)
    graph, busy = road.graph, total(road.busy)
    tree = road.median(lambda trip: dijkstra(road.prices, indices=graph.index(trip[0])))[0]
    ceilings, sizes = list(map(road.ceiling, road.trips)), [mw.shortest(graph, *trip).cost for trip in road.trips]
    sun, spread = road.level > 1, np.sqrt(road.busy * road.usual)
    runs = [0.6 * longest_run(sun)(mw.shortest(graph, *trip)) for trip in road.trips]
    runs = [
        max(own, 1.05 * mw.optimize(graph, *trip, longest_run(sun)).score)
        for own, trip in zip(runs, road.trips, strict=True)
    ]
    formulas: dict[str, tuple[list[Any], float | None]] = {
        "cost + 2 * total": ([cost + 2 * busy] * TRIPS, 3),
        "cost + w * turns": ([cost + 2 * road.usual * turns] * TRIPS, 3),
        "cost + w * peak": ([cost + size / 20 * peak(road.level) for size in sizes], 3),
        "cost + limit(total)": ([cost + limit(busy, most) for most in ceilings], 3),
        "reliable": ([reliable(spread)] * TRIPS, None),
        "cost + limit(longest_run)": ([cost + limit(longest_run(sun), most) for most in runs], None),
    }
    results = {}
    for job, (scores, target) in formulas.items():
        seconds, choices = results[job] = road.median(lambda trip, score: mw.optimize(graph, *trip, score), scores)
        result = f"{figure(seconds / tree)} trees; {sum(choice.proven for choice in choices)} of {TRIPS} proven"
        wanted, met = ("", None) if target is None else (f"≤ {target} trees", seconds <= target * tree)
        yield Row(f"`{job}`, {name}", duration(seconds), f"a SciPy tree: {duration(tree)}", result, wanted, met)

    seconds, choices = results["cost + limit(total)"]
    plain, found = road.median(road.plainly, ceilings)
    agree(np.allclose([choice.score for choice in choices], [own[0][0] for own in found], rtol=1e-9), "one limit")
    yield versus(f"One limit, {name}", seconds, "plain compiled search", plain, None)
    theirs = np.array([with_highs(road, *row) for row in zip(road.trips, ceilings, strict=True)])
    agree(np.allclose([choice.score for choice in choices], theirs[:, 1], rtol=1e-4), "HiGHS")
    yield versus(f"One limit, {name}", seconds, "HiGHS", float(np.median(theirs[:, 0])), 20)

    seconds, fronts = road.median(lambda trip: mw.pareto(graph, *trip, cost, busy))
    plain, found = road.median(road.plainly)
    for front, points in zip(fronts, found, strict=True):
        ours, theirs = np.column_stack([front.costs, front.scores(busy)]), np.array(points)
        for one, other in ((ours, theirs), (theirs, ours)):
            agree(bool(np.all(np.all(one[:, None] <= other * (1 + 1e-9), axis=2).any(axis=0))), "a front")
    job = f"A whole front of about {np.median(list(map(len, fronts))):.0f} routes, {name}"
    yield versus(job, seconds, "plain compiled search", plain, 2)


def run() -> Iterator[Row]:
    for name in ROADS:
        yield from on_road(name)
    made: dict[str, Any] = {"mw": mw, "np": np}
    exec(GRID, made)
    grid, ends = made["grid"], made["ends"]
    plain, seconds = (
        timed(lambda: mw.shortest(grid, *ends))[0],
        timed(lambda: mw.optimize(grid, *ends, cost + 3 * turns))[0],
    )
    job = "`cost + 3 * turns` across a weighted 1,024² grid"
    beside, result = f"`shortest`: {duration(plain)}", f"{figure(seconds / plain)} times as long"
    yield Row(job, duration(seconds), beside, result, "≤ 10 times", seconds <= 10 * plain)
    warm = "formula = mw.scores.parse('cost + 3*turns'); mw.optimize(mw.Grid(np.eye(40) + 2), (0, 0), (9, 5), formula)"
    memory = extra_memory(f"{warm}\n{GRID}", "mw.optimize(grid, *ends, formula)")
    yield at_most("The same, memory", memory, 500e6, lambda size: f"{size / 1e6:,.0f} MB")
