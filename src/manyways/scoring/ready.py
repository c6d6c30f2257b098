"""Ready scores. Wherever one takes an attribute's name, an array shaped like `space.costs` does as well."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manyways import checks
from manyways.arrays import Array, Floats
from manyways.errors import InputError
from manyways.kernels.timetable import arrive
from manyways.results.judging import ScoreFunction, check_score
from manyways.results.routes import Routes
from manyways.results.walk import Walk
from manyways.scoring.algebra import Score, derived, name_of
from manyways.scoring.headings import count_turns
from manyways.spaces.values import as_floats

Attribute = str | ArrayLike

_STEPS_AT_A_TIME = 1 << 19


def _along(walk: Walk, attribute: Attribute) -> Array:
    if not isinstance(attribute, str):
        values = np.asanyarray(attribute)  # with its mask
    elif attribute == "cost" and attribute not in walk.space.attrs:
        values = walk.space.costs
    else:
        values = walk.space.attr(attribute)
    if values.shape != walk.space.costs.shape:
        raise InputError(
            f"A score's array has shape {values.shape}, but the space's costs have {walk.space.costs.shape}."
        )
    return values.take(walk.items)


def _numbers(walk: Walk, attribute: Attribute) -> Floats:
    numbers = as_floats(f"The attribute {_name(attribute)}", _along(walk, attribute))
    _refuse(walk, attribute, np.isnan(numbers), "missing (NaN)", "Fill it in first.")
    return numbers


def _durations(walk: Walk, attribute: Attribute) -> Floats:
    durations = _numbers(walk, attribute)
    _refuse(walk, attribute, durations < 0, "negative", "Costs are 0 or more, and inf closes the way.")
    return durations


def _refuse(walk: Walk, attribute: Attribute, wrong: Array, fault: str, advice: str) -> None:
    if wrong.any():
        item = int(walk.items[wrong.argmax()])
        where = f"edge {item}" if walk.on_graph else f"cell {walk.space.place_at(item)}"
        raise InputError(f"The attribute {_name(attribute)} is {fault} at {where}. {advice}")


def _name(attribute: Attribute) -> str:
    if not isinstance(attribute, str):
        return "array"
    return attribute if attribute.isidentifier() else repr(attribute)


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return name_of(value) if isinstance(value, float) or callable(value) else str(value)


def _call(maker: str, *arguments: Any, **options: Any) -> str:
    """A score's name: the formula that makes it, without the options that are `None`."""
    named = [f"{key}={_spelled(value)}" for key, value in options.items() if value is not None]
    return f"{maker}({', '.join([*map(_spelled, arguments), *named])})"


def _by_walks(measure: Callable[[Walk], Floats]) -> Callable[[Routes], Floats]:
    """In blocks, since a walk takes many times the memory of its routes."""

    def of_all(routes: Routes) -> Floats:
        size = _STEPS_AT_A_TIME * len(routes) // (len(routes.paths.steps) + 1) + 1
        if size >= len(routes):
            return measure(routes.walk())
        return np.concatenate([measure(routes[first : first + size].walk()) for first in range(0, len(routes), size)])

    return of_all


def turns_over(degrees: float) -> Score:
    """How often the heading changes by more than `degrees`: at any cell, or at a junction of three ways or more."""
    degrees = checks.number("degrees", degrees, least=0, most=180)
    return Score(_call("turns_over", degrees), _by_walks(lambda walk: count_turns(walk, degrees)))


cost = Score("cost", lambda routes: routes.costs)
turns = Score("turns", turns_over(30).of_all)


def total(attribute: Attribute) -> Score:
    """The sum of an attribute over the route's edges or cells."""

    @_by_walks
    def of_all(walk: Walk) -> Floats:
        return walk.total(walk.item_routes, _numbers(walk, attribute))

    return Score(_call("total", _name(attribute)), of_all)


def peak(attribute: Attribute) -> Score:
    """The greatest value of an attribute on the route."""

    @_by_walks
    def of_all(walk: Walk) -> Floats:
        return walk.greatest(walk.item_routes, _numbers(walk, attribute))

    return Score(_call("peak", _name(attribute)), of_all)


def climb(attribute: Attribute) -> Score:
    """The sum of the rises of an attribute, such as height, from each edge or cell to the next."""

    @_by_walks
    def of_all(walk: Walk) -> Floats:
        heights = _numbers(walk, attribute)
        rising = np.flatnonzero((heights[1:] > heights[:-1]) & (np.diff(walk.item_routes) == 0))
        return walk.total(walk.item_routes[rising], heights[rising + 1] - heights[rising])

    return Score(_call("climb", _name(attribute)), of_all)


