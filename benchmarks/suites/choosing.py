"""How near the true optimum we come, on scores for which `judges` can compute it."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any
from unittest.mock import patch

import numpy as np

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, at_most, each_once, timed, versus
from benchmarks.judges import Problem, Problems, regret

ROADS = ("Chicago Regional", "Sydney", maps.STREETS)
GRIDS = ("Berlin 256²", "den520d")
RIVAL, DRAWN = "AequilibraE's 256", "drawn"
Outcome = tuple[str, float, dict[object, float]]  # a score's name, its optimum, and the best by each way of searching


def outcomes_on(
    name: str, scores: tuple[str, ...], budgets: tuple[int, ...], draws: int, share: slice
) -> list[Outcome]:
    space, outcomes = maps.load(name), []
    trips, problems = maps.trips(space), Problems(space)
    rivals = peers.aequilibrae(space, trips, "lp", 256)[1] if isinstance(space, mw.Graph) else None
    for number, trip in list(enumerate(trips))[share]:
        lists = {DRAWN: list(map(problems.of, mw.sample(space, *trip, draws, unique=True, seed=number)))}
        lists |= {RIVAL: rivals[number]} if rivals else {}
        for score in scores:
            problem = problems.pose(score, trip)
            best = {way: min(map(problem[0], routes)) for way, routes in lists.items()}
            best |= {budget: optimized(problems, trip, problem, budget, number) for budget in budgets}
            outcomes.append((score, problem[1], best))
    return outcomes


def search(names: tuple[str, ...], *settings: Any) -> Callable[..., tuple[float, int]]:
    """Gives the regret of a way of searching, on the named scores or on all. Nothing here is timed."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"), ProcessPoolExecutor(2, get_context("spawn")) as pool:
        halves = [pool.submit(outcomes_on, name, *settings, slice(half, None, 2)) for name in names for half in (0, 1)]
        outcomes = [outcome for half in halves for outcome in half.result()]
    return lambda way, *some: regret(
        [(best[way], optimum) for score, optimum, best in outcomes if score in (some or [score])]
    )


def optimized(problems: Problems, trip: maps.Trip, problem: Problem, budget: int, seed: int) -> float:
    judge, _, stretch = problem
    options = {"budget": budget, "max_stretch": max(1.5, 1.01 * stretch), "seed": seed}
    try:
        return mw.optimize(problems.space, *trip, lambda route: judge(problems.of(route)), **options).score
    except mw.NoRouteError:
        return math.inf


def shown(result: tuple[float, int]) -> str:
    return f"{result[0]:.2%}" + (f", and {result[1]} with none feasible" if result[1] else "")


def against(job: str, ours: tuple[float, int], rival: str, theirs: tuple[float, int], share: float) -> Row:
    ratio = ours[0] / theirs[0]
    return Row(job, shown(ours), f"{rival}, {shown(theirs)}", f"{ratio:.2f} of it", f"≤ {share:g}", ratio <= share)


def regrets() -> Iterator[Row]:
    of = search(ROADS, Problems.NAMES, (64, 256, 2048), 256)
    for score in Problems.NAMES[:3]:
        yield against(f"Best of 256 draws, {score.replace('_', ' ')}", of(DRAWN, score), RIVAL, of(RIVAL, score), 1)
    for score in Problems.NAMES:
        yield against(f"256 calls, {score.replace('_', ' ')}", of(256, score), RIVAL, of(RIVAL, score), 1)
    yield against("256 calls, all five", of(256), RIVAL, of(RIVAL), 0.25)
    yield against("64 calls, all five", of(64), RIVAL, of(RIVAL), 1)
    yield Row("2,048 calls, all five", shown(of(2048)), "", "", "< 0.2%", of(2048)[0] < 0.002)
    of = search(GRIDS, Problems.NAMES[:4], (2048,), 2048)
    yield against("2,048 calls on grids, the first four", of(2048), "2,048 draws", of(DRAWN), 0.5)


def own_time() -> Iterator[Row]:
    graph = maps.load("Chicago Regional")
    trips, weights = maps.trips(graph), graph.costs * np.exp(0.5 * Problems(graph).smooth_field(1))
    choose = partial(mw.optimize, graph, score=lambda route: weights[route.edges].sum(), seed=1)
    choose(*trips[0])
    theirs = peers.aequilibrae(graph, trips, "lp", 256)[0] / len(trips)
    yield versus("256 calls, Chicago Regional, score included", each_once(choose, trips)[0], RIVAL, theirs, 1)
    routes = mw.sample(graph, *trips[-1], 5000, unique=True, seed=1)
    yield at_most("`Routes.scores`, for each route", timed(lambda: routes.scores(lambda _: 1.0))[0] / len(routes), 5e-6)


def run() -> Iterator[Row]:
    yield from own_time()
    yield from regrets()
