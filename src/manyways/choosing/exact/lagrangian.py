"""Lagrangian relaxation of the limits on sums, by Kelley's cutting planes. For one limit it is LARAC."""

import math
from collections.abc import Callable

import numpy as np

from manyways.choosing.exact.labels import LabelSearch
from manyways.choosing.exact.problem import Criterion
from manyways.core.arrays import Floats, Ids
from manyways.core.tolerances import SLACK

_MOST_CUTS, _MORE_CUTS = 40, 6
_MOST_MULTIPLIER = 1e4  # in units of the objective for each unit of a limit, each as a share of its usual size
_MARGINS = 0.001, 0.004, 0.016, 0.064  # of a limit
_GAP, _NO_LIMIT = 1e-7, 1e300


def relax(search: LabelSearch, offer: Callable[[Ids], bool]) -> tuple[Criterion | None, float]:
    """The objective with the limits priced in, if any can be, and its least value: `inf` if no route meets them.

    Each route that turns up goes to `offer`, which says whether it meets the limits.
    """
    dual, objective = _Dual(search, offer), search.criteria[0]
    if not objective.prices.is_nothing and dual.least(objective) == math.inf:
        return None, math.inf
    if any(map(dual.shows_no_route, np.eye(len(dual.room)))):
        return None, math.inf
    if not len(dual.room) or objective.prices.is_nothing:
        return None, -math.inf
    weights, lower_bound = dual.maximised(dual.room, _MOST_CUTS)
    # Under several limits, each route near the optimum may break one. Aiming a little inside gives one that does not.
    for margin in _MARGINS if len(dual.room) > 1 and lower_bound < math.inf else ():
        dual.was_within = False
        dual.maximised(dual.room * (1 - margin), _MORE_CUTS)
        if dual.was_within:
            break
    return objective + dual.penalty(weights, dual.room), lower_bound + search.least_without_sums[0]


class _Dual:
    def __init__(self, search: LabelSearch, offer: Callable[[Ids], bool]) -> None:
        self._search, self._offer, self.was_within = search, offer, False
        is_sum = np.array([not criterion.prices.is_nothing for criterion in search.criteria])
        self._limited = 1 + np.flatnonzero((is_sum & (search.ceilings < _NO_LIMIT))[1:])
        self.room: Floats = search.ceilings[self._limited] - search.least_without_sums[self._limited]
        self._sums: list[Floats] = []  # for each route so far, of the objective and the limits

    def penalty(self, weights: Floats, room: Floats) -> Criterion:
        """At most 0 for a route that meets the limits."""
        limits = (Criterion(self._search.criteria[at].prices) for at in self._limited)
        allowed = Criterion(constant=-float(weights @ room) * (1 + SLACK / 100))
        return sum((limit * weight for limit, weight in zip(limits, weights.tolist(), strict=True)), allowed)

    def least(self, criterion: Criterion) -> float:
        """Of its sum."""
        search = self._search
        if (cheapest := search.query.cheapest(criterion.prices)) is None:
            return math.inf
        self.was_within |= self._offer(cheapest[0])
        rows = [0, *self._limited]
        sums = search.replay(cheapest[0])[0][rows] - [search.criteria[row].constant for row in rows]
        self._sums += [sums] * bool(np.isfinite(sums).all())
        return cheapest[1]

    def shows_no_route(self, weights: Floats) -> bool:
        closed, penalty = Criterion(self._search.criteria[0].prices) * 0.0, self.penalty(weights, self.room)
        return self.least(closed + penalty) + penalty.constant > 0

    def maximised(self, room: Floats, most_cuts: int) -> tuple[Floats, float]:
        """The best multipliers, and the lower bound that they give for the objective's sum."""
        from scipy.optimize import linprog

        best, lower_bound, count = np.zeros(len(room)), -math.inf, len(room)
        for _ in range(most_cuts):
            table = np.reshape(self._sums, (-1, 1 + count))
            units = np.where((largest := table.max(axis=0, initial=0.0)) > 0, largest, 1.0)
            cuts = np.column_stack([np.ones(len(table)), (room - table[:, 1:]) / units[1:]])
            ranges = [(None, None), *[(0, _MOST_MULTIPLIER)] * count]
            plan = linprog(-np.eye(1 + count)[0], cuts, table[:, 0] / units[0], bounds=ranges).x
            if plan is None:
                break
            weights = plan[1:].clip(min=0) * units[0] / units[1:]
            if plan[1:].max() > _MOST_MULTIPLIER / 2 and self.shows_no_route(weights):
                return best, math.inf
            penalty = self.penalty(weights, room)
            if (value := self.least(self._search.criteria[0] + penalty) + penalty.constant) > lower_bound:
                best, lower_bound = weights, value
            if lower_bound >= (plan[0] - _GAP) * units[0]:
                break
        return best, lower_bound
