"""Checks of the options and arrays that public functions share. An array comes back as a copy of our own."""

import math
import os
import secrets
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Floats, frozen
from manyways.core.errors import InputError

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


_WIDTH_SAMPLE = 512


def as_floats(name: str, values: Any) -> Floats:
    """A new C-ordered float64 array, with NaN where `values` is masked."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        floats = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if np.ma.is_masked(values):
        floats[np.ma.getmaskarray(values)] = np.nan
    return floats


def check_costs(costs: Floats, describe: Callable[[int], str], *, advice: str, stretch: float = 1.0) -> None:
    """Refuse NaN, negative costs, and costs whose sum (times `stretch`) would overflow."""
    if not costs.min(initial=0.0) >= 0:
        first = int(np.argmin(costs >= 0))
        raise InputError(f"{describe(first)} has cost {costs.flat[first]:g}, but costs are 0 or more. {advice}")
    finite = costs < np.inf
    with np.errstate(over="ignore"):
        total = costs.sum(where=finite) * stretch
    if total == np.inf:
        first = int(np.argmax(np.where(finite, costs, 0)))
        raise InputError(
            f"{describe(first)} has cost {costs.flat[first]:g}, so large that sums of costs overflow. {advice}"
        )


def as_attrs(attrs: Mapping[str, ArrayLike] | None, shape: tuple[int, ...], each: str) -> dict[str, Array]:
    if attrs is not None and not hasattr(attrs, "items"):
        raise InputError(f"attrs must map names to arrays, not be a {type(attrs).__name__}.")
    checked = {}
    for name, values in () if attrs is None else attrs.items():
        array = as_floats(f"Attribute {name!r}", values) if np.ma.is_masked(values) else _as_column(values)
        if array.shape != shape:
            raise InputError(
                f"Attribute {name!r} has shape {array.shape}, but needs one value for each {each}: {shape}."
            )
        checked[name] = frozen(array)
    return checked


def _as_column(values: Any) -> Array:
    # NumPy would turn numbers that stand among words into words, and cannot stack uneven lists.
    if isinstance(values, list | tuple) and not set(map(type, values)).isdisjoint((str, type(None))):
        return np.fromiter(values, dtype=object, count=len(values))
    try:
        return np.array(values, order="C")
    except ValueError:
        return np.fromiter(values, dtype=object)


def typical_low_cost(costs: Floats) -> float:
    """A positive cost that about nine in ten exceed, judged from an even sample."""
    sample = costs[:: len(costs) // _WIDTH_SAMPLE | 1]
    sample = np.sort(sample[(sample > 0) & (sample < np.inf)])
    return float(sample[len(sample) // 10]) if len(sample) else 1.0
