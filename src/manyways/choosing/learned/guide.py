"""`Guide`: what is known of a score, put to work for the search that learns the rest."""

import math

import numpy as np

from manyways.choosing.exact.problem import Constraint, Criterion, Problem, with_peaks_closed
from manyways.choosing.exact.solver import Solver
from manyways.choosing.query import Query
from manyways.core.arrays import Ids
from manyways.results.route import Route
from manyways.spaces.prices import Prices

_REMAINDER_SHARE, _LEAST_SHARE = 0.5, 0.25  # of the remainder, and of a sum without cost: what counts as cost
_EFFORT = 1 / 64  # of each search for another route within the limits
_NOISE, _ONE_IN = 0.3, 16  # a share of the cost, put on one in so many edges or cells


class Guide:
    """Candidates are looked for in a copy of the map whose costs are the score's sums, with its limits priced in.

    Attributes:
        space: That copy. If the cost is the only sum, the user's own space.
        worth: About what a unit of its cost adds to the known part of the score.
    """

    def __init__(self, query: Query, problem: Problem, constraints: list[Constraint], best: Route) -> None:
        """Of the remainder, nothing is known but its size on the `best` route. It is supposed to grow with the cost."""
        self._query, self._constraints, space = query, constraints, query.space
        known = problem.known_part(query.routes_of(best)).item()
        known = known if math.isfinite(known) else 0.0
        remainder = 0.0 if best.score is None or not math.isfinite(best.score) else abs(best.score - known)
        sums, cost = problem.objective.prices, Criterion(space.prices)
        if sums.is_nothing or sums.is_multiple_of(space.prices):
            self._objective, self.worth = cost, 0.0 if sums.is_nothing else sums.scale
        else:
            added = max(_REMAINDER_SHARE * remainder, 0.0 if Criterion(sums).has_cost else _LEAST_SHARE * abs(known))
            rate = added / (best.cost or 1.0) or float(not Criterion(sums).has_cost)
            self._objective, self.worth = Criterion(sums) + cost * rate, abs(known) / (abs(known) + added or 1.0)
        prices = with_peaks_closed(space, self._objective, tuple(constraints))[0].prices
        if problem.constraints and (relaxed := Solver(query, self._objective, constraints).relaxation):
            prices = relaxed.prices
        self.space = space if prices.is_multiple_of(space.prices) else space.priced(prices)

    def another_within_limits(self, random: np.random.Generator) -> Ids | None:
        """The best route for the sums, once some of the map has been made dearer at random."""
        size, shortest = self._query.space.costs.size, self._query.shortest
        step = self._objective.prices.scale * shortest.cost / len(shortest.steps) or 1.0
        noise = random.exponential(_NOISE * _ONE_IN * step, size) * (random.random(size) < 1 / _ONE_IN)
        objective = self._objective + Criterion(Prices(items=noise * random.exponential(3)))
        return Solver(self._query, objective, self._constraints, _EFFORT).solve().moves
