"""A prepared graph answers as the plain one does."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import check_routes, graphs, triangulation
from price_oracles import cases

import manyways as mw
from manyways import scores
from manyways.search.hierarchy.hierarchy import Hierarchy, hierarchy_in


@pytest.fixture(params=[0.01, 1.0, 3.0], ids=["no core", "small core", "usual core"])
def every_core(request, monkeypatch):
    monkeypatch.setattr("manyways.search.hierarchy.building._CORE_PER_ROOT", request.param)


def cost_of(space, *trip, **options):
    try:
        return mw.shortest(space, *trip, **options).cost
    except mw.NoRouteError:
        return math.inf


def check_tables(plain, prepared, places):
    np.testing.assert_allclose(mw.matrix(prepared, places), mw.matrix(plain, places), rtol=1e-12)
    for place in places[:4]:
        for reverse in (False, True):
            found, expected = (mw.distances(space, place, reverse=reverse) for space in (prepared, plain))
            np.testing.assert_allclose(found, expected, rtol=1e-12)


@given(graphs(14).filter(lambda graph: not graph.is_prepared))
def test_small_graphs(every_core, graph):
    prepared, nodes = graph.prepared(), list(graph.nodes)
    assert prepared.is_prepared
    check_tables(graph, prepared, [mw.AnyOf(nodes[::3]), *nodes])
    for (start, goal), least in np.ndenumerate(mw.matrix(graph, nodes)):
        assert cost_of(prepared, start, goal) == least
        if least < math.inf:
            check_routes([mw.shortest(prepared, start, goal)], start, goal)
    ends = mw.AnyOf(nodes[:2]), mw.AnyOf(nodes[-2:])
    assert cost_of(prepared, *ends) == cost_of(graph, *ends)


@given(cases("graph"))
def test_turn_costs_bans_and_zones(every_core, case):
    plain = case.plain.with_costs(case.formula)
    prepared = plain.prepared()
    check_tables(plain, prepared, case.places)
    for stops in ([0, 4], [3, 1], [1, 2, 0], [2, 4, 2]):
        least, options = case.least(*stops), {"through": stops[1:-1] or None}
        assert cost_of(prepared, stops[0], stops[-1], **options) == pytest.approx(least)
        if least < math.inf:
            case.check([mw.shortest(prepared, stops[0], stops[-1], **options)], *stops)


def streets(seed, side=7, **rules):
    """A lattice with random costs, so that no routes tie, and some one-way streets."""
    random, ends = np.random.default_rng(seed), np.array(nx.grid_2d_graph(side, side).edges) @ (side, 1)
    ends = np.vstack([ends, ends[random.random(len(ends)) < 0.8, ::-1]])
    xy, attrs = np.column_stack(np.divmod(np.arange(side**2), side)), {"toll": random.random(len(ends))}
    return mw.Graph(*ends.T, random.uniform(1, 3, len(ends)), coords=xy, streets=True, attrs=attrs, **rules)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["plain", "turns", "local"]))
def test_spots_along_edges(every_core, seed, kind):
    random, graph = np.random.default_rng(seed), streets(seed, local_edges=range(0, 60, 7) if kind == "local" else ())
    graph = graph.with_costs(scores.cost + 2 * scores.left_turns + 9 * scores.u_turns) if kind == "turns" else graph
    prepared, edges = graph.prepared(), random.integers(len(graph.costs), size=4).tolist()
    places = [*(mw.Spot(edge, float(random.random())) for edge in edges + edges[:2]), 3, 40]
    check_tables(graph, prepared, [mw.AnyOf([places[0], places[4], 7]), *places])
    for of in ("toll", "length"):
        np.testing.assert_allclose(mw.matrix(prepared, places, of=of), mw.matrix(graph, places, of=of), rtol=1e-9)
    for start, waypoint, goal in random.choice(np.array(places, object), (8, 3)):
        for through in (None, [waypoint]):
            found, expected = (cost_of(space, start, goal, through=through) for space in (prepared, graph))
            assert found == pytest.approx(expected, 1e-12)


def test_a_larger_graph_in_every_function(tmp_path):
    graph, start, goal = triangulation(3000)
    prepared, nodes = pickle.loads(pickle.dumps(graph.prepared())), list(range(0, 3000, 60))
    assert prepared.is_prepared
    check_tables(graph, prepared, nodes)
    with ThreadPoolExecutor(4) as pool:
        routes = list(pool.map(lambda node: mw.shortest(prepared, start, node), nodes))
    assert routes == [mw.shortest(graph, start, node) for node in nodes]
    assert [route.cost for route in routes] == mw.distances(graph, start)[nodes].tolist()
    assert max(route.expanded for route in routes) < 500
    for find, options in ((mw.sample, {"n": 20, "seed": 1}), (mw.alternatives, {}), (mw.k_shortest, {"k": 5})):
        assert list(find(prepared, start, goal, **options)) == list(find(graph, start, goal, **options))
    flows = [
        mw.batch(space, [(start, goal), (7, 9)], tmp_path / name, n=4, seed=1).flows
        for name, space in (("plain", graph), ("prepared", prepared))
    ]
    np.testing.assert_allclose(*flows)


def test_a_pickle_needs_no_other_machine_code():
    prepared = streets(1).prepared()
    ours, theirs = (hierarchy_in(own.network).arrays for own in (prepared, pickle.loads(pickle.dumps(prepared, 4))))
    assert numba.typeof(ours) == numba.typeof(theirs)


@pytest.mark.parametrize("count", [0, 1, 50])
def test_graphs_without_edges(count):
    graph = mw.Graph([], [], [], nodes=range(count))
    assert graph.prepared().is_prepared
    check_tables(graph, graph.prepared(), list(graph.nodes))


@pytest.mark.parametrize("powers", [(-323, -322), (-300, -299), (299, 300), (-6, 6), (-20, 20)])
def test_extreme_costs(powers):
    graph = streets(2)
    graph = graph.with_costs(10 ** np.random.default_rng(0).uniform(*powers, len(graph.costs)))
    prepared, nodes = graph.prepared(), list(range(0, 49, 6))
    check_tables(graph, prepared, nodes)
    for goal, least in zip(nodes, mw.matrix(graph, [24], nodes)[0], strict=True):
        check_routes([route := mw.shortest(prepared, 24, goal)], 24, goal)
        assert route.cost == pytest.approx(least, rel=1e-12, abs=0)


def test_a_changed_copy_never_uses_a_stale_hierarchy():
    prepared = streets(1).prepared()
    best = mw.shortest(prepared, 0, 48)
    for changed in (
        prepared.without(edges=best.edges[3:4]),
        prepared.without(nodes=best.nodes[3:4]),
        prepared.with_costs("toll"),
        mw.shortest(prepared, mw.Spot(3, 0.5), 48).space.with_costs("toll"),
        prepared.with_costs(prepared.costs[::-1]),
        prepared.with_costs(scores.cost + 5 * scores.turns),
        prepared.with_turn_costs({tuple(best.edges[2:4].tolist()): math.inf}),
    ):
        assert not changed.is_prepared
        assert mw.shortest(changed, 0, 48).cost == mw.shortest(changed, 0, 48, method="dijkstra").cost != best.cost
    assert prepared.with_attrs(more=prepared.costs).with_max_snap(5).described(unit="seconds").is_prepared
    assert prepared.prepared() is prepared


def test_a_graph_with_hubs_stays_as_it_is(monkeypatch):
    monkeypatch.setattr("manyways.search.hierarchy.building.MOST_IN_CORE", 50)
    monkeypatch.setattr("manyways.search.hierarchy.building._SPARE_WORK", 0)
    monkeypatch.setattr("manyways.search.hierarchy.building.MOST_WORK_PER_ARC", 1000)
    graph = mw.Graph.from_networkx(nx.barabasi_albert_graph(1500, 8, seed=1))
    with pytest.warns(UserWarning, match="too little hierarchy"):
        prepared = graph.prepared()
    assert not prepared.is_prepared
    assert np.array_equal(mw.distances(prepared, 5), mw.distances(graph, 5))


@pytest.mark.parametrize("name", ["rank", "first", "upper", "span", "steps", "last"])
def test_arrays_that_would_lead_astray_are_refused(name):
    network = streets(1).prepared().network
    arrays, wrong = network.hierarchy_arrays, getattr(network.hierarchy_arrays, name).copy()
    wrong.flat[wrong.size // 2] = 10**6
    for altered in (wrong, wrong[:-1], wrong.astype(np.int64)):
        with pytest.raises(mw.InputError, match="does not fit its map"):
            Hierarchy(arrays._replace(**{name: altered}), network)


@pytest.mark.parametrize("profile", ["drive", "walk"])
def test_a_real_town(data, profile):
    town, random = mw.read(data / "osm" / "monaco.osm.pbf", profile=profile), np.random.default_rng(0)
    points = [mw.XY(*xy) for xy in town.coords[random.integers(len(town.coords), size=40)] + 1e-4]
    prepared = town.prepared()
    check_tables(town, prepared, points)
    for places in (points, random.choice(town.labels, 40).tolist()):
        for trip in zip(places[::2], places[1::2], strict=True):
            assert cost_of(prepared, *trip) == pytest.approx(cost_of(town, *trip), 1e-12)
