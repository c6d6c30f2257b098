import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import grids, places

import manyways as mw
from manyways.geo.coordinates import Coordinates


def street_with(extra_edges, extra_coords, **options):
    """Ten nodes, 100 apart along the x axis and joined both ways, and some more."""
    edges = [(i, i + 1) for i in range(9)] + [(i + 1, i) for i in range(9)] + extra_edges
    coords = {i: (500_000 + 100 * i, 0) for i in range(10)} | extra_coords
    return mw.Graph(*zip(*edges, strict=True), np.ones(len(edges)), coords=coords, **options)


@pytest.mark.parametrize("edges", [[("a", "b"), ("b", "a")], [(3, "a"), ("a", "b")]], ids=["island", "stub"])
def test_a_tiny_part_near_the_main_network_is_passed_over(edges):
    graph = street_with(edges, {"a": (500_300, 20), "b": (500_300, 30)})
    assert graph.snap(mw.XY(500_300, 18)) == (3, 18)


def test_a_river_is_not_jumped():
    graph = street_with([("a", "b"), ("b", "a")], {"a": (500_300, 200), "b": (500_300, 230)})
    assert graph.snap(mw.XY(500_300, 190)) == ("a", 10)
    with pytest.raises(mw.NoRouteError):
        mw.shortest(graph, 0, mw.XY(500_300, 190))


def test_a_closed_node_is_passed_over():
    assert street_with([], {}).without(nodes=[0]).snap(mw.XY(500_000, 0)) == (1, 100)


def test_distances_on_the_earth_are_metres():
    graph = mw.Graph([0], [1], [1], coords=[(24.9, 60.1), (25.0, 60.2)], geographic=True)
    assert graph.snap(mw.LatLon(60.101, 24.9)) == (0, pytest.approx(111.2, abs=0.1))
    with pytest.raises(mw.InputError, match=r"km from the map.*look swapped"):
        graph.snap(mw.LatLon(24.9, 60.1))
    with pytest.raises(mw.InputError, match="look swapped"):
        mw.LatLon(151.2, -33.9)


@pytest.mark.parametrize("point", [mw.XY(24.9, 60.1), mw.LatLon(60.1, 24.9)])
def test_degrees_for_a_map_in_metres(point):
    with pytest.raises(mw.InputError, match="degrees"):
        street_with([], {}).snap(point)


@given(grids(most_side=9), st.floats(-0.05, 1.05), st.floats(-0.05, 1.05))
def test_a_point_snaps_to_the_nearest_free_cell(grid, across, down):
    (height, width), (rows, cols) = grid.cell_size, grid.shape
    x, y = across * (cols - 1) * width, down * (rows - 1) * height
    gaps = {(row, col): math.hypot(row * height - y, col * width - x) for row, col in places(grid)}
    cell, distance = grid.snap(mw.XY(x, y))
    assert distance == pytest.approx(gaps[cell]) == min(gaps.values())


def test_a_point_far_outside_a_grid():
    with pytest.raises(mw.InputError, match="991 from the map"):
        mw.Grid(np.ones((10, 10))).snap(mw.XY(1000, 5))


def test_a_one_way_stub_is_passed_over_from_further_than_an_island():
    coords = {"a": (500_300, 150), "b": (500_300, 160)}
    assert street_with([(3, "a"), ("a", "b")], coords).snap(mw.XY(500_300, 140)) == (3, 140)
    assert street_with([("b", "a"), ("a", "b")], coords).snap(mw.XY(500_300, 140)) == ("a", 10)


def test_a_failure_says_which_end_is_cut_off():
    ring = mw.Graph([*range(200), 7, 300], [*range(1, 200), 0, 200, 301], np.ones(202))
    for start, goal, message in ((200, 0, "start is in a piece of 1 node,"), (0, 300, "goal is in a piece of 2 nodes")):
        with pytest.raises(mw.NoRouteError, match=message):
            mw.shortest(ring, start, goal)


def street_map(extra_edges=(), extra_coords=None, **options):
    return street_with(list(extra_edges), extra_coords or {}, streets=True, **options)


