"""Street maps in: OpenStreetMap files, GraphML, and live NetworkX graphs."""

import gzip
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import osmnx as ox

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, extra_memory, timed, versus

_BUILDING_NODES = 1_000_000


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "krems.osm")
        path.write_bytes(gzip.decompress((maps.DATA / "osm/krems.osm.gz").read_bytes()))
        yield _osm_xml(path)
        yield _memory(path)

    path = maps.DATA / "graphml/chicago_osmnx1.0.1.graphml"
    ours, graph = timed(partial(mw.read, path))
    theirs, peer = timed(partial(ox.load_graphml, path))
    agree(np.isclose(graph.costs.sum(), peer.size("length")), "GraphML")
    yield versus("OSMnx GraphML, Chicago", ours, "OSMnx", theirs, None)

    new_york = maps.load("New York")
    for kind in (nx.DiGraph, nx.MultiDiGraph, nx.Graph):
        peer = kind()
        columns = (*new_york.edge_ends, new_york.costs)
        peer.add_weighted_edges_from(zip(*(column[:200_000].tolist() for column in columns), strict=True))
        yield _live(f"a `{kind.__name__}` from New York", peer, "weight", 1)
    atlanta = ox.load_graphml(maps.DATA / "graphml/atlanta_osmnx0.x.graphml.gz")
    yield _live("OSMnx's Atlanta, with every attribute and shape", atlanta, "length", 1)


def _osm_xml(path: Path) -> Row:
    def routable() -> mw.Graph:
        graph = mw.read(path)
        mw.distances(graph, graph.nodes[0])
        return graph

    ours, graph = timed(routable, 5)
    theirs, peer = timed(partial(ox.graph_from_xml, path, simplify=False, retain_all=True), 2)  # its least work
    way = graph.attrs["way_id"][graph.costs.argmax()]
    expected = sum(edge["length"] for *_, edge in peer.edges(data=True) if edge["osmid"] == way)
    agree(np.isclose(graph.attrs["length"][graph.attrs["way_id"] == way].sum(), expected), "OSM XML")
    return versus("OSM XML to a routable graph, Krems", ours, "OSMnx", theirs, 5)


def _memory(path: Path) -> Row:
    padded = path.with_name("padded.osm")
    others = "".join(f'<node id="{10**10 + i}" lat="48.4" lon="15.6"/>\n' for i in range(_BUILDING_NODES))
    padded.write_text(path.read_text("utf-8").replace("<way ", f"{others}<way ", 1), "utf-8")
    memory = extra_memory(f"mw.read({str(path)!r})", f"mw.read({str(padded)!r})")
    return at_most("Memory for a million more nodes off the roads", memory / 1e6, 100, "{:.0f} MB".format)


def _live(name: str, peer: nx.Graph, cost: str, target: float | None) -> Row:
    ours, graph = timed(partial(mw.Graph.from_networkx, peer, cost=cost))
    theirs, _ = timed(partial(nx.to_scipy_sparse_array, peer, weight=cost))
    agree(np.isclose(graph.costs.sum(), peer.size(cost)), name)
    return versus(f"`from_networkx`, {name}", ours, "`to_scipy_sparse_array`", theirs, target)
