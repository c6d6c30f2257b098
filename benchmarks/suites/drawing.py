"""Many routes for one trip. CPU times are for each distinct route, on one core, with each query's set-up included."""

from collections.abc import Callable, Iterator
from functools import partial
from time import process_time
from typing import Any

import dijkstra3d
import igraph
import numpy as np
import pyastar2d
from scipy.sparse.csgraph import dijkstra, yen
from skimage.graph import route_through_array

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import (
    Row,
    agree,
    at_most,
    duration,
    each_once,
    extra_memory,
    figure,
    timed,
    versus,
    versus_fastest,
)

ROUTES, FEW_ROUTES, GRID_ROUTES, UNITS = 256, 16, 200, 100
PEER_DRAWS = 8  # do-it-yourself draws are slow and all alike in cost, and fewer of them repeat less


def our_time(space: mw.Space, trips: list[maps.Trip], n: int) -> float:
    draw = partial(mw.sample, space, n=n, unique=True, seed=1, threads=1)
    draw(*trips[-1])
    seconds, sets = each_once(draw, trips, process_time)
    return seconds / np.mean([len(routes) for routes in sets])


def roads(name: str, n: int, target: float) -> Iterator[Row]:
    graph = maps.load(name)
    trips = maps.trips(graph)
    ours, job = our_time(graph.with_costs(graph.costs), trips, n), f"{n} distinct routes, {name}"
    # Its A* finds the same routes as its Dijkstra, and is faster on some maps. A short trial picks one.
    a_star = min((False, True), key=lambda a_star: peers.aequilibrae(graph, trips[::5], "lp", 32, a_star)[0])
    times = {}
    for label, algorithm in (("link penalty", "lp"), ("BFS-LE", "bfsle")):
        seconds, sets = peers.aequilibrae(graph, trips, algorithm, n, a_star)
        times[f"AequilibraE's {label}" + " with A\\*" * a_star] = seconds / sum(map(len, sets))
    yield versus_fastest(job, ours, times, target)
    if n == ROUTES:
        matrix = maps.as_scipy(graph)
        draws = [peers.random_costs(matrix, *map(graph.index, trip)) for trip in trips]
        seconds, sets = timed(lambda: [{draw() for _ in range(PEER_DRAWS)} for draw in draws], 1, process_time)
        yield versus(job, ours, "random costs and SciPy", seconds / sum(map(len, sets)), 10)


def squad() -> Iterator[Row]:
    """The units stand on the cells nearest to a trip's start."""
    grid = maps.load("Berlin 512²")
    trips, draw = maps.trips(grid), partial(mw.sample, grid, n=UNITS, seed=1, threads=1)
    nearest = (np.argsort(mw.distances(grid, start), axis=None, kind="stable")[:UNITS] for start, _ in trips)
    squads = [(mw.Each(grid.places_at(cells)), goal) for cells, (_, goal) in zip(nearest, trips, strict=True)]
    draw(*squads[-1])
    (alone, _), (together, sets) = (each_once(draw, some, process_time) for some in (trips, squads))
    agree(all(len({route.ends for route in routes}) == UNITS for routes in sets), "a route for each unit")
    yield at_most(f"All of {UNITS} routes from one cell, Berlin 512²", alone, 0.016)
    job, beside = f"A route for each of {UNITS} units, Berlin 512²", f"all from one cell, {duration(alone)}"
    yield Row(
        job, duration(together), beside, f"{figure(together / alone)} times as long", "≤ 2", together <= 2 * alone
    )


def raster(side: int) -> Iterator[Row]:
    """From corner to corner, so that the corridor holds most of the map."""
    job = f"128 routes across a weighted {side:,}² raster"
    setup = "from benchmarks.maps import terrain\nmw.sample(terrain(100), (0, 0), (99, 99))\n"
    setup += f"grid = terrain({side})"
    memory = extra_memory(setup, f"mw.sample(grid, (0, 0), ({side - 1}, {side - 1}), 128, seed=1, threads=1)")
    grid = maps.terrain(side)
    tree = timed(lambda: mw.distances(grid, (0, 0)), 2, process_time)[0]
    ours = timed(lambda: mw.sample(grid, (0, 0), (side - 1, side - 1), 128, seed=1, threads=1), 2, process_time)[0]
    beside, ratio = f"one `distances`, {duration(tree)}", ours / tree
    yield Row(f"All of {job}", duration(ours), beside, f"{figure(ratio)} times as long", "≤ 10", ratio <= 10)
    yield at_most(f"Memory of {job}", memory / side**2, 80, "{:.0f} bytes a cell".format)


