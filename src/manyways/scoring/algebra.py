"""`Score`: a measure of whole routes that adds and multiplies."""

import operator
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manyways.arrays import Floats
from manyways.errors import InputError
from manyways.results.judging import ScoreFunction, check_score, checked_scores, judge
from manyways.results.paths import Paths
from manyways.results.route import Route
from manyways.results.routes import Routes

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Score:
    """A score that is computed for many routes at once. Call it on a `Route`, or give it to `best` or `optimize`.

    It combines with numbers, other scores and plain functions through `+`, `-`, `*` and `/`. A route that any part
    rejects stays rejected.
    """

    __array_ufunc__ = None  # so that a NumPy number on the left defers to us

    def __init__(self, name: str, of_all: Callable[[Routes], ArrayLike]) -> None:
        self.__name__ = name
        self.of_all = of_all

    def __call__(self, route: Route) -> float:
        if not isinstance(route, Route):
            raise InputError(f"{self} takes one Route, not {route!r}. For many, use routes.scores(score).")
        alone = Routes(route, Paths.single(route.steps, route.cost), "given")
        return float(checked_scores(self.of_all(alone), alone)[0])

    def __repr__(self) -> str:
        return self.__name__

    def __add__(self, other: "Operand") -> "Score":
        return combined(self, "+", other)

    def __radd__(self, other: "Operand") -> "Score":
        return combined(other, "+", self)

    def __sub__(self, other: "Operand") -> "Score":
        return combined(self, "-", other)

    def __rsub__(self, other: "Operand") -> "Score":
        return combined(other, "-", self)

    def __mul__(self, other: "Operand") -> "Score":
        return combined(self, "*", other)

    def __rmul__(self, other: "Operand") -> "Score":
        return combined(other, "*", self)

    def __truediv__(self, other: "Operand") -> "Score":
        return combined(self, "/", other)

    def __rtruediv__(self, other: "Operand") -> "Score":
        return combined(other, "/", self)

    def __neg__(self) -> "Score":
        return combined(-1, "*", self)


Operand = ScoreFunction | float


def batched(function: Callable[[Routes], ArrayLike]) -> Score:
    """Mark a function that takes `Routes` and returns a number for each: a vectorised formula, a model on a GPU.

    It is given each distinct route once, and by `optimize` a whole round at a time.
    """
    check_score(function)
    return Score(name_of(function), function)


def name_of(operand: object) -> str:
    return f"{operand:g}" if isinstance(operand, Real) else getattr(operand, "__name__", "score")


def values_of(operand: Any, routes: Routes) -> Floats:
    if isinstance(operand, Real):
        return np.full(len(routes), float(operand))
    return np.fromiter(judge(operand, routes), np.float64, len(routes))


def combined(left: Operand, symbol: str, right: Operand) -> Score:
    for operand in (left, right):
        if not isinstance(operand, Real):
            check_score(operand)

    def of_all(routes: Routes) -> Floats:
        one, other = values_of(left, routes), values_of(right, routes)
        with np.errstate(all="ignore"):
            return np.where((one == np.inf) | (other == np.inf), np.inf, _OPERATORS[symbol](one, other))

    names = [name_of(operand) for operand in (left, right)]
    bracketed = [f"({name})" if symbol != "+" and (" + " in name or " - " in name) else name for name in names]
    return Score(f" {symbol} ".join(bracketed), of_all)
