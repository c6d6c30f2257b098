"""Faults that users of other routing libraries have met, for every function that they apply to."""

import _thread
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
import pytest
from oracles import triangulation
from scipy.sparse import csr_array

import manyways as mw
from manyways.sampling.sample import SAMPLERS


def one(space, start, goal, method):
    return [mw.shortest(space, start, goal, method=method)]


SEARCHES = {method: partial(one, method=method) for method in ("auto", "astar", "dijkstra", "bfs")}
SAMPLES = {method: partial(mw.sample, n=6, method=method, seed=1) for method in SAMPLERS}
FINDERS = SEARCHES | SAMPLES | {"alternatives": mw.alternatives, "k_shortest": partial(mw.k_shortest, k=3)}
every_finder = pytest.mark.parametrize("find", FINDERS.values(), ids=FINDERS)
every_sampler = pytest.mark.parametrize("method", SAMPLERS)


@every_finder
@pytest.mark.parametrize(
    ("space", "place"),
    [(mw.Grid(np.ones((2, 2))), (1, 1)), (mw.Graph([0, 1], [1, 0], [1, 1], zones=[0]), 0)],
)
def test_start_equals_goal(find, space, place):
    assert {(len(route.nodes), route.cost, route.stretch) for route in find(space, place, place)} == {(1, 0, 1)}


@every_finder
def test_goal_out_of_reach(find):
    graph = mw.Graph([0, 2, 3], [1, 1, 4], [1, 1, 1])
    with pytest.raises(mw.NoRouteError, match="one-way"):
        find(graph, 0, 2)
    with pytest.raises(mw.NoRouteError, match="no edge joins"):
        find(graph, 0, 4)


@every_finder
@pytest.mark.parametrize(
    ("place", "message"),
    [
        ((1, 1), r"\(1, 1\) is a blocked cell"),
        ((-1, 0), r"\(-1, 0\) is outside"),
        ((4, 1), r"did you mean \(1, 4\)"),
        ((0.5, 1), "whole numbers"),
        (3, r"\(row, col\) pair"),
    ],
)
def test_a_bad_cell_is_named(find, place, message):
    grid = mw.Grid.from_obstacles((2, 5), [(1, 1)])
    with pytest.raises(mw.InputError, match=f"start.*{message}"):
        find(grid, place, (0, 0))
    with pytest.raises(mw.InputError, match=f"goal.*{message}"):
        find(grid, (0, 0), place)
    with pytest.raises(mw.InputError, match=message):
        mw.distances(grid, place)


@every_finder
@pytest.mark.parametrize(("place", "message"), [(-1, "-1 is not a node"), ("1", "the number 1"), (2, "2 is blocked")])
def test_a_bad_node_is_named(find, place, message):
    with pytest.raises(mw.InputError, match=message):
        find(mw.Graph([0, 1], [1, 2], [1, 1]).without(nodes=[2]), 0, place)


def test_parallel_edges():
    graph = mw.Graph(["a", "a"], ["b", "b"], [5, 3])
    route = mw.shortest(graph, "a", "b")
    assert (route.cost, route.edges.tolist()) == (3, [1])
    other = mw.shortest(graph.without(edges=[1]), "a", "b")
    assert (other.nodes, other.edges.tolist()) == (route.nodes, [0])
    assert other != route


@every_finder
def test_free_edges_and_cycles(find):
    graph = mw.Graph([0, 1, 2, 2, 1], [1, 2, 0, 3, 1], [0] * 5, directed=False, coords=np.eye(4, 2))
    assert {(route.cost, route.stretch) for route in find(graph, 0, 3)} == {(0, 1)}
    assert {route.cost for route in find(mw.Grid(np.zeros((4, 4))), (0, 0), (3, 3))} == {0}


def test_a_stored_zero_is_an_edge():
    matrix = csr_array(([0.0, 2.0], ([0, 1], [1, 2])), shape=(3, 3))
    assert mw.distances(mw.Graph.from_scipy(matrix), 0).tolist() == [0, 0, 2]


@every_finder
def test_an_infinite_edge_is_closed(find):
    graph = mw.Graph([0, 0, 1], [2, 1, 2], [math.inf, 1, 1])
    assert {tuple(route.nodes) for route in find(graph, 0, 2)} == {(0, 1, 2)}


@pytest.mark.parametrize("cost", [-1, math.nan, -math.inf])
def test_a_bad_edge_cost_is_named(cost):
    with pytest.raises(mw.InputError, match=r"Edge 1 \(from 'b' to 'c'\)"):
        mw.Graph(["a", "b"], ["b", "c"], [1, cost])


def test_a_negative_cell_is_named():
    with pytest.raises(mw.InputError, match=r"Cell \(1, 0\) has cost -9999.*nodata"):
        mw.Grid([[1, 2], [-9999, 3]])


def test_a_networkx_edge_without_the_cost():
    peer = nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"length": 3})])
    with pytest.raises(mw.InputError, match=r"from 1 to 2 has no attribute 'weight'.*'length'"):
        mw.Graph.from_networkx(peer)
    with pytest.raises(mw.InputError, match="'length'"):
        mw.Graph.from_networkx(nx.Graph([(1, 2, {"length": 3})]))
    assert mw.Graph.from_networkx(nx.Graph([(0, 1, {"name": "High Street"})])).costs.tolist() == [1]


