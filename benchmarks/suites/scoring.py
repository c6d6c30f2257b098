"""The time that choosing by a score takes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, at_most, each_once, timed, versus
from benchmarks.judges import Problems


def run() -> Iterator[Row]:
    graph = maps.load("Chicago Regional")
    trips, weights = maps.trips(graph), graph.costs * np.exp(0.5 * Problems(graph).smooth_field(1))
    choose = partial(mw.optimize, score=lambda route: weights[route.edges].sum(), seed=1)
    each_once(partial(choose, graph.with_costs(graph.costs)), trips)  # loads the kernels: one trip does not use all
    theirs = peers.aequilibrae(graph, trips, "lp", 256)[0] / len(trips)
    ours = each_once(partial(choose, graph), trips)[0]
    yield versus("256 calls, Chicago Regional, score included", ours, "AequilibraE's 256", theirs, 1)
    routes = mw.sample(graph, *trips[-1], 5000, unique=True, seed=1)
    yield at_most("`Routes.scores`, for each route", timed(lambda: routes.scores(lambda _: 1.0))[0] / len(routes), 5e-6)
