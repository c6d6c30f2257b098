"""`Score`: a measure of whole routes, as an expression tree whose leaves are ready scores, numbers and functions."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import digest
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.results.evaluation import ScoreFunction, check_score, evaluate
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.prices import Prices
from manyways.spaces.space import Space

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
NO_COMPARISON = "To bound a score, add a limit, as in cost + limit(turns, 3) or cost + limit(turns, at_least=3)."
_LOOSER = {
    "+": ("", "+-"),
    "-": ("", "+-"),
    "*": ("+-", "+-*/"),
    "/": ("+-", "+-*/"),
}  # what needs brackets, either side


@dataclass(eq=False, repr=False)
class Score(ABC):
    """A score that is computed for many routes at once. Call it on a `Route`, or give it to `best` or `optimize`.

    It combines with numbers, other scores and plain functions through `+`, `-`, `*` and `/`. A route that any part
    rejects stays rejected. It prints as its formula, and equals another with the same formula, arrays and functions.
    """

    __array_ufunc__ = None  # so that a NumPy number on the left defers to us

    @abstractmethod
    def of_all(self, routes: Routes) -> Any:
        """An array with each route's score; if `in_turn`, an iterator."""

    @property
    @abstractmethod
    def __name__(self) -> str: ...

    @cached_property
    def parts(self) -> tuple["Score", ...]:
        """The scores that it is made of, one level down."""
        return tuple(value for value in self._settings().values() if isinstance(value, Score))

    @cached_property
    def is_ready(self) -> bool:
        """Whether it holds none of the user's functions."""
        return not any(isinstance(part, Function) for part in self.walk())

    @property
    def in_turn(self) -> bool:
        """Whether it answers route by route, so that a failure loses none of a plain function's work."""
        return False

    def walk(self) -> Iterator["Score"]:
        """Itself and all its parts, at every level, in the order of the formula."""
        pending: list[Score] = [self]
        while pending:
            yield (score := pending.pop())
            pending += reversed(score.parts)

    def terms(self) -> list[tuple[float, "Score"]]:
        """It as a weighted sum. A number is the weight of `Constant(1)`.

        >>> from manyways.scores import cost, turns
        >>> (2 * (cost + 15 * turns)).terms()
        [(2.0, cost), (30.0, turns)]
        """
        return [(1.0, self)]

    @property
    def offset(self) -> float:
        """The part of it that is the same for every route."""
        return sum(weight * term.offset for weight, term in self.terms() if term is not self)

    def step_prices(self, space: Space) -> Prices | None:
        """If it is by itself a sum over steps and turns, what each is worth."""
        return None

    def prices_in(self, space: Space) -> Prices:
        """For `with_costs`: all its terms' prices."""
        total = Prices()
        for weight, term in self.terms():
            if isinstance(term, Constant) and not weight:  # as `sum` begins with
                continue
            if (prices := term.step_prices(space)) is None or not 0 <= weight < np.inf:
                shown = (
                    name_of(weight) if isinstance(term, Constant) else term if weight >= 0 else f"{weight:g} * {term}"
                )
                raise InputError(
                    "Costs can be a positive mix of cost, total(), climb(), counts of turns and limit(peak()), "
                    f"but not {shown}. "
                    "mw.optimize takes any score."
                )
            total += prices * weight
        return total

    def facts(self) -> Iterator[Any]:
        """All that defines it, as plain values, digests of arrays, and the user's functions."""
        for part in self.walk():
            yield type(part).__name__
            yield from (_fact(value) for value in part._settings().values() if not isinstance(value, Score))

    def with_functions(self, wrap: Callable[[Any], Any]) -> "Score":
        """A copy in which each of the user's functions is wrapped."""
        parts = {name: part.with_functions(wrap) for name, part in self._settings().items() if isinstance(part, Score)}
        return replace(self, **parts) if parts else self

    def _settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __call__(self, route: Route) -> float:
        if not isinstance(route, Route):
            raise InputError(f"{self} takes one Route, not {route!r}. For many, use routes.scores(score).")
        return next(evaluate(self, Routes.alone(route, "given")))

    def __repr__(self) -> str:
        return self.__name__

    def __eq__(self, other: object) -> bool:
        return list(self.facts()) == list(other.facts()) if isinstance(other, Score) else NotImplemented

    def __le__(self, other: object) -> NoReturn:
        raise InputError(f"The score {self} cannot be compared with {other!r}. {NO_COMPARISON}")

    __lt__ = __ge__ = __gt__ = __le__

    def __hash__(self) -> int:
        return hash(tuple(type(part) for part in self.walk()))

    def __add__(self, other: "Operand") -> "Score":
        return Operation.of(self, "+", other)

    def __radd__(self, other: "Operand") -> "Score":
        return Operation.of(other, "+", self)

    def __sub__(self, other: "Operand") -> "Score":
        return Operation.of(self, "-", other)

    def __rsub__(self, other: "Operand") -> "Score":
        return Operation.of(other, "-", self)

    def __mul__(self, other: "Operand") -> "Score":
        return Operation.of(self, "*", other)

    def __rmul__(self, other: "Operand") -> "Score":
        return Operation.of(other, "*", self)

    def __truediv__(self, other: "Operand") -> "Score":
        return Operation.of(self, "/", other)

    def __rtruediv__(self, other: "Operand") -> "Score":
        return Operation.of(other, "/", self)

    def __neg__(self) -> "Score":
        return Operation.of(-1, "*", self)


