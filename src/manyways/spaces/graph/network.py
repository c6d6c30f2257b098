"""The network of a graph: its topology, with a cost on each arc."""

import zlib

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen
from manyways.core.checks import typical_low_cost
from manyways.core.paths import Paths
from manyways.geo.coordinates import Coordinates
from manyways.process.lazy import cached_property
from manyways.spaces.graph.connectivity import Reach
from manyways.spaces.graph.contraction import contract
from manyways.spaces.graph.kernels import GraphArrays, GraphIdentities, least_cost_per_distance, write_edges
from manyways.spaces.graph.topology import Arcs, Topology
from manyways.spaces.network import Network


class GraphNetwork(Network):
    lists_arcs = True

    def __init__(
        self, topology: Topology, costs: Floats, coordinates: Coordinates | None, turn_costs: Floats | None = None
    ) -> None:
        """`costs` is by edge, and `turn_costs` by arc."""
        super().__init__(topology.vertex_count, topology.workspaces)
        self.topology, self.costs, self.turn_costs, self._coordinates = topology, costs, turn_costs, coordinates
        self.repeats_nodes = bool(topology.turns) or len(topology.local_edges) > 0 or turn_costs is not None
        self._reach: Reach | None = None

    @property
    def uncut(self) -> "GraphNetwork":
        return self

    @property
    def node_count(self) -> int:
        return self.topology.node_count

    def uncut_before(self, vertices: Ids) -> Ids:
        """Vertices of `uncut`, one of which every route from there to one of these must reach."""
        return vertices

    def plain_vertices(self, vertices: Ids) -> Ints:
        """Their numbers in the map's own network, or -1 for those of terminals."""
        return vertices.astype(np.int64)

    @property
    def plain_steps(self) -> Ints | slice:
        """The step that each of the map's own is here."""
        return slice(None)

    @cached_property
    def forward(self) -> GraphArrays:
        costs = self.costs.take(self.topology.forward.edge)
        if not self.topology.directed:
            costs[self.topology.second_ways_round] = np.inf
        return self._priced(self.topology.forward, costs if self.turn_costs is None else costs + self.turn_costs)

    @cached_property
    def backward(self) -> GraphArrays:
        return self._priced(self.topology.backward, self.forward.cost.take(self.topology.backward.source))

    @cached_property
    def checksum(self) -> int:
        """Of the arcs, their order and their costs: all that a hierarchy is made from."""
        arcs = self.forward
        return zlib.crc32(arcs.cost.data, zlib.crc32(arcs.head.data, zlib.crc32(arcs.first_arc.data)))

    @cached_property
    def identities(self) -> GraphIdentities:
        return GraphIdentities(self.topology.owner, self.topology.forward.edge, self.topology.onward)

    @cached_property
    def highest_turn_cost(self) -> float:
        costs = self.turn_costs
        return 0.0 if costs is None else float(costs.max(where=costs < np.inf, initial=0.0))

    @cached_property
    def loops_may_tie(self) -> bool:
        return self.repeats_nodes and (self.turn_costs is not None or not self.costs.all())

    @cached_property
    def cost_per_distance(self) -> float:
        return least_cost_per_distance(self.forward) if self._coordinates else 0.0

    @cached_property
    def bucket_width(self) -> float:
        return typical_low_cost(self.costs if self.turn_costs is None else self.forward.cost)

    def is_apart(self, start: int, goal: int) -> bool:
        node = self.node_of(start)
        return super().is_apart(node, goal) if self._reach is None else not self._reach.leads(node, goal)

    @property
    def parts(self) -> Ids:
        return self.topology.parts

    def label_components(self) -> Reach:
        if self._reach is None:
            topology, is_open = self.topology, self.costs < np.inf
            self._reach = Reach(
                topology.node_count, topology.tails[is_open], topology.heads[is_open], topology.directed
            )
        return self._reach

    @property
    def step_count(self) -> int:
        return len(self.topology.forward.head)

    def vertices_of(self, node: int) -> Ids:
        if not len(self.topology.extra_owners):
            return np.array([node], np.uint32)
        first = self.topology.first_extra
        return np.array([node, *range(first.item(node), first.item(node + 1))], np.uint32)

    def arrivals(self, node: int, *, is_start: bool) -> dict[int, Ids]:
        vertices = self.vertices_of(node)
        if len(vertices) == 1:
            return {node: vertices}
        into = self.backward
        entered = vertices[(into.end_arc[vertices] > into.first_arc[vertices]) | ((vertices == node) & is_start)]
        onward = self.identities.onward[entered]
        return {vertex: entered[onward == vertex] for vertex in onward.tolist()} or {node: vertices}

    def onward_from(self, vertex: int) -> int:
        return int(self.identities.onward[vertex])

    def stops_along(self, steps: Ids) -> Ids:
        arrivals = self.forward.head.take(steps[:-1])
        return self.nodes_of(arrivals[arrivals != self.forward.tail.take(steps[1:])])

    def states_of(self, vertices: Ids) -> Ids:
        return self.topology.states[vertices]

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

    def moves_of(self, paths: Paths, goal: int) -> Ids:
        return self.pieces_of(paths.steps)

    def step_costs(self, steps: Ids) -> Floats:
        return self.forward.cost.take(steps)

    def run_backward(self, steps: Ids) -> Flags:
        """Whether each goes from its edge's head to its tail."""
        return np.asarray(self.nodes_left(steps) != self.topology.tails[self.items_of(steps)])

    def edges_of(self, steps: Ids) -> Ints:
        if self.gap:
            return frozen(self.items_of(steps).astype(np.int64))
        write_edges(self.topology.forward.edge, steps, edges := np.empty(len(steps), np.int64))
        return frozen(edges)

    def least_by_item(self, from_start: Floats, to_goal: Floats) -> Floats:
        arcs, by_edge = self.forward, np.full(len(self.uncut.costs), np.inf)
        edges = self.items_of(np.arange(self.step_count, dtype=np.uint32))
        np.minimum.at(by_edge, edges, from_start[arcs.tail] + arcs.cost + to_goal[arcs.head])
        return by_edge

    def contracted(self, kept: Ids, amounts: Floats | None) -> tuple[Network, Ids, Floats | None]:
        arcs = self.forward
        if amounts is not None:  # as imaginary parts, which are added up with the costs and only break their ties
            both: Array = np.column_stack([arcs.cost, np.where(arcs.cost < np.inf, amounts, 0)]).view(np.complex128)
            arcs = arcs._replace(cost=both.ravel())
        (tails, heads, costs), position = contract(arcs, kept)
        topology = Topology(int(position[-1]) + 1, position[tails], position[heads], True, kept[:0], frozenset())
        totals = None if amounts is None else costs.imag[topology.forward.edge]
        return GraphNetwork(topology, costs.real.copy(), None), position, totals

    def step_amounts(self, by_edge: Floats, by_turn: Floats | None) -> Floats:
        """For each step, that of its edge and of the turn onto it. `by_turn` is by the map's own arcs."""
        amounts = by_edge.take(self.topology.forward.edge)
        return amounts if by_turn is None else amounts + by_turn

    @property
    def step_keys(self) -> Ids:
        """By step, a number that depends on the map alone."""
        return np.arange(self.step_count, dtype=np.uint32)

    @cached_property
    def noise_keys(self) -> Ids:
        """By step, a number that is the same for all steps along one way."""
        steps = np.arange(self.step_count, dtype=np.uint32)
        return steps if self.turn_costs is None else 2 * self.items_of(steps) + self.run_backward(steps)

    def _priced(self, arcs: Arcs, costs: Floats) -> GraphArrays:
        where, derived = self._coordinates, self.topology.derived
        if "points" not in derived:
            derived["points"] = frozen(np.empty((0, 3)) if where is None else self.spread_to_vertices(where.points))
        is_spherical = where is not None and where.geographic
        return GraphArrays(
            arcs.first,
            arcs.first[1:],
            arcs.tail,
            arcs.head,
            frozen(costs),
            arcs.source,
            derived["points"],
            is_spherical,
        )
