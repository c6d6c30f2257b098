"""`loops`: round trips of a given length, or routes of that length between two places."""

import cmath
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from manyways.choosing.loops.drawing import USUAL_TOLERANCE, Request
from manyways.choosing.loops.search import Search
from manyways.choosing.loops.steering import Steering
from manyways.core import checks
from manyways.core.arrays import Ints
from manyways.core.errors import InputError, NoRouteError
from manyways.results.evaluation import ScoreFunction
from manyways.results.routes import Routes
from manyways.search.fastest import find_shortest
from manyways.search.snapping import Snapped, search_snapped
from manyways.search.trip import Leg, trip_by
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space

MAX_LOOPS = 1000

_ABSURD = 20  # times the length of the whole map
_COMPASS = (
    ["n", "ne", "e", "se", "s", "sw", "w", "nw"],
    ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"],
)
_ROUGHLY, _RUNG, _RUNGS = 0.35, 2.0, 24  # in looking for another length: the tolerance, and the factor between tries
_FEW, _FEW_ROUNDS, _SPARE_RUNGS = 4, 2, 4
_MOST_NODES = 10_000  # in a region, after which no longer loop is looked for: a failure must not search the whole map


def loops(
    space: Space,
    start: Place,
    length: float,
    n: int = 8,
    *,
    goal: Place | None = None,
    tolerance: float = USUAL_TOLERANCE,
    score: ScoreFunction | None = None,
    seed: int | None = None,
    through: Iterable[Place] | None = None,
    heading: float | str | None = None,
) -> Routes:
    """Up to `n` round trips of this length that differ on the ground, best first.

    A good one is round and cheap, never turns back, and repeats a street only where the map forces it. Its stretch is
    its cost over that of the cheapest one returned. If there are fewer, `.shortfall` says what could be had.

    Args:
        length: As `route.length`: metres on a street map, on the ground on a grid, and else in a graph's attribute
            `length` or, without that, its costs.
        goal: End here, and not at the start. Stretch is then against the shortest route, as usual.
        tolerance: The most by which a length may be off, as a share of it.
        score: Any score. It steers the search and orders the result, and every loop meets its limits.
        through: Waypoints to call at, in order.
        heading: Roughly where the loop lies, seen from the start: degrees clockwise from north, or "ne" and the like.

    Raises:
        NoRouteError: There is no such loop. The message says what length could be had.
        InputError: The length is 0, negative or absurd, or another option is wrong.

    >>> import numpy as np
    >>> from manyways import Grid
    >>> [round(loop.length) for loop in loops(Grid(np.ones((40, 40)), moves=4), (20, 20), 60, n=3, seed=1)]
    [60, 60, 60]
    """
    request = Request(
        _checked_length(length), checks.number("tolerance", tolerance, least=0, most=0.5), (), _bearing(heading)
    )
    n = checks.whole_number("n", n, least=1, most=MAX_LOOPS)
    search = partial(_between, request=request, n=n, score=score, seed=checks.seed(seed))
    return search_snapped(search, space, start, start if goal is None else goal, through, is_loop=True)


def _between(given: Snapped, request: Request, n: int, score: ScoreFunction | None, seed: int) -> Routes:
    space, (start, *through, goal) = given.space, given.places
    if isinstance(start, AnyOf) or isinstance(goal, AnyOf):
        raise InputError("A loop begins at one place and ends at one place, so loops takes no AnyOf.")
    leg, random = Leg.between(space, start, goal), np.random.default_rng(seed)
    stops = [node for node, _ in groupby([leg.start, *(space.index(place, "waypoint") for place in through), leg.goal])]
    request = request._replace(waypoints=stops[1:-1])
    if request.length > _ABSURD * space.ruler.total_length:
        whole = _spelled(space, space.ruler.total_length)
        raise InputError(
            f"A length of {_spelled(space, request.length)} is absurd: all ways of this map add up to {whole}."
        )
    if request.heading is not None and not space.is_located:
        raise InputError("heading needs a map with coordinates.")
    direct = trip_by(leg, stops[1:-1], find_shortest).route
    steering = None if score is None else Steering(score, given)
    search = Search(leg, request, random)
    rows = search.unsteered(n) if steering is None else search.steered(n, steering)
    if not len(rows):
        raise NoRouteError(f"There is no {_asked(leg, request)}. {_advice(search, request, steering, random)}")
    found = _finished(search, rows, steering)
    shortfall = None
    if len(rows) < n:
        advice = _advice(search, request, steering, random, len(rows), n)
        shortfall = f"Found {len(rows):,} of the {n:,} asked for: no other good {_asked(leg, request)} was found."
        shortfall += f" {advice}"
    return replace(found, shortest=found.shortest if leg.start == leg.goal else direct, seed=seed, shortfall=shortfall)


