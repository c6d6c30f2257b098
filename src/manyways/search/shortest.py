"""`shortest`: one route."""

import numpy as np

from manyways import checks
from manyways.arrays import Ids
from manyways.errors import InputError, NoRouteError
from manyways.kernels import FINISHED, PAUSED, WORK_LIMIT
from manyways.kernels.best_first import RESUME, best_first
from manyways.kernels.breadth_first import breadth_first
from manyways.kernels.frontier import EXPANDED, NO_STEP, REACHED, Frontier, Heuristic, trace_back
from manyways.kernels.layout import SpaceArrays
from manyways.results.route import Route
from manyways.search.heuristics import NO_HEURISTIC, UserHeuristic, make_heuristic
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_space

METHODS = ("auto", "astar", "dijkstra", "bfs")

# Among equal f, A* should take the node nearest the goal. Weighting h by a hair more than the rounding
# error of a sum does that without a second key.
_TIE_BREAK = 1.0 + 2.0**-42
_NO_TRACE = np.empty(0, np.uint32)


def shortest(
    space: Space,
    start: Place,
    goal: Place,
    *,
    method: str = "auto",
    heuristic: UserHeuristic = None,
    trace: bool = False,
) -> Route:
    """The cheapest route from `start` to `goal`.

    Args:
        method: "auto" (the fastest exact one), "astar", "dijkstra", or "bfs" for the fewest steps.
        heuristic: For A*, an estimate of the cost on to the goal: an array shaped like the result of
            `distances`, or a function of a place. If it never overestimates, the route is the cheapest.
        trace: Keep the nodes that were expanded, in order, as `route.visited`.

    Raises:
        NoRouteError: The goal cannot be reached.
        InputError: An end is blocked, unknown or outside the space.

    >>> from manyways import Graph
    >>> shortest(Graph("a b a".split(), "b c c".split(), [1, 1, 3]), "a", "c").nodes
    ['a', 'b', 'c']
    """
    check_space(space)
    checks.one_of("method", method, METHODS)
    origin, target = space.index(start, "start"), space.index(goal, "goal")
    estimate: Heuristic | None
    if method in ("auto", "astar"):
        estimate = make_heuristic(space, target, heuristic)
    elif heuristic is None:
        estimate = NO_HEURISTIC if method == "dijkstra" else None
    else:
        raise InputError(f"method={method!r} uses no heuristic. Leave it out, or use method='astar'.")
    return find_route(space, origin, target, estimate, trace=trace)


def find_route(space: Space, start: int, goal: int, heuristic: Heuristic | None, *, trace: bool = False) -> Route:
    """Search between two positions: by A*, or without a heuristic breadth first."""
    network = space.network
    arrays, goals = network.forward, network.vertices_of(goal)
    frontier = network.borrow_frontier()
    frontier.is_goal[goals] = True
    if heuristic is None:
        end, visited = _breadth_first(arrays, frontier, start)
    else:
        end, visited = _best_first(arrays, frontier, start, heuristic, trace)
    frontier.is_goal[goals] = False
    if end == FINISHED:
        network.give_back(frontier)
        raise NoRouteError(
            f"There is no route from {space.place_at(start)!r} to {space.place_at(goal)!r}. "
            + space.why_no_route(start, goal)
        )
    length, cost = trace_back(arrays, frontier, end)
    known_optimal = cost == 0 or (heuristic is not None and not len(heuristic.table))
    route = Route(
        space,
        frontier.open.item[:length].copy(),
        goal,
        cost,
        optimum=cost if known_optimal else None,
        expanded=int(frontier.counts[EXPANDED]),
        visited=network.nodes_of(np.concatenate(visited)) if trace else None,
    )
    network.give_back(frontier)
    return route


def _best_first(
    arrays: SpaceArrays, frontier: Frontier, start: int, heuristic: Heuristic, trace: bool
) -> tuple[int, list[Ids]]:
    heuristic = Heuristic(heuristic.table, heuristic.scale * _TIE_BREAK, heuristic.goal)
    buffer = np.empty(WORK_LIMIT, np.uint32) if trace else _NO_TRACE
    visited, before, end = [], 0, PAUSED
    while end == PAUSED:
        end, start = best_first(arrays, heuristic, frontier, start, WORK_LIMIT, buffer), RESUME
        if trace:
            visited.append(buffer[: frontier.counts[EXPANDED] - before].copy())
            before = frontier.counts[EXPANDED]
    return end, visited


def _breadth_first(arrays: SpaceArrays, frontier: Frontier, start: int) -> tuple[int, list[Ids]]:
    depth, queue, counts = frontier.cost, frontier.reached, frontier.counts
    depth[queue[: counts[REACHED]]] = np.inf
    depth[start], frontier.step[start], queue[0] = 0.0, NO_STEP, start
    counts[REACHED], counts[EXPANDED] = 1, 0
    end = PAUSED
    while end == PAUSED:
        end = breadth_first(arrays, depth, frontier.step, frontier.is_goal, queue, counts, WORK_LIMIT)
    return end, [queue[: counts[EXPANDED]]]
