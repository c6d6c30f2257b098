"""`Hierarchy`: what `Graph.prepared` adds to a network, and the searches for one trip that use it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from manyways.core.arrays import Floats, Ids, frozen
from manyways.core.errors import InputError
from manyways.core.heap import new_heap
from manyways.core.tolerances import TIE
from manyways.results.route import Route
from manyways.search.hierarchy.building import hierarchy_of
from manyways.search.hierarchy.kernels import (
    BACKWARD,
    BEGIN,
    FORWARD,
    HOPS,
    Climbs,
    HierarchyArrays,
    Remaining,
    Router,
    Seeds,
    aim_at,
    find_route,
    sweep,
)
from manyways.search.trip import SEVERAL, Leg
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.kernels import group_by_key
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.space import Space

_TYPES = (np.uint32, 1), (np.uint32, 2), (np.uint32, 1), (np.float64, 1), (np.uint32, 2), (np.uint32, 1)
_TYPES_OF_TABLE = (np.float64, 2), (np.uint32, 2)


class Hierarchy:
    """For the network that its arrays were made from. Threads share it."""

    def __init__(self, arrays: HierarchyArrays, network: GraphNetwork) -> None:
        _check(arrays, network)
        arrays = HierarchyArrays._make(frozen(cast(Any, array)) for array in arrays)  # a pickle's are writable
        arcs, owner = network.forward, network.topology.owner
        highest = arcs.cost.max(where=arcs.cost < np.inf, initial=0.0)
        self.arrays, self._has_free_arcs = arrays, bool(arcs.cost.min(initial=np.inf) <= TIE * highest)
        self._steps = arcs.cost, arcs.tail[: None if self._has_free_arcs or network.loops_may_tie else 0], owner
        # Ends are slices of these, which take a fifth of the time of new arrays.
        self._numbers, self._by_node = np.arange(len(owner), dtype=np.uint32), np.empty(len(owner), np.uint32)
        group_by_key(owner, first := np.zeros(network.node_count + 1, np.uint32), self._by_node)
        self._first_of_node, self._idle = first.data, list[Router]()

    def route(self, leg: Leg) -> Route | None:
        """On a map that is not cut. `None` if there is none, or if ties must be settled by a plain search."""
        if self._has_free_arcs and SEVERAL in (leg.start, leg.goal):  # it might pass another of the ends
            return None
        return self._route(leg.space, leg.starts, leg.goals)

    def between(self, graph: Graph, start: object, goal: object) -> Route | None:
        """`route`, for the labels of two open nodes. `None` for any other ends too."""
        one, other, first = graph.open_position(start), graph.open_position(goal), self._first_of_node
        if one < 0 or other < 0:
            return None
        return self._route(graph, self._numbers[one : one + 1], self._by_node[first[other] : first[other + 1]])

    def _route(self, space: Space, starts: Ids, goals: Ids) -> Route | None:
        router = self._borrow()
        begin, end, cost, goal, met = find_route(router, starts, goals)
        route = None if begin < 0 else Route(space, router.steps[begin:end].copy(), goal, cost, None, met)
        self._idle.append(router)
        return route

    @contextmanager
    def toward(self, network: GraphNetwork, goals: Ids) -> Iterator[Remaining]:
        """A heuristic for a plain search, which is exact but for the edges that are cut."""
        with self.climbs() as climbs:
            aim_at(self.arrays, climbs, network.uncut_before(goals))
            yield Remaining(self.arrays, climbs, network.uncut.node_count, network.gap)

    def least_costs(self, network: GraphNetwork, roots: Ids, *, reverse: bool) -> Floats | None:
        """As `trees.least_costs`, but for the vertices of spots. `None` if one spot's arcs lead to another's."""
        nodes, gap = network.uncut.node_count, network.gap
        costs, is_spot = np.zeros(len(roots)), (roots >= nodes) & (roots < nodes + gap)
        if is_spot.any():
            arcs = network.backward if reverse else network.forward
            own = np.concatenate([np.arange(arcs.first_arc[at], arcs.end_arc[at]) for at in roots[is_spot]])
            roots, costs = np.r_[roots[~is_spot], arcs.head[own]], np.r_[costs[~is_spot], arcs.cost[own]]
            if np.any((roots >= nodes) & (roots < nodes + gap)):
                return None
        vertices = np.where(roots < nodes, roots, roots - np.uint32(gap))
        seeds, by_rank = Seeds(np.array([0, len(roots)]), vertices, costs, costs), np.empty(len(self.arrays.rank))
        with self.climbs() as climbs:
            sweep(self.arrays, climbs, BACKWARD if reverse else FORWARD, seeds, by_rank)
        found = by_rank.take(self.arrays.rank)
        return np.insert(found, nodes, np.full(gap, np.inf)) if gap else found

    @contextmanager
    def climbs(self) -> Iterator[Climbs]:
        """Search state that no other thread holds."""
        router = self._borrow()
        yield router.climbs
        self._idle.append(router)

    def _borrow(self) -> Router:
        try:
            return self._idle.pop()
        except IndexError:
            count = len(self.arrays.rank)
            lists = np.empty((2, count, 2), np.uint32), np.empty((2, 2, count), np.uint32), np.zeros((2, 2), np.int64)
            climbs = Climbs(np.full((2, count), np.inf), *lists, new_heap(count))
            return Router(self.arrays, climbs, *self._steps, np.empty(2 * count, np.uint32))


def hierarchy_in(network: Any) -> Hierarchy | None:
    """That of a network, or of the one that it was cut from."""
    if (hierarchy := network.hierarchy) is None and network.hierarchy_arrays is not None:
        hierarchy = network.hierarchy = network.uncut.prepared(Hierarchy, network.hierarchy_arrays, network.uncut)
    return cast(Hierarchy | None, hierarchy)


def arrays_for(network: GraphNetwork) -> HierarchyArrays | None:
    if (arrays := hierarchy_of(network.forward)) is None:
        warnings.warn(
            "This graph has too little hierarchy to be prepared, as when it has hubs. Searches will run as before.",
            stacklevel=3,
        )
    return arrays


def _check(arrays: HierarchyArrays, network: GraphNetwork) -> None:
    """Arrays from a file must not lead a kernel astray."""
    rank, first, upper, cost, span, steps, table, last = arrays
    count, core = network.vertex_count, table.shape[0] if table.ndim else 0
    types = zip(cast(tuple[Any, ...], arrays), _TYPES + _TYPES_OF_TABLE, strict=True)
    if not (
        all(array.dtype == kind and array.ndim == ndim and array.flags.c_contiguous for array, (kind, ndim) in types)
        and (rank.shape, first.shape, span.shape) == ((count,), (2, count + 1), (len(cost), 2))
        and (upper.shape, table.shape, last.shape) == (cost.shape, (core, core), (core, core))
        and core <= count
        and np.all(rank < count)
        and np.all(first.ravel()[1:] >= first.ravel()[:-1])
        and first[FORWARD, core] == 0
        and first[FORWARD, -1] == first[BACKWARD, core]
        and first[BACKWARD, -1] <= len(cost)
        and np.all(upper[: first.item(-1)] < np.tile(np.arange(count), 2).repeat(np.diff(first).ravel()))
        and np.all(upper[first.item(-1) :] < core)
        and (span[:, BEGIN] + span[:, HOPS].astype(np.int64)).max(initial=0) <= len(steps)
        and (not len(steps) or steps.max() < network.step_count)
        and (
            np.count_nonzero(~(table == np.inf)) == np.count_nonzero(table.diagonal() == 0) == core
            if first.item(-1) == len(cost)
            else first.item(-1) <= last.min() and last.max() < len(cost)
        )
    ):
        raise InputError("The stored hierarchy does not fit its map. Prepare the map again.")
