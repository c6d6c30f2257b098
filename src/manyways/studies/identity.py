"""What makes two runs the same job, so that one may go on where the other stopped."""

import dis
import inspect
from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Number
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from manyways.scoring.algebra import Score, name_of
from manyways.spaces.fingerprint import digest, fingerprint
from manyways.studies.job import Job
from manyways.studies.pairs import Pairs


def identity_of(job: Job, pairs: Pairs) -> dict[str, Any]:
    """Plain values for the manifest, each under the name by which a message calls it."""
    score = job.score and f"{name_of(job.score)} ({digest(_facts_of(job.score, set()))})"
    ends = np.union1d(pairs.starts, pairs.goals)
    names = [job.space.place_at(end) if end >= 0 else pairs.problems[-end].place for end in ends.tolist()]
    return {
        "map": fingerprint(job.space, scored=job.score is not None),
        "pairs": f"{len(pairs)} ({digest([pairs.starts, pairs.goals, pairs.demand, *names])})",
        "method": job.method,
        "n": job.n,
        **{name: None if value is None else np.asarray(value).item() for name, value in job.options.items()},
        "score": score,
        "theta": job.theta,
        "beta": job.beta,
        "flows_only": job.flows_only,
        "seed": job.seed,
    }


def _facts_of(value: Any, seen: set[int]) -> Iterator[Any]:
    """A score's code, and the numbers, text, arrays and functions that it reads. What it could change is left out."""
    if isinstance(value, Number | str | bytes | np.ndarray | None):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        for part in _parts_of(value):
            yield from _facts_of(part, seen)


def _parts_of(value: Any) -> Iterable[Any]:
    match value:
        case tuple():
            return value
        case frozenset():
            return sorted(value, key=ascii)
        case MethodType():
            return [value.__func__]
        case Score():
            return [value.of_all]
        case partial():
            return [value.func, *value.args, *value.keywords, *value.keywords.values()]
        case CodeType():
            return [value.co_code, *value.co_names, *value.co_consts]
        case FunctionType() if hasattr(value, "__wrapped__"):
            return [inspect.unwrap(value)]
        case FunctionType():
            return _parts_of_function(value)
    return [type(value).__name__, *([type(value).__call__] if callable(value) and not isinstance(value, type) else [])]


def _parts_of_function(function: FunctionType) -> list[Any]:
    enclosed = dict(inspect.getclosurevars(function).nonlocals)
    if str(function.__module__).startswith("manyways."):  # our own code may change with the version
        return [function.__qualname__, *(enclosed[name] for name in sorted(enclosed))]
    steps = list(_instructions(function.__code__))
    known = {
        step.argval: function.__globals__.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"
    } | enclosed
    changed = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    read = [known[name] for name in sorted(known.keys() - changed)]
    return [function.__code__, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values(), *read]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
