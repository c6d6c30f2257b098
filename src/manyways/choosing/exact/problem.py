"""A score's tree, read as criteria that a search can compute step by step."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from manyways.choosing.exact.kernels import CLOCK, PEAK, ROOT, RUN
from manyways.core.arrays import Flags, Floats
from manyways.core.checks import typical_low_cost
from manyways.core.errors import InputError
from manyways.core.tolerances import TIE, rounding
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.scores.attributes import numbers_in, values_in
from manyways.scores.ready import Arrival, Limit, LongestRun, Peak, Reliable
from manyways.scores.tree import Constant, Score
from manyways.spaces.prices import Prices, scaled
from manyways.spaces.space import Space

_HUGE = 1e300


@dataclass(frozen=True, eq=False)
class Term:
    """A part of a criterion that is not a sum. See `kernels.Terms`."""

    kind: int
    weight: float = 1.0
    rows: tuple[Prices, ...] = ()
    by_item: Floats | None = None
    initial: float = 0.0  # a PEAK or a RUN counts as at least this
    times: tuple[float, ...] = ()
    period: float = 0.0
    is_fifo: bool = True  # to set out later is never to arrive sooner

    @property
    def can_reject(self) -> bool:
        arrays = (
            [self.by_item] if self.kind in (PEAK, RUN) else [own for row in self.rows for own in (row.costs, row.items)]
        )
        return any(values is not None and values.max(initial=0.0) == math.inf for values in arrays)


@dataclass(frozen=True, eq=False)
class Criterion:
    """They add, and multiply by a number of 0 or more."""

    prices: Prices = Prices()  # noqa: RUF009
    terms: tuple[Term, ...] = ()
    constant: float = 0.0

    def __add__(self, other: "Criterion") -> "Criterion":
        return Criterion(self.prices + other.prices, self.terms + other.terms, self.constant + other.constant)

    def __mul__(self, weight: float) -> "Criterion":
        terms = tuple(replace(term, weight=weight * term.weight) for term in self.terms if weight)
        return Criterion(self.prices * weight, terms, weight * self.constant)

    @property
    def offset(self) -> float:
        return self.constant + sum(term.weight * term.initial for term in self.terms if term.kind == CLOCK)

    def least_for(self, shortest: Route) -> float:
        """A lower bound that needs no search."""
        floors = sum(term.weight * term.initial for term in self.terms)
        return self.constant + floors + (0.0 if self.prices.costs is None else self.prices.scale * shortest.cost)

    @property
    def has_cost(self) -> bool:
        """Whether it grows with every step that costs anything, so that its best route does not wander."""
        has_clock = any(term.kind == CLOCK for term in self.terms)
        return has_clock or (self.prices.costs is not None and self.prices.scale > 0)

    @property
    def lone_term(self) -> Term | None:
        return self.terms[0] if len(self.terms) == 1 and self.prices.is_nothing else None


class Constraint(NamedTuple):
    criterion: Criterion
    at_most: float
    source: Limit | None = None  # None if it is not one of the score's

    @property
    def ceiling(self) -> float:
        """Half of what `limit` allows for rounding, since it adds up in another order."""
        return self.at_most + (rounding(self.at_most, self.criterion.offset) / 2 if math.isfinite(self.at_most) else 0)

    def with_runs_floored(self) -> "Constraint":
        """Under a limit on a run alone, a route's past runs are all alike, so long as they were allowed."""
        term = self.criterion.lone_term
        if term is None or term.kind != RUN or not self.at_most < math.inf:
            return self
        floor = max((self.at_most - self.criterion.constant) / term.weight * (1 - TIE), 0.0)
        return self._replace(criterion=replace(self.criterion, terms=(replace(term, initial=floor),)))


class Problem(NamedTuple):
    """A score, less the parts that cannot be searched for.

    Attributes:
        known: The parts of the score that `objective` stands for, with their weights.
        has_remainder: Whether anything but limits was left out. If not, it is a relaxation of the score.
        limits: All those that hold none of the user's functions, whether or not they became `constraints`.
    """

    objective: Criterion
    constraints: tuple[Constraint, ...]
    known: list[tuple[float, Score]]
    has_remainder: bool
    limits: list[Limit]
    is_ready: bool

    @classmethod
    def of(cls, score: Score, space: Space) -> "Problem":
        # A route that a limit rejects stays rejected, wherever in the formula that stands.
        limits = [part for part in score.walk() if isinstance(part, Limit) and part.is_ready]
        constraints = []
        for limit in limits:
            criterion, _, has_remainder = _read(limit.parts[0], space)
            if not has_remainder:
                constraints.append(Constraint(criterion, limit.at_most, limit))
        objective, known, has_remainder = _read(score, space)
        return cls(objective, tuple(constraints), known, has_remainder, limits, score.is_ready)

    @property
    def is_fifo(self) -> bool:
        criteria = [self.objective, *(constraint.criterion for constraint in self.constraints)]
        return all(term.is_fifo for criterion in criteria for term in criterion.terms)

    @property
    def is_bounded(self) -> bool:
        """Whether the score is ready, and is the objective wherever it does not reject."""
        return self.is_ready and not self.has_remainder

    @property
    def is_exact(self) -> bool:
        """Whether it is the whole score, and no mere relaxation."""
        are_upper = (
            len(self.constraints) == sum(limit.at_least == -math.inf for limit in self.limits) == len(self.limits)
        )
        return self.is_bounded and are_upper and self.is_fifo

    def says_more_than_cost(self, space: Space) -> bool:
        prices = self.objective.prices
        return bool(self.constraints or self.objective.terms) or not (
            prices.is_nothing or prices.is_multiple_of(space.prices)
        )

    def known_part(self, routes: Routes) -> Floats:
        parts = (weight * part.of_all(routes) for weight, part in self.known if weight and len(routes))
        return sum(parts, np.zeros(len(routes)))

    def allows(self, routes: Routes) -> Flags:
        is_allowed = np.ones(len(routes), np.bool_)
        for limit in self.limits if len(routes) else ():
            is_allowed &= limit.of_all(routes) == 0
        return is_allowed


