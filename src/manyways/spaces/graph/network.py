"""The network of a graph: its topology, with a cost on each arc."""

from functools import cached_property

import numpy as np

from manyways.core.accessors import GraphArrays, least_cost_per_distance
from manyways.core.arrays import Floats, Ids, frozen
from manyways.core.checks import typical_low_cost
from manyways.geo.coordinates import Coordinates
from manyways.spaces.graph.connectivity import Reach
from manyways.spaces.graph.topology import Arcs, Wiring
from manyways.spaces.network import Network


class WiredNetwork(Network):
    def __init__(self, wiring: Wiring, costs: Floats, coordinates: Coordinates | None) -> None:
        super().__init__(wiring.vertex_count, wiring.spare_frontiers)
        self.wiring = wiring
        self._costs = costs
        self._reach: Reach | None = None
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

    def is_apart(self, start: int, goal: int) -> bool:
        node = self.node_of(start)
        return super().is_apart(node, goal) if self._reach is None else not self._reach.leads(node, goal)

    @property
    def parts(self) -> Ids:
        return self.wiring.parts

    def survey(self) -> Reach:
        if self._reach is None:
            wiring, is_open = self.wiring, self._costs < np.inf
            self._reach = Reach(wiring.node_count, wiring.tails[is_open], wiring.heads[is_open], wiring.directed)
        return self._reach

    @property
    def step_count(self) -> int:
        return len(self.wiring.forward.head)

    def vertices_of(self, node: int) -> Ids:
        return np.array([node, *self.wiring.extra_vertices.get(node, ())], np.uint32)

    def arrivals(self, node: int) -> dict[int, Ids]:
        vertices = self.vertices_of(node)
        if len(vertices) == 1 or node in self.wiring.zones:
            return {node: vertices}
        return {int(vertex): np.array([vertex]) for vertex in vertices}

    def vertices_of_any(self, nodes: Ids) -> Ids:
        return (
            np.flatnonzero(np.isin(self.wiring.owner, nodes)).astype(np.uint32)
            if len(self.wiring.extra_owners)
            else nodes
        )

    def node_of(self, vertex: int) -> int:
        return vertex if vertex < self.wiring.node_count else int(self.wiring.owner[vertex])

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
