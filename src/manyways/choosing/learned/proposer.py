"""`Proposer`: which routes to score next."""

import math
from collections.abc import Callable, Hashable

import numpy as np

from manyways.choosing.learned.acquisition import Acquisition, Known
from manyways.core.arrays import Flags, Floats
from manyways.core.paths import Paths
from manyways.process.lazy import cached_property
from manyways.results.route import Route, stretch_of
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.sample import DEFAULT_TEMPERATURE
from manyways.search.k_shortest.yen import cheapest_routes
from manyways.search.loops import is_loop_free
from manyways.search.trip import Leg

_FIRST_ROUND = 16
_ROUND_SHARE, _LEAST_ROUND, _MOST_ROUND = 0.2, 8, 96  # the share is of the routes scored so far
_MEMORY = 512  # routes: fitting takes time as the cube of this
_DRAWS, _TRIES = 64, 3
_DRAWS_REACH = 2.0  # of stretch: few draws stray further, so beyond it via routes show the way
_FAR_ROUTES, _FAR_ONE_IN = 48, 4
_MOST_LISTED = 1024  # of the cheapest routes, in looking for one that is admitted


class Proposer:
    """The model's routes come first. Where it can learn nothing or runs dry, draws; and last, those still left."""

    def __init__(
        self,
        leg: Leg,
        shortest: Route,
        max_stretch: float,
        random: np.random.Generator,
        known: Known | None,
        admits: Callable[[Paths], Flags] | None,
    ) -> None:
        """`admits` says which routes are worth a call."""
        self._known, self._admits = known, admits
        self._verdicts: dict[Hashable, bool] = {}
        self._is_listed = False
        self._leg, self._shortest, self._max_stretch, self._random = leg, shortest, max_stretch, random
        self._tried: set[Hashable] = set()
        self._paths, self._scores = Paths.of([], [], []), np.empty(0)  # what is remembered
        self._acquisition: Acquisition | None = None
        self._drawn = 0

    def learn(self, paths: Paths, scores: Floats) -> None:
        self._tried.update(paths.key_of(path) for path in range(len(paths)))
        self._paths, self._scores = Paths.joined([self._paths, paths]), np.r_[self._scores, scores]
        if self._acquisition is not None:
            self._acquisition.add(paths)
        if len(self._scores) > _MEMORY:  # keep the best, and some others so as to know what is bad
            best, others = np.split(np.argsort(self._scores, kind="stable"), [_MEMORY // 4])
            rows = np.sort(np.r_[best, self._random.permutation(others)[: _MEMORY // 2]])
            self._paths, self._scores = self._paths.take(rows), self._scores[rows]
            if self._acquisition is not None:
                self._acquisition.keep(rows)

    def propose(self, most: int) -> Paths:
        """Up to `most` routes that have not been scored, the shortest first; none only if there are no more."""
        tried = len(self._tried)
        self._verdicts.clear()  # the trip's other legs may have changed
        count = min(most, max(_FIRST_ROUND - tried, _LEAST_ROUND, min(int(_ROUND_SHARE * tried), _MOST_ROUND)))
        paths = self._only_new(self._shortest.path)
        if tried >= _FIRST_ROUND and -math.inf < self._scores.min() < self._scores.max():
            self._acquisition = self._acquisition or Acquisition(self._corridor, self._paths, self._random, self._known)
            paths = self._acquisition.suggest(self._paths, self._scores, count, self._only_new)
        if self._max_stretch > _DRAWS_REACH:
            far = self._only_new(self._far_routes).first(count // _FAR_ONE_IN + 1)
            paths = self._only_new(Paths.joined([paths.first(max(count - len(far), 1)), far]))
        for _ in range(_TRIES):
            if len(paths) < count:
                paths = self._only_new(Paths.joined([paths, self._corridor.draw(self._drawn, _DRAWS)]))
                self._drawn += _DRAWS
        listed = tried + count
        while not (len(paths) or self._is_listed):
            cheapest = cheapest_routes(self._leg, self._shortest, listed, self._max_stretch)
            paths = self._only_new(cheapest)
            self._is_listed = not len(paths) and (len(cheapest) < listed or listed >= tried + _MOST_LISTED)
            listed = min(4 * listed, tried + _MOST_LISTED)
        return paths.first(count)

    @cached_property
    def _corridor(self) -> CorridorGraph:
        limit = self._max_stretch * self._shortest.cost if self._shortest.cost else 0.0
        if self._max_stretch > _DRAWS_REACH:  # the corridor's order is only as fine as its limit is tight
            costs = self._leg.space.costs
            highest = self._far_routes.costs.max(initial=self._shortest.cost) + costs.max(
                where=costs < np.inf, initial=0
            )
            limit = min(limit, _DRAWS_REACH * highest)
        key = np.uint64(self._random.integers(2**63))
        return CorridorGraph.of(self._leg, self._shortest, limit, DEFAULT_TEMPERATURE, key)

    @cached_property
    def _far_routes(self) -> Paths:
        """Via routes of every stretch that is allowed, in random order: the longest plateau in each band of cost."""
        leg, optimum = self._leg, self._shortest.cost
        with Corridor.within(leg, self._shortest, self._max_stretch * optimum) as corridor:
            vias, costs, plateaus = corridor.vias(self._max_stretch)
            bands = np.geomspace(optimum or 1.0, costs.max(initial=0.0) or 1.0, _FAR_ROUTES).searchsorted(costs)
            order = np.lexsort((-plateaus, bands))
            rank = np.arange(len(order)) - bands[order].searchsorted(bands[order])
            paths = corridor.via_routes(vias[order[np.lexsort((self._random.random(len(order)), rank))[:_FAR_ROUTES]]])
        return paths.take(np.flatnonzero([is_loop_free(leg, paths.take(np.array([at]))) for at in range(len(paths))]))

    def _only_new(self, paths: Paths) -> Paths:
        within = np.flatnonzero(stretch_of(paths.costs, self._shortest.cost) <= self._max_stretch).tolist()
        distinct = {paths.key_of(path): path for path in within}
        new = {steps: path for steps, path in distinct.items() if steps not in self._tried}
        if self._admits is not None:
            if unjudged := {steps: path for steps, path in new.items() if steps not in self._verdicts}:
                verdicts = self._admits(paths.take(np.array(list(unjudged.values()))))
                self._verdicts.update(zip(unjudged, verdicts.tolist(), strict=True))
            new = {steps: path for steps, path in new.items() if self._verdicts[steps]}
        return paths.take(np.array(list(new.values()), np.int64))
