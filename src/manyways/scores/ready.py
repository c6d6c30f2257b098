"""Ready scores. Wherever one takes an attribute's name, an array shaped like `space.costs` does as well."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Floats
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.core.tolerances import rounding
from manyways.results.evaluation import ScoreFunction
from manyways.results.routes import Routes
from manyways.scores.attributes import (
    SCORE_NAMES,
    VERY_CLOSE,
    Attribute,
    amounts_along,
    as_attribute,
    attribute_name,
    durations_along,
    numbers_along,
    numbers_in,
    values_along,
    values_in,
)
from manyways.scores.kernels import arrive
from manyways.scores.tree import Compound, Score, as_score, name_of
from manyways.spaces.prices import Prices, TurnKind
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

_STEPS_AT_A_TIME = 1 << 19
_USUAL_TURN, _U_TURN = 30.0, 160.0  # degrees


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return name_of(value) if isinstance(value, float) or callable(value) else str(value)


def _call(maker: str, *arguments: Any, **options: Any) -> str:
    """A score's name: the formula that makes it, without the options that are `None`."""
    named = [f"{key}={_spelled(value)}" for key, value in options.items() if value is not None]
    return f"{maker}({', '.join([*map(_spelled, arguments), *named])})"


@dataclass(eq=False, repr=False)
class Cost(Score):
    """The route's cost."""

    @property
    def __name__(self) -> str:
        return "cost"

    def of_all(self, routes: Routes) -> Floats:
        return routes.costs

    def step_prices(self, space: Space) -> Prices:
        return space.prices


class Measure(Score):
    """Read off the steps of routes."""

    @abstractmethod
    def of_walk(self, walk: Walk) -> Floats: ...

    def of_all(self, routes: Routes) -> Floats:
        """In blocks, since a walk takes many times the memory of its routes."""
        size = _STEPS_AT_A_TIME * len(routes) // (len(routes.paths.steps) + 1) + 1
        if size >= len(routes):
            return self.of_walk(routes.walk())
        return np.concatenate([self.of_walk(routes[at : at + size].walk()) for at in range(0, len(routes), size)])


@dataclass(eq=False, repr=False)
class Turns(Measure):
    """How often the heading changes by more than `degrees`: at any cell, or at a junction of three ways or more."""

    degrees: float

    def __post_init__(self) -> None:
        self.degrees = checks.number("degrees", self.degrees, least=0, most=180)

    @property
    def __name__(self) -> str:
        return "turns" if self.degrees == _USUAL_TURN else _call("turns_over", self.degrees)

    def of_walk(self, walk: Walk) -> Floats:
        steps, angles = walk.turns
        return walk.total(walk.step_routes[steps], self.kind.counts(angles))

    @property
    def kind(self) -> TurnKind:
        return TurnKind(self.degrees)

    def step_prices(self, space: Space) -> Prices:
        return Prices(turns=((1.0, self.kind),))


@dataclass(eq=False, repr=False)
class TurnsTo(Turns):
    """Those of `turns` that go to the left, to the right, or back, which is by over 160 degrees."""

    side: str

    @property
    def __name__(self) -> str:
        return f"{self.side}_turns"

    @property
    def kind(self) -> TurnKind:
        return (
            TurnKind(_U_TURN) if self.side == "u" else TurnKind(self.degrees, _U_TURN, 1 if self.side == "left" else -1)
        )


@dataclass(eq=False, repr=False)
class _OfAttribute(Measure):
    attribute: Attribute

    def __post_init__(self) -> None:
        self.attribute = as_attribute(self.attribute)

    @property
    def __name__(self) -> str:
        return _call(type(self).__qualname__.lower(), attribute_name(self.attribute))


class Total(_OfAttribute):
    """The sum of an attribute over the route's edges or cells. A part of an edge counts for that part.

    That of "time" includes a graph's turn times.
    """

    def of_walk(self, walk: Walk) -> Floats:
        totals = walk.total(walk.item_routes, amounts_along(walk, self.attribute))
        is_time = isinstance(self.attribute, str) and self.attribute == "time"
        return totals + walk.total(walk.step_routes, walk.turn_times) if is_time else totals

    def step_prices(self, space: Space) -> Prices:
        name = self.attribute if isinstance(self.attribute, str) else None
        return space.prices_of(name, numbers_in(space, self.attribute, least=0))


class Peak(_OfAttribute):
    """The greatest value of an attribute on the route."""

    def of_walk(self, walk: Walk) -> Floats:
        return walk.greatest(walk.item_routes, numbers_along(walk, self.attribute))


