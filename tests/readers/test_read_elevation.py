"""Heights along streets, against terrain that is a formula, and on the public maps."""

import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main
from manyways.readers.elevation import terrain
from manyways.scores import climb, cost, limit, parse, peak

UTM, ORIGIN = "EPSG:32633", np.array([500_000, 5_300_000])
ROAD = [(0, 0), (2000, 0)]


def plane(x, y):
    return 300 + 0.08 * x + 0.02 * y


def hill(x, y):
    return 300 + 60 * np.exp(-((x - 1000) ** 2 + y**2) / 300**2)


def ridge(x, y):
    return 300 + 0.02 * x + 100 * np.maximum(1 - np.abs(x - 1000) / 300, 0)


def converted(xy, source, target):
    return np.array(pyproj.Transformer.from_crs(source, target, always_xy=True).transform(*np.transpose(xy))).T


@pytest.fixture
def raster(tmp_path):
    def write(height, name="dem.tif", *, cell=20, box=(-600, -1000, 2600, 1000), crs=UTM, unit=None):
        (left, bottom), (right, top) = converted(ORIGIN + np.reshape(box, (2, 2)), UTM, crs).round(6)
        x, y = np.meshgrid(np.arange(left + cell / 2, right, cell), np.arange(top - cell / 2, bottom, -cell))
        values = height(*(converted(np.c_[x.ravel(), y.ravel()], crs, UTM) - ORIGIN).T).reshape(x.shape)
        place = {"crs": crs, "transform": rasterio.Affine(cell, 0, left, 0, -cell, top)}
        driver = "AAIGrid" if name.endswith(".asc") else "GTiff"
        with rasterio.open(tmp_path / name, "w", driver, *x.shape[::-1], 1, dtype="float64", **place) as file:
            file.write(values, 1)
            if unit:
                file.units = [unit]
        return tmp_path / name

    return write


@pytest.fixture
def layer(tmp_path):
    def write(*lines):
        """Each is its points, or those and its properties."""
        features = [
            {
                "type": "Feature",
                "properties": tags,
                "geometry": {"type": "LineString", "coordinates": (ORIGIN + xy).tolist()},
            }
            for xy, tags in (line if isinstance(line, tuple) else (line, {}) for line in lines)
        ]
        crs = {"type": "name", "properties": {"name": UTM}}
        (path := tmp_path / "map.geojson").write_text(
            json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
        )
        return path

    return write


def at(x, y=0):
    return mw.XY(*(ORIGIN + np.array([x, y])).tolist())


def along(graph, start=0, goal=2000):
    return mw.shortest(graph, at(start), at(goal))


def error_of(route, height):
    return np.abs(route.heights - height(*(route.line - ORIGIN).T)).max()


@pytest.mark.parametrize(
    "options", [{}, {"name": "dem.asc"}, {"cell": 90}, {"crs": "EPSG:4326", "cell": 3e-4}, {"crs": "EPSG:3857"}]
)
def test_a_plane_is_kept_in_both_directions(layer, raster, options):
    dem = raster(plane, **options)
    graph = mw.read(layer([(0, 0), (1000, 0), (1000, 500), (2000, 500), (2000, 0)]), elevation=dem)
    expected = {"climb": [170, 10], "descent": [10, 170], "gradient": [8, 2], "steepness": [8, 8]}
    assert {name: graph.attrs[name].round().tolist() for name in expected} == expected
    assert graph.attrs["elevation"] == pytest.approx([398.33] * 2, abs=0.1)
    assert dem in graph.sources
    for start, goal in ((at(0), at(2000)), (at(1500, 500), at(300)), (at(700), at(700)), (at(0), at(0))):
        route = mw.shortest(pickle.loads(pickle.dumps(graph)), start, goal)
        assert route.heights.shape == (len(route.line),)
        assert error_of(route, plane) < max(options.get("cell", 0), 30) / 100  # corners fall between the samples


