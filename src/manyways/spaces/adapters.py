"""The graphs that users already have, as arguments for `Graph`. No other graph library is imported."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from manyways import checks
from manyways.arrays import Array
from manyways.errors import InputError
from manyways.spaces.labels import as_labels

Arguments = dict[str, Any]

_USUAL_NAMES = {
    "tail": "tail source src from u a fromnode fromnodeid fromid initnode startnode origin",
    "head": "head target dst to v b tonode tonodeid toid termnode endnode destination",
    "cost": "cost weight length distance time traveltime freeflowtime",
}


def networkx_arguments(graph: Any, cost: str | None) -> Arguments:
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


def scipy_arguments(matrix: Any, nodes: Iterable[Hashable] | None) -> Arguments:
    if not hasattr(matrix, "tocoo"):
        raise InputError(
            f"from_scipy needs a SciPy sparse matrix, not a {type(matrix).__name__}. For a dense one in which "
            "0 means no edge, pass scipy.sparse.csr_array(matrix)."
        )
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"from_scipy needs a square matrix, not one of shape {matrix.shape}.")
    labels = as_labels("nodes", range(matrix.shape[0]) if nodes is None else nodes)
    if len(labels) != matrix.shape[0]:
        raise InputError(f"nodes has {len(labels):,} labels, but the matrix has {matrix.shape[0]:,} rows.")
    entries = matrix.tocoo()
    return {"tails": labels[entries.row], "heads": labels[entries.col], "costs": entries.data, "nodes": labels}


def frame_arguments(frame: Any, tail: str | None, head: str | None, cost: str | None) -> Arguments:
    names = frame if isinstance(frame, Mapping) else getattr(frame, "column_names", getattr(frame, "columns", None))
    if names is None:
        raise InputError(f"from_frame needs a table with named columns, not a {type(frame).__name__}.")
    names = list(names)
    tail, head = find_column(names, "tail", tail), find_column(names, "head", head)
    attrs = {name: frame[name] for name in names if name not in (tail, head)}
    for name in (tail, head):
        _refuse_gaps(name, frame[name])
    costs = frame[find_column(list(attrs), "cost", cost)] if attrs or cost else np.ones(len(frame[tail]))
    return {"tails": frame[tail], "heads": frame[head], "costs": costs, "attrs": attrs}


def find_column(names: list[Any], role: str, given: str | None) -> Any:
    """The column that the user named, else the only one with a usual name for its role."""
    if given is None:
        usual = _USUAL_NAMES[role].split()
        found = [name for name in names if re.sub(r"[\W_]", "", str(name)).lower() in usual]
        found = [name for name in found if str(name).lower() == role] or found
    else:
        found = [name for name in names if name == given]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"The {role} could be any of {', '.join(map(repr, found))}. Choose one with {role}=.")
    problem = f"No column looks like the {role}" if given is None else f"There is no column {given!r}"
    raise InputError(f"{problem}. Name one with {role}=. The columns are: {', '.join(map(repr, names))}.")


def _refuse_gaps(name: str, column: Any) -> None:
    values = np.asarray(column.isna()) if hasattr(column, "isna") else None
    if values is None:
        labels = as_labels(name, column)
        values = np.array([label is None for label in labels] if labels.dtype == object else [])
    if values.any():
        raise InputError(f"Column {name!r} is empty in row {values.argmax()}. Drop or fill such rows.")


def explored_arguments(start: Hashable, successors: Callable[[Any], Any], limit: int) -> Arguments:
    limit = checks.whole_number("limit", limit, least=1)
    states: list[Hashable] = []
    seen: set[Hashable] = set()

    def visit(state: Hashable) -> None:
        try:
            if state in seen:
                return
            seen.add(state)
        except TypeError:
            raise InputError(f"States must be hashable, as tuples are, but {state!r} is not.") from None
        states.append(state)
        if len(states) > limit:
            raise InputError(f"More than limit={limit:,} states can be reached. Raise it, or bound the states.")

    visit(start)
    tails, heads, costs = [], [], []
    for state in states:  # grows as it is walked
        following = successors(state)
        if not isinstance(following, Iterable):
            raise InputError(f"successors({state!r}) returned {following!r}, not a list or mapping of states.")
        for successor in following:
            visit(successor)
            tails.append(state)
            heads.append(successor)
            costs.append(following[successor] if isinstance(following, Mapping) else 1.0)
    return {"tails": tails, "heads": heads, "costs": costs, "nodes": states}