@pytest.mark.parametrize("origin", [None, (24.9, 60.1), (179.995, -40)], ids=["plane", "north", "date line"])
def test_a_point_snaps_to_the_nearest_spot_on_any_shape(origin):
    random, ring = np.random.default_rng(0), np.arange(60)

    def placed(xy):
        return xy if origin is None else (origin + xy / 1e5 + 180) % 360 - 180

    xy = random.uniform(0, 1000, (60, 2))
    shapes = placed(xy[:, None] + random.uniform(-50, 50, (60, 3, 2)))
    where = {"coords": placed(xy), "geographic": origin is not None}
    graph = mw.Graph(ring, np.roll(ring, 1), np.ones(60), shapes=shapes, streets=True, **where)
    fine = graph.xy_of_spots([mw.Spot(edge, at) for edge in range(60) for at in np.linspace(0, 1, 1001)])
    points, ground = placed(random.uniform(0, 1000, (40, 2))), Coordinates(fine, origin is not None)
    for point, (spot, distance) in zip(points, graph.snap_all([mw.XY(*xy) for xy in points]), strict=True):
        here = ground.embed(point[None])
        assert -0.1 < ground.distance(ground.points, here).min() - distance < 0.7
        start = mw.shortest(graph, spot, 0).line[:1]
        assert ground.distance(ground.embed(start), here).item() == pytest.approx(distance, abs=0.1)


def test_a_point_at_a_node_is_that_node():
    assert street_map().snap(mw.XY(500_300, 7)) == (3, 7)
    assert street_map().snap(mw.Spot(12, 1)).place == 3
    assert street_map().snap(mw.Spot(12, 0.25)).place == mw.Spot(3, 0.75)  # on the first edge of its street
    with pytest.raises(mw.InputError, match="fraction from 0 to 1"):
        mw.shortest(street_map(), mw.Spot(0, 2), 3)
    with pytest.raises(mw.InputError, match="no street map"):
        mw.shortest(street_with([], {}), mw.Spot(0, 0.5), 3)


def test_a_stub_serves_the_role_that_it_can():
    graph, point = street_map([(3, "a")], {"a": (500_300, 60)}), mw.XY(500_302, 30)
    assert mw.shortest(graph, 0, point).snap_distances == (0, 2)
    assert mw.shortest(graph, point, 0).snap_distances == (30, 0)
    assert mw.shortest(graph, point, "a").snap_distances == (2, 0)
    assert mw.shortest(graph, 0, 9, through=[point]).snap_distances == (0, 30, 0)


def test_a_trip_within_an_island_stays_there():
    graph = street_map([("a", "b"), ("b", "a")], {"a": (500_300, 20), "b": (500_400, 20)})
    assert mw.shortest(graph, mw.XY(500_310, 19), mw.XY(500_390, 19)).snap_distances == (1, 1)
    assert mw.shortest(graph, mw.XY(500_310, 19), 0).snap_distances == (19, 0)
    for changed, problem in ((graph.without(edges=[3, 12]), "is closed"), (graph.with_max_snap(5), "over the limit")):
        assert mw.shortest(changed, mw.XY(500_310, 19), mw.XY(500_390, 19)).snap_distances == (1, 1)
        with pytest.raises(mw.InputError, match=problem):
            mw.shortest(changed, mw.XY(500_310, 19), 0)


@pytest.mark.parametrize("tag", [("highway", "motorway"), ("highway", "ferry"), ("tunnel", "yes")])
def test_no_trip_starts_where_there_are_no_doors(tag):
    edges, coords = [(0, "a"), ("a", 0)], {"a": (500_900, 300)}
    graph = street_map(edges, coords, attrs={tag[0]: [""] * 18 + [tag[1]] * 2})
    assert graph.snap(mw.XY(500_150, 50)) == (mw.Spot(1, 0.5), 50)
    assert graph.snap(mw.XY(500_750, 250)).distance == pytest.approx(0, abs=1e-6)  # no street is near


def test_closing_a_street_moves_no_point():
    graph, point = street_map(attrs={"name": ["High Street"] * 18}), mw.XY(500_350, 5)
    assert graph.without(edges=[3, 12]).snap(point) == graph.snap(point)
    with pytest.raises(mw.InputError, match=r"goal .* is on 'High Street', which is closed \(edges 3, 12\)"):
        mw.shortest(graph.without(edges=[3, 12]), 0, point)
    assert mw.shortest(graph.without(edges=[3]), point, 0).cost == 3.5
    with pytest.raises(mw.NoRouteError):
        mw.shortest(graph.without(edges=[3]), point, 9)


