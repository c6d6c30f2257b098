"""Elevation models as grids, from Python and from commands."""

import json
import math

import numpy as np
import pytest
import rasterio
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main

HEIGHTS = np.random.default_rng(0).integers(-5, 6, (12, 16)).astype(np.int16)
UTM = {"transform": (30, 0, 500_000, 0, -30, 4_700_000), "crs": "EPSG:32631"}

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def written(path, values, transform=None, crs=None, unit=None, **options):
    transform = transform and rasterio.Affine(*transform)
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, crs, transform, values.dtype, **options) as file:
        file.write(values, 1)
        file.units = [unit]
    return path


def test_any_of_the_three_options_reads_heights(tmp_path):
    dem = written(tmp_path / "dem.tif", HEIGHTS, **UTM)
    for options in ({"slope_cost": "Llobera_Sluckin"}, {"max_slope": 0.2}, {"friction": np.full(HEIGHTS.shape, 2)}):
        grid, expected = mw.read(dem, **options), mw.Grid.from_elevation(HEIGHTS, **options, **UTM)
        assert (grid.moves, grid.unit) == (16, expected.unit)
        assert np.array_equal(mw.distances(grid, (5, 5)), mw.distances(expected, (5, 5)))


def test_voids_feet_and_rasters_without_a_place(tmp_path):
    holed = HEIGHTS.copy()
    holed[0, :3] = 99, -9999, -32768
    grid = mw.read(written(tmp_path / "feet.tif", holed, unit="ft", nodata=99, **UTM), slope_cost="tobler")
    assert grid.left_out == {"cells with no data": 3}
    np.testing.assert_allclose(grid.heights[1:], 0.3048 * HEIGHTS[1:])
    with pytest.raises(mw.InputError, match="Give cell_size"):
        mw.read(written(tmp_path / "bare.tif", HEIGHTS), slope_cost="tobler")
    np.save(tmp_path / "bare.npy", HEIGHTS)
    bare = [mw.read(tmp_path / name, slope_cost="tobler", cell_size=30) for name in ("bare.tif", "bare.npy")]
    assert bare[0].fingerprint(scored=True) == bare[1].fingerprint(scored=True)


@pytest.mark.parametrize(
    ("unit", "metres"),
    [("Meters", 1), ("m a.s.l.", 1), ("dm", 0.1), ("centimetre", 0.01), ("mm", 0.001), ("km", 1000), ("Feet", 0.3048)]
    + [(name, 1200 / 3937) for name in ("Foot_US", "ftUS", "us-ft", "US survey feet")],
)
def test_units_of_heights(tmp_path, unit, metres):
    grid = mw.read(written(tmp_path / "dem.tif", HEIGHTS, unit=unit, **UTM), slope_cost="length")
    np.testing.assert_allclose(grid.heights, metres * HEIGHTS.astype(float), rtol=1e-12)


def test_an_unknown_unit_is_noticed(tmp_path):
    with pytest.warns(UserWarning, match="unknown unit 'fathom'"):
        mw.read(written(tmp_path / "dem.tif", HEIGHTS, unit="fathom", **UTM), slope_cost="tobler")


def test_friction_is_laid_on_the_heights(tmp_path):
    dem, (_, _, x, _, _, y) = written(tmp_path / "dem.tif", HEIGHTS, **UTM), UTM["transform"]
    friction = np.random.default_rng(1).uniform(1, 5, HEIGHTS.shape)
    same = mw.read(dem, friction=written(tmp_path / "same.tif", friction, **UTM))
    assert np.array_equal(same.costs, friction)
    assert tmp_path / "same.tif" in same.sources

    fine = friction.repeat(3, axis=0).repeat(3, axis=1)[:, :-6]
    fine[:, 10], friction[:, [3, -2, -1]] = np.nan, math.inf  # a river a third of a cell wide, and where it ends short
    grid = mw.read(dem, friction=written(tmp_path / "fine.tif", fine, (10, 0, x, 0, -10, y), UTM["crs"]))
    np.testing.assert_allclose(grid.costs, friction)

    lon, lat = same.to_lonlat([x, y])
    degrees = written(tmp_path / "degrees.tif", np.full((9, 9), 3.0), (0.01, 0, lon - 0.04, 0, -0.01, lat + 0.04), 4326)
    np.testing.assert_allclose(mw.read(dem, friction=degrees).costs, 3)
    with pytest.raises(mw.InputError, match=r"far\.tif.*lies nowhere on the heights"):
        mw.read(dem, friction=written(tmp_path / "far.tif", fine, (10, 0, x + 9000, 0, -10, y), UTM["crs"]))


