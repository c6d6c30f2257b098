"""A table or layer of a graph's nodes: their coordinates, and which stands for each zone (GMNS's `zone_id`)."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.projection import WGS84
from manyways.readers.files import file_error, find_beside, plain_name
from manyways.readers.lines.features import LAYER_EXTENSIONS, Features, read_features
from manyways.readers.read import TABLE_EXTENSIONS
from manyways.readers.tables.cells import as_objects, as_text, as_whole, is_missing, matching
from manyways.readers.tables.columns import quoted, usual_columns
from manyways.readers.tables.geometry_column import find_geometry
from manyways.readers.tables.table import Table, read_table
from manyways.spaces.graph.graph import Graph


class NodeTable(NamedTuple):
    table: Table
    rows: Array  # those that have a position
    xy: Floats
    crs: str | None  # if the file tells

    def positions_of(self, nodes: Array) -> Floats:
        """Labels match as they are spelled, whether a file holds them as numbers or as text."""
        role = "node" if usual_columns(self.table.names, "node") else "name"
        name = _needed_column(self.table, role)
        given = self.table.columns[name].take(self.rows)
        whole = None if nodes.dtype == object else as_whole(given)
        ids = as_text(given).combine_chunks() if whole is None else pa.array(whole)
        valid = np.ones(len(self.table), np.bool_)
        valid[self.rows] = np.asarray(pc.index_in(ids, ids)) == np.arange(len(ids))
        self.table.require(valid, name, "lists {} a second time.")
        found = pc.index_in(pa.array(nodes).cast(ids.type), ids)
        if found.null_count:
            node = nodes.item(np.asarray(found.is_null()).argmax())
            problem = f"Node {node!r} has no position. Is the file cut short, or are these the nodes of another map?"
            raise file_error(self.table.path, problem)
        return self.xy.take(np.asarray(found), axis=0)


def read_node_table(path: Path, *, projected: bool = False) -> NodeTable:
    """Longitude and latitude are preferred to x and y, unless the user expects `projected` coordinates."""
    if plain_name(path).suffix in LAYER_EXTENSIONS:
        return _of_points(read_features(path, "Point"))
    table = read_table(path, holding="nodes")
    has_x, has_longitude = (bool(usual_columns(table.names, role)) for role in ("x", "longitude"))
    geometry = find_geometry(table, "Point")
    if geometry and (geometry.crs or not (has_x or has_longitude)):
        return _of_points(geometry.features("Point"))
    degrees = has_longitude and not (projected and has_x)
    axes = []
    for role in ("longitude", "latitude") if degrees else ("x", "y"):
        name = _needed_column(table, role)
        axes.append(table.numbers(name))
        table.require(np.isfinite(axes[-1]), name, "is {}, but every node needs a position.")
    return NodeTable(table, np.arange(len(table)), np.column_stack(axes), WGS84 if degrees else None)


def has_positions(path: Path) -> bool:
    table = read_table(path, holding="nodes")
    return bool(usual_columns(table.names, "x", "longitude") or find_geometry(table, "Point"))


def _of_points(points: Features) -> NodeTable:
    return NodeTable(points.properties, points.owners, points.parts.xy, points.crs)


def _needed_column(table: Table, role: str) -> str:
    if (name := table.column_for(role)) is None:
        wanted = "A node table needs the columns id, x and y, or id, lon and lat."
        raise file_error(table.path, f"{wanted} These are: {quoted(table.names) or 'none'}.")
    return name


def with_zone_ids(graph: Graph, path: Path, coords_path: Path | None) -> Graph:
    """GMNS's `node.csv` tells the zones even where it gives no coordinates, or they are not wanted."""
    name = plain_name(path)
    if coords_path is not None and plain_name(coords_path).suffix in TABLE_EXTENSIONS:
        graph = _with_zones_in(graph, read_table(coords_path, holding="nodes"))
    beside = find_beside(path, f"node{name.suffix}") if name.stem == "link" else None
    if beside and beside != coords_path and not graph.zone_nodes:
        with suppress(InputError):  # coords= is the way round a node table that cannot be read
            graph = _with_zones_in(graph, read_table(beside, holding="nodes"))
    return graph


def _with_zones_in(graph: Graph, table: Table) -> Graph:
    zone_names = usual_columns(table.names, "zone")
    node_names = usual_columns(table.names, "node") or usual_columns(table.names, "name")
    if not zone_names or not node_names:
        return graph
    zone_name, node_name = (
        next((name for name in names if name.lower() == gmns), names[0])
        for names, gmns in ((zone_names, "zone_id"), (node_names, "node_id"))
    )
    rows = np.flatnonzero(~is_missing(table.text(zone_name)))
    zones, nodes = (table.ids(name).take(rows) for name in (zone_name, node_name))
    # Every node may say which zone it lies in. Trips then start at the centroid, which is marked or has the zone's id.
    marked = np.zeros(len(table), np.bool_)
    for name in usual_columns(table.names, "centroid"):
        marked |= matching(
            table.text(name), r"(?i)^centroid$" if "type" in name.lower() else r"(?i)^(1(\.0)?|true|yes)$"
        )
    zone_ids, node_ids = as_objects(zones), as_objects(nodes)
    found: dict[str, list[str]] = {}
    for chosen in marked[rows], zone_ids == node_ids, slice(None):
        settled = set(found)
        for zone, node in zip(zone_ids[chosen], node_ids[chosen], strict=True):
            if zone not in settled:
                found.setdefault(zone, []).append(node)
    return graph.with_zone_nodes(found)
