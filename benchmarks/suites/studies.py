"""`batch`: whole tables beside AequilibraE, and whether its sets hold the routes that people take."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree, extra_memory, timed, versus, versus_fastest

PAIRS, ROUTES = 2000, 32
ZONES = 200
PEER_PAIRS = 500  # of a table: AequilibraE shares nothing between pairs, so a sample tells its time for a route
COVERING_OVERLAP = 0.8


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


def tntp(stem: str) -> tuple[Any, list[maps.Trip], Any]:
    """A network, its pairs, and its table of trips."""
    network, file = (next(maps.DATA.glob(f"tntp/{stem}_{kind}.tntp*")) for kind in ("net", "trips"))
    graph = mw.read(network)
    trips = mw.read_trips(file, graph)
    return graph, list(zip(np.asarray(trips.starts).tolist(), np.asarray(trips.goals).tolist(), strict=True)), trips


def time_for_a_route(graph: mw.Graph, pairs: Any, n: int) -> float:
    """CPU seconds on one thread, with the routes written."""
    with tempfile.TemporaryDirectory() as folder:
        seconds, study = timed(partial(mw.batch, graph, pairs, folder, n=n, seed=1, threads=1), 1, time.process_time)
        return seconds / study.summary()["routes"]


def peer_times(graph: mw.Graph, pairs: list[maps.Trip], n: int) -> dict[str, float]:
    apart = [pair for pair in pairs if pair[0] != pair[1]]
    some = [apart[at] for at in np.random.default_rng(0).choice(len(apart), PEER_PAIRS, replace=False)]
    times = {}
    for name, algorithm in (("link penalty", "lp"), ("BFS-LE", "bfsle")):
        seconds, sets = peers.aequilibrae(graph, some, algorithm, n)
        times[f"AequilibraE's {name}"] = seconds / sum(map(len, sets))
    return times


def table(job: str, graph: mw.Graph, pairs: list[maps.Trip], trips: Any, n: int, target: float) -> Iterator[Row]:
    batch_time(graph, pairs[:100], 1)  # loads the kernels
    ours = min(time_for_a_route(graph, trips, n) for _ in range(2))
    yield versus_fastest(f"{job}, {n} routes a pair: each route", ours, peer_times(graph, pairs, n), target)
    one, two = (batch_time(graph, trips, n=n, threads=threads) for threads in (1, 2))
    yield versus("That table on two threads", two, "one thread", one, 1.8)


def zones_of_chicago() -> tuple[mw.Graph, list[maps.Trip]]:
    """Routes may pass through zones here, since AequilibraE is given no edge at a zone otherwise."""
    city = maps.load("Chicago Regional")
    (tails, heads), labels = city.edge_ends, np.array(city.nodes)
    graph = mw.Graph(labels[tails], labels[heads], city.costs)
    zones = np.sort(np.random.default_rng(0).choice(sorted(city.zones), ZONES, replace=False)).tolist()
    return graph, [(start, goal) for start in zones for goal in zones if start != goal]


def whole_tables() -> Iterator[Row]:
    yield from table("The Chicago Sketch table", *tntp("ChicagoSketch"), 16, 20)
    graph, pairs = zones_of_chicago()
    yield from table(f"All pairs among {ZONES} zones of Chicago Regional", graph, pairs, pairs, ROUTES, 50)


def all_or_nothing() -> Row:
    graph, pairs, trips = tntp("berlin-center")
    ours = batch_time(graph, trips, method="shortest", flows_only=True, threads=1)
    starts = {start for start, _ in pairs}
    trees = timed(lambda: [mw.distances(graph, start).max() for start in starts], 2)[0]
    return versus("The Berlin table, shortest routes, flows only", ours, "`distances` from each start", trees, 0.5)


def taxi_trips() -> tuple[mw.Graph, list[maps.Trip], list[np.ndarray]]:
    """Shanghai's streets by length, and for each trip its ends and its edges."""
    folder = maps.DATA / "observed/shanghai"
    streets = pd.read_csv(folder / "edge.txt").sort_values("n_id")
    tails, heads = np.unique(streets[["u", "v"]], return_inverse=True)[1].reshape(-1, 2).T + 1
    driven = [np.array(path.split("_"), np.int64) for path in pd.read_csv(folder / "test_CV0.csv").path]
    driven = [edges for edges in driven if tails[edges[0]] != heads[edges[-1]]]
    ends = [(int(tails[edges[0]]), int(heads[edges[-1]])) for edges in driven]
    return mw.Graph(tails, heads, streets.length.to_numpy()), ends, driven


def coverage(graph: mw.Graph, ends: list[maps.Trip], driven: list[np.ndarray], sets: dict[maps.Trip, Any]) -> float:
    """The share of the trips of which one route in their set holds enough of the length."""

    def is_covered(trip: maps.Trip, edges: np.ndarray) -> bool:
        lengths = np.bincount(edges, graph.costs[edges], len(graph.costs))
        return any(lengths[route].sum() >= COVERING_OVERLAP * lengths.sum() for route in sets[trip])

    return float(np.mean(list(map(is_covered, ends, driven))))


def route_sets_of(graph: mw.Graph, pairs: list[maps.Trip], **options: Any) -> dict[maps.Trip, Any]:
    with tempfile.TemporaryDirectory() as folder:
        routes = mw.batch(graph, pairs, folder, n=16, **options).routes()
    return {pairs[pair]: edges.tolist() for pair, edges in routes.groupby("pair").edges}


def taxis() -> Row:
    graph, ends, driven = taxi_trips()
    pairs, covered = sorted(set(ends)), partial(coverage, graph, ends, driven)
    ours = np.mean([covered(route_sets_of(graph, pairs, seed=seed)) for seed in range(5)])
    theirs = max(
        covered(dict(zip(pairs, peers.aequilibrae(graph, pairs, algorithm, 16)[1], strict=True)))
        for algorithm in ("lp", "bfsle")
    )
    job = f"Taxi trips covered at {COVERING_OVERLAP:.0%} overlap, 16 routes a pair"
    return Row(job, f"{ours:.1%}", f"AequilibraE's better method, {theirs:.1%}", "", "as many", bool(ours >= theirs))


def run() -> Iterator[Row]:
    yield from whole_tables()
    yield all_or_nothing()
    yield taxis()
    yield from route_sets()
    yield memory()
