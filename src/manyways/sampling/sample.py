"""`sample`: many routes."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from manyways.core import checks
from manyways.core.errors import InputError
from manyways.core.frontier import Heuristic
from manyways.results.route import Route
from manyways.results.routes import MAX_ROUTES, Routes
from manyways.sampling.calibration import calibrate
from manyways.sampling.collect import Drawing, Progress, collect, collect_each
from manyways.sampling.corridor.sampler import CorridorSampler
from manyways.sampling.each import LEAST_SHARED_STRETCH, EachSampler, SharedTrips, legs_of
from manyways.sampling.logit.sampler import Logit
from manyways.sampling.sampler import Sampler
from manyways.sampling.softmax import Softmax, replay_draw
from manyways.sampling.trip_sampler import TripSampler
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import NO_HEURISTIC, UserHeuristic
from manyways.search.shortest import leg_heuristic
from manyways.search.snapping import snapping
from manyways.search.trip import SEVERAL, Leg, Trip, plan_trip
from manyways.spaces.places import AnyOf, Each, Place
from manyways.spaces.space import Space

SAMPLERS: dict[str, type[Sampler]] = {"corridor": CorridorSampler, "logit": Logit, "softmax": Softmax}

DEFAULT_TEMPERATURE = 0.5
_DEFAULT_ROUTES = 128


@snapping
def sample(
    space: Space,
    start: Place | Each | AnyOf,
    goal: Place | Each | AnyOf,
    n: int | None = None,
    *,
    method: str = "corridor",
    temperature: float | None = None,
    mean_stretch: float | None = None,
    max_stretch: float | None = None,
    unique: bool = False,
    through: Iterable[Place] | None = None,
    heuristic: UserHeuristic = None,
    trace: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Routes:
    """Draw `n` plausible routes from `start` to `goal`. No route visits a vertex twice within a leg.

    Either end may be `Each` of several places: route i then uses place i, going round again if `n` is larger. If
    both are, they pair up. Where routes fall short, `route.trip` still tells which place each is for.

    Either end may be `AnyOf` an area: each route then leaves or reaches it wherever suits that draw.

    Args:
        n: By default 128, or one for each place of an `Each` that has more. With `trace`, 1.
        method: "corridor": near-cheapest routes under smooth random changes of the costs. "logit": routes that always
            near the goal, with exact probabilities. "softmax": A* that draws the next open node.
        temperature: 0 gives the shortest route every time; higher ones scatter more. By default 0.5.
        mean_stretch: In place of a temperature: 1.1 means "about 10% more expensive on average".
        max_stretch: Discard routes that cost more than this many times the shortest. By default 1.5 for "corridor",
            and no bound for the others.
        unique: Discard repeats. Discarding stops after 20 n attempts, and then `.shortfall` says why.
        through: Waypoints to call at, in order. Stretch is against the shortest trip through them.
        heuristic: For "softmax", as for `shortest`.
        trace: For "softmax", give each route the steps of its search, as `route.trace`.
        seed: Draw i depends on the space, ends, options, seed and i, and not on threads or n. Without a
            seed, `routes.seed` records the one that was drawn.
        threads: At most this many; by default one for each core.
        progress: Called now and then with the draws made so far and the draws planned so far.

    Raises:
        NoRouteError: The goal cannot be reached.
        InputError: An end or an option is wrong.
    """
    has_each = isinstance(start, Each) or isinstance(goal, Each)
    wholes = legs_of(space, start, goal) if has_each else [Leg.between(space, start, goal)]
    kind = SAMPLERS[checks.one_of("method", method, SAMPLERS)]
    if trace and kind is not Softmax:
        raise InputError(f"method={method!r} makes no search for each route, so has no trace. Use method='softmax'.")
    if trace and has_each:
        raise InputError("A trace is of one trip, so it cannot be used with Each. Give one start and one goal.")
    n = max(1 if trace else _DEFAULT_ROUTES, len(wholes)) if n is None else n
    n = checks.whole_number("n", n, least=1, most=MAX_ROUTES)
    if mean_stretch is not None and temperature is not None:
        raise InputError("Give mean_stretch or temperature, not both.")
    temperature = DEFAULT_TEMPERATURE if temperature is None else checks.number("temperature", temperature, least=0)
    limit = kind.default_max_stretch if max_stretch is None else checks.number("max_stretch", max_stretch, least=1)
    checks.callback("progress", progress)
    if not isinstance(unique, bool | np.bool_):
        raise InputError(f"unique must be True or False, not {unique!r}.")
    seed, threads = checks.seed(seed), checks.thread_count(threads)
    if heuristic is not None and kind is not Softmax:
        raise InputError(f"method={method!r} uses no heuristic. Leave it out, or use method='softmax'.")
    if mean_stretch is not None:
        mean_stretch = checks.number("mean_stretch", mean_stretch, least=1)

    trips: dict[int, Trip] = {}
    by_goal: dict[int, Heuristic] = {}

    def heuristic_of(leg: Leg, whole: Leg) -> Heuristic:
        if kind is Softmax and leg.goal not in by_goal:
            by_goal[leg.goal] = leg_heuristic(leg, whole, heuristic)
        return by_goal.get(leg.goal, NO_HEURISTIC)

    def sampler_for(number: int, temperature: float) -> TripSampler:
        whole = wholes[number]
        trip = trips[number] = trips.get(number) or plan_trip(whole, through, find_shortest)
        heuristics = [heuristic_of(leg, whole) for leg in trip.legs]
        return TripSampler(kind, trip, heuristics, temperature, limit, [seed, number] if has_each else seed)

    has_common_end = len({leg.start for leg in wholes}) == 1 or len({leg.goal for leg in wholes}) == 1
    if heuristic is not None and len({leg.goal for leg in wholes}) > 1:
        raise InputError("A heuristic estimates the cost to one goal, so it cannot be used with several.")
    can_share = (
        has_each and has_common_end and kind is CorridorSampler and through is None and limit >= LEAST_SHARED_STRETCH
    )
    has_area = SEVERAL in (wholes[0].start, wholes[0].goal)
    shared = SharedTrips(wholes) if can_share and not has_area else None

    def sampler_at(temperature: float) -> Drawing:
        if not has_each:
            return sampler_for(0, temperature)
        shortest, alone = partial(_shortest, wholes, through), partial(sampler_for, temperature=temperature)
        return EachSampler(wholes, shortest, alone, shared, temperature, limit, seed)

    missed = None
    if mean_stretch is not None:
        temperature, missed = calibrate(sampler_at, mean_stretch, threads)
    sampler = sampler_at(temperature)
    if isinstance(sampler, EachSampler):
        paths, lacking = collect_each(sampler, n, unique=unique, threads=threads, progress=progress)
        known: dict[str, Any] = {"trips": sampler.trips}
    else:
        paths, lacking = collect(sampler, n, unique=unique, threads=threads, progress=progress)
        known = {"law": sampler.expected_use()}
        if trace:
            known["replays"] = tuple(partial(replay_draw, request) for request in sampler.requests)
    shortfall = " ".join(filter(None, (missed, lacking, _unserved(n, len(wholes))))) or None
    return Routes(sampler.shortest, paths, method, temperature, seed, shortfall, groups=sampler.groups, **known)


def _unserved(n: int, count: int) -> str | None:
    if n >= count:
        return None
    trips = f"trip {n} gets" if n == count - 1 else f"trips {n} to {count - 1} get"
    return f"With n={n} for {count:,} places, {trips} no route. Leave n out to give every place one."


def _shortest(wholes: list[Leg], through: Iterable[Place] | None, number: int) -> Route:
    return plan_trip(wholes[number], through, find_shortest).route
