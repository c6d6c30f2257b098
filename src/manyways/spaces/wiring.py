"""The network of a graph: its edges as arcs, and the extra vertices that make searches obey its rules."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manyways.arrays import Floats, Ids, frozen
from manyways.kernels.frontier import Frontier
from manyways.kernels.layout import GraphArrays, group_by_key, least_cost_per_distance
from manyways.kernels.parts import label_nodes
from manyways.spaces.connectivity import Reach
from manyways.spaces.coordinates import Coordinates
from manyways.spaces.network import Network
from manyways.spaces.turns import Edges, beginnings, moves_after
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
    Banned turns add more; see `turns`.
    """

    def __init__(
        self, node_count: int, tails: Ids, heads: Ids, directed: bool, zones: Ids, turns: frozenset[Edges]
    ) -> None:
        self.node_count = node_count
        self.tails, self.heads = frozen(tails), frozen(heads)
        self.directed = directed
        self.zones = frozen(zones)
        self.turns = turns
        zone_set = set(zones.tolist()) if turns else set()
        remembered = [recent for recent in beginnings(turns) if int(heads[recent[-1]]) not in zone_set]
        owners = np.append(zones, heads[[recent[-1] for recent in remembered]])
        order = np.argsort(owners, kind="stable")
        self.extra_owners = owners[order]  # the node of each vertex from `node_count` on
        self._zone_arrivals, vertices = np.split(node_count + np.argsort(order), [len(zones)])
        self._vertex_of = dict(zip(remembered, vertices.tolist(), strict=True))
        self.vertex_count = node_count + len(self.extra_owners)
        self.spare_frontiers: list[Frontier] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Wiring, (self.node_count, self.tails, self.heads, self.directed, self.zones, self.turns)

    @cached_property
    def owner(self) -> Ids:
        """The node of each vertex."""
        return frozen(np.concatenate([np.arange(self.node_count, dtype=np.uint32), self.extra_owners]))

    @cached_property
    def extra_vertices(self) -> dict[int, list[int]]:
        """By the nodes that own any."""
        by_node: dict[int, list[int]] = {}
        for vertex, node in enumerate(self.extra_owners.tolist(), self.node_count):
            by_node.setdefault(node, []).append(vertex)
        return by_node

    @cached_property
    def parts(self) -> Ids:
        """For each node, a label that it shares with all that any edges join it to, open or not, either way."""
        labels = np.arange(self.node_count, dtype=np.uint32)
        label_nodes(self.tails, self.heads, labels)
        return labels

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
            arrival[self.zones] = self._zone_arrivals
            heads = arrival[heads]
        plain = self._sorted(tails, heads, edges)
        return self._sorted(*self._with_turns(plain, heads.copy())) if self.turns else plain

    @cached_property
    def backward(self) -> Arcs:
        return self._sorted(self.forward.head, self.forward.tail, self.forward.edge)

    def _with_turns(self, plain: Arcs, heads: Ids) -> tuple[Ids, ...]:
        """The tails, heads and edges of the arcs, given those without the turns' vertices. `heads` is by edge."""
        extra = []
        for recent, vertex in self._vertex_of.items():
            node = int(self.heads[recent[-1]])
            leaving = plain.edge[plain.first[node] : plain.first[node + 1]].tolist()
            moves = moves_after(recent, leaving, self.turns, self._vertex_of)
            extra += [(vertex, heads[edge] if onward is None else onward, edge) for edge, onward in moves]
            if len(recent) == 1:
                heads[recent[0]] = vertex
        columns = np.array(extra, np.uint32).reshape(-1, 3).T
        return tuple(map(np.append, (plain.tail, heads[plain.edge], plain.edge), columns))

    def _sorted(self, tails: Ids, heads: Ids, edges: Ids) -> Arcs:
        first, order = np.zeros(self.vertex_count + 1, np.uint32), np.empty(len(tails), np.uint32)
        group_by_key(frozen(tails), first, order)
        return Arcs(*map(frozen, (first, tails.take(order), heads.take(order), edges.take(order), order)))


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
