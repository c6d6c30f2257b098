"""`alternatives(min_separation=)`: routes that keep a distance on the ground from each other."""

import json
from itertools import combinations, permutations

import numpy as np
import pyproj
import pytest
import shapely
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from oracles import bellman_ford, check_routes, graphs, grids, triangulation, trips
from scipy.ndimage import gaussian_filter

import manyways as mw
from manyways.cli import main

OPEN = mw.Grid(np.ones((90, 130)))


def line_of(route):
    """On the ground."""
    if route.space.crs is None:
        return route.line
    lonlat = route.space.to_lonlat(route.line)
    return np.column_stack(pyproj.Proj(proj="aeqd", lon_0=lonlat[0, 0], lat_0=lonlat[0, 1])(*lonlat.T))


def share_near(route, other, distance):
    own = line_of(route)
    stops = shapely.MultiPoint([own[0], own[-1], *(cell[::-1] for cell in route.waypoints)])
    points = shapely.line_interpolate_point(shapely.LineString(own), np.linspace(0, 1, 1500), normalized=True)
    points = points[shapely.distance(points, stops) > distance]
    return np.mean(shapely.distance(points, shapely.LineString(line_of(other))) < distance)


def check_apart(routes, k, distance, most=0.3, max_stretch=1.25):
    assert (len(routes), routes.shortfall) == (k, None)
    assert routes.stretch.max() <= max_stretch
    for one, other in combinations(routes, 2):
        expected = max(share_near(*pair, distance) for pair in permutations([one, other]))
        assert expected <= most + 0.015
        assert mw.overlap(one, other, min_separation=distance) == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("goal", [(45, 120), (70, 120), (85, 60)])
def test_open_ground(goal):
    routes = mw.alternatives(OPEN, (45, 10), goal, 4, min_separation=4.5)
    check_apart(routes, 4, 4.5)
    check_routes(routes, (45, 10), goal)
    assert routes[0] == mw.shortest(OPEN, (45, 10), goal)
    assert list(routes) == list(mw.alternatives(OPEN, (45, 10), goal, 4, min_separation=4.5))


@pytest.mark.parametrize(
    ("where", "distance"),
    [
        ({"cell_size": (30, 10)}, 80),
        ({"transform": (0.001, 0, 10, 0, -0.001, 65), "crs": "EPSG:4326"}, 350),
        ({"transform": (100, 0, 0, 0, -100, 8_400_000), "crs": "EPSG:3857"}, 250),
        ({"transform": (100, 0, 1e6, 0, -100, 2e5), "crs": "EPSG:2263"}, 160),
    ],
)
def test_hills_in_ground_units(where, distance):
    hills = gaussian_filter(np.random.default_rng(3).normal(size=OPEN.shape), 4)
    grid = mw.Grid(np.exp(0.5 * hills / hills.std()), **where)
    routes = mw.alternatives(grid, (45, 5), (40, 125), 4, min_separation=distance, max_stretch=1.6)
    check_apart(routes, 4, distance, max_stretch=1.6)


def test_routes_that_can_part_for_only_some_of_the_way():
    free = np.zeros((41, 121), bool)
    free[20] = free[:, 35:86] = True
    check_apart(mw.alternatives(mw.Grid(free), (20, 0), (20, 120), 3, min_separation=9.5, max_overlap=0.8), 3, 9.5, 0.8)


def test_waypoints_and_turn_costs():
    check_apart(mw.alternatives(OPEN, (20, 5), (20, 125), 3, through=[(70, 65)], min_separation=4.5), 3, 4.5)
    tank = OPEN.with_costs(mw.scores.cost + mw.scores.turns)
    routes = mw.alternatives(tank, (45, 10), (45, 120), 4, min_separation=4.5)
    check_apart(routes, 4, 4.5)
    assert [tank.route(route.nodes).cost for route in routes] == pytest.approx(routes.costs)


@pytest.mark.parametrize("streets", [False, True])
def test_graphs(streets):
    town, start, goal = triangulation(2000)
    town = mw.Graph(*town.edge_ends, town.costs, directed=False, coords=town.coords, streets=streets)
    distance = 0.06 * np.ptp(town.coords)
    ends = (mw.Spot(int(np.argmax(town.edge_ends[0] == end)), 0.4) if streets else end for end in (start, goal))
    check_apart(mw.alternatives(town, *ends, 5, min_separation=distance, max_stretch=1.4), 5, distance, max_stretch=1.4)


@given(trips(graphs(9) | grids(7)), st.sampled_from([1, 1.5, np.inf]), st.sampled_from([1e-9, 0.7, 40]))
def test_any_small_space(trip, max_stretch, distance):
    space, start, goal = trip
    if space.is_located and bellman_ford(space, start)[goal] < np.inf:
        routes = mw.alternatives(*trip, 3, min_separation=distance, max_stretch=max_stretch)
        check_routes(routes, start, goal)
        assert all(mw.overlap(*pair, min_separation=distance) <= 0.3 for pair in combinations(routes, 2))


def test_the_shortfall_says_why():
    few = mw.alternatives(OPEN, (45, 10), (45, 120), 5, min_separation=16)
    assert len(few) == 3
    assert "keeps min_separation=16 from each of these for 70% of its way" in few.shortfall
    assert "too short for min_separation=60" in mw.alternatives(OPEN, (45, 10), (45, 120), min_separation=60).shortfall


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_separation": 0}, "above 0"),
        ({"min_separation": np.inf}, "finite"),
        ({"min_separation": "far"}, "must be a number"),
        ({"min_separation": 2, "radius": 1}, "Give one of them"),
        ({"min_separation": 2, "max_overlap": 1}, "all the way"),
    ],
)
def test_refused(options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.alternatives(OPEN, (0, 0), (9, 9), **options)


def test_a_graph_needs_coordinates(tmp_path):
    with pytest.raises(mw.InputError, match="needs coordinates"):
        mw.alternatives(mw.Graph([0], [1], [1]), 0, 1, min_separation=1)
    with pytest.raises(mw.InputError, match="needs coordinates"):
        mw.batch(mw.Graph([0], [1], [1]), [(0, 1)], tmp_path, method="alternatives", min_separation=1)


def test_the_command_and_a_batch(tmp_path):
    np.save(path := tmp_path / "open.npy", np.ones(OPEN.shape, bool))
    trip = ["alternatives", str(path), "--from", "45,10", "--to", "45,120", "--min-separation", "9.5"]
    expected = mw.alternatives(OPEN, (45, 10), (45, 120), min_separation=9.5).costs.tolist()
    assert [own["cost"] for own in json.loads(CliRunner().invoke(main, [*trip, "--json"]).stdout)["routes"]] == expected
    study = mw.batch(OPEN, [((45, 10), (45, 120))], tmp_path / "study", method="alternatives", min_separation=9.5)
    assert study.routes()["cost"].tolist() == expected


def test_routes_keep_apart_on_ground_that_costs_nothing():
    routes = mw.alternatives(mw.Grid(np.zeros((30, 40))), (15, 0), (15, 39), 4, min_separation=3)
    assert len(routes) == 4
    assert all(mw.overlap(one, other, min_separation=3) <= 0.3 for one, other in combinations(routes, 2))
