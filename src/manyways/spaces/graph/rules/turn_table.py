"""`TurnTable`: the user's own costs for going from one edge onto another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from numbers import Real
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.spaces.graph.labels import Labels
from manyways.spaces.graph.topology import Edges, Topology

TurnCosts: TypeAlias = Mapping[Any, float] | Iterable[Sequence[Any]] | ArrayLike

_FORMS = (
    "turn_costs takes {(edge, next edge): cost} by edge ids, {(from, via, to): cost} by node labels, "
    "or rows of the same with the cost last."
)
_BY_NODES = "Two numbers are edge ids, as in route.edges. To name nodes, give three: (from, via, to)"


class TurnTable(NamedTuple):
    keys: Ints  # ascending: the first edge times the number of edges, plus the second
    costs: Floats

    def between(self, edges: Array, next_edges: Array, edge_count: int) -> Floats:
        """0 for a turn that it does not list."""
        keys = edges.astype(np.int64) * edge_count + next_edges
        rows = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[rows] == keys, self.costs[rows], 0.0)

    def as_dict(self, edge_count: int, weight: float) -> dict[Edges, float]:
        turns = (divmod(key, edge_count) for key in self.keys.tolist())
        return dict(zip(turns, (weight * self.costs).tolist(), strict=True))


def checked_table(given: Any, topology: Topology, labels: Labels) -> tuple[TurnTable | None, frozenset[Edges]]:
    """The turns with a finite cost, and those that a cost of `inf` bans."""
    rows = _edge_rows(given, topology, labels)
    if not rows.size:
        return None, frozenset()
    _check_is_directed(topology)

    def require(valid: Array, problem: str) -> None:
        if not valid.all():
            first, second, cost = rows[valid.argmin()]
            raise InputError(f"The turn from edge {first:.16g} to edge {second:.16g}, of cost {cost:g}, {problem}.")

    ids, costs, count = rows[:, :2], rows[:, 2], len(topology.tails)
    are_ids = np.all((ids >= 0) & (ids < count) & (ids == np.rint(ids)), axis=1)
    require(are_ids, f"needs edge ids from 0 to {count - 1}. {_BY_NODES}")
    firsts, seconds = ids.astype(np.int64).T
    require(
        topology.heads[firsts] == topology.tails[seconds],
        f"is not a way: the second must begin where the first ends. {_BY_NODES}",
    )
    require((costs >= 0) & ~((costs > 1e300) & (costs < np.inf)), "needs a cost from 0 to 1e300, or inf to ban it")
    keys, kept = np.unique(firsts * count + seconds, return_index=True)
    require(costs == costs[kept][keys.searchsorted(firsts * count + seconds)], "is listed before with another cost")
    is_banned = costs[kept] == np.inf
    bans = frozenset(map(tuple, ids[kept[is_banned]].astype(np.int64).tolist()))
    return None if is_banned.all() else TurnTable(keys[~is_banned], costs[kept[~is_banned]]), bans


def _edge_rows(given: Any, topology: Topology, labels: Labels) -> Floats:
    """`(edge, next edge, cost)`, however the turns were given."""
    if isinstance(given, str | bytes | PathLike):
        raise InputError(f"{_FORMS} It reads no file: load {given!r} yourself, as with pandas.read_csv, and pass that.")
    if not isinstance(given, Iterable) and not hasattr(given, "__array__"):
        raise InputError(f"{_FORMS} It cannot take {given!r}.")
    if isinstance(given, Mapping):
        given = [(*turn, cost) if isinstance(turn, tuple) else (turn, cost) for turn, cost in given.items()]
    elif hasattr(given, "__array__"):
        table = np.asanyarray(given)
        if table.shape[1:] == (3,) and table.dtype.kind in "iuf":
            return as_floats("turn_costs", table)
        given = np.atleast_1d(table).tolist()
    by_edges, by_nodes = [], []
    for entry in given:
        row = tuple(entry) if isinstance(entry, Iterable) and not isinstance(entry, str) else ()
        if len(row) == 4:
            by_nodes.append(row)
        elif len(row) == 3 and all(isinstance(edge, Real) for edge in row[:2]):
            by_edges.append(row)
        else:
            raise InputError(f"{_FORMS} One entry is {entry!r}.")
    return as_floats("turn_costs", [*by_edges, *_between_nodes(by_nodes, topology, labels)])


def _between_nodes(rows: list[tuple[Any, ...]], topology: Topology, labels: Labels) -> Iterator[tuple[int, int, Any]]:
    """A row for each pair of edges that leads from a turn's first node, by its second, to its third."""
    if not rows:
        return
    _check_is_directed(topology)
    keys = topology.tails.astype(np.int64) * len(labels) + topology.heads
    order = keys.argsort(kind="stable")
    keys = keys[order]

    def edges_between(tail: Any, head: Any, turn: list[Any]) -> list[int]:
        for node in (tail, head):
            if labels.find(node) < 0:
                raise InputError(f"In the turn {tuple(turn)!r}: {labels.unknown(node, 'label')}")
        key = labels.find(tail) * len(labels) + labels.find(head)
        first, last = keys.searchsorted([key, key + 1])
        if first == last:
            raise InputError(f"The turn {tuple(turn)!r} is not a way: no edge leads from {tail!r} to {head!r}.")
        return list(order[first:last].tolist())

    for *turn, cost in rows:
        for edge, following in product(*(edges_between(tail, head, turn) for tail, head in pairwise(turn))):
            yield edge, following, cost


def _check_is_directed(topology: Topology) -> None:
    if not topology.directed:
        raise InputError("turn_costs needs a directed graph, with an edge for each direction of a street.")
