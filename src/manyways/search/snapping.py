"""What every function for one trip does first and last: snap its points, and tell the result how far they moved."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import wraps
from itertools import islice
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from manyways.core.errors import InputError, NoRouteError
from manyways.results.choice import Choice
from manyways.results.route import Route, areas_among
from manyways.results.routes import Routes
from manyways.search.fastest import find_shortest
from manyways.search.trip import Leg, listed_waypoints, plan_trip
from manyways.spaces.places import POINTS, ROUND_TRIP, AnyOf, Each, Place, Placed, Several, Snap
from manyways.spaces.space import Space, check_space

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MAY_MOVE = (*POINTS, Several)


class Snapped(NamedTuple):
    """A trip's stops, in a space where each is a node or a cell. A stop may be `Several` places."""

    space: Space
    places: list[Any]
    snaps: list[list[Snap]]

    @classmethod
    def of(
        cls, space: Space, stops: Sequence[Any], roles: Sequence[str], *, may_move: bool = True, is_loop: bool = False
    ) -> "Snapped":
        groups = [_places_of(stop) for stop in stops]
        places = [place for group in groups for place in group]
        own_roles = [role for role, group in zip(roles, groups, strict=True) for _ in group]
        may_stay = may_move and len(stops) > 1 and not any(isinstance(stop, Several) for stop in stops)
        try:
            found, is_moved = space.locate(places, own_roles, may_move=may_move)
        except InputError:  # perhaps only the street that a point would move to is closed, or too far
            if may_stay and (unmoved := cls._unmoved(space, stops, roles)):
                return unmoved
            raise
        if is_loop and list(roles) == [ROUND_TRIP] * 2:
            may_stay = False  # going nowhere is always possible, which does not show that a loop is
        if is_moved and may_stay and (unmoved := cls._unmoved(space, stops, roles)):
            return unmoved
        each = iter(found)
        snaps = [list(islice(each, len(group))) for group in groups]
        waypoints = [snap.place for snap, role in zip(found, own_roles, strict=True) if role == "waypoint"]
        cut = space.cut_at([snap.place for snap in found], waypoints)
        moved = [
            Placed(stop, cut.indices(stop, role)) if isinstance(stop, AnyOf) else stop
            for stop, role in zip(map(_moved, stops, snaps), roles, strict=True)
        ]
        return cls(cut, moved, snaps)

    @classmethod
    def _unmoved(cls, space: Space, stops: Sequence[Any], roles: Sequence[str]) -> "Snapped | None":
        """On the nearest streets, even those that are cut off, if the trip is possible there or a closure stops it."""
        unmoved = cls.of(space, stops, roles, may_move=False)
        return unmoved if unmoved._is_possible() or unmoved._is_on_island_with_closure() else None

    def _is_on_island_with_closure(self) -> bool:
        indices = np.array([self.space.index(place) for place in self.places])
        islands = self.space.whole.islands_with_closures(indices, [spot.edge for spot in self.space.spots])
        return bool(islands.min() == islands.max() >= 0)

    def _is_possible(self) -> bool:
        start, *waypoints, goal = self.places
        with self.space.network:
            try:
                plan_trip(Leg.between(self.space, start, goal), waypoints, find_shortest)
            except NoRouteError:
                return False
        return True

    def noted(self, result: Route | Routes | Choice, has_points: bool = True) -> Route | Routes | Choice:
        if isinstance(result, Choice):
            return replace(result, routes=cast(Routes, self.noted(result.routes, has_points)))
        route = result if isinstance(result, Route) else result.shortest
        route.waypoints = tuple(self.space.place_at(self.space.index(place)) for place in self.places[1:-1])
        route.areas = areas_among(self.places[0], self.places[-1])
        if not has_points:
            return result
        columns = [[snap.distance for snap in snaps] or [0.0] for snaps in self.snaps]
        by_end = {
            at: {self.space.index(place): far for place, far in sorted(self.snaps[at], key=lambda snap: -snap.distance)}
            for at in (0, -1)
            if isinstance(self.places[at], AnyOf) and self.snaps[at]
        }

        def with_distances(own: Route) -> Route:
            row = [column[(own.trip or 0) % len(column)] for column in columns]
            for at, distances in by_end.items():
                row[at] = distances[int(own.indices[at])]
            own.snap_distances = tuple(row)
            return own

        with_distances(route)
        if isinstance(result, Route):
            return result
        if by_end:  # they depend on the ends that each route has taken
            return replace(result, given={own.path.key_of(0): with_distances(own) for own in result})
        if result.trips is None:
            return result
        distances = np.column_stack([np.broadcast_to(column, len(result.trips.starts)) for column in columns])
        return replace(result, trips=result.trips._replace(snap_distances=distances))


