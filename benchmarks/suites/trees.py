"""`distances`, `matrix`, and what a query costs on a huge space."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import tcod.path
from scipy.ndimage import distance_transform_edt
from scipy.sparse.csgraph import dijkstra
from skimage.graph import MCP_Geometric

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree, at_most, duration, extra_memory, timed, versus


def matrices() -> Iterator[Row]:
    graph, job = maps.load("Sydney"), "`matrix`, 1,000 × 1,000, Sydney"
    starts, goals = zip(*maps.random_trips(graph, 1000), strict=True)
    rows, columns = (np.array([graph.index(node) for node in ends], np.uint32) for ends in (starts, goals))
    matrix = maps.as_scipy(graph)
    ours, found = timed(lambda: mw.matrix(graph, starts, goals, threads=1), 2)
    theirs, expected = timed(lambda: dijkstra(matrix, indices=rows)[:, columns], 2)
    agree(np.allclose(found, expected), "SciPy's matrix")
    yield versus(f"{job}, one core", ours, "SciPy", theirs, 3)
    preparing, hierarchy = timed(partial(peers.hierarchy, matrix, graph.coords), 1)
    theirs, expected = timed(partial(hierarchy.distances_many_to_many, rows, columns), 2)
    agree(np.allclose(found, expected * peers.whole_costs(matrix)[1], 1e-3), "pyroutingkit's matrix")
    yield versus(f"{job}; the peer prepares for {duration(preparing)}", ours, "pyroutingkit", theirs, None)


def flow_fields() -> Iterator[Row]:
    """On a level with walls, where tcod's step costs are ours. Its own are whole numbers."""
    free = np.random.default_rng(0).random((1024, 1024)) > 0.2
    free[512, 512] = True
    grid = mw.Grid(free, cut_corners=True)

    def by_tcod() -> tcod.path.Pathfinder:
        finder = tcod.path.Pathfinder(tcod.path.SimpleGraph(cost=free.astype(np.int8), cardinal=408, diagonal=577))
        finder.add_root((512, 512))
        finder.resolve()
        return finder

    ours, _ = timed(lambda: mw.flow_field(mw.Grid(free, cut_corners=True), (512, 512)).next)
    theirs, finder = timed(by_tcod)
    costs = mw.flow_field(grid, (512, 512)).values
    agree(np.allclose(costs[costs < np.inf], finder.distance[costs < np.inf] / 408), "tcod's flow field")
    yield versus("`Grid`, `flow_field` and `next`, 1,024² with a fifth blocked", ours, "tcod", theirs, 2)
    flow, alone = (timed(partial(find, grid, (512, 512)))[0] for find in (mw.flow_field, mw.distances))
    yield at_most("`flow_field` alone, on that grid", flow, 1.5 * alone, beside=f"`distances`, {duration(alone)}")

    free = np.random.default_rng(0).random((4096, 4096)) > 0.001
    ours, _ = timed(partial(mw.Grid(free).without, radius=6))
    theirs, _ = timed(partial(distance_transform_edt, free), 1)
    yield versus("`without(radius=6)`, 4,096²", ours, "SciPy's distance transform", theirs, 2)


def run() -> Iterator[Row]:
    for name, target in (("New York", 2.5), ("Sydney", 2)):
        graph = maps.load(name)
        matrix, ours, theirs = maps.as_scipy(graph), 0.0, 0.0
        for start, _ in maps.trips(graph, 6):
            our_time, found = timed(partial(mw.distances, graph, start))
            their_time, expected = timed(partial(dijkstra, matrix, indices=graph.index(start)))
            agree(np.array_equal(found[~maps.is_zone(graph)], expected[~maps.is_zone(graph)]), name)
            ours, theirs = ours + our_time / 6, theirs + their_time / 6
        yield versus(f"`distances`, {name}", ours, "SciPy", theirs, target)

    costs = np.random.default_rng(0).uniform(1, 10, (1024, 1024))
    ours, found = timed(lambda: mw.distances(mw.Grid(costs), (0, 0)))
    theirs, (expected, _) = timed(lambda: MCP_Geometric(costs).find_costs([(0, 0)]))
    agree(np.allclose(found, expected), "raster")
    yield versus("`Grid` and `distances`, weighted 1,024²", ours, "scikit-image", theirs, 2)
    yield from matrices()
    yield from flow_fields()

    small, huge = (
        timed(partial(mw.shortest, mw.Grid(np.ones((side, side))), (3, 3), (9, 12)), 200)[0] for side in (16, 4096)
    )
    yield at_most("A 9-step route on a 4,096² grid", huge, 2 * small, beside=f"on a 16² grid, {duration(small)}")

    setup = "mw.distances(mw.Grid([[1]]), (0, 0)); costs = np.random.default_rng(0).random((4096, 4096)); costs += 1"
    memory = extra_memory(setup, "mw.distances(mw.Grid(costs), (0, 0))") / 4096**2
    yield at_most("Memory of `Grid` and `distances`, 4,096²", memory, 32, "{:.1f} bytes a cell".format)
