"""What every sampler promises."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import bellman_ford, check_routes, triangulation, trips

import manyways as mw
from manyways.sampling.sample import SAMPLERS

pytestmark = pytest.mark.parametrize("method", SAMPLERS)


@given(trip=trips(), temperature=st.sampled_from([0, 1e-9, 0.5, 3, 1e9, math.inf]))
def test_every_route_is_real(method, trip, temperature):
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
    routes = mw.sample(*triangulation(300), 50, method=method, seed=2, temperature=1, max_stretch=1.05)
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
