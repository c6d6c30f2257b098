"""How near the true optimum we come, on scores for which `judges` can compute it. Nothing here is timed."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any
from unittest.mock import patch

import numpy as np

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree
from benchmarks.judges import Judge, Problems

ROADS = ("Chicago Regional", "Sydney", maps.STREETS)
GRIDS = ("Berlin 256²", "den520d")
RIVAL, DRAWN = "AequilibraE's 256", "drawn"
Outcome = tuple[str, dict[object, float]]  # a score's name, and the regret of each way of searching: inf if it failed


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
            judge, optimum = problems.pose(score, trip)
            best = {way: min(map(judge, routes)) for way, routes in lists.items()}
            best |= {budget: optimized(problems, trip, judge, budget, number) for budget in budgets}
            agree(min(best.values()) >= optimum * (1 - 1e-9), "a route beats the supposed optimum")
            outcomes.append((score, {way: max(found / optimum - 1, 0) for way, found in best.items()}))
    return outcomes


def search(names: tuple[str, ...], *settings: Any) -> Callable[..., np.ndarray]:
    """Gives a way of searching's regret for each trip, on the named scores or on all."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"), ProcessPoolExecutor(2, get_context("spawn")) as pool:
        halves = [pool.submit(outcomes_on, name, *settings, slice(half, None, 2)) for name in names for half in (0, 1)]
        outcomes = [outcome for half in halves for outcome in half.result()]
    return lambda way, *some: np.array([regrets[way] for score, regrets in outcomes if score in (some or [score])])


def optimized(problems: Problems, trip: maps.Trip, judge: Judge, budget: int, seed: int) -> float:
    """With default options, and nothing that is known of the optimum."""
    try:
        return mw.optimize(
            problems.space, *trip, lambda route: judge(problems.of(route)), budget=budget, seed=seed
        ).score
    except mw.NoRouteError:
        return math.inf


def mean(regrets: np.ndarray) -> float:
    return float(regrets[regrets < math.inf].mean())


def shown(regrets: np.ndarray) -> str:
    return f"{mean(regrets):.2%}, failed on {np.isinf(regrets).sum()} of {len(regrets)}"


def against(job: str, ours: np.ndarray, rival: str, theirs: np.ndarray, share: float) -> Row:
    """The ratio is over the trips that both solved, since failing on the hard ones would lower a mean."""
    both = np.isfinite(ours + theirs)
    ratio = mean(ours[both]) / mean(theirs[both])
    met = bool(ratio <= share and np.isinf(ours).sum() <= np.isinf(theirs).sum())
    return Row(
        job, shown(ours), f"{rival}, {shown(theirs)}", f"{ratio:.2f} of it", f"≤ {share:g}, no more failures", met
    )


def run() -> Iterator[Row]:
    of = search(ROADS, Problems.NAMES, (64, 256, 2048), 256)
    for score in Problems.NAMES[:3]:
        yield against(f"Best of 256 draws, {score.replace('_', ' ')}", of(DRAWN, score), RIVAL, of(RIVAL, score), 1)
    for score in Problems.NAMES:
        yield against(f"256 calls, {score.replace('_', ' ')}", of(256, score), RIVAL, of(RIVAL, score), 1)
    yield against("256 calls, all five", of(256), RIVAL, of(RIVAL), 0.25)
    yield against("64 calls, all five", of(64), RIVAL, of(RIVAL), 1)
    yield Row("2,048 calls, all five", shown(of(2048)), "", "", "< 0.2%", mean(of(2048)) < 0.002)
    of = search(GRIDS, Problems.NAMES[:4], (2048,), 2048)
    yield against("2,048 calls on grids, the first four", of(2048), "2,048 draws", of(DRAWN), 0.5)
