"""What edge tables and line layers share: rows that run one way or both, and their shapes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.arrays import Array, Floats, Ints
from manyways.formats.files import blaming, file_error
from manyways.formats.table import Table
from manyways.spaces.columns import usual_columns
from manyways.spaces.graph import Graph
from manyways.spaces.shapes import Lines

FORWARD, BOTH, BACKWARD = 1, 0, -1
_WAYS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "ft", "directed"), FORWARD),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "b", "undirected"), BOTH),
    **dict.fromkeys(("-1", "-1.0", "tf"), BACKWARD),
}


def directions(table: Table, directed: bool | str | None, *, usually: bool) -> Array:
    """How each row runs, or one value for all: as the user says, else by a `directed` column, else as `usually`."""
    if isinstance(directed, bool | np.bool_):
        return np.array(int(directed))
    if directed is None and not usual_columns(table.names, "directed"):
        return np.array(int(usually))
    if not isinstance(directed, str | None):
        raise file_error(table.path, f"directed must be True, False or the name of a column, not {directed!r}.")
    name = table.find("directed", directed)
    words = pc.utf8_lower(table.text(name))
    ways = _WAYS | {"": int(usually) if directed is None else BOTH}
    if pc.any(pc.equal(words, "b")).as_py():  # Geofabrik's B, F and T: in other files F and T may be false and true
        ways |= {"f": FORWARD, "t": BACKWARD}
    found = pc.index_in(words, pa.array(list(ways)))
    table.require(np.asarray(found.is_valid()), name, "is {}. Expected true (one way), false (both) or -1 (backward).")
    return np.array(list(ways.values())).take(np.asarray(found))


def costs_each_way(table: Table, name: str, directed: bool | str | None) -> tuple[Floats, Floats | None]:
    """The costs, and those of the way back if a column such as `reverse_cost` has them, as pgRouting's tables do."""
    reverse = [other for other in table.names if other.lower() == f"reverse_{name.lower()}"]
    if not reverse or directed is not None:
        return table.costs(name), None
    forth, back = (table.costs(column, negative_closes=True) for column in (name, reverse[0]))
    return forth, back


def linked_graph(
    table: Table,
    ends: tuple[Array, Array],
    costs: tuple[Floats, Floats | None],
    ways: Array,
    attrs: dict[str, Array],
    shapes: Lines | None,
    **options: Any,
) -> Graph:
    """Where one-way and two-way rows mix, the way back along each two-way row is an edge after all the others."""
    (tails, heads), (forth, back) = ends, costs
    if back is not None:
        ways = np.where(back < np.inf, BOTH, FORWARD)
    directed = back is not None or bool(np.any(ways != BOTH))
    if directed and np.any(ways != FORWARD):
        rows = np.r_[np.arange(len(forth)), np.flatnonzero(ways == BOTH)]
        backward = (ways[rows] == BACKWARD) | (np.arange(len(rows)) >= len(forth))
        tails, heads = np.where(backward, heads[rows], tails[rows]), np.where(backward, tails[rows], heads[rows])
        forth = forth[rows] if back is None else np.where(backward, back[rows], forth[rows])
        attrs = {name: values[rows] for name, values in attrs.items()}
        if shapes is not None:
            shapes = stretches(shapes.xy, shapes.offsets[rows], shapes.offsets[rows + 1], backward)
    with blaming(table.path):
        return Graph(tails, heads, forth, directed=directed, attrs=attrs, shapes=shapes, **options)


def stretches(xy: Floats, starts: Ints, stops: Ints, backward: Any = False) -> Lines:
    """The lines `xy[start:stop]`, in reverse where `backward`."""
    counts = np.maximum(stops - starts, 0)
    offsets = np.r_[0, counts.cumsum()]
    line = np.arange(len(counts)).repeat(counts)
    along = np.arange(len(line)) - offsets[line]
    reverse = np.broadcast_to(backward, counts.shape)[line]
    return Lines(offsets, xy[np.where(reverse, stops[line] - 1 - along, starts[line] + along)])