@dataclass(eq=False, repr=False)
class Climb(_OfAttribute):
    """The sum of the rises of an attribute, such as height, from each edge or cell to the next that a step enters.

    For the heights that `read(..., elevation=)` gives, it is the climb along the edges' true shapes.
    """

    attribute: Attribute = "elevation"

    def _along_shapes(self, space: Space) -> Total | None:
        profile = space.height_profile
        return Total(profile.climb) if profile and values_in(space, self.attribute) is profile.elevation else None

    def of_walk(self, walk: Walk) -> Floats:
        if exact := self._along_shapes(walk.space):
            return exact.of_walk(walk)
        heights, routes = numbers_along(walk, self.attribute)[walk.uncrossed], walk.item_routes[walk.uncrossed]
        rising = np.flatnonzero((heights[1:] > heights[:-1]) & (np.diff(routes) == 0))
        return walk.total(routes[rising], heights[rising + 1] - heights[rising])

    def step_prices(self, space: Space) -> Prices:
        if exact := self._along_shapes(space):
            return exact.step_prices(space)
        heights = numbers_in(space, self.attribute)
        if (is_infinite := np.isinf(heights)).any():
            where = space.name_item(int(is_infinite.argmax()))
            raise InputError(
                f"The attribute {attribute_name(self.attribute)} is infinite at {where}. Close that with without()."
            )
        return Prices(rises=((1.0, heights),))


@dataclass(eq=False, repr=False)
class LongestRun(Measure):
    """The longest unbroken run on which an attribute is true, or else `equals`, is `above` or is `below` a value.

    `equals` may list several values. A run is measured in cost, or in the attribute `length`.
    """

    attribute: Attribute
    _: KW_ONLY
    equals: Any = None
    above: float | None = None
    below: float | None = None
    length: Attribute | None = None

    def __post_init__(self) -> None:
        low = -math.inf if self.above is None else checks.number("above", self.above)
        high = math.inf if self.below is None else checks.number("below", self.below)
        if self.equals is not None and (self.above, self.below) != (None, None):
            raise InputError("longest_run takes equals=, or above= and below=, but not both.")
        if low >= high:
            raise InputError(f"No value is both above {low:g} and below {high:g}. Swap them, for the values between.")
        self.attribute, self.length = (
            as_attribute(self.attribute),
            None if self.length is None else as_attribute(self.length),
        )
        self.above, self.below = None if self.above is None else low, None if self.below is None else high
        if isinstance(self.equals, set):
            self.equals = sorted(self.equals, key=repr)
        if self.equals is not None:
            self.equals = tuple(self.equals) if isinstance(self.equals, list | tuple | np.ndarray) else (self.equals,)
        self._checked_arrays: set[int] = set()
        self._misspelt: set[str] = set()

    @property
    def __name__(self) -> str:
        spelled = tuple(repr(str(value)) if isinstance(value, str) else value for value in self.equals or ())
        equals = None if self.equals is None else spelled[0] if len(spelled) == 1 else spelled
        length = None if self.length is None else attribute_name(self.length)
        options = {"equals": equals, "above": self.above, "below": self.below, "length": length}
        return _call("longest_run", attribute_name(self.attribute), **options)

    def of_walk(self, walk: Walk) -> Floats:
        self.check_spelling(walk.space)
        holds = self.holds(partial(values_along, walk), partial(numbers_along, walk))
        lengths = walk.shared_among_items(walk.step_costs) if self.length is None else amounts_along(walk, self.length)
        begins = np.flatnonzero(~holds | (np.diff(walk.item_routes, prepend=-1) != 0))
        return walk.greatest(walk.item_routes[begins], np.add.reduceat(np.where(holds, lengths, 0), begins))

    def check_spelling(self, space: Space) -> None:
        """Warn, once for each, of texts in `equals` that are nowhere on the map but are very close to one that is."""
        wanted = [value for value in self.equals or () if isinstance(value, str) and value not in self._misspelt]
        if not wanted or id(values := values_in(space, self.attribute)) in self._checked_arrays:
            return
        self._checked_arrays.add(id(values))
        present = {value for value in values.ravel().tolist() if isinstance(value, str)}
        spellings = {text.casefold(): text for text in sorted(present)}
        for text in wanted:
            if text not in present and (near := get_close_matches(text.casefold(), spellings, 1, VERY_CLOSE)):
                self._misspelt.add(text)
                warnings.warn(
                    f"The attribute {attribute_name(self.attribute)} is nowhere {text!r} on this map. "
                    f"Did you mean {spellings[near[0]]!r}?",
                    stacklevel=2,
                )

    def holds(self, values_of: Callable[[Attribute], Array], numbers_of: Callable[[Attribute], Floats]) -> Array:
        """Where the condition is met, given how to read an attribute."""
        if self.equals is not None:
            values = values_of(self.attribute).ravel()
            holds = np.zeros(len(values), np.bool_)
            for value in self.equals:
                holds |= np.ma.filled(values == value, False)
            return holds
        numbers, above, below = numbers_of(self.attribute), self.above, self.below
        if above is None and below is None:
            return np.asarray(numbers != 0)
        return np.asarray((above is None or above < numbers) & (below is None or numbers < below))


