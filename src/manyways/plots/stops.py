"""The starts, waypoints and goals that a picture marks."""

from collections.abc import Iterable

import numpy as np

from manyways.core.arrays import Array
from manyways.results.field import Field
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.search.snapping import Snapped
from manyways.spaces.space import Space

Stops = dict[str, list[tuple[Space, Array]]]
"""By role: some positions, each with the space that knows them, since every query numbers its own spots.

Waypoints are in the order of their trip.
"""


def stops_of(results: Iterable[Route | Routes | Field]) -> Stops:
    stops: Stops = {"start": [], "waypoint": [], "goal": []}
    for space, by_role in map(_positions, results):
        for role, indices in by_role.items():
            stops[role] += [(space, indices if role == "waypoint" else np.unique(indices))] if len(indices) else []
    return {role: places for role, places in stops.items() if places}


def _positions(result: Route | Routes | Field) -> tuple[Space, dict[str, Array]]:
    if isinstance(result, Field):
        given = {role: place for role in ("start", "goal") if (place := getattr(result, role)) is not None}
        space, places, _ = Snapped.of(result.space, list(given.values()), list(given))
        return space, {role: space.indices(place, role) for role, place in zip(given, places, strict=True)}
    route = result if isinstance(result, Route) else result.shortest
    starts, goals = result.indices[[0, -1], None] if isinstance(result, Route) else result.end_indices
    waypoints = result.space.index_each(route.waypoints, "waypoint")
    is_round_trip = len(route.steps) > 0 and np.array_equal(starts, goals)
    return result.space, {"start": starts, "waypoint": waypoints, "goal": goals[: 0 if is_round_trip else None]}
