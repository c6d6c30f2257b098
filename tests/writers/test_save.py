"""Tables and GIS files, read back by other libraries."""

import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import geopandas
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyproj
import pytest
import rasterio
import shapely

import manyways as mw
from manyways.writers import blocks
from manyways.writers.save import WRITERS

UTM = "EPSG:32635"
ORIGIN = np.array([385_000, 6_672_000])
CORNERS = {"007": (0, 0), "=b": (100, 100), "c": (100, -100), "d": (200, 0), "e": (300, 300)}
NAMES = ["=1+1", "</script>&\x01", 'Åkerö, "low"\nroad', None, "@unused"]
# Edge 1 is stored against the direction of travel, and bends twice.
CITY = mw.Graph(
    ["007", "d", "007", "c", "d"],
    ["=b", "=b", "c", "d", "e"],
    [2, 2, 2, 2.5, 9],
    directed=False,
    coords={node: ORIGIN + xy for node, xy in CORNERS.items()},
    shapes=[None, ORIGIN + np.array([(190, 60), (150, 95)]), None, None, None],
    attrs={"name": NAMES, "cost": [1, 2, 3, 4, 5]},
    crs=UTM,
)
HIGH_ROAD = ORIGIN + np.array([(0, 0), (100, 100), (150, 95), (190, 60), (200, 0)])
LAND = mw.Grid([[1, 1, np.inf], [1, 2, 1]], transform=(30, 0, ORIGIN[0], 0, -30, ORIGIN[1]), crs=UTM)
LAYERS = [".geojson", ".gpkg", ".parquet", ".csv"]


@pytest.fixture(scope="module")
def routes():
    return mw.sample(CITY, "007", "d", 20, method="logit", temperature=2, seed=1).scored(lambda route: -route.cost)


@pytest.fixture(params=LAYERS)
def saved(request, tmp_path):
    """A result as GeoPandas reads it back, in the map's own coordinates."""

    def save_and_read(result, **options):
        (path := tmp_path / f"out{request.param}").unlink(missing_ok=True)
        mw.save(result, path, **options)
        assert list(tmp_path.iterdir()) == [path]
        if path.suffix == ".csv":
            table = pd.read_csv(path)
            shapes = shapely.points(table[["x", "y"]]) if "x" in table else shapely.from_wkt(table.pop("geometry"))
            return geopandas.GeoDataFrame(table, geometry=shapes, crs=UTM)
        table = geopandas.read_parquet(path) if path.suffix == ".parquet" else geopandas.read_file(path)
        assert table.crs == ("EPSG:4326" if path.suffix == ".geojson" else UTM)
        return table.to_crs(UTM)

    return save_and_read


def close(shape, xy):
    return np.allclose(shapely.get_coordinates(shape), xy, rtol=0, atol=0.02)


def tracks(path):
    return ElementTree.parse(path).getroot().findall("{http://www.topografix.com/GPX/1/1}trk")


def test_routes_have_their_figures_and_true_shapes(routes, saved):
    table = saved(routes)
    assert table["route"].tolist() == list(range(20))
    assert np.array_equal(table[["cost", "stretch", "score"]].T, [routes.costs, routes.costs / 4, -routes.costs])
    assert close(table.geometry[routes.costs.argmin()], HIGH_ROAD)
    assert table["via"][routes.costs.argmax()] == NAMES[2]


def test_heat_is_a_line_for_each_used_edge(routes, saved):
    table = saved(routes, heat=True)
    assert table["edge"].tolist() == [0, 1, 2, 3]
    assert table["share"].tolist() == pytest.approx(routes.heat()[:4])
    assert (table["cost"].tolist(), table["cost_"].tolist()) == ([2, 2, 2, 2.5], [1, 2, 3, 4])
    assert close(table.geometry[1], HIGH_ROAD[:0:-1])


def test_several_sets_are_told_apart(routes, saved):
    cold = mw.sample(CITY, "007", "d", 2, temperature=0)
    table = saved([cold, routes[:1]])
    assert table[["set", "temperature", "route"]].to_numpy().tolist() == [[0, 0, 0], [0, 0, 1], [1, 2, 0]]
    assert table["score"].isna().tolist() == [True, True, False]
    assert saved([cold, routes], heat=True)["set"].tolist() == [0, 0, 1, 1, 1, 1]
    assert saved([routes.best(lambda route: -route.cost), cold[0]])["cost"].tolist() == [4.5, 4]


def test_a_choice_is_its_winner_and_the_shortest_route(saved):
    table = saved(mw.optimize(CITY, "007", "d", lambda route: -route.cost))
    assert table[["route", "cost", "score"]].to_numpy().tolist() == [["best", 4.5, -4.5], ["shortest", 4, -4]]


