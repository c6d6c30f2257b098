"""`space.route` makes a route of the user's own."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from price_oracles import cases

import manyways as mw

TOWN = mw.Graph(
    list("aabbzcb"),
    list("bbczcdd"),
    [2, 1, 1, 1, 1, math.inf, 1],
    nodes=list("abcdz"),
    zones=["z"],
    banned_turns=[(1, 2), (0, 6), (1, 6)],
    coords=[(0, 0), (10, 0), (20, 0), (30, 0), (10, 10)],
)
FIELD = mw.Grid([[1, math.inf, 1], [1, 1, 1]])


@pytest.mark.parametrize("kind", ["graph", "grid"])
@given(st.data())
def test_any_route_makes_a_round_trip(kind, data):
    case = data.draw(cases(kind))
    assume(case.least(case.start, case.goal) < math.inf)
    for space in (case.plain, case.space):
        for route in mw.k_shortest(space, case.start, case.goal, 5):
            own = space.route(route.nodes)
            assert np.array_equal(own.indices, route.indices)
            assert own.cost <= route.cost + 1e-9
            assert pickle.loads(pickle.dumps(own)).stretch <= route.stretch + 1e-9
            if case.is_graph and (space.directed or len(set(route.nodes)) > 2):
                own = space.route(edges=route.edges)
                assert (own, own.cost) == (route, pytest.approx(route.cost))


def test_of_parallel_edges_it_takes_the_cheapest_that_is_legal():
    assert TOWN.route(["a", "b"]).edges.tolist() == [1]
    assert TOWN.route(iter("abc")).edges.tolist() == [0, 2]
    assert TOWN.route(edges=[0]).stretch == 2


def test_points_snap_and_one_place_is_a_route():
    assert TOWN.route([mw.XY(0, 1), mw.XY(1, 0), mw.XY(9, 0)]).nodes == ["a", "b"]
    assert FIELD.route([(0, 0)]) == mw.shortest(FIELD, (0, 0), (0, 0))


def test_it_may_go_round_and_back():
    route = FIELD.route([(0, 0), (1, 0), (0, 0)])
    assert (route.cost, route.stretch, mw.scores.u_turns(route)) == (2, math.inf, 1)


@pytest.mark.parametrize(
    ("space", "given", "message"),
    [
        (TOWN, {"nodes": list("abza")}, "step 2: no open edge leads from 'z' to 'a'"),
        (TOWN, {"nodes": list("abd")}, "step 1: at 'b' it takes a banned turn, from edge . to edge 6"),
        (TOWN, {"nodes": list("abzc")}, "step 2: it crosses 'z', a zone"),
        (TOWN, {"nodes": list("bcd")}, "step 1: no open edge leads from 'c' to 'd'"),
        (TOWN, {"nodes": list("aq")}, "node 1"),
        (TOWN, {"edges": [1, 2]}, "step 1: at 'b' it takes a banned turn, from edge 1 to edge 2"),
        (TOWN, {"edges": [2, 5]}, "step 1: edge 5, from 'c' to 'd', is closed"),
        (TOWN, {"edges": [0, 4]}, "step 1: edge 4, from 'z' to 'c', does not begin"),
        (TOWN, {"edges": [9]}, "9"),
        (TOWN, {"edges": []}, "at least one edge"),
        (TOWN, {"nodes": "ab"}, "a list"),
        (TOWN, {"nodes": ["a"], "edges": [0]}, "a list"),
        (TOWN, {}, "a list"),
        (FIELD, {"nodes": [(0, 0), (0, 1)]}, r"cell 1 \(0, 1\) is a blocked cell"),
        (FIELD, {"nodes": [(0, 0), (1, 0), (1, 2)]}, r"step 1: no open step leads from \(1, 0\) to \(1, 2\)"),
        (FIELD, {"nodes": [(0, 0), (1, 1)]}, "step 0: no open step"),
        (FIELD, {"edges": [0]}, "no edges"),
    ],
)
def test_a_fault_is_located(space, given, message):
    with pytest.raises(mw.InputError, match=message):
        space.route(**given)
