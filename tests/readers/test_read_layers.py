"""Layers of lines: GeoJSON, GeoPackage and Shapefile."""

import gzip
import json
from itertools import pairwise

import networkx as nx
import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely

import manyways as mw

EARTH = pyproj.Geod(ellps="WGS84")
# Two lines that cross at a vertex of each, and a bridge over the first.
CROSS = [
    [(24.0, 60.0), (24.0005, 60.0001), (24.001, 60.0), (24.002, 60.0)],
    [(24.001, 59.999), (24.001, 60.0), (24.001, 60.001)],
    [(24.0015, 59.999), (24.0015, 60.001)],
]


def collection(lines, **columns):
    features = [
        {
            "type": "Feature",
            "properties": {name: values[row] for name, values in columns.items()},
            "geometry": line if isinstance(line, dict | None) else {"type": "LineString", "coordinates": line},
        }
        for row, line in enumerate(lines)
    ]
    return {"type": "FeatureCollection", "features": features}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.geojson").write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return mw.read(tmp_path / "a.geojson", **options)

    return read


def write_layer(path, lines, crs="EPSG:4326", **options):
    shapes, names = shapely.to_wkb(list(map(shapely.LineString, lines))), np.array(["Töölö"] * len(lines), object)
    pyogrio.raw.write(path, shapes, [names], ["name"], crs=crs, geometry_type="LineString", **options)
    return path


def metres(line):
    return EARTH.line_length(*np.transpose(line))


def node_at(graph, point):
    return graph.nodes[graph.coords.tolist().index(list(point))]


def route_between(graph, start, goal):
    return mw.shortest(graph, node_at(graph, start), node_at(graph, goal))


def test_lines_join_where_they_share_a_vertex(read):
    graph = read(collection(CROSS, name=["Elm", "Oak", None]))
    assert (len(graph.nodes), graph.directed, graph.unit) == (7, False, "metres")
    assert graph.attrs["feature"].tolist() == [0, 0, 1, 1, 2]
    route = route_between(graph, CROSS[1][2], CROSS[0][0])
    assert route.line.tolist() == [list(point) for point in (CROSS[1][2], *CROSS[0][2::-1])]
    assert (route.cost, route["name"].tolist()) == (pytest.approx(metres(route.line)), ["Oak", "Elm"])
    with pytest.raises(mw.NoRouteError):
        route_between(graph, CROSS[0][0], CROSS[2][0])


def test_a_cost_is_shared_among_the_pieces_of_its_line(read):
    graph = read(collection(CROSS, minutes=[1, 8, 3]), cost="minutes")
    assert (graph.costs[2:], graph.unit) == (pytest.approx([4, 4, 3], rel=1e-5), "minutes")
    assert np.array_equal(read(collection(CROSS, cost=[1, 8, 3])).costs, graph.costs)
    measured = read(collection(CROSS, cost=[1, 8, 3]), cost="length").costs
    assert np.array_equal(read(collection(CROSS, length=[1, 8, 3])).costs, measured)
    assert np.array_equal(read(collection(CROSS, length=[1, 8, 3]), cost="length").costs, graph.costs)
    back = read(collection(CROSS, cost=[1, 8, 3], reverse_cost=[-1, 2, -1]))
    assert back.costs[5:] == pytest.approx([1, 1], rel=1e-5)


def test_one_way_lines(read):
    graph = read(collection(CROSS, oneway=["-1", None, "yes"]))
    assert route_between(graph, CROSS[1][0], CROSS[0][0]).line[-2].tolist() == list(CROSS[0][1])
    with pytest.raises(mw.NoRouteError, match="one-way"):
        route_between(graph, CROSS[0][0], CROSS[1][0])


def test_a_weight_limit_is_not_shared_out(read):
    attrs = read(collection(CROSS, weight=[1, 7.5, 3], time=[1, 8, 3])).attrs
    assert (attrs["weight"][2:4].tolist(), attrs["time"][2:4]) == ([7.5, 7.5], pytest.approx([4, 4], rel=1e-5))


