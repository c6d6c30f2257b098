"""`k_shortest`, `alternatives`, `corridor`, and the measures of likeness."""

import math
from itertools import combinations, islice, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    all_routes,
    arcs,
    bellman_ford,
    check_routes,
    graphs,
    grids,
    has_detour,
    nodes_of,
    triangulation,
    trips,
)

import manyways as mw


@given(trips(graphs(6) | grids(3)), st.integers(1, 40))
def test_k_shortest_matches_enumeration(every_search, trip, k):
    costs = sorted(all_routes(*trip).values())[:k]
    if costs:
        routes = mw.k_shortest(*trip, k)
        check_routes(routes, *trip[1:])
        assert routes.costs.tolist() == pytest.approx(costs) == sorted(routes.costs)
        assert len(set(routes)) == len(costs)
        assert routes[0] == mw.shortest(*trip)
        assert (routes.shortfall is None) == (len(costs) == k)


@pytest.mark.parametrize("seed", range(6))
def test_k_shortest_equals_networkx(seed):
    peer, random = nx.gnm_random_graph(60, 300, seed, directed=seed % 2 == 0), np.random.default_rng(seed)
    nx.set_edge_attributes(peer, {edge: random.integers(0, 20) for edge in peer.edges}, "weight")
    expected = [
        nx.path_weight(peer, path, "weight") for path in islice(nx.shortest_simple_paths(peer, 0, 59, "weight"), 80)
    ]
    assert mw.k_shortest(mw.Graph.from_networkx(peer), 0, 59, 80).costs.tolist() == expected


@given(trips(graphs(9) | grids(7)), st.sampled_from([1, 1.25, 3, math.inf]), st.sampled_from([0, 0.7, 1]))
def test_alternatives_keep_their_limits(every_search, trip, max_stretch, max_overlap):
    space, start, goal = trip
    if bellman_ford(space, start)[goal] < math.inf:
        routes = mw.alternatives(*trip, 4, max_stretch=max_stretch, max_overlap=max_overlap)
        check_routes(routes, start, goal)
        assert routes[0] == mw.shortest(*trip)
        assert len(set(routes)) == len(routes)
        assert routes.stretch.max() <= max_stretch
        assert all(mw.overlap(*pair) <= max_overlap for pair in combinations(routes, 2))
        assert (routes.shortfall is None) == (len(routes) == 4)


@pytest.mark.parametrize("trip", [triangulation(800), (mw.Grid(np.ones((60, 120))), (30, 5), (30, 115))])
def test_alternatives_are_found_and_sensible(trip):
    routes = mw.alternatives(*trip)
    assert list(routes) == list(mw.alternatives(*trip))
    assert len(routes) == 3
    assert not any(map(has_detour, routes))


def test_the_second_and_third_alternatives_differ_too():
    graph = mw.Graph([0, 0, 1, 1, 0], [2, 1, 2, 2, 2], [10, 10, 0.5, 0.6, 12])
    assert [route.edges.tolist() for route in mw.alternatives(graph, 0, 2)] == [[0], [1, 2], [4]]


def test_a_pointless_detour_is_no_alternative():
    assert len(mw.alternatives(mw.Graph([0, 0], [1, 1], [1, 2.5]), 0, 1, max_stretch=3)) == 1


@given(trips(grids() | graphs().filter(lambda graph: not graph.zones)))
def test_corridor_follows_its_definition(trip):
    space, start, goal = trip
    there = bellman_ford(space, start)
    if there[goal] == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.corridor(*trip)
    elif there[goal] > 0:
        expected = np.full(space.costs.shape, np.inf)
        for tail, head, cost, edge in arcs(space):
            item, to_head = (head, there[head]) if edge is None else (edge, there[tail] + cost)
            expected[item] = min(expected[item], (to_head + bellman_ford(space, head)[goal]) / there[goal])
        assert mw.corridor(*trip) == pytest.approx(expected)


