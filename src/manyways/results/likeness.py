"""How alike the routes of one set are."""

from typing import cast

import numpy as np

from manyways.arrays import Floats, Ints
from manyways.kernels.overlap import cell_overlaps, edge_overlaps
from manyways.results.paths import Paths
from manyways.results.walk import Walk
from manyways.spaces.graph import Graph
from manyways.spaces.grid import Grid
from manyways.spaces.space import Space

_STEPS_PER_RADIUS = 100
_EDGES_TO_COMPARE, _CELLS_TO_COMPARE = 20_000_000, 4_000_000  # beyond these, a mean is taken over a sample of the pairs
_FEWEST_PAIRS, _MOST_PAIRS = 200, 50_000
_STATIONS = 32


class Likeness:
    """Routes laid out for comparison. `goals` is the last node or cell of each, or of all."""

    def __init__(self, space: Space, paths: Paths, goals: int | Ints) -> None:
        self._space, self._paths = space, paths
        self._walk = walk = Walk(space, paths, goals)
        if not walk.on_graph:
            self._cells = space.places_at(walk.nodes)
            is_free = (paths.costs == 0)[walk.step_routes]
            self._weights = walk.shared_among_items(np.where(is_free, 1.0, walk.step_costs))
            self._weights[walk.item_offsets[:-1][paths.lengths == 0]] = 1

    def overlaps(self, ones: Ints, others: Ints, radius: int | None = None) -> Floats:
        """For each pair, the share of the cheaper route that lies on the other; among equals, the greater share."""
        ones, others = np.broadcast_arrays(ones, others)
        costs = self._paths.costs
        tied = np.isclose(costs[ones], costs[others], rtol=1e-12, atol=0)
        swap = costs[others] < costs[ones]
        pairs = np.column_stack([np.where(swap, others, ones), np.where(swap, ones, others)])
        shares = self._shares(pairs, radius)
        shares[tied] = np.maximum(shares[tied], self._shares(pairs[tied, ::-1], radius))
        return shares

    def mean_overlap(self) -> float | None:
        count = len(self._paths)
        if count < 2:
            return None
        budget = _EDGES_TO_COMPARE if isinstance(self._space, Graph) else _CELLS_TO_COMPARE
        affordable = max(budget * count // (len(self._paths.steps) + count), _FEWEST_PAIRS)
        if count * (count - 1) // 2 <= affordable:
            ones, others = np.triu_indices(count, 1)
        else:
            random = np.random.default_rng(0)
            ones = random.integers(0, count, min(affordable, _MOST_PAIRS))
            others = (ones + random.integers(1, count, len(ones))) % count
        return float(self.overlaps(ones, others).mean())

    def spread(self) -> float:
        """On a grid, how far routes lie from their mean route, at equal shares of their lengths, on average."""
        walk, travelled = self._walk, np.zeros(len(self._cells))
        travelled[walk.step_tails + 1] = walk.step_lengths
        travelled = travelled.cumsum()
        begins, ends = travelled[walk.item_offsets[:-1]], travelled[walk.item_offsets[1:] - 1]
        stations = begins[:, None] + (ends - begins)[:, None] * (np.arange(_STATIONS) + 0.5) / _STATIONS
        cells = np.stack([np.interp(stations, travelled, axis) for axis in self._cells.T], axis=-1)
        mean = cells.mean(axis=0)
        return float(np.hypot(*((cells - mean) * cast(Grid, self._space).georeference.sides_at(mean[:, 0])).T).mean())

    def _shares(self, pairs: Ints, radius: int | None) -> Floats:
        order = np.argsort(pairs[:, 1], kind="stable")
        pairs, shares, paths = np.ascontiguousarray(pairs[order]), np.empty(len(pairs)), self._paths
        if isinstance(self._space, Graph):
            costs = self._space.costs
            edge_overlaps(paths.offsets, self._walk.items, costs, pairs, np.zeros(len(costs), np.uint32), shares)
        else:
            usual = np.maximum(paths.lengths[pairs[:, 0]] // _STEPS_PER_RADIUS, 1)
            radii = usual if radius is None else np.full(len(pairs), radius)
            cell_overlaps(self._walk.item_offsets, self._cells, self._weights, pairs, radii, shares)
        return shares[np.argsort(order)]
