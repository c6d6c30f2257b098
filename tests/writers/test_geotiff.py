"""Results as GeoTIFF, read back with rasterio."""

import numpy as np
import pytest
import rasterio

import manyways as mw

TRANSFORM = rasterio.Affine(30, 0, 500_000, 0, -20, 6_000_000)
COSTS = np.random.default_rng(0).uniform(1, 3, (12, 17))
COSTS[3:8, 8] = np.inf
GRID = mw.Grid(COSTS, transform=TRANSFORM, crs=32633)
ENDS = (5, 0), (6, 16)


def saved(result, folder):
    """The bands, with inf for nodata, and their names."""
    mw.save(result, folder / "out.tif")
    assert [file.name for file in folder.iterdir()] == ["out.tif"]
    with rasterio.open(folder / "out.tif") as file:
        assert (file.transform, file.crs.to_epsg(), file.shape) == (TRANSFORM, 32633, GRID.shape)
        assert not np.isinf(file.read()).any()
        return file.read(masked=True).filled(np.inf), file.descriptions


def test_each_set_of_routes_is_a_band_of_heat(tmp_path):
    sets = [mw.sample(GRID, *ENDS, 16, temperature=temperature, seed=1) for temperature in (0.2, 2)]
    bands, names = saved(sets, tmp_path)
    assert np.array_equal(bands, [np.where(np.isinf(COSTS), np.inf, routes.heat()) for routes in sets])
    assert names[1] == "share of routes (corridor, temperature 2)"
    assert np.array_equal(saved(sets[0], tmp_path)[0], bands[:1])


def test_a_field_comes_back_exactly(tmp_path):
    corridor = mw.corridor(GRID, *ENDS)
    bands, names = saved(mw.Field(GRID, corridor, "stretch"), tmp_path)
    assert np.array_equal(bands[0], corridor) and names == ("stretch",)
    assert np.array_equal(mw.read(tmp_path / "out.tif").costs, corridor)


def test_a_route_or_a_winner_marks_its_cells(tmp_path):
    choice = mw.optimize(GRID, *ENDS, lambda route: -route.cost, budget=16, seed=1)
    for result, route in ((choice, choice.route), (choice.routes.shortest,) * 2):
        assert np.argwhere(saved(result, tmp_path)[0][0] == 1).tolist() == sorted(route.nodes.tolist())


@pytest.mark.filterwarnings("error")
def test_a_plain_grid_gives_a_plain_tiff(tmp_path):
    mw.save(mw.Field(mw.Grid(COSTS), COSTS), tmp_path / "out.tiff")
    grid = mw.read(tmp_path / "out.tiff")
    assert np.array_equal(grid.costs, COSTS) and grid.transform is None


def test_what_has_no_raster_is_refused_and_leaves_the_old_file(tmp_path):
    graph = mw.Graph([0, 1], [1, 2], [1, 1])
    (path := tmp_path / "out.tif").write_text("old")
    for result, message in (
        (mw.shortest(graph, 0, 2), "on a graph"),
        (mw.sample(graph, 0, 2, 2), "on a graph"),
        (mw.Field(graph, mw.distances(graph, 0)), "on a graph"),
        ([mw.Field(GRID, COSTS), mw.Field(mw.Grid(COSTS), COSTS)], "same map"),
        ([], "no GeoTIFF"),
    ):
        with pytest.raises(mw.InputError, match=message):
            mw.save(result, path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("name", ["luxembourg_elev.tif", "pysheds_dem.tif"])
def test_the_output_lies_over_a_public_input(data, tmp_path, name):
    grid = mw.read(data / "raster" / name)
    mw.shortest(grid, (45, 45), (50, 30)).save(tmp_path / "out.tif")
    with rasterio.open(data / "raster" / name) as given, rasterio.open(tmp_path / "out.tif") as made:
        assert (made.transform, made.crs) == (given.transform, given.crs)
        assert np.array_equal(made.read_masks(), given.read_masks())
