"""What makes two runs the same job, so that one may go on where the other stopped."""

import dis
import inspect
from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Number
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from manyways.scoring.algebra import Score, name_of
from manyways.spaces.fingerprint import digest, fingerprint
from manyways.studies.job import Job
from manyways.studies.pairs import Pairs


def identity_of(job: Job, pairs: Pairs) -> dict[str, Any]:
    """Plain values for the manifest, each under the name by which a message calls it."""
    score = job.score and f"{name_of(job.score)} ({digest(_facts_of(job.score, set()))})"
    return {
        "map": fingerprint(job.space, scored=job.score is not None),
        "pairs": f"{len(pairs)} ({digest([pairs.starts, pairs.goals, pairs.demand])})",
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
        case Score():
            return [value.of_all]
        case partial():
            return [value.func, *value.args, *value.keywords, *value.keywords.values()]
        case CodeType():
            return [value.co_code, *value.co_names, *value.co_consts]
        case FunctionType() if hasattr(value, "__wrapped__"):
            return [inspect.unwrap(value)]
        case FunctionType():
            outside = inspect.getclosurevars(value)
            if value.__module__.startswith("manyways."):  # our own code may change with the version
                return [value.__qualname__, *(read for _, read in sorted(outside.nonlocals.items()))]
            changed = {step.argval for step in dis.get_instructions(value) if step.opname.startswith("STORE_")}
            names = {**outside.globals, **outside.nonlocals}
            read = [names[name] for name in sorted(names) if name not in changed]
            return [value.__code__, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *read]
    return [type(value).__name__]
