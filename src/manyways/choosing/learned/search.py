"""The rounds of a learned search. A trip with waypoints is improved one leg at a time, as in coordinate descent."""

import math
from collections import deque

import numpy as np

from manyways.choosing.exact.problem import Constraint
from manyways.choosing.history import History
from manyways.choosing.learned.acquisition import Known
from manyways.choosing.learned.guide import Guide
from manyways.choosing.learned.proposer import Proposer
from manyways.core.arrays import Flags, Floats, Ids
from manyways.core.paths import Paths
from manyways.core.threads import now, until
from manyways.results.route import Route, stretch_of
from manyways.search.fastest import find_shortest
from manyways.search.trip import Leg
from manyways.spaces.space import Space

USUAL_STRETCH = 1.5
_MOST_REPEATS = 12  # of known routes in a row, by the search for others within the limits


def learn(history: History, constraints: list[Constraint], max_stretch: float | None) -> str:
    """Returns why it stopped, unless that was the time."""
    random = np.random.default_rng([history.seed, len(history.scores)])
    with until(history.deadline if history.scores else math.inf):
        trip = _Trip(history, constraints, max_stretch, random)
    legs, repeats = deque(trip.legs), 0
    while history.calls_left > 0:
        if history.scores and now() > history.deadline:
            return "time limit"
        if legs:
            leg = legs.popleft()
            if leg.take_turn():
                legs.append(leg)
        elif history.problem.constraints and repeats < _MOST_REPEATS:
            repeats = 0 if trip.try_another() else repeats + 1
            if not repeats and len(trip.legs) == 1:  # it has something new to build on
                legs += trip.legs
        elif trip.space is not history.query.space:
            # A route that is within the stretch by cost may be far beyond it at the guide's prices.
            with until(history.deadline):
                trip.search_in(history.query.space, 0.0)
            legs += trip.legs
        else:
            return "no routes left"
    return "budget"


class _Trip:
    def __init__(
        self, history: History, constraints: list[Constraint], max_stretch: float | None, random: np.random.Generator
    ) -> None:
        query, self.history, self.random = history.query, history, random
        self.guide = Guide(query, history.problem, constraints, best := self._best)
        # What is known may have led beyond the usual stretch.
        is_led = max_stretch is None and history.problem.says_more_than_cost(query.space)
        self.leg_stretch = max_stretch or USUAL_STRETCH
        self.max_stretch = self.leg_stretch * (best.stretch if is_led else 1.0)
        self.search_in(self.guide.space, self.guide.worth)

    @property
    def _best(self) -> Route:
        history = self.history
        return (
            history.choice("budget").route
            if min(history.scores, default=math.inf) < math.inf
            else history.query.shortest
        )

    def search_in(self, space: Space, worth: float) -> None:
        """Begin each leg's search anew, from the best route so far. Both arguments are as a `Guide`'s."""
        query = self.history.query
        self.space, self.worth, self.score = space, worth, min(self.history.scores, default=math.inf)
        pieces = query.legs_in(space, query.moves_of(self._best))
        self.moves = [moves for _, moves in pieces]
        self.is_plain = len(pieces) == 1 and space is query.space
        self.legs = [_LegSearch(self, number, leg) for number, (leg, _) in enumerate(pieces)]

    def admits(self, paths: Paths) -> Flags:
        query = self.history.query
        is_within = (stretch_of(paths.costs, query.shortest.cost) <= self.max_stretch) & (paths.costs < math.inf)
        rows = np.flatnonzero(is_within & self.history.is_new(paths))
        is_admitted = np.zeros(len(paths), np.bool_)
        is_admitted[rows] = self.history.problem.allows(query.routes(paths.take(rows)))
        return is_admitted

    def try_another(self) -> bool:
        with until(self.history.deadline):
            moves = self.guide.another_within_limits(self.random)
        if moves is None or not self.admits(path := self.history.query.path(moves)).item():
            return False
        scores = self.history.add(path, heeds_time=True)
        if len(self.legs) == 1:
            self.legs[0].learn_whole(path, scores)
        return True


class _LegSearch:
    """Its proposer sees one leg in the trip's space. The score sees that between the best of the other legs."""

    def __init__(self, trip: _Trip, number: int, leg: Leg) -> None:
        self._trip, self._number, self._leg = trip, number, leg
        history, moves = trip.history, trip.moves[number]
        shortest = history.query.shortest if trip.is_plain else find_shortest(leg)
        own = leg.path_of(moves)
        ratio = stretch_of(own.costs, shortest.cost).item()
        known = Known(self._known_part, trip.worth) if history.problem.known else None
        admits = None if trip.is_plain and not history.problem.limits else lambda paths: trip.admits(self._whole(paths))
        stretch = trip.max_stretch if trip.is_plain else trip.leg_stretch * (ratio if ratio < math.inf else 1.0)
        self._proposer = Proposer(leg, shortest, stretch, trip.random, known, admits)
        self._level = trip.score  # the score of the trip's best, as this leg's proposer was told it
        if len(trip.moves) == 1:
            self.learn_whole(history.paths, np.array(history.scores))
        elif own.costs.item() < math.inf:
            self._proposer.learn(own, np.array([trip.score]))

    def learn_whole(self, paths: Paths, scores: Floats) -> None:
        query = self._trip.history.query
        if not self._trip.is_plain:
            paths = self._leg.followed(*query.whole.moves_of(paths), query.waypoints)
        is_open = np.flatnonzero(paths.costs < math.inf)
        self._proposer.learn(paths.take(is_open), scores[is_open])

    def take_turn(self) -> bool:
        """Score a round of routes. Returns whether there were any."""
        trip, history = self._trip, self._trip.history
        with until(history.deadline if history.scores else math.inf):
            paths = self._proposer.propose(history.calls_left)
        if not len(paths):
            return False
        scores = history.add(self._whole(paths), heeds_time=True)
        # What other legs have gained since is taken off, so that all of this leg's scores compare.
        shift = self._level - trip.score if len(trip.moves) > 1 and math.isfinite(self._level - trip.score) else 0.0
        self._proposer.learn(paths, scores + shift)
        if scores.min() < trip.score:
            best = paths.take(np.array([scores.argmin()]))
            trip.moves[self._number] = self._leg.moves_of(best)[1]
            trip.score, self._level = scores.min().item(), scores.min().item() + shift
        return True

    def _known_part(self, paths: Paths) -> Floats:
        history = self._trip.history
        return history.problem.known_part(history.query.routes(self._whole(paths)))

    def _whole(self, paths: Paths) -> Paths:
        if self._trip.is_plain:
            return paths

        def repeated(moves: Ids) -> Paths:
            return Paths.single(moves, 0.0).take(np.zeros(len(paths), np.int64))

        legs = list(map(repeated, self._trip.moves))
        legs[self._number] = Paths(*self._leg.moves_of(paths), paths.costs)
        whole = Paths.end_to_end(legs)
        return self._trip.history.query.paths(whole.offsets, whole.steps)