def test_distances_are_points_and_a_corridor_is_lines(saved):
    table = saved(mw.Field(CITY, mw.distances(CITY.without(edges=[4]), "007"), per_edge=False))
    expected = {"007": 0, "=b": 2, "c": 2, "d": 4, "e": -1}
    assert table["distance"].fillna(-1).tolist() == [expected[node] for node in CITY.nodes]
    assert close(table.geometry, CITY.coords)
    corridor = mw.corridor(CITY, "007", "d")
    assert saved(mw.Field(CITY, corridor, "stretch", per_edge=True))["stretch"].tolist() == corridor.tolist()


def test_flows_leave_out_what_is_unused(saved):
    table = saved(mw.Field(CITY, [0, 1e-3, 0, 5e6, 0], "flow", per_edge=True))
    assert table[["edge", "flow"]].to_numpy().tolist() == [[1, 1e-3], [3, 5e6]]
    table = saved(mw.Field(LAND, [[0, 7, 0], [0, 0, 0.5]], "flow"))
    assert table[["row", "col", "flow"]].to_numpy().tolist() == [[0, 1, 7], [1, 2, 0.5]]
    assert close(table.geometry, ORIGIN + np.array([(45, -15), (75, -45)]))


def test_a_route_that_stays_put_is_still_a_line_and_no_routes_are_no_rows(routes, saved):
    assert close(saved(mw.shortest(LAND, (0, 0), (0, 0))).geometry[0], [ORIGIN + np.array((15, -15))] * 2)
    assert len(saved(routes[:0])) == len(saved(routes[:0], heat=True)) == 0


def test_a_geotiff_of_flows_tells_unused_cells_from_blocked_ones(tmp_path):
    mw.Field(LAND, [[0, 7, 0], [0, 0, 0.5]], "flow").save(tmp_path / "flow.tif")
    with rasterio.open(tmp_path / "flow.tif") as file:
        assert file.read(1, masked=True).tolist() == [[0, 7, None], [0, 0, 0.5]]


def test_the_heat_of_a_choice_is_that_of_all_its_routes(tmp_path):
    choice = mw.optimize(LAND, (0, 0), (1, 1), mw.scores.cost, max_stretch=3)
    choice.save(tmp_path / "heat.tif", heat=True)
    with rasterio.open(tmp_path / "heat.tif") as file:
        assert np.array_equal(file.read(1, masked=True).filled(0), choice.routes.heat())


def test_gpx_is_a_track_along_the_streets_whose_names_stay_text(routes, tmp_path):
    routes.best(mw.scores.cost).save(tmp_path / "ride.gpx")
    ((name, figures, points),) = tracks(tmp_path / "ride.gpx")
    assert name.text == "Route 0 via =1+1, </script>&\ufffd"
    assert figures.text.startswith("cost 4, stretch 1, score 4")
    to_map = pyproj.Transformer.from_crs("EPSG:4326", UTM)
    xy = [to_map.transform(float(point.get("lat")), float(point.get("lon"))) for point in points]
    assert close(shapely.LineString(xy), HIGH_ROAD)
    routes.save(tmp_path / "all.gpx")
    assert len(geopandas.read_file(tmp_path / "all.gpx", layer="tracks")) == 20


def test_gpx_of_a_choice_is_the_winner_alone(tmp_path):
    mw.optimize(CITY, "007", "d", lambda route: -route.cost).save(tmp_path / "ride.gpx")
    assert [track[0].text for track in tracks(tmp_path / "ride.gpx")] == [f"Best route via {NAMES[2]}"]


