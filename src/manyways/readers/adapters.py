"""The graphs that users already have, as arguments for `Graph`. No other graph library is imported."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sized
from functools import cache
from typing import Any

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Flags
from manyways.core.checks import as_attrs, as_floats
from manyways.core.errors import InputError
from manyways.geo.shapes import Lines
from manyways.readers.tables.columns import Columns, column_names, find_ends
from manyways.readers.tables.links import column_units, cost_column, link_arguments
from manyways.readers.tables.one_way import one_way_columns
from manyways.spaces.graph.labels import as_labels

Arguments = dict[str, Any]


def scipy_arguments(matrix: Any, nodes: Iterable[Hashable] | None, directed: bool) -> Arguments:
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
    rows, cols, costs = entries.row, entries.col, entries.data
    if not directed:
        edges = np.column_stack([np.minimum(rows, cols), np.maximum(rows, cols), costs])
        kept = np.sort(np.unique(edges, axis=0, return_index=True)[1])
        rows, cols, costs = rows[kept], cols[kept], costs[kept]
    return {"tails": labels[rows], "heads": labels[cols], "costs": costs, "nodes": labels}


def frame_arguments(
    frame: Any, tail: str | None, head: str | None, cost: str | None, options: Arguments
) -> tuple[Arguments, str | None]:
    """With the user's `options` for `Graph`; and the unit of the costs."""
    names = column_names(frame)
    if names is None:
        raise InputError(f"from_frame needs a table with named columns, not a {type(frame).__name__}.")
    if {"u", "v"} <= set(getattr(getattr(frame, "index", None), "names", ())) - set(names):  # as OSMnx keeps them
        return frame_arguments(frame.reset_index(), tail, head, cost, options)
    tail, head = find_ends(names, tail, head)
    attrs = {name: frame[name] for name in names if name not in (tail, head)}
    for name in (tail, head):
        _refuse_gaps(name, frame[name])
    tails, heads = as_labels("tails", frame[tail]), as_labels("heads", frame[head])
    if any(not isinstance(column, Sized) or len(column) != len(tails) for column in (heads, *attrs.values())):
        raise InputError("The columns of the table must be lists of one length.")

    @cache
    def values(name: str) -> Array:
        return as_attrs({name: frame[name]}, tails.shape, "row")[name]

    def require(valid: Flags, name: str, problem: str) -> None:
        if not valid.all():
            row = int(valid.argmin())
            edge = f"Edge {row} (from {tails.item(row)!r} to {heads.item(row)!r})"
            raise InputError(f"{edge}: Column {name!r} {problem.replace('{}', repr(values(name).item(row)), 1)}")

    numbers = cache(lambda name: as_floats(f"Column {name!r}", frame[name]))
    columns = Columns(list(attrs), len(tails), values, numbers, require)
    unweighted = cost is None and len(attrs) == len(one_way_columns(columns.names))
    cost = None if unweighted else cost_column(columns, cost)
    options = dict(options)
    shapes = None if (given := options.pop("shapes", None)) is None else Lines.checked(given, len(tails))
    attrs |= as_attrs(options.pop("attrs", None), tails.shape, "row")
    links = link_arguments(columns, (tails, heads), cost, options.pop("directed", None), attrs, shapes)
    return links | options, column_units(columns)(cost)


def _refuse_gaps(name: str, column: Any) -> None:
    values = np.asarray(column.isna()) if hasattr(column, "isna") else None
    if values is None:
        labels = as_labels(name, column)
        values = np.array([label is None for label in labels] if labels.dtype == object else [])
    if values.any():
        raise InputError(f"Column {name!r} is empty in row {values.argmax()}. Drop or fill such rows.")


def explored_arguments(start: Hashable, successors: Callable[[Any], Any], limit: int, coords: Any) -> Arguments:
    limit = checks.whole_number("limit", limit, least=1)
    if not (coords is None or callable(coords) or isinstance(coords, Mapping)):
        raise InputError(f"coords must be a function or a mapping from state to (x, y), not a {type(coords).__name__}.")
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
    positions = list(map(coords, states)) if callable(coords) else coords
    return {"tails": tails, "heads": heads, "costs": costs, "nodes": states, "coords": positions}
