"""Trips between spots along edges equal trips on a graph that was built with nodes there."""

import gc
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from street_oracles import KINDS, Town, city, each_town

import manyways as mw
from manyways.scores import climb, cost, limit, longest_run, peak, total, turns


def trips(town, count, waypoints=0):
    for _ in range(count):
        stops = town.spots(2 + waypoints)
        stops = [int(town.random.integers(9)) if town.random.random() < 0.15 else spot for spot in stops]
        if len(set(stops)) == len(stops):
            if (least := town.least(stops)) < np.inf:
                yield stops, least
            else:
                with pytest.raises(mw.NoRouteError):
                    mw.shortest(town.graph, stops[0], stops[-1], through=stops[1:-1])


@each_town
@pytest.mark.parametrize("waypoints", [0, 2])
def test_the_shortest_route(kind, seed, waypoints):
    town = Town(kind, seed)
    for (start, *through, goal), least in trips(town, 25, waypoints):
        for method in ("auto", "astar", "dijkstra"):
            route = mw.shortest(town.graph, start, goal, through=through, method=method)
            assert route.cost == pytest.approx(least)
            town.check(route, [start, goal])


@each_town
def test_every_way_to_get_many_routes(kind, seed):
    town = Town(kind, seed)
    for stops, least in trips(town, 6):
        trip = town.graph, *stops
        every = mw.k_shortest(*trip, 30)
        assert every.costs[0] == pytest.approx(least) and len(set(every)) == len(every)
        drawn = [mw.sample(*trip, 20, method=method, seed=1) for method in ("corridor", "logit", "softmax")]
        for routes in (every, mw.alternatives(*trip), *drawn):
            assert routes.shortest.cost == pytest.approx(least)
            for route in routes.unique():
                town.check(route, stops)
                assert route in every or route.cost >= every.costs[-1] * (1 - 1e-9)
                assert stops[0] not in route.nodes[1:] or kind in KINDS[3:]
            if not town.turn_costs and kind in KINDS[:3]:
                assert routes.heat() @ town.costs == pytest.approx(routes.costs.mean())
            assert routes.summary()["routes"] == len(routes)
        assert mw.corridor(*trip).min() == 1


@each_town
def test_distances_from_and_to_a_spot(kind, seed):
    town = Town(kind, seed)
    (spot,) = town.spots(1)
    assert mw.distances(town.graph, spot) == pytest.approx([town.least([spot, node]) for node in range(9)])
    assert mw.distances(town.graph, spot, reverse=True) == pytest.approx([town.least([at, spot]) for at in range(9)])


@each_town
@pytest.mark.parametrize("waypoints", [0, 1])
def test_optimize_counts_what_is_travelled(kind, seed, waypoints):
    town = Town(kind, seed)
    for stops, _ in trips(town, 4, waypoints):
        trip, through = (town.graph, stops[0], stops[-1]), {"through": stops[1:-1]}
        choice = mw.optimize(*trip, total("toll"), **through)
        assert choice.proven and choice.score == pytest.approx(town.least(stops, town.toll))
        drawn = mw.sample(*trip, 64, seed=1, **through)
        run = longest_run("toll", above=3, length="time")
        for score in (cost + 30 * turns, cost + 9 * peak("toll") + climb("toll"), cost + run, cost + limit(turns, 99)):
            choice = mw.optimize(*trip, score, **through)
            town.check(choice.route, stops)
            assert choice.proven and choice.score <= drawn.scores(score).min() + 1e-9
        town.check(mw.optimize(*trip, lambda route: total("toll")(route), budget=40, seed=1, **through).route, stops)
        assert mw.pareto(*trip, cost, total("toll"), **through)[-1].second_score == pytest.approx(
            town.least(stops, town.toll)
        )
        priced = mw.shortest(town.graph.with_costs(cost + 30 * turns), *trip[1:], **through)
        assert mw.Choice.among([drawn[0], priced], cost + 30 * turns).score == pytest.approx(priced.cost)


@each_town
def test_each_and_any_of_many_spots(kind, seed):
    town = Town(kind, seed)
    goal, *starts = (spot for _ in range(30) for spot in town.spots(3))
    least = {start: cost for start in starts[::8] if (cost := town.least([start, goal])) < np.inf}
    if least:
        assert mw.shortest(town.graph, mw.AnyOf(least), goal).cost == pytest.approx(min(least.values()))
        others = np.array([mw.distances(town.graph, start)[0] for start in starts])
        assert mw.distances(town.graph, mw.AnyOf(starts))[0] == pytest.approx(others.min())
        for route, start in zip(mw.sample(town.graph, mw.Each(least), goal, seed=1), least, strict=False):
            town.check(route, [start, goal])
            assert route.shortest.cost == pytest.approx(least[start])
            assert route.shortest == mw.shortest(town.graph, start, goal)


