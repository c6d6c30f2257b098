"""Routes on a graph whose edges are cut: a step may travel only a piece of its edge."""

from typing import Any

import numpy as np

from manyways.core.arrays import Flags, Floats, Ids, Ints
from manyways.process.lazy import cached_property
from manyways.spaces.graph.walk import GraphWalk


class CutWalk(GraphWalk):
    @cached_property
    def pieces(self) -> Ids:
        return self.space.network.pieces_of(self.paths.steps)

    @cached_property
    def shares(self) -> Floats:
        begins, ends = self.space.spans_of(self.pieces)
        return ends - begins

    @property
    def _may_turn(self) -> Flags:
        is_at_spot = self.nodes[self.step_tails[1:]] >= self.space.shape[0]
        goes_on = is_at_spot & (self.items[:-1] == self.items[1:])  # which on a ring is not the turn onto itself
        return np.asarray(super()._may_turn & ~goes_on)

    def _is_a_choice(self, tails: Ids, heads: Ids, before: Ints, after: Ints) -> Any:
        """As if every piece were its whole edge, so that turning back at a spot counts, and going on does not."""
        is_spot, backward = tails >= self.space.shape[0], self.are_backward
        first, last = (ends[self.items] for ends in self.space.edge_ends)
        first, last = np.where(backward, last, first), np.where(backward, first, last)
        passed = np.cumsum(self.space.junctions[first] & ~is_spot)
        goes_on = is_spot[after] & (self.items[before] == self.items[after]) & (backward[before] == backward[after])
        return ((passed[after] > passed[before]) | (first[before] == last[after])) & ~goes_on
