"""The reference system of tables and layers: GeoParquet's, the options', or one judged from the values."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

import manyways as mw

UTM = "EPSG:32632"
POINTS = [(500000, 5538630), (500100, 5538630), (500100, 5538730)]
LINES = [shapely.LineString([POINTS[0], (500050, 5538650), POINTS[1]]), shapely.LineString(POINTS[1:])]
EDGES = gpd.GeoDataFrame({"u": [1, 2], "v": [2, 3], "length": [110, 100]}, geometry=LINES, crs=UTM)
NODES = gpd.GeoDataFrame({"id": [1, 2, 3]}, geometry=shapely.points(POINTS), crs=UTM)


def assert_in_place(graph, crs=UTM):
    assert graph.crs == crs
    line = graph.to_lonlat(mw.shortest(graph, graph.nodes[0], graph.nodes[2]).line)
    assert line == pytest.approx(np.tile([9, 50], (4, 1)), abs=0.01)


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
@pytest.mark.parametrize("crs", [UTM, "EPSG:4326"])
def test_geoparquet_keeps_its_reference_system(tmp_path, crs, encoding):
    def saved(frame, name):
        frame.to_parquet(tmp_path / name, geometry_encoding=encoding)
        return tmp_path / name

    edges = EDGES.to_crs(crs).rename_geometry("shape")
    assert_in_place(mw.read(saved(edges, "edges.parquet")), crs)
    plain = mw.read(saved(edges[["shape"]], "lines.parquet"))
    assert_in_place(plain, crs)
    assert (plain.directed, plain.costs.tolist()) == (False, pytest.approx([107.7, 100], rel=1e-3))
    saved(NODES, "nodes.parquet")
    assert_in_place(mw.read(tmp_path / "edges.parquet"), crs)
    EDGES.to_csv(tmp_path / "a.csv")
    assert_in_place(mw.read(tmp_path / "a.csv", coords=tmp_path / "nodes.parquet"))


def test_shapes_in_the_nodes_x_and_y_beside_lon_and_lat(tmp_path):
    EDGES.to_csv(tmp_path / "edges.csv")
    assert_in_place(mw.read(tmp_path / "edges.csv", crs=UTM))
    degrees = NODES.to_crs(4326).geometry
    nodes = NODES[["id"]].assign(lon=degrees.x, lat=degrees.y)
    for table in nodes, nodes.assign(x=NODES.geometry.x, y=NODES.geometry.y):
        table.to_csv(tmp_path / "nodes.csv", index=False)
        with pytest.raises(mw.InputError, match=r"other coordinates than the nodes.*crs="):
            mw.read(tmp_path / "edges.csv")
        assert_in_place(mw.read(tmp_path / "edges.csv", crs=UTM))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ([(20.5, 30.5), (25.5, 30.5)], "ask"),
        ([(20.5, 30.5), (75.5, 30.5)], "ask"),
        ([(3.38, 6.52), (3.381, 6.52)], "ask"),
        ([(-170.5, -5), (150.5, 5)], "ask"),
        ([(24.94, 60.17), (24.941, 60.17)], "EPSG:4326"),
        ([(0.5, 0.5), (25.5, 30.5)], None),
        ([(20, 30), (25, 30)], None),
        ([(220.5, 30.5), (225.5, 30.5)], None),
    ],
)
@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_degrees_or_flat(tmp_path, line, expected):
    gpd.GeoSeries([shapely.LineString(line)]).to_file(tmp_path / "a.shp")
    (tmp_path / "edges.csv").write_text("u,v\n0,1\n")
    (tmp_path / "nodes.csv").write_text("id,x,y\n" + "".join(f"{at},{x},{y}\n" for at, (x, y) in enumerate(line)))
    for path in tmp_path / "a.shp", tmp_path / "edges.csv":
        if expected == "ask":
            with pytest.raises(mw.InputError, match="geographic=True or geographic=False"):
                mw.read(path)
            assert [mw.read(path, geographic=answer).geographic for answer in (True, False)] == [True, False]
        else:
            assert mw.read(path).crs == expected


@pytest.mark.parametrize(("length", "geographic"), [(5, False), (510, True)])
def test_lengths_tell_degrees_from_flat(tmp_path, length, geographic):
    (tmp_path / "edges.csv").write_text(f"u,v,length\n0,1,{length}\n")
    (tmp_path / "nodes.csv").write_text("id,x,y\n0,20.5,30.5\n1,25.5,30.5\n")
    assert mw.read(tmp_path / "edges.csv").geographic == geographic


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.csv", {"geographic": True, "crs": UTM}, "contradicts"),
        ("a.gpkg", {"geographic": False, "crs": 4326}, "contradicts"),
        ("a.csv", {"coords": False, "crs": UTM}, "coords=False"),
        ("a.csv", {"coords": False, "geographic": True}, "coords=False"),
        ("a.csv", {"geographic": False}, "needs coordinates"),
        ("a.csv", {"tolerance": 2}, "tolerance="),
        ("a.csv", {"layer": "roads"}, "does not apply"),
    ],
)
def test_no_option_is_ignored(tmp_path, name, options, message):
    EDGES.drop(columns="geometry").to_csv(tmp_path / "a.csv")
    EDGES.to_file(tmp_path / "a.gpkg")
    with pytest.raises(mw.InputError, match=message):
        mw.read(tmp_path / name, **options)
