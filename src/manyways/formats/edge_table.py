"""Tables with a row for each edge (CSV, TSV, Parquet), GMNS's link.csv among them."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from manyways.arrays import Array, Floats
from manyways.formats.cells import is_text, matching
from manyways.formats.features import lines_of
from manyways.formats.files import FilePath, blaming, file_error, find_beside, plain_name
from manyways.formats.links import costs_each_way, directions, linked_graph, stretches
from manyways.formats.node_table import has_positions, read_node_table
from manyways.formats.nodes import find_coords, spans_a_region
from manyways.formats.table import Table, read_table
from manyways.formats.zone_ids import with_zone_ids
from manyways.spaces.columns import find_column, find_ends, unit_in, usual_columns
from manyways.spaces.graph import Graph
from manyways.spaces.labels import Labels
from manyways.spaces.projection import WGS84, as_crs, is_geographic
from manyways.spaces.shapes import Lines


def read_edge_table(
    path: Path,
    *,
    tail: str | None = None,
    head: str | None = None,
    cost: str | None = None,
    directed: bool | str | None = None,
    coords: FilePath | Literal[False] | None = None,
    geographic: bool | None = None,
    crs: Any = None,
) -> Graph:
    table = read_table(path)
    with blaming(path):
        end_names = find_ends(table.names, tail, head)
    if not len(table):
        raise file_error(path, "The table has a header, but no edges.")
    tails, heads = table.labels(*end_names)
    others = [name for name in table.names if name not in end_names]
    unweighted = cost is None and not usual_columns(others, "cost") and not any(_has_figures(table, n) for n in others)
    if unweighted and tail is None and table.delimiter and any(name in tails or name in heads for name in end_names):
        raise file_error(path, "The first row could be an edge or the header. Add a header, or give tail=.")
    cost_name, back = None, None
    unit: str | None
    if unweighted or (cost == "steps" and cost not in others):
        costs, unit = np.ones(len(table)), "steps"
    else:
        with blaming(path):
            cost_name = find_column(others, "cost", cost)
        (costs, back), unit = costs_each_way(table, cost_name, directed), unit_in(cost_name)
    attrs = {name: costs if name == cost_name else table.values(name) for name in others}

    located: dict[str, Any] = {}
    shapes, unused = None, 0
    if coords_path := _find_node_table(path, coords, geographic, crs):
        nodes = Labels.found_in(tails, heads)
        located, unused = _locate(path, coords_path, nodes.values, geographic, crs)
        for name in usual_columns(others, "geometry")[:1]:
            shapes = _bends(table, name, *(located["coords"][nodes.find_all(end)] for end in (tails, heads)))
            if shapes is not None:
                del attrs[name]
    ways = directions(table, directed, usually=not _is_gephi_undirected(table))
    graph = linked_graph(table, (tails, heads), (costs, back), ways, attrs, shapes, **located)
    return with_zone_ids(graph, path, coords_path).described(unit=unit, left_out={"nodes without an edge": unused})


def _has_figures(table: Table, name: str) -> bool:
    return bool(matching(table.text(name), r"^\W*\d").any())


def _is_gephi_undirected(table: Table) -> bool:
    return any(matching(table.text(name), "(?i)^undirected$").all() for name in table.names if name.lower() == "type")


def _find_node_table(
    path: Path, given: FilePath | Literal[False] | None, geographic: bool | None, crs: Any
) -> Path | None:
    """`link.csv` has `node.csv`, `roads_edges.csv` has `roads_nodes.csv`, and so on."""
    if given is False:
        return None
    name = plain_name(path)
    parts = re.fullmatch(r"(.*)(?<![a-z])(?:links?|edges?|arcs?|net)(?![a-z])(.*)", name.stem)
    usual = [f"{parts[1]}{word}{parts[2]}{name.suffix}" for word in ("node", "nodes")] if parts else []
    found = find_coords(path, given, geographic, *usual)
    if found is None and crs is not None:
        raise file_error(path, "crs= needs coordinates, but none lie beside this file. Name them with coords=.")
    asked = given is not None or geographic or crs is not None
    return found if found and (asked or has_positions(found)) else None


def _locate(
    path: Path, coords_path: Path, nodes: Array, geographic: bool | None, crs: Any
) -> tuple[dict[str, Any], int]:
    """`Graph`'s arguments that place the nodes, and how many others the node table has."""
    with blaming(path):
        crs = None if crs is None else as_crs(crs)
    listed = read_node_table(coords_path, projected=geographic is False or bool(crs and not is_geographic(crs)))
    xy = listed.positions_of(nodes)
    if crs is None:
        crs = listed.crs or _gmns_crs(path) or (WGS84 if spans_a_region(xy) else None)
        if geographic is not None and geographic != bool(crs and is_geographic(crs)):
            crs = WGS84 if geographic else None
    return {"nodes": nodes, "coords": xy, "crs": crs}, len(listed.xy) - len(nodes)


def _gmns_crs(path: Path) -> str | None:
    config_path = find_beside(path, "config.csv") if plain_name(path).stem == "link" else None
    if config_path is None:
        return None
    config = read_table(config_path)
    stated = [text for name in config.names if name.lower() == "crs" for text in config.text(name).to_pylist() if text]
    with blaming(config_path):
        return as_crs(int(stated[0]) if stated[0].isdecimal() else stated[0]) if stated else None


def _bends(table: Table, name: str, tail_xy: Floats, head_xy: Floats) -> Lines | None:
    """From a column of WKT or WKB lines, each turned to start at the end that is nearer its tail."""
    column = table.columns[name]
    if not (matching(table.text(name), r"(?i)^(multi)?linestring").any() or "binary" in str(column.type)):
        return None
    import shapely

    given = table.values(name)
    geometries = (shapely.from_wkt if is_text(column) else shapely.from_wkb)(given, on_invalid="ignore")
    table.require(~shapely.is_missing(geometries) | ~given.astype(np.bool_), name, "is {}, not a line in WKT or WKB.")
    offsets, xy = lines_of(geometries)
    if not len(xy):
        return None
    first = xy.take(offsets[:-1], axis=0, mode="clip")
    backward = np.linalg.norm(first - head_xy, axis=1) < np.linalg.norm(first - tail_xy, axis=1)
    return stretches(xy, offsets[:-1] + 1, offsets[1:] - 1, backward)
