"""Georeferenced grids, and the readers of rasters, images and ROS maps."""

import gzip
import math
import pickle
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pyproj
import pytest
import rasterio
import yaml
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from rasterio import Affine
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from skimage.graph import MCP_Geometric

import manyways as mw
from manyways.core.accessors import arc_cost, arc_head, arcs_from, step_cost
from manyways.plots import figure_of
from manyways.readers.rasters.raster import read_raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

GEOD = pyproj.Geod(ellps="WGS84")
UTM = Affine(30, 0, 500_000, 0, -30, 6_000_000)
TURNED = Affine(24, 18, 500_000, 18, -24, 6_000_000)
BY_ROW = {
    "degrees": (Affine(2, 0, 5, 0, -1, 80), 4326),
    "south up": (Affine(2, 0, 5, 0, 2, -4), 4326),
    "from the pole": (Affine(10, 0, 0, 0, -2, 91), 4326),
    "web mercator": (Affine(1e5, 0, 0, 0, -1e5, 9e6), 3857),
    "equal area": (Affine(1e5, 0, 0, 0, -1e5, 7e6), 6933),
}
VALUES = np.array([[1, 2, 3], [4, 5, 6]], np.int16)
ASC = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\nNODATA_value -1\n1 2.5 3\n4 -1 6\n"
ROS = "image: a.png\nresolution: 0.5\norigin: [10, 20, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
INF = np.inf


def rough(shape):
    return np.random.default_rng(1).uniform(1, 3, shape)


def geodesic_distances(costs, transform, crs, start):
    """SciPy on an explicit graph, in which every step is measured on its own. No corner is cut."""
    cells = np.argwhere(costs < INF)
    to_degrees, padded = pyproj.Transformer.from_crs(crs, 4326, always_xy=True), np.pad(costs, 1, constant_values=INF)
    parts = []
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        rows, cols = cells.T + 1
        legal = padded[rows + down, cols + across] + padded[rows + down, cols] + padded[rows, cols + across] < INF
        ends = cells[legal].T, (cells[legal] + (down, across)).T
        one, other = (to_degrees.transform(*np.array(rasterio.transform.xy(transform, *end)).tolist()) for end in ends)
        weights = np.array(GEOD.inv(*one, *other)[2]) * (costs[*ends[0]] + costs[*ends[1]]) / 2
        parts.append((weights, *(np.ravel_multi_index(end, costs.shape) for end in ends)))
    weights, tails, heads = map(np.concatenate, zip(*parts, strict=True))
    matrix = coo_array((weights, (tails, heads)), shape=(costs.size,) * 2).tocsr()
    return dijkstra(matrix, directed=False, indices=np.ravel_multi_index(start, costs.shape)).reshape(costs.shape)


def agrees_with_scikit_image(path, costs, side):
    start = tuple(np.argwhere(costs < INF)[np.count_nonzero(costs < INF) // 2])
    for options in ({"moves": 4}, {"cut_corners": True}):
        search = MCP_Geometric(costs, fully_connected="moves" not in options, sampling=(side, side))
        np.testing.assert_allclose(mw.distances(mw.read(path, **options), start), search.find_costs([start])[0])


def tiff(path, bands=(VALUES,), edit=None, **profile):
    bands, profile = np.array(bands), {"transform": UTM, "crs": "EPSG:32633"} | profile
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], dtype=bands.dtype, **profile) as file:
        file.write(bands)
        if edit:
            edit(file)
    return path


def written(path, text):
    path.write_text(text)
    return path


def ros_map(folder, pixels=((254, 205, 0), (255, 128, 254)), text=ROS):
    Image.fromarray(np.array(pixels, np.uint8)).save(folder / "a.png")
    return written(folder / "a.yaml", text)


