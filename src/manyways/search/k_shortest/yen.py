"""`k_shortest`: Yen's algorithm, which searches for a spur only when its lower bound comes up."""

import heapq
import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from manyways.core import FINISHED, checks
from manyways.core.arrays import Ids, frozen
from manyways.core.frontier import Frontier, Heuristic, trace_back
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
from manyways.search.loops import LoopDetector, has_needless_loop
from manyways.search.snapping import snapping
from manyways.search.trees import tree_to_goal
from manyways.search.trip import Leg
from manyways.spaces.places import Place
from manyways.spaces.space import Space

_STRETCHES = (1.25, 4.0)  # tried before the whole space, so that a short trip costs what it touches


class _Found(NamedTuple):
    steps: Ids
    cost: float
    end: int  # vertex
    leaves_at: int  # the position at which it left the route that it is a spur of
    used: tuple[tuple[int, int], ...]  # the (step, head) pairs that earlier routes took there


@snapping
def k_shortest(space: Space, start: Place, goal: Place, k: int) -> Routes:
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
            found = list(
                islice(_in_order(leg, shortest, frontier, table_heuristic(frozen(tree.cost.view())), limit), k)
            )
        if len(found) == k:
            break
    frontier.is_goal[leg.goals] = False
    network.give_back(frontier)
    found[1:] = sorted(found[1:], key=lambda route: route.cost)  # ties may have come in any order of rounding
    return Paths.of([route.steps for route in found], [max(route.cost, shortest.cost) for route in found])


def _in_order(leg: Leg, shortest: Route, frontier: Frontier, onward: Heuristic, limit: float) -> Iterator[_Found]:
    """Every route without a needless loop that costs `limit` or less."""
    network = leg.space.network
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
        if has_needless_loop(leg, Paths.single(steps, cost)):
            yield cost
            direct = yield from direct_spur(leg, loops(), steps[:position], used, onward.table)
            if direct is None:
                return
            steps, cost = direct
            end = network.last_vertex(steps, leg.goal)
        heapq.heappush(ready, (cost, next(tickets), _Found(steps, cost, end, position, used)))

    route = _Found(shortest.steps, shortest.cost, network.last_vertex(shortest.steps, leg.goal), 0, ())
    yield route
    while len(route.steps):
        advance(spurs_of(route))
        while searches and not (ready and ready[0][0] <= searches[0][0] * (1 + TIE / 10)):
            check_stop()
            advance(heapq.heappop(searches)[2])
        if not ready:
            return
        route = heapq.heappop(ready)[2]
        yield route