def with_peaks_closed(
    space: Space, objective: Criterion, constraints: tuple[Constraint, ...]
) -> tuple[Criterion, tuple[Constraint, ...]]:
    """A limit on a peak alone closes edges or cells. What the space's own formula has closed stays so."""
    own = space.prices.items
    closed = [scaled(own, 0.0)] if own is not None and own.max() == math.inf else []
    others = []
    for constraint in constraints:
        term = constraint.criterion.lone_term
        if term is not None and term.kind == PEAK and term.by_item is not None:
            values = constraint.criterion.constant + term.weight * term.by_item
            closed.append(np.where(values <= min(constraint.ceiling, _HUGE), 0.0, math.inf))
        else:
            others.append(constraint)
    return sum((Criterion(Prices(items=items)) for items in closed), objective), tuple(others)


def _read(score: Score, space: Space) -> tuple[Criterion, list[tuple[float, Score]], bool]:
    total, known, has_remainder = Criterion(), [], False
    for weight, part in score.terms():
        if isinstance(part, Limit) and math.isfinite(weight):
            continue
        if isinstance(part, Constant) and math.isfinite(weight):
            total += Criterion(constant=weight)
        elif 0 <= weight < math.inf and (criterion := _criterion(part, space)) is not None:
            has_remainder |= not weight and any(term.can_reject for term in criterion.terms)
            total += criterion * weight
            known.append((weight, part))
        else:
            has_remainder = True
    return total, known, has_remainder


def _criterion(score: Score, space: Space) -> Criterion | None:
    """`None` also for an attribute that is negative or missing somewhere: only a route that goes there need fail."""
    try:
        if (prices := score.step_prices(space)) is not None:
            return Criterion(prices)
        match score:
            case Peak(attribute):
                values = np.maximum(numbers_in(space, attribute), -_HUGE)
                return Criterion(terms=(Term(PEAK, by_item=values, initial=min(values.min(initial=0.0), 0.0)),))
            case LongestRun():
                score.check_spelling(space)
                holds = score.holds(partial(values_in, space), partial(numbers_in, space))
                lengths = 0.0 if score.length is None else numbers_in(space, score.length, least=0)
                rows = (space.prices if score.length is None else Prices(),)
                if score.length is not None and space.whole is not space:  # only prices know of pieces
                    lengths, rows = 0.0, (Prices(items=np.where(holds, lengths, 0.0)),)
                return Criterion(terms=(Term(RUN, rows=rows, by_item=np.where(holds, lengths, -math.inf)),))
            case Reliable(deviation, z) if 0 <= z < math.inf:
                deviations = np.abs(numbers_in(space, deviation))
                unit = typical_low_cost(deviations)  # or squares might overflow or vanish
                with np.errstate(over="ignore"):
                    spread = Criterion(terms=(Term(ROOT, unit, (Prices(items=(deviations / unit) ** 2),)),))
                return Criterion(space.prices) + spread * z
            case Arrival():
                return Criterion(terms=(_clock(score, space),))
    except InputError:
        pass
    return None


def _clock(arrival: Arrival, space: Space) -> Term:
    costs = np.array([numbers_in(space, attribute, least=0) for attribute in arrival.costs])
    times, period = np.array(arrival.times), arrival.period or 0.0
    count = len(times) if period else len(times) - 1
    gaps = np.diff(times, append=times[0] + period)[:count, None]
    is_fifo = np.all(costs[:count] <= np.roll(costs, -1, axis=0)[:count] + gaps / space.longest_step)
    rows = tuple(Prices(row) for row in (costs.min(axis=0), *costs))
    return Term(CLOCK, rows=rows, initial=arrival.depart, times=arrival.times, period=period, is_fifo=bool(is_fifo))
