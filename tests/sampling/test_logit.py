import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_routes, bellman_ford, graphs, grids, key_of, places, triangulation, trips, worst_z

import manyways as mw

POSITIVE = st.sampled_from([0.25, 1.0, 1.0, 2.0, 3.5, math.inf])


def logit(space, start, goal, n=64, **options):
    return mw.sample(space, start, goal, n, method="logit", seed=1, **options)


def enumerated_law(space, start, goal, temperature):
    away = {place: bellman_ford(space, place)[goal] for place in places(space)}
    shortest = mw.shortest(space, start, goal)
    scale = temperature * shortest.cost / (len(shortest.nodes) - 1)
    weights = {
        key: math.exp((shortest.cost - cost) / scale)
        for key, cost in all_routes(space, start, goal).items()
        if np.all(np.diff([away[node] for node in key[0]]) < -1e-9)
    }
    return {key: weight / sum(weights.values()) for key, weight in weights.items()}


def heat_of(space, law):
    heat = np.zeros(space.costs.shape)
    for (nodes, edges), chance in law.items():
        for item in set(edges if isinstance(space, mw.Graph) else nodes):
            heat[item] += chance
    return heat


@given(trips(graphs(costs=POSITIVE) | grids(3).filter(lambda grid: grid.costs.all())), st.sampled_from([0.1, 1, 30]))
def test_probabilities_and_heat_match_enumeration(every_search, trip, temperature):
    space, start, goal = trip
    if 0 < bellman_ford(space, start)[goal] < math.inf:
        routes, law = logit(*trip, temperature=temperature), enumerated_law(*trip, temperature)
        assert [route.probability for route in routes] == pytest.approx([law[key_of(route)] for route in routes])
        assert routes.expected_heat() == pytest.approx(heat_of(space, law))


@pytest.mark.parametrize("trip", [triangulation(12), (mw.Grid(np.arange(1, 10).reshape(3, 3)), (0, 0), (2, 2))])
def test_frequencies_match_enumeration(trip):
    law = enumerated_law(*trip, 1.0)
    assert len(law) > 5
    assert worst_z(logit(*trip, 200_000, temperature=1), law) < 4.5


@given(trips(graphs(costs=st.sampled_from([0.0, 0.0, 1.0]))))
def test_with_free_edges_it_is_still_a_law_that_holds_a_shortest_route(every_search, trip):
    space, start, goal = trip
    if bellman_ford(space, start)[goal] < math.inf:
        routes = logit(*trip, 5000, temperature=100).unique()
        law = {key_of(route): route.probability for route in routes}
        assert sum(law.values()) == pytest.approx(1)
        assert routes.expected_heat() == pytest.approx(heat_of(space, law))
        assert routes.stretch.min() == 1


@pytest.mark.parametrize(
    ("tails", "heads", "directed"), [([0, 0, 1, 2], [1, 3, 2, 3], True), ([0, 0, 1, 2], [1, 2, 3, 3], False)]
)
def test_free_steps_count(tails, heads, directed):
    assert logit(mw.Graph(tails, heads, [0] * 4, directed=directed), 0, 3).expected_heat().tolist() == [0.5] * 4


def test_a_long_route_keeps_its_log_probability():
    steps = np.arange(5000).repeat(2)
    routes = logit(mw.Graph(steps, steps + 1, np.ones(10_000)), 0, 5000)
    assert routes[0].log_probability == pytest.approx(5000 * math.log(0.5))
    assert routes.expected_heat() == pytest.approx(0.5)


def test_the_law_through_a_waypoint():
    routes = logit(mw.Graph([0, 0], [1, 1], [1, 1], directed=False), 0, 0, through=[1])
    assert [route.probability for route in routes] == pytest.approx([0.25] * 64)
    assert routes.expected_heat() == pytest.approx([0.75, 0.75])


def test_other_samplers_know_no_law():
    routes = mw.sample(*triangulation(20))
    assert routes[0].probability is None
    with pytest.raises(mw.InputError, match="logit"):
        routes.expected_heat()


@pytest.mark.parametrize("costs", [[0, 1, 1, 0], [1, 0, 0, 1], [0, 0, 5, 5]])
def test_free_steps_at_the_start_lose_no_side_of_a_diamond(costs):
    diamond = mw.Graph(list("aabc"), list("bcdd"), costs, directed=False)
    assert mw.sample(diamond, "a", "d", method="logit").expected_heat() == pytest.approx([0.5] * 4)
