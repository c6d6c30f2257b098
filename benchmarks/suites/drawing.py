"""Many routes for one trip. Times are for each distinct route, on one core, with each query's set-up included."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dijkstra3d
import igraph
import numpy as np
import pyastar2d
from scipy.sparse.csgraph import dijkstra, yen
from skimage.graph import route_through_array

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree, at_most, each_once, extra_memory, figure, timed, versus, versus_fastest

ROUTES, GRID_ROUTES = 256, 200
PEER_DRAWS = 8  # do-it-yourself draws are slow and all alike in cost, and fewer of them repeat less


def our_time(space: mw.Space, trips: list[maps.Trip], n: int) -> float:
    draw = partial(mw.sample, space, n=n, unique=True, seed=1, threads=1)
    draw(*trips[-1])
    seconds, sets = each_once(draw, trips)
    return seconds / np.mean([len(routes) for routes in sets])


def roads(name: str) -> Iterator[Row]:
    graph = maps.load(name)
    trips, matrix = maps.trips(graph), maps.as_scipy(graph)
    ours, job = our_time(graph.with_costs(graph.costs), trips, ROUTES), f"{ROUTES} distinct routes, {name}"
    # Its A* finds the same routes as its Dijkstra, and is faster on some maps. A short trial picks one.
    a_star = min((False, True), key=lambda a_star: peers.aequilibrae(graph, trips[::5], "lp", 32, a_star)[0])
    times = {}
    for label, algorithm in (("link penalty", "lp"), ("BFS-LE", "bfsle")):
        seconds, sets = peers.aequilibrae(graph, trips, algorithm, ROUTES, a_star)
        times[f"AequilibraE's {label}" + " with A\\*" * a_star] = seconds / sum(map(len, sets))
    yield versus_fastest(job, ours, times, 10)
    draws = [peers.random_costs(matrix, *map(graph.index, trip)) for trip in trips]
    seconds, sets = timed(lambda: [{draw() for _ in range(PEER_DRAWS)} for draw in draws], 1)
    yield versus(job, ours, "random costs and SciPy", seconds / sum(map(len, sets)), 10)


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
        times[f"random costs and {peer}"], routes = each_once(partial(draw, search), trips * 2)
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
        yield from roads(name)
    yield game_map(4, {"pyastar2d": pyastar2d.astar_path})
    yield game_map(8, {"scikit-image": with_skimage, "dijkstra3d": with_dijkstra3d})
    yield from (logit(), k_shortest(), alternatives())
    work = "mw.sample(mw.Grid(np.ones((4096, 4096), bool)), (0, 0), (4095, 4095), 128)"
    yield at_most(
        "Memory of 128 routes across an open 4,096² grid", extra_memory("", work) / 1e9, 3, "{:.2f} GB".format
    )
