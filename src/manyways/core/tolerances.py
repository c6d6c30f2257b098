"""How far two sums of the same costs may differ by rounding. Each is a share of the sum."""

from typing import Any

NOISE = 2.0**-46  # a gain this small is no reason to expand a vertex again
TIE = 1e-12  # two routes this close cost the same
SLACK = 1e-9  # by which a search overshoots a limit, so as to cut off nothing that is just within it

# Among equal f, A* should take the vertex nearest the goal. A hair more weight on h does that without a second key.
TIE_BREAK = 1.0 + 16 * NOISE


def rounding(value: Any, offset: float) -> Any:
    """Of a sum that began at `offset`, such as a time of departure, which may be far larger than what was added."""
    return TIE * abs(value - offset) + NOISE * abs(value)
