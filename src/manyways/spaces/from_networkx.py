"""A NetworkX graph, as arguments for `Graph`. NetworkX itself is not imported."""

from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from manyways.arrays import Array
from manyways.errors import InputError


def networkx_arguments(graph: Any, cost: str | None) -> dict[str, Any]:
    if not hasattr(graph, "is_multigraph"):
        raise InputError(f"from_networkx needs a NetworkX graph, not a {type(graph).__name__}.")
    edges = list(iter(graph.edges(data=True)))  # without iter, list would walk the view twice for its length
    records = [edge[2] for edge in edges]
    attrs = {name: _column(records, name) for name in dict.fromkeys(chain.from_iterable(records))}
    numeric = any(column.dtype.kind in "iuf" for column in attrs.values())
    if cost is None or not edges or (cost == "weight" and cost not in attrs and not numeric):
        costs = np.ones(len(edges))
    else:
        for tail, head, record in edges:
            if cost not in record:
                raise InputError(
                    f"The edge from {tail!r} to {head!r} has no attribute {cost!r}. It has: "
                    f"{', '.join(map(repr, record)) or 'none'}. Name one with cost=, or give cost=None for 1 each."
                )
        costs = attrs[cost]
    return {
        "tails": [edge[0] for edge in edges],
        "heads": [edge[1] for edge in edges],
        "costs": costs,
        "directed": graph.is_directed(),
        "nodes": list(graph),
        "coords": _networkx_coords(graph),
        "geographic": str(graph.graph.get("crs", "")).lower() == "epsg:4326",
        "attrs": attrs,
    }


def _column(records: list[dict[str, Any]], name: str) -> Array:
    """Numbers, with NaN where they are missing; anything else as objects, with None."""
    values = [record.get(name) for record in records]
    kinds = set(map(type, values))
    if all(issubclass(kind, Real | np.bool_ | None) for kind in kinds):
        return np.array(values, dtype=np.float64 if type(None) in kinds else None)
    return np.fromiter(values, dtype=object, count=len(values))


def _networkx_coords(graph: Any) -> Array | None:
    """Positions, if every node has a usable one: they are an extra, so lacking them is no error."""
    try:
        xy = np.array(
            [node["pos"] if "pos" in node else (node["x"], node["y"]) for _, node in graph.nodes(data=True)],
            dtype=np.float64,
        )
    except (KeyError, TypeError, ValueError):
        return None
    return xy if xy.shape[1:] == (2,) and np.isfinite(xy).all() else None
