"""The vertices and arcs that cuts add to a topology.

An arc along a cut edge keeps its number and its turn's cost, but now ends at the first spot. Without turn rules, a spot
is an ordinary node. With them, it has a vertex for each head that such arcs had, so a route that passes remembers all
that it would have. A stop has a second one for each of those, from which a trip goes on, or turns back at the cost of
turning back where the edge ends.
"""

from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Flags, Floats, Ids, Ints
from manyways.spaces.graph.kernels import group_by_key
from manyways.spaces.graph.streets.cutting.cuts import CutEdge, Cuts
from manyways.spaces.graph.topology import Topology

USUAL_ROOM = 64  # vertices. There is room for ARCS_PER_VERTEX times as many arcs, and as many arrivals
ARCS_PER_VERTEX = 16
NO_TURN = -1


class Layout(NamedTuple):
    """New vertices follow the nodes, in a gap of `room` that pushes all other vertices up. The first are the spots'.

    Columns from `arc` on are by arc, in order: first those that have changed, and then new ones, sorted by tail.
    """

    room: int
    owner: Ids  # by new vertex
    onward: Ids
    arc: Ids
    tail: Ids
    head: Ids
    piece: Ids
    edge: Ids
    share: Floats  # of the edge
    turn: Ints  # the arc whose turn it pays for, or NO_TURN
    is_backward: Flags


class _Passage(NamedTuple):
    """One way along a cut edge."""

    spots: list[int]
    pieces: range
    is_backward: bool
    entries: dict[int, tuple[int, int]]  # by tail: the arc, and the head that it had
    vertices: dict[int, list[int]]  # by that head: the vertex at each spot, and then the head
    origin: int  # the node that it leaves


def arcs_by_edge(topology: Topology) -> tuple[Ids, Ids]:
    """Where each edge's rows begin, and the rows: an arc, its tail, its head, and the node that it leaves."""
    if arcs_by_edge not in topology.derived:
        arcs = topology.forward
        first, order = np.zeros(len(topology.tails) + 1, np.uint32), np.empty(len(arcs.edge), np.uint32)
        group_by_key(arcs.edge, first, order)
        rows = np.column_stack([order, arcs.tail[order], arcs.head[order], topology.owner[arcs.tail[order]]])
        topology.derived[arcs_by_edge] = first, rows
    first, rows = topology.derived[arcs_by_edge]
    return first, rows


class _Builder:
    """Until the size of the gap is known, new vertex i is written as ~i."""

    def __init__(self, cuts: Cuts, topology: Topology, has_rules: bool) -> None:
        self._cuts, self._topology, self._has_rules = cuts, topology, has_rules
        self.owner, self.onward = list(range(len(cuts.spots))), dict[int, int]()
        self.changed: list[tuple[int, ...]] = []  # arc, tail, head, piece, turn, is_backward
        self.new: list[tuple[int, ...]] = []  # the same, but for the arc
        for street in cuts.streets:
            passages = [passage for edge in street for passage in self._passages(edge)]
            for passage in passages:
                self._join(passage)
            for passage in passages if has_rules and cuts.stops else ():
                self._add_stops(passage, passages)

    def _passages(self, cut: CutEdge) -> list[_Passage]:
        (first, rows), topology = arcs_by_edge(self._topology), self._topology
        origin = topology.tails.item(cut.edge)
        passages = [_Passage(cut.spots, cut.pieces, False, {}, {}, origin)]
        if not topology.directed:
            passages.append(_Passage(cut.spots[::-1], cut.pieces[::-1], True, {}, {}, topology.heads.item(cut.edge)))
        for arc, tail, head, node in rows[first.item(cut.edge) : first.item(cut.edge + 1)].tolist():
            passages[node != origin or tail in passages[0].entries].entries[tail] = arc, head  # a ring has both
        return passages

    def _vertex(self, spot: int) -> int:
        self.owner.append(spot)
        return -len(self.owner)

    def _leave(self, tail: int, passage: _Passage, at: int, head: int, turn: int = NO_TURN) -> None:
        """An arc from a passage's spot number `at`, on the way to the `head` that the passage had."""
        self.new.append((tail, passage.vertices[head][at + 1], passage.pieces[at + 1], turn, passage.is_backward))

    def _join(self, passage: _Passage) -> None:
        spots, vertices = passage.spots, passage.vertices
        for tail, (arc, head) in passage.entries.items():
            if head not in vertices:
                vertices[head] = [*(self._vertex(spot) if self._has_rules else ~spot for spot in spots), head]
                for at in range(len(spots)):
                    self._leave(vertices[head][at], passage, at, head)
            self.changed.append((arc, tail, vertices[head][0], passage.pieces[0], arc, passage.is_backward))
        for at, spot in enumerate(spots if self._has_rules else ()):
            self._leave(~spot, passage, at, passage.entries[passage.origin][1])

    def _add_stops(self, passage: _Passage, street: list[_Passage]) -> None:
        onward = self._topology.onward.item
        tails = {head: tail for tail, (_, head) in passage.entries.items()}
        for at, spot in enumerate(passage.spots):
            for head, tail in tails.items() if spot in self._cuts.stops else ():
                stop = self.onward[passage.vertices[head][at]] = self._vertex(spot)
                self._leave(stop, passage, at, passage.entries[onward(tail)][1])
                for back in street:
                    if back is not passage and onward(head) in back.entries:
                        turn, further = back.entries[onward(head)]
                        self._leave(stop, back, back.spots.index(spot), further, turn)


def lay_out(cuts: Cuts, topology: Topology, has_rules: bool) -> Layout:
    built, nodes, count = _Builder(cuts, topology, has_rules), topology.node_count, len(topology.forward.head)
    rows = sorted(built.changed) + [(count + at, *row) for at, row in enumerate(sorted(built.new, reverse=True))]
    into = topology.backward.first.item
    arrivals = len(rows) + sum(into(head + 1) - into(head) for head in {row[2] for row in rows} if head >= 0)
    room = max(USUAL_ROOM, len(built.owner), -(-arrivals // ARCS_PER_VERTEX))

    def placed(vertex: int) -> int:
        return nodes + ~vertex if vertex < 0 else vertex if vertex < nodes else vertex + room

    arcs, tails, heads, pieces, turns, backward = zip(*rows, strict=True)
    edges, begins, ends = zip(*(cuts.rows[piece - cuts.edge_count] for piece in pieces), strict=True)
    onward = [placed(built.onward.get(~new, ~new)) for new in range(len(built.owner))]
    owners, onwards = np.array([[nodes + spot for spot in built.owner], onward], np.uint32)
    ids = np.array([arcs, list(map(placed, tails)), list(map(placed, heads)), pieces, edges], np.uint32)
    return Layout._make([room, owners, onwards, *ids, np.subtract(ends, begins), np.array(turns), np.array(backward)])