def test_a_hill_between_two_points_of_a_shape_is_climbed(layer, raster):
    graph = mw.read(layer(ROAD), elevation=raster(hill))
    route = along(graph, 2000, 0)
    assert error_of(route, hill) < 0.3
    for score in (climb(), climb("elevation"), parse("climb"), parse("climb()"), parse("climb(elevation)")):
        assert score(route) == pytest.approx(np.diff(route.heights).clip(0).sum()) == pytest.approx(60, abs=0.3)
    assert route["gradient"] == pytest.approx([100 * 60 / 300 * (2 / np.e) ** 0.5], abs=0.2)
    assert climb()(along(graph.with_attrs(elevation=[1, 2]))) == 0  # the user's own, from edge to edge
    assert along(mw.read(layer(ROAD))).heights is None


def test_climb_and_gradient_are_solved_exactly(layer, raster):
    path, dem = layer([(-100, 0), (0, 0)], ROAD, [(0, 0), (0, 900), (2000, 900), (2000, 0)]), raster(hill)
    graph = mw.read(path, elevation=dem)
    for score, length in [
        (cost + 29 * climb(), 2050),
        (cost + 31 * climb(), 3850),
        (cost + limit(peak("gradient"), 18), 2050),
        (cost + limit(peak("gradient"), 16), 3850),
    ]:
        choice = mw.optimize(graph, at(-50), at(2000), score, max_stretch=3)
        assert (choice.proven, choice.route.length) == (True, pytest.approx(length, rel=1e-3))
    assert along(mw.read(path, elevation=dem, cost="climb")).cost == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("key", ["tunnel", "bridge"])
def test_a_run_of_spans_has_a_steady_slope(layer, raster, key):
    stops, kinds = [0, 500, 900, 1100, 1500, 2000], ["no", "yes", "yes", "yes", None]
    lines = [([(stops[n], 0), (stops[n + 1], 0)], {key: kind}) for n, kind in enumerate(kinds)]
    graph = mw.read(layer(*lines, ([(900, 0), (900, 200)], {key: "yes"})), elevation=raster(ridge))
    assert error_of(along(graph), lambda x, y: 300 + 0.02 * x) < 0.05
    assert graph.attrs["steepness"][:6] == pytest.approx([2, 2, 2, 2, 2, 0], abs=0.05)
    alone = mw.read(layer((ROAD, {key: "yes"})), elevation=raster(ridge))
    assert along(alone).heights == pytest.approx([300, 340], abs=0.01)


def test_a_ferry_is_level_and_needs_no_raster(layer, raster):
    ferry = [(500, 0), (1000, 9000), (1500, 0)], {"highway": "ferry"}
    graph = mw.read(layer([(0, 0), (500, 0)], ferry, [(1500, 0), (2000, 0)]), elevation=raster(plane))
    assert along(graph)["climb"] == pytest.approx([40, 0, 40], abs=0.1)
    assert along(graph)["steepness"][1] == 0


def test_noise_invents_little_climb(layer, raster):
    noise = np.random.default_rng(1).normal
    dem = raster(lambda x, y: 900 + 0.4 * y + noise(0, 6, len(x)), cell=90)
    route = along(mw.read(layer((ROAD, {"highway": "primary"})), elevation=dem))
    assert route["climb"].sum() < 5
    assert route["steepness"].max() < 2


@pytest.mark.parametrize("void", [np.nan, -32768, -9999])
def test_voids_are_filled(layer, raster, void):
    dem = raster(lambda x, y: np.where(np.hypot(x - 1000, y) < 200, void, plane(x, y)))
    assert error_of(along(mw.read(layer([(x, 0) for x in range(0, 2001, 50)]), elevation=dem)), plane) < 0.5


