"""OpenStreetMap's tags as edges' attributes, in which OSMnx may list several values, and tables may leave blanks."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from manyways.core.arrays import Array, Flags

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph

PATHS = frozenset(("path", "footway", "steps", "bridleway", "cycleway", "corridor", "platform", "elevator"))
_NO = ("", "no", "false", "f", "n", "0")


def tag_texts(graph: "Graph", key: str, edges: Array) -> Array:
    """On each of these edges; "" where there is none, and the first of several."""
    if key not in graph.attrs:
        return np.full(len(edges), "", object)
    values = graph.attrs[key][edges].tolist()
    return np.array([value if type(value) is str else _text(value) for value in values], object)


def _text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return _text(value[0]) if value else ""
    return "" if value is None or value != value else f"{value:.16g}" if isinstance(value, float) else str(value)


def has_tag(graph: "Graph", key: str, values: Collection[str], edges: Array) -> Flags:
    return np.array([text.lower() in values for text in tag_texts(graph, key, edges).tolist()], np.bool_)


def is_tagged(graph: "Graph", key: str, edges: Array) -> Flags:
    """With anything but a no."""
    return ~has_tag(graph, key, _NO, edges)
