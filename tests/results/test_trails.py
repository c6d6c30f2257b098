"""What routes over terrain say of themselves, and the sea that they keep off."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RegularGridInterpolator

import manyways as mw
from manyways.scores import climb, cost, turns

HEIGHTS = np.random.default_rng(1).uniform(0, 9, (12, 20))
PLACED = {"transform": (30, 0, 500_000, 0, -30, 4_700_000), "crs": "EPSG:32631"}
ENDS = (1, 1), (10, 18)


@pytest.mark.parametrize("moves", [8, 16])
@pytest.mark.parametrize("slope_cost", ["tobler", "naismith"])
def test_duration_stays_the_walking_time_under_formulas(slope_cost, moves):
    friction = np.random.default_rng(2).uniform(1, 2, HEIGHTS.shape)
    options = {"slope_cost": slope_cost, "moves": moves, "cell_size": 30}
    land, boggy = (mw.Grid.from_elevation(HEIGHTS, friction=each, **options) for each in (friction, 3 * friction))
    priced = land.with_costs(2 * cost + 60 * turns)
    for grid, plain in ((priced, land), (priced.with_costs(3 * cost), land), (priced.with_costs(3 * friction), boggy)):
        route = mw.shortest(grid, *ENDS)
        assert route.duration == pytest.approx(plain.route(route.nodes).cost)


def test_energy_is_no_time():
    land = mw.Grid.from_elevation(HEIGHTS, slope_cost="herzog", cell_size=30)
    assert mw.shortest(land.with_costs(cost + turns), *ENDS).duration is None


def test_slopes_climb_and_the_steepest_step(tmp_path):
    route = mw.shortest(mw.Grid.from_elevation(HEIGHTS, **PLACED), *ENDS)
    slopes = np.diff(HEIGHTS[tuple(route.nodes.T)]) / np.hypot(*np.diff(route.xy, axis=0).T)
    assert route.step_slopes == pytest.approx(slopes, rel=1e-3)
    assert mw.shortest(mw.Grid(HEIGHTS), *ENDS).step_slopes is None
    for kind in ("csv", "geojson", "gpx"):
        route.save(tmp_path / f"trail.{kind}")
    feature = json.loads((tmp_path / "trail.geojson").read_text())["features"][0]
    for row in (pd.read_csv(tmp_path / "trail.csv").iloc[0], feature["properties"]):
        assert (row["climb"], row["steepest"]) == pytest.approx((climb()(route), abs(slopes).max()), rel=1e-3)
    assert f"climb {climb()(route):.0f} m, steepest {abs(slopes).max():.1%}" in (tmp_path / "trail.gpx").read_text()


def test_smoothed_gpx_has_the_heights_along_its_legs(tmp_path):
    land = mw.Grid.from_elevation(HEIGHTS, slope_cost="length", **PLACED)
    lines = mw.sample(land, mw.Each([ENDS[0], (9, 2)]), ENDS[1], n=2, temperature=0).smoothed(max_offset=np.inf)
    lines.save(tmp_path / "legs.gpx")
    height_at = RegularGridInterpolator(tuple(map(np.arange, HEIGHTS.shape)), HEIGHTS)
    for (first, last), track in zip(lines, (tmp_path / "legs.gpx").read_text().split("<trk>")[1:], strict=True):
        expected = height_at(np.linspace(first, last, abs(last - first).max() + 1))
        assert list(map(float, re.findall("<ele>(.*?)<", track))) == pytest.approx(expected, abs=0.051)
        assert f"climb {np.diff(expected).clip(min=0).sum():.0f} m" in track


def test_a_batch_has_the_climb_and_the_steepest_step(tmp_path):
    land = mw.Grid.from_elevation(HEIGHTS, **PLACED)
    route, row = mw.shortest(land, *ENDS), mw.batch(land, [ENDS], tmp_path, method="shortest").routes().iloc[0]
    assert (row["climb"], row["steepest"]) == pytest.approx((climb()(route), abs(route.step_slopes).max()))


def test_a_knights_move_steps_over_a_thin_ridge():
    ridge = np.tile([0, 50, 0], (3, 1))
    assert mw.shortest(mw.Grid.from_elevation(ridge, max_slope=0.1), (0, 0), (1, 2)).step_slopes.tolist() == [0]
    with pytest.raises(mw.NoRouteError):
        mw.shortest(mw.Grid.from_elevation(ridge, max_slope=0.1, moves=8), (0, 0), (1, 2))


def test_the_sea_of_an_srtm_tile_is_blocked(tmp_path):
    heights, sea = np.full((301, 301), 5, ">i2"), np.zeros((301, 301), bool)
    sea[250:] = sea[200:250, 7] = True
    heights[sea] = heights[50:90, 50:90] = heights[0, :3] = 0  # a plain inland, and a speck at the edge
    heights[9, 9] = -32768
    heights.tofile(tile := tmp_path / "N43E007.hgt")
    land = mw.read(tile)
    assert np.array_equal(land.costs == np.inf, sea | (heights < 0))
    assert land.left_out == {"cells with no data": 1, "cells of sea": sea.sum()}
    assert mw.read(tile, keep_sea=True).left_out == {"cells with no data": 1}
