"""Which node stands for each zone of a demand table, from the `zone_id` column of a node table, as in GMNS."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from manyways.core.errors import InputError
from manyways.readers.files import find_beside, plain_name
from manyways.readers.read import TABLE_EXTENSIONS
from manyways.readers.tables.cells import as_objects, is_missing, matching
from manyways.readers.tables.columns import usual_columns
from manyways.readers.tables.table import Table, read_table
from manyways.spaces.graph.graph import Graph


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
