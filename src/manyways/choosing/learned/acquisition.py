"""`Acquisition`: which routes are most worth scoring next, by Thompson sampling and crossover."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from manyways.choosing.learned.features import Features
from manyways.choosing.learned.line_graph import LineGraph
from manyways.choosing.learned.model import MOST_LANES, Model, Targets
from manyways.choosing.learned.repricing import Repricer
from manyways.choosing.learned.splices import splice, with_true_costs
from manyways.core.arrays import Floats, Ints
from manyways.core.paths import Paths
from manyways.sampling.corridor.graph import CorridorGraph

_SCALES = 0.15, 1.3  # the range over the lanes, as a share of the model's own
_MOST_SCALE, _MOST_EXPLORATION = 10.0, 5.0
_FIRST_RECENTRING, _RECENTRING_GAP, _SETTLED = 48, 90, 200  # in routes scored
_MOST_LOCAL = 0.75  # of a round
_THOROUGH_FROM, _EDGES_TO_REPRICE = 256, 5_000_000  # routes scored; and edges in each round from then on
_DONORS = 32
_LEAST_SPREAD = 0.02  # of the remainder, as a share of the known part's: it may have been the same on all so far
_BASES = 3


class Known(NamedTuple):
    """The part of a score that is computed. The model learns the remainder."""

    of: Callable[[Paths], Floats]
    worth: float  # about how much of it comes with a unit of cost


class Acquisition:
    """Candidates are the cheapest routes under guesses, drawn from the posterior, and splices of the best routes.

    Guesses take long strides where the score is nearly a sum. Splices take short ones, whatever the score is.
    """

    def __init__(self, corridor: CorridorGraph, first: Paths, random: np.random.Generator, known: Known | None) -> None:
        self._known, self._known_parts = known, np.zeros(len(first)) if known is None else known.of(first)
        self._features, self._random, self._limit = Features(corridor), random, corridor.limit
        self._last_picks = first, self._features.describe(first)
        least_spread = _LEAST_SPREAD * np.ptp(np.nan_to_num(self._known_parts, posinf=self._known_parts.min()))
        self._model, self._targets = Model(self._features, self._last_picks[1]), Targets(least_spread)
        self._first = LineGraph(corridor, self._features)
        self._line_graphs, self._repricer = [self._first], Repricer(self._features)
        self._seen, self._recentre_at = len(first), _FIRST_RECENTRING
        self._best, self._exploration = np.inf, 1.0  # raised, in waves, while the best score stands still
        self._posterior_scale = 1.0  # raised while guesses repeat what is known
        self._cost_penalty = 0.0  # a price on cost, raised while guesses break the limit on stretch

    def add(self, paths: Paths) -> None:
        picked, description = self._last_picks
        self._model.add(description if paths is picked else self._features.describe(paths))
        self._known_parts = np.r_[self._known_parts, self._known_part(paths)]
        self._seen += len(paths)

    def keep(self, rows: Ints) -> None:
        self._model.keep(rows)
        self._known_parts = self._known_parts[rows]

    def suggest(self, scored: Paths, scores: Floats, count: int, only_new: Callable[[Paths], Paths]) -> Paths:
        """Up to `count` routes. `scored` are those that were added and kept."""
        remainders = scores - np.where(scores < np.inf, self._known_parts, 0.0)
        self._model.fit(self._targets.of(remainders, scored.costs / self._features.unit))
        is_new_wave = scores.min() < self._best or self._exploration > _MOST_EXPLORATION
        self._best, self._exploration = scores.min(), 1.0 if is_new_wave else 1.6 * self._exploration
        lanes = min(2 * count + -2 * count % 8, MOST_LANES)
        guesses = self._guess(lanes)
        candidates = only_new(guesses)
        self._posterior_scale = (
            min(1.4 * self._posterior_scale, _MOST_SCALE)
            if 2 * len(candidates) < lanes
            else max(self._posterior_scale / 1.2, 1)
        )

        ranked = np.argsort(scores, kind="stable")
        donors = Paths.joined([guesses, scored.take(ranked[:_DONORS])])
        local = self._near_the_best(scored, scores, donors, count, only_new)
        count, base = count - len(local), ranked[0]
        wanted, good = 3 * count // 2, ranked[: min(len(ranked) // 4 + 1, np.sum(scores < np.inf))]
        for _ in range(_BASES):
            splices = only_new(
                splice(self._features.leg, scored.take(np.array([base])), donors, 2 * wanted, self._random)
            )
            candidates = only_new(Paths.joined([candidates, splices.first(wanted)]))
            base, wanted = self._random.choice(good), 2 * count - len(candidates)
            if wanted <= 0:
                break
        if len(candidates) > count:
            description = self._features.describe(candidates)
            known = self._targets.scale * self._known_part(candidates)
            picks = self._model.most_promising(description, known, count, self._exploration)
            candidates = candidates.take(picks)
            self._last_picks = candidates, description.take(picks)
        return only_new(Paths.joined([local, candidates])) if len(local) else candidates

    def _known_part(self, paths: Paths) -> Floats:
        return np.zeros(len(paths)) if self._known is None else self._known.of(paths)

    def _near_the_best(
        self, scored: Paths, scores: Floats, donors: Paths, count: int, only_new: Callable[[Paths], Paths]
    ) -> Paths:
        """Rejections teach the model little. The more there are, the more calls go to small changes of the best route,
        toward a lower cost unless the scores fall as cost rises.
        """
        accepted, best = scores < np.inf, int(scores.argmin())
        wanted = int(_MOST_LOCAL * count * (1 - accepted.mean()))
        if not wanted:
            return Paths.of([], [], [])
        donors = Paths.joined([donors, scored.take(self._random.permutation(len(scored))[:_DONORS])])
        near = only_new(splice(self._features.leg, scored.take(np.array([best])), donors, 6 * wanted, self._random))
        costlier_is_better = scored.costs[best] > np.median(scored.costs[accepted])
        return near.take(np.flatnonzero((near.costs > scored.costs[best]) == costlier_is_better)[:wanted])

    def _guess(self, lanes: int) -> Paths:
        prices = self._model.guess(
            np.r_[0, max(self._posterior_scale, self._exploration) * np.geomspace(*_SCALES, lanes - 1)], self._random
        )
        if self._known is not None:
            prices.totals[0] += self._targets.scale * self._known.worth * self._features.unit
        self._line_graphs.reverse()  # the recentred one fits the model, and the first one keeps all else within reach
        if self._seen >= self._recentre_at:
            lane = 0 if self._seen < _SETTLED else int(self._random.integers(lanes))  # later, a random guess
            for route in self._repricer.cheapest(prices, [lane]):
                self._line_graphs = [self._first.around(route), self._first]
            self._recentre_at = self._seen + _RECENTRING_GAP
        prices.regions[:] += self._cost_penalty * self._random.exponential(size=lanes).astype(np.float32)
        guesses = self._line_graphs[0].cheapest(prices)
        if self._seen >= _THOROUGH_FROM and self._features.prices_edges:
            searches = min(lanes // 3, _EDGES_TO_REPRICE // len(self._features.space.costs))
            found = list(self._repricer.cheapest(prices, np.linspace(0, lanes - 1, searches, dtype=int)))
            steps, goals = [route.steps for route in found], [route.goal_index for route in found]
            guesses = Paths.joined([with_true_costs(self._features.leg, steps, goals), guesses])
        too_long = np.sum(guesses.costs <= self._limit) < 0.6 * max(lanes, len(guesses))
        self._cost_penalty = min(2 * self._cost_penalty + 1, 1e9) if too_long else 0.7 * self._cost_penalty
        return guesses
