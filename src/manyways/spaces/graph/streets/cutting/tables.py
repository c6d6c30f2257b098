"""`Tables`: a copy of a network's arrays with room for cuts, so that a query costs what it changes."""

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, frozen
from manyways.spaces.graph.kernels import GraphArrays, GraphIdentities
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.streets.cutting.layout import ARCS_PER_VERTEX, Layout
from manyways.spaces.graph.streets.cutting.table_kernels import Patch, Rows, list_arrivals, swap_arcs


def pushed_up(vertices: Ids, nodes: int, room: int) -> Ids:
    """As a `Layout` numbers them."""
    return np.where(vertices < nodes, vertices, vertices + np.uint32(room))


class Tables:
    """They serve one cut network at a time."""

    def __init__(self, network: GraphNetwork, room: int) -> None:
        topology, self._arc_count = network.topology, network.step_count
        self._nodes, self._room = nodes, _ = topology.node_count, room

        def with_gap(by_vertex: Array) -> Array:
            return np.concatenate([by_vertex[:nodes], by_vertex[nodes - 1 : nodes].repeat(room, 0), by_vertex[nodes:]])

        def rows(arcs: GraphArrays) -> Rows:
            ends = with_gap(arcs.end_arc)
            tails, heads = (longer(pushed_up(vertices, nodes, room)) for vertices in (arcs.tail, arcs.head))
            return Rows(np.r_[np.uint32(0), ends], ends, tails, heads, longer(arcs.cost), longer(arcs.twin))

        def longer(by_arc: Array) -> Array:
            return np.concatenate([by_arc, np.zeros(ARCS_PER_VERTEX * room + 1, by_arc.dtype)])

        self._forward, self._backward = rows(network.forward), rows(network.backward)
        self._plain_first, self._piece = self._backward.first_arc.copy(), longer(topology.forward.edge)
        self._owner, self._onward = with_gap(topology.owner), with_gap(pushed_up(topology.onward, nodes, room))
        self._points, self._is_spherical = with_gap(network.forward.points), network.forward.spherical
        self._seen = [Rows._make(frozen(column.view()) for column in own) for own in (self._forward, self._backward)]
        self._seen_points = frozen(self._points.view())
        self.identities = GraphIdentities(*(frozen(own.view()) for own in (self._owner, self._piece, self._onward)))
        self._undo: tuple[Patch, Ids] | None = None

    def lay(self, layout: Layout, costs: Floats, points: Floats) -> tuple[GraphArrays, GraphArrays]:
        """In place of the last. `costs` is by the layout's arc, and `points` by its vertex."""
        forward, backward, first = self._forward, self._backward, self._nodes
        if self._undo is not None:
            patch, heads = self._undo
            swap_arcs(forward, self._piece, patch, self._arc_count)
            backward.first_arc[heads], backward.end_arc[heads] = self._plain_first[heads], self._plain_first[heads + 1]
            gap = slice(first, first + self._room)
            forward.first_arc[gap] = forward.end_arc[gap] = self._owner[gap] = 0
        patch = Patch(layout.arc, layout.tail, layout.head.copy(), layout.piece.copy(), costs.copy())
        self._undo, new = (patch, layout.head), slice(first, first + len(layout.owner))
        swap_arcs(forward, self._piece, patch, self._arc_count)
        by_head = layout.arc[layout.head.argsort(kind="stable")]
        counts = layout.arc.item(-1) + 1, list_arrivals(forward, backward, self._plain_first, by_head, self._arc_count)
        self._owner[new], self._onward[new], self._points[new] = layout.owner, layout.onward, points
        ahead, back = (
            GraphArrays(
                rows.first_arc,
                rows.end_arc,
                rows.tail[:count],
                rows.head[:count],
                rows.cost[:count],
                rows.twin,
                self._seen_points,
                self._is_spherical,
            )
            for rows, count in zip(self._seen, counts, strict=True)
        )
        return ahead, back