@pytest.mark.parametrize("name", BY_ROW)
@pytest.mark.parametrize("shape", [(9, 7), (6, 2), (6, 3)])
def test_steps_have_their_length_on_the_ground(name, shape):
    transform, crs = BY_ROW[name]
    grid = pickle.loads(pickle.dumps(mw.Grid(rough(shape), transform=transform, crs=crs)))
    expected = geodesic_distances(rough(shape), transform, crs, (4, 1))
    np.testing.assert_allclose(mw.distances(grid, (4, 1)), expected, rtol=1e-8)
    arrays = grid.network.forward
    for tail in range(grid.costs.size):
        for arc in arcs_from(arrays, tail):
            head = arc_head(arrays, tail, arc)
            assert arc_cost(arrays, tail, arc, head) == step_cost(arrays, tail, head) == step_cost(arrays, head, tail)


@pytest.mark.parametrize("name", BY_ROW)
@pytest.mark.parametrize("moves", [4, 8])
def test_the_heuristic_never_overestimates_and_samplers_work(name, moves):
    grid = mw.Grid(np.ones((9, 12)), moves=moves, transform=BY_ROW[name][0], crs=BY_ROW[name][1])
    truth = mw.distances(grid, (7, 0))
    for goal in np.ndindex(grid.shape):
        assert mw.shortest(grid, (7, 0), goal, method="astar").cost == pytest.approx(truth[goal], rel=1e-12)
    for method in ("corridor", "logit", "softmax"):
        for route in mw.sample(grid, (7, 0), (2, 11), 4, method=method, seed=1):
            assert route.cost == pytest.approx(route.walk().step_lengths.sum())


@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (1, 1)])
def test_a_single_row_or_column_in_degrees(shape):
    grid = mw.Grid(np.ones(shape), transform=(0.01, 0, 0, 0, -0.01, 60), crs=4326)
    route = mw.shortest(grid, (0, 0), (shape[0] - 1, shape[1] - 1))
    assert route.cost == pytest.approx(GEOD.inv(*route.xy[0], *route.xy[-1])[2])


def test_lengths_and_spread_are_metres_in_any_unit():
    feet = mw.Grid(np.ones((30, 30)), transform=(100, 0, 1.5e6, 0, -100, 7e5), crs=3735)
    assert feet.cell_size == pytest.approx((30.48, 30.48), rel=1e-5)
    assert feet.snap(mw.XY(1.5e6 + 60, 7e5 - 50)).distance == pytest.approx(3.048, rel=1e-5)
    degrees = mw.Grid(np.ones((30, 30)), transform=(1e-4, 0, 10, 0, -1e-4, 60), crs=4326)
    routes = mw.sample(degrees, (0, 0), (29, 29), 16, seed=1)
    flat = type(routes.shortest)(mw.Grid(np.ones((30, 30)), cell_size=degrees.cell_size), routes[0].steps, 899, 1, 1)
    twin = type(routes)(flat, routes.paths, "corridor")
    for figure in ("spread", "mean_overlap"):
        assert routes.summary()[figure] == pytest.approx(twin.summary()[figure], rel=1e-3)


def covering(crs, left, bottom, right, top):
    return mw.Grid(np.ones((50, 50)), transform=((right - left) / 50, 0, left, 0, (bottom - top) / 50, top), crs=crs)


@pytest.mark.parametrize(
    ("crs", "bounds", "message"),
    [
        ("ESRI:54008", (-2e7, -1e7, 2e7, 1e7), "gdalwarp"),  # true at its centre
        ("ESRI:54008", (-1.5e6, 4e6, 1.5e6, 6e6), "gdalwarp"),
        ("ESRI:54009", (-1.8e7, -9e6, 1.8e7, 9e6), "gdalwarp"),  # its corners are off the Earth
        (32633, (-3e6, 0, 4e6, 1e6), "gdalwarp"),
        (3035, (9e7, 9e7, 9.1e7, 9.1e7), "off the Earth"),
    ],
)
def test_a_projection_far_from_true_scale_anywhere_is_refused(crs, bounds, message):
    with pytest.raises(mw.InputError, match=message):
        covering(crs, *bounds)