def longest_run(
    attribute: Attribute,
    *,
    equals: Any = None,
    above: float | None = None,
    below: float | None = None,
    length: Attribute | None = None,
) -> Score:
    """The longest unbroken run on which an attribute is true, or else `equals`, is `above` or is `below` a value.

    `equals` may list several values. A run is measured in cost, or in the attribute `length`.
    """
    low = -math.inf if above is None else checks.number("above", above)
    high = math.inf if below is None else checks.number("below", below)
    if equals is not None and (above, below) != (None, None):
        raise InputError("longest_run takes equals=, or above= and below=, but not both.")
    if low >= high:
        raise InputError(f"No value is both above {low:g} and below {high:g}. Swap them, for the values between.")
    wanted = tuple(equals) if isinstance(equals, list | tuple | set | np.ndarray) else (equals,)

    @_by_walks
    def of_all(walk: Walk) -> Floats:
        if equals is not None:
            values, holds = _along(walk, attribute), np.zeros(len(walk.items), np.bool_)
            for value in wanted:
                holds |= np.ma.filled(values == value, False)
        else:
            numbers = _numbers(walk, attribute)
            holds = numbers != 0 if (above, below) == (None, None) else np.ones(len(numbers), np.bool_)
            holds &= (above is None or low < numbers) & (below is None or numbers < high)
        lengths = walk.shared_among_items(walk.step_costs) if length is None else _numbers(walk, length)
        begins = np.flatnonzero(~holds | (np.diff(walk.item_routes, prepend=-1) != 0))
        return walk.greatest(walk.item_routes[begins], np.add.reduceat(np.where(holds, lengths, 0), begins))

    spelled = tuple(repr(str(value)) if isinstance(value, str) else value for value in wanted)
    condition = {"equals": spelled[0] if len(spelled) == 1 else spelled, "above": above, "below": below}
    measure = None if length is None else _name(length)
    return Score(_call("longest_run", _name(attribute), **condition, length=measure), of_all)


def miss(target: float, of: ScoreFunction = cost) -> Score:
    """How far the cost, or another score such as `total("length")`, is from a target, either way."""
    target = checks.number("target", target)
    check_score(of)
    return derived(_call("miss", target, of), lambda values: abs(values - target), of)


def reliable(deviation: Attribute, z: float = 2.0) -> Score:
    """Cost plus `z` standard deviations, when each edge or cell varies on its own by the attribute `deviation`."""
    z = checks.number("z", z)

    @_by_walks
    def of_all(walk: Walk) -> Floats:
        return walk.paths.costs + z * walk.reduced(np.hypot, walk.item_routes, np.abs(_numbers(walk, deviation)))

    return Score(_call("reliable", _name(deviation), z), of_all)


def arrival(costs: Sequence[Attribute], times: ArrayLike, *, depart: float = 0.0, period: float | None = None) -> Score:
    """The time of arrival, when `costs[k]` holds the costs for a step that begins at `times[k]`.

    In between they change steadily. With a `period`, such as a day, the times repeat. All are in one unit.
    """
    clock, depart = as_floats("times", times), checks.number("depart", depart)
    if isinstance(costs, str) or clock.shape != (len(costs),) or not (len(clock) and np.all(np.diff(clock) > 0)):
        raise InputError("arrival needs a list of costs, and rising times: one for each.")
    if not np.isfinite([depart, *clock]).all():
        raise InputError("arrival needs finite times, and a finite depart.")
    costs = tuple(costs)
    cycle = 0.0 if period is None else checks.number("period", period)
    if period is not None and not np.ptp(clock) < cycle < math.inf:
        raise InputError(f"All times must lie within one period of {cycle:g}. Leave out a last that repeats the first.")

    @_by_walks
    def of_all(walk: Walk) -> Floats:
        arrivals = np.empty(len(walk.paths))
        durations = np.column_stack([_durations(walk, at_time) for at_time in costs])
        if not walk.on_graph:
            durations = (durations[walk.step_tails] + durations[walk.step_tails + 1]) / 2 * walk.step_lengths[:, None]
        arrive(walk.paths.offsets, durations, clock, cycle, depart, arrivals)
        return np.where(np.isnan(arrivals), math.inf, arrivals)  # a step that was closed at the time

    name = _call("arrival", tuple(map(_name, costs)), tuple(clock.tolist()), depart=depart or None, period=period)
    return Score(name, of_all)


def limit(score: ScoreFunction, at_most: float = math.inf, *, at_least: float = -math.inf) -> Score:
    """0 where a score is within bounds, and `inf`, which rejects the route, elsewhere. Add it to another score."""
    check_score(score)
    high, low = checks.number("at_most", at_most), checks.number("at_least", at_least)
    if low > high:
        raise InputError(f"No score is both at most {high:g} and at least {low:g}.")

    def formula(values: Any) -> Any:
        return np.where((low <= values) & (values <= high) & (values < math.inf), 0.0, math.inf)

    name = _call("limit", score, *[high] * (high < math.inf), at_least=low if low > -math.inf else None)
    return derived(name, formula, score)
