"""`alternatives`: a few routes that really differ, by the plateau method, topped up with draws."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import product
from typing import TypeAlias

import numpy as np

from manyways.core import checks
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.results.overlap import Overlaps
from manyways.results.route import Route, stretch_of
from manyways.results.routes import Routes
from manyways.results.separation import Nearness, Separation, check_is_alone
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.corridor.sampler import reach_of
from manyways.sampling.penalties import Penalties
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.loops import is_loop_free, vertices_along
from manyways.search.snapping import snapping
from manyways.search.trees import tree_within
from manyways.search.trip import Leg, Trip, plan_trip
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space

MAX_ALTERNATIVES = 1000

_USUAL_OVERLAP, _USUAL_OVERLAP_WHEN_APART = 0.7, 0.3
_VIAS_PER_ROUTE = 24
_DRAWS_PER_ROUTE = 64
_TOP_UP_TEMPERATURE, _TOP_UP_KEY = 0.5, np.random.SeedSequence(0).generate_state(1, np.uint64)[0]
_MOST_STEPS = 1 << 20  # in one batch of candidates
_SECOND_CHOICES = 100  # over k
_COMBINATIONS = 1000  # of the legs' routes

# A detour is pointless if it is at least this share of a route, and costs over this many times what it need.
_NOTICEABLE, _ROUNDABOUT = 0.1, 2.0
_STATIONS = 64

Radius: TypeAlias = float | Separation | None  # within which routes overlap


@snapping
def alternatives(
    space: Space,
    start: Place | AnyOf,
    goal: Place | AnyOf,
    k: int = 3,
    *,
    max_stretch: float = 1.25,
    max_overlap: float | None = None,
    radius: float | None = None,
    min_separation: float | None = None,
    through: Iterable[Place] | None = None,
) -> Routes:
    """The shortest route, then up to `k` − 1 more without pointless detours, cheapest first. It is deterministic.

    Args:
        max_stretch: No route costs more than this many times the shortest.
        max_overlap: No two routes overlap by more than this; see `overlap`. By default 0.7, or 0.3 with a
            `min_separation`.
        radius: As for `overlap`. On a street map, what runs alongside within this many metres overlaps.
        min_separation: In place of a radius, a distance on the ground: metres with a `crs`, else the map's own units.
            At most `max_overlap` of each route's length is this near any one other. What is this near its own ends and
            waypoints does not count.
        through: Waypoints to call at, in order. Stretch and overlap are those of the whole trip.

    If fewer are found, `.shortfall` says so.
    """
    whole = Leg.between(space, start, goal)
    k = checks.whole_number("k", k, least=1, most=MAX_ALTERNATIVES)
    max_stretch = checks.number("max_stretch", max_stretch, least=1)
    max_overlap = checked_overlap(max_overlap, min_separation)
    trip = plan_trip(whole, through, find_shortest)
    shortest = trip.route
    near = _checked_radius(trip, radius, min_separation, max_overlap)
    if len(trip.legs) == 1:
        found = _of_leg(trip.legs[0], shortest, k, max_stretch, max_overlap, near)
    else:
        found = _of_trip(trip, k, max_stretch, max_overlap, near)
    shortfall = None
    if len(found) < k:
        reason = _why_no_more(shortest, max_stretch, max_overlap, near)
        shortfall = f"Found {len(found):,} of the {k:,} routes asked for: {reason}."
    return Routes(shortest, _by_cost(found), "alternatives", shortfall=shortfall)


def checked_overlap(max_overlap: float | None, min_separation: float | None) -> float:
    usual = _USUAL_OVERLAP if min_separation is None else _USUAL_OVERLAP_WHEN_APART
    return checks.number("max_overlap", usual if max_overlap is None else max_overlap, least=0, most=1)


def _checked_radius(trip: Trip, radius: float | None, min_separation: float | None, max_overlap: float) -> Radius:
    if min_separation is None:
        return trip.route.walk().checked_radius(radius)
    check_is_alone(radius)
    if max_overlap == 1:
        raise InputError("With max_overlap=1, routes may be near each other all the way. Lower it for min_separation.")
    return Separation(trip.route.space, min_separation, trip.waypoints)


def _why_no_more(shortest: Route, max_stretch: float, max_overlap: float, radius: Radius) -> str:
    if not len(shortest.steps):
        return "the start is the goal"
    if not isinstance(radius, Separation):
        lower = f", or lowering the radius of {radius:g} within which routes overlap" if radius else ""
        return (
            f"no other was found within max_stretch={max_stretch:g} and max_overlap={max_overlap:g}. "
            f"Try raising either{lower}"
        )
    if not len(radius.tracks(shortest.walk())[0].middle):
        return f"the trip is too short for {radius}, as all of it lies that near its ends or waypoints. Lower that"
    return (
        f"no other was found within max_stretch={max_stretch:g} that keeps {radius} from each of these for "
        f"{1 - max_overlap:.0%} of its way. Try raising max_stretch or max_overlap, or lowering min_separation"
    )


def _of_leg(leg: Leg, shortest: Route, k: int, max_stretch: float, max_overlap: float, radius: Radius) -> Paths:
    pool = found = shortest.path
    if k > 1 and len(shortest.steps):
        with Corridor.within(leg, shortest, max_stretch * shortest.cost) as corridor:
            if isinstance(radius, Separation):
                return _kept_apart(corridor, k, max_stretch, max_overlap, radius)
            for candidates in _candidates(corridor, k, max_stretch):
                pool = _distinct_within(Paths.joined([pool, candidates]), max_stretch)
                found = _choose(leg, pool, k, max_overlap, radius, partial(_is_sensible, corridor))
                if len(found) == k:
                    break
    return found


def _kept_apart(corridor: Corridor, k: int, max_stretch: float, max_overlap: float, separation: Separation) -> Paths:
    """Plateau routes are the most natural. Penalties fill the room that they leave, or pack it all more tightly."""
    shortest, accepts = corridor.shortest.path, partial(_is_sensible, corridor)
    if not len(separation.tracks(corridor.shortest.walk())[0].middle):
        return shortest

    def chosen_from(*pools: Paths) -> Paths:
        pool = _distinct_within(Paths.joined(pools), max_stretch)
        return _choose(corridor.leg, pool, k, max_overlap, separation, accepts)

    plateaus = next(_candidates(corridor, k, max_stretch))
    natural, penalties = chosen_from(shortest, plateaus), Penalties(corridor, separation, max_stretch, max_overlap)
    found = penalties.extended(natural, k, accepts)
    if len(found) < k and len(natural) > 1:
        found = max(found, penalties.extended(shortest, k, accepts), key=len)
    if len(found) < k:  # penalties miss routes that part for only some of the way, which routes by any vertex may do
        vias = corridor.vias(max_stretch)[0]
        count = min(len(vias), 2 * k * _VIAS_PER_ROUTE, max(_MOST_STEPS // len(shortest.steps), 2 * k))
        anywhere = corridor.via_routes(np.random.default_rng(0).choice(vias, count, replace=False))
        others = _by_cost(Paths.joined([shortest, plateaus, anywhere, *penalties.tried]))
        found = max(found, chosen_from(found, others), chosen_from(others), key=len)
    return found


def _of_trip(trip: Trip, k: int, max_stretch: float, max_overlap: float, radius: Radius) -> Paths:
    """Each leg's own alternatives, combined. If too few result, a leg may make up for others that have no choice."""
    shortest, sets = trip.route, [route.path for route in trip.routes]
    most, spare = max(min(_MOST_STEPS // len(shortest.steps), _COMBINATIONS), 4 * k), (max_stretch - 1) * shortest.cost
    for takes_all, overlap in ((False, max_overlap), (True, max_overlap), (True, max_overlap / 2), (True, 0.0)):
        for number, (leg, route) in enumerate(zip(trip.legs, trip.routes, strict=True)):
            stretch = min(1 + spare / route.cost, _ROUNDABOUT) if takes_all and route.cost else 1.0
            own = _of_leg(leg, route, k, max(stretch, max_stretch), overlap, radius)
            sets[number] = _distinct_within(Paths.joined([sets[number], own]), math.inf)
        found = _choose(trip.legs[-1], _combinations(sets, most, max_stretch), k, max_overlap, radius, lambda _: True)
        if len(found) == k:
            break
    return found


def _combinations(sets: list[Paths], most: int, max_stretch: float) -> Paths:
    """Cheapest first. Of too many, those that take the same rank in every leg, and a fixed sample of the rest."""
    sizes = np.array([len(paths) for paths in sets])
    if math.prod(sizes.tolist()) <= most:
        picks = np.array(list(product(*map(range, sizes))))
    else:
        sample = np.random.default_rng(0).integers(sizes, size=(most, len(sets)))
        picks = np.vstack([np.arange(sizes.max())[:, None] % sizes, sample])
    pool = Paths.end_to_end([paths.take(rows.copy()) for paths, rows in zip(sets, picks.T, strict=True)])
    return _distinct_within(_by_cost(pool), max_stretch)


def _distinct_within(pool: Paths, max_stretch: float) -> Paths:
    """The first is the shortest."""
    within = stretch_of(pool.costs, pool.costs[0]) <= max_stretch
    return pool.take(np.intersect1d(pool.firsts(), np.flatnonzero(within)))


def _by_cost(pool: Paths) -> Paths:
    """The shortest stays first, however ties round."""
    return pool.take(np.r_[0, 1 + np.argsort(pool.costs[1:], kind="stable")])


def _candidates(corridor: Corridor, k: int, max_stretch: float) -> Iterator[Paths]:
    """Likelier ones first: via routes by how little of them is off their plateau, then draws by cost."""
    shortest, (vias, costs, plateaus) = corridor.shortest, corridor.vias(max_stretch)
    vias = vias[plateaus > 0][np.argsort((costs - plateaus)[plateaus > 0], kind="stable")]
    affordable = max(_MOST_STEPS // len(shortest.steps), 2 * k)
    few = min(k * _VIAS_PER_ROUTE, affordable)
    yield corridor.via_routes(vias[:few])
    yield corridor.via_routes(vias[few : few + min(7 * few, affordable)])
    limit = reach_of(shortest, _TOP_UP_TEMPERATURE, max_stretch * shortest.cost)
    graph = CorridorGraph(corridor, limit, _TOP_UP_TEMPERATURE, _TOP_UP_KEY)
    drawn = graph.draw(0, min(k * _DRAWS_PER_ROUTE, affordable))
    yield drawn.take(np.argsort(drawn.costs, kind="stable"))


def _choose(
    leg: Leg, pool: Paths, k: int, max_overlap: float, radius: Radius, accepts: Callable[[Paths], bool]
) -> Paths:
    """Greedily, in the pool's order. A second route can rule out every third, so several are tried."""
    if radius and not isinstance(radius, Separation):
        # The overlap without a radius is never greater, and far cheaper to find.
        shared = Overlaps(leg.space.walk(pool, leg.goal), radius=0).between(np.arange(1, len(pool)), np.array(0))
        pool = pool.take(np.flatnonzero(np.r_[True, shared <= max_overlap]))
    walk = leg.space.walk(pool, leg.goal)
    overlaps = Nearness(walk, radius, max_overlap) if isinstance(radius, Separation) else Overlaps(walk, radius=radius)
    is_sensible: Callable[[int], bool] = cache(lambda route: accepts(pool.take(np.array([route]))))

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
    return pool.take(np.array(best))


def _is_sensible(corridor: Corridor, path: Paths) -> bool:
    """Free of loops and of pointless detours. The trees clear most sections; the others get a small search."""
    leg = corridor.leg
    if not is_loop_free(leg, path):
        return False
    network, vertices = leg.space.network, vertices_along(leg, path)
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
