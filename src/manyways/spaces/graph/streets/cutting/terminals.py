"""`TerminalNetwork`: a street map for many trips at once, in which no trip's spots cut the edges of another's.

Each spot is a node that routes may start or end in, but never cross, as a zone is. Its arcs are copies of those along
its street, shortened to the part before it or after it. The map's own arcs stay whole.
"""

from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints, frozen, offsets_of, ranges
from manyways.process.lazy import cached_property
from manyways.spaces.graph.kernels import GraphArrays, GraphIdentities
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.streets.cutting.layout import arcs_by_edge
from manyways.spaces.graph.streets.cutting.tables import pushed_up
from manyways.spaces.graph.streets.index import StreetIndex
from manyways.spaces.graph.topology import Topology
from manyways.spaces.network import Workspaces


class Terminals(NamedTuple):
    """Distinct spots, each on its street's first edge. Spot i is node `node_count + i`."""

    edges: Ints
    fractions: Floats
    direct: Ints  # rows of two spots on one street: the start and the goal of a trip that need not leave it

    def for_trips(self, starts: Ints, goals: Ints) -> "Terminals":
        """The ends are numbers of spots, or negative. They are broadcast against each other."""
        one, other = (np.append(self.edges, none)[ends.clip(min=-1)] for ends, none in ((starts, -1), (goals, -2)))
        starts, goals = (ends[one == other] for ends in np.broadcast_arrays(starts, goals))
        keys = np.unique((starts * len(self.edges) + goals)[starts != goals])
        return self._replace(direct=np.column_stack(np.divmod(keys, max(len(self.edges), 1))))


class _Copies(NamedTuple):
    """Of arcs. Their ends are numbered as in the new network."""

    arc: Array
    tail: Array
    head: Array
    share: Array  # of its edge
    piece: Array  # from 0


class _TerminalTopology(Topology):
    """Its edges are the map's. The vertices at which spots are reached come last."""

    def __init__(self, plain: Topology, terminals: Terminals, copies: _Copies) -> None:
        nodes, count, arcs = plain.node_count, len(terminals.edges), plain.forward
        self.tails, self.heads, self.directed, self.workspaces = plain.tails, plain.heads, plain.directed, Workspaces()
        self.zones, self.turns, self.local_edges = plain.zones, plain.turns, plain.local_edges
        self.node_count, self.vertex_count = nodes + count, plain.vertex_count + 2 * count
        self.extra_owners = np.append(plain.extra_owners, np.arange(nodes, nodes + count, dtype=np.uint32))
        self.onward = frozen(np.arange(self.vertex_count, dtype=np.uint32))  # no trip here has waypoints
        self.parts = np.append(plain.parts, plain.parts[plain.tails[terminals.edges]])
        tails, heads = (
            np.append(pushed_up(own, nodes, count), new.astype(np.uint32))
            for own, new in ((arcs.tail, copies.tail), (arcs.head, copies.head))
        )
        self.forward = self._sorted(tails, heads, np.append(arcs.edge, arcs.edge[copies.arc]))


