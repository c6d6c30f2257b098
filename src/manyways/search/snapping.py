"""What every function for one trip does first and last: snap its points, and tell the result how far they moved."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial, wraps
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
_Result = TypeVar("_Result")
_MAY_MOVE = (*POINTS, Several)


class Snapped(NamedTuple):
    """A trip's stops, in a space where each is a node or a cell. A stop may be `Several` places."""

    space: Space
    places: list[Any]
    snaps: list[list[Snap]]
    has_points: bool  # and so snap distances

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
        return cls(cut, moved, snaps, any(isinstance(place, POINTS) for place in places))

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

    def with_distances(self, distances: Sequence[float]) -> "Snapped":
        """For stops that were points, and had been snapped before they came here."""
        snaps = [
            own if isinstance(place, Several) else [Snap(place, distance)]
            for place, own, distance in zip(self.places, self.snaps, distances, strict=True)
        ]
        return self._replace(snaps=snaps, has_points=True)

    def noted(self, result: _Result) -> _Result:
        """Any routes in it know their waypoints, areas and snap distances."""
        if isinstance(result, Choice):
            return cast(_Result, replace(result, routes=self.noted(result.routes)))
        if isinstance(result, Routes):
            self.noted(result.shortest)
            return cast(_Result, self.with_own_distances(result))
        if isinstance(result, Route):
            result.waypoints = tuple(self.space.place_at(self.space.index(place)) for place in self.places[1:-1])
            result.areas = areas_among(self.places[0], self.places[-1])
            if self.has_points:
                result.snap_distances = self._distances_of(result, self._by_end())
        return result

    def with_own_distances(self, routes: Routes) -> Routes:
        """With `AnyOf` or `Each` they depend on a route's ends. Otherwise all have those of the shortest."""
        if not self.has_points:
            return routes
        if by_end := self._by_end():
            given = {own.path.key_of(0): own for own in routes}
            for own in given.values():
                own.snap_distances = self._distances_of(own, by_end)
            return replace(routes, given=given)
        if routes.trips is None:
            return routes
        columns = ([snap.distance for snap in snaps] or [0.0] for snaps in self.snaps)
        distances = np.column_stack([np.broadcast_to(column, len(routes.trips.starts)) for column in columns])
        return replace(routes, trips=routes.trips._replace(snap_distances=distances))

    def _by_end(self) -> dict[int, dict[int, float]]:
        """For an end that is an `AnyOf`, the least distance of a point from each of its positions."""
        return {
            at: {self.space.index(place): far for place, far in sorted(self.snaps[at], key=lambda snap: -snap.distance)}
            for at in (0, -1)
            if isinstance(self.places[at], AnyOf) and self.snaps[at]
        }

    def _distances_of(self, route: Route, by_end: dict[int, dict[int, float]]) -> tuple[float, ...]:
        row = [snaps[(route.trip or 0) % len(snaps)].distance if snaps else 0.0 for snaps in self.snaps]
        for at, distances in by_end.items():
            row[at] = distances[int(route.indices[at])]
        return tuple(row)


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


def _are_plain(start: Any, goal: Any, through: Any) -> bool:
    return through is None and not (isinstance(start, _MAY_MOVE) or isinstance(goal, _MAY_MOVE))


def search_snapped(
    search: Callable[[Snapped], _Result],
    space: Space,
    start: Any,
    goal: Any,
    through: Iterable[Place] | None = None,
    *,
    is_loop: bool = False,
) -> _Result:
    """Snap a trip's stops, search between them, and note them in the result or in an error's `.partial`."""
    check_space(space)
    if _are_plain(start, goal, through):
        return search(Snapped(space.whole, [start, goal], [[], []], has_points=False))
    stops = [start, *([] if through is None else listed_waypoints(space, through)), goal]
    snapped = Snapped.of(space, stops, roles_of(stops), is_loop=is_loop)
    try:
        with snapped.space.network:
            result = search(snapped)
    except BaseException as error:
        if isinstance(error, NoRouteError) and snapped.has_points:
            error.args = (f"{error}{_pocket_note(space, stops, snapped.snaps)}",)
        if isinstance(so_far := vars(error).get("partial"), Routes | Choice):
            vars(error)["partial"] = snapped.noted(so_far)
        raise
    return snapped.noted(result)


def snapping(function: _Function) -> _Function:
    """`search_snapped`, for a function of a space, a start and a goal, and perhaps `through=`, that calls no score."""

    def between(arguments: tuple[Any, ...], options: dict[str, Any], stops: Snapped) -> Any:
        start, *waypoints, goal = stops.places
        if options.get("through") is not None:
            options["through"] = waypoints
        return function(stops.space, start, goal, *arguments, **options)

    @wraps(function)
    def call(space: Space, start: Any, goal: Any, *arguments: Any, **options: Any) -> Any:
        through = options.get("through")
        if _are_plain(start, goal, through):  # a short query would notice the longer way
            check_space(space)
            return function(space.whole, start, goal, *arguments, **options)
        return search_snapped(partial(between, arguments, options), space, start, goal, through)

    return cast(_Function, call)