@pytest.mark.parametrize(
    ("crs", "bounds"),
    [
        (25833, (-1e5, 6.4e6, 1.2e6, 8e6)),  # all Norway in one zone of UTM
        (27700, (0, 0, 7e5, 1.3e6)),
        (2154, (1e5, 6e6, 1.25e6, 7.15e6)),
        (2056, (2.48e6, 1.07e6, 2.84e6, 1.3e6)),
        (5070, (-2.5e6, 1.7e5, 2.35e6, 3.3e6)),  # the contiguous United States
        (3577, (-2.2e6, -4.9e6, 2.3e6, -1e6)),  # Australia
        (3035, (2.5e6, 1.3e6, 6.6e6, 5.5e6)),  # from Portugal to Finland
    ],
)
def test_the_usual_maps_of_countries_keep_their_lengths(crs, bounds):
    assert covering(crs, *bounds).cell_size[1] == pytest.approx((bounds[2] - bounds[0]) / 50)


@pytest.mark.parametrize(
    "fill", ["-3.4e38", "3.4028235e38", "-3.402823e+38", "-1.7976931348623157e308", "1.79769e308", "-1.8e308"]
)
def test_the_ends_of_floats_are_nodata_even_if_not_declared(tmp_path, fill):
    values = np.array([[1, float(fill), 1e30]], np.float32 if fill.endswith("38") else np.float64)
    text = f"ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 {fill} 1e30"
    for path in (
        tiff(tmp_path / "a.tif", [values]),
        tiff(tmp_path / "b.tif", [values], nodata=-9),
        written(tmp_path / "a.asc", text),
    ):
        assert mw.read(path).costs[0].tolist() == pytest.approx([1, INF, 1e30])


@pytest.mark.parametrize("yaw", ["-nan", "nan", ".NaN"])
def test_a_yaw_that_is_not_a_number_is_zero(tmp_path, yaw):
    assert mw.read(ros_map(tmp_path, text=ROS.replace("20, 0]", f"20, {yaw}]"))).transform == (0.5, 0, 10, 0, -0.5, 21)
    with pytest.raises(mw.InputError, match="origin"):
        mw.read(ros_map(tmp_path, text=ROS.replace("20, 0]", f"{yaw}, 0]")))


@pytest.mark.parametrize(
    "transform", [(0.01, 0, 6, 0, -0.01, 50), (0.5, 0, 6, 0, -0.5, 50), (120, 0, -180, 0, -90, 90)]
)
def test_coordinates_that_could_be_degrees_are_never_guessed(tmp_path, transform):
    path = tiff(tmp_path / "a.tif", transform=Affine(*transform), crs=None)
    with pytest.raises(mw.InputError, match=r"could be degrees.*crs=.*geographic=False"):
        mw.read(path)
    assert read_raster(path, geographic=False).cell_size[1] == transform[0]
    assert read_raster(path, geographic=True).cell_size == mw.read(path, crs=4326).cell_size
    with pytest.raises(mw.InputError, match="contradicts"):
        read_raster(path, geographic=False, crs=4326)


@pytest.mark.parametrize(("transform", "crs"), [(UTM, 32633), (TURNED, 32633), *list(BY_ROW.values())[::3]])
def test_places_are_in_the_maps_own_coordinates(transform, crs):
    grid = mw.Grid(np.ones((5, 6)), transform=transform, crs=crs)
    route = mw.shortest(grid, (0, 0), (3, 5))
    np.testing.assert_allclose(route.xy.T, rasterio.transform.xy(transform, *route.nodes.T))
    point = np.array([rasterio.transform.xy(transform, 3.2, 4.7)])
    (lon, lat), centre = grid.to_lonlat(point)[0], grid.to_lonlat(route.xy)[-1]
    for place in (mw.XY(*point[0]), mw.LatLon(lat, lon)):
        assert grid.snap(place) == ((3, 5), pytest.approx(GEOD.inv(lon, lat, *centre)[2], rel=1e-3))


