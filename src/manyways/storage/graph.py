"""What a saved graph holds, and the checks that keep every index in it within bounds."""

from collections.abc import Collection
from itertools import chain, pairwise
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Ids, offsets_of
from manyways.geo.coordinates import Coordinates
from manyways.geo.shapes import Lines
from manyways.spaces.graph.graph import FARTHEST, Graph, check_graph_size
from manyways.spaces.graph.labels import Labels
from manyways.spaces.graph.rules.local_topology import topology_of
from manyways.spaces.graph.rules.turn_table import TurnTable
from manyways.spaces.graph.streets.heights import HeightProfile
from manyways.spaces.graph.topology import Edges
from manyways.storage.columns import restore_column, store_column
from manyways.storage.common import Entries, Fields, assembled, is_within, optional, restore_common, store_common
from manyways.storage.container import Reader, Writer, require
from manyways.storage.hierarchy import restore_hierarchy, store_hierarchy

_TABLES = {"turn_costs": "_table", "turn_times": "_turn_times", "turn_lengths": "_turn_lengths"}
_PROFILE = {  # by its fields, their names in the file
    "places": "positions",
    "heights": "heights",
    "at_nodes": "nodes",
    "elevation": "elevation",
    "climb": "climb",
}


def store(writer: Writer, graph: Graph) -> Entries:
    def ids(name: str, values: Any) -> str:
        return writer.add(name, np.asarray(values, np.uint32))

    def sequences(name: str, bans: Collection[Edges]) -> Entries:
        ordered = sorted(bans)
        offsets = offsets_of(np.array(list(map(len, ordered)), np.int64))
        return {"offsets": writer.add(f"{name}/offsets", offsets), "edges": ids(f"{name}/edges", [*chain(*ordered)])}

    def shapes(lines: Lines) -> Entries:
        return {"offsets": writer.add("shapes/offsets", lines.offsets), "xy": writer.add("shapes/xy", lines.xy)}

    def heights(profile: HeightProfile) -> Entries:
        return {name: writer.add(f"heights/{name}", getattr(profile, field)) for field, name in _PROFILE.items()}

    tables: dict[int, Entries | None] = {id(None): None}  # one table often serves twice
    for name, field in _TABLES.items():
        if id(table := getattr(graph, field)) not in tables:
            turns = ids(f"{name}/turns", np.column_stack(np.divmod(table.keys, len(graph.costs))))
            tables[id(table)] = {"turns": turns, "costs": writer.add(f"{name}/costs", table.costs)}
    return store_common(writer, graph) | {
        "directed": graph.directed,
        "streets": graph.is_streets,
        "geographic": graph.geographic,
        "labels": store_column(writer, "labels", graph.labels, "A node label"),
        "tails": ids("tails", graph.edge_ends[0]),
        "heads": ids("heads", graph.edge_ends[1]),
        "coords": optional(graph.coords, lambda xy: writer.add("coords", xy)),
        "shapes": optional(graph._bends, shapes),
        "heights": optional(graph.height_profile, heights),
        "zones": ids("zones", graph._topology.zones),
        "zone_nodes": optional(graph._zone_nodes, dict),
        "local_edges": ids("local_edges", graph.local_edges),
        "closed_nodes": ids("closed_nodes", sorted(graph._closed_nodes)),
        "closed_edges": ids("closed_edges", np.unique(graph._closed_edges)),
        "banned_turns": sequences("banned_turns", graph._topology.turns - graph._table_bans),
        "table_bans": sequences("table_bans", graph._table_bans),
        **{name: tables[id(getattr(graph, field))] for name, field in _TABLES.items()},
        "hierarchy": store_hierarchy(writer, graph),
    }


def restore(reader: Reader, stored: Entries) -> Graph:
    labels, costs = _labels(reader, stored["labels"]), reader.array(stored["costs"], np.float64, (None,))
    nodes, edges = len(labels), len(costs)
    check_graph_size(nodes, edges)
    require(all(isinstance(stored[name], bool) for name in ("directed", "streets", "geographic")), "a flag")
    ends = reader.ids(stored["tails"], nodes, (edges,)), reader.ids(stored["heads"], nodes, (edges,))
    zones, closed_nodes = (_ascending(reader, stored[name], nodes) for name in ("zones", "closed_nodes"))
    local, closed_edges = (_ascending(reader, stored[name], edges) for name in ("local_edges", "closed_edges"))
    own_bans, table_bans = (_bans(reader, stored[name], *ends) for name in ("banned_turns", "table_bans"))
    tables = {field: stored[name] and _table(reader, stored[name], *ends) for name, field in _TABLES.items()}
    require(all(isinstance(table, TurnTable | None) for table in tables.values()), "a table of turns")
    require(stored["directed"] or not (own_bans or table_bans or any(tables.values())), "directed")
    fields = restore_common(reader, stored, costs) | _ground(reader, stored, nodes, edges) | tables
    fields |= {
        "_labels": labels,
        "_topology": topology_of(nodes, *ends, stored["directed"], zones, own_bans | table_bans, local),
        "_table_bans": table_bans,
        "_closed_nodes": frozenset(closed_nodes.tolist()),
        "_closed_edges": closed_edges.astype(np.int64),
        "_zone_nodes": optional(stored["zone_nodes"], _zone_nodes),
    }
    return assembled(Graph, fields | restore_hierarchy(reader, stored["hierarchy"]))


