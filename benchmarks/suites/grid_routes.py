"""One shortest route on a grid."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

import dijkstra3d
import numpy as np
import pyastar2d
import tcod.path
from skimage.graph import route_through_array
from w9_pathfinding import envs, pf

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, duration, each_once, figure, timed, versus, versus_fastest

TRIPS = 60
SIDE, DIAGONAL = 2378, 3363  # tcod takes whole numbers, and these are within 1e-7 of 1 to √2


def with_w9(free: np.ndarray, moves: int) -> dict[str, Callable[..., Any]]:
    """Each of these exact searches is its fastest on some map."""
    rule = envs.DiagonalMovement.only_when_no_obstacle if moves == 8 else envs.DiagonalMovement.never
    weights = np.where(free, 1, -1).T.tolist()  # it takes (x, y)
    grid = envs.Grid(weights, diagonal_movement=rule, diagonal_movement_cost_multiplier=2**0.5)
    searches = (pf.AStar, pf.BiAStar, pf.BiDijkstra if moves == 8 else pf.BiBFS)
    return {f"w9-pathfinding's {search.__name__}": search(grid).find_path for search in searches}


def with_tcod(free: np.ndarray) -> Callable[..., Any]:
    graph, padded = tcod.path.CustomGraph(free.shape), np.pad(free, 1)
    for down, across in np.argwhere(np.arange(9).reshape(3, 3) != 4) - 1:
        sides = (np.roll(padded, -down, 0) & np.roll(padded, -across, 1))[1:-1, 1:-1].astype(np.int8)
        graph.add_edge(
            (down, across), DIAGONAL if down and across else SIDE, cost=free.astype(np.int8), condition=sides
        )
    graph.set_heuristic(cardinal=SIDE, diagonal=DIAGONAL)

    def route(start: Any, goal: Any) -> Any:
        finder = tcod.path.Pathfinder(graph)
        finder.add_root(start)
        return finder.path_to(goal)

    return route


def length(cells: Any) -> float:
    return float(np.hypot(*np.diff(np.reshape(cells, (-1, 2)), axis=0).T).sum())


def race(name: str, grid: mw.Grid, trips: list[Any], peers: dict[str, Callable[..., Any]]) -> tuple[Row, float]:
    """The row and its ratio. Everyone is warmed up on one trip, and timed up to a list of every cell."""

    def measure(search: Callable[..., Any]) -> tuple[float, list[float]]:
        search(*trips[0])
        seconds, routes = each_once(search, trips)
        return seconds, [length(cells) for cells in routes]

    ours, expected = measure(lambda *trip: mw.shortest(grid, *trip).nodes)
    times = {}
    for peer, search in peers.items():
        times[peer], lengths = measure(search)
        agree(np.allclose(expected, lengths, atol=0.01), f"{peer}, {name}")
    return versus_fastest(name, ours, times, 2), min(times.values()) / ours


def scenarios(moves: int) -> Iterator[Row]:
    ratios = []
    for path in sorted(maps.DATA.glob("movingai/*/*.scen*"), key=lambda path: path.name.lower()):
        scenario, name = mw.read_scenario(path), path.name.split(".")[0]
        trips = [trip[:2] for trip in scenario.trips[:: len(scenario.trips) // TRIPS]]
        free = scenario.grid.costs < math.inf
        peers = with_w9(free, moves)
        if moves == 8:
            peers["tcod"] = with_tcod(free)
        else:
            peers["pyastar2d"] = partial(pyastar2d.astar_path, np.where(free, 1, np.inf).astype(np.float32))
        row, ratio = race(f"{moves} moves, {name}", mw.Grid(free, moves=moves), trips, peers)
        ratios.append(ratio)
        yield row
    mean = geometric_mean(ratios)
    yield Row(
        f"{moves} moves, geometric mean", "", "the fastest peer on each map", f"{figure(mean)}×", "10×", mean >= 10
    )


def rasters() -> Iterator[Row]:
    costs, corners = np.random.default_rng(0).uniform(1, 10, (2048, 2048)), ((0, 0), (2047, 2047))
    ours, route = timed(lambda: mw.shortest(mw.Grid(costs), *corners))
    theirs, (_, cost) = timed(lambda: route_through_array(costs, *corners), 1)
    agree(math.isclose(route.cost, cost), "scikit-image")
    job = "`Grid` and a route across a weighted 2,048²"
    yield versus(job, ours, "scikit-image", theirs, 4)
    field = np.asfortranarray(costs, np.float32)
    theirs, cells = timed(lambda: dijkstra3d.dijkstra(field, *corners, connectivity=8, anisotropy=(1, 1, 1)), 2)
    along, steps = costs[tuple(cells.T)], np.hypot(*np.diff(cells.astype(int), axis=0).T)
    agree(1 <= steps @ (along[1:] + along[:-1]) / 2 / route.cost < 1.02, "dijkstra3d, which prices a step by its head")
    yield versus(job, ours, "dijkstra3d", theirs, 2)


def small_jobs() -> Iterator[Row]:
    rows = ["." * 9, "." * 9, "...#####.", "....#....", "....#.#.#", ".####.#..", "......#.."]
    maze = mw.Grid(np.array([list(row) for row in rows]) == ".", moves=4)
    mw.shortest(maze, (4, 2), (5, 8))
    yield at_most("The 7 × 9 maze", each_once(partial(mw.shortest, maze), [((4, 2), (5, 8))] * 20_000)[0], 20e-6)

    city = maps.load("Berlin 512²")
    doors = [(mw.shortest(city, *trip).nodes[9:10], *trip) for trip in maps.trips(city)]
    alone = each_once(lambda _, *trip: mw.shortest(city, *trip), doors)[0]
    closed = each_once(lambda door, *trip: mw.shortest(city.without(cells=door), *trip), doors)[0]
    yield at_most(
        "Closing a door on Berlin 512², above the route", closed - alone, 1e-3, beside=f"route: {duration(alone)}"
    )


def run() -> Iterator[Row]:
    yield from scenarios(8)
    yield from scenarios(4)
    yield from rasters()
    yield from small_jobs()