def test_a_point_too_far_from_a_street():
    graph = street_map([(0, "a"), ("a", 0)], {"a": (500_000, 3000)}, crs="EPSG:32633")
    with pytest.raises(mw.InputError, match=r"is 800.0 m from the nearest street.*limit of 500 m.*with_max_snap"):
        mw.sample(graph, 0, mw.XY(500_800, 2000))
    assert mw.sample(graph.with_max_snap(900), 0, mw.XY(500_800, 2000))[5].snap_distances == (0, 800)


def test_a_goal_deep_inside_an_obstacle():
    free = np.ones((40, 40), bool)
    free[10:30, 10:30] = False
    grid = mw.Grid(free)
    assert mw.optimize(grid, (0, 0), mw.XY(20, 11), mw.scores.turns).route.snap_distances == (0, 2)
    with pytest.raises(mw.InputError, match=r"10.0 from the nearest open cell"):
        mw.shortest(grid, (0, 0), mw.XY(20, 20))
    assert mw.shortest(grid.with_max_snap(10), (0, 0), mw.XY(20, 20)).snap_distances == (0, 10)


def test_each_route_has_the_snap_distances_of_its_own_trip():
    graph, doors = street_map(), [mw.XY(500_150, 3), mw.XY(500_450, 4), 7]
    routes = mw.sample(graph, mw.Each(doors), mw.XY(500_850, 1), 6)
    assert [route.snap_distances for route in routes] == [(3, 1), (4, 1), (0, 1)] * 2
    assert mw.shortest(graph, 9, mw.AnyOf(doors[:2])).snap_distances == (0, 4)


def test_added_attributes_and_lengths():
    graph = street_map().with_attrs(length=np.full(18, 120), lit=[True] * 18)
    route = mw.shortest(graph, mw.XY(500_050, 0), 2)
    assert (route.length, list(route["length"]), list(route["lit"])) == (180, [60, 120], [True, True])
    assert mw.shortest(street_with([], {}), 0, 4).length == 4
    assert mw.shortest(mw.Grid(np.full((3, 3), 7), cell_size=2), (0, 0), (1, 2)).length == 2 + 2 * math.sqrt(2)
    with pytest.raises(mw.InputError, match="lit"):
        graph.with_attrs(lit=[True])


def test_a_point_that_leaves_an_island_does_not_stop_in_a_tunnel():
    coords = {"a": (500_300, 90), "b": (500_400, 90), "c": (500_300, 60), "d": (500_400, 60)}
    edges = [("a", "b"), ("b", "a"), (3, "c"), ("c", "d"), ("d", 4)]
    graph = street_map(edges, coords, attrs={"tunnel": [""] * 20 + ["yes"] * 3})
    assert mw.shortest(graph, 0, mw.XY(500_350, 90)).snap_distances == (0, 90)


@pytest.mark.parametrize("search", ["optimize", "pareto", "loops"])
def test_a_score_sees_waypoints_and_snap_distances(search):
    grid, seen = mw.Grid(np.ones((12, 12))), set()
    start, stop, goal = mw.XY(1.25, 1), mw.XY(6, 8.125), mw.XY(10.375, 1)

    def score(route):
        seen.add((route.waypoints, route.snap_distances))
        return len(route.nodes)

    if search == "optimize":
        mw.optimize(grid, start, goal, score, through=[stop], budget=8, seed=1)
    elif search == "pareto":
        mw.pareto(grid, start, goal, score, mw.scores.turns, through=[stop], budget=8, seed=1)
    else:
        mw.loops(grid, start, 26, goal=goal, through=[stop], score=score, tolerance=0.2, seed=1)
    assert seen == {(((8, 6),), (0.25, 0.125, 0.375))}


def test_a_score_sees_the_snap_distance_of_the_end_that_its_route_takes():
    def walked(route):
        return route.cost + 100 * route.snap_distances[1]

    doors = mw.AnyOf([mw.XY(8.25, 5), mw.XY(8.125, 6)])
    choice = mw.optimize(mw.Grid(np.ones((12, 12))), (5, 0), doors, walked, budget=32, seed=1)
    assert choice.route.ends[1] == (6, 8)
    assert choice.scores.tolist() == [walked(route) for route in choice.routes]


def test_no_route_names_the_streets():
    graph = mw.Graph([0], [1], [1], coords=[(0, 0), (300, 0)], streets=True, attrs={"name": ["High Street"]})
    with pytest.raises(mw.NoRouteError, match=r"from High Street \(67% along edge 0\) to 0\."):
        mw.shortest(graph, mw.XY(200, 1), 0)