def test_tiles_and_blocks_have_no_seams(layer, raster, monkeypatch):
    whole = along(mw.read(layer(ROAD), elevation=raster(hill)))
    boxes = (800, -1000, 2600, 1000), (5000, 0, 6000, 1000), (-600, -1000, 800, 1000)
    tiles = [raster(hill, f"{n}.tif", box=box) for n, box in enumerate(boxes)]
    monkeypatch.setattr(terrain, "_BLOCK", 16)
    assert along(mw.read(layer(ROAD), elevation=tiles)).heights == pytest.approx(whole.heights, abs=0.01)


def test_a_table_with_a_loop_an_edge_without_length_and_a_lone_node(raster, tmp_path):
    nodes = {"a": (0, 0), "b": (1000, 0), "c": (1000, 0), "lone": (90_000, 0)}
    rows = (f"{name},{ORIGIN[0] + x},{ORIGIN[1] + y}\n" for name, (x, y) in nodes.items())
    (tmp_path / "nodes.csv").write_text("id,x,y\n" + "".join(rows))
    (tmp_path / "edges.csv").write_text("from,to,cost\na,b,1\nb,c,1\nc,c,1\n")
    graph = mw.read(tmp_path / "edges.csv", coords=tmp_path / "nodes.csv", crs=UTM, elevation=raster(plane))
    route = mw.shortest(graph, "a", "c")
    assert route.heights == pytest.approx([300, 380, 380], abs=0.05)
    assert graph.attrs["climb"][:3] == pytest.approx([80, 0, 0], abs=0.05)


def test_heights_in_feet(layer, raster):
    dem = raster(lambda x, y: plane(x, y) / 0.3048, unit="ft")
    assert error_of(along(mw.read(layer(ROAD), elevation=dem)), plane) < 0.05


def test_only_a_window_is_read(layer, tmp_path):
    place = {"crs": UTM, "transform": rasterio.Affine(30, 0, ORIGIN[0] - 9000, 0, -30, ORIGIN[1] + 9000)}
    with rasterio.open(tmp_path / "big.tif", "w", "GTiff", 3000, 3000, 1, dtype="int16", **place) as file:
        file.write(np.full((3000, 3000), 7, np.int16), 1)
    mw.read(layer(ROAD), elevation=tmp_path / "big.tif")
    tracemalloc.start()
    graph = mw.read(layer(ROAD), elevation=tmp_path / "big.tif")
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert graph.attrs["elevation"] == pytest.approx([7, 7])
    assert most < (tmp_path / "big.tif").stat().st_size / 4


def test_what_cannot_give_heights_is_refused(layer, raster, tmp_path):
    (tmp_path / "N47E015.hgt").write_bytes(b"123456")
    (tmp_path / "tile.hgt").write_bytes(bytes(8))
    (tmp_path / "a.zip").write_bytes(b"no zip")
    for dem, message in [
        (raster(plane, "far.tif", box=(5000, 0, 6000, 1000)), r"no heights in .*far\.tif for any of the map"),
        (raster(plane, "half.tif", box=(-600, -1000, 1000, 1000)), r"for (49|50)% of the map, from latitude 47\.85"),
        (raster(lambda x, y: np.where(x < 1800, 5, np.nan), "cut.tif"), "% of the map"),
        (raster(lambda x, y: x * np.nan, "void.tif"), "any of the map"),
        (tmp_path / "N47E015.hgt", "cut short"),
        (tmp_path / "tile.hgt", "south-west corner"),
        (tmp_path / "a.zip", "cannot be unpacked"),
        (tmp_path / "none.tif", "No such file"),
        (layer(ROAD), "takes a GeoTIFF"),
        ([], "at least one"),
        (np.ones((2, 2)), "must be the path"),
    ]:
        with pytest.raises(mw.InputError, match=message):
            mw.read(layer(ROAD), elevation=dem)
    (tmp_path / "a.csv").write_text("from,to,cost\n1,2,3\n")
    with pytest.raises(mw.InputError, match="placed on the Earth"):
        mw.read(tmp_path / "a.csv", elevation=raster(plane))


