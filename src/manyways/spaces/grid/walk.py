"""Routes on a grid, as flat arrays: their items are their cells."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of
from manyways.core.frontier import write_step_costs
from manyways.core.lists import Lists
from manyways.process.lazy import cached_property
from manyways.spaces.grid.movement import step_lengths
from manyways.spaces.grid.route_kernels import cell_overlaps
from manyways.spaces.walk import Comparer, Walk

if TYPE_CHECKING:
    from manyways.spaces.grid.grid import Grid

_STEPS_PER_RADIUS = 100
_STATIONS = 32
_BEND = 3  # steps


class GridWalk(Walk):
    space: "Grid"
    most_compared = 4_000_000

    @cached_property
    def _ends(self) -> tuple[Ids, Ids]:
        return self.nodes[self.step_tails], self.nodes[self.step_tails + 1]

    @cached_property
    def _crossings(self) -> tuple[Ints, Ids]:
        """Which steps are knight's moves, and the cells that they cross."""
        network = self.space.network
        return network.crossings(*(self._ends if network.crosses_items else (self.nodes[:0],) * 2))

    @cached_property
    def items(self) -> Ids:
        knights, crossed = self._crossings
        if not len(knights):
            return self.nodes
        return np.insert(self.nodes, self.step_tails[knights].repeat(2) + 1, crossed.ravel())

    @cached_property
    def item_offsets(self) -> Ints:
        return self.node_offsets + 2 * self._crossings[0].searchsorted(self.paths.offsets)

    @cached_property
    def uncrossed(self) -> Ints | slice:
        if not len(knights := self._crossings[0]):
            return slice(None)
        gaps = np.ones(len(self.nodes), np.int64)
        gaps[self.step_tails[knights]] = 3
        return offsets_of(gaps)[:-1]

    @cached_property
    def _item_ends(self) -> tuple[Ints, Ints]:
        """For each step, where in `items` it begins and ends."""
        positions = np.arange(len(self.items))[self.uncrossed]
        return positions[self.step_tails], positions[self.step_tails + 1]

    @cached_property
    def step_costs(self) -> Floats:
        costs = np.empty(len(self.paths.steps))
        write_step_costs(self.space.network.forward, self.paths.steps, self._ends[1], costs)
        return costs

    @cached_property
    def step_lengths(self) -> Floats:
        """On the ground."""
        return step_lengths(self.space.georeference.lengths, self.space.places_at(self.nodes))[self.step_tails]

    @cached_property
    def step_slopes(self) -> Floats | None:
        if (heights := self.space.heights) is None:
            return None
        rises, runs = heights.take(self._ends[1]) - heights.take(self._ends[0]), self.step_lengths
        return np.asarray(np.divide(rises, runs, out=np.zeros_like(rises), where=runs > 0))

    @property
    def durations(self) -> Floats | None:
        if self.space.unit == "seconds" or (friction := self.space.walking_friction) is None:
            return super().durations
        return self.total(self.step_routes, self.step_costs_under(friction.take(self.items)[:, None])[:, 0])

    def shared_among_items(self, by_step: Floats) -> Floats:
        (tails, heads), knights = self._item_ends, self._crossings[0]
        by_cell, shares = np.zeros(len(self.items)), by_step / (heads - tails + 1)
        by_cell[tails] = shares
        by_cell[heads] += shares
        by_cell[tails[knights] + 1] = by_cell[tails[knights] + 2] = shares[knights]
        return by_cell

    def step_costs_under(self, item_costs: Floats) -> Floats:
        (tails, heads), knights = self._item_ends, self._crossings[0]
        means = (item_costs[tails] + item_costs[heads]) / 2
        means[knights] = (means[knights] + (item_costs[tails[knights] + 1] + item_costs[tails[knights] + 2]) / 2) / 2
        level = means * self.step_lengths[:, None]
        factors = np.reshape(self.space.plain_network.slope_factors(*self._ends), (-1, 1))
        np.multiply(level, factors, out=level, where=level < np.inf)
        return np.asarray(level)

    def lines(self) -> Lists:
        return self._by_point(self.space.xy_at)

    def heights(self) -> Lists | None:
        return None if (heights := self.space.heights) is None else self._by_point(heights.take)

    def _by_point(self, values_at: Callable[[Ids], Array]) -> Lists:
        repeats = np.ones(len(self.nodes), np.int64)
        repeats[self.node_offsets[:-1]] += self.paths.lengths == 0
        return Lists.of(offsets_of(repeats)[self.node_offsets], self.nodes.repeat(repeats), values_at)

    def checked_radius(self, radius: float | None) -> int | None:
        return None if radius is None else checks.whole_number("radius", radius, least=0, most=2**31)

    def comparer(self, others: Sequence[Self], weights: Floats, radius: float | None) -> Comparer:
        offsets = offsets_of(np.concatenate([np.diff(walk.item_offsets) for walk in (self, *others)]))
        items = np.concatenate([walk.items for walk in (self, *others)])
        cells, usual = self.space.places_at(items), np.maximum((np.diff(offsets) - 1) // _STEPS_PER_RADIUS, 1)

        def shares_of(pairs: Ints) -> Floats:
            shares, radii = np.empty(len(pairs)), usual[pairs[:, 0]] if radius is None else np.full(len(pairs), radius)
            cell_overlaps(offsets, cells, weights, pairs, radii, shares)
            return shares

        return shares_of

    @property
    def repeated(self) -> Floats:
        """A step counts if both its cells are in or beside those of an earlier part, further back than a bend."""
        (rows, cols), width = self.space.places_at(self.items).T, self.space.shape[1] + 2
        keys = (self.item_routes * (self.space.shape[0] + 2) + rows) * width + cols
        visited, firsts = np.unique(keys, return_index=True)
        places, sizes = np.arange(len(keys)), np.diff(self.item_offsets)[self.item_routes]
        is_again = np.zeros(len(keys), np.bool_)
        for beside in (-width, -1, 0, 1, width):
            at = visited.searchsorted(keys + beside).clip(max=len(visited) - 1)
            since = places - firsts[at]
            is_again |= (visited[at] == keys + beside) & (since > _BEND) & (since < sizes - 1 - _BEND)
        again = self.step_lengths * is_again[np.array(self._item_ends)].all(axis=0)
        return self.total(self.step_routes, again) / np.maximum(self.lengths, np.finfo(float).tiny)

    def figures(self) -> dict[str, float | None]:
        return {"spread": self._spread() if len(self.paths) else None}

    def _spread(self) -> float:
        """How far routes lie from their mean route, at equal shares of their lengths, on average."""
        travelled = np.zeros(len(self.nodes))
        travelled[self.step_tails + 1] = self.step_lengths
        travelled = travelled.cumsum()
        begins, ends = travelled[self.node_offsets[:-1]], travelled[self.node_offsets[1:] - 1]
        stations = begins[:, None] + (ends - begins)[:, None] * (np.arange(_STATIONS) + 0.5) / _STATIONS
        cells = np.stack([np.interp(stations, travelled, axis) for axis in self.space.places_at(self.nodes).T], axis=-1)
        mean = cells.mean(axis=0)
        return float(np.hypot(*((cells - mean) * self.space.georeference.sides_at(mean[:, 0])).T).mean())


class LegProfiles(GridWalk):
    """The straight legs of smoothed routes, with a point and its height about every cell along them."""

    @classmethod
    def like(cls, legs: Walk) -> Self:
        return cls(legs.space, legs.paths, legs.nodes[legs.node_offsets[1:] - 1])

    @cached_property
    def _points(self) -> tuple[Ints, Floats]:
        """Offsets, and cells with fractions."""
        corners = self._by_point(self.space.places_at)
        cells = corners.flat()
        legs = np.diff(cells, axis=0, append=cells[-1:])
        legs[corners.offsets[1:] - 1] = 0
        counts = np.maximum(np.abs(legs).max(axis=1), 1)
        firsts, leg = offsets_of(counts), np.arange(len(counts)).repeat(counts)
        shares = (np.arange(len(leg)) - firsts[leg]) / counts[leg]
        return firsts[corners.offsets], cells[leg] + shares[:, None] * legs[leg]

    def lines(self) -> Lists:
        offsets, cells = self._points
        return Lists(offsets, np.arange(len(cells)), self.space.georeference.xy_of(cells))

    def heights(self) -> Lists:
        from scipy.ndimage import map_coordinates

        offsets, cells = self._points
        heights = np.asarray(self.space.heights)
        own, between = (
            heights[tuple(cells.round().astype(int).T)],
            map_coordinates(heights, cells.T, order=1, mode="nearest"),
        )
        return Lists(offsets, np.arange(len(cells)), np.where(np.isnan(between), own, between))  # NaN beside a void

    @property
    def climbs(self) -> Floats:
        """For each route, the sum of the rises of its `heights`."""
        heights = self.heights()
        rises = np.diff(heights.values, prepend=0).clip(min=0)
        rises[heights.offsets[:-1]] = 0
        return np.asarray(np.add.reduceat(rises, heights.offsets[:-1]))
