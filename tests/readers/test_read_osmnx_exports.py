"""Whatever OSMnx saves of a graph gives the nodes and distances of its GraphML."""

import gzip

import networkx as nx
import numpy as np
import osmnx as ox
import pytest

import manyways as mw

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:pyogrio", "ignore:Column names longer")


def small_town():
    graph = nx.MultiDiGraph(crs="EPSG:4326")
    for node, x, y in (40, 0, 0), (10, 1, 0), (30, 1, 1), (20, 0, 1), (99, 5, 5):
        graph.add_node(node, x=24 + x / 1000, y=60 + y / 1000)
    for way, (u, v, oneway) in enumerate([(10, 40, True), (30, 10, True), (30, 20, False), (40, 20, False)]):
        for ends in [(u, v), (v, u)][: 2 - oneway]:
            graph.add_edge(*ends, osmid=way, oneway=oneway, length=100.0 + way, travel_time=9.0)
    return graph


@pytest.fixture(params=["small", "projected", "chicago", "atlanta", "oakland"])
def streets(request):
    if request.param in ("small", "projected"):
        return small_town() if request.param == "small" else ox.project_graph(small_town())
    data = request.getfixturevalue("data")
    if request.param == "oakland":
        return ox.graph_from_xml(data / "osm/West-Oakland.osm.bz2", retain_all=True)
    if request.param == "chicago":
        return ox.load_graphml(data / "graphml/chicago_osmnx1.0.1.graphml")
    text = gzip.decompress((data / "graphml/atlanta_osmnx0.x.graphml.gz").read_bytes()).decode()
    graph = ox.load_graphml(graphml_str=text)
    graph.graph["crs"] = "EPSG:4326"
    for node in graph.nodes.values():
        del node["osmid"]  # which today's OSMnx cannot save
    return graph


def assert_same_distances(graph, expected):
    order = [expected.nodes.index(node) for node in graph.nodes]
    for node in graph.nodes[:: len(order) // 20 + 1]:
        np.testing.assert_allclose(mw.distances(graph, node), mw.distances(expected, node)[order], rtol=1e-9)
    assert graph.unit == "metres"


def test_every_export_agrees_with_graphml(streets, tmp_path):
    ox.save_graphml(streets, tmp_path / "a.graphml")
    expected = mw.read(tmp_path / "a.graphml")
    for directed in False, True:
        ox.save_graph_geopackage(streets, tmp_path / f"{directed}.gpkg", directed=directed)
        graph = mw.read(tmp_path / f"{directed}.gpkg")
        assert (graph.nodes, graph.crs) == (expected.nodes, expected.crs)
        assert_same_distances(graph, expected)

    edges = ox.graph_to_gdfs(streets, nodes=False)
    graphs = [mw.Graph.from_frame(edges)]
    edges = edges.astype({name: str for name in edges if edges[name].dtype == object})
    savers = {"csv": edges.to_csv, "parquet": edges.to_parquet, "geojson": edges.to_file, "shp": edges.to_file}
    for extension, save in savers.items():
        save(tmp_path / f"a.{extension}")
        graphs.append(mw.read(tmp_path / f"a.{extension}"))
    for graph in graphs:
        assert len(graph.costs) == len(expected.costs)
        assert_same_distances(graph, expected)
    assert {graph.crs for graph in graphs[2:]} == {expected.crs}