def _finished(search: Search, rows: Ints, steering: Steering | None) -> Routes:
    found, known = search.pool.routes(rows), search.pool.paths.extras
    extras = {name: known[name][rows] for name in ("length_error", "repeated")}
    if search.region.is_located and search.region.leg.start == search.region.leg.goal:
        extras["roundness"] = found.walk().roundness
    if steering is not None:
        extras["score"] = steering.scores[rows]
    cheapest = found[int(found.costs.argmin())].measured_against(None)
    return replace(found, shortest=cheapest, paths=replace(found.paths, extras=extras))


def _checked_length(length: float) -> float:
    if not 0 < (length := checks.number("length", length)) < math.inf:
        raise InputError(f"length must be above 0 and finite, not {length:g}.")
    return length


def _bearing(heading: float | str | None) -> complex | None:
    if heading is None:
        return None
    if isinstance(heading, str):
        name = heading.lower().replace("-", "").replace(" ", "")
        degrees = {text: 45.0 * point for names in _COMPASS for point, text in enumerate(names)}
        if name not in degrees:
            raise InputError(f"heading takes degrees from north, or one of {', '.join(_COMPASS[0])}, not {heading!r}.")
        heading = degrees[name]
    return cmath.rect(1, math.radians(90 - checks.number("heading", heading, least=-360, most=360)))


def _spelled(space: Space, length: float) -> str:
    figure = f"{length:,.0f}" if 100 <= length < 1e15 else f"{length:.3g}"
    return figure + " m" * space.has_metres


def _asked(leg: Leg, request: Request) -> str:
    space, is_loop = leg.space, leg.start == leg.goal
    wishes = " through the waypoints" * bool(request.waypoints) + " in that direction" * (request.heading is not None)
    length = f"{_spelled(space, request.length)} (give or take {100 * request.tolerance:.3g}%)"
    return f"{'loop' if is_loop else 'route'} of {length}{wishes}"


def _advice(
    search: Search, request: Request, steering: Steering | None, random: np.random.Generator, found: int = 0, n: int = 1
) -> str:
    leg, wanted = search.region.leg, min(n, found + _FEW)
    if steering is None:
        return _other_length(leg, request, random, found, wanted)
    if (rejected := np.count_nonzero(steering.scores == math.inf)) and len(search.pool) > found:
        nearest = "".join(
            f" The nearest to {limit} has {value:.4g}." for limit, value in steering.unmet_limits(search.pool)
        )
        return (
            f"The score rejected {rejected:,} of the {len(search.pool):,} that were drawn: try looser limits.{nearest}"
        )
    if steering.limits_a_peak and len(Search(leg, request, random).unsteered(wanted)) > found:
        return "The limit on a peak closes too many ways: try a looser one."
    return f"{_other_length(leg, request, random, found, wanted)} The score was left out in looking for other lengths."


def _other_length(leg: Leg, request: Request, random: np.random.Generator, found: int, wanted: int) -> str:
    """Of other lengths, the nearest at which a short search finds more."""
    ruler, sizes = leg.space.ruler, [-1] * _SPARE_RUNGS  # of the regions of ever longer loops
    longest = first = request.length
    if not found:
        first = max(first, ruler.usual_length, trip_by(leg, list(request.waypoints), find_shortest).route.length)
    for rung in sorted(range(-_RUNGS, _RUNGS + 1), key=abs)[: None if not found else 3]:
        length = first * _RUNG**rung
        has_outgrown = sizes[-1] > _MOST_NODES or sizes[-1] == sizes[-_SPARE_RUNGS] > _SPARE_RUNGS
        if (rung > 0 and has_outgrown) or not ruler.usual_length <= length <= 2 * ruler.total_length / (1 - _ROUGHLY):
            continue
        other, longest = Search(leg, request._replace(length=length, tolerance=_ROUGHLY), random), max(longest, length)
        sizes += [len(other.region.nodes)] * (rung > 0)
        rows = other.unsteered(wanted, _FEW_ROUNDS)
        if len(rows) > found:
            lengths = length * (1 + other.pool.paths.extras["length_error"])
            if not found:
                nearest = min(lengths[other.pool.are_good()], key=lambda own: abs(own - request.length))
                return f"One of {_spelled(leg.space, nearest)} can be had: ask for that length, or a wider tolerance."
            low, high = (_spelled(leg.space, own) for own in (lengths[rows].min(), lengths[rows].max()))
            return f"{len(rows)} can be had from {low} to {high}: ask for a length between, with a wider tolerance."
    if found:
        return "No more were found from half the length to twice it."
    none = f"None of any other length up to {_spelled(leg.space, longest)} was found either"
    if request.heading is not None:
        return f"{none}: try another heading, or none."
    return f"{none}, as where all ways from the start are dead ends."
