"""`shortest`: one route."""

from collections.abc import Callable, Iterable
from functools import partial

from manyways.core import checks
from manyways.core.errors import InputError
from manyways.core.frontier import Heuristic
from manyways.results.route import Route
from manyways.search.areas.heuristic import toward_nearest_goal
from manyways.search.classic import find_route, find_traced_route
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import NO_HEURISTIC, UserHeuristic, make_heuristic
from manyways.search.snapping import snapping
from manyways.search.trip import SEVERAL, Leg, plan_trip
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space

METHODS = ("auto", "astar", "dijkstra", "bfs")


def shortest(
    space: Space,
    start: Place | AnyOf,
    goal: Place | AnyOf,
    *,
    method: str = "auto",
    heuristic: UserHeuristic = None,
    trace: bool = False,
    through: Iterable[Place] | None = None,
) -> Route:
    """The cheapest route from `start` to `goal`. Either may be `AnyOf` several places, or an area.

    Args:
        method: "auto" (the fastest exact one), "astar", "dijkstra", or "bfs" for the fewest steps.
            With a heuristic or a trace, "auto" is A*.
        heuristic: For A*, an estimate of the cost on to the goal: an array shaped like the result of
            `distances`, a mapping from place to estimate, or a function of a place. If it never overestimates, the
            route is the cheapest.
        trace: Keep the nodes that were expanded, in order, as `route.visited`, and each step with its open set as
            `route.trace`. The route then plays its search in a notebook, and when saved as `.gif` or `.html`.
        through: Waypoints to call at, in order. Each leg is loop-free.

    Raises:
        NoRouteError: The goal cannot be reached.
        InputError: An end is blocked, unknown or outside the space.

    >>> from manyways import Graph
    >>> shortest(Graph("a b a".split(), "b c c".split(), [1, 1, 3]), "a", "c").nodes
    ['a', 'b', 'c']
    """
    # Between the nodes of a prepared graph, the usual steps would take longer than the search.
    is_plain = method == "auto" and heuristic is None and through is None and not trace
    hierarchy = is_plain and isinstance(space, Space) and (whole := space.whole).network.hierarchy
    if hierarchy and (route := hierarchy.between(whole, start, goal)):
        return route  # type: ignore[no-any-return]
    return _shortest(space, start, goal, method, heuristic, trace, through=through)


@snapping
def _shortest(
    space: Space,
    start: Place | AnyOf,
    goal: Place | AnyOf,
    method: str,
    heuristic: UserHeuristic,
    trace: bool,
    *,
    through: Iterable[Place] | None,
) -> Route:
    whole = Leg.between(space, start, goal)
    if method == "auto" and heuristic is None and not trace:
        return find_shortest(whole) if through is None else plan_trip(whole, through, find_shortest).route
    route = plan_trip(whole, through, _classic_search(whole, method, heuristic, trace)).route
    is_cheapest = method != "bfs" and heuristic is None
    return route if is_cheapest else route.measured_against(partial(_cheapest, whole, through))


def _cheapest(whole: Leg, through: Iterable[Place] | None) -> Route:
    return plan_trip(whole, through, find_shortest).route


def _classic_search(whole: Leg, method: str, heuristic: UserHeuristic, trace: bool) -> Callable[[Leg], Route]:
    checks.one_of("method", method, METHODS)
    if heuristic is not None and method in ("dijkstra", "bfs"):
        raise InputError(f"method={method!r} uses no heuristic. Leave it out, or use method='astar'.")

    def search(leg: Leg) -> Route:
        estimate = NO_HEURISTIC if method == "dijkstra" else None
        if method in ("auto", "astar"):
            estimate = leg_heuristic(leg, whole, heuristic)
        if trace:
            return find_traced_route(leg, estimate, "astar" if method == "auto" else method)
        return find_route(leg, estimate)

    return search


def leg_heuristic(leg: Leg, whole: Leg, given: UserHeuristic) -> Heuristic:
    if given is not None and leg.goal != whole.goal:
        raise InputError("A heuristic estimates the cost to one goal, so it cannot be used with waypoints.")
    if given is None and leg.goal == SEVERAL:
        return toward_nearest_goal(leg)
    return make_heuristic(leg.space, leg.goal, given)
