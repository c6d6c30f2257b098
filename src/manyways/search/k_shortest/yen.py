"""`k_shortest`: Yen's algorithm, which searches for a spur only when its lower bound comes up."""

import heapq
import math
import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from manyways.core import FINISHED, checks
from manyways.core.arrays import Floats, Ids, frozen
from manyways.core.frontier import Frontier, trace_back
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.core.tolerances import TIE
from manyways.results.route import Route
from manyways.results.routes import MAX_ROUTES, Routes
from manyways.search.classic import NO_VERTICES, run_best_first
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import table_heuristic, with_ties_broken
from manyways.search.k_shortest.direct_spurs import direct_spur
from manyways.search.k_shortest.kernels import begin_spur, bound_spurs
from manyways.search.loops import LoopDetector, has_needless_loop, vertices_along, without_needless_loops
from manyways.search.snapping import snapping
from manyways.search.trees import tree_to_goal
from manyways.search.trip import SEVERAL, Leg
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space

_STRETCHES = (1.25, 4.0)  # tried before the whole space, so that a short trip costs what it touches


class _Found(NamedTuple):
    steps: Ids
    cost: float
    end: int  # vertex
    leaves_at: int  # the position at which it left the route that it is a spur of
    used: tuple[tuple[int, int], ...]  # the (step, head) pairs that earlier routes took there


@snapping
def k_shortest(space: Space, start: Place | AnyOf, goal: Place | AnyOf, k: int) -> Routes:
    """Exactly the `k` cheapest loop-free routes, in order. If fewer exist, `.shortfall` says so.

    One repeats a node only where a turn rule makes that worthwhile. They differ little from each other.
    For routes that do, use `alternatives` or `sample`.

    >>> from manyways import Graph
    >>> k_shortest(Graph([0, 1, 0], [1, 2, 2], [1, 1, 3]), 0, 2, k=2).costs
    array([2., 3.])
    """
    leg = Leg.between(space, start, goal)
    k = checks.whole_number("k", k, least=1, most=MAX_ROUTES)
    shortest = find_shortest(leg)
    paths = cheapest_routes(leg, shortest, k)
    shortfall = None if len(paths) == k else f"Found {len(paths):,} of the {k:,} routes asked for: no more exist."
    return Routes(shortest, paths, "k_shortest", shortfall=shortfall)


def cheapest_routes(leg: Leg, shortest: Route, k: int, max_stretch: float = math.inf) -> Paths:
    network = leg.space.network
    frontier = network.borrow_frontier()
    frontier.is_goal[leg.goals] = True
    for stretch in (*(narrower for narrower in _STRETCHES if narrower < max_stretch), max_stretch):
        limit = stretch * shortest.cost * (1 + TIE) if stretch < math.inf else math.inf
        with tree_to_goal(leg, limit) as tree:
            found = list(islice(_in_order(leg, shortest, frontier, tree.cost, min(limit, sys.float_info.max)), k))
        if len(found) == k:
            break
    frontier.is_goal[leg.goals] = False
    network.give_back(frontier)
    found[1:] = sorted(found[1:], key=lambda route: route.cost)  # ties may have come in any order of rounding
    costs, goals = [max(route.cost, shortest.cost) for route in found], [network.node_of(route.end) for route in found]
    return Paths.of([route.steps for route in found], costs, goals)


def _in_order(leg: Leg, shortest: Route, frontier: Frontier, to_goal: Floats, limit: float) -> Iterator[_Found]:
    """Every route without a needless loop that costs `limit` or less. It may change `to_goal`."""
    network, onward = leg.space.network, table_heuristic(frozen(to_goal.view()))
    arrays, tickets, loops = network.forward, count(), cache(partial(LoopDetector, leg))
    ready: list[tuple[float, int, _Found]] = []
    searches: list[tuple[float, int, Iterator[float]]] = []  # each yields a lower bound before it works on

    def advance(search: Iterator[float]) -> None:
        if (bound := next(search, math.inf)) <= limit and bound < math.inf:
            heapq.heappush(searches, (bound, next(tickets), search))

    def spurs_of(route: _Found) -> Iterator[float]:
        bounds = np.empty(len(route.steps))
        bound_spurs(arrays, onward, frontier, route.steps, route.end, bounds)
        for position in route.leaves_at + np.argsort(bounds[route.leaves_at :], kind="stable"):
            yield bounds[position]
            advance(spur(route, int(position)))

    def spur(route: _Found, position: int) -> Iterator[float]:
        taken = network.vertices_left(route.steps[position + 1 : position + 2]).tolist() or [route.end]
        used = (*(route.used if position == route.leaves_at else ()), (int(route.steps[position]), taken[0]))
        begin_spur(arrays, with_ties_broken(onward), frontier, route.steps[: position + 1], np.array(used))
        end, _ = run_best_first(arrays, frontier, NO_VERTICES, onward, limit)
        if end == FINISHED:
            return
        length, cost = trace_back(arrays, frontier, end)
        steps = frontier.open.item[:length].copy()
        if has_needless_loop(leg, Paths.single(steps, cost, network.node_of(end))):
            yield cost
            own = leg._replace(start=network.vertices_left(steps[:1]).item())
            direct = yield from direct_spur(own, loops(), steps[:position], used, onward.table)
            if direct is None:
                return
            steps, cost, end = direct.steps, direct.costs.item(), int(vertices_along(leg, direct)[-1])
        heapq.heappush(ready, (cost, next(tickets), _Found(steps, cost, end, position, used)))

    def first_from(start: int, bound: float) -> Iterator[float]:
        """The spur at the super-source of several starts."""
        yield bound
        to_goal[start] = bound
        end, _ = run_best_first(arrays, frontier, np.array([start], np.uint32), onward, limit)
        to_goal[start] = math.inf
        if end != FINISHED:
            length, cost = trace_back(arrays, frontier, end)
            path = Paths.single(frontier.open.item[:length].copy(), cost, network.node_of(end))
            path = without_needless_loops(leg, path)
            found = _Found(path.steps, path.costs.item(), int(vertices_along(leg, path)[-1]), 0, ())
            heapq.heappush(ready, (found.cost, next(tickets), found))

    route = _Found(shortest.steps, shortest.cost, network.last_vertex(shortest.steps, shortest.goal_index), 0, ())
    yield route
    if leg.start == SEVERAL and len(route.steps):
        others = np.setdiff1d(leg.exits(), shortest.indices[:1])
        for start, bound in zip(others.tolist(), to_goal[others].tolist(), strict=True):
            advance(first_from(start, bound))
        to_goal[network.vertices_of_any(leg.starts)] = math.inf  # no route enters the area that it has left
    while len(route.steps):
        advance(spurs_of(route))
        while searches and not (ready and ready[0][0] <= searches[0][0] * (1 + TIE / 10)):
            check_stop()
            advance(heapq.heappop(searches)[2])
        if not ready:
            return
        route = heapq.heappop(ready)[2]
        yield route
