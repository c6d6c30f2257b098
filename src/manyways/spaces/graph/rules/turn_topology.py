"""The edge-based graph, in which a turn is an arc and so can have a cost."""

from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints, frozen, ranges
from manyways.geo.headings import angles_between
from manyways.spaces.graph.rules.turn_table import TurnTable
from manyways.spaces.graph.topology import Topology
from manyways.spaces.network import Workspaces
from manyways.spaces.prices import Prices, TurnKind


class Headings(NamedTuple):
    """By directed edge, which is twice an edge's id, plus 1 if it runs backward. 0 if it has no length."""

    leaving: Array
    arriving: Array
    junctions: Flags  # by node


class TurnTopology(Topology):
    """After its first step, a route is at a vertex that remembers the edge by which it came.

    An edge without length is part of its junction. After one, a vertex also remembers the last edge that had a
    heading, and whether a junction has been passed since.

    Attributes:
        states: For each vertex, that of the plain topology, which knows of zones and banned turns.
        previous: For each arc, the edge before it, or -1.
        angles: For each arc, the turn onto it in degrees, or NaN if none counts.
    """

    def __init__(self, plain: Topology, headings: Headings | None) -> None:
        self.node_count, self.tails, self.heads = plain.node_count, plain.tails, plain.heads
        self.directed, self.zones, self.turns, self.parts = plain.directed, plain.zones, plain.turns, plain.parts
        self.local_edges = plain.local_edges
        self.workspaces, self._counted = Workspaces(), dict[TurnKind, Flags]()
        arcs, owner, nodes = plain.forward, plain.owner.astype(np.int64), np.arange(plain.node_count)
        directed = 2 * arcs.edge.astype(np.int64) + (owner[arcs.tail] != plain.tails[arcs.edge])
        moving = np.ones(len(directed), np.bool_) if headings is None else headings.leaving[directed] != 0
        at_junction = np.zeros(len(directed), np.bool_) if headings is None else headings.junctions[owner[arcs.tail]]

        # A vertex's key sorts by its node. It holds its arrival, its heading's directed edge plus 1, and a bit.
        span = 2 * len(plain.tails) + 1
        rank = np.argsort(np.argsort(owner, kind="stable"))
        _, example, arrival = np.unique(rank[arcs.head] * span + directed, return_index=True, return_inverse=True)

        def last_arcs(keys: Ints) -> Ints:
            return example[keys // 2 // span]

        def arcs_from(keys: Ints, states: Array) -> tuple[Ints, Ints, Ints, Ints, Ints]:
            """By arc: the vertex that it leaves, its plain arc, that vertex's heading and bit, and its head's key."""
            counts = np.diff(arcs.first)[states].astype(np.int64)
            tails, arc = np.arange(len(states)).repeat(counts), ranges(arcs.first[states], counts)[1]
            heading, passed = (keys // 2 % span)[tails], (keys % 2)[tails]
            passed = (passed | at_junction[arc]) * (heading > 0)
            onward = np.where(moving[arc], 2 * (directed[arc] + 1), 2 * heading + passed)
            return tails, arc, heading, passed, 2 * span * arrival[arc] + onward

        keys = new = np.unique(2 * (span * arrival + (directed + 1) * moving))
        while not moving.all() and len(new):
            arrived = arcs.head[last_arcs(new)]
            new = np.setdiff1d(arcs_from(np.r_[new, new], np.r_[arrived, plain.onward[arrived]])[-1], keys)
            keys = np.union1d(keys, new)
        # Where it differs, a key has a second vertex: that from which a trip goes on, if the node is a waypoint.
        keys = keys.repeat(1 + (plain.onward[arcs.head] != arcs.head)[last_arcs(keys)])
        last, departs = last_arcs(keys), np.diff(keys, prepend=-1) == 0
        states = np.where(departs, plain.onward[arcs.head[last]], arcs.head[last])
        self.states = frozen(np.r_[nodes, states].astype(np.uint32))
        self.extra_owners, self.vertex_count = plain.owner[states], len(self.states)
        self.onward = frozen(np.r_[nodes, len(nodes) + np.arange(len(keys)) + np.roll(departs, -1)].astype(np.uint32))
        tails, arc, heading, passed, onward = arcs_from(np.r_[0 * nodes, keys], self.states)
        heads = len(nodes) + keys.searchsorted(onward)
        self.forward = self._sorted(tails.astype(np.uint32), heads.astype(np.uint32), arcs.edge[arc])
        self.previous: Ints = np.r_[np.full(len(nodes), -1), arcs.edge[last]][tails]
        self.angles: Floats = np.full(len(arc), np.nan)
        if headings is not None:
            came_from = np.column_stack([plain.tails, plain.heads]).ravel()[heading - 1]
            # A bend in a street is no turn, but turning back is.
            counts = moving[arc] & (heading > 0) & ((passed > 0) | (came_from == owner[arcs.head[arc]]))
            self.angles[counts] = angles_between(
                headings.arriving[heading[counts] - 1], headings.leaving[directed[arc[counts]]]
            )

    def turn_costs(self, prices: Prices, table: TurnTable | None, times: TurnTable | None) -> Floats:
        """For each arc, the part of its cost that depends on the edge before."""
        edges, costs, has_previous = self.forward.edge, np.zeros(len(self.previous)), self.previous >= 0
        for weight, kind in prices.turns:
            if kind not in self._counted:
                self._counted[kind] = kind.counts(self.angles)
            costs += weight * self._counted[kind]
        for weight, heights in prices.rises:
            rising = np.flatnonzero((heights[edges] > heights[self.previous]) & has_previous)
            costs[rising] += weight * (heights[edges[rising]] - heights[self.previous[rising]])
        for weight, own in ((prices.table, table), (prices.turn_times, times)):
            if own is not None and weight:
                costs += weight * own.between(self.previous, edges, len(self.tails))
        return costs
