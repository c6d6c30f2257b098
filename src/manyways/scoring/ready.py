"""Ready scores. Wherever one takes an attribute's name, an array shaped like `space.costs` does as well."""

import math
from collections.abc import Sequence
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
from manyways.scoring.algebra import Score, name_of, values_of
from manyways.scoring.headings import count_turns
from manyways.spaces.values import as_floats

Attribute = str | ArrayLike


def _along(walk: Walk, attribute: Attribute) -> Array:
    values = walk.space.attr(attribute) if isinstance(attribute, str) else np.asarray(attribute)
    if values.shape != walk.space.costs.shape:
        raise InputError(
            f"A score's array has shape {values.shape}, but the space's costs have {walk.space.costs.shape}."
        )
    return values.take(walk.items)


def _numbers(walk: Walk, attribute: Attribute) -> Floats:
    numbers = as_floats(f"The attribute {_name(attribute)}", _along(walk, attribute))
    if np.isnan(numbers).any():
        item = int(walk.items[np.isnan(numbers).argmax()])
        where = f"edge {item}" if walk.on_graph else f"cell {walk.space.place_at(item)}"
        raise InputError(f"The attribute {_name(attribute)} is missing (NaN) at {where}. Fill it in first.")
    return numbers


def _name(attribute: Attribute) -> str:
    return attribute if isinstance(attribute, str) else "array"


def turns_over(degrees: float) -> Score:
    """How often the heading changes by more than `degrees`: at any cell, or at a junction of three ways or more."""
    degrees = checks.number("degrees", degrees, least=0, most=180)
    return Score(f"turns_over({degrees:g})", lambda routes: count_turns(routes.walk(), degrees))


cost = Score("cost", lambda routes: routes.costs)
turns = Score("turns", turns_over(30).of_all)


def total(attribute: Attribute) -> Score:
    """The sum of an attribute over the route's edges or cells."""

    def of_all(routes: Routes) -> Floats:
        walk = routes.walk()
        return walk.total(walk.item_routes, _numbers(walk, attribute))

    return Score(f"total({_name(attribute)})", of_all)


def peak(attribute: Attribute) -> Score:
    """The greatest value of an attribute on the route."""

    def of_all(routes: Routes) -> Floats:
        walk = routes.walk()
        return walk.greatest(walk.item_routes, _numbers(walk, attribute))

    return Score(f"peak({_name(attribute)})", of_all)


def climb(attribute: Attribute) -> Score:
    """The sum of the rises of an attribute, such as height, from each edge or cell to the next."""

    def of_all(routes: Routes) -> Floats:
        walk = routes.walk()
        rises = np.diff(_numbers(walk, attribute)).clip(min=0)
        return walk.total(walk.item_routes[1:], rises * (np.diff(walk.item_routes) == 0))

    return Score(f"climb({_name(attribute)})", of_all)


def longest_run(
    attribute: Attribute,
    *,
    equals: Any = None,
    above: float | None = None,
    below: float | None = None,
    length: Attribute | None = None,
) -> Score:
    """The longest unbroken run on which an attribute is true, or else `equals`, is `above` or is `below` a value.

    A run is measured in cost, or in the attribute `length`.
    """
    low = -math.inf if above is None else checks.number("above", above)
    high = math.inf if below is None else checks.number("below", below)
    if equals is not None and (above, below) != (None, None):
        raise InputError("longest_run takes equals=, or above= and below=, but not both.")

    def of_all(routes: Routes) -> Floats:
        walk = routes.walk()
        if equals is not None:
            holds = _along(walk, attribute) == equals
        else:
            numbers = _numbers(walk, attribute)
            holds = numbers != 0 if (above, below) == (None, None) else (low < numbers) & (numbers < high)
        lengths = walk.shared_among_items(walk.step_costs) if length is None else _numbers(walk, length)
        begins = np.flatnonzero(~holds | (np.diff(walk.item_routes, prepend=-1) != 0))
        return walk.greatest(walk.item_routes[begins], np.add.reduceat(np.where(holds, lengths, 0), begins))

    return Score(f"longest_run({_name(attribute)})", of_all)


def miss(target: float, of: ScoreFunction = cost) -> Score:
    """How far the cost, or another score such as `total("length")`, is from a target, either way."""
    target = checks.number("target", target)
    check_score(of)
    return Score(f"miss({target:g}, {name_of(of)})", lambda routes: np.abs(values_of(of, routes) - target))


def reliable(deviation: Attribute, z: float = 2.0) -> Score:
    """Cost plus `z` standard deviations, when each edge or cell varies on its own by the attribute `deviation`."""
    z = checks.number("z", z)

    def of_all(routes: Routes) -> Floats:
        walk = routes.walk()
        return routes.costs + z * np.sqrt(walk.total(walk.item_routes, _numbers(walk, deviation) ** 2))

    return Score(f"reliable({_name(deviation)}, {z:g})", of_all)


def arrival(costs: Sequence[Attribute], times: ArrayLike, *, depart: float = 0.0, period: float | None = None) -> Score:
    """The time of arrival, when `costs[k]` holds the costs for a step that begins at `times[k]`.

    In between they change steadily. With a `period`, such as a day, the times repeat. All are in one unit.
    """
    clock, depart = as_floats("times", times), checks.number("depart", depart)
    if isinstance(costs, str) or clock.shape != (len(costs),) or not (len(clock) and np.all(np.diff(clock) > 0)):
        raise InputError("arrival needs a list of costs, and rising times: one for each.")
    costs = tuple(costs)
    cycle = 0.0 if period is None else checks.number("period", period, least=np.nextafter(np.ptp(clock), math.inf))

    def of_all(routes: Routes) -> Floats:
        walk, arrivals = routes.walk(), np.empty(len(routes))
        durations = np.column_stack([_numbers(walk, at_time) for at_time in costs])
        if not walk.on_graph:
            durations = (durations[walk.step_tails] + durations[walk.step_tails + 1]) / 2 * walk.step_lengths[:, None]
        arrive(routes.paths.offsets, np.minimum(durations, 1e300), clock, cycle, depart, arrivals)
        return np.where(arrivals < 1e250, arrivals, math.inf)  # a step that was closed at the time

    return Score("arrival", of_all)


def limit(score: ScoreFunction, at_most: float = math.inf, *, at_least: float = -math.inf) -> Score:
    """0 where a score is within bounds, and `inf`, which rejects the route, elsewhere. Add it to another score."""
    check_score(score)
    high, low = checks.number("at_most", at_most), checks.number("at_least", at_least)

    def of_all(routes: Routes) -> Floats:
        values = values_of(score, routes)
        return np.where((low <= values) & (values <= high) & (values < math.inf), 0.0, math.inf)

    return Score(f"limit({name_of(score)})", of_all)
