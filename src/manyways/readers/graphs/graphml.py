"""GraphML, as NetworkX and others write it, and as OSMnx does: with every value a string."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.projection import WGS84
from manyways.geo.shapes import Lines
from manyways.readers.files import file_error, unexpected
from manyways.readers.from_networkx import as_column, osmnx_crs
from manyways.readers.graphs.graphml_file import GraphML, Table
from manyways.readers.nodes import bends_of, in_steps
from manyways.readers.tables.columns import OSMNX_UNITS
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.labels import composed

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")  # only what prints back the same: 007 stays text
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+(e[-+]?[0-9]+)?|[1-9]e[-+][0-9]+|nan|inf")
_LINE_STRING = re.compile(r"\s*LINESTRING\s*(?:Z\s*)?\((.*)\)\s*", re.DOTALL)
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_ALWAYS_TEXT = ("name", "ref")
_POSITIONS = (("x", "y"), ("lon", "lat"), ("longitude", "latitude"), ("Longitude", "Latitude"))


def read_graphml(path: Path, *, cost: str | None = None, crs: Any = None) -> Graph:
    """Edge ids follow the file's order. Labels are whole numbers if every node's id is one, and text otherwise.

    Args:
        cost: An edge attribute, or "steps"; by default `length`, or else `weight`.
        crs: The reference system of the nodes' `x` and `y`, in place of the file's own.
    """
    file = GraphML(path)
    if not file.node_ids:
        raise InputError("It has no nodes.")
    position = _node_rows(path, file)
    edges = file.edges
    tails, heads = (
        np.array(_converted(path, edges, ids, lambda node: position[composed(node)], "the id of a <node>"), np.int64)
        for ids in (file.sources, file.targets)
    )
    from_osmnx = "osmid" in edges.kinds and all(kinds == {"string"} for kinds in edges.kinds.values())
    xy, in_degrees = _positions(path, file.nodes)
    if xy is None and crs is not None:
        raise InputError("crs= needs coordinates, but not every node has x and y, or lon and lat. Leave it out.")
    lines = None if xy is None else _lines(path, edges)
    attrs = {name: _column(path, edges, name) for name in edges.kinds if name != "geometry" or lines is None}
    cost = _default_cost(attrs, from_osmnx) if cost is None else cost
    steps = cost == "steps" and cost not in attrs
    costs = np.ones(len(tails)) if cost is None or steps else _costs(path, edges, cost)

    directed = any(file.directed) if file.directed else file.directed_by_default
    if directed and not all(file.directed):  # in a mixed graph, undirected edges get their way back at the end
        back = np.flatnonzero(np.logical_not(file.directed))
        rows = np.r_[np.arange(len(tails)), back]
        tails, heads = np.r_[tails, heads[back]], np.r_[heads, tails[back]]
        costs, attrs = costs[rows], {name: column[rows] for name, column in attrs.items()}
        lines = lines and [lines[row] for row in rows]

    whole = all(map(_WHOLE.fullmatch, file.node_ids))
    nodes = np.array(list(map(int, file.node_ids))) if whole else np.array(list(position), object)
    if crs is None and xy is not None:
        crs = WGS84 if in_degrees else osmnx_crs(file.graph.column("crs")[0] if file.graph.lines else None)
    shapes = bends_of(Lines.of(lines), xy[tails], xy[heads]) if xy is not None and lines else None
    graph = Graph(
        nodes[tails],
        nodes[heads],
        costs,
        directed=directed,
        nodes=nodes,
        coords=xy,
        crs=crs,
        attrs=attrs,
        shapes=shapes,
        streets=xy is not None and "osmid" in edges.kinds,
    )
    units = OSMNX_UNITS if from_osmnx else {}
    graph = graph.with_attr_units(units.get)
    return in_steps(graph) if steps else graph.described(unit=units.get(cost or ""))


def _node_rows(path: Path, file: GraphML) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, node in enumerate(map(composed, file.node_ids)):
        if rows.setdefault(node, row) != row:
            raise file_error(path, f"The node {node!r} is declared a second time.", file.nodes.lines[row])
    return rows


def _converted(path: Path, table: Table, texts: list[Any], convert: Callable[[str], Any], expected: str) -> list[Any]:
    """Each distinct text is converted once, and `None` stays."""
    values = dict.fromkeys(texts)
    for text in values:
        try:
            values[text] = None if text is None else convert(text)
        except (KeyError, ValueError):
            raise unexpected(path, table.lines[texts.index(text)], expected, text) from None
    return [values[text] for text in texts]


def _column(path: Path, table: Table, name: str) -> Array:
    texts, kinds = table.column(name), table.kinds[name]
    if "string" in kinds:
        distinct = {text: _list_or_text(text) for text in set(texts) if text is not None}
        plain = {text: _plain_value(text) for text, value in distinct.items() if value is text}
        if name not in _ALWAYS_TEXT and None not in plain.values():
            distinct |= plain
        return as_column([None if text is None else distinct[text] for text in texts])
    convert = _truth if kinds == {"boolean"} else _number
    filled = [text.strip() or None if text else None for text in texts]
    return as_column(_converted(path, table, filled, convert, f"a value of type {min(kinds)} for {name!r}"))


def _truth(text: str) -> bool:
    return _TRUTH[text.lower()]


def _number(text: str) -> float:
    return int(text) if _WHOLE.fullmatch(text) else float(_TRUTH.get(text.lower(), text))


def _plain_value(text: str) -> float | None:
    """The number or truth value that Python would print as this text."""
    if text in ("True", "False"):
        return _truth(text)
    return _number(text) if _WHOLE.fullmatch(text) or _DECIMAL.fullmatch(text) else None


def _list_or_text(text: str) -> Any:
    """OSMnx lists the values of the ways that it merged into one edge."""
    if text.startswith("[") and text.endswith("]"):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            return tuple(ast.literal_eval(text))
    return text


def _default_cost(attrs: dict[str, Array], from_osmnx: bool) -> str | None:
    usual: list[str] = [name for name in ("length", "weight") if name in attrs]
    if len(usual) == 1 or (usual and from_osmnx):
        return usual[0]
    if choices := usual or [name for name, column in attrs.items() if column.dtype.kind in "iuf"]:
        raise InputError(f"The cost could be {' or '.join(map(repr, choices))}. Choose it with cost=.")
    return None


def _costs(path: Path, edges: Table, cost: str) -> Floats:
    if not isinstance(cost, str) or cost not in edges.kinds:
        known = ", ".join(map(repr, edges.kinds)) or "none"
        raise file_error(path, f"No edge has the attribute {cost!r}. Name one with cost=. They have: {known}.")
    texts = edges.column(cost)
    if None in texts:
        problem = f"This edge has no {cost!r}. Give it one, or choose another attribute with cost=."
        raise file_error(path, problem, edges.lines[texts.index(None)])
    return np.array(_converted(path, edges, texts, _cost, f"a number of 0 or more for {cost!r}"), np.float64)


def _cost(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError
    return float(text)


def _positions(path: Path, nodes: Table) -> tuple[Floats | None, bool]:
    """The coordinates, if every node has them, and whether their names say that they are degrees."""
    for names in _POSITIONS:
        columns = [nodes.column(name) for name in names]
        if not any(None in texts for texts in columns):
            xy = [_converted(path, nodes, texts, float, f"a number for {' and '.join(names)}") for texts in columns]
            return np.column_stack(xy), names != ("x", "y")
    return None, False


def _lines(path: Path, edges: Table) -> list[Floats] | None:
    texts = edges.column("geometry")
    if not any(text and "LINESTRING" in text for text in texts):
        return None
    lines = _converted(path, edges, texts, _points, "a LINESTRING for 'geometry'")
    return [np.empty((0, 2)) if line is None else line for line in lines]


def _points(text: str) -> Floats | None:
    if text.strip() in ("", "nan", "None", "LINESTRING EMPTY"):
        return None
    if not (found := _LINE_STRING.fullmatch(text)):
        raise ValueError
    points = np.array([point.split()[:2] for point in found[1].split(",")], np.float64)
    if points.shape[1] != 2 or not np.isfinite(points).all():
        raise ValueError
    return points
