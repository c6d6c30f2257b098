"""Routes on a graph, as flat arrays: each step is an arc, and its item is that arc's edge."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from manyways.core.arrays import Flags, Floats, Ids, Ints, ranges
from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.spaces.graph.common_pieces import CommonPieces
from manyways.spaces.graph.kernels import edge_overlaps
from manyways.spaces.graph.streets.alongside import Alongside, checked_radius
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
        return self.space.network.step_costs(self.paths.steps)

    @cached_property
    def are_backward(self) -> Flags:
        """Whether each step goes from its edge's head to its tail."""
        return self.space.network.run_backward(self.paths.steps)

    @property
    def step_lengths(self) -> Floats:
        return self.space.edge_lengths.take(self.items) * self.shares

    @property
    def lengths(self) -> Floats:
        return self.total(self.step_routes, self.step_lengths)

    @property
    def step_durations(self) -> Floats | None:
        """Each with the turn onto it."""
        space, items = self.space, self.items
        if (times := space.edge_times) is None:
            return self.step_costs if space.unit == "seconds" else None
        durations = times.take(items) * self.shares
        if space.turn_times is not None:
            delays = space.turn_times.between(items[:-1], items[1:], len(space.costs))
            durations[1:] += np.where(np.diff(self.step_routes) == 0, delays, 0)
        return durations

    @property
    def durations(self) -> Floats | None:
        return None if (by_step := self.step_durations) is None else self.total(self.step_routes, by_step)

    def shared_among_items(self, by_step: Floats) -> Floats:
        return by_step

    def step_costs_under(self, item_costs: Floats) -> Floats:
        return np.asarray(item_costs * np.reshape(self.shares, (-1, 1)))

    def lines(self) -> Lists:
        space, paths, firsts = self.space, self.paths, self.node_offsets
        arcs, which = np.unique(2 * self.pieces + self.are_backward, return_inverse=True)
        lines = space.piece_lines(arcs // 2, arcs % 2 == 1)
        starts = Lists.of(firsts, self.nodes[firsts[:-1]], lambda nodes: space.xy_at(nodes).repeat(2, axis=0))
        # Each node brings a run of points: the start itself, and any other the edge that leads to it, less its first.
        begins = np.insert(lines.offsets[which] + 1, paths.offsets[:-1], len(lines.xy) + 2 * starts.which)
        counts = np.insert(np.diff(lines.offsets)[which] - 1, paths.offsets[:-1], 1 + (paths.lengths == 0))
        offsets, points = ranges(begins, counts)
        return Lists(offsets[firsts], points, np.vstack([lines.xy, starts.values]))

    def checked_radius(self, radius: float | None) -> float:
        if self.space.is_streets:
            return checked_radius(self.space, radius)
        if radius is not None and radius != 0:
            raise InputError("radius is for grids and street maps. On other graphs, routes overlap on shared edges.")
        return 0.0

    def comparer(self, others: Sequence[Self], weights: Floats, radius: float | None) -> Comparer:
        walks = self, *others
        if radius:
            return partial(Alongside(walks, radius).shares, weights=weights)
        if others:
            pieces = CommonPieces.of(walks)
            routes, count = (pieces.offsets, pieces.taken, pieces.divided(weights)), len(pieces.edges)
        else:
            routes, count = (self.item_offsets, self.pieces, weights), self.space.piece_count

        def shares_of(pairs: Ints) -> Floats:
            shares = np.empty(len(pairs))
            edge_overlaps(*routes, pairs, np.zeros(count, np.uint32), shares)
            return shares

        return shares_of

    def _is_a_choice(self, tails: Ids, heads: Ids, before: Ints, after: Ints) -> Any:
        """A bend in a street is no turn, but turning back is."""
        junctions_passed = np.cumsum(self.space.junctions[tails])
        return (junctions_passed[after] > junctions_passed[before]) | (tails[before] == heads[after])
