"""`SharedTree`: the shortest routes of trips on a graph that have their start, or their goal, in common."""

import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen, offsets_of, ranges
from manyways.core.frontier import REACHED, new_frontier
from manyways.core.paths import Paths
from manyways.core.tolerances import SLACK
from manyways.process.lazy import cached_property
from manyways.search.fastest import is_small
from manyways.search.shared import kernels
from manyways.search.shared.kernels import UNSEEN, Ends, Links, Parents
from manyways.search.trees import grow_until
from manyways.spaces.graph.network import GraphNetwork


class Group(NamedTuple):
    """Trips with one start, or if `is_backward` with one goal."""

    trips: Ints
    root: int
    others: Ints  # each trip's other end
    is_backward: bool

    def singles(self) -> Iterator["Group"]:
        """Each trip by itself, from its start."""
        for at, other in enumerate(self.others.tolist()):
            start, goal = (other, self.root) if self.is_backward else (self.root, other)
            yield Group(self.trips[at : at + 1], start, np.array([goal]), False)


def groups_of(starts: Ints, goals: Ints, trips: Ints) -> Iterator[Group]:
    """Each of `trips` goes with whichever of its ends more of them have."""

    def company(ends: Ints) -> Ints:
        _, which, counts = np.unique(ends[trips], return_inverse=True, return_counts=True)
        return counts[which]

    # A tree from the start is a little cheaper to read, and a table that is nearly square is best left whole.
    return grouped(starts, goals, trips, company(goals) > 2 * company(starts))


def grouped(starts: Ints, goals: Ints, trips: Ints, by_goal: Flags) -> Iterator[Group]:
    if not len(trips):
        return
    keys = np.where(by_goal, ~goals[trips], starts[trips])
    order = np.argsort(keys, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        key, own = int(keys[positions[0]]), trips[positions]
        yield Group(own, ~key, starts[own], True) if key < 0 else Group(own, key, goals[own], False)


def links_of(network: GraphNetwork, *, is_backward: bool) -> Links:
    return network.prepared(_backward_links if is_backward else _forward_links, network)


def _forward_links(network: GraphNetwork) -> Links:
    arcs, steps = network.topology.forward, np.arange(network.step_count, dtype=np.uint32)
    return Links(arcs.first, arcs.tail, arcs.head, network.forward.cost, arcs.edge, frozen(steps), network.step_keys)


def _backward_links(network: GraphNetwork) -> Links:
    arcs, keys = network.topology.backward, network.step_keys
    return Links(arcs.first, arcs.tail, arcs.head, network.backward.cost, arcs.edge, arcs.source, keys[arcs.source])


class SharedTree:
    """It serves one thread, and one group at a time. Its routes are those that `find_shortest` gives.

    Attributes:
        has_route: For each trip of the group.
        is_read: For each trip of the group, whether the tree has its route. If not, there is none, or there are ties
            that only the trip's own search can break as it always does.
    """

    def __init__(self, network: GraphNetwork) -> None:
        self.network, count = network, network.vertex_count
        self._frontier, self._size = new_frontier(np.full(count, np.inf)), 0
        arc, order = np.empty((2, count), np.uint32)
        self._parents = Parents(arc, np.full(count, UNSEEN, np.uint32), np.empty(count, np.bool_), order)

    def grow(self, group: Group, *, breaks_ties: bool | None = None) -> None:
        """A tree from the start `breaks_ties` by default where it does so as `find_shortest` would on this network."""
        network, cost, parents = self.network, self._frontier.cost, self._parents
        self.group, self.links = group, links_of(network, is_backward=group.is_backward)
        self.roots = network.vertices_of(group.root) if group.is_backward else np.array([group.root], np.uint32)
        self.ends = ends = self._ends_of(group)
        arrays = network.backward if group.is_backward else network.forward
        grow_until(network, arrays, self._frontier, self.roots, lambda: kernels.farthest_end(cost, ends) * (1 + SLACK))
        limit = min(kernels.farthest_end(cost, ends) * (1 + SLACK), sys.float_info.max)
        self._size = kernels.choose_parents(self.links, cost, self.roots, limit, parents, self._size)
        chosen = np.empty(len(group.trips), np.uint32)
        kernels.choose_ends(cost, parents, ends, chosen)
        self.has_route: Flags = cost[chosen] < math.inf
        self.is_read = self.has_route.copy()
        if group.is_backward or (is_small(network) if breaks_ties is None else not breaks_ties):
            slack = SLACK * cost[chosen].max(where=self.is_read, initial=0.0)
            kernels.mark_ties(self.links, cost, slack, parents, self._size)
            self.is_read &= ~parents.is_tied[chosen]
        self._chosen = chosen[self.is_read]

    @property
    def cost(self) -> Floats:
        """By vertex. It is least as far out as the farthest trip's end."""
        return self._frontier.cost

    @property
    def reached(self) -> Ids:
        """Vertices, roughly the nearest first."""
        return self._frontier.reached[: self._frontier.counts[REACHED]]

    def paths(self) -> Paths:
        """Of the trips that are read."""
        chosen, offsets = self._chosen, offsets_of(self._parents.depth[self._chosen].astype(np.int64))
        paths = Paths(offsets, np.empty(offsets[-1], np.uint32), np.empty(len(chosen)))
        kernels.trace_routes(
            self.links, self._parents, self.group.is_backward, chosen, offsets, paths.costs, paths.steps
        )
        return paths

    def load(self, loads: Array, flows: Array) -> Floats:
        """Add a complex load for each trip that is read to the flows on its edges. Returns those trips' costs."""
        kernels.load_tree(self.links, self._parents, self._size, self._chosen, loads, self._held, flows)
        # Summed from the goal back, a cost would round differently.
        return self.paths().costs if self.group.is_backward else self._frontier.cost[self._chosen]

    @cached_property
    def _held(self) -> Array:
        return np.zeros(self.network.vertex_count, np.complex128)

    def _ends_of(self, group: Group) -> Ends:
        nodes, topology = group.others, self.network.topology
        if group.is_backward or not len(topology.extra_owners):
            return Ends(np.arange(len(nodes) + 1), nodes.astype(np.uint32))
        first = topology.first_extra
        offsets, vertices = ranges(first[nodes] - 1, first[nodes + 1] - first[nodes] + 1)
        vertices[offsets[:-1]] = nodes
        return Ends(offsets, vertices.astype(np.uint32))