@each_town
def test_a_route_can_be_given_back_and_pickled(kind, seed):
    town = Town(kind, seed)
    for (start, *through, goal), _ in trips(town, 5, 1):
        if not isinstance(through[0], mw.Spot):  # a list of nodes cannot tell of a stop
            continue
        route = mw.shortest(town.graph, start, goal, through=through)
        assert town.graph.route(route.nodes).cost == pytest.approx(route.cost)
        copy = pickle.loads(pickle.dumps(route))
        assert copy == route and copy.length == route.length and mw.overlap(copy, route) == 1


@pytest.mark.parametrize("formula", [cost, cost + 20 * turns], ids=str)
def test_landmarks_and_threads_change_no_route(formula):
    graph = city(66).with_costs(formula)
    ends = [[mw.XY(*xy) for xy in two] for two in np.random.default_rng(1).uniform(0, 6500, (150, 2, 2))]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda two: mw.shortest(graph, *two), ends))
    plain = [mw.shortest(graph, *two, method="dijkstra") for two in ends]
    assert found == plain
    assert sum(route.expanded for route in found[-50:]) < sum(route.expanded for route in plain[-50:]) / 3


def test_routes_hold_no_copy_of_the_map():
    graph, trip = city(100), (mw.XY(130, 100), mw.XY(900, 770))
    mw.sample(graph, *trip), mw.shortest(graph, *trip, method="bfs").stretch
    tracemalloc.start()
    kept = [(mw.sample(graph, *trip, 4), mw.shortest(graph, *trip, method="bfs")) for _ in range(10)]
    assert all(routes.heat().any() and route.stretch >= 1 and route.length for routes, route in kept)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * graph.costs.nbytes


DOOR, SHOP, WORK = mw.XY(130, 105), mw.XY(150, 607), mw.XY(590, 530)


def stops_of(route):
    return route.waypoints, route.snap_distances


@pytest.mark.parametrize(("start", "goal", "calls"), [(DOOR, WORK, [SHOP, mw.XY(602, 150)]), (9, 45, [14, 49])])
def test_gathered_routes_keep_their_own_stops(start, goal, calls):
    graph = city(8)
    given = [mw.shortest(graph, start, goal, through=through) for through in (calls[:1], None, calls[1:])]
    for some in (given, given[::2]):
        routes = mw.Choice.among(some, cost).routes
        assert {route: stops_of(route) for route in routes} == {route: stops_of(route) for route in some}


def test_gathered_routes_keep_their_shortest():
    graph = city(8)
    given = [mw.k_shortest(graph, DOOR, WORK, 9)[at] for at in (4, 8)]
    choice = mw.Choice.among(given, cost)
    assert list(choice.routes) == [mw.shortest(graph, DOOR, WORK), *given]
    assert choice.routes.stretch[1:] == pytest.approx([route.stretch for route in given])


def test_a_shortest_route_that_is_found_later_has_the_same_stops():
    graph = city(8)
    route = mw.shortest(graph, DOOR, WORK, through=[SHOP], method="bfs")
    assert stops_of(route.shortest) == ((graph.snap(SHOP).place,), (5, 7, 10))
    assert mw.sample(graph, mw.Each([DOOR, SHOP]), WORK, 2)[1].shortest.snap_distances == (7, 10)


def test_a_partial_result_has_its_stops():
    graph, answers = city(8), [3.0, 2.0, 1.0]
    with pytest.raises(IndexError) as caught:
        mw.optimize(graph, DOOR, WORK, lambda _: answers.pop(), through=[SHOP], seed=1)
    assert stops_of(caught.value.partial.route) == ((graph.snap(SHOP).place,), (5, 7, 10))


def test_a_trip_between_nodes_passes_no_spot_of_an_earlier_one():
    space = mw.shortest(city(8), DOOR, WORK).space
    assert mw.shortest(space, 9, 17).nodes == mw.k_shortest(space, 9, 17, 2)[0].nodes == [9, 17]


def test_a_stop_on_a_ring_is_no_turn():
    times, shapes, delays = [10, 100, 10], [None, [(0, 30), (20, 30)], None], {(1, 1): 7}
    options = {"attrs": {"time": times}, "turn_costs": delays, "turn_times": delays, "streets": True}
    graph = mw.Graph([0, 1, 1], [1, 1, 2], times, coords=[(0, 0), (10, 0), (20, 0)], shapes=shapes, **options)
    route = mw.shortest(graph, 0, 2, through=[mw.Spot(1, 0.5)])
    assert route.duration == route.cost == 120


def test_the_two_ways_round_a_ring_are_different_routes():
    shapes = [None, [(2, 1), (3, 0), (2, -1)]]
    graph = mw.Graph([0, 1], [1, 1], [1, 8], directed=False, coords=[(0, 0), (1, 0)], shapes=shapes, streets=True)
    for ends in ((0, mw.Spot(1, 0.25)), (mw.Spot(1, 0.25), 0)):
        short, long = mw.k_shortest(graph, *ends, 2)
        assert (short.cost, long.cost) == (3, 7)
        assert long != short == mw.shortest(graph, *ends)