def test_snapping_in_degrees_goes_by_the_ground_and_wraps_longitude():
    free = np.zeros((5, 5), bool)
    free[1, 2] = free[2, 0] = True  # at 75° north, two columns are nearer than one row
    grid = mw.Grid(free, transform=(0.1, 0, 260, 0, -0.1, 75), crs=4326)
    assert grid.snap(mw.LatLon(74.75, -99.75)).place == (2, 0)


@pytest.mark.parametrize(
    ("crs", "place", "message"),
    [
        (4326, mw.LatLon(15, 54), r"km from the map.*look swapped"),
        (4326, mw.XY(500_000, 6_000_000), "use LatLon"),
        (32633, mw.LatLon(15, 54.148), "Latitude and longitude look swapped"),
        (32633, mw.XY(15, 54), "look like degrees"),
        (32633, mw.XY(6_000_000, 500_000), "x and y look swapped"),
        (None, mw.LatLon(54, 15), "crs="),
    ],
)
def test_a_far_point_is_explained(crs, place, message):
    grid = mw.Grid(np.ones((9, 9)), transform=(0.1, 0, 15, 0, -0.1, 54) if crs == 4326 else UTM, crs=crs)
    with pytest.raises(mw.InputError, match=message):
        grid.snap(place)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crs": 4326}, "needs a transform"),
        ({"transform": UTM, "cell_size": 30}, "not both"),
        ({"transform": (1, 2, 3)}, "six finite"),
        ({"transform": UTM.to_gdal()}, "rasterio's order"),
        ({"transform": (1, 0.5, 0, 0, -1, 0)}, "sheared"),
        ({"transform": UTM, "crs": 4326}, "off the Earth"),
        ({"transform": Affine.rotation(10), "crs": 4326}, "rotated"),
        ({"transform": UTM, "crs": "nowhere"}, "not a coordinate reference system"),
    ],
)
def test_a_bad_georeference_is_refused(options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.Grid(VALUES, **options)


@pytest.mark.parametrize(("transform", "crs"), [(UTM, None), (TURNED, 32633), BY_ROW["degrees"], BY_ROW["south up"]])
def test_pictures_are_north_up_with_each_cell_in_its_place(transform, crs):
    grid = mw.Grid(np.ones((40, 50), bool), transform=transform, crs=crs).without(cells=[(3, 40)])
    figure = figure_of(mw.Field(grid, grid.costs))
    canvas, ax = FigureCanvasAgg(figure), figure.axes[0]
    canvas.draw()
    pixels, dots = np.asarray(canvas.buffer_rgba())[::-1], ax.transData.transform
    x, y = dots(np.transpose(rasterio.transform.xy(transform, [3, 36, 3, 20], [40, 40, 9, 20]))).astype(int).T
    wall, *others = map(tuple, pixels[y, x])
    assert not ax.yaxis_inverted() and wall not in others
    centre, below, beside = dots(grid.xy_at(np.array([0, 50, 1], np.uint32)))
    height, width = grid.cell_size
    assert math.dist(centre, below) / math.dist(centre, beside) == pytest.approx(height / width, rel=1e-3)


def test_a_geotiff_keeps_its_place_nodata_mask_and_scale(tmp_path):
    def edit(file):
        file.scales, file.offsets = [0.5], [10]
        file.write_mask(VALUES != 6)

    path = tiff(tmp_path / "a.tif", edit=edit, nodata=2)
    (packed := tmp_path / "b.TIF.gz").write_bytes(gzip.compress(path.read_bytes()))
    grid = mw.read(packed, nodata=4)
    assert grid.costs.tolist() == [[10.5, INF, 11.5], [INF, 12.5, INF]]
    assert (grid.crs, grid.transform, grid.cell_size) == ("EPSG:32633", tuple(UTM)[:6], (30, 30))
    assert (grid.unit, grid.left_out) == ("cell value × metres", {"cells with no data": 3})
    assert mw.read(path, crs=32632).crs == "EPSG:32632"


def test_files_beside_a_tiff_count(tmp_path):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        path = tiff(tmp_path / "a.tif", edit=lambda file: file.write_mask(VALUES != 6), transform=None, crs=None)
    assert mw.read(path).transform is None
    written(tmp_path / "a.tfw", "30\n0\n0\n-30\n500015\n5999985\n")
    written(tmp_path / "a.prj", pyproj.CRS(32633).to_wkt("WKT1_ESRI"))
    band = '<PAMRasterBand band="1"><NoDataValue>1</NoDataValue></PAMRasterBand>'
    written(tmp_path / "a.tif.aux.xml", f"<PAMDataset>{band}</PAMDataset>")
    grid = mw.read(path)
    assert (grid.crs, grid.transform) == ("EPSG:32633", tuple(UTM)[:6])
    assert grid.costs.tolist() == [[INF, 2, 3], [4, 5, INF]]


def test_a_band_is_never_guessed(tmp_path):
    path = tiff(tmp_path / "a.tif", [VALUES, 2 * VALUES], lambda file: file.set_band_description(2, "winter"))
    assert mw.read(path, band=2).costs[0, 0] == mw.read(path, band="winter").costs[0, 0] == 2
    for options in ({}, {"band": 0}):
        with pytest.raises(mw.InputError, match=r"band=. It has: 1, 2 \(winter\)"):
            mw.read(path, **options)
    clear = tiff(tmp_path / "b.tif", np.uint8([VALUES, 255 * (VALUES > 1)]), alpha="yes")
    assert mw.read(clear).costs[0].tolist() == [INF, 2, 3]


def test_a_bad_tiff_is_refused(tmp_path):
    whole = tiff(tmp_path / "a.tif", [rough((99, 99))]).read_bytes()
    for content in (b"", whole[:20], whole[:9000], ASC.encode()):
        (tmp_path / "a.tif").write_bytes(content)
        with pytest.raises(mw.InputError, match=r"a\.tif: .*(empty|cut short)"):
            mw.read(tmp_path / "a.tif")
    for side, message in ((30_000, "claims"), (90_000, "over the limit")):
        layout = {"dtype": "uint8", "sparse_ok": True, "tiled": True, "blockxsize": 8192, "blockysize": 8192}
        rasterio.open(tmp_path / "b.tif", "w", "GTiff", side, side, 1, **layout).close()
        with pytest.raises(mw.InputError, match=message):
            mw.read(tmp_path / "b.tif")
    with pytest.raises(mw.InputError, match=r"c\.tif: Cell \(0, 0\) has cost -1"):
        mw.read(tiff(tmp_path / "c.tif", [-VALUES]))


def test_reading_follows_no_link(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        link = f"/vsicurl/http://127.0.0.1:{server.server_port}/x.tif"
        source = f"<SimpleSource><SourceFilename>{link}</SourceFilename></SimpleSource>"
        virtual = f'<VRTDataset rasterXSize="3" rasterYSize="2"><VRTRasterBand>{source}</VRTRasterBand></VRTDataset>'
        linked = tiff(tmp_path / "b.tif", edit=lambda file: file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=link))
        masked = tiff(tmp_path / "c.tif")
        written(tmp_path / "c.tif.msk", virtual)
        for path in (written(tmp_path / "a.tif", virtual), linked, masked):
            with pytest.raises(mw.InputError):
                mw.read(path)
        server.shutdown()
    assert not asked


@pytest.mark.parametrize(
    "text",
    [
        ASC,
        ASC.upper().replace("2.5", "2,5").replace(" ", "\t"),
        ASC.replace("corner 100", "center 105").replace("corner 200", "center 205"),
        ASC.replace("cellsize 10", "dx 10\ndy 10").replace("3\n4 -1", "3 4\n-1"),
        ASC.replace("NODATA_value -1\n", "").replace("-1", "-9999"),
        ASC.replace("value -1", "value -3.4028234663852886e+38").replace(" -1 ", " -3.402823e+38 "),
        ASC.replace("-1", "nan"),
    ],
)
def test_spellings_of_an_ascii_grid(tmp_path, text):
    grid = mw.read(written(tmp_path / "a.asc", text))
    assert grid.costs.tolist() == [[1, 2.5, 3], [4, INF, 6]]
    assert (grid.transform, grid.crs) == ((10, 0, 100, 0, -10, 220), None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2.5", "2.S", "line 7: Expected a number.*'2.S'"),
        (" 6\n", "", "line 8: .*holds 5 values"),
        (" 6\n", " 6 7", "line 8: .*holds 7 values"),
        ("ncols 3\nnrows 2", "ncols 2\nnrows 3", "look swapped"),
        ("ncols 3", "ncols 3.5", "line 1: .*whole"),
        ("ncols 3", "ncols 3000000000", "over the limit"),
        ("cellsize 10\n", "", "must give cellsize"),
        ("cellsize", "cellsze", "line 5: .*cellsze"),
        ("ncols", "north:", "line 1: Expected the header"),
    ],
)
def test_a_bad_ascii_grid_is_refused(tmp_path, old, new, message):
    with pytest.raises(mw.InputError, match=rf"a\.asc.*{message}"):
        mw.read(written(tmp_path / "a.asc", ASC.replace(old, new)))


