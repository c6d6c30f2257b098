"""The traces that a result holds."""

from collections.abc import Iterable, Sequence
from typing import Any

from manyways.core.errors import InputError
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.results.trace.trace import Trace

MAX_PLAYED = 4  # together


def is_traced(result: object) -> bool:
    """Whether any of it is. No search is run."""
    if isinstance(result, list | tuple):
        return any(map(is_traced, result))
    if isinstance(result, Routes):
        return bool(result.replays) and "draw" in result.paths.extras
    return isinstance(result, Trace) or (isinstance(result, Route) and bool(result.replays))


def traces_in(result: object) -> list[Trace]:
    """Those of a `Trace`, a `Route`, `Routes`, or a list of any of them, if they can be played together."""
    parts: Sequence[Any] = result if isinstance(result, list | tuple) else [result]
    if not all(is_traced(part) and not isinstance(part, list | tuple) for part in parts):
        raise InputError("only some of these were traced. Save those on their own, or give all of them trace=True.")
    count = sum(len(part) if isinstance(part, Routes) else 1 for part in parts)
    if not 0 < count <= MAX_PLAYED:
        raise InputError(
            f"it plays from 1 to {MAX_PLAYED} searches, and here are {count:,}."
            + " Draw fewer, or save one of them, such as routes[0]." * (count > 0)
        )
    each: Iterable[Any] = (item for part in parts for item in (part if isinstance(part, Routes) else [part]))
    return [item if isinstance(item, Trace) else item.trace for item in each]
