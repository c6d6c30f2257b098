"""A graph as kernels see it, in compressed sparse rows, and the kernels that only graphs need."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import straight_distance
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import brief_quick_kernel, kernel
from manyways.spaces.union_find_kernels import flatten, union


class GraphArrays(NamedTuple):
    """Arcs sorted by tail: those of vertex v are `first_arc[v]` up to `end_arc[v]`.

    Unless edges have been cut, that is `first_arc[v + 1]`.
    """

    first_arc: Ids
    end_arc: Ids
    tail: Ids
    head: Ids
    cost: Floats
    twin: Ids  # where arcs are turned round, the arc that each one reverses
    points: Floats  # (vertices, 3), in a plane or on the unit sphere; no rows without coordinates
    spherical: bool

    def arcs_from(self, tail: int) -> range:
        return range(self.first_arc[tail], self.end_arc[tail])

    def arc_head(self, tail: int, arc: int) -> Any:
        return self.head[arc]

    def arc_cost(self, tail: int, arc: int, head: int) -> Any:
        return self.cost[arc]

    def step_along(self, tail: int, arc: int) -> int:
        return arc

    def step_tail(self, step: int) -> Any:
        return self.tail[step]

    def step_cost(self, step: int, head: int) -> Any:
        return self.cost[step]

    def reversed_step(self, step: int, head: int) -> Any:
        return self.twin[step]

    def straight_distance(self, one: int, other: int) -> float:
        points = self.points
        chord = math.sqrt(
            (points[one, 0] - points[other, 0]) ** 2
            + (points[one, 1] - points[other, 1]) ** 2
            + (points[one, 2] - points[other, 2]) ** 2
        )
        return 2.0 * math.asin(min(0.5 * chord, 1.0)) if self.spherical else chord

    def is_dominated(self, costs: Floats, vertex: int, cost: float) -> bool:
        return False

    def useful_arcs(self, costs: Floats, tail: int, arcs: range) -> range:
        return arcs

    def surely_exceeds(self, arc: int, cost: float) -> bool:
        return False

    def is_in_rows(self) -> bool:
        return False


class GraphIdentities(NamedTuple):
    owner: Ids  # by vertex
    edge: Ids  # by arc; if that is cut, the piece
    onward: Ids  # by vertex

    def node_of(self, vertex: int) -> Any:
        return self.owner[vertex]

    def move_of(self, step: int, head: int) -> Any:
        return self.edge[step]

    def onward_from(self, vertex: int) -> Any:
        return self.onward[vertex]


class GraphLengths(NamedTuple):
    piece: Ids  # by arc
    of_edges: Floats
    of_pieces: Floats  # of edges that are cut

    def step_length(self, step: int, head: int) -> Any:
        piece = np.int64(self.piece[step])
        return self.of_edges[piece] if piece < len(self.of_edges) else self.of_pieces[piece - len(self.of_edges)]


class GraphAmounts(NamedTuple):
    by_arc: Floats  # a row for each of some prices

    def amount(self, row: int, tail: int, arc: int, head: int) -> Any:
        return self.by_arc[row, arc]

    def crossed(self, tail: int, arc: int, head: int) -> tuple[Any, Any, Any]:
        return False, 0, 0


@kernel
def least_cost_per_distance(graph: GraphArrays) -> float:
    """The largest factor by which straight distance never overestimates an arc: 0 if any arc is free."""
    least = math.inf
    for arc in range(len(graph.cost)):
        if graph.cost[arc] == 0.0:
            return 0.0
        least = min(least, graph.cost[arc] / straight_distance(graph, graph.tail[arc], graph.head[arc]))
    return least if least < math.inf else 0.0


@brief_quick_kernel
def write_edges(edge_of: Ids, steps: Ids, edges: Ints) -> None:
    """A third of the time of NumPy's `take` and `astype`, on one route."""
    for position in range(len(steps)):
        edges[position] = edge_of[steps[position]]


@kernel
def group_by_key(keys: Ids, first: Ids, order: Ids) -> None:
    """A stable counting sort: key k's positions become `order[first[k]:first[k + 1]]`. `first` starts at 0."""
    for key in keys:
        first[key] += 1
    for key in range(1, len(first)):
        first[key] += first[key - 1]
    for position in range(len(keys) - 1, -1, -1):
        first[keys[position]] -= 1
        order[first[keys[position]]] = position


@kernel
def label_nodes(tails: Ids, heads: Ids, label: Ids) -> None:
    """`label` begins as 0, 1, 2..."""
    for edge in range(len(tails)):
        union(label, tails[edge], heads[edge])
    flatten(label)


@kernel
def edge_overlaps(offsets: Ints, edges: Ids, weight: Floats, pairs: Ints, owner: Ids, shares: Floats) -> None:
    """For each pair of routes, the share of the first one's `weight` that lies on the second.

    `owner` is by edge, and starts at 0. Pairs with the same second route should stand together.
    """
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        if pair == 0 or other != pairs[pair - 1, 1]:
            for edge in edges[offsets[other] : offsets[other + 1]]:
                owner[edge] = other + 1
        total = shared = 0.0
        for position in range(np.uint64(offsets[one]), np.uint64(offsets[one + 1])):
            total += weight[position]
            shared += (owner[edges[position]] == other + 1) * weight[position]
        shares[pair] = shared / total if total else 1.0