def test_an_ascii_grid_takes_its_crs_from_the_prj(tmp_path):
    path = written(tmp_path / "a.asc", ASC.replace("100", "6").replace("200", "50").replace("size 10", "size 0.01"))
    with pytest.raises(mw.InputError, match="could be degrees"):
        mw.read(path)
    for text in (pyproj.CRS(4326).to_wkt("WKT1_ESRI"), "Projection GEOGRAPHIC\nDatum WGS84\nUnits DD\nParameters\n"):
        written(tmp_path / "a.prj", text)
        assert mw.read(path).cell_size == pytest.approx((1112, 717), abs=1)
    written(tmp_path / "a.prj", "unknown")
    with pytest.raises(mw.InputError, match=r"a\.prj.*crs="):
        mw.read(path)
    assert mw.read(path, crs=4326).crs == "EPSG:4326"


def test_dark_is_wall_in_every_kind_of_image(tmp_path):
    free = np.array([[True, False, True], [True, True, False]])
    grey = Image.fromarray(np.where(free, 200, 60).astype(np.uint8))
    palette = Image.fromarray((~free).astype(np.uint8))
    palette.putpalette([255, 255, 255, 0, 0, 90])
    ink = Image.fromarray(np.uint8(np.dstack([0 * free] * 3 + [255 * ~free])))  # black on nothing
    deep = Image.fromarray(np.where(free, 50_000, 9_000).astype(np.uint16))
    images = {"1.png": Image.fromarray(free), "l.pgm": grey, "c.bmp": grey.convert("RGB"), "p.png": palette}
    images |= {"p.gif": palette, "a.png": ink, "la.png": ink.convert("LA"), "d.png": deep, "d.pgm": deep}
    for name, image in images.items():
        image.save(tmp_path / name)
        assert np.array_equal(mw.read(tmp_path / name).costs, np.where(free, 1, INF)), name


