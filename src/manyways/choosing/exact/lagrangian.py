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
_FIRST_MULTIPLIER = 8.0
_MARGINS = 0.001, 0.004, 0.016, 0.064  # of a limit
_GAP, _NO_LIMIT = 1e-7, 1e300


def relax(search: LabelSearch, offer: Callable[[Ids], bool], bound: Callable[[float], None]) -> Criterion | None:
    """The objective with the limits priced in, if any can be.

    Each route that turns up goes to `offer`, which says whether it meets the limits. Each lower bound goes to `bound`,
    and is `inf` if no route does.
    """
    dual, objective, floor = _Dual(search, offer), search.criteria[0], search.least_without_sums.item(0)
    has_sum = not objective.prices.is_nothing
    if (has_sum and not dual.begin()) or (
        not dual.was_within and any(map(dual.shows_no_route, np.eye(len(dual.room))))
    ):
        bound(math.inf)
        return None
    if not (has_sum and len(dual.room)):
        return None
    weights, lower_bound = dual.maximised(dual.room, _MOST_CUTS, lambda least: bound(least + floor))
    # Under several limits, each route near the optimum may break one. Aiming a little inside gives one that does not.
    for margin in _MARGINS if len(dual.room) > 1 and lower_bound < math.inf else ():
        dual.was_within = False
        dual.maximised(dual.room * (1 - margin), _MORE_CUTS, lambda _: None)
        if dual.was_within:
            break
    return objective + dual.penalty(weights, dual.room)


class _Dual:
    def __init__(self, search: LabelSearch, offer: Callable[[Ids], bool]) -> None:
        self._search, self._offer, self.was_within = search, offer, False
        is_sum = np.array([not criterion.prices.is_nothing for criterion in search.criteria])
        self._limited = 1 + np.flatnonzero((is_sum & (search.ceilings < _NO_LIMIT))[1:])
        self.room: Floats = search.ceilings[self._limited] - search.least_without_sums[self._limited]
        self._sums: list[Floats] = []  # for each route so far, of the objective and the limits

    def begin(self) -> bool:
        """With two routes: one that ignores the limits, and one that pays dearly for them. False if there is none."""
        objective, query = self._search.criteria[0], self._search.query
        if objective.prices.is_multiple_of(query.space.prices):
            self._note(query.moves)
        elif self.least(objective) == math.inf:
            return False
        if self._sums and len(self.room):
            sums = self._sums[0]
            self.least(
                objective + self.penalty(_FIRST_MULTIPLIER * sums[0] / np.where(sums[1:], sums[1:], 1), self.room)
            )
        return True

    def penalty(self, weights: Floats, room: Floats) -> Criterion:
        """At most 0 for a route that meets the limits."""
        limits = (Criterion(self._search.criteria[at].prices) for at in self._limited)
        allowed = Criterion(constant=-float(weights @ room) * (1 + SLACK / 100))
        return sum((limit * weight for limit, weight in zip(limits, weights.tolist(), strict=True)), allowed)

    def least(self, criterion: Criterion) -> float:
        """Of its sum."""
        if (cheapest := self._search.query.cheapest(criterion.prices)) is None:
            return math.inf
        self._note(cheapest[0])
        return cheapest[1]

    def _note(self, moves: Ids) -> None:
        search, rows = self._search, [0, *self._limited]
        self.was_within |= self._offer(moves)
        sums = search.replay(moves)[0][rows] - [search.criteria[row].constant for row in rows]
        if np.isfinite(sums).all():
            self._sums.append(sums)

    def shows_no_route(self, weights: Floats) -> bool:
        closed, penalty = Criterion(self._search.criteria[0].prices) * 0.0, self.penalty(weights, self.room)
        return self.least(closed + penalty) + penalty.constant > 0

    def maximised(self, room: Floats, most_cuts: int, bound: Callable[[float], None]) -> tuple[Floats, float]:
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
                bound(math.inf)
                return best, math.inf
            penalty = self.penalty(weights, room)
            if (value := self.least(self._search.criteria[0] + penalty) + penalty.constant) > lower_bound:
                best, lower_bound = weights, value
                bound(value)
            if lower_bound >= (plan[0] - _GAP) * units[0]:
                break
        return best, lower_bound