def test_of_a_wide_friction_raster_only_the_part_on_the_heights_is_read(tmp_path):
    dem, (_, _, x, _, _, y) = written(tmp_path / "dem.tif", HEIGHTS, **UTM), UTM["transform"]
    cover = np.random.default_rng(1).uniform(1, 5, (200, 300))
    cover[0, 0] = -1  # which would be refused
    path = written(tmp_path / "wide.tif", cover, (15, 0, x - 15 * 150, 0, -15, y + 15 * 70), UTM["crs"])
    expected = cover[70:94, 150:182].reshape(12, 2, 16, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(mw.read(dem, friction=path).costs, expected)


def test_friction_that_cannot_be_converted_is_refused(tmp_path):
    site = written(tmp_path / "site.tif", np.ones((3, 3)), UTM["transform"], 'LOCAL_CS["site",UNIT["metre",1]]')
    with pytest.raises(mw.InputError, match=r"site\.tif.*no way to convert"):
        mw.read(written(tmp_path / "dem.tif", HEIGHTS, **UTM), friction=site)


def test_friction_has_voids_as_heights_do(tmp_path):
    dem, cover = written(tmp_path / "dem.tif", HEIGHTS, **UTM), tmp_path / "cover.tif"
    grid = mw.read(dem, friction=written(cover, np.where(HEIGHTS > 0, 2, -9999).astype(np.int16), **UTM))
    assert np.array_equal(grid.costs, np.where(HEIGHTS > 0, 2, math.inf))
    with pytest.raises(mw.InputError, match=r"cover\.tif.*friction holds only 0 and 1"):
        mw.read(dem, friction=written(cover, (HEIGHTS > 0).astype(np.uint8), **UTM))
    assert np.array_equal(
        mw.read(dem, friction=written(cover, (HEIGHTS > 0).astype(np.uint8), nodata=0, **UTM)).costs,
        np.where(HEIGHTS > 0, 1, math.inf),
    )


@pytest.mark.parametrize("extension", ["gpx", "geojson", "gpkg", "csv", "parquet", "json", "tif", "png", "html"])
def test_commands_and_writers(tmp_path, extension):
    dem, out = written(tmp_path / "dem.tif", HEIGHTS, **UTM), tmp_path / f"trail.{extension}"
    friction = written(tmp_path / "friction.tif", np.full(HEIGHTS.shape, 2.0), **UTM)
    options = ["--slope-cost", "naismith", "--max-slope", "20%", "--friction", str(friction), "-o", str(out), "--json"]
    result = CliRunner().invoke(main, ["route", str(dem), "--from", "1,1", "--to", "10,14", *options])
    assert result.exit_code == 0, result.output
    grid = mw.Grid.from_elevation(HEIGHTS, slope_cost="naismith", max_slope=0.2, friction=2, **UTM)
    route = mw.shortest(grid, (1, 1), (10, 14))
    assert json.loads(result.stdout)["cost"] == route.cost
    if extension == "gpx":
        assert out.read_text().count("<ele>") == len(route.nodes)
    if extension == "tif":
        with rasterio.open(out) as file:
            assert np.array_equal(np.argwhere(file.read(1)), np.unique(route.cells, axis=0))
