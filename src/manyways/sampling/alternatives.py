"""`alternatives`: a few routes that really differ, by the plateau method, topped up with draws."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from manyways.core import checks
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.results.overlap import Overlaps
from manyways.results.route import stretch_of
from manyways.results.routes import Routes
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.corridor.sampler import reach_of
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.loops import is_loop_free, vertices_along
from manyways.search.trees import tree_within
from manyways.search.trip import Leg
from manyways.spaces.places import Place
from manyways.spaces.space import Space

MAX_ALTERNATIVES = 1000

_VIAS_PER_ROUTE = 24
_DRAWS_PER_ROUTE = 64
_TOP_UP_TEMPERATURE, _TOP_UP_KEY = 0.5, np.random.SeedSequence(0).generate_state(1, np.uint64)[0]
_MOST_STEPS = 1 << 20  # in one batch of candidates
_SECOND_CHOICES = 100  # over k

# A detour is pointless if it is at least this share of a route, and costs over this many times what it need.
_NOTICEABLE, _ROUNDABOUT = 0.1, 2.0
_STATIONS = 64


def alternatives(
    space: Space, start: Place, goal: Place, k: int = 3, *, max_stretch: float = 1.25, max_overlap: float = 0.7
) -> Routes:
    """The shortest route, then up to `k` − 1 more without pointless detours, cheapest first. It is deterministic.

    Args:
        max_stretch: No route costs more than this many times the shortest.
        max_overlap: No two routes overlap by more than this; see `overlap`.

    If fewer are found, `.shortfall` says so.
    """
    leg = Leg.between(space, start, goal)
    k = checks.whole_number("k", k, least=1, most=MAX_ALTERNATIVES)
    max_stretch = checks.number("max_stretch", max_stretch, least=1)
    max_overlap = checks.number("max_overlap", max_overlap, least=0, most=1)
    shortest = find_shortest(leg)
    pool, chosen = Paths.single(shortest.steps, shortest.cost), [0]
    if k > 1 and len(shortest.steps):
        with Corridor.within(leg, shortest, max_stretch * shortest.cost) as corridor:
            for candidates in _candidates(corridor, k, max_stretch):
                pool = Paths.joined([pool, candidates])
                within = stretch_of(pool.costs, shortest.cost) <= max_stretch
                pool = pool.take(np.intersect1d(pool.firsts(), np.flatnonzero(within)))
                chosen = _choose(corridor, pool, k, max_overlap)
                if len(chosen) == k:
                    break
    chosen[1:] = sorted(chosen[1:], key=lambda route: pool.costs[route])
    shortfall = (
        f"Found {len(chosen):,} of the {k:,} routes asked for: no other was found within max_stretch={max_stretch:g} "
        f"and max_overlap={max_overlap:g}. Try raising either."
    )
    if not len(shortest.steps):
        shortfall = f"Found 1 of the {k:,} routes asked for: the start is the goal."
    return Routes(
        shortest, pool.take(np.array(chosen)), "alternatives", shortfall=shortfall if len(chosen) < k else None
    )


def _candidates(corridor: Corridor, k: int, max_stretch: float) -> Iterator[Paths]:
    """Likelier ones first: via routes by how little of them is off their plateau, then draws by cost."""
    shortest, (vias, costs, plateaus) = corridor.shortest, corridor.vias(max_stretch)
    vias = vias[plateaus > 0][np.argsort((costs - plateaus)[plateaus > 0], kind="stable")]
    affordable = max(_MOST_STEPS // len(shortest.steps), 2 * k)
    few = min(k * _VIAS_PER_ROUTE, affordable)
    yield corridor.via_routes(vias[:few])
    yield corridor.via_routes(vias[few : few + min(7 * few, affordable)])
    limit = min(max_stretch * shortest.cost, reach_of(shortest, _TOP_UP_TEMPERATURE)) if shortest.cost else 0.0
    graph = CorridorGraph(corridor, limit, _TOP_UP_TEMPERATURE, _TOP_UP_KEY)
    drawn = graph.draw(0, min(k * _DRAWS_PER_ROUTE, affordable))
    yield drawn.take(np.argsort(drawn.costs, kind="stable"))


def _choose(corridor: Corridor, pool: Paths, k: int, max_overlap: float) -> list[int]:
    """Greedily, in the pool's order. A second route can rule out every third, so several are tried."""
    overlaps = Overlaps(corridor.leg.space.walk(pool, corridor.leg.goal))
    is_sensible: Callable[[int], bool] = cache(lambda route: _is_sensible(corridor, pool.take(np.array([route]))))

    def unlike(route: int, others: list[int]) -> list[int]:
        candidates = np.array(others, np.int64)
        return list(candidates[overlaps.between(candidates, np.array(route)) <= max_overlap].tolist())

    eligible, best = unlike(0, list(range(1, len(pool)))), [0]
    for skipped in range(min(_SECOND_CHOICES // k + 1, len(eligible))):
        chosen, left = [0], eligible[skipped:]
        while left and len(chosen) < k:
            route, left = left[0], left[1:]
            if is_sensible(route):
                chosen.append(route)
                left = unlike(route, left)
        best = max(best, chosen, key=len)
        if len(best) == k:
            break
    return best


def _is_sensible(corridor: Corridor, path: Paths) -> bool:
    """Free of loops and of pointless detours. The trees clear most sections; the others get a small search."""
    leg = corridor.leg
    if not is_loop_free(leg, path):
        return False
    network, vertices = leg.space.network, vertices_along(leg, path.steps)
    along = np.r_[0, np.cumsum(leg.space.walk(path, leg.goal).step_costs)]
    from_start, to_goal = corridor.from_start.cost[vertices], corridor.to_goal.cost[vertices]
    check_stop()
    for begin in np.unique(along.searchsorted(np.linspace(0, along[-1], _STATIONS, endpoint=False))).tolist():
        section = along[begin:] - along[begin]
        at_least = np.maximum(from_start[begin:] - from_start[begin], to_goal[begin] - to_goal[begin:])
        doubtful = (section >= _NOTICEABLE * along[-1]) & (section > _ROUNDABOUT * at_least)
        if doubtful.any():
            needless = section[doubtful] / _ROUNDABOUT
            with tree_within(
                network, network.forward, vertices[begin : begin + 1], NO_HEURISTIC, needless.max()
            ) as tree:
                has_shortcut = np.any(tree.cost[vertices[begin:][doubtful]] < needless)
            if has_shortcut:
                return False
    return True
