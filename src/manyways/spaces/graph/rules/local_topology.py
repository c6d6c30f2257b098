"""The vertex splitting that keeps local-only edges to the beginning and the end of a trip."""

from typing import Any

import numpy as np

from manyways.core.arrays import Ids, frozen, ranges
from manyways.spaces.graph.topology import Edges, Topology
from manyways.spaces.network import Workspaces

_BEGINNING, _MIDDLE, _END = range(3)


class LocalTopology(Topology):
    """Where a local-only edge begins or ends, a vertex also remembers the trip's phase.

    Its beginning lasts until it takes a public edge. The next local one starts its end, and no public one may follow.
    A waypoint ends one trip and begins another.
    """

    def __init__(self, plain: Topology, local_edges: Ids) -> None:
        self.node_count, self.tails, self.heads = plain.node_count, plain.tails, plain.heads
        self.directed, self.zones, self.turns = plain.directed, plain.zones, plain.turns
        self.local_edges, self.workspaces = frozen(local_edges), Workspaces()
        arcs = plain.forward
        is_local = np.isin(arcs.edge, local_edges, kind="table")
        exists = np.zeros((plain.vertex_count, 3), np.bool_)
        exists[arcs.head, np.where(is_local, _END, _MIDDLE)] = True
        exists &= np.isin(plain.owner, np.r_[self.tails[local_edges], self.heads[local_edges]], kind="table")[:, None]
        exists[:, _BEGINNING] = True

        states, phases = np.nonzero(exists)
        order = np.lexsort((plain.owner[states], (states >= self.node_count) | (phases != _BEGINNING)))
        states, phases, self.vertex_count = states[order], phases[order], len(order)
        vertex_of = np.zeros(exists.shape, np.uint32)
        vertex_of[states, phases] = np.arange(self.vertex_count)
        vertex_of = np.where(exists, vertex_of, vertex_of[:, :1])  # far from local edges, one vertex serves
        self.extra_owners = plain.owner[states[self.node_count :]]
        self.onward = frozen(vertex_of[plain.onward[states], _BEGINNING])

        counts = np.diff(arcs.first)[states].astype(np.int64)
        tails, arc = np.arange(self.vertex_count, dtype=np.uint32).repeat(counts), ranges(arcs.first[states], counts)[1]
        is_allowed = is_local[arc] | (phases[tails] != _END)
        tails, arc = tails[is_allowed], arc[is_allowed]
        after = np.where(is_local[arc], np.where(phases[tails] == _BEGINNING, _BEGINNING, _END), _MIDDLE)
        self.forward = self._sorted(tails, vertex_of[arcs.head[arc], after], arcs.edge[arc])

    def __reduce__(self) -> tuple[Any, ...]:
        ends = self.tails, self.heads
        return topology_of, (self.node_count, *ends, self.directed, self.zones, self.turns, self.local_edges)


def topology_of(
    node_count: int, tails: Ids, heads: Ids, directed: bool, zones: Ids, turns: frozenset[Edges], local_edges: Ids
) -> Topology:
    plain = Topology(node_count, tails, heads, directed, zones, turns)
    return LocalTopology(plain, local_edges) if len(local_edges) else plain
