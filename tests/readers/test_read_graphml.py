"""GraphML files and live NetworkX graphs, against NetworkX and OSMnx."""

import networkx as nx
import numpy as np
import osmnx as ox
import pytest
from shapely import LineString

import manyways as mw

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
KEY = '<key id="w" for="edge" attr.name="weight" attr.type="double"/>'
NODES = '<node id="a"/><node id="b"/>'


def document(*parts, keys=KEY, default="directed"):
    root = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    return "\n".join([root, keys, f'<graph edgedefault="{default}">', *parts, "</graph></graphml>"])


def edge(weight, more=""):
    return f'<edge source="a" target="b" {more}><data key="w">{weight}</data></edge>'


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.graphml").write_text(text, "utf-8")
        return mw.read(tmp_path / "a.graphml", **options)

    return read


def random_graph(kind):
    random, peer = np.random.default_rng(1), kind()
    peer.add_nodes_from(random.permutation(30).tolist())
    peer.add_weighted_edges_from(random.integers(0, 28, (120, 3)).tolist())
    return peer


def edges_of(graph):
    return list(zip(*map(graph.places_at, graph.edge_ends), graph.costs.tolist(), strict=True))


def assert_same_distances(graph, peer, cost):
    start = next(iter(peer.edges))[0]
    expected = nx.single_source_dijkstra_path_length(peer, start, weight=cost)
    assert mw.distances(graph, start) == pytest.approx([expected.get(node, np.inf) for node in graph.nodes])


@pytest.mark.parametrize("kind", KINDS)
def test_what_networkx_writes(tmp_path, kind):
    peer = random_graph(kind)
    nx.write_graphml(peer, tmp_path / "a.graphml.gz")
    graph = mw.read(tmp_path / "a.graphml.gz")
    assert (graph.nodes, edges_of(graph)) == (tuple(peer), list(peer.edges(data="weight")))
    assert_same_distances(graph, peer, "weight")


@pytest.mark.parametrize("kind", KINDS)
def test_live_graphs_and_their_views_keep_the_order_of_edges(kind):
    whole = random_graph(kind)
    views = [whole, whole.subgraph(range(20)), whole.subgraph(range(3, 12)), nx.relabel_nodes(whole, str)]
    views += [whole.reverse(copy=False), whole.to_undirected(as_view=True)] if whole.is_directed() else []
    for peer in views:
        assert edges_of(mw.Graph.from_networkx(peer)) == list(peer.edges(data="weight"))


@pytest.mark.parametrize("crs", ["epsg:4326", "+proj=longlat +ellps=WGS84 +datum=WGS84 +no_defs", "EPSG:32633"])
def test_osmnx_graphs_live_and_saved(tmp_path, crs):
    peer, bent = nx.MultiDiGraph(crs=crs), [(0, 0), (0.25, 0.5), (0.75, 0.5), (1, 0)]
    peer.add_nodes_from([(1, {"x": 0.0, "y": 0.0}), (2**40, {"x": 1.0, "y": 0.0})])
    peer.add_edge(1, 2**40, osmid=[5, 6], length=3.5, oneway=False, name="007", geometry=LineString(bent))
    peer.add_edge(1, 2**40, osmid=7, length=9.0, oneway=True, name="12")
    peer.add_edge(2**40, 1, osmid=[5, 6], length=3.5, oneway=False, geometry=LineString(bent))
    ox.save_graphml(peer, tmp_path / "a.graphml")
    saved = mw.read(tmp_path / "a.graphml")
    assert saved.unit == "metres"
    for graph in saved, mw.Graph.from_networkx(peer, cost="length"):
        assert edges_of(graph) == list(peer.edges(data="length"))
        assert graph.geographic == (crs != "EPSG:32633")
        assert graph.attrs["oneway"].tolist() == [False, True, False]
        assert graph.attrs["osmid"].tolist() == [(5, 6), 7, (5, 6)]
        assert graph.attrs["name"].tolist() == ["007", "12", None]
        assert list(map(tuple, graph.lines(np.arange(3)).xy)) == [*bent, (0, 0), (1, 0), *bent[::-1]]
    with pytest.raises(mw.InputError, match="cost='length'"):
        mw.Graph.from_networkx(peer)


def test_defaults_mixed_directions_and_other_programs_markup(read):
    keys = KEY.replace("/>", '><default>4</default></key><key id="g" for="node" yfiles.type="nodegraphics"/>')
    styled = '<node id="007"><data key="g"><node id="not one"/></data></node>'
    graph = read(document(NODES, styled, edge(2), '<edge source="b" target="007" directed="false"/>', keys=keys))
    assert edges_of(graph) == [("a", "b", 2), ("b", "007", 4), ("007", "b", 4)]


def test_edges_without_numbers_cost_one(read):
    assert edges_of(read(document(NODES, '<edge source="a" target="b"/>'))) == [("a", "b", 1)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (document(NODES, edge(1))[:-30], {}, "line 5: It is cut short"),
        ("<osm/>", {}, "line 1: Expected <graphml>"),
        (document(), {}, "no nodes"),
        (document(NODES, NODES), {}, "line 5: The node 'a' is declared a second time"),
        (document('<node id="a"/>', edge(1)), {}, "line 5: Expected the id of a <node>, not 'b'"),
        (document(NODES, edge(1), edge("1,5")), {}, "line 6: Expected .*'1,5'"),
        (document(NODES, edge(-1)), {}, "line 5: Expected a number of 0 or more"),
        (document(NODES, edge(1), '<edge source="a" target="b"/>'), {}, "line 6: This edge has no 'weight'"),
        (document(NODES, edge(1)), {"cost": "travel_time"}, "They have: 'weight'"),
        (document(NODES, edge(1), keys=KEY.replace("weight", "toll")), {}, "could be 'toll'. Choose"),
        (document(NODES, edge(1), keys=""), {}, "line 5: No <key> declares 'w'"),
        (document(NODES, "<hyperedge/>"), {}, "line 5: A <hyperedge>"),
        ('<!DOCTYPE graphml [<!ENTITY one "1">]>' + document(NODES, edge("&one;")), {}, "entities"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_bad_input(read, text, options, message):
    with pytest.raises(mw.InputError, match=rf"a\.graphml.*{message}"):
        read(text, **options)


@pytest.mark.parametrize("name", ["atlanta_osmnx0.x.graphml.gz", "chicago_osmnx1.0.1.graphml"])
def test_public_files_agree_with_osmnx(data, name):
    peer = ox.load_graphml(data / "graphml" / name)
    saved, live = mw.read(data / "graphml" / name), mw.Graph.from_networkx(peer, cost="length")
    lines = ox.graph_to_gdfs(peer, nodes=False).get_coordinates().to_numpy()
    assert np.allclose(live.lines(np.arange(len(live.costs))).xy, lines, rtol=0, atol=1e-9)
    assert len(saved.lines(np.arange(len(saved.costs))).xy) == len(lines)
    for graph in saved, live:
        assert graph.geographic
        assert sorted(edges_of(graph)) == sorted(peer.edges(data="length"))
        assert_same_distances(graph, peer, "length")