def test_an_end_on_the_middle_of_a_segment_joins_it(tmp_path):
    def graph_of(*lines, **options):
        placed = [np.add(line, (500_000, 5_000_000)) for line in ([(0, 0), (200, 0)], *lines)]
        return mw.read(write_layer(tmp_path / "a.shp", placed, "EPSG:32632"), **options)

    sides = [(150, 30), (150, 0.5)], [(100, 0), (100, 100)], [(100, 0), (100, -20)]
    assert graph_of(*sides).costs == pytest.approx([100, 50, 50, 29.5, 100, 20], rel=1e-3)
    assert [graph_of(*sides, **options).component_count for options in ({}, {"tolerance": 0})] == [1, 2]
    assert graph_of([(100, -50), (100, 50)]).component_count == 2
    assert graph_of([(100, -50), (100, 0.5)], [(100, 0.5), (100, 50)]).component_count == 2
    assert graph_of([(200, 0), (300, 0), (300, 50), (250, 50), (250, 0)]).costs[1:] == pytest.approx([50, 200], 1e-3)


@pytest.mark.parametrize(("gap", "parts"), [(0.9, 1), (1.1, 2)])
@pytest.mark.parametrize("bearing", [0, 45, 90])
def test_the_gap_to_a_segment_is_in_metres_on_the_ground(read, bearing, gap, parts):
    road = [EARTH.fwd(24, 70, bearing, distance)[:2] for distance in (-50, 50)]
    side = [EARTH.fwd(24, 70, bearing + 90, distance)[:2] for distance in (gap, 50)]
    assert read(collection([road, side])).component_count == parts


def test_ends_that_nearly_meet(read):
    near = collection([CROSS[0], [(24.002005, 60), (24.003, 60)], [(24.001, 60.000004), (24.001, 60.001)]])
    assert [len(set(read(near, **options).components)) for options in ({}, {"tolerance": 0})] == [1, 3]
    short = collection([[(24 + step * 1e-5, 60), (24 + (step + 1) * 1e-5, 60)] for step in range(5)])
    assert len(read(short).nodes) == 6


def test_rings_parts_heights_and_other_geometries(read):
    ring = [(24, 60, 5), (24.001, 60, 5), (24.001, 60, 5), (24.001, 60.001, 5), (24, 60, 5)]
    parts = {"type": "MultiLineString", "coordinates": [[(24.001, 60.001), (24.002, 60.001)], [(25, 60), (25, 61)]]}
    graph = read(collection([ring, None, {"type": "Point", "coordinates": (1, 2)}, parts], tag=[1, "x", [2], None]))
    assert (graph.attrs["feature"].tolist(), graph.left_out) == ([0, 0, 3, 3], {"features without a line": 2})
    assert graph.costs[:2].sum() == pytest.approx(metres(np.array(ring)[:, :2]))


def test_properties_that_name_the_ends_make_a_directed_link_of_each_line(read):
    lines = [CROSS[0], CROSS[0][::-1]]
    graph = read(collection(lines, u=[5, 9], v=[9, 5]))
    assert (graph.nodes, graph.directed, mw.shortest(graph, 9, 5).edges.tolist()) == ((5, 9), True, [1])
    with pytest.raises(mw.InputError, match=r"feature 2: .*another line has that node elsewhere"):
        read(collection(lines, u=[5, 5], v=[9, 9]))
    house_numbers = read(collection(CROSS, **{"from": [1, 2, 3], "to": [11, 12, 13]}))
    assert np.array_equal(house_numbers.costs, read(collection(CROSS)).costs)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp"])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_every_format_and_projection_gives_metres_on_the_ground(read, tmp_path, name, crs):
    project = pyproj.Transformer.from_crs(4326, crs, always_xy=True).itransform
    graph = mw.read(write_layer(tmp_path / name, [list(project(line)) for line in CROSS], crs))
    assert (graph.crs, graph.attrs["name"][0]) == (crs, "Töölö")
    assert graph.costs == pytest.approx(read(collection(CROSS)).costs)
    assert graph.snap(mw.LatLon(59.999, 24.001)).distance < 0.01