def _labels(reader: Reader, stored: Any) -> Labels:
    values = restore_column(reader, stored, (None,))
    require(values.dtype in (np.int64, object), "labels")
    if values.dtype == object:
        require(len(set(values.tolist())) == len(values), "labels")
    else:
        require(np.all(values[1:] > values[:-1]) or np.diff(np.sort(values)).all(), "labels")
    return Labels(values)


def _zone_nodes(stored: Any) -> dict[str, list[str]]:
    require(all(isinstance(nodes, list) and set(map(type, nodes)) == {str} for nodes in stored.values()), "zone_nodes")
    return dict(stored)


def _ascending(reader: Reader, name: str, count: int) -> Ids:
    ids = reader.ids(name, count)
    require(np.all(ids[1:] > ids[:-1]), name)
    return ids


def _offsets(reader: Reader, name: str, total: int, *, least: int, lists: int | None = None) -> Array:
    """Of lists that have `least` entries or more each, and `total` in all."""
    offsets = reader.array(name, np.int64, (None if lists is None else lists + 1,))
    require(is_within(offsets, 0, total) and offsets[0] == 0 and offsets[-1] == total, name)
    require(np.all(np.diff(offsets) >= least), name)
    return offsets


def _bans(reader: Reader, stored: Entries, tails: Ids, heads: Ids) -> frozenset[Edges]:
    edges = reader.ids(stored["edges"], len(tails))
    offsets = _offsets(reader, stored["offsets"], len(edges), least=2)
    is_joined = heads[edges[:-1]] == tails[edges[1:]]
    is_joined[offsets[1:-1] - 1] = True
    require(is_joined.all(), stored["edges"])
    listed = edges.tolist()
    return frozenset(tuple(listed[begin:end]) for begin, end in pairwise(offsets.tolist()))


def _table(reader: Reader, stored: Entries, tails: Ids, heads: Ids) -> TurnTable:
    firsts, seconds = reader.ids(stored["turns"], len(tails), (None, 2)).T
    keys, costs = (
        firsts.astype(np.int64) * len(tails) + seconds,
        reader.array(stored["costs"], np.float64, firsts.shape),
    )
    require(len(keys) and np.all(keys[1:] > keys[:-1]) and np.all(heads[firsts] == tails[seconds]), stored["turns"])
    require(is_within(costs, 0, 1e300), stored["costs"])
    return TurnTable(keys, costs)


def _ground(reader: Reader, stored: Entries, nodes: int, edges: int) -> Fields:
    def points(name: str, count: int | None) -> Array:
        return reader.array(name, np.float64, (count, 2))

    def coordinates(name: str) -> Coordinates:
        xy, geographic = points(name, nodes), stored["geographic"]
        require(is_within(xy, -360, 360) if geographic else is_within(xy, -FARTHEST, FARTHEST), name)
        require(not geographic or is_within(xy[:, 1], -90, 90), name)
        return Coordinates(xy, geographic)

    def bends(shapes: Entries) -> Lines:
        require(np.isfinite(xy := points(shapes["xy"], None)).all(), shapes["xy"])
        return Lines(_offsets(reader, shapes["offsets"], len(xy), least=0, lists=edges), xy)

    def profile(names: Entries) -> HeightProfile:
        count = len(reader.array(names["positions"]))
        lengths = zip(_PROFILE.items(), (count, count, nodes, edges, edges), strict=True)
        arrays = {field: reader.array(names[name], np.float64, (length,)) for (field, name), length in lengths}
        require(count >= 2 * edges and is_within(arrays["places"], 0, 2 * edges), names["positions"])
        return HeightProfile(**arrays)

    needs_coords = stored["streets"] or stored["geographic"] or stored["crs"] or stored["heights"] or stored["shapes"]
    require(stored["coords"] is not None or not needs_coords, "coords")
    require(edges or not stored["streets"], "streets")
    return {
        "_coordinates": optional(stored["coords"], coordinates),
        "_bends": optional(stored["shapes"], bends),
        "height_profile": optional(stored["heights"], profile),
        "_is_streets": stored["streets"],
    }
