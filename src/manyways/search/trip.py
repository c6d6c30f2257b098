"""A trip's ends and waypoints, as the network knows them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from numbers import Integral
from typing import NamedTuple, cast

import numpy as np

from manyways.core.arrays import Ids, Ints
from manyways.core.errors import InputError, NoRouteError
from manyways.core.paths import Paths
from manyways.core.tolerances import TIE
from manyways.results.route import Route
from manyways.search.areas.kernels import mark_exits
from manyways.spaces.places import AnyOf, Place, Several
from manyways.spaces.space import Space

SEVERAL = -1


class Leg(NamedTuple):
    space: Space
    start: int  # a vertex, or SEVERAL
    goal: int  # a node, or SEVERAL
    any_of: tuple[Ids | None, Ids | None] = None, None  # the vertices that SEVERAL stands for, at each end

    @classmethod
    def between(cls, space: Space, start: Place | AnyOf, goal: Place | AnyOf) -> "Leg":
        if isinstance(start, AnyOf) or isinstance(goal, AnyOf):
            return cls.among(space, space.indices(start, "start"), space.indices(goal, "goal"))
        return cls(space, space.index(start, "start"), space.index(goal, "goal"))

    @classmethod
    def among(cls, space: Space, starts: Ids, goals: Ids) -> "Leg":
        """From any of some distinct nodes to any of others."""
        first, last = (int(nodes[0]) if len(nodes) == 1 else SEVERAL for nodes in (starts, goals))
        return cls(space, first, last, (starts, space.network.vertices_of_any(goals)))

    @property
    def starts(self) -> Ids:
        return cast(Ids, self.any_of[0]) if self.start == SEVERAL else np.array([self.start], np.uint32)

    @property
    def goals(self) -> Ids:
        """The vertices at which the leg may end."""
        return self.space.network.vertices_of(self.goal) if self.any_of[1] is None else self.any_of[1]

    def exits(self) -> Ids:
        """The starts, or of several, those with an arc that leads out of them all."""
        network, starts = self.space.network, self.starts
        if self.start != SEVERAL:
            return starts
        is_inside, is_exit = np.zeros(network.node_count, np.bool_), np.zeros(len(starts), np.bool_)
        is_inside[starts] = True
        mark_exits(network.forward, network.identities, is_inside, starts, is_exit)
        return starts[is_exit]

    def in_copy(self, space: Space) -> "Leg":
        """A whole trip's ends, in a copy of the map that may number its vertices differently."""
        if self.goal != SEVERAL:
            return Leg(space, self.start, self.goal, (self.any_of[0], None))
        return Leg.among(space, self.starts, np.unique(self.space.network.nodes_of(self.goals)))

    @property
    def lead(self) -> int:
        """How many of a route's moves are no step. From several starts, the first is to the start that it takes."""
        return int(self.start == SEVERAL)

    def moves_of(self, paths: Paths) -> tuple[Ints, Ids]:
        """Offsets, and the moves that `followed` takes in any copy of the map."""
        network, firsts = self.space.network, paths.offsets[:-1]
        moves = network.moves_of(paths, self.goal)
        if not self.lead:
            return paths.offsets, moves
        walk = self.space.walk(paths, self.goal)
        return walk.node_offsets, np.insert(moves, firsts, walk.nodes[walk.node_offsets[:-1]])

    def followed(self, offsets: Ints, moves: Ids, waypoints: Sequence[int] = ()) -> Paths:
        if not self.lead:
            return self.space.network.followed(self.start, offsets, moves, waypoints)
        firsts = offsets[:-1]
        return self.space.network.followed(
            moves[firsts], offsets - np.arange(len(offsets)), np.delete(moves, firsts), waypoints
        )

    def path_of(self, moves: Ids, waypoints: Sequence[int] = ()) -> Paths:
        return self.followed(np.array([0, len(moves)]), moves.copy(), waypoints)

    def by_way_of(self, waypoints: Sequence[int]) -> "Leg":
        """A first waypoint among several starts is the start, and a last one among several goals is the goal."""
        leg = self
        if waypoints and leg.start == SEVERAL and waypoints[0] in leg.starts:
            leg = leg._replace(start=waypoints[0])
        if waypoints and leg.goal == SEVERAL and waypoints[-1] in leg.space.network.nodes_of(leg.goals):
            leg = leg._replace(goal=waypoints[-1], any_of=(leg.any_of[0], None))
        return leg


class Trip(NamedTuple):
    """Legs end to end, and the best route along each."""

    legs: list[Leg]
    routes: list[Route]

    @property
    def route(self) -> Route:
        return Route.joined(self.routes)

    @property
    def waypoints(self) -> list[int]:
        return [leg.goal for leg in self.legs[:-1]]


def plan_trip(whole: Leg, through: Iterable[Place] | None, search: Callable[[Leg], Route]) -> Trip:
    """The best trip that calls at each of `through` in order. `search` finds a leg's best route.

    A turn at a waypoint must be legal too, so the best trip is kept for each way of arriving there.
    """
    if through is None:
        return Trip([whole], [search(whole)])
    space = whole.space
    return trip_by(whole, [space.index(place, "waypoint") for place in listed_waypoints(space, through)], search)


def listed_waypoints(space: Space, through: Iterable[Place]) -> list[Place]:
    if isinstance(through, Several):
        raise InputError(
            f"through takes a plain list of places, and every route calls at all of them in order. "
            f"{type(through).__name__} is only for a start or a goal."
        )
    if _is_one_place(space, through):
        raise InputError(f"through takes a list of places, such as [{through!r}].")
    return list(through)


def _is_one_place(space: Space, given: object) -> bool:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return True
    if space.place_type is tuple and isinstance(given, tuple | list | np.ndarray):
        return len(given) == 2 and all(isinstance(part, Integral) for part in given)
    return isinstance(given, tuple) and given in space and not all(part in space for part in given)


def trip_by(whole: Leg, waypoints: list[int], search: Callable[[Leg], Route]) -> Trip:
    """`plan_trip`, for waypoints that are positions."""
    whole = whole.by_way_of(waypoints)
    space, stops = whole.space, [node for node, _ in groupby([whole.start, *waypoints, whole.goal])]
    trips = {whole.start: Trip([], [])}
    for waypoint in stops[1:-1]:
        arrivals = space.network.arrivals(waypoint, is_start=waypoint in whole.starts).items()
        trips = _extended(
            trips,
            [(onward, whole._replace(goal=waypoint, any_of=(whole.any_of[0], goals))) for onward, goals in arrivals],
            search,
        )
    return _extended(trips, [(whole.goal, whole)], search)[whole.goal]


def _extended(
    trips: dict[int, Trip], endings: list[tuple[int, Leg]], search: Callable[[Leg], Route]
) -> dict[int, Trip]:
    """Trips by the vertex from which they go on."""
    longer: dict[int, list[Trip]] = {}
    for onward, ending in endings:
        for start, trip in trips.items():
            leg = ending._replace(start=start)
            try:
                route = search(leg)
            except NoRouteError as error:
                failure = error
            else:
                longer.setdefault(onward, []).append(Trip([*trip.legs, leg], [*trip.routes, route]))
    if not longer:
        raise failure
    return {onward: _best(candidates) for onward, candidates in longer.items()}


def _best(trips: list[Trip]) -> Trip:
    """Among ties the fewest steps, since another may loop round only to reach a waypoint from another side."""
    routes = [trip.route for trip in trips]
    least = min(route.cost for route in routes) * (1 + TIE)
    return trips[np.argmin([len(route.steps) if route.cost <= least else np.inf for route in routes])]