@pytest.fixture
def slope(tmp_path):
    """A road of 0.01° that rises northwards by 5%, and its SRTM tile, south and west of 0°."""
    tile = np.rint(0.05 * 111_195 * np.linspace(1, 0, 121)).repeat(121).astype(">i2")
    with zipfile.ZipFile(tmp_path / "tile.zip", "w") as archive:
        archive.writestr("S02W003.hgt", tile.tobytes())
    (tmp_path / "a.osm").write_text(
        '<osm version="0.6"><node id="1" lat="-1.5" lon="-2.5"/><node id="2" lat="-1.49" lon="-2.5"/>'
        '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way></osm>'
    )
    return tmp_path / "a.osm", tmp_path / "tile.zip"


@pytest.mark.parametrize("method", ["shortest", "simulation", "corridor"])
def test_files_and_batches_have_the_climb_of_the_part_travelled(slope, tmp_path, method):
    graph, ends = mw.read(slope[0], elevation=slope[1]), (mw.LatLon(-1.4975, -2.5), 2)
    route = mw.shortest(graph, *ends)
    route.save(tmp_path / "up.json")
    rows = mw.batch(graph, [ends, ends[::-1]], tmp_path / "study", method=method).routes()
    assert climb()(route) == pytest.approx(0.05 * route.length, rel=0.02)
    assert json.loads((tmp_path / "up.json").read_text())["climb"] == pytest.approx(climb()(route))
    assert rows["climb"].tolist() == pytest.approx([climb()(route), 0])


def test_times_follow_the_slope(slope):
    def pace(rise):
        return 1 / np.roots([0.225, 0, 90 * 9.81 * (0.01 + rise), -100]).real.max()

    for profile in ("walk", "run", "bike", "drive"):
        level = mw.shortest(mw.read(slope[0], profile=profile), 1, 2)
        up, down = {
            "walk": level.duration * np.exp([3.5 * 0.05, -3.5 * 0.05]),
            "run": level.length * 0.36 * np.exp([3.5 * 0.05, -3.5 * 0.05]),
            "bike": [level.duration + level.length * (pace(0.05) - pace(0)), level.duration * 0.08 / pace(0)],
            "drive": [level.duration] * 2,
        }[profile]
        graph = mw.read(slope[0], profile=profile, cost="time", elevation=slope[1])
        routes = mw.shortest(graph, 1, 2), mw.shortest(graph, 2, 1)
        assert [route.duration for route in routes] == pytest.approx([up, down], rel=0.02)
        assert [route.cost for route in routes] == [route.duration for route in routes]
        assert (graph.unit, routes[0].heights[0]) == ("seconds", pytest.approx(2780, abs=1))


def test_a_command_takes_elevation(slope):
    arguments = ["route", str(slope[0]), "--from", "1", "--to", "2", "--elevation", str(slope[1]), "--cost", "climb"]
    result = CliRunner().invoke(main, [*arguments, "--json"])
    assert json.loads(result.stdout)["cost"] == pytest.approx(55.6, abs=1)


def test_the_road_up_to_the_port_d_envalira(data):
    """It rises all the way from Escaldes, at about 1,050 m, to the pass at 2,408 m."""
    roads = mw.read(data / "osm/andorra.osm.pbf", elevation=data / "raster/N42E001.hgt.zip")
    route = mw.shortest(roads, mw.LatLon(42.5095, 1.5390), mw.LatLon(42.5400, 1.7195))
    assert route.heights[[0, -1]] == pytest.approx([1050, 2408], abs=20)
    assert route["descent"].sum() < 30
    assert route["steepness"].max() < 13
    assert roads.attrs["steepness"][roads.attrs["highway"] == "primary"].max() < 15
    with pytest.raises(mw.InputError, match="any of the map"):
        mw.read(data / "osm/andorra.osm.pbf", elevation=data / "raster/N43E007.hgt.zip")
