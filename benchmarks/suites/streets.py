"""Street maps: reading OpenStreetMap, GraphML and live NetworkX graphs; snapping; and drives beside OSRM's."""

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
from benchmarks.harness import Row, agree, at_most, duration, each_once, extra_memory, timed, versus

_BUILDING_NODES = 1_000_000
_CLOSED_BY_OSRM = 124674258  # a way in Andorra with a `construction` tag, though its other tags open it to cars
_TOWNS = {"Andorra": "andorra.osm.pbf", "Krems": "krems.osm.gz", "Monaco": "monaco.osm.pbf"}


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "krems.osm")
        path.write_bytes(gzip.decompress((maps.DATA / "osm/krems.osm.gz").read_bytes()))
        yield _osm_xml(path)
        yield _memory(path)

    for town, name in _TOWNS.items():
        graph = mw.read(maps.DATA / "osm" / name)
        answers = np.loadtxt(maps.DATA / "osrm" / f"{town.lower()}.csv", delimiter=",", skiprows=1)
        trips = [(mw.LatLon(*row[:2]), mw.LatLon(*row[2:4])) for row in answers.tolist()]
        yield from _beside_osrm(town, graph, trips, *answers[:, 4:].T)
        yield from _snapping(town, graph)
        yield _from_the_door(town, graph, trips)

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


def _beside_osrm(town: str, graph: mw.Graph, trips: list, metres: np.ndarray, seconds: np.ndarray) -> Iterator[Row]:
    graph = graph.without(edges=graph.attrs["way_id"] == _CLOSED_BY_OSRM)
    routes = [mw.shortest(graph, *trip) for trip in trips]
    alike = np.isclose([route.length for route in routes], metres, rtol=0.05).mean()
    yield _share(f"Drives within 5% of OSRM's length, {town}", alike, 0.85, f"{len(trips)} trips")
    ratio = np.median([route.duration for route in routes] / seconds)
    yield Row(f"Median driving time over OSRM's, {town}", f"{ratio:.2f}", "", "", "0.9 to 1.2", 0.9 <= ratio <= 1.2)


def _snapping(town: str, graph: mw.Graph) -> Iterator[Row]:
    """Points anywhere along the streets that have doors, each metre as likely as another."""
    rng, attrs = np.random.default_rng(1), graph.attrs
    weights = attrs["length"] * (attrs["tunnel"] != "yes")
    weights[np.isin(attrs["highway"], ["motorway", "motorway_link", "ferry"])] = 0
    edges = rng.choice(len(weights), 10_000, p=weights / weights.sum())
    xy = graph.xy_of_spots(list(map(mw.Spot, edges.tolist(), rng.random(len(edges)).tolist())))
    points = [mw.LatLon(lat, lon) for lon, lat in xy.tolist()]
    yield at_most(f"`snap_all` of 10,000 points, {town}", timed(partial(graph.snap_all, points), 5)[0], 0.05)

    is_main = graph.components == np.bincount(graph.components).argmax()
    on_main = np.logical_and(*(is_main[ends[edges]] for ends in graph.edge_ends))
    hub, distances = graph.nodes[is_main.argmax()], []
    for point in points[:1000]:
        try:
            distances.append(mw.shortest(graph, point, hub).snap_distances[0])
        except (mw.NoRouteError, mw.InputError):
            distances.append(np.inf)
    is_near = np.less_equal(distances, 2)
    beside = f"on any street, even one that is cut off: {is_near.mean():.1%}"
    yield _share(f"Starts within 2 m on the main network, {town}", is_near[on_main[:1000]].mean(), 0.97, beside)


def _from_the_door(town: str, graph: mw.Graph, trips: list) -> Row:
    plain = mw.Graph(
        *(graph.labels[ends] for ends in graph.edge_ends),
        graph.costs,
        nodes=graph.labels,
        coords=graph.coords,
        geographic=True,
        zones=graph.zones,
        banned_turns=graph.banned_turns,
    )
    passes = [[each_once(partial(mw.shortest, space), trips)[0] for space in (graph, plain)] for _ in range(7)]
    ours, theirs = np.min(passes, axis=0)
    beside = f"from node to node, without turn costs: {duration(theirs)}"
    result = f"{ours / theirs:.1f} times as long"
    return Row(f"A drive from `LatLon` to `LatLon`, {town}", duration(ours), beside, result, "≤ 3", ours <= 3 * theirs)


def _share(job: str, share: float, target: float, beside: str) -> Row:
    return Row(job, f"{share:.1%}", beside, "", f"≥ {target:.0%}", share >= target)


def _live(name: str, peer: nx.Graph, cost: str, target: float | None) -> Row:
    ours, graph = timed(partial(mw.Graph.from_networkx, peer, cost=cost))
    theirs, _ = timed(partial(nx.to_scipy_sparse_array, peer, weight=cost))
    agree(np.isclose(graph.costs.sum(), peer.size(cost)), name)
    return versus(f"`from_networkx`, {name}", ours, "`to_scipy_sparse_array`", theirs, target)
