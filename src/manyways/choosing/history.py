"""`History`: the routes that `optimize` has scored, and what it may still spend."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from manyways.choosing.exact.problem import Problem
from manyways.choosing.query import Query
from manyways.core.arrays import Flags, Floats
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.core.threads import TimeIsUp, check_stop, now
from manyways.results.choice import Choice
from manyways.results.evaluation import ScoreFunction, evaluate, is_batched
from manyways.sampling.collect import Progress


class History:
    def __init__(
        self,
        query: Query,
        score: ScoreFunction,
        problem: Problem,
        seed: int,
        budget: int,
        deadline: float,
        progress: Progress | None,
    ) -> None:
        self.query, self.problem, self.seed, self.deadline = query, problem, seed, deadline
        self._score, self._budget, self._progress = score, budget, progress
        self._rounds, self._seen = [Paths.of([], [], [])], set[Hashable]()
        self.scores: list[float] = []
        self.calls_left = budget
        self.lower_bound = -math.inf

    def resume(self, earlier: Choice, max_stretch: float) -> None:
        if not isinstance(earlier, Choice) or not _is_same_trip(earlier, self.query):
            raise InputError("resume takes an earlier result of optimize, between the same places in the same space.")
        kept = earlier.routes[earlier.routes.stretch <= max_stretch].paths
        self._note(replace(kept, extras={}))
        self.scores += (
            self.query.routes(kept).scores(self._score) if self.problem.is_ready else kept.extras["score"]
        ).tolist()

    @property
    def paths(self) -> Paths:
        return Paths.joined(self._rounds).take(np.arange(len(self.scores)))

    def is_new(self, paths: Paths) -> Flags:
        return np.array([paths.key_of(at) not in self._seen for at in range(len(paths))], np.bool_)

    def begin(self, other: Paths | None = None) -> None:
        """With the shortest route, which costs no call if it breaks a ready limit."""
        shortest = self.query.shortest.path
        if not (self.scores or self.problem.is_ready or self.problem.allows(self.query.routes(shortest)).item()):
            self._note(shortest)
            self.scores.append(math.inf)
        self.add(shortest if other is None else Paths.joined([shortest, other]))

    def add(self, paths: Paths, *, heeds_time: bool = False) -> Floats:
        """Score those that are new."""
        rows = {paths.key_of(at): at for at in reversed(range(len(paths)))}
        new = sorted(at for steps, at in rows.items() if steps not in self._seen)
        paths = paths if len(new) == len(paths) else paths.take(np.array(new, np.int64))
        self._note(paths)
        for answer in evaluate(self._score, self.query.routes(paths, self.seed)):
            self.scores.append(answer)
            self.calls_left -= 1
            check_stop()
            if self._progress is not None:
                self._progress(min(self._budget - self.calls_left, self._budget), self._budget)
            if heeds_time and now() > self.deadline and not is_batched(self._score):
                raise TimeIsUp
        return np.array(self.scores[len(self.scores) - len(paths) :])

    def choice(self, stopped: str) -> Choice:
        scored = replace(self.paths, extras={"score": np.array(self.scores)})
        lowest = min(self.scores, default=math.inf)
        lower_bound = lowest if stopped == "proven" else min(self.lower_bound, lowest)
        return Choice(self.query.routes(scored, self.seed), stopped, lower_bound, self.query.waypoints)

    def _note(self, paths: Paths) -> None:
        self._rounds.append(paths)
        self._seen.update(paths.key_of(at) for at in range(len(paths)))


def _is_same_trip(earlier: Choice, query: Query) -> bool:
    one, other = earlier.routes.shortest, query.shortest
    ours, theirs = ([area and area.indices.tobytes() for area in route.areas] for route in (one, other))
    return (one, earlier.waypoints, ours) == (other, query.waypoints, theirs) and (
        one.space is other.space or one.space.fingerprint(scored=True) == other.space.fingerprint(scored=True)
    )