@pytest.mark.parametrize("geographic", [False, True])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e5])
def test_a_star_equals_dijkstra_in_any_units(geographic, scale):
    plain, start, goal = triangulation(300)
    costs = plain.costs * scale * np.random.default_rng(0).uniform(0.2, 2, len(plain.costs))
    graph = mw.Graph(*plain.edge_ends, costs, directed=False, coords=plain.coords + 60, geographic=geographic)
    astar, dijkstra = (mw.shortest(graph, start, goal, method=method) for method in ("astar", "dijkstra"))
    assert astar == dijkstra


@pytest.mark.parametrize("wall", [1, 255, 100.0])
def test_zeros_and_ones_are_ambiguous(wall):
    array = np.array([[0, wall], [0, 0]])
    with pytest.raises(mw.InputError, match=r"a == 0.*a != 0.*nodata"):
        mw.Grid(array)
    assert mw.Grid(array, nodata=math.nan).costs.tolist() == array.tolist()


@every_finder
def test_a_thin_diagonal_wall_holds(find):
    free = ~np.eye(5, dtype=bool)
    with pytest.raises(mw.NoRouteError):
        find(mw.Grid(free), (0, 4), (4, 0))
    assert len(find(mw.Grid(free, cut_corners=True), (0, 4), (4, 0))) > 0


@pytest.mark.parametrize(
    "grid",
    [
        mw.Grid([[2, -9999, 3]], nodata=-9999),
        mw.Grid(np.array([[2, -3.4028235e38, 3]], np.float32), nodata=-3.4028235e38),
        mw.Grid(np.array([[2, 0.1, 3]], np.float32), nodata=np.float64(0.1)),
        mw.Grid([[2, math.nan, 3]]),
        mw.Grid(np.ma.masked_equal([[2, 0, 3]], 0)),
    ],
)
def test_missing_cells_are_blocked(grid):
    assert grid.costs.tolist() == [[2, math.inf, 3]]


@every_sampler
@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_scale_of_costs_changes_nothing(method, scale):
    graph, start, goal = triangulation(200)
    usual, scaled = (
        mw.sample(space, start, goal, 64, method=method, seed=1)
        for space in (graph, graph.with_costs(graph.costs * scale))
    )
    assert scaled.shortest == usual.shortest
    assert scaled.stretch.mean() == pytest.approx(usual.stretch.mean(), abs=0.03)
    assert len(scaled.unique()) > 5
    assert scaled.heat().max() > 0


def test_costs_whose_sum_overflows_are_refused():
    with pytest.raises(mw.InputError, match="overflow"):
        mw.Graph([0, 1], [1, 2], [1e308, 1e308])


@every_finder
def test_a_route_of_100_000_steps_across_12_orders_of_magnitude(find):
    costs = 10 ** np.random.default_rng(0).uniform(-6, 6, 100_000)
    for route in find(mw.Graph(range(100_000), range(1, 100_001), costs, directed=False), 0, 100_000):
        assert (len(route.edges), route.cost) == (100_000, pytest.approx(costs.sum()))


@every_sampler
@pytest.mark.parametrize("temperature", [1e-6, 0.5, 5])
def test_both_sides_of_a_diamond_are_drawn_equally(method, temperature):
    options = {"n": 8000, "method": method, "temperature": temperature, "seed": 3}
    heat = mw.sample(mw.Graph([0, 0, 1, 2], [1, 2, 3, 3], [1] * 4), 0, 3, **options).heat()
    assert heat == pytest.approx([0.5] * 4, abs=0.025)
    heat = mw.sample(mw.Grid.from_obstacles((3, 3), [(1, 1)]), (1, 0), (1, 2), **options).heat()
    assert heat[[0, 2], 1] == pytest.approx([0.5] * 2, abs=0.025)


@every_finder
def test_threads_share_a_space(find):
    costs = np.random.default_rng(0).uniform(1, 5, (40, 40))
    before = costs.copy()
    grid, goals = mw.Grid(costs), [(row, 39) for row in range(32)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda goal: list(find(grid, (0, 0), goal)), goals))
    assert together == [list(find(grid, (0, 0), goal)) for goal in goals]
    assert np.array_equal(costs, before)
    assert costs.flags.writeable


@every_sampler
def test_more_distinct_routes_than_exist(method):
    routes = mw.sample(mw.Graph([0, 0, 1, 2], [1, 2, 3, 3], [1] * 4), 0, 3, 50, method=method, unique=True, seed=1)
    assert len(routes) == 2
    assert "2 of the 50" in routes.shortfall
    assert "repeats" in routes.shortfall


@every_sampler
@pytest.mark.parametrize(
    "option",
    [
        {"temperature": -1},
        {"temperature": math.nan},
        {"temperature": "hot"},
        {"n": 0},
        {"n": 2.5},
        {"n": 10**12},
        {"max_stretch": 0.9},
        {"max_stretch": math.nan},
        {"seed": -1},
        {"threads": 0},
    ],
    ids=str,
)
def test_a_bad_option_is_named(method, option):
    with pytest.raises(mw.InputError, match=f"^{next(iter(option))} "):
        mw.sample(mw.Graph([0], [1], [1]), 0, 1, method=method, **option)


@every_sampler
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_call_that_would_take_hours(method, threads):
    grid = mw.Grid(np.random.default_rng(0).uniform(1, 5, (600, 600)))
    before = list(mw.sample(grid, (0, 0), (5, 5), 40, method=method, seed=1))
    running = threading.active_count()
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        mw.sample(grid, (0, 0), (599, 599), 1_000_000, method=method, threads=threads)
    timer.join()
    assert threading.active_count() == running
    assert list(mw.sample(grid, (0, 0), (5, 5), 40, method=method, seed=1)) == before
