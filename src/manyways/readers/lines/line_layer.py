"""Layers of lines (GeoJSON, GeoPackage, Shapefile), joined where they meet."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyproj

from manyways.core import checks
from manyways.core.arrays import Array, Floats, Ints
from manyways.core.errors import InputError
from manyways.geo.coordinates import EARTH_RADIUS, Coordinates, is_on_earth
from manyways.geo.projection import WGS84, is_geographic, transformed
from manyways.geo.shapes import Lines
from manyways.readers.degrees import asked_crs, judged_crs, overruled_crs
from manyways.readers.files import plain_name
from manyways.readers.lines.features import Features, read_features
from manyways.readers.lines.junctions import find_junctions, find_t_junctions
from manyways.readers.nodes import first_vertices
from manyways.readers.tables.columns import Columns, column_pairs, find_column, find_ends, is_osmnx, usual_columns
from manyways.readers.tables.links import column_units, cost_column, is_blank, link_arguments
from manyways.readers.tables.one_way import BOTH, FORWARD
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.labels import Labels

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
    path: Path, *, layer: str | None = None, geographic: bool | None = None, crs: Any = None, **options: Any
) -> Graph:
    crs = asked_crs(geographic, crs)
    return layer_graph(read_features(path, "LineString", layer, crs), geographic, crs, **options)


def layer_graph(
    features: Features,
    geographic: bool | None,
    crs: str | None,
    cost: str | None = None,
    directed: bool | str | None = None,
    tolerance: float | None = None,
) -> Graph:
    table, lines = features.properties, features.parts
    if (counts := np.diff(lines.offsets)).min() < 2:
        raise table.error(features.owners[counts.argmin()], "A line needs at least two positions.")
    crs = crs or overruled_crs(features.crs, geographic)
    if crs is None and geographic is None:
        inner = np.delete(np.arange(len(lines.xy)), lines.offsets[1:] - 1)
        crs = judged_crs(table.path, lines.xy, lines.xy[inner], lines.xy[inner + 1], [])
    ground = _measure(features, crs)
    usual_gap = _TOLERANCE if ground.crs else _FLAT_TOLERANCE * np.ptp(lines.xy, axis=0).max()
    gap = usual_gap if tolerance is None else checks.number("tolerance", tolerance, least=0)
    links = _numbered_links(features, ground, _SAME_NODE * gap) if tolerance is None else None
    edges, steps = links, ground.steps
    if edges is None:
        edges, lines, steps = _joined_lines(lines, ground, gap)

    owners = features.owners[lines.offsets.searchsorted(edges.first, "right") - 1]
    lengths = np.add.reduceat(steps, edges.first)
    measured = "ground_length" if "length" in table.names else "length"
    pieces = table.only(owners)
    added = {measured: lengths} | ({} if "feature" in table.names else {"feature": owners})
    pieces = replace(pieces, columns=pieces.columns | {name: pa.chunked_array([added[name]]) for name in added})
    columns = pieces.as_columns()
    if cost is None:
        filled = [name for name in table.names if name.lower() == "cost" and not is_blank(columns, name)]
        cost = filled[0] if filled else "length" if is_osmnx(table.names) else measured
    cost = cost_column(columns, cost)
    if links is None:
        columns = _shared_out(columns, cost, measured, _shares(lengths, owners))
    attrs = {name: (columns.numbers if name == cost else columns.values)(name) for name in columns.names}

    bends = Lines.slices(lines.xy, edges.first + 1, edges.last)
    ends = edges.tails, edges.heads
    arguments = link_arguments(columns, ends, cost, directed, attrs, bends, usually=FORWARD if links else BOTH)
    nodes, positions = first_vertices(*ends, edges.first, edges.last)
    located: dict[str, Any] = {"nodes": nodes.values, "coords": lines.xy[positions]}
    if links and is_osmnx(table.names) and plain_name(table.path).suffix == ".gpkg":
        located = _osmnx_nodes(features, nodes) or located
    graph = Graph(**arguments, **located, crs=ground.crs, streets=True)
    stated = column_units(columns)

    def unit_of(name: str | None) -> str | None:
        return stated(name) if name != measured else "metres" if ground.crs else None

    left_out = {"features without a line": features.total - len(np.unique(owners))}
    return graph.described(unit=unit_of(cost), left_out=left_out).with_attr_units(unit_of)


def _shared_out(columns: Columns, cost: str | None, measured: str, shares: Floats) -> Columns:
    """With each piece's part of the properties that add up along a line. A `weight` may be a limit, so does not."""
    pairs = column_pairs(columns.names)
    totals = {name for name in usual_columns([*columns.names, *pairs], "cost") if "weight" not in name.lower()} | {cost}
    totals |= {name for stem, pair in pairs.items() if totals & {stem, pair[0]} for name in pair}
    totals.discard(measured)

    def values(name: str) -> Array:
        whole = columns.values(name)
        return whole * shares if name in totals and whole.dtype.kind in "iuf" else whole

    return columns._replace(
        values=values, numbers=lambda name: columns.numbers(name) * (shares if name in totals else 1)
    )


