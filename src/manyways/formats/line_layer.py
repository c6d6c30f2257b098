"""Layers of lines (GeoJSON, GeoPackage, Shapefile), joined where they share a vertex."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyproj

from manyways import checks
from manyways.arrays import Array, Floats, Ints
from manyways.errors import InputError
from manyways.formats.features import Features, read_features
from manyways.formats.files import blaming
from manyways.formats.junctions import find_junctions
from manyways.formats.links import costs_each_way, directions, linked_graph, stretches
from manyways.formats.nodes import spans_a_region
from manyways.formats.table import Table
from manyways.spaces.columns import find_ends, unit_in, usual_columns
from manyways.spaces.coordinates import EARTH_RADIUS, Coordinates
from manyways.spaces.graph import Graph
from manyways.spaces.labels import Labels
from manyways.spaces.projection import WGS84, transformed

_TOLERANCE = 1.0  # metres: rounding degrees to five decimals moves a point by up to 0.8
_FLAT_TOLERANCE = 1e-6  # of the extent, where the unit is unknown
_SAME_NODE = 50  # tolerances: links are often drawn a little short of their nodes


class _Ground(NamedTuple):
    crs: str | None
    points: Floats  # the vertices, placed so that short distances are metres if there is a crs
    steps: Floats  # from each vertex to the next of its line; 0 at a line's end


class _Edges(NamedTuple):
    first: Ints  # vertices
    last: Ints
    tails: Array
    heads: Array


def read_line_layer(
    path: Path,
    *,
    cost: str | None = None,
    directed: bool | str | None = None,
    layer: str | None = None,
    tolerance: float | None = None,
    crs: Any = None,
) -> Graph:
    features = read_features(path, "LineString", layer, crs)
    table, (offsets, xy) = features.properties, features.parts
    if (counts := np.diff(offsets)).min() < 2:
        raise table.error(features.owners[counts.argmin()], "A line needs at least two positions.")
    ground = _measure(features)
    usual_gap = _TOLERANCE if ground.crs else _FLAT_TOLERANCE * np.ptp(xy, axis=0).max()
    with blaming(path):
        gap = usual_gap if tolerance is None else checks.number("tolerance", tolerance, least=0)
    links = _numbered_links(features, ground, _SAME_NODE * gap) if tolerance is None else None
    edges = links or _joined_lines(offsets, ground, gap)

    owners = features.owners[offsets.searchsorted(edges.first, "right") - 1]
    lengths = np.add.reduceat(ground.steps, edges.first)
    attrs = {name: table.values(name)[owners] for name in table.names}
    shares = _shares(lengths, owners)
    for name in usual_columns(table.names, "cost"):
        if attrs[name].dtype.kind in "iuf":
            attrs[name] = attrs[name] * shares
    attrs["ground_length" if "length" in attrs else "length"] = lengths
    attrs.setdefault("feature", owners)
    costs, back, unit = lengths, None, "metres" if ground.crs else None
    if cost is None and any(name.lower() == "cost" for name in table.names):
        cost = "cost"
    if cost is not None and attrs.get(cost) is not lengths:
        name = table.find("cost", cost)
        costs, back = costs_each_way(_only(table, owners), name, directed)
        costs = attrs[name] = costs * shares
        back, unit = None if back is None else back * shares, unit_in(name)

    ways = directions(_only(table, owners), directed, usually=links is not None)
    nodes, positions = _positions(edges)
    bends = stretches(xy, edges.first + 1, edges.last)
    located = {"nodes": nodes, "coords": xy[positions], "crs": ground.crs}
    graph = linked_graph(table, (edges.tails, edges.heads), (costs, back), ways, attrs, bends, **located)
    return graph.described(unit=unit, left_out={"features without a line": features.total - len(np.unique(owners))})


def _measure(features: Features) -> _Ground:
    (offsets, xy), table = features.parts, features.properties
    crs = features.crs or (WGS84 if spans_a_region(xy) else None)
    if crs is None or pyproj.CRS(crs).geodetic_crs is None:
        crs, points, steps = None, xy, np.hypot(*np.diff(xy, axis=0).T)
    else:
        with blaming(table.path):
            degrees = transformed(xy, crs, WGS84)
        on_earth = np.all(np.abs(degrees) <= (360, 90), axis=1)
        if not on_earth.all():
            vertex = on_earth.argmin()
            raise table.error(
                features.owners[offsets.searchsorted(vertex, "right") - 1],
                f"{tuple(xy[vertex].tolist())} is not a place in {pyproj.CRS(crs).name}. "
                "Longitude comes before latitude; for other coordinates, name their system with crs=.",
            )
        points = EARTH_RADIUS * Coordinates(degrees.copy(), geographic=True).points
        steps = pyproj.Geod(ellps="WGS84").line_lengths(*degrees.T)
    steps = np.append(steps, 0.0)
    steps[offsets[1:] - 1] = 0
    return _Ground(crs, points, steps)


def _joined_lines(offsets: Ints, ground: _Ground, tolerance: float) -> _Edges:
    vertices, nodes = find_junctions(ground.points, offsets, np.add.reduceat(ground.steps, offsets[:-1]), tolerance)
    starts = np.flatnonzero(~np.isin(vertices, offsets[1:] - 1))
    return _Edges(vertices[starts], vertices[starts + 1], nodes[starts], nodes[starts + 1])


def _numbered_links(features: Features, ground: _Ground, slack: float) -> _Edges | None:
    """An edge for each feature, if two properties name the nodes at its ends."""
    rows, first_parts = np.unique(features.owners, return_index=True)
    table = _only(features.properties, rows)
    try:
        names = find_ends(table.names, None, None)
        tails, heads = table.labels(*names)
    except InputError:
        return None
    bounds = features.parts.offsets[np.append(first_parts, len(features.owners))]
    edges = _Edges(bounds[:-1], bounds[1:] - 1, tails, heads)
    nodes, positions = _positions(edges)
    if len(nodes) == 2 * len(rows) > 2:  # nothing would be joined: these are house numbers, or the like
        return None
    for labels, vertices, name in (tails, edges.first, names[0]), (heads, edges.last, names[1]):
        expected = ground.points[positions[Labels(nodes).find_all(labels)]]
        agrees = np.linalg.norm(ground.points[vertices] - expected, axis=1) <= slack
        if nodes.dtype == object and not agrees.all():  # the names of cross streets, or of towns
            return None
        problem = (
            "is {}, but another line has that node elsewhere. To join the lines by their vertices, give tolerance=."
        )
        table.require(agrees, name, problem)
    return edges


def _positions(edges: _Edges) -> tuple[Array, Ints]:
    """The nodes, and the first vertex at each."""
    nodes = Labels.found_in(edges.tails, edges.heads)
    vertices = np.full(len(nodes), edges.last[-1])
    np.minimum.at(vertices, nodes.find_all(edges.tails), edges.first)
    np.minimum.at(vertices, nodes.find_all(edges.heads), edges.last)
    return nodes.values, vertices


def _shares(lengths: Floats, owners: Ints) -> Floats:
    """Each edge's part of its feature. Never 0, which would turn a closed feature's `inf` into NaN."""
    totals = np.bincount(owners, lengths)[owners]
    shares = np.divide(lengths, totals, out=1 / np.bincount(owners)[owners], where=totals > 0)
    return np.maximum(shares, np.finfo(np.float64).tiny)


def _only(table: Table, rows: Ints) -> Table:
    columns = {name: column.take(rows) for name, column in table.columns.items()}
    return Table(table.path, columns, lambda row: table.place_of(rows[row]))
