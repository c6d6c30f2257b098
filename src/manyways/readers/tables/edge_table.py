"""Tables with a row for each edge (CSV, TSV, Parquet), GMNS's link.csv among them."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.projection import as_crs, is_geographic, transformed
from manyways.geo.shapes import Lines
from manyways.readers.degrees import asked_crs, fits_degrees, judged_crs, overruled_crs
from manyways.readers.files import FilePath, find_beside, naming_file, plain_name
from manyways.readers.nodes import bends_of, find_coords, first_vertices, lines_of
from manyways.readers.tables.cells import matching
from manyways.readers.tables.columns import Columns, column_pairs, find_ends, usual_columns
from manyways.readers.tables.geometry_column import GeometryColumn, find_geometry
from manyways.readers.tables.links import column_units, cost_column, link_arguments
from manyways.readers.tables.node_table import has_positions, read_node_table, with_zone_ids
from manyways.readers.tables.one_way import BOTH, FORWARD, one_way_columns
from manyways.readers.tables.table import Table, read_table
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.labels import Labels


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
    tolerance: float | None = None,
) -> Graph:
    crs = asked_crs(geographic, crs)
    asked = geographic is not None or crs is not None
    if coords is False and asked:
        raise InputError("geographic= and crs= describe coordinates, but coords=False reads none.")
    table = read_table(path)
    if not len(table):
        raise InputError("The table has a header, but no edges.")
    geometry = None if coords is False else find_geometry(table, "LineString")
    if geometry and (tail, head, coords) == (None, None, None) and _is_layer(geometry, cost, tolerance):
        from manyways.readers.lines.line_layer import layer_graph  # needs another extra

        return layer_graph(geometry.features("LineString"), geographic, crs, cost, directed, tolerance)
    if tolerance is not None:
        raise InputError("tolerance= joins lines: it needs a column of them, and no tail=, head= or coords=.")

    end_names = find_ends(table.names, tail, head)
    tails, heads = table.labels(*end_names)
    columns = table.as_columns(without=end_names)
    unweighted = cost is None and not _may_have_costs(table, columns.names, geometry)
    if unweighted and tail is None and table.delimiter and any(name in tails or name in heads for name in end_names):
        raise InputError("The first row could be an edge or the header. Add a header, or give tail=.")
    cost = None if unweighted else cost_column(columns, cost)

    located: dict[str, Any] = {}
    unused = 0
    drawn = bool(geometry and (geometry.declared or asked))
    coords_path = _find_node_table(path, coords, needed=asked and not drawn)
    if coords_path or drawn:
        located, unused = _locate(path, columns, (tails, heads), coords_path, geometry, geographic, crs)
    shapes = located.pop("shapes", None)
    kept = [name for name in columns.names if shapes is None or not geometry or name != geometry.name]
    attrs = {name: (columns.numbers if name == cost else columns.values)(name) for name in kept}
    usually = BOTH if _is_gephi_undirected(table) else FORWARD
    links = link_arguments(columns, (tails, heads), cost, directed, attrs, shapes, usually=usually)
    unit_of = column_units(columns)
    graph = Graph(**links, **located).with_attr_units(unit_of)
    return with_zone_ids(graph, path, coords_path).described(
        unit=unit_of(cost), left_out={"nodes without an edge": unused}
    )


def _is_layer(geometry: GeometryColumn, cost: str | None, tolerance: float | None) -> bool:
    """Whether the lines are to be joined, or to be measured for want of a column of costs."""
    names = geometry.table.names
    if tolerance is not None or not usual_columns(names, "tail") or not usual_columns(names, "head"):
        return True
    return geometry.declared and cost in (None, "length") and not usual_columns([*names, *column_pairs(names)], "cost")


def _may_have_costs(table: Table, names: list[str], geometry: GeometryColumn | None) -> bool:
    others = set(names) - {*one_way_columns(names), geometry and geometry.name}
    return bool(usual_columns(names, "cost")) or any(matching(table.text(name), r"^\W*\d").any() for name in others)


def _is_gephi_undirected(table: Table) -> bool:
    return any(matching(table.text(name), "(?i)^undirected$").all() for name in table.names if name.lower() == "type")


def _find_node_table(path: Path, given: FilePath | Literal[False] | None, *, needed: bool) -> Path | None:
    """`link.csv` has `node.csv`, `roads_edges.csv` has `roads_nodes.csv`, and so on."""
    if given is False:
        return None
    name = plain_name(path)
    parts = re.fullmatch(r"(.*)(?<![a-z])(links?|edges?|arcs?|net)(?![a-z])(.*)", name.stem)
    words = ("nodes", "node") if parts and parts[2].endswith("s") else ("node", "nodes")
    usual = [f"{parts[1]}{word}{parts[3]}{name.suffix}" for word in words] if parts else []
    found = find_coords(path, given, None, *usual)
    if found is None and needed:
        raise InputError("geographic= or crs= needs coordinates, but none lie beside the file. Name them with coords=.")
    return found if found and (given is not None or needed or has_positions(found)) else None


def _locate(
    path: Path,
    columns: Columns,
    ends: tuple[Array, Array],
    coords_path: Path | None,
    geometry: GeometryColumn | None,
    geographic: bool | None,
    crs: str | None,
) -> tuple[dict[str, Any], int]:
    """`Graph`'s arguments that place the nodes and shape the edges, and how many other nodes the node table has."""
    nodes, unused = Labels.found_in(*ends), 0
    lines = geometry and lines_of(geometry.geometries())
    stated = geometry.crs if geometry else None
    if coords_path is None:
        xy = _ends_of_lines(lines, *ends) if lines else None
        if xy is None and (geographic is not None or crs):
            raise InputError("The lines do not show where every node is. Name a node table with coords=.")
        if xy is None:
            return {}, 0
    else:
        wanted = crs or stated
        listed = read_node_table(
            coords_path, projected=geographic is False or bool(wanted and not is_geographic(wanted))
        )
        xy, unused = listed.positions_of(nodes.values), len(listed.xy) - len(nodes)
        if listed.crs and wanted and (not crs or (is_geographic(listed.crs) and fits_degrees(xy))):
            xy = transformed(xy, listed.crs, wanted)
        stated = stated or listed.crs
    crs = crs or overruled_crs(stated or _gmns_crs(path), geographic)
    undecided = crs is None and geographic is None and fits_degrees(xy)
    shapes = None
    if lines or undecided:
        tail_xy, head_xy = (xy.take(nodes.find_all(end), axis=0) for end in ends)
        if undecided:
            lengths = [columns.values(name) for name in usual_columns(columns.names, "length")]
            crs = judged_crs(coords_path or path, xy, tail_xy, head_xy, lengths)
        if lines and len(lines.xy):
            _check_lines_are_near(lines, tail_xy, head_xy)
            shapes = bends_of(lines, tail_xy, head_xy, drop_ends=True)
    return {"nodes": nodes.values, "coords": xy, "crs": crs, "shapes": shapes}, unused


