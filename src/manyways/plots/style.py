"""Colours and type. Every colour scale darkens steadily toward its extremes, so it reads with any colour vision."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap

INK = "#1b1f2a"
DIM = "#5b6270"
PAPER = "#ffffff"
FRAME = "#b4bac4"
STREET = "#cdd2da"
NODE = "#b4bac4"
FAINT_WALL = "#d5d9e0"
SOLID_WALL = "#9aa0aa"
EXPENSIVE_GROUND = "#d6e2c9"
EXPENSIVE_GROUND_IN_A_TRACE = "#b9d09c"  # darker, to show through the closed set
SMOOTHED = "#14357a"
ROUTE = "#d9480f"
WINNER = "#fb8c1e"
SHORTEST = "#14357a"
BEST_AND_SHORTEST = {
    "best": (WINNER, 5.0),
    "shortest": (SHORTEST, 1.4),
}  # colours and widths: both show where they meet
FEW = ("#56b4e9", "#e69f00", "#14357a", "#009e73", "#d55e00", "#cc79a7")  # after Okabe and Ito
LOOPS = (*FEW, "#7a5195", "#1b1f2a")
LEADER = "#4cc3f5"  # beside heat
RUNNER_UP = "#c4e7f7"
HOVERED = "#12b886"

SMALL_TYPE = 9
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # a user's "$" is a dollar sign


def _part_of(name: str, first: float, last: float) -> Colormap:
    return ListedColormap(colormaps[name](np.linspace(first, last, 256)), name=f"part of {name}")


HEAT = _part_of("inferno", 0.84, 0.13)  # starts at amber, since yellow would hide the rarest routes
DISTANCE = _part_of("viridis", 0.98, 0.08)
CORRIDOR = _part_of("YlGnBu", 1.0, 0.06)
ORDER = _part_of("YlGnBu", 0.27, 0.76)  # light enough for a route to stand out on
# Blue for less and red for more. Both darken away from a grey, on which the least change still shows.
DIFFERENCE = LinearSegmentedColormap.from_list("difference", ["#0b3c8c", "#4f9bd9", "#cfd0d4", "#f08a4b", "#9e0f1e"])
CANDIDATES = LinearSegmentedColormap.from_list("candidates", ["#a9c8e6", "#7ba7d4"])


def ink_on(colour: Any) -> str:
    """Black or white, whichever has the higher WCAG contrast with an RGB(A) colour."""
    luminance = np.dot(np.power(colour[:3], 2.2), (0.2126, 0.7152, 0.0722))
    return "black" if luminance > 0.179 else "white"


def mark_scale(count: int) -> float:
    """Many starts or goals get smaller marks, which hide less."""
    return float(max(count**-0.25, 0.35))


def narrowing(count: int) -> list[float]:
    """Widths for routes drawn one on another, so that all show where they meet."""
    return list(np.linspace(2 + count, 1.6, count))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def short_number(number: float, figures: int = 3) -> str:
    """So many significant figures, but no exponent until the number is huge."""
    if not np.isfinite(number):
        return "∞" if number == np.inf else "–"
    return f"{number:,.0f}" if 10 ** (figures - 1) <= abs(number) < 1e9 else f"{number:,.{figures}g}"
