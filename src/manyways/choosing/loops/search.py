"""Rounds of drawing: until there are enough good loops, and with a score, for as long again as it steers."""

import math

import numpy as np

from manyways.choosing.loops.drawing import Drawer, Request
from manyways.choosing.loops.pool import Pool
from manyways.choosing.loops.region import Region
from manyways.choosing.loops.steering import Steering, plain_guide
from manyways.core.arrays import Ints
from manyways.core.threads import check_stop
from manyways.search.trip import Leg

_ROUNDS, _ROUNDS_TO_BE_SURE = 8, 3  # the second, that a flaw is forced
_NEGLIGIBLE = 0.01  # of a loop, repeated
_ROUND_ENOUGH = 0.25
_SPARE_CORNERS, _VIAS = 2, 3
_STRENGTHS = 3.0, 10.0, 1.0, 30.0, 3.0, 10.0  # of the guide, in each round
_STEERED_CORNERS, _PARENTS, _CHILDREN = 6, 4, 2
_SEEDS = 10, 24  # loops to begin with, for a function and for a ready score
_SPARSE_SEEDS = 48
_WEIGHT_OF_SHAPE = 0.5  # when a score steers


class Search:
    def __init__(self, leg: Leg, request: Request, random: np.random.Generator) -> None:
        self._request, self._random = request, random
        self.region = Region(leg, request.length * (1 + request.tolerance))
        self.pool = Pool(self.region, request)

    def unsteered(self, count: int, rounds: int = _ROUNDS, steering: Steering | None = None) -> Ints:
        """The rows in the pool of the best loops that differ."""
        pool, chosen = self.pool, np.empty(0, np.int64)
        space = plain_guide(self.region.leg.space) if steering is None else steering.first_guide
        drawer = Drawer(self.region, space, self._request, self._random)
        for done in range(rounds if self.region.least < math.inf else 0):
            check_stop()
            drawer.noise, drawer.is_picky = min(done / 2, 2.0), done in (0, 2)
            drawer.legs = 3 + done % 2
            loops, each = drawer.anew(count + _SPARE_CORNERS * (1 + done * done), _VIAS + done), _VIAS + done
            pool.add(loops + [loop for row in chosen[: 2 * _PARENTS] for loop in drawer.varied(pool.moves[row], each)])
            good = np.flatnonzero(pool.are_good())
            chosen = pool.differing(good, pool.badness[good], count)
            if len(chosen) == count and (done + 1 >= _ROUNDS_TO_BE_SURE or self._are_flawless(chosen)):
                break
        return chosen

    def _are_flawless(self, rows: Ints) -> bool:
        pool = self.pool
        are_round = not self.region.is_located or pool.paths.extras["shape"][rows].min() >= _ROUND_ENOUGH
        return are_round and pool.least_repeated <= _NEGLIGIBLE and not pool.have_spurs[rows].any()

    def steered(self, count: int, steering: Steering) -> Ints:
        """Each round draws new loops under the fitted prices, and draws parts of the best ones again."""
        pool, each = self.pool, 6 if steering.is_ready else 2
        seeds = max(count, _SEEDS[steering.is_ready])
        chosen = self.unsteered(count, steering=steering)  # the same draws as without a score, which so loses no loop
        if count < seeds:
            chosen = self.unsteered(seeds, _ROUNDS_TO_BE_SURE, steering)
        if len(chosen) < seeds or pool.least_repeated > _NEGLIGIBLE:
            self.unsteered(max(count, _SPARSE_SEEDS), steering=steering)  # a sparse map is cheap to search well
        steering.judge(pool)
        for done, strength in enumerate(_STRENGTHS * (1 + steering.is_ready) if len(pool) else ()):
            check_stop()
            drawer = Drawer(self.region, steering.guide(pool, strength), self._request, self._random)
            drawer.noise, drawer.weight_of_shape, drawer.is_picky = 0.5 * (done % 2), _WEIGHT_OF_SHAPE, done % 3 < 2
            ranked = steering.ranked(pool)
            # The best by score may have a flaw that drawing a part again mends.
            parents = [ranked[0], steering.scores.argmin(), *self._best(ranked[: 8 * _PARENTS], _PARENTS)]
            loops = drawer.anew(_STEERED_CORNERS + count // 4, each)
            loops += [loop for row in parents * _CHILDREN for loop in drawer.varied(pool.moves[row], each)]
            pool.add(loops)
            steering.judge(pool)
        ranked, is_allowed = steering.ranked(pool), steering.scores < math.inf
        chosen = self._best(ranked[pool.are_good(is_allowed)[ranked]], count)
        return chosen[steering.scores[chosen].argsort(kind="stable")]

    def _best(self, ranked: Ints, count: int) -> Ints:
        return self.pool.differing(ranked, np.arange(len(ranked), dtype=np.float64), count)