def with_dijkstra3d(costs: np.ndarray, start: Any, goal: Any) -> np.ndarray:
    """It would copy an array that is not in Fortran order."""
    return dijkstra3d.dijkstra(costs.T, start[::-1], goal[::-1], connectivity=8, anisotropy=(1, 1, 1))[:, ::-1]


def with_skimage(costs: np.ndarray, start: Any, goal: Any) -> list[Any]:
    return route_through_array(costs, start, goal)[0]


def game_map(moves: int, searches: dict[str, Callable[..., Any]]) -> Row:
    grid, random = maps.load("Berlin 512²", moves=moves), np.random.default_rng(0)
    trips, costs = maps.trips(grid), grid.costs.astype(np.float32)

    def draw(search: Callable[..., Any], start: Any, goal: Any) -> Any:
        return search(costs * (1 + 2 * random.standard_exponential(costs.shape, np.float32)), start, goal)

    times = {}
    for peer, search in searches.items():
        times[f"random costs and {peer}"], routes = each_once(partial(draw, search), trips * 2, process_time)
        agree(all(len(cells) and costs[tuple(np.transpose(cells))].max() < np.inf for cells in routes), peer)
    job = f"{GRID_ROUTES} distinct routes, Berlin 512², {moves} moves"
    return versus_fastest(job, our_time(grid, trips, GRID_ROUTES), times, 10)


def logit() -> Row:
    graph = maps.load("Sydney")
    draw = partial(mw.sample, graph, method="logit", seed=1, threads=1)
    draw(*maps.trips(graph, 1)[0])
    seconds, steps = each_once(lambda *trip: len(draw(*trip, 100_000).paths.steps), maps.trips(graph))
    rate = np.mean(steps) / seconds / 1e6
    return Row(
        "100,000 logit routes, Sydney", f"{figure(rate)} million steps a second", "", "", "≥ 30", bool(rate >= 30)
    )


def k_shortest() -> Row:
    graph = maps.load("Sydney")
    trips, matrix = maps.trips(graph, 3), maps.as_scipy(graph)
    mw.k_shortest(graph, *trips[0], 2)
    ours, sets = each_once(lambda *trip: mw.k_shortest(graph, *trip, 100), trips)
    pairs = [tuple(map(graph.index, trip)) for trip in trips]
    by_scipy, costs = each_once(lambda *pair: yen(matrix, *pair, 100), pairs)
    agree(np.allclose([routes.costs for routes in sets], costs), "SciPy's yen")
    edges = matrix.tocoo()
    other, weights = igraph.Graph(graph.shape[0], np.column_stack(edges.coords), directed=True), edges.data.tolist()
    by_igraph = each_once(lambda *pair: other.get_k_shortest_paths(*pair, 100, weights=weights), pairs)[0]
    return versus_fastest("`k_shortest`, k = 100, Sydney, 3 trips", ours, {"SciPy": by_scipy, "igraph": by_igraph}, 30)


def alternatives() -> Row:
    graph = maps.load("New York")
    trips, matrix = maps.trips(graph), maps.as_scipy(graph)
    mw.alternatives(graph, *trips[0])
    ours = each_once(partial(mw.alternatives, graph.with_costs(graph.costs)), trips)[0]
    theirs = timed(lambda: dijkstra(matrix, indices=list(map(graph.index, trips[0])), return_predecessors=True))[0]
    return versus("`alternatives`, k = 3, New York", ours, "two SciPy trees", theirs, 1)


def run() -> Iterator[Row]:
    for name in ("Chicago Regional", "Sydney", "New York"):
        yield from roads(name, ROUTES, 50)
    for name in ("Chicago Regional", "Sydney", "New York", "Chicago Sketch"):
        yield from roads(name, FEW_ROUTES, 5)
    yield game_map(4, {"pyastar2d": pyastar2d.astar_path})
    yield game_map(8, {"scikit-image": with_skimage, "dijkstra3d": with_dijkstra3d})
    yield from squad()
    for side in (2048, 6500):
        yield from raster(side)
    yield from (logit(), k_shortest(), alternatives())
    work = "mw.sample(mw.Grid(np.ones((4096, 4096), bool)), (0, 0), (4095, 4095), 128)"
    yield at_most(
        "Memory of 128 routes across an open 4,096² grid", extra_memory("", work) / 1e9, 3, "{:.2f} GB".format
    )
