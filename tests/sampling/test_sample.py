"""What every sampler promises."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import bellman_ford, check_routes, nodes_of, places, triangulation, trips

import manyways as mw
from manyways.sampling.sample import SAMPLERS

pytestmark = pytest.mark.parametrize("method", SAMPLERS)


@given(trip=trips(), temperature=st.sampled_from([0, 1e-9, 0.5, 3, 1e9, math.inf]))
def test_every_route_is_real(every_search, method, trip, temperature):
    space, start, goal = trip
    least = bellman_ford(space, start)[goal]
    if least < math.inf:
        routes = mw.sample(space, start, goal, 12, method=method, temperature=temperature, seed=1)
        assert len(routes) == 12 or routes.shortfall
        check_routes(routes, start, goal)
        assert least == 0 or routes.stretch == pytest.approx(routes.costs / least)


def test_a_draw_depends_on_the_seed_and_its_number_alone(method):
    trip = triangulation(400)
    many = list(mw.sample(*trip, 150, method=method, seed=7, threads=1))
    assert list(mw.sample(*trip, 150, method=method, seed=7, threads=3)) == many
    assert list(mw.sample(*trip, 5, method=method, seed=7)) == many[:5]
    assert list(mw.sample(*trip, 150, method=method, seed=8)) != many


def test_the_seed_that_was_drawn_repeats_the_routes(method):
    trip = triangulation(400)
    first, second = mw.sample(*trip, 30, method=method), mw.sample(*trip, 30, method=method)
    assert first.seed != second.seed
    assert list(mw.sample(*trip, 30, method=method, seed=first.seed)) == list(first)


def test_temperature_zero_gives_the_shortest_route(method):
    grid = mw.Grid.from_obstacles((9, 9), [(4, 4)])
    routes = mw.sample(grid, (0, 1), (8, 5), 5, method=method, temperature=0)
    assert list(routes) == [mw.shortest(grid, (0, 1), (8, 5))] * 5


def test_unique_keeps_first_occurrences(method):
    trip = triangulation(300)
    distinct = mw.sample(*trip, 20, method=method, seed=2, unique=True, temperature=1)
    assert distinct.shortfall is None
    assert list(distinct) == list(dict.fromkeys(mw.sample(*trip, 400, method=method, seed=2, temperature=1)))[:20]


def test_max_stretch_holds_for_every_route(method):
    routes = mw.sample(*triangulation(300), 50, method=method, seed=2, temperature=0.15, max_stretch=1.05)
    assert len(routes) == 50
    assert 1 < routes.stretch.max() <= 1.05


def test_max_stretch_of_one_keeps_ties_whatever_their_rounding(method):
    grid = mw.Grid(np.full((12, 12), 0.1))
    routes = mw.sample(grid, (0, 0), (11, 5), 200, method=method, seed=1, temperature=0.01, max_stretch=1)
    assert len(routes) == 200
    assert len(routes.unique()) > 5
    assert np.all(routes.stretch == 1)


def test_progress_reaches_the_total(method):
    seen = []
    mw.sample(*triangulation(300), 70, method=method, progress=lambda done, total: seen.append((done, total)))
    assert seen == sorted(seen)
    assert seen[-1][0] == seen[-1][1] >= 70


@pytest.mark.parametrize("wanted", [1, 1.02, 1.1])
def test_mean_stretch(method, wanted):
    trip = triangulation(1000)
    routes = mw.sample(*trip, 300, method=method, mean_stretch=wanted, seed=1)
    assert routes.shortfall is None
    assert routes.stretch.mean() - 1 == pytest.approx(wanted - 1, rel=0.15)
    assert list(mw.sample(*trip, 9, method=method, temperature=routes.temperature, seed=1)) == list(routes[:9])


def test_a_mean_stretch_out_of_reach_says_what_was_reachable(method):
    routes = mw.sample(mw.Graph([0, 0], [1, 1], [10, 11]), 0, 1, method=method, mean_stretch=1.3, seed=1)
    assert len(routes) == 128
    assert "the nearest is about 1" in routes.shortfall


@given(trip=trips(), data=st.data())
def test_waypoints(every_search, method, trip, data):
    space, start, goal = trip
    through = data.draw(st.lists(st.sampled_from(places(space)), max_size=3))
    stops = [start, *through, goal]
    least = sum(bellman_ford(space, one)[other] for one, other in pairwise(stops))
    if least == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.sample(*trip, method=method, through=through)
        return
    routes = mw.sample(*trip, 8, method=method, through=through, seed=1)
    assert routes.shortest == mw.shortest(*trip, through=through)
    assert routes.shortest.cost == pytest.approx(least)
    check_routes([routes.shortest, *routes], start, goal, loop_free=False)
    assert routes.heat().max(initial=0) <= 1
    for route in routes:
        left = nodes_of(route)
        for stop in stops[1:]:
            leg, left = left[: left.index(stop) + 1], left[left.index(stop) :]
            assert len(set(leg)) == len(leg)
        assert left == [goal]
