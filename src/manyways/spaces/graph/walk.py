"""Routes on a graph, as flat arrays: each step is an arc, and its item is that arc's edge."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints, ranges
from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.spaces.graph.kernels import edge_overlaps
from manyways.spaces.walk import Comparer, Walk

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph


class GraphWalk(Walk):
    space: "Graph"
    most_compared = 20_000_000

    @cached_property
    def items(self) -> Ids:
        return self.space.network.items_of(self.paths.steps)

    @property
    def item_offsets(self) -> Ints:
        return self.paths.offsets

    @cached_property
    def step_costs(self) -> Floats:
        return self.space.network.forward.cost.take(self.paths.steps)

    def shared_among_items(self, by_step: Floats) -> Floats:
        return by_step

    def step_costs_under(self, item_costs: Floats) -> Floats:
        return item_costs

    def lines(self) -> Lists:
        space, paths, firsts = self.space, self.paths, self.node_offsets
        backward = space.edge_ends[0][self.items] != self.nodes[self.step_tails]
        arcs, which = np.unique(2 * self.items + backward, return_inverse=True)
        lines = space.lines(arcs // 2, arcs % 2 == 1)
        starts = Lists.of(firsts, self.nodes[firsts[:-1]], lambda nodes: space.xy_at(nodes).repeat(2, axis=0))
        # Each node brings a run of points: the start itself, and any other the edge that leads to it, less its first.
        begins = np.insert(lines.offsets[which] + 1, paths.offsets[:-1], len(lines.xy) + 2 * starts.which)
        counts = np.insert(np.diff(lines.offsets)[which] - 1, paths.offsets[:-1], 1 + (paths.lengths == 0))
        offsets, points = ranges(begins, counts)
        return Lists(offsets[firsts], points, np.vstack([lines.xy, starts.values]))

    def comparer(self, offsets: Ints, items: Ids, weights: Floats) -> Comparer:
        def shares_of(pairs: Ints, radius: int | None) -> Floats:
            if radius is not None:
                raise InputError("radius counts the cells of a grid. On a graph, routes overlap on shared edges.")
            shares = np.empty(len(pairs))
            edge_overlaps(offsets, items, weights, pairs, np.zeros(len(self.space.costs), np.uint32), shares)
            return shares

        return shares_of

    def _is_a_choice(self, tails: Ids, heads: Ids, before: Ints, after: Ints) -> Any:
        """A bend in a street is no turn, but turning back is."""
        junctions_passed = np.cumsum(self.space.junctions[tails])
        return (junctions_passed[after] > junctions_passed[before]) | (tails[before] == heads[after])
