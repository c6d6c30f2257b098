"""Routes on a graph, as flat arrays: each step is an arc, and its item is that arc's edge."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from manyways.core.arrays import Flags, Floats, Ids, Ints, ranges
from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.geo.shapes import Lines
from manyways.process.lazy import cached_property
from manyways.spaces.graph.common_pieces import CommonPieces
from manyways.spaces.graph.kernels import edge_overlaps
from manyways.spaces.graph.streets.alongside import Alongside, checked_radius
from manyways.spaces.graph.streets.cues import cues_along
from manyways.spaces.graph.streets.heights import along_lines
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
    def step_durations(self) -> Floats | None:
        """Each with the turn onto it."""
        if (times := self.space.edge_times) is None:
            return self.step_costs if self.space.unit == "seconds" else None
        return times.take(self.items) * self.shares + self.turn_times

    @property
    def turn_times(self) -> Floats:
        space, items, times = self.space, self.items, np.zeros(len(self.items))
        if space.turn_times is not None:
            delays = space.turn_times.between(items[:-1], items[1:], len(space.costs))
            times[1:] = np.where(self._may_turn, delays, 0)
        return times

    @property
    def _may_turn(self) -> Flags:
        """For each step but the first, whether its route comes to it through a node."""
        return np.asarray(np.diff(self.step_routes) == 0)

    @property
    def durations(self) -> Floats | None:
        return None if (by_step := self.step_durations) is None else self.total(self.step_routes, by_step)

    def shared_among_items(self, by_step: Floats) -> Floats:
        return by_step

    def step_costs_under(self, item_costs: Floats) -> Floats:
        return np.asarray(item_costs * np.reshape(self.shares, (-1, 1)))

    def lines(self) -> Lists:
        return self._by_point(self._arcs[2].xy, self.space.xy_at)

    def heights(self) -> Lists | None:
        if (profile := self.space.height_profile) is None:
            return None
        space, (arcs, _, lines) = self.space, self._arcs
        arcs, shares = arcs.repeat(np.diff(lines.offsets)), along_lines(lines.offsets, space.travelled(lines)) % 2
        begins, ends = space.spans_of(arcs // 2)
        fractions = begins + (ends - begins) * np.where(arcs % 2, 1 - shares, shares)
        along = profile.at(space.edges_of(arcs // 2), fractions)
        return self._by_point(along, lambda nodes: profile.at_places(nodes, space.spots))

    def cues(self) -> tuple[Ints, Lists] | None:
        if not (self.space.is_streets and len(self.paths.steps)):
            return None
        steps, cues = cues_along(self)
        return self._runs[0][self.step_tails[steps] + 1] - 1, cues

    @cached_property
    def _arcs(self) -> tuple[Ids, Ints, Lines]:
        """Each piece that is taken, doubled, plus 1 if backward; which of them each step is; and their lines."""
        arcs, which = np.unique(2 * self.pieces + self.are_backward, return_inverse=True)
        return arcs, which, self.space.piece_lines(arcs // 2, arcs % 2 == 1)

    @cached_property
    def _runs(self) -> tuple[Ints, Ints, Ids]:
        """Each node brings a run of points: the start itself, and any other the edge up to it, less its first."""
        paths, (_, which, lines) = self.paths, self._arcs
        starts, start_of = np.unique(self.nodes[self.node_offsets[:-1]], return_inverse=True)
        begins = np.insert(lines.offsets[which] + 1, paths.offsets[:-1], len(lines.xy) + 2 * start_of)
        counts = np.insert(np.diff(lines.offsets)[which] - 1, paths.offsets[:-1], 1 + (paths.lengths == 0))
        return *ranges(begins, counts), starts

    def _by_point(self, along_arcs: Floats, at_nodes: Callable[[Ids], Floats]) -> Lists:
        offsets, points, starts = self._runs
        return Lists(
            offsets[self.node_offsets], points, np.concatenate([along_arcs, at_nodes(starts).repeat(2, axis=0)])
        )

    @property
    def repeated(self) -> Floats:
        if self.space.is_streets:
            return Alongside([self]).own_shares() / 2
        ends, count = (
            np.sort([self.nodes[self.step_tails], self.nodes[self.step_tails + 1]], axis=0),
            self.space.shape[0],
        )
        ways = np.unique(ends[0].astype(np.int64) * count + ends[1], return_inverse=True)[1]
        again = self.step_lengths.copy()
        again[np.unique(ways * len(self.paths) + self.step_routes, return_index=True)[1]] = 0
        return self.total(self.step_routes, again) / np.maximum(self.lengths, np.finfo(float).tiny)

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
