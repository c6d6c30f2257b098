"""`Guide`: from the scores so far to the routes most worth scoring next."""

from collections.abc import Callable

import numpy as np

from manyways.choosing.learned.features import Features
from manyways.choosing.learned.line_graph import Web
from manyways.choosing.learned.model import MOST_LANES, Model, Targets
from manyways.choosing.learned.repricing import Repricer
from manyways.choosing.learned.splices import splice, with_true_costs
from manyways.core.arrays import Floats, Ints
from manyways.core.paths import Paths
from manyways.sampling.corridor.sampler import CorridorSampler

_DOUBT = 0.15, 1.3  # the range over the lanes, as a share of the model's own
_MOST_BOLDNESS, _MOST_DARING = 10.0, 5.0
_FIRST_RECENTRING, _RECENTRING_GAP, _SETTLED = 48, 90, 200  # in routes scored
_MOST_CAUTION = 0.75  # of a round
_THOROUGH_FROM, _EDGES_TO_REPRICE = 256, 5_000_000  # routes scored; and edges in each round from then on
_DONORS = 32
_BASES = 3


class Guide:
    """Candidates are the cheapest routes under guesses at the score's prices, and splices of the best routes.

    Guesses take long strides where the score is nearly a sum. Splices take short ones, whatever the score is.
    """

    def __init__(self, sampler: CorridorSampler, first: Paths, random: np.random.Generator) -> None:
        self._features, self._random, self._limit = Features(sampler), random, sampler.request.limit
        self._last_picks = first, self._features.describe(first)
        self._model, self._targets = Model(self._features, self._last_picks[1]), Targets()
        self._home = Web(sampler, self._features)
        self._webs, self._repricer = [self._home], Repricer(self._features)
        self._seen, self._recentre_at = len(first), _FIRST_RECENTRING
        self._best, self._daring = np.inf, 1.0  # raised, in waves, while the best score stands still
        self._boldness = 1.0  # raised while guesses repeat what is known
        self._thrift = 0.0  # a price on cost, raised while guesses break the limit on stretch

    def add(self, paths: Paths) -> None:
        known, description = self._last_picks
        self._model.add(description if paths is known else self._features.describe(paths))
        self._seen += len(paths)

    def keep(self, rows: Ints) -> None:
        self._model.keep(rows)

    def suggest(self, scored: Paths, scores: Floats, count: int, only_new: Callable[[Paths], Paths]) -> Paths:
        """Up to `count` routes. `scored` are those that were added and kept."""
        self._model.fit(self._targets.of(scores, scored.costs / self._features.unit))
        is_new_wave = scores.min() < self._best or self._daring > _MOST_DARING
        self._best, self._daring = scores.min(), 1.0 if is_new_wave else 1.6 * self._daring
        lanes = min(2 * count + -2 * count % 8, MOST_LANES)
        guesses = self._guess(lanes)
        candidates = only_new(guesses)
        self._boldness = (
            min(1.4 * self._boldness, _MOST_BOLDNESS) if 2 * len(candidates) < lanes else max(self._boldness / 1.2, 1)
        )

        ranked = np.argsort(scores, kind="stable")
        donors = Paths.joined([guesses, scored.take(ranked[:_DONORS])])
        cautious = self._near_the_best(scored, scores, donors, count, only_new)
        count, base = count - len(cautious), ranked[0]
        wanted, good = 3 * count // 2, ranked[: min(len(ranked) // 4 + 1, np.sum(scores < np.inf))]
        for _ in range(_BASES):
            splices = only_new(splice(self._features.leg, scored.steps_of(base), donors, 2 * wanted, self._random))
            candidates = only_new(Paths.joined([candidates, splices.first(wanted)]))
            base, wanted = self._random.choice(good), 2 * count - len(candidates)
            if wanted <= 0:
                break
        if len(candidates) > count:
            description = self._features.describe(candidates)
            picks = self._model.most_promising(description, count, self._daring)
            candidates = candidates.take(picks)
            self._last_picks = candidates, description.take(picks)
        return only_new(Paths.joined([cautious, candidates])) if len(cautious) else candidates

    def _near_the_best(
        self, scored: Paths, scores: Floats, donors: Paths, count: int, only_new: Callable[[Paths], Paths]
    ) -> Paths:
        """Rejections teach the model little. The more there are, the more calls go to small changes of the best route,
        toward a lower cost unless the scores fall as cost rises.
        """
        accepted, best = scores < np.inf, int(scores.argmin())
        wanted = int(_MOST_CAUTION * count * (1 - accepted.mean()))
        if not wanted:
            return Paths.of([], [])
        donors = Paths.joined([donors, scored.take(self._random.permutation(len(scored))[:_DONORS])])
        near = only_new(splice(self._features.leg, scored.steps_of(best), donors, 6 * wanted, self._random))
        dearer_is_better = scored.costs[best] > np.median(scored.costs[accepted])
        return near.take(np.flatnonzero((near.costs > scored.costs[best]) == dearer_is_better)[:wanted])

    def _guess(self, lanes: int) -> Paths:
        prices = self._model.guess(
            np.r_[0, max(self._boldness, self._daring) * np.geomspace(*_DOUBT, lanes - 1)], self._random
        )
        self._webs.reverse()  # the recentred web fits the model, and the first one keeps all else within reach
        if self._seen >= self._recentre_at:
            lane = 0 if self._seen < _SETTLED else int(self._random.integers(lanes))  # later, a doubtful guess
            for route in self._repricer.cheapest(prices, [lane]):
                self._webs = [self._home.around(route), self._home]
            self._recentre_at = self._seen + _RECENTRING_GAP
        prices.regions[:] += self._thrift * self._random.exponential(size=lanes).astype(np.float32)
        guesses = self._webs[0].cheapest(prices)
        if self._seen >= _THOROUGH_FROM and self._features.on_graph:
            searches = min(lanes // 3, _EDGES_TO_REPRICE // len(self._features.space.costs))
            found = self._repricer.cheapest(prices, np.linspace(0, lanes - 1, searches, dtype=int))
            guesses = Paths.joined([with_true_costs(self._features.leg, [route.steps for route in found]), guesses])
        too_long = np.sum(guesses.costs <= self._limit) < 0.6 * max(lanes, len(guesses))
        self._thrift = min(2 * self._thrift + 1, 1e9) if too_long else 0.7 * self._thrift
        return guesses
