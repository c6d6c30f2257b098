"""The rows of an edge table, a line layer or a data frame as edges: their costs, and the ways that they run."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.core.checks import as_attrs
from manyways.core.errors import InputError
from manyways.geo.shapes import Lines
from manyways.readers.tables.columns import (
    OSMNX_UNITS,
    Columns,
    column_pairs,
    find_column,
    is_osmnx,
    unit_in,
    usual_columns,
)
from manyways.readers.tables.one_way import BACKWARD, BOTH, CLOSED, FORWARD, stated_ways
from manyways.spaces.graph.labels import Labels

_COST_LIKE = re.compile("cost|time|duration|minutes|seconds|hours|impedance|length|dist", re.IGNORECASE)
_PROHIBITIVE = 1e6  # the cost with which osm2po and early versions of osm2pgrouting close a direction


def cost_column(columns: Columns, given: str | None) -> str | None:
    """The column of costs from tail to head, or `None` for steps."""
    names = columns.names
    if given == "steps" and given not in names:
        return None
    if given is None and is_osmnx(names):
        return "length"
    pairs = {stem: pair[0] for stem, pair in column_pairs(names).items()}
    candidates = usual_columns(names, "cost") if given is None else []
    if len(candidates) > 1 and ("cost" not in candidates or is_blank(columns, "cost")):
        blank = [name for name in candidates if is_blank(columns, name)]
        names = names if blank == candidates else [name for name in names if name not in blank]
    if given is not None or not usual_columns(names, "cost"):
        names = list(dict.fromkeys([*names, *pairs]))
    name = find_column(names, "cost", given)
    return pairs.get(name, name)


def is_blank(columns: Columns, name: str) -> bool:
    """Whether a column of costs was never filled in."""
    try:
        return not np.any(columns.numbers(name) > 0)
    except InputError:
        return False


def column_units(columns: Columns) -> Callable[[str | None], str | None]:
    """The unit of a column, by its name. Without a cost column, costs are steps."""
    stems = {pair[0]: stem for stem, pair in column_pairs(columns.names).items()}
    known = OSMNX_UNITS if is_osmnx(columns.names) else {}
    return lambda name: "steps" if name is None else known.get(name) or unit_in(str(stems.get(name, name)))


def link_arguments(
    columns: Columns,
    ends: tuple[Array, Array],
    cost: str | None,
    directed: bool | str | None,
    attrs: dict[str, Any],
    shapes: Lines | None,
    *,
    usually: int = FORWARD,
) -> dict[str, Any]:
    """For `Graph`. Where one-way and two-way rows mix, each way back is an edge after all the rows."""
    ways, forth, back = _ways_and_costs(columns, ends, cost, directed, usually)
    tails, heads = ends
    pairs = column_pairs(columns.names)
    one_way = np.any(ways != BOTH) if len(ways) else directed is not False
    is_directed = bool(one_way or back is not None or (pairs and directed is None))
    backward: Any = False
    if is_directed and np.any(ways != FORWARD):
        rows = np.r_[np.arange(len(forth)), np.flatnonzero(ways == BOTH)]
        backward = (ways[rows] == BACKWARD) | (np.arange(len(rows)) >= len(forth))
        tails, heads = np.where(backward, heads[rows], tails[rows]), np.where(backward, tails[rows], heads[rows])
        attrs = {name: values[rows] for name, values in as_attrs(attrs, forth.shape, "row").items()}
        forth = forth[rows] if back is None else np.where(backward, back[rows], forth[rows])
        if shapes is not None:
            shapes = Lines.slices(shapes.xy, shapes.offsets[rows], shapes.offsets[rows + 1], backward)
    for stem, (ahead, behind) in pairs.items():
        if ahead in attrs and behind in attrs:  # such as `capacity`: the value in the edge's own direction
            attrs[stem] = forth if ahead == cost else np.where(backward, attrs[behind], attrs[ahead])
    return {"tails": tails, "heads": heads, "costs": forth, "directed": is_directed, "attrs": attrs, "shapes": shapes}


def _ways_and_costs(
    columns: Columns, ends: tuple[Array, Array], cost: str | None, directed: bool | str | None, usually: int
) -> tuple[Array, Floats, Floats | None]:
    """How each row runs, its cost, and its cost on the way back if that may differ."""
    if not isinstance(directed, bool | np.bool_ | str | None):
        raise InputError(f"directed must be True, False or the name of a column, not {directed!r}.")
    pairs = column_pairs(columns.names)
    own = next((pair for pair in pairs.values() if pair[0] == cost), None)
    reverse = [
        pair for stem, pair in pairs.items() if stem == pair[0] and (pair == own or usual_columns([stem], "cost"))
    ]
    pgrouting = own if own in reverse else next(iter(reverse), None)

    ways = None
    if isinstance(directed, str) or (directed is None and not pgrouting):
        ways = stated_ways(columns, directed, usually)
        if ways is not None and not own and not usual_columns([directed] if directed else columns.names, "directed"):
            ways[_listed_both_ways(columns, ends, ways == BOTH)] = FORWARD
            if _ends_are_turned_already(ends, ways):
                ways[ways == BACKWARD] = FORWARD
    elif directed is not None:
        ways = np.full(columns.rows, FORWARD if directed and not pgrouting else BOTH, np.int8)
    closing = [pgrouting] if pgrouting and pgrouting != own else []  # pairs besides the cost that close directions
    if ways is None and not pgrouting:
        others = [pair for stem, pair in pairs.items() if pair != own and _COST_LIKE.search(stem)]
        closing = [pair for pair in others if not all(is_blank(columns, name) for name in pair)]
    if ways is None:
        ways = np.full(columns.rows, BOTH if own or closing else usually, np.int8)

    undirected = directed is not None and not directed
    if own:
        forth = _costs(columns, own[0], (ways == FORWARD) | (ways == BOTH) & (not undirected), negative_closes=True)
        back = _costs(columns, own[1], (ways == BACKWARD) | (ways == BOTH) & (not undirected), negative_closes=True)
    else:
        forth = back = np.ones(columns.rows) if cost is None else _costs(columns, cost, ways != CLOSED)
    if undirected:
        return ways, np.minimum(forth, back), None
    for pair in closing:
        for name in pair:
            columns.refuse_failed_formulas(name)
        ahead, behind = map(columns.numbers, pair)
        forth, back = np.where(_closes(ahead, behind), np.inf, forth), np.where(_closes(behind, ahead), np.inf, back)
    if (closed := ways == CLOSED).any():
        forth, ways = np.where(closed, np.inf, forth), np.where(closed, FORWARD, ways)
    if not own and not closing:
        return ways, forth, None
    return np.where((ways == BOTH) & (back == np.inf), FORWARD, ways), forth, back


def _costs(columns: Columns, name: str, needed: Flags, *, negative_closes: bool = False) -> Floats:
    costs = columns.numbers(name)
    valid = costs >= 0
    if valid.all():
        return costs
    problem = "is {}, but costs are 0 or more. To close an edge, give it the cost inf."
    if not negative_closes and any(re.fullmatch(r"(?i)reverse_(\w\w)", str(other)) for other in columns.names):
        problem += f" If a Shapefile cut the name reverse_{name} short, save the layer as a GeoPackage."
    columns.require(valid | ~needed | (negative_closes & (costs < 0)), name, problem)
    return np.where(valid, costs, np.inf)


def _closes(costs: Floats, opposite: Floats) -> Flags:
    prohibitive = (costs >= _PROHIBITIVE) & (opposite >= 0) & (costs > 1000 * opposite)
    return np.asarray((costs < 0) | (costs == np.inf) | prohibitive | (np.isnan(costs) & (opposite >= 0)))


def _listed_both_ways(columns: Columns, ends: tuple[Array, Array], two_way: Flags) -> Ints:
    """The two-way rows whose way back is a row too, if all are so, or most are and have its length.

    In other tables a few such pairs are two streets between the same junctions.
    """
    rows = np.flatnonzero(two_way)
    if not len(rows):
        return rows
    tails, heads, pair = _node_pairs(ends, rows)
    sizes = np.ones(len(rows))
    if np.all((np.bincount(pair, np.sign(heads - tails)) == 0)[pair]):
        return rows
    for name in usual_columns(columns.names, "length")[:1]:
        if (lengths := columns.values(name)).dtype.kind in "iuf":
            sizes = np.nan_to_num(lengths[rows], nan=1, posinf=1)
    up, down = (np.bincount(pair, sizes * side) for side in (tails <= heads, tails >= heads))
    mirrored = np.isclose(up, down, rtol=1e-3)[pair]
    return rows[mirrored] if 2 * np.sum(mirrored & (tails != heads)) > np.sum(tails != heads) else rows[:0]


def _ends_are_turned_already(ends: tuple[Array, Array], ways: Array) -> bool:
    """Whether each backward row is the way back along a forward one, and most rows are such twins."""
    if 4 * np.sum(ways == BACKWARD) <= len(ways):
        return False
    rows = np.flatnonzero((ways == FORWARD) | (ways == BACKWARD))
    tails, heads, pair = _node_pairs(ends, rows)
    arcs, backward = 2 * pair + (tails < heads), ways[rows] == BACKWARD
    return bool(np.isin(arcs[backward] ^ 1, arcs[~backward]).all())


def _node_pairs(ends: tuple[Array, Array], rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Numbers for the rows' tails and heads, and one that all rows between the same two nodes share."""
    nodes = Labels.found_in(*(end[rows] for end in ends))
    tails, heads = (nodes.find_all(end[rows]) for end in ends)
    _, pair = np.unique(np.minimum(tails, heads) * len(nodes) + np.maximum(tails, heads), return_inverse=True)
    return tails, heads, pair
