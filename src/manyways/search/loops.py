"""A route repeats a node only where a banned turn forces it.

A loop is **needless** if the route is still legal without it. That depends on the next few edges, so a route that comes
back to a node carries a **shortcut**: the vertex at which it would be had it left the loop out. The shortcut takes the
same edges until one is banned for it, and the loop was needed; or until it meets the route, and the loop was not.
"""

from collections.abc import Iterable

import numpy as np

from manyways.core.arrays import Ids
from manyways.core.paths import Paths
from manyways.search.loop_kernels import cut_loops
from manyways.search.trip import Leg
from manyways.spaces.graph.network import GraphNetwork

Vertices = frozenset[int]


def can_loop(leg: Leg) -> bool:
    """Whether a route that repeats no vertex may still repeat a node."""
    network = leg.space.network
    return isinstance(network, GraphNetwork) and bool(network.topology.turns)


def without_needless_loops(leg: Leg, paths: Paths) -> Paths:
    network = leg.space.network
    if not (isinstance(network, GraphNetwork) and can_loop(leg)):
        return paths
    topology, offsets, steps, costs = network.topology, paths.offsets.copy(), paths.steps.copy(), paths.costs.copy()
    scratch = np.empty(topology.node_count, np.uint32), *np.empty((2, paths.lengths.max(initial=0) + 1), np.uint32)
    cut_loops(network.forward, topology.forward.edge, topology.owner, leg.goals, offsets, steps, costs, *scratch)
    return Paths(offsets, steps[: offsets[-1]], costs, paths.extras)


def has_needless_loop(leg: Leg, path: Paths) -> bool:
    return len(without_needless_loops(leg, path).steps) < len(path.steps)


def vertices_along(leg: Leg, steps: Ids) -> Ids:
    network = leg.space.network
    return np.append(network.vertices_left(steps), np.uint32(network.last_vertex(steps, leg.goal)))


def is_loop_free(leg: Leg, path: Paths) -> bool:
    vertices = vertices_along(leg, path.steps)
    repeats = len(np.unique(vertices)) < len(vertices) or np.isin(vertices[:-1], leg.goals).any()
    return not (repeats or has_needless_loop(leg, path))


class LoopDetector:
    """Tells, step by step, when a route in the making has made a needless loop."""

    def __init__(self, leg: Leg) -> None:
        network = leg.space.network
        assert isinstance(network, GraphNetwork)
        self.topology, self.goals = network.topology, frozenset(leg.goals.tolist())
        self._moves: dict[int, dict[int, int]] = {}

    def moves(self, vertex: int) -> dict[int, int]:
        """The vertex that each legal edge leads to."""
        if vertex not in self._moves:
            arcs = self.topology.forward
            own = slice(arcs.first[vertex], arcs.first[vertex + 1])
            self._moves[vertex] = dict(zip(arcs.edge[own].tolist(), arcs.head[own].tolist(), strict=True))
        return self._moves[vertex]

    def after(self, shortcuts: Vertices, arc: int, visited: Iterable[int]) -> Vertices | None:
        """The shortcuts once a route has taken `arc`, or `None` if one of its loops is then needless.

        `visited` holds vertices that it has been at. Returns to any other go unnoticed.
        """
        arcs, owner = self.topology.forward, self.topology.owner
        edge, head = arcs.edge.item(arc), arcs.head.item(arc)
        onward = {self.moves(vertex)[edge] for vertex in shortcuts if edge in self.moves(vertex)}
        onward.update(vertex for vertex in visited if owner.item(vertex) == owner.item(head))
        is_needless = head in onward or (head in self.goals and not self.goals.isdisjoint(onward))
        return None if is_needless else frozenset(onward)

    def is_repeat(self, arc: int, visited: Iterable[int]) -> bool:
        """Whether the route has taken this arc's edge before. If so, it led to a vertex that no other edge does."""
        into, edge = self.topology.backward, self.topology.forward.edge[arc]
        return any(vertex >= self.topology.node_count and into.edge[into.first[vertex]] == edge for vertex in visited)
