"""`sample`: many routes."""

import secrets

import numpy as np

from manyways import checks
from manyways.results.routes import Routes
from manyways.sampling.collect import collect
from manyways.sampling.sampler import Request, Sampler
from manyways.sampling.softmax import Softmax
from manyways.sampling.workers import Progress, usable_cores
from manyways.search.heuristics import UserHeuristic, make_heuristic
from manyways.search.shortest import find_route
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_space

SAMPLERS: dict[str, type[Sampler]] = {"softmax": Softmax}

MAX_ROUTES = 10_000_000
MAX_THREADS = 1024


def sample(
    space: Space,
    start: Place,
    goal: Place,
    n: int = 128,
    *,
    method: str = "softmax",
    temperature: float = 0.5,
    max_stretch: float | None = None,
    unique: bool = False,
    heuristic: UserHeuristic = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Routes:
    """Draw `n` plausible routes from `start` to `goal`. No route visits a vertex twice.

    Args:
        method: "softmax": A* that draws the next open node, with weight exp((min(f) / f) / temperature).
        temperature: 0 gives the shortest route every time; higher ones scatter more.
        max_stretch: Discard routes that cost more than this many times the shortest.
        unique: Discard repeats. Discarding stops after 20 n attempts, and then `.shortfall` says why.
        heuristic: As for `shortest`.
        seed: Draw i depends on the space, ends, options, seed and i, and not on threads or n. Without a
            seed, `routes.seed` records the one that was drawn.
        threads: At most this many; by default one for each core.
        progress: Called now and then with the draws made so far and the draws planned so far.

    Raises:
        NoRouteError: The goal cannot be reached.
        InputError: An end or an option is wrong.
    """
    check_space(space)
    sampler_class = SAMPLERS[checks.one_of("method", method, SAMPLERS)]
    n = checks.whole_number("n", n, least=1, most=MAX_ROUTES)
    temperature = checks.number("temperature", temperature, least=0)
    if max_stretch is None:
        max_stretch = sampler_class.default_max_stretch
    max_stretch = checks.number("max_stretch", max_stretch, least=1)
    seed = secrets.randbits(32) if seed is None else checks.whole_number("seed", seed, least=0)
    threads = usable_cores() if threads is None else checks.whole_number("threads", threads, least=1, most=MAX_THREADS)
    origin, target = space.index(start, "start"), space.index(goal, "goal")

    estimate = make_heuristic(space, target, heuristic)
    shortest = find_route(space, origin, target, make_heuristic(space, target))
    key = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    sampler = sampler_class(Request(shortest, temperature, max_stretch, estimate, key))
    paths, shortfall = collect(sampler, n, unique=unique, threads=threads, progress=progress)
    return Routes(shortest, paths, method, temperature, seed, shortfall)
