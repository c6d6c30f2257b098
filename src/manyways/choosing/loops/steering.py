"""`Steering`: what the scores of the loops so far say about where to draw the next.

It fits their ranks to some sums along them, and prices a copy of the map by that fit. The sums are the ready parts of
the score, and for a function of the user's, the map's attributes and the turns.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from manyways.choosing.exact.problem import Criterion, Problem, with_peaks_closed
from manyways.choosing.loops.pool import Pool, are_ferries
from manyways.core.arrays import Floats, Ints
from manyways.core.errors import InputError
from manyways.results.evaluation import ScoreFunction, evaluate
from manyways.results.routes import Routes
from manyways.scores.attributes import numbers_in, values_in
from manyways.scores.ready import Cost, Limit, LongestRun, Peak, Total, turns
from manyways.scores.tree import Score, as_score
from manyways.search.snapping import Snapped
from manyways.spaces.prices import Prices
from manyways.spaces.space import Space

_MOST_ATTRIBUTES, _MOST_KINDS = 12, 5
_RIDGE = 0.1
_WEAKEST = 0.15  # of the strongest effect: weaker ones are taken for noise
_USUAL_PEAK = 0.95  # the quantile of an attribute's rate, beyond which more of it earns no discount
_FERRY = 100.0  # times a usual cost: it is flat and straight, so scores would seek it out
_SURCHARGE = 0.25  # of a usual cost


class _Sum(NamedTuple):
    score: Score
    prices: Prices


def plain_guide(space: Space) -> Space:
    """What loops are drawn on when no score steers."""
    return space.priced(_plain_prices(space)) if space.ruler.has_free_ways else space


def _plain_prices(space: Space) -> Prices:
    rate = _surcharge(space)
    return space.prices + Prices(items=rate * space.ruler.item_lengths) if rate else space.prices


def _surcharge(space: Space) -> float:
    """For a unit of length. A used way is shunned by a factor on its cost, which does nothing if it is free."""
    return _SURCHARGE * space.network.bucket_width / space.ruler.usual_length if space.ruler.has_free_ways else 0.0


class Steering:
    """`scores` has that of each loop in the pool, once it has been judged."""

    def __init__(self, score: ScoreFunction, stops: Snapped) -> None:
        self._stops, space = stops, stops.space
        self._score, self._space, self._problem = score, space, Problem.of(as_score(score), space)
        closed, others = with_peaks_closed(space, Criterion(_plain_prices(space)), self._problem.constraints)
        self._closed, self.limits_a_peak = closed.prices, len(others) < len(self._problem.constraints)
        self._sums = list(_sums_of(as_score(score), space))
        self.scores, self._excess, self._totals = np.empty(0), np.empty(0), np.empty((0, len(self._sums)))

    @property
    def is_ready(self) -> bool:
        return self._problem.is_ready

    @property
    def first_guide(self) -> Space:
        """What a limit on a peak rules out is closed."""
        return self._space if self._closed.items is None else self._space.priced(self._closed)

    def judge(self, pool: Pool) -> None:
        """The new loops. One that breaks a ready limit costs no call."""
        if len(pool) == len(self.scores):
            return
        routes = self._stops.noted(pool.routes(np.arange(len(self.scores), len(pool))))
        scores, allowed = np.full(len(routes), math.inf), np.flatnonzero(self._problem.allows(routes))
        scores[allowed] = list(evaluate(self._score, routes[allowed]))
        totals = np.array([own.score.of_all(routes) for own in self._sums]).reshape(-1, len(routes)).T
        self.scores, self._totals = np.r_[self.scores, scores], np.vstack([self._totals, totals])
        self._excess = np.r_[self._excess, self._excess_of(routes)]

    def _excess_of(self, routes: Routes) -> Floats:
        """How far each is from meeting the ready limits."""
        excess = np.zeros(len(routes))
        for limit in self._problem.limits:
            values = limit.parts[0].of_all(routes).clip(-1e300, 1e300)
            scale = max(abs(bound) for bound in (limit.at_least, limit.at_most, 0) if math.isfinite(bound)) or 1.0
            excess += np.maximum(np.maximum(values - limit.at_most, limit.at_least - values), 0) / scale
        return excess

    def unmet_limits(self, pool: Pool) -> Iterator[tuple[Limit, float]]:
        """The ready limits that no loop meets, each with the value that came nearest."""
        routes = pool.routes(np.arange(len(pool)))
        for limit in self._problem.limits:
            values = limit.parts[0].of_all(routes)
            if limit.formula(values).all():
                yield limit, values.item(np.maximum(values - limit.at_most, limit.at_least - values).argmin())

    def ranked(self, pool: Pool) -> Ints:
        """Good loops that the score allows, best first but for spurs; then the others, the nearest to that first."""
        is_allowed = self.scores < math.inf
        is_good = pool.are_good(is_allowed) if is_allowed.any() else is_allowed
        return np.lexsort((pool.badness, self.scores, self._excess, pool.have_spurs, ~is_good))

    def guide(self, pool: Pool, strength: float) -> Space:
        """A copy in which what makes for a bad score costs about `strength` times as much as the way itself."""
        if len(pool) < 3 or not self._sums:
            return self.first_guide
        ranks = np.lexsort((self.scores, self._excess)).argsort() / len(pool)
        highest = self._totals.max(axis=0, where=self._totals < math.inf, initial=0.0)
        shares = np.minimum(self._totals / np.where(highest, highest, 1), 2)  # a total may be huge, or `inf`
        weights, spreads = np.sqrt(1.25 - ranks), shares.std(axis=0)  # the fit matters most among the best
        standard = (shares - np.average(shares, 0, weights**2)) / np.where(spreads, spreads, 1)
        rows, targets = standard * weights[:, None], (ranks - np.average(ranks, weights=weights**2)) * weights
        effects = np.linalg.solve(rows.T @ rows + _RIDGE * len(pool) * np.eye(len(spreads)), rows.T @ targets)
        effects[np.abs(effects) < _WEAKEST * np.abs(effects).max()] = 0
        prices, length = self._closed, pool.routes(np.array([0])).lengths[0]
        cost = pool.paths.costs.mean() + _surcharge(self._space) * length
        if pool.paths.extras["ferries"].any():
            afloat = are_ferries(self._space, slice(None)) * self._space.ruler.item_lengths
            prices += Prices(items=afloat * _FERRY * cost / length)
        means = np.minimum(shares, 1).mean(axis=0) * highest
        for own, effect, mean in zip(self._sums, effects / (np.abs(effects).sum() or 1), means, strict=True):
            if effect > 0 and mean > 0:
                prices += own.prices * (strength * effect * cost / mean)
            elif effect < 0 and own.prices.items is not None:
                prices += self._lack_of(own.prices.items, mean / length) * (strength * -effect * cost / length)
        return self._space.priced(prices)

    def _lack_of(self, amounts: Floats, usual_rate: float) -> Prices:
        """No price is below 0, so more of something is had by charging each unit of length for what it lacks."""
        lengths = self._space.ruler.item_lengths
        rates = np.divide(amounts, lengths, out=np.zeros(len(lengths)), where=(lengths > 0) & (amounts < math.inf))
        high = max(float(np.quantile(rates[rates > 0], _USUAL_PEAK)) if rates.any() else 1.0, usual_rate)
        return Prices(items=lengths * np.maximum(1 - rates / high, 0))


def _sums_of(score: Score, space: Space) -> Iterator[_Sum]:
    parts = [part for part in dict.fromkeys(score.walk()) if not isinstance(part, Cost | Limit)]
    if not score.is_ready:
        parts += [*_attribute_sums(space), *[turns] * space.is_located]
    for part in parts:
        with suppress(InputError):  # an attribute that is missing or negative somewhere cannot be a price
            own = _as_sum(part, space)
            if (prices := own.step_prices(space)) is not None:
                yield _Sum(own, prices)


def _as_sum(score: Score, space: Space) -> Score:
    """A sum that rises with a peak or a run."""
    match score:
        case Peak(attribute):
            values = np.nan_to_num(numbers_in(space, attribute), posinf=0, neginf=0)
            rates = ((values - values.min()) / (np.ptp(values) or 1)) ** 3
        case LongestRun():
            rates = score.holds(partial(values_in, space), partial(numbers_in, space))
        case _:
            return score
    return Total((rates * space.ruler.item_lengths).reshape(space.costs.shape))


def _attribute_sums(space: Space) -> Iterator[Score]:
    """Of those with numbers, and the lengths on the commonest kinds of way."""
    lengths, shape = space.ruler.item_lengths, space.costs.shape
    numeric = [name for name, values in space.attrs.items() if values.dtype.kind in "bf" or name.endswith("length")]
    numeric += [name for name, values in space.attrs.items() if values.dtype.kind in "iu" and not name.endswith("id")]
    for name in list(dict.fromkeys(numeric))[:_MOST_ATTRIBUTES]:
        values = np.nan_to_num(space.attrs[name].ravel().astype(np.float64), posinf=0, neginf=0)
        yield Total((values if space.is_amount(name) else (values - values.min()) * lengths).reshape(shape))
    for name in filter(space.attrs.__contains__, ("highway", "surface", "lit")):
        texts = space.attrs[name].ravel().astype(str)
        kinds, counts = np.unique(texts, return_counts=True)
        yield from (
            Total(((texts == kind) * lengths).reshape(shape)) for kind in kinds[np.argsort(-counts)[:_MOST_KINDS]]
        )
