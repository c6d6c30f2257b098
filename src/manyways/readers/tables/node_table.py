"""The coordinates of a graph's nodes, from a table or a layer of points."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.core.arrays import Array, Floats
from manyways.geo.projection import WGS84
from manyways.readers.files import file_error, plain_name
from manyways.readers.lines.features import LAYER_EXTENSIONS, Features, read_features
from manyways.readers.tables.cells import as_text, as_whole
from manyways.readers.tables.columns import quoted, usual_columns
from manyways.readers.tables.geometry_column import find_geometry
from manyways.readers.tables.table import Table, read_table


class NodeTable(NamedTuple):
    table: Table
    rows: Array  # those that have a position
    xy: Floats
    crs: str | None  # if the file tells

    def positions_of(self, nodes: Array) -> Floats:
        """Labels match as they are spelled, whether a file holds them as numbers or as text."""
        role = "node" if usual_columns(self.table.names, "node") else "name"
        name = _only_column(self.table, role)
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
        name = _only_column(table, role)
        axes.append(table.numbers(name))
        table.require(np.isfinite(axes[-1]), name, "is {}, but every node needs a position.")
    return NodeTable(table, np.arange(len(table)), np.column_stack(axes), WGS84 if degrees else None)


def has_positions(path: Path) -> bool:
    table = read_table(path, holding="nodes")
    return bool(usual_columns(table.names, "x", "longitude") or find_geometry(table, "Point"))


def _of_points(points: Features) -> NodeTable:
    return NodeTable(points.properties, points.owners, points.parts.xy, points.crs)


def _only_column(table: Table, role: str) -> str:
    found = usual_columns(table.names, role)
    found = [name for name in found if name.lower() == "node_id"] or found  # GMNS's own, which its links refer to
    if len(found) > 1:
        raise file_error(table.path, f"The {role} could be any of {quoted(found)}. Rename all but one.")
    if not found:
        wanted = "A node table needs the columns id, x and y, or id, lon and lat."
        raise file_error(table.path, f"{wanted} These are: {quoted(table.names) or 'none'}.")
    return str(found[0])
