"""Scores as text. Python's parser makes a tree of it, and nothing in it is ever run."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

from manyways.core.errors import InputError
from manyways.scores import ready
from manyways.scores.tree import NO_COMPARISON, OPERATORS, Score

_MOST_CHARACTERS = 1000
_SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_MAKERS: dict[str, Callable[..., Score]] = {
    name: getattr(ready, name)
    for name in ("turns_over", "total", "peak", "climb", "longest_run", "miss", "reliable", "arrival", "limit")
}
_TAKE_SCORES = ("score", "of")
_HELP = (
    f"Use numbers, + - * /, attributes' names, {', '.join(ready.NAMED)}, "
    f"and {', '.join(f'{name}()' for name in _MAKERS)}."
)


def parse(text: str) -> Score:
    """A score from text such as `"cost + 30*turns + limit(peak(slope), 8)"`. A bare attribute is its total.

    >>> parse("cost + 30*turns + 2*toll")
    cost + 30 * turns + 2 * total(toll)
    """
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"A score's text is limited to {_MOST_CHARACTERS:,} characters.")
    try:
        score = _score(ast.parse(text.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError, ArithmeticError):
        raise InputError(f"The score {text!r} is not a formula. {_HELP}") from None
    if not isinstance(score, Score):
        raise InputError(f"The score {text!r} is the same for every route. {_HELP}")
    return score


def _score(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name) if name not in _MAKERS or name == "climb":  # which is an attribute too
            return ready.NAMED.get(name.lower()) or ready.total(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_score(operand)
        case ast.BinOp(left=left, op=symbol, right=right) if type(symbol) in _SYMBOLS:
            return OPERATORS[_SYMBOLS[type(symbol)]](_score(left), _score(right))
        case ast.Call(func=ast.Name(id=name)) if name in _MAKERS:
            return _made(name, node)
        case ast.Compare():
            raise InputError(f"{ast.unparse(node)!r} cannot be part of a score. {NO_COMPARISON}")
        case ast.Constant(value=str() as name):
            raise InputError(
                f"{name!r} cannot be part of a score by itself. For an attribute's sum, write total({name!r})."
            )
    raise InputError(f"{ast.unparse(node)!r} cannot be part of a score. {_HELP}")


def _made(name: str, call: ast.Call) -> Score:
    signature = inspect.signature(_MAKERS[name])
    try:
        given = signature.bind(*call.args, **{str(keyword.arg): keyword.value for keyword in call.keywords}).arguments
        return _MAKERS[name](**{key: (_score if key in _TAKE_SCORES else _value)(node) for key, node in given.items()})
    except TypeError as error:
        raise InputError(
            f"{name}({', '.join(signature.parameters)}) cannot take {ast.unparse(call)!r}: {error}."
        ) from None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=name):
            return {"true": True, "false": False}.get(name, name)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Constant(value=value):
            return value
    return _score(node)
