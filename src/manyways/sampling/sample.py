"""`sample`: many routes."""

from collections.abc import Iterable

import numpy as np

from manyways.core import checks
from manyways.core.errors import InputError
from manyways.results.routes import MAX_ROUTES, Routes
from manyways.sampling.calibration import calibrate
from manyways.sampling.collect import Progress, collect
from manyways.sampling.corridor.sampler import CorridorSampler
from manyways.sampling.logit.sampler import Logit
from manyways.sampling.sampler import Sampler
from manyways.sampling.softmax import Softmax
from manyways.sampling.trip_sampler import TripSampler
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import UserHeuristic
from manyways.search.shortest import leg_heuristic
from manyways.search.trip import Leg, plan_trip
from manyways.spaces.places import Place
from manyways.spaces.space import Space

SAMPLERS: dict[str, type[Sampler]] = {"corridor": CorridorSampler, "logit": Logit, "softmax": Softmax}

DEFAULT_TEMPERATURE = 0.5


def sample(
    space: Space,
    start: Place,
    goal: Place,
    n: int = 128,
    *,
    method: str = "corridor",
    temperature: float | None = None,
    mean_stretch: float | None = None,
    max_stretch: float | None = None,
    unique: bool = False,
    through: Iterable[Place] | None = None,
    heuristic: UserHeuristic = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Routes:
    """Draw `n` plausible routes from `start` to `goal`. No route visits a vertex twice within a leg.

    Args:
        method: "corridor": near-cheapest routes under smooth random changes of the costs. "logit": routes that always
            near the goal, with exact probabilities. "softmax": A* that draws the next open node.
        temperature: 0 gives the shortest route every time; higher ones scatter more. By default 0.5.
        mean_stretch: In place of a temperature: 1.1 means "about 10% more expensive on average".
        max_stretch: Discard routes that cost more than this many times the shortest. By default 1.5 for "corridor",
            and no bound for the others.
        unique: Discard repeats. Discarding stops after 20 n attempts, and then `.shortfall` says why.
        through: Waypoints to call at, in order. Stretch is against the shortest trip through them.
        heuristic: For "softmax", as for `shortest`.
        seed: Draw i depends on the space, ends, options, seed and i, and not on threads or n. Without a
            seed, `routes.seed` records the one that was drawn.
        threads: At most this many; by default one for each core.
        progress: Called now and then with the draws made so far and the draws planned so far.

    Raises:
        NoRouteError: The goal cannot be reached.
        InputError: An end or an option is wrong.
    """
    whole = Leg.between(space, start, goal)
    kind = SAMPLERS[checks.one_of("method", method, SAMPLERS)]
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

    trip = plan_trip(whole, through, find_shortest)
    heuristics = [leg_heuristic(leg, whole, heuristic) for leg in trip.legs]

    def sampler_at(temperature: float) -> TripSampler:
        return TripSampler(kind, trip, heuristics, temperature, limit, seed)

    missed = None
    if mean_stretch is not None:
        temperature, missed = calibrate(sampler_at, mean_stretch, threads)
    sampler = sampler_at(temperature)
    paths, lacking = collect(sampler, n, unique=unique, threads=threads, progress=progress)
    shortfall = " ".join(filter(None, (missed, lacking))) or None
    return Routes(sampler.shortest, paths, method, temperature, seed, shortfall, sampler.expected_use())
