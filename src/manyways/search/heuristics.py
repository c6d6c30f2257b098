"""Estimates of the cost that remains, in the form that kernels take."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Floats, frozen
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.core.frontier import Heuristic
from manyways.core.tolerances import TIE_BREAK
from manyways.search.trip import SEVERAL
from manyways.spaces.places import Spot
from manyways.spaces.space import Space

UserHeuristic: TypeAlias = ArrayLike | Callable[[Any], float] | Mapping[Any, float] | None

_NO_TABLE = frozen(np.empty(0))
NO_HEURISTIC = Heuristic(_NO_TABLE, 0.0, 0)


def make_heuristic(space: Space, goal: int, given: UserHeuristic = None) -> Heuristic:
    """The user's heuristic, checked; else the default, which comes from the data and never overestimates."""
    if given is None:
        return NO_HEURISTIC if goal == SEVERAL else Heuristic(_NO_TABLE, space.network.cost_per_distance, goal)
    return table_heuristic(frozen(space.network.spread_to_vertices(_table(space, given))))


def with_ties_broken(heuristic: Heuristic) -> Heuristic:
    return Heuristic(heuristic.table, heuristic.scale * TIE_BREAK, heuristic.goal)


def table_heuristic(by_vertex: Floats) -> Heuristic:
    return Heuristic(by_vertex, 1.0, 0)


def _table(space: Space, given: Any) -> Floats:
    is_open = space.open_places().ravel()
    if isinstance(given, Mapping):
        given = partial(_looked_up, given)
    if callable(given):
        table = np.zeros(len(is_open))
        try:
            values = [given(space.place_at(index)) for index in np.flatnonzero(is_open).tolist()]
        except TypeError as error:
            error.add_note("A heuristic takes one place. For one that takes two, pass lambda place: h(place, goal).")
            raise
        estimates = as_floats("The heuristic's values", values)
        if estimates.ndim != 1:
            raise InputError(f"The heuristic must return one number for a place, not {values[0]!r}.")
        table[is_open] = estimates
    else:
        table = as_floats("heuristic (unless it is a function of a place)", given)
        if table.shape != space.shape:
            raise InputError(
                f"heuristic has shape {table.shape}, but needs that of the result of distances: {space.shape}."
            )
        table = table.ravel()
    wrong = is_open & ~(table >= 0)
    if wrong.any():
        first = int(wrong.argmax())
        raise InputError(f"The heuristic is {table[first]:g} at {space.place_at(first)!r}, but must be 0 or more.")
    return table


def _looked_up(estimates: Mapping[Any, float], place: Any) -> float:
    try:
        return 0.0 if isinstance(place, Spot) else estimates[place]
    except KeyError:
        raise InputError(f"The heuristic has no estimate for {place!r}. Give 0 where nothing is known.") from None
