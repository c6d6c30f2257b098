"""`TurnTable`: the user's own costs for going from one edge onto another."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.spaces.graph.topology import Edges, Topology

TurnCosts: TypeAlias = Mapping[tuple[int, int], float] | Iterable[Sequence[float]] | ArrayLike


class TurnTable(NamedTuple):
    keys: Ints  # ascending: the first edge times the number of edges, plus the second
    costs: Floats


def checked_table(given: Any, topology: Topology) -> tuple[TurnTable | None, frozenset[Edges]]:
    """The turns with a finite cost, and those that a cost of `inf` bans."""
    if isinstance(given, Mapping) and all(isinstance(turn, tuple) for turn in given):
        given = [(*turn, cost) for turn, cost in given.items()]
    rows = as_floats(
        "turn_costs", given if hasattr(given, "__array__") or not isinstance(given, Iterable) else list(given)
    )
    if not rows.size:
        return None, frozenset()
    if rows.shape[1:] != (3,):
        raise InputError("turn_costs takes {(edge, next edge): cost}, or rows of (edge, next edge, cost).")
    if not topology.directed:
        raise InputError("turn_costs needs a directed graph, with an edge for each direction of a street.")

    def require(valid: Array, problem: str) -> None:
        if not valid.all():
            first, second, cost = rows[valid.argmin()]
            raise InputError(f"The turn from edge {first:g} to edge {second:g}, of cost {cost:g}, {problem}.")

    ids, costs, count = rows[:, :2], rows[:, 2], len(topology.tails)
    require(np.all((ids >= 0) & (ids < count) & (ids == np.rint(ids)), axis=1), f"needs edge ids from 0 to {count - 1}")
    firsts, seconds = ids.astype(np.int64).T
    require(
        topology.heads[firsts] == topology.tails[seconds], "is not a way: the second must begin where the first ends"
    )
    require((costs >= 0) & ~((costs > 1e300) & (costs < np.inf)), "needs a cost from 0 to 1e300, or inf to ban it")
    keys, kept = np.unique(firsts * count + seconds, return_index=True)
    require(costs == costs[kept][keys.searchsorted(firsts * count + seconds)], "is listed before with another cost")
    is_banned = costs[kept] == np.inf
    bans = frozenset(map(tuple, ids[kept[is_banned]].astype(np.int64).tolist()))
    return None if is_banned.all() else TurnTable(keys[~is_banned], costs[kept[~is_banned]]), bans