def test_no_text_in_a_csv_starts_a_formula(tmp_path):
    mw.Field(CITY, [-1, 2, 3, 4, 5], "=SUM(A1)", per_edge=True).save(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", *NAMES[1:3], "", "'@unused"]
    assert [rows[0][name] for name in ("tail", "head", "'=SUM(A1)")] == ["007", "'=b", "-1.0"]


def test_tables_list_the_nodes_edges_or_cells_even_without_coordinates(tmp_path):
    routes = mw.k_shortest(mw.Graph([5, 5, 2**60], [2**60, 2**60, 7], [3, 5, 1]), 5, 7, 2)
    routes.save(tmp_path / "out.csv")
    routes.save(tmp_path / "out.parquet")
    lists = dict.fromkeys(("nodes", "edges"), json.loads)
    for table in (
        routes.to_frame(),
        pd.read_csv(tmp_path / "out.csv", converters=lists),
        pd.read_parquet(tmp_path / "out.parquet"),
    ):
        assert list(table) == ["route", "cost", "stretch", "edges", "nodes"]
        assert [list(edges) for edges in table["edges"]] == [[0, 2], [1, 2]]
        assert list(table["nodes"][1]) == [5, 2**60, 7]
    assert mw.sample(LAND, (0, 0), (0, 1), 1).to_frame()["cells"][0] == [[0, 0], [0, 1]]


def test_the_geo_interface_feeds_shapely_and_geopandas(routes):
    table = geopandas.GeoDataFrame.from_features(routes, crs="EPSG:4326").to_crs(UTM)
    assert close(table.geometry[routes.costs.argmin()], HIGH_ROAD)
    assert table["score"].tolist() == (-routes.costs).tolist()
    plain = mw.shortest(mw.Grid(np.ones((2, 3))), (1, 0), (1, 2))
    assert close(shapely.geometry.shape(plain.__geo_interface__["geometry"]), plain.xy)
    assert mw.shortest(mw.Graph([0], [1], [1]), 0, 1).__geo_interface__["geometry"] is None


def test_geojson_is_cut_at_the_antimeridian_and_holds_no_infinity(tmp_path):
    fiji = mw.Graph([0], [1], [1], coords=[(179, -16), (-177, -20)], geographic=True)
    mw.sample(fiji, 0, 1, 1).scored(lambda route: np.inf).save(tmp_path / "out.geojson")
    (feature,) = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert feature["geometry"]["coordinates"] == [[[179, -16], [180, -17]], [[-180, -17], [-177, -20]]]
    assert feature["properties"]["score"] is None


@pytest.mark.parametrize(
    ("result", "name", "message"),
    [
        (lambda: mw.shortest(mw.Grid([[1, 1]]), (0, 0), (0, 1)), "a.geojson", "not placed on the Earth.*crs="),
        (lambda: mw.shortest(mw.Graph([0], [1], [1]), 0, 1), "a.gpx", "coords= and crs="),
        (lambda: mw.shortest(mw.Graph([0], [1], [1]), 0, 1), "a.gpkg", "no coordinates"),
        (lambda: mw.Field(LAND, LAND.costs), "a.gpx", "only routes"),
        (lambda: LAND.costs, "a.csv", r"mw\.Field"),
        (list, "a.html", "Expected Routes"),
        (lambda: [mw.sample(CITY, "c", "d"), mw.sample(LAND, (0, 0), (0, 1))], "a.parquet", "same map"),
    ],
)
def test_what_a_format_cannot_hold_is_explained_and_the_old_file_stays(tmp_path, result, name, message):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(mw.InputError, match=f"Cannot write .*{name}: .*{message}"):
        mw.save(result(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_disk_that_fills_up_leaves_the_old_file_whole_in_every_format(tmp_path):
    resource = pytest.importorskip("resource")
    routes, limits = mw.sample(LAND, (0, 0), (1, 2), 8), resource.getrlimit(resource.RLIMIT_FSIZE)
    for extension in WRITERS:
        routes.save(path := tmp_path / f"out{extension}")
        old = path.read_bytes()
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2, limits[1]))
        try:
            with pytest.raises(mw.InputError, match="Cannot write"):
                routes.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert path.read_bytes() == old
    assert len(list(tmp_path.iterdir())) == len(WRITERS)


def test_the_base_formats_need_no_extra_and_the_others_name_theirs(tmp_path):
    code = """
import sys
sys.modules.update(dict.fromkeys(["bokeh", "pandas", "pyarrow", "pyogrio", "pyproj", "rasterio", "shapely"]))
import manyways as mw
route = mw.shortest(mw.Graph([0], [1], [1], coords=[(24, 60), (25, 60)], geographic=True), 0, 1)
for extension in ("csv", "geojson", "gpx", "json", "html", "parquet", "gpkg"):
    try:
        route.save("out." + extension)
    except mw.InputError as error:
        print(str(error).split('"')[1])
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert done.stdout.split() == [".[html]", ".[table]", ".[geo]"]
    assert len(list(tmp_path.iterdir())) == 4


def content_of(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    return geopandas.read_file(path).to_json() if path.suffix == ".gpkg" else path.read_bytes()


@pytest.mark.parametrize("extension", [*LAYERS, ".gpx", ".json"])
def test_a_file_does_not_depend_on_the_size_of_blocks(routes, tmp_path, monkeypatch, extension):
    patchy = mw.Graph(
        [0, 1, 2],
        [1, 2, 0],
        [1, 1, 1],
        coords=np.eye(3)[:, :2],
        geographic=True,
        attrs={"lanes": np.array([1, None, 2], object), "ref": np.array([None, 7, "A1"], object)},
    )
    results = [routes, [routes[:0], routes[:3], routes], list(routes), mw.sample(LAND, (0, 0), (1, 2), 9, seed=1)]
    if extension != ".gpx":
        results += [mw.Field(LAND, LAND.costs), mw.Field(patchy, [1, np.inf, 3], per_edge=True)]
    for number, result in enumerate(results):
        mw.save(result, whole := tmp_path / f"whole{number}{extension}")
        with monkeypatch.context() as patch:
            patch.setattr(blocks, "BLOCK_SIZE", 1)
            patch.setattr(blocks, "_STEPS_FOR_HEAT", 30)
            mw.save(result, parts := tmp_path / f"parts{number}{extension}")
        assert content_of(parts) == content_of(whole)


def test_json_of_routes_is_that_of_each_route(routes, tmp_path):
    for some in (routes, mw.sample(LAND, (0, 0), (1, 2), 3, seed=1), mw.sample(CITY, "c", "c", 2)):
        some.save(tmp_path / "set.json")
        mw.save(list(some), tmp_path / "each.json")
        assert json.loads((tmp_path / "set.json").read_text())["routes"] == json.loads(
            (tmp_path / "each.json").read_text()
        )


def test_lines_are_those_of_the_routes_even_if_some_stay_put(saved):
    each = [mw.shortest(CITY, *ends) for ends in (("c", "c"), ("e", "=b"), ("d", "d"), ("007", "007"), ("=b", "e"))]
    for route, shape in zip(each, saved(each).geometry, strict=True):
        assert close(shape, route.line if len(route.steps) else route.xy[[0, 0]])


def test_via_names_the_three_dearest_streets_in_order():
    names = ["A", "B", None, "C", "B", "D", "", "E"]
    street = mw.Graph(range(8), range(1, 9), [3, 2, 9, 1, 2, 5, 9, 3], attrs={"name": names})
    assert mw.sample(street, 0, 8, 2).to_frame()["via"].tolist() == ["A, B, D"] * 2


@pytest.mark.parametrize("extension", WRITERS)
def test_heat_is_refused_where_there_is_none(tmp_path, extension):
    for result in (mw.shortest(LAND, (0, 0), (1, 2)), mw.Field(LAND, LAND.costs)):
        with pytest.raises(mw.InputError, match="heat=True"):
            result.save(tmp_path / f"out{extension}", heat=True)


def test_a_picture_of_a_few_routes_shows_heat_when_asked(tmp_path):
    few = mw.k_shortest(CITY, "007", "d", 2)
    for heat in (False, True):
        few.save(tmp_path / "out.svg", heat=heat)
        assert ("share of routes" in (tmp_path / "out.svg").read_text()) == heat


def test_a_ride_through_a_real_city_is_as_long_as_it_says(data, tmp_path):
    city = mw.read(data / "osm" / "Helsinki.osm.pbf", profile="bike")
    routes = mw.sample(city, mw.LatLon(60.166, 24.937), mw.LatLon(60.176, 24.950), 8, seed=1)
    routes.save(tmp_path / "rides.geojson")
    lengths = map(pyproj.Geod(ellps="WGS84").geometry_length, geopandas.read_file(tmp_path / "rides.geojson").geometry)
    assert list(lengths) == pytest.approx(routes.lengths, rel=0.005)


def test_a_front_keeps_both_scores(saved, tmp_path):
    front = mw.pareto(CITY, "007", "d", mw.scores.cost, mw.scores.total([5, 5, 1, 1, 0]))
    expected = [[4, 10], [4.5, 2]]
    for table in (saved(front), saved(list(front)), front.to_frame()):
        assert table[["score", "second_score"]].to_numpy().tolist() == expected
    assert "second_score" not in front.scored(mw.scores.cost).to_frame()
    for result in (front, list(front)):
        mw.save(result, tmp_path / "front.json")
        record = json.loads((tmp_path / "front.json").read_text())
        routes = record["routes"] if result is front else record
        assert [[route["score"], route["second_score"]] for route in routes] == expected
    front.save(tmp_path / "front.gpx")
    assert "score 4.5, second_score 2" in (tmp_path / "front.gpx").read_text("utf-8")
    for result in (front, front[0], front.shortest):
        result.save(tmp_path / "front.gpkg")
    assert geopandas.list_layers(tmp_path / "front.gpkg").name.tolist() == ["routes"]


def test_a_shortest_route_that_breaks_a_limit_is_saved(saved):
    table = saved(mw.optimize(CITY, "007", "d", mw.scores.cost + mw.scores.limit(mw.scores.total([5, 5, 1, 1, 0]), 3)))
    assert (table.cost.tolist(), np.isfinite(table.score.astype(float)).tolist()) == ([4.5, 4], [True, False])