def test_reference_systems(read, tmp_path):
    flat = collection([[(385000, 6672000), (385300, 6672400)]])
    with pytest.raises(mw.InputError, match=r"feature 1: .*crs="):
        read(flat)
    named = flat | {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3067"}}}
    assert read(flat, crs=3067).costs == read(named).costs == pytest.approx([500], rel=1e-3)
    path = write_layer(tmp_path / "a.shp", [[(0, 0), (3, 4)]])
    path.with_suffix(".prj").unlink()
    assert (mw.read(path).costs.tolist(), mw.read(path).crs) == ([5], None)


def test_a_layer_is_never_guessed(tmp_path):
    path = write_layer(tmp_path / "a.gpkg", CROSS, layer="roads")
    write_layer(path, CROSS[:1], layer="rails")
    with pytest.raises(mw.InputError, match=r"any of 'roads', 'rails'. Choose one with layer="):
        mw.read(path)
    assert len(mw.read(path, layer="rails").costs) == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (json.dumps(collection(CROSS), indent=1)[:200], {}, r"line \d+: .*cut short"),
        ("[1, 2]", {}, "not GeoJSON"),
        (collection([]), {}, "no LineString"),
        (collection([CROSS[0], [(24, 60)]]), {}, "feature 2: .*two positions"),
        (collection([CROSS[0], [(24, 60), ("x", 60)]]), {}, "feature 2: Expected a GeoJSON feature"),
        (collection([[(24, 60), (np.nan, 60)]]), {}, "feature 1: .*finite"),
        (collection([[(33, -117), (33, -118)]]), {}, "feature 1: .*Longitude comes before latitude"),
        (collection(CROSS, time=[1, None, 1]), {"cost": "time"}, "feature 2: Column 'time' is empty"),
        (collection(CROSS, time=[1, 1, 1]), {"cost": "toll"}, "no column 'toll'.*'time'"),
        (collection(CROSS), {"tolerance": -1}, "tolerance"),
        (collection(CROSS), {"layer": "roads"}, "Only a GeoPackage"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, content, options, message):
    with pytest.raises(mw.InputError, match=f"a.geojson.*{message}"):
        read(content, **options)


@pytest.mark.parametrize("damaged", ["a.gpkg", "a.shp", "a.shx", "a.dbf"])
def test_cut_and_wrong_files(tmp_path, damaged):
    path = write_layer(tmp_path / ("a.gpkg" if damaged == "a.gpkg" else "a.shp"), CROSS)
    content = (tmp_path / damaged).read_bytes()
    for broken in content[: len(content) * 9 // 10], content[:40], b"", json.dumps(collection(CROSS)).encode():
        (tmp_path / damaged).write_bytes(broken)
        with pytest.raises(mw.InputError, match=path.name):
            mw.read(path)


def test_anaheim_is_the_same_network_as_its_tntp_file(data):
    path = data / "geojson/anaheim.geojson.gz"
    graph, links = mw.read(path, cost="free_flow_time"), mw.read(data / "tntp/Anaheim_net.tntp")
    assert (graph.nodes, graph.directed) == (links.nodes, True)
    assert np.array_equal(graph.edge_ends, links.edge_ends)
    assert graph.costs == pytest.approx(links.costs)
    features = json.loads(gzip.decompress(path.read_bytes()))["features"]
    assert mw.read(path).costs == pytest.approx([metres(feature["geometry"]["coordinates"]) for feature in features])


def test_a_public_network_agrees_with_networkx(data):
    path, peer = data / "geojson/pathfinder_network.geojson", nx.Graph()
    features = json.loads(path.read_text())["features"]
    lines = [[tuple(point[:2]) for point in feature["geometry"]["coordinates"]] for feature in features]
    peer.add_weighted_edges_from((*step, metres(step)) for line in lines for step in pairwise(line))
    vertices = np.array(list(peer))
    for end in {line[side] for line in lines for side in (0, -1)}:
        gaps = EARTH.inv(*np.broadcast_to(end, vertices.shape).T, *vertices.T)[2]
        peer.add_weighted_edges_from((end, tuple(vertex), 0) for vertex in vertices[gaps <= 1])
    graph = mw.read(path)
    spots = list(map(tuple, graph.coords))
    for node, spot in zip(graph.nodes, spots, strict=True):
        expected = nx.single_source_dijkstra_path_length(peer, spot)
        assert mw.distances(graph, node) == pytest.approx([expected.get(spot, np.inf) for spot in spots])
