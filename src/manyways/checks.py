"""Checks of the plain options that public functions share."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from manyways.errors import InputError


def whole_number(name: str, value: object, *, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} is {int(value):,}, over the limit of {most:,}.")
    return int(value)


def number(name: str, value: object, *, least: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= least:
        raise InputError(f"{name} must be a number of at least {least:g}, not {value!r}.")
    return float(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value
