import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import arcs, bellman_ford, check_routes, places, triangulation, trips
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw

X = math.inf
TEXTBOOK = [
    [6, 5, 4, 5, 6, 7, 8, 9, 10],
    [5, 4, 3, 4, 5, 6, 7, 8, 9],
    [4, 3, 2, X, X, X, X, X, 10],
    [3, 2, 1, 2, X, 12, 13, 12, 11],
    [2, 1, 0, 1, X, 11, X, 13, X],
    [3, X, X, X, X, 10, X, 14, 15],
    [4, 5, 6, 7, 8, 9, X, 15, 16],
]


def test_textbook_maze():
    maze = mw.Grid(np.isfinite(TEXTBOOK), moves=4)
    assert mw.distances(maze, (4, 2), method="bfs").tolist() == TEXTBOOK
    bfs = mw.shortest(maze, (4, 2), (5, 8), method="bfs", trace=True)
    astar = mw.shortest(maze, (4, 2), (5, 8), method="astar")
    assert bfs.cost == astar.cost == 15
    assert astar.expanded < bfs.expanded == len(np.unique(bfs.visited, axis=0)) <= 48


@given(trips(), st.sampled_from(["auto", "astar", "dijkstra", "bfs"]))
def test_shortest_agrees_with_bellman_ford(every_search, trip, method):
    space, start, goal = trip
    least = bellman_ford(space, start, count_steps=method == "bfs")[goal]
    if least == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.shortest(space, start, goal, method=method)
        return
    route = mw.shortest(space, start, goal, method=method)
    check_routes([route], start, goal)
    assert (len(route.nodes) - 1 if method == "bfs" else route.cost) == pytest.approx(least, rel=1e-12)


@given(trips(), st.sampled_from(["auto", "bfs"]), st.booleans())
def test_distances_agree_with_bellman_ford(trip, method, reverse):
    space, place, _ = trip
    found = mw.distances(space, place, method=method, reverse=reverse)
    assert (found.dtype, found.shape) == (np.float64, space.shape)
    onward = bellman_ford(space, place, count_steps=method == "bfs")
    for other in places(space):
        least = bellman_ford(space, other, count_steps=method == "bfs")[place] if reverse else onward[other]
        assert found.flat[space.index(other)] == pytest.approx(least, rel=1e-12)


@given(trips())
def test_neighbors_follow_the_definition(trip):
    space, place, _ = trip
    expected = sorted((head, cost) for tail, head, cost, _ in arcs(space) if tail == place)
    assert sorted(space.neighbors(place)) == [(head, pytest.approx(cost)) for head, cost in expected]


@given(trips(), st.integers(0, 1000))
def test_any_admissible_heuristic_gives_the_optimum(trip, seed):
    space, start, goal = trip
    remaining = mw.distances(space, goal, reverse=True)
    if remaining.flat[space.index(start)] < math.inf:
        inconsistent = np.where(np.random.default_rng(seed).random(space.shape) < 0.5, remaining, 0)
        route = mw.shortest(space, start, goal, heuristic=inconsistent)
        assert route.cost == pytest.approx(remaining.flat[space.index(start)])


def test_a_star_reopens_a_node():
    graph = mw.Graph(list("ssabc"), list("abccg"), [1, 1, 1, 2, 3])
    route = mw.shortest(graph, "s", "g", heuristic=lambda node: 4 * (node == "a"), trace=True)
    assert (route.nodes, route.visited) == (list("sacg"), list("sbcacg"))


def test_a_heuristic_function_is_called_once_for_each_place():
    grid, calls = mw.Grid.from_obstacles((3, 3), [(1, 1)]), []
    mw.sample(grid, (0, 0), (2, 2), 20, method="softmax", heuristic=lambda cell: calls.append(cell) or 0)
    assert sorted(calls) == places(grid)


@pytest.mark.parametrize("heuristic", [[0, 0], [0, -1, 0], [0, math.nan, 0], "manhattan", lambda node: None])
def test_a_bad_heuristic_is_refused(heuristic):
    with pytest.raises(mw.InputError, match="heuristic"):
        mw.shortest(mw.Graph([0, 1], [1, 2], [1, 1]), 0, 2, heuristic=heuristic)


def test_dijkstra_expands_in_order_of_cost_across_pauses():
    grid = mw.Grid(np.random.default_rng(0).uniform(1, 9, (500, 500)))
    route = mw.shortest(grid, (0, 0), (499, 499), method="dijkstra", trace=True)
    costs = mw.distances(grid, (0, 0))[tuple(route.visited.T)]
    assert len(costs) == route.expanded > 200_000
    assert np.all(np.diff(costs) >= 0)
    assert costs[-1] == route.cost


def test_a_star_walks_straight_across_open_ground():
    assert mw.shortest(mw.Grid(np.ones((300, 300))), (0, 0), (299, 120), method="astar").expanded == 300


def test_a_star_equals_networkx():
    graph, start, goal = triangulation(500)
    peer = nx.Graph((tail, head, {"weight": cost}) for tail, head, cost, _ in arcs(graph))
    assert mw.shortest(graph, start, goal).nodes == nx.dijkstra_path(peer, start, goal)


@pytest.mark.parametrize("orders", [0, 3, 12, 200])
def test_distances_equal_scipy_however_widely_costs_range(orders):
    graph, start, _ = triangulation(20_000)
    costs = 10 ** np.random.default_rng(1).uniform(-orders / 2, orders / 2, len(graph.costs))
    matrix = csr_array((costs, tuple(ends.astype(np.int32) for ends in graph.edge_ends)), shape=(20_000, 20_000))
    assert np.array_equal(mw.distances(graph.with_costs(costs), start), dijkstra(matrix, False, indices=start))


def test_distances_survive_a_graph_that_makes_buckets_repeat_themselves():
    """Unordered, the cheap ladder would take 2 ** 60 turns. The dear edges make the buckets wide."""
    rungs = np.arange(60)
    tails = [*rungs, *rungs, *(rungs + 100), *[200] * 20_000]
    heads = [*(rungs + 100), *(rungs + 1), *(rungs + 1), *[201] * 20_000]
    costs = [*rungs * 0, *0.5**rungs * 1e-3, *rungs * 0, *[1000] * 20_000]
    assert mw.distances(mw.Graph(tails, heads, costs), 0)[:61].max() == 0


def test_a_hub_with_more_edges_than_the_queue_has_room_for():
    costs = np.arange(1.0, 50_001)
    assert np.array_equal(mw.distances(mw.Graph(np.zeros(50_000, int), costs.astype(int), costs), 0)[1:], costs)


def test_zones_are_ends_but_never_crossed():
    graph = mw.Graph([1, 2, 1], [2, 3, 3], [1, 1, 9], directed=False, zones=[1, 2])
    assert mw.shortest(graph, 1, 3).cost == 9
    assert mw.shortest(graph, 3, 2).cost == 1
    assert mw.distances(graph, 1).tolist() == [0, 1, 9]
    with pytest.raises(mw.NoRouteError, match="zone"):
        mw.shortest(graph.without(edges=[2]), 1, 3)


def test_stretch_is_against_the_true_optimum_after_any_search():
    graph = mw.Graph([0, 1, 0], [1, 2, 2], [1, 1, 3])
    assert mw.shortest(graph, 0, 2, method="bfs").stretch == 1.5
    assert mw.shortest(graph, 0, 2, heuristic=[0, 9, 0]).stretch == 1.5
    assert mw.shortest(graph, 0, 2, method="bfs", through=iter([1])).stretch == 1