def slow_overlap(a, b, radius=None):
    if math.isclose(a.cost, b.cost, rel_tol=1e-12):
        return max(share_on(a, b, radius), share_on(b, a, radius))
    return share_on(a, b, radius) if a.cost < b.cost else share_on(b, a, radius)


def share_on(route, other, radius):
    if route.edges is not None:
        return route.space.costs[route.edges][np.isin(route.edges, other.edges)].sum() / route.cost
    radius = max(1, (len(route.nodes) - 1) // 100) if radius is None else radius
    near = np.abs(route.nodes[:, None] - other.nodes).max(axis=2).min(axis=1) <= radius
    costs = [dict(route.space.neighbors(tail))[head] for tail, head in pairwise(nodes_of(route))]
    return np.dot(costs, near[1:] / 2 + near[:-1] / 2) / route.cost


STRIP = mw.Grid(np.random.default_rng(0).uniform(1, 3, (30, 220))), (3, 0), (25, 219)


@pytest.mark.parametrize(("trip", "radius"), [(triangulation(200), None), (STRIP, None), (STRIP, 0), (STRIP, 4)])
def test_overlap_follows_its_definition(trip, radius):
    routes = mw.sample(*trip, 5, seed=1)
    expected = [slow_overlap(*pair, radius) for pair in combinations(routes, 2)]
    assert [mw.overlap(*pair, radius=radius) for pair in combinations(routes, 2)] == pytest.approx(expected)
    assert radius is not None or routes.summary()["mean_overlap"] == pytest.approx(np.mean(expected))
    assert mw.overlap(routes[0], routes[0]) == 1


def test_free_routes_overlap_by_steps():
    assert mw.overlap(*mw.k_shortest(mw.Graph([0, 1, 1], [1, 2, 2], [0, 0, 0]), 0, 2, 2)) == 0.5


def test_diverse_routes_overlap_less():
    routes = mw.sample(*triangulation(500), 100, seed=1, temperature=0.2)
    chosen = routes.diverse(5)
    assert chosen[0].cost == routes.costs.min()
    assert len(set(chosen) & set(routes)) == 5
    assert chosen.summary()["mean_overlap"] < 0.5 * routes.summary()["mean_overlap"]
    assert "5 of the 9" in chosen.diverse(9).shortfall


def test_spread_is_the_mean_distance_from_the_mean_route():
    ring = mw.Grid(np.pad(np.zeros((3, 400), bool), 1, constant_values=True), moves=4, cell_size=10)
    assert mw.k_shortest(ring, (2, 0), (2, 401), 2).summary()["spread"] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("stops", [1, 2, 7])
def test_alternatives_by_way_of_waypoints_keep_every_promise(stops):
    graph, start, goal = triangulation(1500)
    way = mw.shortest(graph, start, goal).nodes
    through = [way[len(way) * stop // (stops + 1)] for stop in range(1, stops + 1)]
    routes = mw.alternatives(graph, start, goal, 4, max_overlap=0.5, through=through)
    check_routes(routes, start, goal, loop_free=False)
    assert (len(routes), routes[0]) == (4, mw.shortest(graph, start, goal, through=through))
    assert list(routes) == list(mw.alternatives(graph, start, goal, 4, max_overlap=0.5, through=iter(through)))
    assert routes.costs.tolist() == sorted(routes.costs)
    assert routes.stretch.max() <= 1.25
    assert max(mw.overlap(*pair) for pair in combinations(routes, 2)) <= 0.5
    for route in routes:
        calls = [route.nodes.index(node) for node in (start, *through, goal)]
        assert not any(has_detour(graph.route(route.nodes[begin : end + 1])) for begin, end in pairwise(calls))


def test_a_leg_may_use_the_stretch_that_another_cannot():
    graph = mw.Graph(list("abb"), list("bcc"), [10, 10, 14])
    routes = mw.alternatives(graph, "a", "c", through=["b"])
    assert routes.costs.tolist() == [20, 24]
    assert "Found 2 of the 3" in routes.shortfall
