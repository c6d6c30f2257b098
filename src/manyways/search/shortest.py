"""`shortest`: one route."""

from collections.abc import Iterable

import numpy as np

from manyways import checks
from manyways.arrays import Ids
from manyways.errors import InputError, NoRouteError
from manyways.kernels import FINISHED, PAUSED, WORK_LIMIT
from manyways.kernels.best_first import RESUME, best_first
from manyways.kernels.breadth_first import breadth_first
from manyways.kernels.frontier import EXPANDED, Frontier, Heuristic, plant, trace_back
from manyways.kernels.layout import SpaceArrays
from manyways.results.route import Route
from manyways.search.heuristics import NO_HEURISTIC, UserHeuristic, make_heuristic, with_ties_broken
from manyways.search.trip import Leg, plan_trip
from manyways.spaces.places import Place
from manyways.spaces.space import Space

METHODS = ("auto", "astar", "dijkstra", "bfs")

_NO_TRACE = np.empty(0, np.uint32)


def shortest(
    space: Space,
    start: Place,
    goal: Place,
    *,
    method: str = "auto",
    heuristic: UserHeuristic = None,
    trace: bool = False,
    through: Iterable[Place] | None = None,
) -> Route:
    """The cheapest route from `start` to `goal`.

    Args:
        method: "auto" (the fastest exact one), "astar", "dijkstra", or "bfs" for the fewest steps.
        heuristic: For A*, an estimate of the cost on to the goal: an array shaped like the result of
            `distances`, or a function of a place. If it never overestimates, the route is the cheapest.
        trace: Keep the nodes that were expanded, in order, as `route.visited`.
        through: Waypoints to call at, in order. Each leg is loop-free.

    Raises:
        NoRouteError: The goal cannot be reached.
        InputError: An end is blocked, unknown or outside the space.

    >>> from manyways import Graph
    >>> shortest(Graph("a b a".split(), "b c c".split(), [1, 1, 3]), "a", "c").nodes
    ['a', 'b', 'c']
    """
    whole = Leg.between(space, start, goal)
    checks.one_of("method", method, METHODS)
    if heuristic is not None and method in ("dijkstra", "bfs"):
        raise InputError(f"method={method!r} uses no heuristic. Leave it out, or use method='astar'.")

    def search(leg: Leg) -> Route:
        if method in ("auto", "astar"):
            return find_route(leg, leg_heuristic(leg, whole, heuristic), trace=trace)
        return find_route(leg, NO_HEURISTIC if method == "dijkstra" else None, trace=trace)

    return plan_trip(whole, through, search).route


def leg_heuristic(leg: Leg, whole: Leg, given: UserHeuristic) -> Heuristic:
    if given is not None and leg.goal != whole.goal:
        raise InputError("A heuristic estimates the cost to one goal, so it cannot be used with waypoints.")
    return make_heuristic(leg.space, leg.goal, given)


def find_shortest(leg: Leg) -> Route:
    """The route that "the shortest" always means."""
    return find_route(leg, make_heuristic(leg.space, leg.goal))


def find_route(leg: Leg, heuristic: Heuristic | None, *, trace: bool = False) -> Route:
    """By A*, or without a heuristic breadth first."""
    space, network = leg.space, leg.space.network
    arrays = network.forward
    frontier = network.borrow_frontier()
    frontier.is_goal[leg.goals] = True
    if heuristic is None:
        end, visited = _breadth_first(arrays, frontier, leg.start)
    else:
        end, visited = run_best_first(arrays, frontier, leg.start, heuristic, trace=trace)
    frontier.is_goal[leg.goals] = False
    if end == FINISHED:
        network.give_back(frontier)
        start = int(network.nodes_of(np.array([leg.start], np.uint32))[0])
        raise NoRouteError(
            f"There is no route from {space.place_at(start)!r} to {space.place_at(leg.goal)!r}. "
            + space.why_no_route(start, leg.goal)
        )
    length, cost = trace_back(arrays, frontier, end)
    known_optimal = cost == 0 or (heuristic is not None and not len(heuristic.table))
    route = Route(
        space,
        frontier.open.item[:length].copy(),
        leg.goal,
        cost,
        optimum=cost if known_optimal else None,
        expanded=int(frontier.counts[EXPANDED]),
        visited=network.nodes_of(np.concatenate(visited)) if trace else None,
    )
    network.give_back(frontier)
    return route


def run_best_first(
    arrays: SpaceArrays,
    frontier: Frontier,
    start: int,
    heuristic: Heuristic,
    limit: float = np.inf,
    *,
    trace: bool = False,
) -> tuple[int, list[Ids]]:
    """The goal vertex or FINISHED, and the vertices expanded if they are traced."""
    heuristic = with_ties_broken(heuristic)
    buffer = np.empty(WORK_LIMIT, np.uint32) if trace else _NO_TRACE
    visited, before, end = [], 0, PAUSED
    while end == PAUSED:
        end, start = best_first(arrays, heuristic, frontier, start, limit, WORK_LIMIT, buffer), RESUME
        if trace:
            visited.append(buffer[: frontier.counts[EXPANDED] - before].copy())
            before = frontier.counts[EXPANDED]
    return end, visited


def _breadth_first(arrays: SpaceArrays, frontier: Frontier, start: int) -> tuple[int, list[Ids]]:
    depth, queue, counts = frontier.cost, frontier.reached, frontier.counts
    plant(frontier, np.array([start], np.uint32))
    end = PAUSED
    while end == PAUSED:
        end = breadth_first(arrays, depth, frontier.step, frontier.is_goal, queue, counts, WORK_LIMIT)
    return end, [queue[: counts[EXPANDED]]]