class TerminalNetwork(GraphNetwork):
    """A route in it costs just what it does on the map that is cut at its own two ends.

    Attributes:
        shares: By step, how much of its edge it travels.
        piece_count: Edges, and then the parts of edges that steps travel.
    """

    def __init__(self, plain: GraphNetwork, index: StreetIndex, terminals: Terminals) -> None:
        copies = _copies(plain.topology, index, terminals)
        super().__init__(_TerminalTopology(plain.topology, terminals, copies), plain.costs, None)
        self.terminals, self.repeats_nodes, self._plain = terminals, plain.repeats_nodes, plain
        order, is_first = self.topology.forward.source, copies.tail < self.node_count
        is_first &= copies.tail >= plain.node_count
        steps = np.arange(plain.step_count)
        self._copied = np.append(steps, copies.arc)[order]
        self._keys = np.append(steps, copies.arc + is_first * len(steps))[order].astype(np.uint32)
        self._pieces = np.append(plain.topology.forward.edge, len(plain.costs) + copies.piece)[order].astype(np.uint32)
        self.shares: Floats = np.append(np.ones(len(steps)), copies.share)[order]
        self.piece_count = len(plain.costs) + int(copies.piece.max(initial=-1)) + 1

    def plain_vertices(self, vertices: Ids) -> Ints:
        nodes, count, plain = self._plain.node_count, len(self.terminals.edges), vertices.astype(np.int64)
        plain[(vertices >= nodes) & (vertices < nodes + count) | (vertices >= self.vertex_count - count)] = -1
        return np.where(plain < nodes, plain, plain - count)

    @property
    def plain_steps(self) -> Ints:
        return np.flatnonzero(self._pieces < len(self.costs))

    def step_amounts(self, by_edge: Floats, by_turn: Floats | None) -> Floats:
        amounts = by_edge.take(self.topology.forward.edge)
        np.multiply(amounts, self.shares, out=amounts, where=np.isfinite(amounts))
        return amounts if by_turn is None else amounts + by_turn.take(self._copied)

    @cached_property
    def forward(self) -> GraphArrays:
        costs, is_whole = self.step_amounts(self.costs, self._plain.turn_costs), self._pieces < len(self.costs)
        return self._priced(self.topology.forward, np.where(is_whole, self._plain.forward.cost[self._copied], costs))

    @cached_property
    def identities(self) -> GraphIdentities:
        return GraphIdentities(self.topology.owner, frozen(self._pieces), self.topology.onward)

    @cached_property
    def bucket_width(self) -> float:
        return self._plain.bucket_width

    @property
    def step_keys(self) -> Ids:
        return self._keys

    def pieces_of(self, steps: Ids) -> Ids:
        return self._pieces.take(steps)


def _copies(topology: Topology, index: StreetIndex, terminals: Terminals) -> _Copies:
    """Those that arrive at each spot, those that leave it, and the direct ones."""
    nodes, count = topology.node_count, len(terminals.edges)
    spots, edges, is_flipped = index.all_alike(terminals.edges)
    fractions = np.where(is_flipped, 1 - terminals.fractions[spots], terminals.fractions[spots])
    first, rows = arcs_by_edge(topology)
    counts = (first[edges + 1] - first[edges]).astype(np.int64)
    cut = np.arange(len(edges)).repeat(counts)
    arc, tail, head, node = rows[ranges(first[edges], counts)[1]].T
    spot, at = spots[cut], fractions[cut]
    is_backward = (node != topology.tails[edges[cut]]) | np.isin(arc, topology.second_ways_round)
    before, after = np.where(is_backward, 1 - at, at), np.where(is_backward, at, 1 - at)
    tail, head = (pushed_up(vertices, nodes, count) for vertices in (tail, head))
    arrival = topology.vertex_count + count + spot
    arriving = _Copies(arc, tail, arrival, before, 2 * cut + is_backward)

    begins = np.flatnonzero(tail == node)  # an arc from a node's own vertex has no turn, and remembers nothing
    leaving = _Copies(*(own[begins] for own in (arc, nodes + spot, head, after, 2 * cut + ~is_backward)))

    # The spots of one street list the same arcs in the same order.
    offsets, (starts, goals) = offsets_of(np.bincount(spot[begins], minlength=count)), terminals.direct.T
    one, other = (begins[ranges(offsets[ends], np.diff(offsets)[ends])[1]] for ends in (starts, goals))
    gaps = np.where(is_backward[one], at[one] - at[other], at[other] - at[one])
    one, other, gaps = (own[gaps >= 0] for own in (one, other, gaps))
    direct = _Copies(arc[one], nodes + spot[one], arrival[other], gaps, 2 * len(edges) + np.arange(len(one)))
    return _Copies._make(map(np.concatenate, zip(arriving, leaving, direct, strict=True)))
