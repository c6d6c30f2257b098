"""What to say when no route meets the limits."""

import math
from collections.abc import Sequence
from contextlib import suppress

from manyways.choosing.exact.problem import Constraint
from manyways.choosing.exact.solver import Solver
from manyways.choosing.query import Query
from manyways.core.errors import NoRouteError
from manyways.scores.ready import Limit


def no_route_error(query: Query, constraints: Sequence[Constraint], stopped: str) -> NoRouteError:
    """It names the first limit that cannot be met along with those before it."""
    if stopped != "proven":
        advice = "Allow more time" if stopped == "time limit" else "Try a smaller part of the map, or coarser cells"
        return NoRouteError(
            f"The search reached its {stopped} before it found a route within the limits, though there may be one. "
            f"{advice}, or loosen the limits."
        )
    for count, constraint in enumerate(constraints):
        least = Solver(query, constraint.criterion, constraints[:count], 1 / 4).solve()
        if constraint.source is None or least.value <= constraint.ceiling:
            continue
        earlier = [str(other.source or "max_stretch") for other in constraints[:count]]
        within = f" within {' and '.join(earlier)}" if earlier else ""
        value = f"is {_rounded_up(least.value)}"
        if not least.is_proven:
            value = f"is over {max(least.lower_bound, constraint.at_most):.6g}"
            value += f", and at most {_rounded_up(least.value)}" if least.moves is not None else ""
        return _unmet(constraint.source, f"{within} {value}")
    return NoRouteError("The score rejected all routes: on each, some part of it is inf.")


def check_only_route(query: Query, constraints: Sequence[Constraint]) -> None:
    """For a trip whose start is its goal."""
    for limit in (constraint.source for constraint in constraints if constraint.source is not None):
        if (value := limit.parts[0](query.shortest)) > limit.at_most and limit(query.shortest):
            raise _unmet(limit, f" is {_rounded_up(value)}")


def _unmet(limit: Limit, least: str) -> NoRouteError:
    return NoRouteError(
        f"No route meets the limit: {limit.score} may be at most {limit.at_most:.12g}, "
        f"and the least that can be had{least}."
    )


def _rounded_up(value: float) -> str:
    """So that it is met, if it is copied into a limit."""
    with suppress(OverflowError, ValueError):
        if float(f"{value:.7g}") < value - 1e-13 * abs(value):
            value += 10 ** (math.floor(math.log10(abs(value))) - 6)
    return f"{value:.7g}"
