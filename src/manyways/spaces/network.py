"""A space as searches see it: vertices and arcs, and the way back to the user's nodes and edges."""

from abc import ABC, abstractmethod

import numpy as np

from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Floats, Ids
from manyways.core.frontier import Frontier, new_frontier


class Network(ABC):
    """Nodes (or cells) are numbered from 0. Routes from node i begin at vertex i.

    A node whose rules depend on how it is reached owns further vertices, numbered after those.
    """

    def __init__(self, vertex_count: int, spare_frontiers: list[Frontier]) -> None:
        self.vertex_count = vertex_count
        self._spare_frontiers = spare_frontiers

    @property
    @abstractmethod
    def forward(self) -> SpaceArrays: ...

    @property
    @abstractmethod
    def backward(self) -> SpaceArrays:
        """The same arcs, turned round."""

    @property
    @abstractmethod
    def cost_per_distance(self) -> float:
        """What the straight distance is multiplied by to make the default heuristic."""

    @property
    @abstractmethod
    def bucket_width(self) -> float:
        """A cost that few steps fall short of."""

    @property
    @abstractmethod
    def parts(self) -> Ids:
        """A label for each node. No route joins two whose labels differ."""

    def is_apart(self, start: int, goal: int) -> bool:
        """Whether labels show, without a search, that no route leads from a vertex to a node."""
        parts = self.parts
        return bool(parts.item(start) != parts.item(goal))

    @abstractmethod
    def survey(self) -> object:
        """A search has failed that the labels let through. Make them exact, so that the next is spared."""

    @property
    def step_count(self) -> int:
        """Steps are numbered from 0 up to this."""
        return self.vertex_count

    def vertices_of(self, node: int) -> Ids:
        return np.array([node], np.uint32)

    def vertices_of_any(self, nodes: Ids) -> Ids:
        return nodes

    def node_of(self, vertex: int) -> int:
        return vertex

    def nodes_of(self, vertices: Ids) -> Ids:
        return vertices

    def spread_to_vertices(self, by_node: Floats) -> Floats:
        return by_node

    def least_by_node(self, by_vertex: Floats) -> Floats:
        return by_vertex

    def vertices_left(self, steps: Ids) -> Ids:
        """The vertex that each step leaves."""
        return steps

    def nodes_left(self, steps: Ids) -> Ids:
        return self.nodes_of(self.vertices_left(steps))

    def nodes_along(self, steps: Ids, goal: int) -> Ids:
        nodes = np.empty(len(steps) + 1, np.uint32)
        nodes[:-1], nodes[-1] = self.nodes_left(steps), goal
        return nodes

    def last_vertex(self, steps: Ids, goal: int) -> int:
        """Where a route to the node `goal` ends."""
        return goal

    def items_of(self, steps: Ids) -> Ids:
        """For each step, the edge id or the cell: a position in the space's flattened `costs`."""
        return steps

    def arrivals(self, node: int) -> dict[int, Ids]:
        """The ways to call at a node: for each vertex from which a trip can go on, those at which it must arrive."""
        return {node: self.vertices_of(node)}

    def borrow_frontier(self) -> Frontier:
        """Search state that no other thread holds. Give it back with no goal marked, or not at all."""
        try:
            return self._spare_frontiers.pop()
        except IndexError:
            return new_frontier(self.vertex_count)

    def give_back(self, frontier: Frontier) -> None:
        self._spare_frontiers.append(frontier)
