"""A Gaussian process that takes a score for a sum of prices along the route, plus what no such sum explains.

Features come in groups, each with a prior variance that the scores seen decide, by MacKay's update. So it learns
whether the score cares for turns, for an attribute, for districts, or for single edges.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from manyways.choosing.learned.features import Description, Features
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.paths import Paths

_FIRST_UPDATES = 3
_LEAST_VARIANCE, _LEAST_NOISE = 5e-3, 1e-4  # nothing is ruled out for good
_CONFIDENCE = 1.5  # standard deviations
_NOISE_ROWS = 1021  # rows of noise
_OFFSET_VARIANCE = 10.0
_NORMALS = np.random.default_rng(0).standard_normal((2048, 256), np.float32)
MOST_LANES = _NORMALS.shape[1]


class Prices(NamedTuple):
    """What the features are worth in each lane, which is one guess at the score."""

    totals: Floats  # the same in all lanes
    regions: Array  # by region, for each unit of cost there
    edge_ids: Ids  # sorted: those that scored routes use
    edges: Array  # for each of those after a first row of zeros, to be multiplied by its size
    noise: Array  # added for every edge, in the row of its id modulo the number of rows


class Model:
    def __init__(self, features: Features, first: Description) -> None:
        self._features, self._seen = features, first
        self._grams = self._products(first, first)
        self._centre = first.totals.mean(axis=0)
        # Variances are of a group's share in the scores, so each is divided by how much its features vary.
        spreads = [max(np.trace(gram) / len(gram) - gram.mean(), 1e-3 * gram.mean()) for gram in self._grams]
        spreads = np.r_[np.maximum(first.totals.var(axis=0), 1e-4 * self._centre**2 + 1e-6), spreads]
        self._scales = 1 / np.maximum(spreads, 1e-12)
        count = len(self._centre)
        self._variances = np.r_[0.5, np.full(count - 1, 0.3 / count), np.full(len(self._grams), 0.15)]
        self._noise, self._fits = 0.02, 0
        self._evidence = np.ones(len(self._variances) + 1)

    def add(self, new: Description) -> None:
        old = len(self._seen.totals)
        self._seen = self._seen.followed_by(new)
        products = self._products(self._seen, new)
        grams = np.empty((len(products), products.shape[1], products.shape[1]))
        grams[:, :old, :old], grams[:, :, old:], grams[:, old:, :] = self._grams, products, products.transpose(0, 2, 1)
        self._grams = grams

    def keep(self, rows: Ints) -> None:
        self._seen, self._grams = self._seen.take(rows), self._grams[:, rows[:, None], rows]

    def fit(self, targets: Floats) -> None:
        """`targets` has one for each route that was added, with a mean of 0 and a spread of about 1."""
        for _ in range(1 if self._fits else _FIRST_UPDATES):
            self._update_variances()
            self._totals_prior, self._gram_prior = np.split(self._variances * self._scales, [len(self._centre)])
            covariance = self._covariance(self._seen, self._seen, self._grams)
            covariance.flat[:: len(targets) + 1] += self._noise + 1e-10 * covariance.max()
            self._inverse = np.linalg.inv(covariance)
            self._alpha = self._inverse @ targets
            self._evidence = self._weigh_evidence()
            self._fits += 1

    def guess(self, scales: Floats, random: np.random.Generator) -> Prices:
        """Prices drawn from the posterior, by Matheron's rule. A lane's scale is 0 for the mean."""
        seen, features, scales = self._seen, self._features, scales.astype(np.float32)

        def normal(rows: int, variance: Any) -> Array:
            return (
                _NORMALS[random.integers(0, len(_NORMALS), rows), : len(scales)]
                * np.float32(np.sqrt(variance))
                * scales
            )

        sizes = [group.stop - group.start for group in features.district_groups]
        district_prior, edge_prior = self._gram_prior[:-1].repeat(sizes)[:, None], self._gram_prior[-1]
        edge_ids, uses = self._uses(seen.edges)
        districts, noise = (
            normal(len(district_prior), district_prior),
            normal(_NOISE_ROWS, edge_prior * features.prices_edges),
        )
        prior_draw = (
            seen.districts @ districts + uses @ noise[edge_ids % len(noise)] + normal(len(self._alpha), self._noise)
        )
        residual = self._inverse @ prior_draw
        alpha, totals = self._alpha[:, None] - residual, seen.totals - self._centre
        regions = features.bumps_over @ (districts + district_prior * (seen.districts.T @ alpha))
        regions -= self._totals_prior[0] * (totals[:, 0] @ residual)
        edges = np.vstack([0 * scales, uses.T @ (edge_prior * alpha)], dtype=np.float32)
        return Prices(self._totals_prior * (self._alpha @ totals), regions.astype(np.float32), edge_ids, edges, noise)

    def most_promising(self, candidates: Description, known: Floats, count: int, exploration: float) -> Ints:
        """Those with the lowest confidence bounds. Each pick lowers the variance of its like, so that they differ."""
        products = self._products(self._seen.followed_by(candidates), candidates)
        seen = len(self._alpha)
        cross = self._covariance(self._seen, candidates, products[:, :seen])
        covariance = self._covariance(candidates, candidates, products[:, seen:]) - cross.T @ (self._inverse @ cross)
        expected, picks = known + self._alpha @ cross, np.empty(count, np.int64)
        for turn in range(count):
            variances = covariance.diagonal().clip(min=0)
            picks[turn] = pick = np.argmin(expected - exploration * _CONFIDENCE * np.sqrt(variances))
            expected[pick] = np.inf
            most = np.sqrt(variances * variances[pick])  # rounding can exceed it, and would then grow at each pick
            shared = covariance[pick].clip(-most, most)
            covariance -= shared[:, None] * (shared / (variances[pick] + self._noise))
        return picks

    def _weigh_evidence(self) -> Floats:
        """For each group and then the noise: how much of the scores it explains, over how much it would by chance."""
        alpha, inverse, totals = self._alpha, self._inverse, self._seen.totals - self._centre
        explained = np.r_[(alpha @ totals) ** 2, self._grams @ alpha @ alpha, alpha @ alpha]
        by_chance = np.r_[
            np.sum(totals * (inverse @ totals), axis=0), np.tensordot(self._grams, inverse), np.trace(inverse)
        ]
        return np.asarray(explained / np.maximum(by_chance, 1e-300))

    def _update_variances(self) -> None:
        floors = np.repeat([_LEAST_VARIANCE / 10, _LEAST_VARIANCE], [len(self._centre), len(self._grams)])
        self._variances = np.clip(self._variances * self._evidence[:-1], floors, 100)
        self._noise = float(np.clip(self._noise * self._evidence[-1], _LEAST_NOISE, 1))

    def _covariance(self, rows: Description, columns: Description, products: Array) -> Floats:
        covariance: Floats = ((rows.totals - self._centre) * self._totals_prior) @ (columns.totals - self._centre).T
        covariance += np.tensordot(self._gram_prior, products, 1)
        covariance += _OFFSET_VARIANCE
        return covariance

    def _products(self, rows: Description, columns: Description) -> Array:
        """For each group of districts, and for the edges: the rows' features times the columns'. These end `rows`."""
        uses = self._uses(rows.edges)[1]
        by_edge = uses @ uses[uses.shape[0] - len(columns.totals) :].toarray().T
        by_district = [
            rows.districts[:, group] @ columns.districts[:, group].T for group in self._features.district_groups
        ]
        return np.stack([*by_district, by_edge])

    def _uses(self, routes: Paths) -> tuple[Ids, Any]:
        """The edges that these routes take, and a sparse matrix of their sizes by route and edge."""
        edge_ids = np.sort(routes.steps)
        edge_ids = edge_ids[np.diff(edge_ids, prepend=-1) > 0]
        column = np.empty(edge_ids.max(initial=0) + 1, np.int32)
        column[edge_ids] = np.arange(len(edge_ids))
        columns = column.take(routes.steps)
        sizes = self._features.edge_sizes(edge_ids).take(columns).astype(np.float64)
        return edge_ids, csr_array(
            (sizes, columns, routes.offsets.astype(np.int32)), shape=(len(routes), len(edge_ids))
        )


_SETTLED_AFTER = 32  # scores: later ones come from a narrowing search, and would shrink the scale
_OUTLIER = 3.0  # spreads above the early best
_REJECTION = 0.25  # spreads


class Targets:
    def __init__(self, least_spread: float) -> None:
        self._floor = self._spread = math.nan
        self._least_spread = least_spread

    @property
    def scale(self) -> float:
        """What a unit of score is, as a target."""
        return float(min(2 / self._spread, 1e300))

    def of(self, scores: Floats, costs: Floats) -> Floats:
        """Centred and scaled, with outliers cut down, and a rejected route a little worse than others of its cost."""
        accepted = scores < math.inf
        ranked = np.sort(scores[accepted]).clip(-1e300, 1e300)
        if len(ranked) <= _SETTLED_AFTER or math.isnan(self._spread):
            self._floor = ranked[0]
            self._spread = ranked[3 * len(ranked) // 4] - ranked[0] or np.ptp(ranked) or abs(ranked[0]) / 10 or 1.0
            self._spread = max(self._spread, self._least_spread)
        with np.errstate(over="ignore"):
            ceiling = max((ranked[9 * len(ranked) // 10] - self._floor) / self._spread, _OUTLIER)
            targets = ((scores - self._floor) / self._spread).clip(-1e6, min(ceiling, 1e6))
        if not accepted.all():
            known, centred = targets[accepted], costs - costs[accepted].mean()
            slope = centred[accepted] @ known / (centred[accepted] @ centred[accepted] + 1e-12)
            targets[~accepted] = (known.mean() + slope * centred[~accepted]).clip(
                known.min(), known.max() + 1
            ) + _REJECTION
        return np.asarray(2 * (targets - targets.mean()))
