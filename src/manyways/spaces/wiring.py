"""The network of a graph: its edges as arcs, and the extra vertices that make searches obey its rules."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manyways.arrays import Floats, Ids, frozen
from manyways.kernels.frontier import Frontier
from manyways.kernels.layout import GraphArrays, group_by_key, least_cost_per_distance
from manyways.spaces.coordinates import Coordinates
from manyways.spaces.network import Network
from manyways.spaces.values import typical_low_cost


class Arcs(NamedTuple):
    """Arcs sorted by tail."""

    first: Ids
    tail: Ids
    head: Ids
    edge: Ids
    source: Ids  # where each stood before sorting


class Wiring:
    """Which edges join which nodes. It knows no costs, so a graph's changed copies share it.

    A zone owns two vertices: its edges leave from the first, and arrive at a second that has no way out.
    """

    def __init__(self, node_count: int, tails: Ids, heads: Ids, directed: bool, zones: Ids) -> None:
        self.node_count = node_count
        self.tails, self.heads = frozen(tails), frozen(heads)
        self.directed = directed
        self.zones = frozen(zones)
        self.extra_owners = self.zones  # ascending: the node of each vertex from `node_count` on
        self.vertex_count = node_count + len(self.extra_owners)
        self.spare_frontiers: list[Frontier] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Wiring, (self.node_count, self.tails, self.heads, self.directed, self.zones)

    @cached_property
    def owner(self) -> Ids:
        """The node of each vertex."""
        return np.concatenate([np.arange(self.node_count, dtype=np.uint32), self.extra_owners])

    @cached_property
    def forward(self) -> Arcs:
        tails, heads, edges = self.tails, self.heads, np.arange(len(self.tails), dtype=np.uint32)
        if not self.directed:
            # Interleaved, so that each node's arcs stay in the order of its edges. A self-loop is one arc.
            keep = np.column_stack([np.ones(len(edges), np.bool_), tails != heads])
            tails, heads = np.column_stack([tails, heads])[keep], np.column_stack([heads, tails])[keep]
            edges = np.column_stack([edges, edges])[keep]
        if len(self.zones):
            arrival = np.arange(self.node_count, dtype=np.uint32)
            arrival[self.zones] = np.arange(self.node_count, self.vertex_count)
            heads = arrival[heads]
        return self._sorted(tails, heads, edges)

    @cached_property
    def backward(self) -> Arcs:
        return self._sorted(self.forward.head, self.forward.tail, self.forward.edge)

    def _sorted(self, tails: Ids, heads: Ids, edges: Ids) -> Arcs:
        first, order = np.zeros(self.vertex_count + 1, np.uint32), np.empty(len(tails), np.uint32)
        group_by_key(frozen(tails), first, order)
        return Arcs(frozen(first), *(frozen(column.take(order)) for column in (tails, heads, edges)), frozen(order))


class WiredNetwork(Network):
    def __init__(self, wiring: Wiring, costs: Floats, coordinates: Coordinates | None) -> None:
        super().__init__(wiring.vertex_count, wiring.spare_frontiers)
        self.wiring = wiring
        self._costs = costs
        self._spherical = coordinates is not None and coordinates.geographic
        self._points = frozen(np.empty((0, 3)) if coordinates is None else self.spread_to_vertices(coordinates.points))

    @cached_property
    def forward(self) -> GraphArrays:
        return self._priced(self.wiring.forward)

    @cached_property
    def backward(self) -> GraphArrays:
        return self._priced(self.wiring.backward)

    @cached_property
    def cost_per_distance(self) -> float:
        return least_cost_per_distance(self.forward) if len(self._points) else 0.0

    @cached_property
    def bucket_width(self) -> float:
        return typical_low_cost(self._costs)

    def vertices_of(self, node: int) -> Ids:
        wiring = self.wiring
        if not len(wiring.extra_owners):
            return super().vertices_of(node)
        low, high = wiring.extra_owners.searchsorted(np.array([node, node + 1], np.uint32)) + wiring.node_count
        return np.array([node, *range(low, high)], np.uint32)

    def nodes_of(self, vertices: Ids) -> Ids:
        return self.wiring.owner.take(vertices) if len(self.wiring.extra_owners) else vertices

    def spread_to_vertices(self, by_node: Floats) -> Floats:
        return by_node[self.wiring.owner] if len(self.wiring.extra_owners) else by_node

    def least_by_node(self, by_vertex: Floats) -> Floats:
        count = self.wiring.node_count
        np.minimum.at(by_vertex, self.wiring.extra_owners, by_vertex[count:])
        return by_vertex[:count]

    def vertices_left(self, steps: Ids) -> Ids:
        return self.wiring.forward.tail.take(steps)

    def last_vertex(self, steps: Ids, goal: int) -> int:
        return int(self.wiring.forward.head[steps[-1]]) if len(steps) else goal

    def items_of(self, steps: Ids) -> Ids:
        return self.wiring.forward.edge.take(steps)

    def _priced(self, arcs: Arcs) -> GraphArrays:
        costs = frozen(self._costs.take(arcs.edge))
        return GraphArrays(arcs.first, arcs.tail, arcs.head, costs, arcs.source, self._points, self._spherical)
