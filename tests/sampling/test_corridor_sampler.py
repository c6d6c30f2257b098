import numpy as np
import pytest
from hypothesis import given
from oracles import all_routes, bellman_ford, check_routes, has_detour, key_of, triangulation, trips

import manyways as mw


def test_the_default_temperature_means_the_same_on_any_size_of_map():
    for count in (300, 2000, 30_000):
        summary = mw.sample(*triangulation(count), seed=1).summary()
        assert 1.03 < summary["mean_stretch"] < 1.15
        assert summary["mean_overlap"] < 0.45


@pytest.mark.parametrize("trip", [triangulation(2000), (mw.Grid(np.ones((80, 120))), (40, 5), (40, 115))])
def test_stretch_rises_with_temperature(trip):
    stretches = [mw.sample(*trip, temperature=t, seed=1).stretch.mean() for t in (0.01, 0.1, 0.25, 0.5, 1, 2, 100)]
    assert np.all(np.diff(stretches) > 0)


def test_few_routes_have_a_pointless_detour():
    assert sum(map(has_detour, mw.sample(*triangulation(1000), 60, seed=1))) <= 3


@pytest.mark.parametrize("moves", [4, 8])
def test_routes_take_both_sides_of_an_obstacle_without_jitter(moves):
    free = np.ones((200, 300), bool)
    free[85:115, 140:160] = False
    routes = mw.sample(mw.Grid(free, moves=moves), (100, 10), (100, 290), seed=1)
    assert 0.3 < np.mean([route.nodes[route.nodes[:, 1] == 150, 0].max() < 100 for route in routes]) < 0.7
    assert routes.summary()["spread"] > 10
    assert np.mean([np.diff(route.nodes, 2, axis=0).any(axis=1).mean() for route in routes]) < 0.1


@pytest.mark.parametrize("directed", [True, False])
def test_a_route_that_must_first_move_away_from_the_goal(directed):
    """A bypass of 30 short edges leaves backward, and rejoins backward."""
    bypass = [0, *range(2, 31), 1]
    graph = mw.Graph([0, *bypass[:-1]], [1, *bypass[1:]], [10] + [14 / 30] * 30, directed=directed)
    assert len(mw.sample(graph, 0, 1, 200, seed=1).unique()) == 2


def test_a_cross_street_is_taken_both_ways():
    ladder = mw.Graph([0, 0, 1, 2, 1], [1, 2, 3, 3, 2], [5, 5, 5, 5, 1], directed=False)
    assert set(map(key_of, mw.sample(ladder, 0, 3, 500, seed=1))) == set(all_routes(ladder, 0, 3))


def test_every_edge_of_a_via_route_is_within_reach():
    graph, start, goal = triangulation(40)
    usable = {edge for route in mw.k_shortest(graph, start, goal, 3000) if route.stretch < 1.3 for edge in route.edges}
    assert usable <= set(np.flatnonzero(mw.sample(graph, start, goal, 50_000, temperature=3, seed=1).heat()))


@pytest.mark.parametrize("trip", [triangulation(500), (mw.Grid(np.ones((30, 40))), (3, 3), (20, 35))])
def test_less_memory_and_shorter_pauses_change_no_draw(trip, monkeypatch):
    roomy = list(mw.sample(*trip, 100, seed=1))
    monkeypatch.setattr("manyways.sampling.corridor.graph.SWEEP_MEMORY", 1)
    for module in ("sampling.corridor.corridor", "search.trees"):
        monkeypatch.setattr(f"manyways.{module}.WORK_LIMIT", 40)
    assert list(mw.sample(*trip, 100, seed=1)) == roomy


def thin_corridors(monkeypatch):
    monkeypatch.setattr("manyways.sampling.corridor.corridor._MOST_VERTICES", 0)
    monkeypatch.setattr("manyways.sampling.corridor.corridor._SEEDS", 24)


@given(trip=trips())
def test_a_thinned_corridor_gives_real_routes(trip):
    space, start, goal = trip
    if bellman_ford(space, start)[goal] < np.inf:
        with pytest.MonkeyPatch.context() as monkeypatch:
            thin_corridors(monkeypatch)
            routes = mw.sample(*trip, 40, seed=1)
        assert len(routes) == 40
        check_routes(routes, start, goal)


@pytest.mark.parametrize("trip", [triangulation(1500), (mw.Grid(np.ones((40, 60))), (3, 3), (30, 55))])
def test_a_thinned_corridor_is_smaller_and_still_varied(trip, monkeypatch):
    space, start, goal = trip
    whole = mw.sample(*trip, 200, seed=1)
    thin_corridors(monkeypatch)
    routes = mw.sample(*trip, 200, seed=1)
    check_routes(routes, start, goal)
    assert len(routes.unique()) > 10
    assert np.count_nonzero(routes.heat()) < np.count_nonzero(whole.heat())
    others = [space.place_at(index) for index in whole[0].indices[:5]]
    for number, other in enumerate(others):
        check_routes(mw.sample(space, mw.Each(others), goal, 20, seed=1)[number::5], other, goal)
        check_routes(mw.sample(space, goal, mw.Each(others), 20, seed=1)[number::5], goal, other)


@pytest.mark.parametrize("ways", [15, 16, 17, 31, 32, 300])
def test_every_one_of_many_ways_into_a_junction_is_drawn(ways):
    middles = list(range(2, ways + 2))
    graph = mw.Graph([0] * ways + middles + [1], middles + [1] * ways + [-1], np.ones(2 * ways + 1))
    routes = mw.sample(graph, 0, -1, 40 * ways, seed=1)
    check_routes(routes.unique(), 0, -1)
    assert routes.heat().all()


def test_ways_into_a_junction_that_must_be_split_are_drawn_evenly():
    graph = mw.Graph([0] * 17 + [1], [1] * 17 + [2], np.ones(18))
    assert mw.sample(graph, 0, 2, 20_000, seed=1).heat()[:17].max() < 1.6 / 17


def test_a_long_route_far_down_a_narrow_grid():
    routes = mw.sample(mw.Grid(np.ones((600_000, 1))), (200_000, 0), (599_999, 0), 2, seed=1)
    assert routes.costs.tolist() == [399_999] * 2


def test_costs_too_small_to_compare_are_refused():
    with pytest.raises(mw.InputError, match="Scale the costs up"):
        mw.sample(mw.Grid(np.full((18, 18), 1e-320)), (0, 0), (17, 17), 4, max_stretch=1)
