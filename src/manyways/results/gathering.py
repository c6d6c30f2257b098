"""A list of single routes, as `Routes`."""

from collections.abc import Iterable

import numpy as np

from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.results.route import Route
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
    space = first.space
    if any(route.space is not space and route.space.spots for route in routes):
        spots = {spot for route in routes for spot in route.space.spots}
        space = space.cut_at(spots, spots)
    with space.network:
        moved = [_in_space(space, route, number) for number, route in enumerate(routes)]
        # Waypoints or `AnyOf` may have given some another shortest route.
        baselines = [
            route.shortest if route.space.whole is space.whole else own
            for route, own in zip(routes, moved, strict=True)
        ]
        baselines = [route for route in baselines if _share_ends(route, first)]
        shortest = _in_space(space, min(baselines or moved, key=lambda route: route.cost), 0)
    paths = Paths.joined([route.path for route in moved])
    are_alike = len({(route.waypoints, route.snap_distances) for route in (shortest, *moved)}) == 1
    by_steps = None if are_alike else {route.path.key_of(0): route for route in reversed(moved)}
    return Routes(shortest, paths, "given", given=by_steps)


def _share_ends(one: Route, other: Route) -> bool:
    """An end of the other may be an area, in which that of the one must lie."""
    return all(
        ours == theirs or (area is not None and ours in other.space and other.space.index(ours) in area.indices)
        for ours, theirs, area in zip(one.ends, other.ends, other.areas, strict=True)
    )


def _in_space(space: Space, route: Route, number: int) -> Route:
    if route.space is space:
        return route
    own = route.space
    with own.network:
        nodes = np.r_[route.indices[[0, -1]], own.network.stops_along(route.steps)]
    stops = [at if at < np.prod(own.shape) else space.index(own.place_at(at)) for at in nodes.tolist()]
    moves = space.moves_like(own, Paths.single(route.steps, route.cost), route.goal_index)
    path = space.network.path_of(stops[0], moves, [*stops[2:], *map(space.index, own.spots)])
    if path.costs[0] == np.inf:
        raise InputError(
            f"Route {number} is closed or banned in the space of route 0, where all are compared. "
            "Put first a route from a copy of the map that allows them all."
        )
    moved = Route(space, path.steps, stops[1], float(path.costs[0]))
    moved.snap_distances, moved.waypoints = route.given_snap_distances, route.waypoints
    moved.areas = route.areas
    return moved