@dataclass(eq=False, repr=False)
class Reliable(Measure):
    """Cost plus `z` standard deviations, when each edge or cell varies on its own by the attribute `deviation`."""

    deviation: Attribute
    z: float = 2.0

    def __post_init__(self) -> None:
        self.deviation, self.z = as_attribute(self.deviation), checks.number("z", self.z)

    @property
    def __name__(self) -> str:
        return _call("reliable", attribute_name(self.deviation), self.z)

    def of_walk(self, walk: Walk) -> Floats:
        spread = walk.reduced(
            np.hypot, walk.item_routes, np.abs(numbers_along(walk, self.deviation)) * np.sqrt(walk.shares)
        )
        return walk.paths.costs + self.z * spread


@dataclass(eq=False, repr=False)
class Arrival(Measure):
    """The time of arrival, when `costs[k]` holds the costs for a step that begins at `times[k]`.

    In between they change steadily. With a `period`, such as a day, the times repeat. All are in one unit.
    """

    costs: Sequence[Attribute]
    times: Any
    _: KW_ONLY
    depart: float = 0.0
    period: float | None = None

    def __post_init__(self) -> None:
        costs, clock, self.depart = self.costs, as_floats("times", self.times), checks.number("depart", self.depart)
        if isinstance(costs, str) or clock.shape != (len(costs),) or not (len(clock) and np.all(np.diff(clock) > 0)):
            raise InputError("arrival needs a list of costs, and rising times: one for each.")
        if not np.isfinite([self.depart, *clock]).all():
            raise InputError("arrival needs finite times, and a finite depart.")
        self.costs, self.times = tuple(map(as_attribute, costs)), tuple(clock.tolist())
        if self.period is not None:
            self.period = checks.number("period", self.period)
            if not np.ptp(clock) < self.period < math.inf:
                raise InputError(
                    f"All times must lie within one period of {self.period:g}. Leave out a last that repeats the first."
                )

    @property
    def __name__(self) -> str:
        names = tuple(map(attribute_name, self.costs))
        return _call("arrival", names, self.times, depart=self.depart or None, period=self.period)

    @property
    def offset(self) -> float:
        return self.depart

    def of_walk(self, walk: Walk) -> Floats:
        arrivals = np.empty(len(walk.paths))
        durations = walk.step_costs_under(np.column_stack([durations_along(walk, at_time) for at_time in self.costs]))
        arrive(walk.paths.offsets, durations, np.array(self.times), self.period or 0.0, self.depart, arrivals)
        return arrivals


cost, turns = Cost(), Turns(_USUAL_TURN)
left_turns, right_turns, u_turns = (TurnsTo(_USUAL_TURN, side) for side in ("left", "right", "u"))
NAMED = dict(zip(SCORE_NAMES, (cost, turns, left_turns, right_turns, u_turns), strict=True))


@dataclass(eq=False, repr=False)
class Miss(Compound):
    """How far the cost, or another score such as `total("length")`, is from a target, either way."""

    target: float
    of: ScoreFunction = cost

    def __post_init__(self) -> None:
        self.target, self.of = checks.number("target", self.target), as_score(self.of)

    @property
    def __name__(self) -> str:
        return _call("miss", self.target, self.of)

    def formula(self, *values: Any) -> Any:
        return abs(values[0] - self.target)


@dataclass(eq=False, repr=False)
class Limit(Compound):
    """0 where a score is within bounds, and `inf`, which rejects the route, elsewhere. Add it to another score."""

    score: ScoreFunction
    at_most: Any = None  # a float from then on
    _: KW_ONLY
    at_least: float = -math.inf

    def __post_init__(self) -> None:
        self.score = as_score(self.score)
        if self.at_most is None:
            if self.at_least == -math.inf:
                raise InputError(
                    f"limit needs a bound, as in limit({self.score}, 5) or limit({self.score}, at_least=5)."
                )
            self.at_most = math.inf
        self.at_most, self.at_least = checks.number("at_most", self.at_most), checks.number("at_least", self.at_least)
        if self.at_least > self.at_most:
            raise InputError(f"No score is both at most {self.at_most:g} and at least {self.at_least:g}.")

    @property
    def __name__(self) -> str:
        at_least = self.at_least if self.at_least > -math.inf else None
        return _call(
            "limit", self.score, *[self.at_most] * (self.at_most < math.inf or at_least is None), at_least=at_least
        )

    def formula(self, *values: Any) -> Any:
        (value,) = values
        slack = np.nan_to_num(rounding(value, self.parts[0].offset), posinf=0.0)
        is_within = (self.at_least <= value + slack) & (value - slack <= self.at_most) & (value < math.inf)
        return np.where(is_within, 0.0, math.inf)

    def step_prices(self, space: Space) -> Prices | None:
        """An upper limit on a peak closes the edges or cells above it."""
        if not isinstance(self.score, Peak) or self.at_least > -math.inf:
            return None
        return Prices(items=self.formula(numbers_in(space, self.score.attribute)))


turns_over, total, peak, climb, longest_run = Turns, Total, Peak, Climb, LongestRun
miss, reliable, arrival, limit = Miss, Reliable, Arrival, Limit
