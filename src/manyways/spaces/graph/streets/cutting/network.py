"""`CutNetwork`: a graph's network, with some edges cut at spots."""

import math
from threading import RLock

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids
from manyways.process.forks import reset_on_fork
from manyways.process.lazy import cached_property
from manyways.spaces.graph.connectivity import Reach
from manyways.spaces.graph.kernels import GraphArrays, GraphIdentities
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.streets.cutting.cuts import Cuts
from manyways.spaces.graph.streets.cutting.layout import ARCS_PER_VERTEX, NO_TURN, USUAL_ROOM, Layout
from manyways.spaces.graph.streets.cutting.tables import Tables, pushed_up
from manyways.spaces.network import Network, Workspaces


def _idle_tables() -> list[Tables]:
    return []


def _longer_noise_keys(network: GraphNetwork, room: int = USUAL_ROOM) -> Ids:
    return np.append(network.noise_keys, ~np.arange(ARCS_PER_VERTEX * room, dtype=np.uint32))


class CutNetwork(GraphNetwork):
    """It borrows the arrays that kernels need, and gives them back when the outermost `with` block on it ends.

    What a result asks of it, such as the edges of some steps, it answers without them. So a route holds little memory.
    """

    def __init__(self, uncut: GraphNetwork, cuts: Cuts, layout: Layout) -> None:
        derived, self._nodes, self.gap = uncut.topology.derived, uncut.topology.node_count, layout.room
        workspaces = derived.setdefault(Workspaces, Workspaces()) if self.gap == USUAL_ROOM else Workspaces()
        Network.__init__(self, uncut.vertex_count + self.gap, workspaces)
        self._uncut, self.cuts, self.layout, self.repeats_nodes = uncut, cuts, layout, uncut.repeats_nodes
        self.hierarchy_arrays = uncut.hierarchy_arrays
        self._lock, self._holders = reset_on_fork(RLock()), 0
        self._borrowed: tuple[Tables, GraphArrays, GraphArrays] | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._holders += 1

    def __exit__(self, failure: object, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders and self._borrowed is not None:
                self._prepared.clear()
                tables, self._borrowed = self._borrowed[0], None  # first, so that a fork never finds them in two hands
                if failure is None and self.gap == USUAL_ROOM:  # after a failure, a thread may still be reading
                    self._uncut.prepared(_idle_tables).append(tables)

    def _borrow(self) -> tuple[Tables, GraphArrays, GraphArrays]:
        with self._lock:
            if self._borrowed is None:
                try:
                    tables = (self._uncut.prepared(_idle_tables) if self.gap == USUAL_ROOM else []).pop()
                except IndexError:
                    tables = Tables(self._uncut, self.gap)
                self._borrowed = tables, *tables.lay(self.layout, self._arc_costs, self._points())
            return self._borrowed

    @cached_property
    def _arc_costs(self) -> Floats:
        layout, turn_costs = self.layout, self._uncut.turn_costs
        costs = self._uncut.costs.take(layout.edge)
        np.multiply(costs, layout.share, out=costs, where=costs < np.inf)
        return (
            costs if turn_costs is None else costs + np.where(layout.turn == NO_TURN, 0, turn_costs.take(layout.turn))
        )

    def _points(self) -> Floats:
        """On the straight line between an edge's ends, where no piece is cheaper for its length than the whole."""
        arrays, topology, rows = self._uncut.forward, self._uncut.topology, []
        for spot in self.cuts.spots:
            one, other = (arrays.points[ends.item(spot.edge)].tolist() for ends in (topology.tails, topology.heads))
            point = [begin + spot.fraction * (end - begin) for begin, end in zip(one, other, strict=True)]
            size = math.hypot(*point) if arrays.spherical else 1.0
            rows.append([part / (size or 1.0) for part in point])
        return np.array([rows[node - self._nodes] for node in self.layout.owner.tolist()])

    @property
    def uncut(self) -> GraphNetwork:
        return self._uncut

    @property
    def forward(self) -> GraphArrays:
        return (self._borrowed or self._borrow())[1]

    @property
    def backward(self) -> GraphArrays:
        return (self._borrowed or self._borrow())[2]

    @property
    def identities(self) -> GraphIdentities:
        return (self._borrowed or self._borrow())[0].identities

    @property
    def highest_turn_cost(self) -> float:
        return self._uncut.highest_turn_cost

    @property
    def loops_may_tie(self) -> bool:
        return self._uncut.loops_may_tie

    @property
    def cost_per_distance(self) -> float:
        return self._uncut.cost_per_distance

    @property
    def bucket_width(self) -> float:
        return self._uncut.bucket_width

    @property
    def noise_keys(self) -> Ids:
        if self.gap == USUAL_ROOM:
            return self._uncut.prepared(_longer_noise_keys, self._uncut)
        return self.prepared(_longer_noise_keys, self._uncut, self.gap)

    @property
    def node_count(self) -> int:
        return self._nodes + len(self.cuts.spots)

    @property
    def step_count(self) -> int:
        return int(self.layout.arc[-1]) + 1

    @property
    def parts(self) -> Ids:
        return self.prepared(CutNetwork._all_parts, self)

    def _all_parts(self) -> Ids:
        parts = self._uncut.parts
        return np.append(parts, parts[[self.node_before(node) for node in range(self._nodes, self.node_count)]])

    def node_before(self, node: int) -> int:
        """The tail of a spot's edge; any other node itself."""
        if node < self._nodes:
            return node
        return int(self._uncut.topology.tails[self.cuts.spots[node - self._nodes].edge])

    def is_apart(self, start: int, goal: int) -> bool:
        parts = self._uncut.parts
        return bool(parts[self.node_before(self.node_of(start))] != parts[self.node_before(goal)])

    def label_components(self) -> Reach:
        return self._uncut.label_components()

    def vertices_of(self, node: int) -> Ids:
        if node < self._nodes:
            return pushed_up(self._uncut.vertices_of(node), self._nodes, self.gap)
        return self._spot_vertices[node - self._nodes]

    @cached_property
    def _spot_vertices(self) -> list[Ids]:
        owned: list[list[int]] = [[] for _ in self.cuts.spots]
        for vertex, node in enumerate(self.layout.owner.tolist(), self._nodes):
            owned[node - self._nodes].append(vertex)
        return [np.array(vertices, np.uint32) for vertices in owned]

    def vertices_of_any(self, nodes: Ids) -> Ids:
        return np.sort(np.concatenate([self.vertices_of(node) for node in nodes.tolist()]))

    def uncut_before(self, vertices: Ids) -> Ids:
        nodes, gap, layout, found = self._nodes, self.gap, self.layout, []
        for vertex in vertices.tolist():
            if not nodes <= vertex < nodes + gap:
                found.append(vertex)
                continue
            found += self._entries[self.cuts.spots[layout.owner.item(vertex - nodes) - nodes].edge]
        return np.array([vertex if vertex < nodes else vertex - gap for vertex in set(found)], np.uint32)

    @cached_property
    def _entries(self) -> dict[int, list[int]]:
        """By a street's first edge, the vertices from which it is entered."""
        layout, count = self.layout, self._uncut.step_count
        first_edge = {cut.edge: street[0].edge for street in self.cuts.streets for cut in street}
        entries: dict[int, list[int]] = {}
        for arc, edge, tail in zip(layout.arc.tolist(), layout.edge.tolist(), layout.tail.tolist(), strict=True):
            if arc < count:
                entries.setdefault(first_edge[edge], []).append(tail)
        return entries

    def states_of(self, vertices: Ids) -> Ids:
        is_new = (vertices >= self._nodes) & (vertices < self._nodes + self.gap)
        plain = np.where(vertices < self._nodes + self.gap, vertices * ~is_new, vertices - np.uint32(self.gap))
        return np.where(is_new, vertices, pushed_up(self._uncut.states_of(plain), self._nodes, self.gap))

    def node_of(self, vertex: int) -> int:
        new = vertex - self._nodes
        if 0 <= new < self.gap:
            return int(self.layout.owner[new])
        return vertex if new < 0 else self._uncut.node_of(vertex - self.gap)

    def nodes_of(self, vertices: Ids) -> Ids:
        return self.identities.owner.take(vertices)

    def spread_to_vertices(self, by_node: Floats) -> Floats:
        """Spots get 0."""
        return np.insert(self._uncut.spread_to_vertices(by_node), self._nodes, np.zeros(self.gap))

    def least_by_node(self, by_vertex: Floats) -> Floats:
        """Without the spots."""
        return self._uncut.least_by_node(np.delete(by_vertex, slice(self._nodes, self._nodes + self.gap)))

    def _with_own(self, plain: Array, steps: Ids, own: Array) -> Array:
        """`plain` has a value for each step, and gets those of `own` where the layout has the step."""
        rows = self.layout.arc.searchsorted(steps)
        is_own = self.layout.arc.take(rows, mode="clip") == steps
        plain[is_own] = own[rows[is_own]]
        return plain

    def _known(self, steps: Ids) -> Ids:
        return np.minimum(steps, np.uint32(self._uncut.step_count - 1))

    def vertices_left(self, steps: Ids) -> Ids:
        return self.forward.tail.take(steps)

    def nodes_left(self, steps: Ids) -> Ids:
        return self._with_own(self._uncut.nodes_left(self._known(steps)), steps, self._tail_nodes)

    @cached_property
    def _tail_nodes(self) -> Ids:
        return np.array([self.node_of(vertex) for vertex in self.layout.tail.tolist()], np.uint32)

    def last_vertex(self, steps: Ids, goal: int) -> int:
        return int(self.forward.head[steps[-1]]) if len(steps) else goal

    def items_of(self, steps: Ids) -> Ids:
        return self._with_own(self._uncut.items_of(self._known(steps)), steps, self.layout.edge)

    def pieces_of(self, steps: Ids) -> Ids:
        return self._with_own(self._uncut.items_of(self._known(steps)), steps, self.layout.piece)

    def step_costs(self, steps: Ids) -> Floats:
        return self._with_own(self._uncut.step_costs(self._known(steps)), steps, self._arc_costs)

    def run_backward(self, steps: Ids) -> Flags:
        return self._with_own(self._uncut.run_backward(self._known(steps)), steps, self.layout.is_backward)
