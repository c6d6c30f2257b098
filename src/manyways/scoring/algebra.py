"""`Score`: a measure of whole routes that adds and multiplies."""

import operator
import re
from collections.abc import Callable, Iterator
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manyways.errors import InputError
from manyways.results.judging import ScoreFunction, check_score, is_batched, judge
from manyways.results.route import Route
from manyways.results.routes import Routes

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_LOOSER = {"+": ("", ""), "-": ("", "+-"), "*": ("+-", "+-"), "/": ("+-", "+-*/")}  # what needs brackets, either side


class Score:
    """A score that is computed for many routes at once. Call it on a `Route`, or give it to `best` or `optimize`.

    It combines with numbers, other scores and plain functions through `+`, `-`, `*` and `/`. A route that any part
    rejects stays rejected. With `in_turn`, `of_all` yields its answers one by one.
    """

    __array_ufunc__ = None  # so that a NumPy number on the left defers to us

    def __init__(self, name: str, of_all: Callable[[Routes], Any], *, in_turn: bool = False) -> None:
        self.__name__ = name
        self.of_all = of_all
        self.in_turn = in_turn

    def __call__(self, route: Route) -> float:
        if not isinstance(route, Route):
            raise InputError(f"{self} takes one Route, not {route!r}. For many, use routes.scores(score).")
        alone = Routes.alone(route, "given")
        return next(judge(self, alone))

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
    return f"{float(operand):.12g}" if isinstance(operand, Real) else getattr(operand, "__name__", "score")


def derived(name: str, formula: Callable[..., Any], *operands: Operand) -> Score:
    """A formula, for numbers and arrays alike, over other scores.

    With a plain function among them it answers route by route, so that a failure loses none of that function's work.
    """
    in_turn = not all(isinstance(operand, Real) or is_batched(operand) for operand in operands)

    def quietly(*values: Any) -> Any:
        with np.errstate(all="ignore"):
            return formula(*values)

    def of_all(routes: Routes) -> Any:
        columns = [_values_of(operand, routes) for operand in operands]
        if in_turn:
            return map(float, map(quietly, *(map(np.float64, column) for column in columns)))
        return quietly(*(np.fromiter(column, np.float64, len(routes)) for column in columns))

    return Score(name, of_all, in_turn=in_turn)


def _values_of(operand: Any, routes: Routes) -> Iterator[float]:
    return repeat(float(operand), len(routes)) if isinstance(operand, Real) else judge(operand, routes)


def combined(left: Operand, symbol: str, right: Operand) -> Score:
    for operand in (left, right):
        if not isinstance(operand, Real):
            check_score(operand)

    def formula(one: Any, other: Any) -> Any:
        return np.where((one == np.inf) | (other == np.inf), np.inf, OPERATORS[symbol](one, other))

    looser_on_left, looser_on_right = _LOOSER[symbol]
    name = f"{_bracketed(left, looser_on_left)} {symbol} {_bracketed(right, looser_on_right)}"
    return derived(name, formula, left, right)


def _bracketed(operand: Operand, symbols: str) -> str:
    """Its name, in brackets if one of `symbols` stands outside all of its own."""
    name = outside = name_of(operand)
    for _ in range(name.count("(")):
        outside = re.sub(r"\([^()]*\)", "", outside)
    return f"({name})" if any(f" {symbol} " in outside for symbol in symbols) else name
