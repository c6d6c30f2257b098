"""Which searches to run for the best route or the front, and when to give up on a proof."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from manyways.choosing.exact.kernels import PEAK, RUN
from manyways.choosing.exact.labels import Effort, Found, LabelSearch
from manyways.choosing.exact.lagrangian import relax
from manyways.choosing.exact.loops import ElementarySearch
from manyways.choosing.exact.problem import Constraint, Criterion, with_peaks_closed
from manyways.choosing.exact.thresholds import bisect_peak
from manyways.choosing.query import Query
from manyways.core.arrays import Ids
from manyways.core.threads import TimeIsUp, check_stop, is_time_up
from manyways.core.tolerances import rounding
from manyways.process.lazy import cached_property

MOST_LABELS, LABELS_PER_STATE = 12_000_000, 4
_FIRST_TRY = 50_000  # labels, beyond one for each state: about what it takes to look for better bounds
_FLOOR_SHARE, _FLOOR_LEAST = 1 / 16, 500  # labels: a search soon comes near the floor, and any lower one will do
_LARGE = 500_000  # states
_COARSENESS = 1.0, 1 / 8, 1 / 64
_FIRST_GAP, _GAP_GROWTH, _MOST_GAPS = 1 / 64, 2.0, 16


class Solution(NamedTuple):
    """If it is "proven" and has no `moves`, no route meets the limits."""

    moves: Ids | None
    value: float
    lower_bound: float
    stopped: str  # "proven", "work limit" or "time limit"

    @property
    def is_proven(self) -> bool:
        return self.stopped == "proven"


def best_route(query: Query, objective: Criterion, constraints: Sequence[Constraint], share: float = 1.0) -> Solution:
    """Among equals, the cheapest. It does at most that `share` of the usual work."""
    if objective.prices.is_nothing and not objective.terms:
        best = Solver(query, Criterion(query.space.prices), constraints, share).solve()
        stopped = best.stopped if best.moves is None else "proven"
        return Solution(best.moves, objective.constant, objective.constant, stopped)
    best = Solver(query, objective, constraints, share).solve()
    if best.moves is None or not best.is_proven or objective.has_cost:
        return best
    return best._replace(moves=cheapest_among(query, [*constraints, Constraint(objective, best.value)], best.moves))


def cheapest_among(query: Query, constraints: Sequence[Constraint], known: Ids) -> Ids:
    """A score that ignores the cost has many best routes, most of which wander."""
    cheapest = Solver(query, Criterion(query.space.prices), constraints, 1 / 8, known).solve().moves
    return known if cheapest is None else cheapest


def front(query: Query, first: Criterion, second: Criterion, constraints: Sequence[Constraint]) -> Found:
    """If it is not finished, it has the front from its lowest `first` up to some point."""
    closed, others = with_peaks_closed(query.space, first, tuple(constraints))
    search = LabelSearch(query, [closed, second], [constraint.with_runs_floored() for constraint in others])
    if search.is_too_large:
        return Found(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty((0, 2)), False, -math.inf)
    return ElementarySearch(search, 2).run(Effort(MOST_LABELS + LABELS_PER_STATE * search.state_count))


class Solver:
    """A plain search solves most problems. For the rest it finds a good route and a Lagrangian bound, and then
    searches below a ceiling that rises from the one toward the other.
    """

    def __init__(
        self,
        query: Query,
        objective: Criterion,
        constraints: Sequence[Constraint],
        share: float = 1.0,
        known: Ids | None = None,
    ) -> None:
        self._query, self._share, self._known = query, share, known
        self._objective, self._constraints = with_peaks_closed(query.space, objective, tuple(constraints))
        self._moves: Ids | None = None
        self._value, self._lower_bound = math.inf, objective.least_for(query.shortest)

    def solve(self) -> Solution:
        """Ctrl-C carries the best route so far as `.moves`."""
        try:
            stopped = "proven" if self._prove() else "time limit" if is_time_up() else "work limit"
        except TimeIsUp:
            self.offer(self._query.moves)
            stopped = "time limit"
        except KeyboardInterrupt as error:
            vars(error)["moves"] = self._known if self._moves is None else self._moves
            raise
        return Solution(self._moves, self._value, self._value if stopped == "proven" else self._lower_bound, stopped)

    def offer(self, moves: Ids) -> bool:
        """Keep a route if it is the best so far. Returns whether it meets the limits."""
        columns, states = self._plain.replay(moves)
        values = self._plain.values_of(columns)
        if (is_within := self._plain.is_within(values)) and values[0] < self._value:
            self._moves, self._value = moves[: len(states) - 1 + self._query.whole.lead], values.item(0)
        return is_within

    @cached_property
    def relaxation(self) -> Criterion | None:
        return relax(self._plain, self.offer, self._raise_bound)

    def _raise_bound(self, bound: float) -> None:
        self._lower_bound = max(self._lower_bound, min(bound, self._value))

    @cached_property
    def _plain(self) -> LabelSearch:
        return LabelSearch(self._query, [self._objective], self._constraints)

    def _prove(self) -> bool:
        if not (self._objective.terms or self._constraints):
            if cheapest := self._query.cheapest(self._objective.prices):
                self._moves, self._value = cheapest[0], cheapest[1] + self._objective.constant
            return True
        self._raise_floors()
        for moves in (self._query.moves, self._known):
            if moves is not None:
                self.offer(moves)
        if self._moves is None and self._plain.state_count > _LARGE:  # a route to show, should time run out
            _ = self.relaxation
            if self._lower_bound >= self._to_beat:
                return True
        states = self._plain.state_count
        first_try = Effort(_FIRST_TRY + states * (LABELS_PER_STATE if self._objective.lone_term else 1))
        if not self._plain.is_too_large and self._search_below(self._to_beat, ElementarySearch(self._plain), first_try):
            return True
        check_stop()
        effort, terms = Effort(self._share * (MOST_LABELS + LABELS_PER_STATE * states)), self._objective.terms
        if len(terms) == 1 and terms[0].kind == PEAK and not self._constraints:
            self._raise_bound(bisect_peak(self._query, self._objective, self._left_to_beat, effort, states / 4))
        else:
            self._close_the_gap(self.relaxation, effort)
        return self._lower_bound >= self._to_beat

    def _close_the_gap(self, relaxed: Criterion | None, effort: Effort) -> None:
        floor, ceilings = self._lower_bound, []
        if floor >= self._to_beat or self._plain.is_too_large:
            return
        search = ElementarySearch(
            self._plain if relaxed is None else LabelSearch(self._query, [self._objective], self._constraints, relaxed)
        )
        if relaxed is None or self._moves is None or any(criterion.terms for criterion in self._plain.criteria):
            self._search_coarsely(search, effort)
        if relaxed is not None:
            gap = _FIRST_GAP * (_FIRST_GAP * abs(floor) if self._moves is None else self._value - floor)
            ceilings = [floor + gap * _GAP_GROWTH**turn for turn in range(_MOST_GAPS)]
        for ceiling in (*ceilings, math.inf):
            if self._lower_bound >= self._to_beat or not self._search_below(
                min(ceiling, self._to_beat), search, effort
            ):
                return

    @property
    def _to_beat(self) -> float:
        """What the best route so far has, less rounding."""
        if self._moves is None:
            return math.inf
        return math.nextafter(self._value - rounding(self._value, self._objective.offset), -math.inf)

    def _left_to_beat(self, moves: Ids) -> float:
        self.offer(moves)
        return self._to_beat

    def _search_below(self, ceiling: float, search: ElementarySearch, effort: Effort) -> bool:
        """Whether the search came to its end."""
        found = search.run(effort, ceiling)
        for moves in found.routes:
            self.offer(moves)
        self._raise_bound(found.lower_bound)
        return found.is_finished

    def _search_coarsely(self, search: ElementarySearch, effort: Effort) -> None:
        spare = Effort(effort.labels / 2)
        for coarseness in _COARSENESS:
            for moves in search.run_coarsely(spare, self._to_beat, coarseness).routes:
                self.offer(moves)
        effort.labels = effort.labels / 2 + spare.labels

    def _raise_floors(self) -> None:
        """Below what every route reaches in the end, or what a limit allows, peaks and runs need not be told apart."""

        def floor_of(criterion: Criterion) -> float:
            search = LabelSearch(self._query, [criterion], [])
            effort = Effort(_FLOOR_SHARE * search.state_count + _FLOOR_LEAST)
            return -math.inf if search.is_too_large else search.run(effort).lower_bound

        if self._objective.lone_term is None or self._constraints:
            terms = list(self._objective.terms)
            for at, term in enumerate(terms):
                if term.kind in (PEAK, RUN):
                    floor = floor_of(Criterion(terms=(replace(term, weight=1.0),)))
                    terms[at] = replace(term, initial=floor if term.initial < floor < math.inf else term.initial)
            self._objective = replace(self._objective, terms=tuple(terms))
        self._constraints = tuple(constraint.with_runs_floored() for constraint in self._constraints)
