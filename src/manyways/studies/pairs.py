"""`Pairs`: a study's trips, as positions in its space."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.readers.grids.movingai import Scenario
from manyways.readers.tables.columns import column_names
from manyways.readers.trips.trips import Trips, trips_in
from manyways.search.shared.located import AreaEnd, Located, Locator, Problem, as_list, place_at
from manyways.search.shared.tree import SharedTree, grouped
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.streets.cutting.terminals import TerminalNetwork, Terminals
from manyways.spaces.space import Space

MAX_PAIRS = 1 << 31

# With no more, one network serves all chunks. With more, each chunk builds its own, so that its trees stay small.
_MOST_SPOTS_PER_NODE = 0.5


@dataclass(frozen=True)
class Pairs:
    """The pairs from `first` on. An end of -k is a bad place, which is `problems[k]`, or else `areas[k]`.

    Ends from `node_count` on are the spots of `terminals`.
    """

    starts: Ints
    goals: Ints
    demand: Floats
    problems: dict[int, Problem]
    snap_distances: Floats  # a row for the starts, and one for the goals
    terminals: Terminals
    node_count: int
    areas: dict[int, AreaEnd]
    first: int = 0

    @classmethod
    def of(cls, source: Any, space: Space) -> "Pairs":
        trips = _as_trips(source, space)
        if not 0 < len(trips) <= MAX_PAIRS:
            raise InputError(f"A batch takes from 1 to {MAX_PAIRS:,} pairs, not {len(trips):,}.")
        locator = Locator(space)
        sides = _located(locator, trips.starts, "start"), _located(locator, trips.goals, "goal")
        ends = np.array([located.usual.indices[which] for located, which in sides])
        distances = np.broadcast_to(0.0, ends.shape)
        if any(positions.distances.any() for located, _ in sides for positions in located):
            distances = np.array([located.usual.distances[which] for located, which in sides])
        terminals, nodes = locator.terminals, locator.node_count
        if any(located.nearest is not located.usual for located, _ in sides):
            nearest = np.array([located.nearest.indices[which] for located, which in sides])
            stay = _can_stay(cast(Graph, space), terminals, ends, nearest)
            # A pair that fails anyway is not blamed on an end that might have stayed.
            is_misblamed = (nearest < 0).any(axis=0) & ((ends < 0) & (nearest >= 0)).any(axis=0)
            island, other = locator.islands_with_closures(nearest)
            stay = np.union1d(stay, np.flatnonzero(is_misblamed | ((island == other) & (island >= 0))))
            ends[:, stay] = nearest[:, stay]
            distances[:, stay] = [located.nearest.distances[which[stay]] for located, which in sides]
        if len(terminals.edges):
            terminals = terminals.for_trips(*(ends - nodes))
        return cls(
            ends[0],
            ends[1],
            np.ascontiguousarray(trips.demand),
            locator.problems,
            distances,
            terminals,
            nodes,
            locator.areas,
        )

    def __len__(self) -> int:
        return len(self.demand)

    def between(self, begin: int, end: int) -> "Pairs":
        ends, terminals, nodes = (
            np.array([self.starts[begin:end], self.goals[begin:end]]),
            self.terminals,
            self.node_count,
        )
        numbers = (-ends[ends < 0]).tolist()
        bad = {number: self.problems[number] for number in numbers if number in self.problems}
        areas = {number: self.areas[number] for number in numbers if number in self.areas}
        if len(terminals.edges) > _MOST_SPOTS_PER_NODE * nodes:
            ends, terminals = _with_own_spots(ends, terminals, nodes)
        distances = self.snap_distances[:, begin:end]
        return Pairs(ends[0], ends[1], self.demand[begin:end], bad, distances, terminals, nodes, areas, begin)

    def place(self, space: Space, end: int) -> Any:
        return self.areas[-end].place if end < 0 else place_at(space, self.terminals, end)


def _with_own_spots(ends: Ints, terminals: Terminals, nodes: int) -> tuple[Ints, Terminals]:
    """The same starts and goals, among just the spots that they use."""
    ends, is_spot = ends.copy(), ends >= nodes
    used, numbers = np.unique(ends[is_spot] - nodes, return_inverse=True)
    ends[is_spot] = nodes + numbers
    own = terminals._replace(edges=terminals.edges[used], fractions=terminals.fractions[used])
    return ends, own.for_trips(*(ends - nodes))


def _can_stay(graph: Graph, terminals: Terminals, usual: Ints, nearest: Ints) -> Ints:
    """The pairs with an end on a street that is cut off, which have a route from there all the same."""
    pairs = np.flatnonzero((usual != nearest).any(axis=0) & (nearest >= 0).all(axis=0))
    ends, terminals = _with_own_spots(nearest[:, pairs], terminals, graph.shape[0])
    tree = SharedTree(TerminalNetwork(graph.network, graph.street_index, terminals))
    has_route = np.zeros(len(pairs), np.bool_)
    # A tree from the end that is cut off is a small one.
    for group in grouped(ends[0], ends[1], np.arange(len(pairs)), usual[0, pairs] == nearest[0, pairs]):
        tree.grow(group)
        has_route[group.trips] = tree.has_route
    return pairs[has_route]


def _as_trips(source: Any, space: Space) -> Trips:
    if isinstance(source, Trips):
        return source
    if isinstance(source, Scenario):
        source = [trip[:2] for trip in source.trips]
    if isinstance(source, Mapping) and all(isinstance(key, tuple) for key in source):
        source = [(*pair, demand) for pair, demand in source.items()]
    if isinstance(source, str | os.PathLike) or column_names(source) is not None:
        return trips_in(source, space, "pairs")
    starts, goals, amounts = [], [], []
    try:
        for pair in source.tolist() if isinstance(source, np.ndarray) else source:
            start, goal, demand = pair if isinstance(pair, str) or len(pair) != 2 else (*pair, 1.0)
            starts.append(start)
            goals.append(goal)
            amounts.append(demand)
    except (TypeError, ValueError):
        raise InputError(
            "pairs must be a file, a table, or a list of (start, goal) or (start, goal, demand). "
            f"Pair {len(starts)} is not."
        ) from None
    demands = as_floats("demand", amounts)
    if demands.ndim != 1:
        raise InputError(f"A pair's demand is one number, not {amounts[0]!r}.")
    if len(wrong := np.flatnonzero(~(np.isfinite(demands) & (demands >= 0)))):
        raise InputError(f"Pair {wrong[0]} has demand {amounts[wrong[0]]!r}, but demand is a finite number, 0 or more.")
    return Trips(starts, goals, demands)


def _located(locator: Locator, places: Array | list[Any], role: str) -> tuple[Located, Ints]:
    """The distinct places, in the order in which they come, and which of them each is."""
    if isinstance(places, np.ndarray) and places.ndim == 1 and places.dtype.kind in "iu":
        labels, firsts, which = np.unique(places, return_index=True, return_inverse=True)
        order = firsts.argsort()
        return locator.locate(labels[order].tolist(), role), order.argsort()[which]
    known: dict[Any, int] = {}
    distinct: list[Any] = []

    def number(place: Any) -> int:
        try:
            own = known.setdefault(place, len(distinct))
        except TypeError:  # a list or an array, which cannot be a key
            own = len(distinct)
        if own == len(distinct):
            distinct.append(place)
        return own

    which = np.empty(len(places), np.int64)
    for begin in range(0, len(places), 1 << 14):  # in pieces, so that no array becomes a million objects
        some = as_list(places[begin : begin + (1 << 14)])
        which[begin : begin + len(some)] = list(map(number, some))
    return locator.locate(distinct, role), which