def test_a_bad_image_is_refused(tmp_path):
    Image.fromarray(np.uint8(80 * rough((99, 99)))).save(tmp_path / "a.png")
    whole = (tmp_path / "a.png").read_bytes()
    for content, message in (
        (whole[:900], "cut short"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a PNG"),
        (whole[:16] + struct.pack(">I", 7) + whole[20:], "damaged"),
        (b"P5 900000 900000 255 ", "claims more"),
        (b"P2 2 1 255 0 1", "Every pixel is dark"),
    ):
        (tmp_path / "a.png").write_bytes(content)
        with pytest.raises(mw.InputError, match=rf"a\.png: .*{message}"):
            mw.read(tmp_path / "a.png")


def test_a_ros_map_is_in_metres_from_its_lower_left_corner(tmp_path):
    grid = mw.read(ros_map(tmp_path))
    assert grid.costs.tolist() == [[1, INF, INF], [1, INF, 1]]
    assert (grid.unit, grid.left_out) == ("metres", {"unknown cells": 2})
    assert mw.shortest(grid, (1, 0), (0, 0)).xy.tolist() == [[10.25, 20.25], [10.25, 20.75]]
    turned = mw.read(ros_map(tmp_path, text=ROS.replace("20, 0]", f"20, {math.pi / 2}]").replace("a.png", "/no/a.png")))
    assert turned.snap(mw.XY(9.75, 21.25)) == ((1, 2), pytest.approx(0, abs=1e-9))


def test_ros_modes_and_negate(tmp_path):
    assert mw.read(ros_map(tmp_path, [[0, 255]], ROS.replace("negate: 0", "negate: true"))).costs.tolist() == [[1, INF]]
    scaled = mw.read(ros_map(tmp_path, [[(255, 255), (128, 255), (255, 0), (0, 255)]], ROS + "mode: scale"))
    assert scaled.costs.tolist() == [[1, pytest.approx(1.67), INF, INF]]
    assert mw.read(ros_map(tmp_path, [[0, 50, 100, 255]], ROS + "mode: raw")).costs.tolist() == [[1, 1.5, INF, INF]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "0,5", "line 2: Expected resolution"),
        ("0.5", "0", "line 2: Expected resolution"),
        ("20, 0]", "20]", "line 3: Expected origin"),
        ("20, 0]", "20", "line 4: This is not valid YAML"),
        ("a.png", "b.png", "line 1: Expected image"),
        ("0.196", "0.9", "line 6: Expected free_thresh"),
        ("negate: 0", "mode: fancy", "line 4: Expected mode"),
        ("negate: 0", "resolution: 1", "line 4: resolution is given twice"),
        (ROS, "- 1", "no image"),
    ],
)
def test_a_bad_ros_map_is_refused(tmp_path, old, new, message):
    with pytest.raises(mw.InputError, match=rf"a\.yaml.*{message}"):
        mw.read(ros_map(tmp_path, text=ROS.replace(old, new)))


