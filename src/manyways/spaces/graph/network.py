"""The network of a graph: its topology, with a cost on each arc."""

from functools import cached_property

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints, frozen
from manyways.core.checks import typical_low_cost
from manyways.geo.coordinates import Coordinates
from manyways.spaces.graph.connectivity import Reach
from manyways.spaces.graph.contraction import contract
from manyways.spaces.graph.kernels import GraphArrays, least_cost_per_distance
from manyways.spaces.graph.topology import Arcs, Topology
from manyways.spaces.network import Network


class GraphNetwork(Network):
    def __init__(self, topology: Topology, costs: Floats, coordinates: Coordinates | None) -> None:
        super().__init__(topology.vertex_count, topology.workspaces)
        self.topology = topology
        self._costs = costs
        self._reach: Reach | None = None
        self._spherical = coordinates is not None and coordinates.geographic
        self._points = frozen(np.empty((0, 3)) if coordinates is None else self.spread_to_vertices(coordinates.points))

    @cached_property
    def forward(self) -> GraphArrays:
        return self._priced(self.topology.forward)

    @cached_property
    def backward(self) -> GraphArrays:
        return self._priced(self.topology.backward)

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
        return self.topology.parts

    def label_components(self) -> Reach:
        if self._reach is None:
            topology, is_open = self.topology, self._costs < np.inf
            self._reach = Reach(
                topology.node_count, topology.tails[is_open], topology.heads[is_open], topology.directed
            )
        return self._reach

    @property
    def step_count(self) -> int:
        return len(self.topology.forward.head)

    def vertices_of(self, node: int) -> Ids:
        return np.array([node, *self.topology.extra_vertices.get(node, ())], np.uint32)

    def arrivals(self, node: int) -> dict[int, Ids]:
        vertices = self.vertices_of(node)
        if len(vertices) == 1 or node in self.topology.zones:
            return {node: vertices}
        return {int(vertex): np.array([vertex]) for vertex in vertices}

    def vertices_of_any(self, nodes: Ids) -> Ids:
        return (
            np.flatnonzero(np.isin(self.topology.owner, nodes)).astype(np.uint32)
            if len(self.topology.extra_owners)
            else nodes
        )

    def node_of(self, vertex: int) -> int:
        return vertex if vertex < self.topology.node_count else int(self.topology.owner[vertex])

    def nodes_of(self, vertices: Ids) -> Ids:
        return self.topology.owner.take(vertices) if len(self.topology.extra_owners) else vertices

    def spread_to_vertices(self, by_node: Floats) -> Floats:
        return by_node[self.topology.owner] if len(self.topology.extra_owners) else by_node

    def least_by_node(self, by_vertex: Floats) -> Floats:
        count = self.topology.node_count
        np.minimum.at(by_vertex, self.topology.extra_owners, by_vertex[count:])
        return by_vertex[:count]

    def vertices_left(self, steps: Ids) -> Ids:
        return self.topology.forward.tail.take(steps)

    def last_vertex(self, steps: Ids, goal: int) -> int:
        return int(self.topology.forward.head[steps[-1]]) if len(steps) else goal

    def items_of(self, steps: Ids) -> Ids:
        return self.topology.forward.edge.take(steps)

    def items_along(self, steps: Ids, goal: int) -> Ids:
        return self.items_of(steps)

    def edges_of(self, steps: Ids) -> Ints:
        return frozen(self.items_of(steps).astype(np.int64))

    def least_by_item(self, from_start: Floats, to_goal: Floats) -> Floats:
        arcs, by_edge = self.forward, np.full(len(self._costs), np.inf)
        np.minimum.at(by_edge, self.topology.forward.edge, from_start[arcs.tail] + arcs.cost + to_goal[arcs.head])
        return by_edge

    def contracted(self, kept: Ids) -> tuple[Network, Ids]:
        (tails, heads, costs), position = contract(self.forward, kept)
        topology = Topology(int(position[-1]) + 1, position[tails], position[heads], True, kept[:0], frozenset())
        return GraphNetwork(topology, costs, None), position

    def _priced(self, arcs: Arcs) -> GraphArrays:
        costs = frozen(self._costs.take(arcs.edge))
        return GraphArrays(arcs.first, arcs.tail, arcs.head, costs, arcs.source, self._points, self._spherical)
