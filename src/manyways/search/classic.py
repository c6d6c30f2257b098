"""BFS, Dijkstra's search and A*, and what every search for one route does before and after."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from manyways.core import FINISHED, PAUSED, WORK_LIMIT
from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Ids
from manyways.core.errors import NoRouteError
from manyways.core.frontier import EXPANDED, Frontier, Heuristic, start_tree, trace_back
from manyways.core.tolerances import TIE_BREAK
from manyways.results.route import Route
from manyways.results.trace.recorder import Recorder
from manyways.search.classic_kernels import best_first, breadth_first
from manyways.search.heuristics import with_ties_broken
from manyways.search.loops import made_direct
from manyways.search.trip import SEVERAL, Leg
from manyways.spaces.graph.streets.spots import spot_text
from manyways.spaces.places import Spot

NO_VERTICES = np.empty(0, np.uint32)


def searched(leg: Leg, search: Callable[..., Route | None], *arguments: Any) -> Route:
    """Lend a search its state, unless the ends are known to lie apart. It returns `None` if it finds no route."""
    network, route = leg.space.network, None
    if not (_are_all_apart(leg) if SEVERAL in (leg.start, leg.goal) else network.is_apart(leg.start, leg.goal)):
        frontier = network.borrow_frontier()
        if network.gap:
            with network:
                route = search(leg, frontier, *arguments)
        else:  # a `with` block would add a twentieth to a short query
            route = search(leg, frontier, *arguments)
        network.give_back(frontier)
        if route is None:
            network.label_components()
    if route is None:
        raise _no_route(leg)
    return route


def _are_all_apart(leg: Leg) -> bool:
    network = leg.space.network
    ones, others = (network.parts[network.nodes_of(vertices)] for vertices in (leg.starts, leg.goals))
    return not np.isin(ones, others).any()


def _no_route(leg: Leg) -> NoRouteError:
    space = leg.space
    start, goal = (int(space.network.nodes_of(vertices)[0]) for vertices in (leg.starts, leg.goals))
    places = space.place_at(start), space.place_at(goal)
    first = "from {} to {}".format(*(spot_text(space, at) if isinstance(at, Spot) else repr(at) for at in places))
    ends = f"between any of the places, such as {first}" if SEVERAL in (leg.start, leg.goal) else first
    return NoRouteError(f"There is no route {ends}. {space.why_no_route(start, goal)}")


def route_found(leg: Leg, frontier: Frontier, end: int, *, visited: list[Ids] | None = None) -> Route | None:
    """The chain of parents to the vertex `end`, unless that is FINISHED."""
    if end == FINISHED:
        return None
    network = leg.space.network
    length, cost = trace_back(network.forward, frontier, end)
    return Route(
        leg.space,
        frontier.open.item[:length].copy(),
        network.node_of(end),
        cost,
        expanded=frontier.counts.item(EXPANDED),
        visited=None if visited is None else network.nodes_of(np.concatenate(visited)),
    )


def find_route(leg: Leg, heuristic: Heuristic | None, *, trace: bool = False) -> Route:
    """By A*, or without a heuristic breadth first."""
    return searched(leg, _search, heuristic, trace)


def _search(leg: Leg, frontier: Frontier, heuristic: Heuristic | None, trace: bool) -> Route | None:
    arrays = leg.space.network.forward
    frontier.is_goal[leg.goals] = True
    if heuristic is None:
        end, visited = run_breadth_first(arrays, frontier, leg.starts)
    else:
        end, visited = run_best_first(arrays, frontier, leg.starts, heuristic, trace=trace)
    frontier.is_goal[leg.goals] = False
    return made_direct(leg, route_found(leg, frontier, end, visited=visited if trace else None))


def run_best_first(
    arrays: SpaceArrays,
    frontier: Frontier,
    starts: Ids,
    heuristic: Heuristic,
    limit: float = np.inf,
    *,
    trace: bool = False,
) -> tuple[int, list[Ids]]:
    """The goal vertex or FINISHED, and the vertices expanded if they are traced. With no starts, it goes on."""
    heuristic = with_ties_broken(heuristic)
    buffer = np.empty(WORK_LIMIT, np.uint32) if trace else NO_VERTICES
    visited, before, end = [], 0, PAUSED
    while end == PAUSED:
        end, starts = best_first(arrays, heuristic, frontier, starts, limit, WORK_LIMIT, buffer), NO_VERTICES
        if trace:
            visited.append(buffer[: frontier.counts[EXPANDED] - before].copy())
            before = frontier.counts[EXPANDED]
    return end, visited


def run_breadth_first(arrays: SpaceArrays, frontier: Frontier, starts: Ids) -> tuple[int, list[Ids]]:
    """As `run_best_first`. The frontier's costs count steps."""
    depth, queue, counts = frontier.cost, frontier.reached, frontier.counts
    start_tree(frontier, starts)
    end = PAUSED
    while end == PAUSED:
        end = breadth_first(arrays, depth, frontier.step, frontier.is_goal, queue, counts, WORK_LIMIT)
    return end, [queue[: counts[EXPANDED]]]


def find_traced_route(leg: Leg, heuristic: Heuristic | None, method: str) -> Route:
    route = find_route(leg, heuristic, trace=True)
    route.replays = (partial(replay_search, leg, heuristic, method),)
    return route


def replay_search(leg: Leg, heuristic: Heuristic | None, method: str, recorder: Recorder) -> None:
    """What `find_route` does, one expansion at a time."""
    network = leg.space.network
    arrays, frontier = network.forward, network.borrow_frontier()

    def advance(work: int) -> int:
        if heuristic is not None:
            starts = NO_VERTICES if work else leg.starts
            return best_first(arrays, with_ties_broken(heuristic), frontier, starts, np.inf, work, NO_VERTICES)
        if not work:
            start_tree(frontier, leg.starts)
        depth, queue = frontier.cost, frontier.reached
        return breadth_first(arrays, depth, frontier.step, frontier.is_goal, queue, frontier.counts, work)

    frontier.is_goal[leg.goals] = True
    recorder.follow(method, frontier, advance, TIE_BREAK)
    frontier.is_goal[leg.goals] = False
    network.give_back(frontier)
