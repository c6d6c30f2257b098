"""`Pairs`: a study's trips, as positions in its space."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.readers.grids.movingai import Scenario
from manyways.readers.tables.columns import column_names
from manyways.readers.trips.trips import Trips, trips_in
from manyways.spaces.space import Space

MAX_PAIRS = 1 << 31


class Problem(NamedTuple):
    place: str
    reason: str


@dataclass(frozen=True)
class Pairs:
    """The pairs from `first` on. An end of -k is a bad place, which is `problems[k]`."""

    starts: Ints
    goals: Ints
    demand: Floats
    problems: dict[int, Problem]
    first: int = 0

    @classmethod
    def of(cls, source: Any, space: Space) -> "Pairs":
        trips = _as_trips(source, space)
        if not 0 < len(trips) <= MAX_PAIRS:
            raise InputError(f"A batch takes from 1 to {MAX_PAIRS:,} pairs, not {len(trips):,}.")
        problems: dict[int, Problem] = {}
        starts, goals = _located(space, trips.starts, "start", problems), _located(space, trips.goals, "goal", problems)
        return cls(starts, goals, np.ascontiguousarray(trips.demand), problems)

    def __len__(self) -> int:
        return len(self.demand)

    def between(self, begin: int, end: int) -> "Pairs":
        starts, goals = self.starts[begin:end], self.goals[begin:end]
        bad = {-code: self.problems[-code] for ends in (starts, goals) for code in ends[ends < 0].tolist()}
        return Pairs(starts, goals, self.demand[begin:end], bad, begin)


def _as_trips(source: Any, space: Space) -> Trips:
    if isinstance(source, Trips):
        return source
    if isinstance(source, Scenario):
        source = [trip[:2] for trip in source.trips]
    if isinstance(source, Mapping) and all(isinstance(key, tuple) for key in source):
        source = [(*pair, demand) for pair, demand in source.items()]
    if isinstance(source, str | os.PathLike) or column_names(source) is not None:
        return trips_in(source, space, "pairs")
    starts, goals, amounts = [], [], []
    try:
        for pair in source.tolist() if isinstance(source, np.ndarray) else source:
            start, goal, demand = pair if isinstance(pair, str) or len(pair) != 2 else (*pair, 1.0)
            starts.append(start)
            goals.append(goal)
            amounts.append(demand)
    except (TypeError, ValueError):
        raise InputError(
            "pairs must be a file, a table, or a list of (start, goal) or (start, goal, demand). "
            f"Pair {len(starts)} is not."
        ) from None
    demands = as_floats("demand", amounts)
    if demands.ndim != 1:
        raise InputError(f"A pair's demand is one number, not {amounts[0]!r}.")
    if len(wrong := np.flatnonzero(~(np.isfinite(demands) & (demands >= 0)))):
        raise InputError(f"Pair {wrong[0]} has demand {amounts[wrong[0]]!r}, but demand is a finite number, 0 or more.")
    return Trips(starts, goals, demands)


def _located(space: Space, places: Array | list[Any], role: str, problems: dict[int, Problem]) -> Ints:
    """Each distinct place is looked up once."""
    known: dict[Any, int] = {}

    def look_up(place: Any) -> int:
        try:
            return space.index(place, role)
        except InputError as error:
            problems[len(problems) + 1] = Problem(ascii(place), str(error))
            return -len(problems)

    def locate(place: Any) -> int:
        try:
            return known[place] if place in known else known.setdefault(place, look_up(place))
        except TypeError:  # a list or an array, which cannot be a key
            return look_up(place)

    if isinstance(places, np.ndarray) and places.ndim == 1 and places.dtype.kind in "iu":
        distinct, firsts, which = np.unique(places, return_index=True, return_inverse=True)
        indices, order = np.empty(len(distinct), np.int64), firsts.argsort()  # problems are numbered as they come
        indices[order] = list(map(look_up, distinct[order].tolist()))
        return indices[which]
    found = np.empty(len(places), np.int64)
    for begin in range(0, len(places), 1 << 14):  # in pieces, so that no array becomes a million objects
        some = places[begin : begin + (1 << 14)]
        if isinstance(some, np.ndarray):
            some = list(map(tuple, some.tolist())) if some.ndim == 2 else some.tolist()
        found[begin : begin + len(some)] = list(map(locate, some))
    return found
