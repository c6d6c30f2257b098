"""`overlap`: how much of one route lies on another."""

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.errors import InputError
from manyways.core.tolerances import TIE
from manyways.results.route import Route
from manyways.results.separation import Separation, check_is_alone
from manyways.spaces.space import check_same_map
from manyways.spaces.walk import Walk

_FEWEST_PAIRS, _MOST_PAIRS = 200, 50_000


def overlap(a: Route, b: Route, *, radius: float | None = None, min_separation: float | None = None) -> float:
    """The share, from 0 to 1, of the cheaper route's cost that lies on the other (of its steps, if it is free).

    The routes may lie in two copies of one map, with other costs or rules.

    Args:
        radius: On a street map, "on" also means alongside within this many metres, by default 30; with 0, only on the
            same edges. On a grid it means within this many rows and columns: by default 1% of the cheaper route's
            steps, and at least 1.
        min_separation: In place of a radius, a distance on the ground. The result is then the share of a route's length
            that is this near the other, for whichever has more. What is this near its ends and waypoints is left out.
    """
    if not (isinstance(a, Route) and isinstance(b, Route)):
        raise InputError(f"overlap compares two Routes, not a {type(a).__name__} and a {type(b).__name__}.")
    check_same_map([a.space, b.space], "The routes")
    if min_separation is not None:
        check_is_alone(radius)
        one, other = (
            Separation(own.space, min_separation, list(map(own.space.index, own.waypoints))).tracks(own.walk())[0]
            for own in (a, b)
        )
        return one.overlap(other)
    return float(Overlaps(a.walk(), b.walk(), radius=radius).between(np.array([0]), np.array([1]))[0])


class Overlaps:
    """Routes laid out for comparison: those of each walk in turn."""

    def __init__(self, *walks: Walk, radius: float | None = None) -> None:
        self._walk, self._costs = walks[0], _joined([walk.paths.costs for walk in walks])
        weights = _joined(list(map(_weights, walks)))
        self._compare = walks[0].comparer(walks[1:], weights, walks[0].checked_radius(radius))

    def between(self, ones: Ints, others: Ints) -> Floats:
        """For each pair, the share of the cheaper route that lies on the other; among equals, the greater share."""
        ones, others = np.broadcast_arrays(ones, others)
        costs = self._costs
        tied = np.isclose(costs[ones], costs[others], rtol=TIE, atol=0)
        swap = costs[others] < costs[ones]
        pairs = np.column_stack([np.where(swap, others, ones), np.where(swap, ones, others)])
        shares = self._shares(pairs)
        shares[tied] = np.maximum(shares[tied], self._shares(pairs[tied, ::-1]))
        return shares

    def mean(self) -> float | None:
        count = len(self._costs)
        if count < 2:
            return None
        affordable = max(self._walk.most_compared * count // (len(self._walk.paths.steps) + count), _FEWEST_PAIRS)
        if count * (count - 1) // 2 <= affordable:
            ones, others = np.triu_indices(count, 1)
        else:
            random = np.random.default_rng(0)
            ones = random.integers(0, count, min(affordable, _MOST_PAIRS))
            others = (ones + random.integers(1, count, len(ones))) % count
        return float(self.between(ones, others).mean())

    def _shares(self, pairs: Ints) -> Floats:
        order = np.argsort(pairs[:, 1], kind="stable")
        return self._compare(np.ascontiguousarray(pairs[order]))[np.argsort(order)]


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _weights(walk: Walk) -> Floats:
    """Each item's part of its route's cost, or of its steps if it is free."""
    is_free = walk.paths.costs == 0
    return walk.shared_among_items(
        np.where(is_free[walk.step_routes], 1.0, walk.step_costs) if is_free.any() else walk.step_costs
    )
