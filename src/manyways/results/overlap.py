"""`overlap`: how alike two routes are."""

from typing import cast

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Floats, Ints, offsets_of
from manyways.core.errors import InputError
from manyways.results.route import Route
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.route_kernels import cell_overlaps, edge_overlaps
from manyways.spaces.walk import Walk


def overlap(a: Route, b: Route, *, radius: int | None = None) -> float:
    """The share, from 0 to 1, of the cheaper route's cost that lies on the other (of its steps, if it is free).

    The routes may lie in two copies of one map, with other costs or rules.

    Args:
        radius: On a grid, "on" means within this many rows and columns. By default it is 1% of the cheaper route's
            steps, and at least 1.
    """
    if not (isinstance(a, Route) and isinstance(b, Route)):
        raise InputError(f"overlap compares two Routes, not a {type(a).__name__} and a {type(b).__name__}.")
    if (a.space.shape, a.space.costs.shape) != (b.space.shape, b.space.costs.shape):
        raise InputError(f"The routes lie in different spaces: {a.space} and {b.space}.")
    if radius is not None:
        radius = checks.whole_number("radius", radius, least=0, most=2**31)
        if a.edges is not None:
            raise InputError("radius counts the cells of a grid. On a graph, routes overlap where they share edges.")
    likeness = Likeness(*(route.walk() for route in sorted((a, b), key=lambda route: route.cost)))
    return float(likeness.overlaps(np.array([0]), np.array([1]), radius)[0])


_STEPS_PER_RADIUS = 100
_EDGES_TO_COMPARE, _CELLS_TO_COMPARE = 20_000_000, 4_000_000  # beyond these, a mean is taken over a sample of the pairs
_FEWEST_PAIRS, _MOST_PAIRS = 200, 50_000
_STATIONS = 32


class Likeness:
    """Routes laid out for comparison: those of each walk in turn. On a graph, edges weigh as in the first's space."""

    def __init__(self, *walks: Walk) -> None:
        self._walk, self._space = walks[0], walks[0].space
        self._costs = _joined([walk.paths.costs for walk in walks])
        self._items = _joined([walk.items for walk in walks])
        self._offsets = offsets_of(_joined([np.diff(walk.item_offsets) for walk in walks]))
        if not self._walk.on_graph:
            self._cells = self._space.places_at(self._items)
            self._weights = _joined([_cell_weights(walk) for walk in walks])

    def overlaps(self, ones: Ints, others: Ints, radius: int | None = None) -> Floats:
        """For each pair, the share of the cheaper route that lies on the other; among equals, the greater share."""
        ones, others = np.broadcast_arrays(ones, others)
        costs = self._costs
        tied = np.isclose(costs[ones], costs[others], rtol=1e-12, atol=0)
        swap = costs[others] < costs[ones]
        pairs = np.column_stack([np.where(swap, others, ones), np.where(swap, ones, others)])
        shares = self._shares(pairs, radius)
        shares[tied] = np.maximum(shares[tied], self._shares(pairs[tied, ::-1], radius))
        return shares

    def mean_overlap(self) -> float | None:
        count = len(self._costs)
        if count < 2:
            return None
        budget = _EDGES_TO_COMPARE if isinstance(self._space, Graph) else _CELLS_TO_COMPARE
        affordable = max(budget * count // (len(self._walk.paths.steps) + count), _FEWEST_PAIRS)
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
        pairs, shares = np.ascontiguousarray(pairs[order]), np.empty(len(pairs))
        if isinstance(self._space, Graph):
            costs = self._space.costs
            edge_overlaps(self._offsets, self._items, costs, pairs, np.zeros(len(costs), np.uint32), shares)
        else:
            usual = np.maximum((np.diff(self._offsets) - 1)[pairs[:, 0]] // _STEPS_PER_RADIUS, 1)
            radii = usual if radius is None else np.full(len(pairs), radius)
            cell_overlaps(self._offsets, self._cells, self._weights, pairs, radii, shares)
        return shares[np.argsort(order)]


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _cell_weights(walk: Walk) -> Floats:
    is_free = (walk.paths.costs == 0)[walk.step_routes]
    weights = walk.shared_among_items(np.where(is_free, 1.0, walk.step_costs))
    weights[walk.item_offsets[:-1][walk.paths.lengths == 0]] = 1
    return weights
