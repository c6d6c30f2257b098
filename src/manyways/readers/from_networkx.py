"""A NetworkX graph, as arguments for `Graph`. NetworkX itself is not imported."""

import re
from itertools import chain, compress, count, repeat
from numbers import Real
from operator import is_
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.errors import InputError
from manyways.geo.projection import WGS84
from manyways.geo.shapes import Lines
from manyways.readers.nodes import bends_of, lines_of
from manyways.spaces.graph.labels import as_labels

_OLD_EPSG = re.compile(r"(?:\+init=|\{'init': ')(epsg:\d+).*", re.IGNORECASE)
_PLAIN_DEGREES = {"+proj=longlat", "+ellps=WGS84", "+datum=WGS84", "+no_defs", "+type=crs"}


def networkx_arguments(graph: Any, cost: str | None, options: dict[str, Any]) -> dict[str, Any]:
    """With the user's `options` for `Graph`."""
    if "weight" in options or callable(cost):
        raise InputError("from_networkx takes the name of an edge attribute as cost=, such as cost='length'.")
    if not hasattr(graph, "is_multigraph"):
        raise InputError(f"from_networkx needs a NetworkX graph, not a {type(graph).__name__}.")
    nodes = as_labels("nodes", list(graph))
    tails, heads, records = _edges(graph)
    attrs = _columns(records)
    numeric = any(column.dtype.kind in "iuf" for column in attrs.values())
    if cost is None or not records or (cost == "weight" and cost not in attrs and not numeric):
        costs = np.ones(len(records))
    else:
        costs = attrs.get(cost, np.empty(0, object))
        if costs.dtype == object or np.isnan(costs).any():
            _refuse_missing(cost, nodes[tails], nodes[heads], records)
    xy = _coords(graph)
    shapes = None
    if xy is not None and "geometry" in attrs and (lines := _lines(attrs["geometry"])):
        shapes = bends_of(lines, xy[tails], xy[heads])
        del attrs["geometry"]
    return {
        "tails": nodes[tails],
        "heads": nodes[heads],
        "costs": costs,
        "directed": graph.is_directed(),
        "nodes": nodes,
        "coords": dict(zip(graph, xy, strict=True)) if "nodes" in options and xy is not None else xy,
        "crs": None if options.get("coords", xy) is None else osmnx_crs(graph.graph.get("crs")),
        "attrs": attrs,
        "shapes": shapes,
        "streets": options.get("coords", xy) is not None and "osmid" in attrs,  # as OSMnx's are
    } | options


def osmnx_crs(given: Any) -> Any:
    """A graph's `crs`, with the spellings of old versions of OSMnx brought up to date."""
    if given is None or not (text := str(given).strip()):
        return None
    if {"+proj=longlat", "+datum=WGS84"} <= set(text.split()) <= _PLAIN_DEGREES:
        return WGS84
    return old[1] if (old := _OLD_EPSG.fullmatch(text)) else given


def as_column(values: list[Any]) -> Array:
    """Numbers, with NaN where they are `None`; anything else as objects, with lists made tuples."""
    kinds = set(map(type, values))
    if all(issubclass(kind, Real | np.bool_ | None) for kind in kinds):
        return np.array(values, dtype=np.float64 if type(None) in kinds else None)
    column = np.fromiter(values, dtype=object, count=len(values))
    if list in kinds:
        for row in compress(count(), map(is_, map(type, values), repeat(list))):
            column[row] = tuple(values[row])
    return column


def _edges(graph: Any) -> tuple[Ints, Ints, list[Any]]:
    """The positions of the ends, and the attributes, in the order of `graph.edges` without its loop in Python."""
    # Nothing here makes an object for each node or edge, which would set the garbage collector walking the graph.
    adjacency = dict(graph.adjacency())
    position = dict(zip(graph, count())).__getitem__
    owners = np.fromiter(map(position, adjacency), np.int64, len(adjacency))
    neighbours = adjacency.values()
    tails = owners.repeat(list(map(len, neighbours)))
    heads = np.fromiter(map(position, chain.from_iterable(neighbours)), np.int64, len(tails))
    records = _values(neighbours)
    if not graph.is_directed():  # each edge is listed at both ends: take it from the one that comes first
        rank = np.argsort(owners)
        is_first = rank[tails] <= rank[heads]
        tails, heads, records = tails[is_first], heads[is_first], list(compress(records, is_first.tolist()))
    if graph.is_multigraph():
        parallel = np.fromiter(map(len, records), np.int64, len(records))
        tails, heads, records = tails.repeat(parallel), heads.repeat(parallel), _values(records)
    return tails, heads, records


def _values(mappings: Any) -> list[Any]:
    return list(chain.from_iterable(map(_kind_of(mappings).values, mappings)))


def _kind_of(mappings: Any) -> Any:
    """The class of a graph's mappings at one level, where all are alike. Views of graphs have their own."""
    return type(next(iter(mappings), {}))


def _columns(records: list[Any]) -> dict[str, Array]:
    get, names = _kind_of(records).get, dict.fromkeys(chain.from_iterable(records))
    return {name: as_column(list(map(get, records, repeat(name)))) for name in names}


def _refuse_missing(cost: str, tails: Array, heads: Array, records: list[Any]) -> None:
    for tail, head, record in zip(tails.tolist(), heads.tolist(), records, strict=True):
        if cost not in record:
            example = ", such as cost='length'" if "length" in record else ""
            raise InputError(
                f"The edge from {tail!r} to {head!r} has no attribute {cost!r}. It has: "
                f"{', '.join(map(repr, record)) or 'none'}. Name one with cost={example}, or give cost=None for 1 each."
            )


def _coords(graph: Any) -> Floats | None:
    """Positions, if every node has a usable one: they are an extra, so lacking them is no error."""
    try:
        xy = np.array(
            [node["pos"] if "pos" in node else (node["x"], node["y"]) for _, node in graph.nodes(data=True)],
            dtype=np.float64,
        )
    except (KeyError, TypeError, ValueError):
        return None
    return xy if xy.shape[1:] == (2,) and np.isfinite(xy).all() else None


def _lines(geometries: Array) -> Lines | None:
    """The points of Shapely's line strings, if the column holds nothing else."""
    if {kind.__name__ for kind in set(map(type, geometries.tolist()))} - {"NoneType"} != {"LineString"}:
        return None
    return lines_of(geometries)
