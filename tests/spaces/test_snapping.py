import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import grids, places

import manyways as mw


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
