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
from benchmarks.harness import Row, agree, at_most, duration, each_once, figure, timed, versus

TRIPS = 60
SIDE, DIAGONAL = 2378, 3363  # tcod takes whole numbers, and these are within 1e-7 of 1 to √2


def with_w9(free: np.ndarray) -> Callable[..., Any]:
    rule = envs.DiagonalMovement.only_when_no_obstacle
    grid = envs.Grid(np.where(free, 1, -1).tolist(), diagonal_movement=rule, diagonal_movement_cost_multiplier=2**0.5)
    finder = pf.AStar(grid)
    return lambda start, goal: finder.find_path(start[::-1], goal[::-1])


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


def our_cells(grid: mw.Grid, trips: list[Any]) -> tuple[float, list[float]]:
    """Like the peers, we are timed up to a list of every cell."""
    length(mw.shortest(grid, *trips[0]).nodes)  # loads the kernels
    seconds, routes = each_once(lambda *trip: mw.shortest(grid, *trip).nodes, trips)
    return seconds, [length(cells) for cells in routes]


def scenarios() -> Iterator[Row]:
    ratios, four_moves = [], []
    for path in sorted(maps.DATA.glob("movingai/*/*.scen*"), key=lambda path: path.name.lower()):
        scenario, name = mw.read_scenario(path), path.name.split(".")[0]
        trips = [trip[:2] for trip in scenario.trips[:: len(scenario.trips) // TRIPS]]
        free, peers = scenario.grid.costs < math.inf, {}
        ours, lengths = our_cells(scenario.grid, trips)
        for peer, prepare in (("w9-pathfinding", with_w9), ("tcod", with_tcod)):
            peers[peer], routes = each_once(prepare(free), trips)
            agree(np.allclose(lengths, [length(cells) for cells in routes], atol=0.01), f"{peer} on {name}")
        ratios.append(min(peers.values()) / ours)
        yield versus(f"8 moves, {name}", ours, min(peers, key=peers.get), min(peers.values()), 2)

        ours, lengths = our_cells(mw.Grid(free, moves=4), trips)
        theirs, routes = each_once(partial(pyastar2d.astar_path, np.where(free, 1, np.inf).astype(np.float32)), trips)
        agree(lengths == [len(cells) - 1 for cells in routes], f"pyastar2d on {name}")
        four_moves.append(versus(f"4 moves, {name}", ours, "pyastar2d", theirs, 2))
    mean = geometric_mean(ratios)
    yield Row("8 moves, geometric mean", "", "the faster peer on each map", f"{figure(mean)}×", "10×", mean >= 10)
    yield from four_moves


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
    yield from scenarios()
    yield from rasters()
    yield from small_jobs()
