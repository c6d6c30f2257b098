"""`batch`. Times are by the clock."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from distributed import Client, LocalCluster

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree, duration, extra_memory, timed, versus

PAIRS, ROUTES = 2000, 32


def batch_time(space: mw.Space, pairs: Any, repeats: int = 2, **options: Any) -> float:
    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            agree(mw.batch(space, pairs, folder, seed=1, **options).summary()["failed"] == 0, "some pairs failed")

    return timed(work, repeats)[0]


def dask_time(graph: mw.Graph, pairs: list[maps.Trip], workers: int) -> float:
    options = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        batch_time(graph, pairs[:100], 1, client=client)  # the workers load the kernels
        return batch_time(graph, pairs, n=ROUTES, client=client)


def demand_matrix(pairs: list[maps.Trip]) -> Any:
    from aequilibrae.matrix import from_df

    return from_df(pd.DataFrame(pairs, columns=["start", "goal"]).assign(trips=1.0), "start", "goal", sparse=True)


def aequilibrae_time(graph: mw.Graph, pairs: list[maps.Trip], algorithm: str) -> float:
    choice = peers.route_choice(graph, pairs, algorithm, ROUTES, cores=2)
    choice.set_demand(demand_matrix(pairs))
    choice.prepare()
    return timed(lambda: choice.execute(perform_assignment=True), 1)[0]


def route_sets() -> Iterator[Row]:
    graph = maps.load("Chicago Regional")
    pairs, job = maps.random_trips(graph, PAIRS), f"{PAIRS:,} pairs, {ROUTES} routes each, Chicago Regional"
    one, two = (batch_time(graph, pairs, n=ROUTES, threads=threads) for threads in (1, 2))
    theirs = min(aequilibrae_time(graph, pairs, algorithm) for algorithm in ("lp", "bfsle"))
    yield versus(f"{job}, two cores", two, "AequilibraE's faster method", theirs, 5)
    yield versus("That batch on two threads", two, "one thread", one, 1.8)
    yield versus(
        "That batch on two Dask workers", dask_time(graph, pairs, 2), "one worker", dask_time(graph, pairs, 1), 1.6
    )


def memory() -> Row:
    def peak(count: int) -> float:
        return extra_memory(
            "",
            "import tempfile; from benchmarks import maps; graph = maps.load('Chicago Regional')\n"
            f"pairs = maps.random_trips(graph, {count})\n"
            f"with tempfile.TemporaryDirectory() as out: mw.batch(graph, pairs, out, n={ROUTES})",
        )

    few, many = peak(PAIRS), peak(10 * PAIRS)
    beside = f"{PAIRS:,} pairs, {few / 1e6:.0f} MB"
    return Row(
        f"Peak memory, {10 * PAIRS:,} pairs",
        f"{many / 1e6:.0f} MB",
        beside,
        f"{many / few - 1:+.0%}",
        "≤ +20%",
        many <= 1.2 * few,
    )


def whole_tables() -> Iterator[Row]:
    for name, stem in (("Chicago Sketch", "ChicagoSketch"), ("Berlin", "berlin-center")):
        network, trips = (next(maps.DATA.glob(f"tntp/{stem}_{kind}.tntp*")) for kind in ("net", "trips"))
        for method in ("corridor", "shortest"):
            with tempfile.TemporaryDirectory() as folder:
                seconds, study = timed(partial(mw.batch, mw.read(network), trips, folder, method=method), 1)
                job = "{}, {}: {pairs:,} pairs, {routes:,} routes".format(name, method, **study.summary())
            yield Row(job, duration(seconds), "", "", "", None)


def run() -> Iterator[Row]:
    yield from route_sets()
    yield memory()
    yield from whole_tables()