Operand = ScoreFunction | float


def _fact(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_fact, value))
    if isinstance(value, np.ndarray):
        return digest([value.shape, value.dtype.str, np.asarray(value), np.ma.getmask(value)])
    return value


def name_of(operand: object) -> str:
    return f"{float(operand):.12g}" if isinstance(operand, Real) else getattr(operand, "__name__", "score")


def as_score(score: ScoreFunction) -> Score:
    check_score(score)
    return score if isinstance(score, Score) else Function(score)


def batched(function: Callable[[Routes], ArrayLike]) -> Score:
    """Mark a function that takes `Routes` and returns a number for each: a vectorised formula, a model on a GPU.

    It is given each distinct route once, and by `optimize` a whole round at a time.
    """
    check_score(function)
    return Function(function, is_batched=True)


@dataclass(eq=False, repr=False)
class Function(Score):
    """One of the user's own, which takes a `Route`, or if it is batched, `Routes`."""

    function: Callable[[Any], Any]
    is_batched: bool = False

    @property
    def __name__(self) -> str:
        return name_of(self.function)

    @property
    def in_turn(self) -> bool:
        return not self.is_batched

    def of_all(self, routes: Routes) -> Any:
        return self.function(routes) if self.is_batched else map(self.function, routes)

    def with_functions(self, wrap: Callable[[Any], Any]) -> Score:
        return replace(self, function=wrap(self.function))


@dataclass(eq=False, repr=False)
class Constant(Score):
    value: float

    @property
    def __name__(self) -> str:
        return name_of(self.value)

    def of_all(self, routes: Routes) -> Any:
        return np.full(len(routes), self.value)

    @property
    def offset(self) -> float:
        return self.value

    def terms(self) -> list[tuple[float, Score]]:
        return [(self.value, Constant(1.0))]


class Compound(Score):
    """A formula over the values of its parts."""

    @abstractmethod
    def formula(self, *values: Any) -> Any:
        """For numbers and arrays alike."""

    def of_all(self, routes: Routes) -> Any:
        columns = [evaluate(part, routes) for part in self.parts]
        if self.in_turn:
            return map(float, map(self._quietly, *(map(np.float64, column) for column in columns)))
        return self._quietly(*(np.fromiter(column, np.float64, len(routes)) for column in columns))

    @cached_property
    def in_turn(self) -> bool:
        return any(part.in_turn for part in self.parts)

    def _quietly(self, *values: Any) -> Any:
        with np.errstate(all="ignore"):
            return self.formula(*values)


@dataclass(eq=False, repr=False)
class Operation(Compound):
    left: Score
    symbol: str
    right: Score

    @classmethod
    def of(cls, left: Any, symbol: str, right: Any) -> "Operation":
        one, other = (Constant(float(side)) if isinstance(side, Real) else as_score(side) for side in (left, right))
        return cls(one, symbol, other)

    def __post_init__(self) -> None:
        left, right = (
            f"({part})" if isinstance(part, Operation) and part.symbol in looser else part.__name__
            for part, looser in zip(self.parts, _LOOSER[self.symbol], strict=True)
        )
        self._text = f"{left} {self.symbol} {right}"

    @property
    def __name__(self) -> str:
        return self._text

    def formula(self, *values: Any) -> Any:
        one, other = values
        return np.where((one == np.inf) | (other == np.inf), np.inf, OPERATORS[self.symbol](one, other))

    def terms(self) -> list[tuple[float, Score]]:
        terms: list[tuple[float, Score]] = []
        pending: list[tuple[float, Score]] = [(1.0, self)]
        while pending:
            weight, score = pending.pop()
            match score:
                case Operation(left, "+" | "-" as symbol, right):
                    pending += [(weight if symbol == "+" else -weight, right), (weight, left)]
                case Operation(Constant(factor), "*", other) | Operation(other, "*", Constant(factor)):
                    pending.append((weight * factor, other))
                case Operation(other, "/", Constant(divisor)) if divisor:
                    pending.append((weight / divisor, other))
                case Constant(value):
                    terms.append((weight * value, Constant(1.0)))
                case _:
                    terms.append((weight, score))
        return terms
