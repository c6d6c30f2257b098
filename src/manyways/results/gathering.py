"""A list of single routes, as `Routes`."""

from collections.abc import Iterable

import numpy as np

from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.results.route import Route, moves_of
from manyways.results.routes import Routes
from manyways.spaces.space import Space, check_same_map


def gathered(given: Iterable[Route]) -> Routes:
    """They must share their ends. Those from other copies of the map take the costs of the first one's space."""
    routes = list(given) if isinstance(given, Iterable) and not isinstance(given, Route | str) else []
    if not routes or not all(isinstance(route, Route) for route in routes):
        raise InputError("Give Routes, or a list of one or more single routes, such as [mine, choice.route, *others].")
    first = routes[0]
    check_same_map((route.space for route in routes), "The routes")
    for number, route in enumerate(routes):
        if not _share_ends(route, first):
            raise InputError(
                f"The routes must have the same ends, but route 0 has {first.ends} and route {number} has {route.ends}."
            )
    moved = [_in_space(first.space, route, number) for number, route in enumerate(routes)]
    # Waypoints or `AnyOf` may have given some another shortest route.
    baselines = [route.shortest for route in moved if _share_ends(route.shortest, first)]
    shortest = min(baselines or moved, key=lambda route: route.cost)
    return Routes(shortest, Paths.of([route.steps for route in moved], [route.cost for route in moved]), "given")


def _share_ends(one: Route, other: Route) -> bool:
    return bool(one.indices[0] == other.indices[0]) and one.goal_index == other.goal_index


def _in_space(space: Space, route: Route, number: int) -> Route:
    if route.space is space:
        return route
    path = space.network.path_of(int(route.indices[0]), moves_of(route))
    if path.costs[0] == np.inf:
        raise InputError(
            f"Route {number} is closed or banned in the space of route 0, where all are compared. "
            "Put first a route from a copy of the map that allows them all."
        )
    return Route(space, path.steps, route.goal_index, float(path.costs[0]))