def _osmnx_nodes(edges: Features, joined: Labels) -> dict[str, Array] | None:
    """The layer of nodes that OSMnx saves beside the edges, which has their order and those without an edge."""
    with suppress(InputError):
        points = read_features(edges.properties.path, "Point", "nodes")
        table = points.properties.only(points.owners)
        nodes = Labels.listed(table.labels(find_column(table.names, "node", "osmid"))[0])
        if points.crs == edges.crs and nodes.find_all(joined.values).min() >= 0:
            return {"nodes": nodes.values, "coords": points.parts.xy}
    return None


def _measure(features: Features, crs: str | None) -> _Ground:
    (offsets, xy), table = features.parts, features.properties
    if crs is None or pyproj.CRS(crs).geodetic_crs is None:
        crs, points, steps = None, xy, np.hypot(*np.diff(xy, axis=0).T)
    else:
        degrees = transformed(xy, crs, WGS84)
        on_earth = is_on_earth(*degrees.T)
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


def _joined_lines(lines: Lines, ground: _Ground, tolerance: float) -> tuple[_Edges, Lines, Floats]:
    """The edges; and the lines and their steps, with a new vertex wherever an end lies on a segment."""
    (offsets, xy), steps = lines, ground.steps
    vertices, nodes = find_junctions(ground.points, offsets, np.add.reduceat(steps, offsets[:-1]), tolerance)
    in_degrees = bool(ground.crs and is_geographic(ground.crs))
    segments, along, met = find_t_junctions(lines, steps, vertices, nodes, tolerance, in_degrees)
    if len(segments):
        at, count = segments + 1, len(xy)
        xy = np.insert(xy, at, xy[segments] + along[:, None] * (xy[at] - xy[segments]), axis=0)
        source, start = np.insert(np.arange(count), at, segments), np.insert(np.zeros(count), at, along)
        steps = steps[source] * (np.where(np.diff(source, append=count) == 0, np.roll(start, -1), 1) - start)
        node_at = np.full(count, -1)
        node_at[vertices] = nodes
        node_at = np.insert(node_at, at, met)
        offsets, vertices = source.searchsorted(offsets), np.flatnonzero(node_at >= 0)
        nodes = node_at[vertices]
    starts = np.flatnonzero(~np.isin(vertices, offsets[1:] - 1))
    return _Edges(vertices[starts], vertices[starts + 1], nodes[starts], nodes[starts + 1]), Lines(offsets, xy), steps


def _numbered_links(features: Features, ground: _Ground, slack: float) -> _Edges | None:
    """An edge for each feature, if two properties name the nodes at its ends."""
    rows, first_parts = np.unique(features.owners, return_index=True)
    table = features.properties.only(rows)
    try:
        names = find_ends(table.names, None, None)
        tails, heads = table.labels(*names)
    except InputError:
        return None
    bounds = features.parts.offsets[np.append(first_parts, len(features.owners))]
    edges = _Edges(bounds[:-1], bounds[1:] - 1, tails, heads)
    nodes, positions = first_vertices(tails, heads, edges.first, edges.last)
    if len(nodes) == 2 * len(rows) > 2:  # nothing would be joined: these are house numbers, or the like
        return None
    for labels, vertices, name in (tails, edges.first, names[0]), (heads, edges.last, names[1]):
        expected = ground.points[positions[nodes.find_all(labels)]]
        agrees = np.linalg.norm(ground.points[vertices] - expected, axis=1) <= slack
        if tails.dtype == object and not agrees.all():  # the names of cross streets, or of towns
            return None
        problem = (
            "is {}, but another line has that node elsewhere. To join the lines by their vertices, give tolerance=."
        )
        table.require(agrees, name, problem)
    return edges


def _shares(lengths: Floats, owners: Ints) -> Floats:
    """Each edge's part of its feature. Never 0, which would turn a closed feature's `inf` into NaN."""
    totals = np.bincount(owners, lengths)[owners]
    shares = np.divide(lengths, totals, out=1 / np.bincount(owners)[owners], where=totals > 0)
    return np.maximum(shares, np.finfo(np.float64).tiny)
