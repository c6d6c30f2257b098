"""Checks of the plain options that public functions share."""

import math
import os
import secrets
from collections.abc import Collection
from numbers import Integral, Real

from manyways.errors import InputError

MAX_THREADS = 1024


def whole_number(name: str, value: object, *, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} is {int(value):,}, over the limit of {most:,}.")
    return int(value)


def number(name: str, value: object, *, least: float = -math.inf, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        bounds = f" from {least:g} to {most:g}" if most < math.inf else f" of at least {least:g}" * (least > -math.inf)
        raise InputError(f"{name} must be a number{bounds}, not {value!r}.")
    return float(value)


def seed(value: object) -> int:
    """The user's seed, or a new one."""
    return secrets.randbits(32) if value is None else whole_number("seed", value, least=0)


def thread_count(threads: object) -> int:
    """The user's number, or one for each core."""
    if threads is not None:
        return whole_number("threads", threads, least=1, most=MAX_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def callback(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise InputError(f"{name} takes a function, such as lambda done, total: print(done), not {value!r}.")


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value
