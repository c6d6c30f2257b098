"""The starts, waypoints and goals that a picture marks."""

from collections.abc import Iterable
from typing import TypeGuard

import numpy as np

from manyways.core.arrays import Array, Ids
from manyways.results.field import Field
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.search.snapping import Snapped
from manyways.spaces.places import Placed
from manyways.spaces.space import Space

PATCH = "patch"

Stops = dict[str, list[tuple[Space, Array]]]
"""By role: some positions, each with the space that knows them, since every query numbers its own spots.

Waypoints are in the order of their trip. Each entry for PATCH is a whole area.
"""


def stops_of(results: Iterable[Route | Routes | Field]) -> Stops:
    stops: Stops = {"start": [], "waypoint": [], "goal": [], PATCH: []}
    outlined: dict[bytes, tuple[Space, Array]] = {}
    for space, by_role, areas in map(_positions, results):
        outlined |= {indices.tobytes(): (space, indices) for indices in areas}
        for role, indices in by_role.items():
            stops[role] += [(space, indices if role == "waypoint" else np.unique(indices))] if len(indices) else []
    stops[PATCH] += outlined.values()
    return {role: places for role, places in stops.items() if places}


def _positions(result: Route | Routes | Field) -> tuple[Space, dict[str, Array], list[Ids]]:
    marked: dict[str, Array]
    if isinstance(result, Field):
        given = {role: place for role in ("start", "goal") if (place := getattr(result, role)) is not None}
        space, places, *_ = Snapped.of(result.space, list(given.values()), list(given))
        areas = [place.indices for place in places if _is_area(place)]
        marked = {role: space.indices(at, role) for role, at in zip(given, places, strict=True) if not _is_area(at)}
        return space, marked, [*areas, *(result.patches or {}).values()]
    route = result if isinstance(result, Route) else result.shortest
    starts, goals = result.indices[[0, -1], None] if isinstance(result, Route) else result.end_indices
    waypoints = result.space.index_each(route.waypoints, "waypoint")
    is_round_trip = len(route.steps) > 0 and np.array_equal(starts, goals)
    marked = {"start": starts, "waypoint": waypoints, "goal": goals[: 0 if is_round_trip else None]}
    for role, area in zip(("start", "goal"), route.areas, strict=True):
        if _is_area(area) and isinstance(result, Routes):  # a mark for each route would hide the outline
            del marked[role]
    return result.space, marked, areas_of(route)


def areas_of(route: Route) -> list[Ids]:
    """Those of its ends that are outlined."""
    return [area.indices for area in route.areas if _is_area(area)]


def _is_area(place: object) -> TypeGuard[Placed]:
    """The places of a mere list are marked one by one."""
    return isinstance(place, Placed) and place.name is not None
