"""What the model may suppose that a score depends on. Each feature is a sum over a route's steps or turns."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from manyways.choosing.learned.districts import districts_of
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.paths import Paths
from manyways.geo.headings import angles_between
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.spaces.graph.graph import Graph

TURN_ANGLES = np.array([20, 35, 55, 100])  # degrees: a feature counts the turns that are sharper than each
_MOST_ATTRIBUTES = 12
_LARGE_BUMPS, _FINEST_ON_GRIDS = 30, 0.3


class Description(NamedTuple):
    """Of some routes. Their edges are the fourth kind of feature, after totals, turns and districts."""

    totals: Floats  # a row for each: cost, steps, each attribute by itself and times cost, then turns
    districts: Floats  # a row for each: how much of its cost lies under each of the corridor's bumps
    edges: Paths  # with edge ids for steps; on a grid, with none

    def take(self, rows: Ints) -> "Description":
        return Description(self.totals[rows], self.districts[rows], self.edges.take(rows))

    def followed_by(self, other: "Description") -> "Description":
        totals, districts = np.vstack([self.totals, other.totals]), np.vstack([self.districts, other.districts])
        return Description(totals, districts, Paths.joined([self.edges, other.edges]))


class Features:
    """Costs are counted as shares of the shortest route's."""

    def __init__(self, corridor: CorridorGraph) -> None:
        shortest = corridor.shortest
        self.leg, self.space, self.unit = corridor.leg, shortest.space, shortest.cost or 1.0
        self.item_unit = float(self.space.costs.take(self.space.network.items_of(shortest.steps)).sum()) or 1.0
        self._usual_step = 1 / len(shortest.steps)
        self.prices_edges = isinstance(self.space, Graph)  # a price for each cell would be jitter
        steps, self.region_of, self.bumps = districts_of(corridor, 1.0 if self.prices_edges else _FINEST_ON_GRIDS)
        self.bumps_over = self.bumps.T.tocsr()
        count, large = self.bumps.shape[0], self.bumps.shape[0] - self.bumps.shape[1] + 1
        self.district_groups = [slice(*pair) for pair in pairwise(sorted({0, min(_LARGE_BUMPS, large), large, count}))]
        self._attributes = self._varying_attributes(self.space.network.items_of(steps))

    def describe(self, paths: Paths) -> Description:
        walk, count, regions = self.space.walk(paths, self.leg.goal), len(paths), self.bumps.shape[1]
        items, costs = self.space.network.items_of(paths.steps), walk.step_costs / self.unit
        tails, heads = walk.nodes[walk.step_tails], walk.nodes[walk.step_tails + 1]
        sharpness = np.r_[0, self.sharpness(paths.steps, heads, slice(-1), slice(1, None))]
        sharpness[paths.offsets[:-1]] = 0
        by_step = np.hstack([self.step_totals(items, costs), sharpness[:, None] > np.arange(len(TURN_ANGLES))])
        by_region = np.bincount(walk.step_routes * regions + self.region_of[tails], costs, count * regions)
        edges = (
            Paths(paths.offsets, items, paths.costs)
            if self.prices_edges
            else Paths(0 * paths.offsets, items[:0], paths.costs)
        )
        districts = np.asarray(self.bumps @ by_region.reshape(count, regions).T)
        return Description(np.add.reduceat(by_step, paths.offsets[:-1]), districts.T, edges)

    def step_totals(self, items: Ids, costs: Array) -> Floats:
        count = len(self._attributes)
        totals = np.empty((2 + 2 * count, len(costs)))
        totals[0], totals[1], attributes = costs, 1, totals[2 : 2 + count]
        for row, (values, scale) in zip(attributes, self._attributes, strict=True):
            row[:] = values.take(items) / scale
        attributes[~np.isfinite(attributes)] = 0
        np.multiply(attributes, costs, out=totals[2 + count :])
        return totals.T

    def sharpness(self, steps: Ids, heads: Ids, before: Array | slice, after: Array | slice) -> Array:
        """How many of TURN_ANGLES the turn from each step `before` to the step `after` exceeds."""
        if not self.space.is_located:
            return np.zeros(len(steps[before]), np.int64)
        leaving, arriving = self.space.step_directions(steps, heads)
        return TURN_ANGLES.searchsorted(np.abs(angles_between(arriving[before], leaving[after])))

    def item_costs(self, items: Ids) -> Floats:
        """Of taking an edge, or about that of crossing a cell."""
        return self.space.costs.take(items) / self.item_unit

    def edge_sizes(self, edges: Ids) -> Array:
        """How far an edge's own price may stray: partly in step with its cost, and partly, like a toll, not."""
        return np.sqrt((self.item_costs(edges) + self._usual_step / 4) * self._usual_step).astype(np.float32)

    def _varying_attributes(self, items: Ids) -> list[tuple[Array, float]]:
        found: list[tuple[Array, float]] = []
        for values in self.space.attrs.values():
            if values.dtype.kind in "biuf" and len(found) < _MOST_ATTRIBUTES:
                inside = np.nan_to_num(values.take(items).astype(np.float64), posinf=0, neginf=0)
                if np.ptp(inside):
                    found.append((values, np.abs(inside).max()))
        return found