def roles_of(stops: Sequence[Any]) -> list[str]:
    """A round trip must end on the street where it begins."""
    is_round = isinstance(stops[0], POINTS) and isinstance(stops[-1], POINTS) and stops[0] == stops[-1]
    start, goal = (ROUND_TRIP, ROUND_TRIP) if is_round else ("start", "goal")
    return [start, *["waypoint"] * (len(stops) - 2), goal]


def _places_of(stop: Any) -> list[Place]:
    """None of an array, which holds no points."""
    if not isinstance(stop, Several):
        return [stop]
    return [] if isinstance(stop.places, np.ndarray) and stop.places.dtype != object else list(stop.places)


def _moved(stop: Any, snaps: Iterable[Snap]) -> Any:
    places = [snap.place for snap in snaps]
    if not isinstance(stop, Several):
        return places[0]
    return (AnyOf if isinstance(stop, AnyOf) else Each)(places) if places else stop


def _pocket_note(space: Space, stops: Sequence[Any], snaps: Sequence[Sequence[Snap]]) -> str:
    """Of the points that are cut off from another stop, the one with the least room."""
    if (parts := space.label_pockets()) is None:
        return ""
    ends = [
        (role, given, snap, parts[space.index(snap.place)])
        for role, stop, own in zip(["start", *["waypoint"] * (len(stops) - 2), "goal"], stops, snaps, strict=True)
        for given, snap in zip(_places_of(stop), own, strict=True)
        if snap.place in space
    ]
    sizes = {part: int(np.count_nonzero(parts == part)) for part in {end[-1] for end in ends}}
    role, given, snap, part = min(ends, key=lambda end: (sizes[end[-1]], not isinstance(end[1], POINTS)))
    if len(sizes) < 2 or not isinstance(given, POINTS):
        return ""
    return (
        f" The {role} {given} snaps to {snap.place}, the nearest {space.snaps_to}. That lies in a sealed pocket of "
        f"{sizes[part]:,} cell{'s' * (sizes[part] != 1)}: move the point out of it."
    )


def snapping(function: _Function, *, is_loop: bool = False) -> _Function:
    """For a function of a space, a start and a goal, and perhaps `through=`."""

    @wraps(function)
    def call(space: Space, start: Any, goal: Any, *arguments: Any, **options: Any) -> Any:
        through = options.get("through")
        check_space(space)
        if through is None and not (isinstance(start, _MAY_MOVE) or isinstance(goal, _MAY_MOVE)):
            return function(space.whole, start, goal, *arguments, **options)
        waypoints = [] if through is None else listed_waypoints(space, through)
        stops = [start, *waypoints, goal]
        has_points = any(isinstance(place, POINTS) for stop in stops for place in _places_of(stop))
        snapped = Snapped.of(space, stops, roles_of(stops), is_loop=is_loop)
        start, *waypoints, goal = snapped.places
        if through is not None:
            options["through"] = waypoints
        try:
            with snapped.space.network:
                result = function(snapped.space, start, goal, *arguments, **options)
        except BaseException as error:
            if isinstance(error, NoRouteError) and has_points:
                error.args = (f"{error}{_pocket_note(space, stops, snapped.snaps)}",)
            if isinstance(so_far := vars(error).get("partial"), Routes | Choice):
                vars(error)["partial"] = snapped.noted(so_far, has_points)
            raise
        return result if isinstance(result, np.ndarray) else snapped.noted(result, has_points)

    return cast(_Function, call)