def _gmns_crs(path: Path) -> str | None:
    config_path = find_beside(path, "config.csv") if plain_name(path).stem == "link" else None
    if config_path is None:
        return None
    config = read_table(config_path)
    stated = [text for name in config.names if name.lower() == "crs" for text in config.text(name).to_pylist() if text]
    with naming_file(config_path):
        return as_crs(int(stated[0]) if stated[0].isdecimal() else stated[0]) if stated else None


def _ends_of_lines(lines: Lines, tails: Array, heads: Array) -> Floats | None:
    """The position of each node, if every row has a line, and they agree."""
    first, last = lines.offsets[:-1], lines.offsets[1:] - 1
    if np.any(last <= first):
        return None
    nodes, vertices = first_vertices(tails, heads, first, last)
    xy = lines.xy[vertices]
    gaps = np.r_[xy[nodes.find_all(tails)] - lines.xy[first], xy[nodes.find_all(heads)] - lines.xy[last]]
    return xy if np.abs(gaps).max() <= np.median(np.hypot(*(lines.xy[first] - lines.xy[last]).T)) / 4 else None


def _check_lines_are_near(lines: Lines, tail_xy: Floats, head_xy: Floats) -> None:
    drawn = np.diff(lines.offsets) > 0
    first = lines.xy[lines.offsets[:-1][drawn]]
    gaps = np.minimum(*(np.linalg.norm(first - end[drawn], axis=1) for end in (tail_xy, head_xy)))
    if np.median(gaps) > np.ptp(np.r_[tail_xy, head_xy], axis=0).max() > 0:
        advice = "Name the lines' reference system with crs=, or give coords=False to do without both."
        raise InputError(f"The lines are in other coordinates than the nodes. {advice}")