@pytest.mark.parametrize("name", ["luxembourg_elev.tif", "pysheds_dem.tif"])
def test_public_rasters_in_degrees(data, name):
    with rasterio.open(data / "raster" / name) as file:
        costs = file.read(1, masked=True).astype(float).filled(INF)
        expected = geodesic_distances(costs, file.transform, file.crs, (45, 45))
    np.testing.assert_allclose(mw.distances(mw.read(data / "raster" / name), (45, 45)), expected, rtol=1e-8)


def test_the_public_resistance_raster(data):
    path = data / "raster/resistance_TestArea1.asc.gz"
    with rasterio.open(f"/vsigzip/{path}") as file:
        assert mw.read(path).transform == pytest.approx(tuple(file.transform)[:6], abs=1e-6)
        agrees_with_scikit_image(path, file.read(1, masked=True).astype(float).filled(INF), 30)


@pytest.mark.parametrize("name", ["depot", "tb3_sandbox"])
def test_public_ros_maps(data, name):
    path = data / f"occupancy/{name}.yaml"
    settings, pixels = yaml.safe_load(path.read_text()), np.asarray(Image.open(path.with_suffix(".pgm")))
    agrees_with_scikit_image(path, np.where((255 - pixels) / 255 <= settings["free_thresh"], 1, INF), 0.05)


@pytest.mark.parametrize("name", ["normal", "braid200", "braid2k"])
def test_public_mazes(data, name):
    path = data / f"occupancy/maze_{name}.png"
    costs = np.where(np.asarray(Image.open(path).convert("L")) > 127, 1, INF)
    assert np.array_equal(mw.read(path).costs, costs)
    if costs.size < 1e6:
        agrees_with_scikit_image(path, costs, 1)
