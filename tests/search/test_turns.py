"""Every algorithm obeys banned turns."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import check_routes
from turn_oracles import direct_routes, graphs_with_turns, has_needless_loop, is_legal

import manyways as mw
from manyways.sampling.sample import SAMPLERS


def least_cost(graph, stops):
    """Bellman-Ford over (stops made, node, last two edges)."""
    tails, heads = graph.edge_ends

    def made(count, node):
        return made(count + 1, node) if count < len(stops) and stops[count] == node else count

    least, pending = {}, [((made(0, stops[0]), stops[0], ()), 0)]
    for state, cost in pending:
        if cost < least.get(state, math.inf):
            least[state], (count, node, recent) = cost, state
            called_here = node in stops[max(count - 1, 0) : count]
            for edge in np.flatnonzero(tails == node).tolist():
                if (node not in graph.zones or called_here) and is_legal(graph, (*recent, edge)):
                    onward = made(count, heads[edge]), heads[edge], (*recent, edge)[-2:]
                    pending.append((onward, cost + graph.costs[edge]))
    return min((cost for (count, *_), cost in least.items() if count == len(stops)), default=math.inf)


@given(graphs_with_turns(), st.lists(st.integers(0, 4), max_size=2))
def test_every_route_is_legal_and_the_shortest_is_least(every_search, graph, through):
    graph, least = pickle.loads(pickle.dumps(graph)), least_cost(graph, [0, *through, 4])
    if least == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.shortest(graph, 0, 4, through=through)
        return
    assert mw.shortest(graph, 0, 4, through=through).cost == least
    options = {"through": through, "temperature": 3, "max_stretch": 4, "seed": 1}
    sets = [mw.sample(graph, 0, 4, 40, method=method, **options) for method in SAMPLERS]
    if not through:
        assert mw.distances(graph, 0)[4] == mw.distances(graph, 4, reverse=True)[0] == least
        sets += [mw.k_shortest(graph, 0, 4, 12), mw.alternatives(graph, 0, 4, max_stretch=3)]
    for routes in sets:
        check_routes(routes, 0, 4, loop_free=False)
        assert all(is_legal(graph, route.edges.tolist()) for route in routes)
        assert through or not any(has_needless_loop(route) for route in routes)


@given(graphs_with_turns())
def test_all_pairs_with_bans_buckets_landmarks_and_ties_together(as_if_large, graph):
    least = [[least_cost(graph, [start, goal]) for goal in range(5)] for start in range(5)]
    assert mw.matrix(graph, range(5), threads=1).tolist() == least
    for start, goal in np.argwhere(np.isfinite(least)).tolist():
        route = mw.shortest(graph, start, goal)
        assert route.cost == least[start][goal]
        assert route == mw.shortest(graph.with_costs(graph.costs), start, goal)  # which has no landmarks yet
        assert is_legal(graph, route.edges.tolist())
        assert not has_needless_loop(route)


@settings(max_examples=250)
@given(graphs_with_turns(most_streets=6))
def test_k_shortest_lists_exactly_the_routes_without_a_needless_loop(graph):
    if expected := direct_routes(graph, 0, 4):
        found = mw.k_shortest(graph, 0, 4, len(expected) + 1)
        assert found.costs.tolist() == sorted(expected.values())
        assert {tuple(route.edges.tolist()): route.cost for route in found} == expected


def roundabouts(random):
    """A chain of junctions with loops and parallel ways, where so many turns are banned that loops pay."""
    tails = np.arange(4).repeat(6)
    heads = tails + np.tile([0, 0, 1, 1, 1, -1], 4)
    heads[heads < 0] = 0
    pairs = np.argwhere(heads[:, None] == tails).tolist()
    triples = [(a, b, c) for a, b in pairs for c in np.flatnonzero(tails == heads[b])]
    bans = [turn for turn in pairs if random.random() < 0.45] + [turn for turn in triples if random.random() < 0.1]
    return mw.Graph(tails, heads, random.choice([1, 1, 3, 9, 27], len(tails)), banned_turns=bans)


def test_the_logit_law_is_exact_without_needless_loops(monkeypatch):
    random, changed = np.random.default_rng(0), 0
    for _ in range(60):
        graph = roundabouts(random)
        if mw.distances(graph, 0)[4] == math.inf:
            continue
        routes = mw.sample(graph, 0, 4, 30_000, method="logit", temperature=1e4, seed=1)
        with monkeypatch.context() as careless:
            careless.setattr(
                "manyways.sampling.logit.sampler.without_looping_choices",
                lambda *given: (given[2], [], np.arange(len(given[3]))),
            )
            looping = mw.sample(graph, 0, 4, 30_000, method="logit", temperature=1e4, seed=1).unique()
        assert sum(route.probability for route in looping) == pytest.approx(1)
        law = {r: r.probability for r in looping if not has_needless_loop(r)}
        law = {route: chance / sum(law.values()) for route, chance in law.items()}
        assert {route: route.probability for route in routes.unique()} == pytest.approx(law)
        assert routes.expected_heat() == pytest.approx(
            sum(chance * np.isin(np.arange(24), route.edges) for route, chance in law.items())
        )
        changed += len(law) < len(looping)
    assert changed > 5


@pytest.mark.parametrize("ban", [("in", "aside"), ("in", "on", "round")], ids=["a turn", "a turn by way of an edge"])
def test_endless_needless_loops_are_never_listed(ban):
    """From the junction x, 2 ** 40 ways lead back to it."""
    edges = {"in": ("start", "x"), "on": ("x", "y"), "out": ("y", "goal"), "round": ("y", "z"), "again": ("z", "y")}
    edges |= {"aside": ("x", "nowhere"), "away": ("x", 0), "back": (40, "x")}
    edges |= {(side, step): (step, step + 1) for step in range(40) for side in "ab"}
    graph = mw.Graph(
        *zip(*edges.values(), strict=True), np.ones(len(edges)), banned_turns=[map(list(edges).index, ban)]
    )
    routes = mw.k_shortest(graph, "start", "goal", 2)
    assert [route.nodes for route in routes] == [["start", "x", "y", "goal"]]
    assert mw.optimize(graph, "start", "goal", lambda route: -route.cost, max_stretch=99).stopped == "no routes left"


def test_neighbours_in_helsinki(data):
    city = mw.read(data / "osm/Helsinki.osm.pbf")
    routes = mw.k_shortest(city, 313959319, 313959324, 2)
    assert list(routes) == [mw.shortest(city, 313959319, 313959324)]
    assert "no more exist" in routes.shortfall


def test_a_banned_turn_forces_a_loop_or_explains_the_lack_of_a_route():
    graph = mw.Graph(list("axxbc"), list("xgbcx"), [1] * 5, banned_turns=[(0, 1)])
    assert mw.shortest(graph, "a", "g").nodes == list("axbcxg")
    with pytest.raises(mw.NoRouteError, match="banned turn"):
        mw.shortest(graph.without(nodes=["b"]), "a", "g")


@pytest.mark.parametrize("turn", [(0,), (0, 7), (1, 0), 0])
def test_a_bad_turn_is_refused(turn):
    with pytest.raises(mw.InputError, match="banned turn"):
        mw.Graph([0, 1], [1, 2], [1, 1], banned_turns=[turn])


def test_a_route_follows_the_shapes_of_its_edges_either_way():
    shapes = [[(1, 1), (2, 1)], None, [(5, 2)]]
    graph = mw.Graph(
        [0, 1, 3], [1, 2, 2], [1] * 3, directed=False, coords=[(0, 0), (3, 0), (4, 0), (6, 0)], shapes=shapes
    )
    line = [[0, 0], [1, 1], [2, 1], [3, 0], [4, 0], [5, 2], [6, 0]]
    assert mw.shortest(graph, 0, 3).line.tolist() == line
    assert mw.shortest(graph, 3, 0).line.tolist() == line[::-1]
