"""Calling a score on routes, and checking its answers."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.checks import as_floats
from manyways.core.errors import InputError, NoRouteError
from manyways.results.route import Route

if TYPE_CHECKING:
    from manyways.results.routes import Routes

ScoreFunction = Callable[[Route], float]
"""Lower is better, `inf` rejects, and NaN is an error. One with a method `of_all(routes)` is asked through that."""


def check_score(score: object) -> None:
    if not callable(score):
        advice = ""
        if isinstance(score, str):
            advice = " For a formula in text, use mw.scores.parse(text)."
            advice += f" For an attribute's sum, use mw.scores.total({score!r})." * score.isidentifier()
        raise InputError(f"A score is a function from a Route to a number, not {score!r}.{advice}")


def is_batched(score: object) -> bool:
    """Whether all its answers come at once. Otherwise each is worked out only as it is taken."""
    return hasattr(score, "of_all") and not getattr(score, "in_turn", False)


def evaluate(score: ScoreFunction, routes: "Routes") -> Iterator[float]:
    """Each route's score. A plain function, alone or in a formula, is called only as the answers are taken."""
    if not (hasattr(score, "of_all") and len(routes)):
        return (_checked(score(route), route) for route in routes)
    answers = score.of_all(routes)
    return map(float, _checked_batch(answers, routes)) if is_batched(score) else map(_checked, answers, routes)


def _checked_batch(answers: Any, routes: "Routes") -> Floats:
    scores = as_floats("A batched score's answer", answers)
    if scores.shape not in ((len(routes),), (len(routes), 1)):
        raise InputError(f"A batched score was given {len(routes):,} routes, and returned shape {scores.shape}.")
    if np.isnan(scores).any():
        _checked(math.nan, routes[int(np.isnan(scores).argmax())])
    return scores.ravel()


def _checked(value: Any, route: Route) -> float:
    try:
        number = math.nan if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if math.isnan(number):
        raise InputError(f"The score returned {value!r} for {route}. Return one number, or inf to reject it.")
    return number


def position_of_best(scores: Floats) -> int:
    if scores.min(initial=math.inf) == math.inf:
        raise NoRouteError(
            f"The score rejected all {len(scores):,} routes. Try more of them, a wider max_stretch, or looser limits."
        )
    return int(scores.argmin())
