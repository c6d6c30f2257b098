"""What a slope, as rise over run, makes of the cost of a step. docs/terrain.md has the functions' sources."""

import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import Polynomial

from manyways.core import checks
from manyways.core.arrays import Floats, frozen
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.spaces.grid.terrain.kernels import SlopeTable, Steps, steepest_slope
from manyways.spaces.grid.terrain.table import bounds_of, table_of, tabulated

SlopeCost: TypeAlias = str | Callable[[Any], Any]

_CLIFF = 5.0  # a limit above it was probably meant in percent or degrees
_TYPED = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(%|°|deg(?:rees?)?|)\s*", re.IGNORECASE)


def tobler(slopes: Floats) -> Floats:
    """Tobler's hiking function, in seconds a metre."""
    return np.asarray(0.6 * np.exp(3.5 * np.abs(slopes + 0.05)))


def _naismith(slopes: Floats) -> Floats:
    """An hour for every 5 km, and another for every 600 m of ascent."""
    return 3600 / 5000 + 3600 / 600 * np.maximum(slopes, 0)


# By name: the cost of a unit of horizontal length, and the unit of a route's cost.
SLOPE_COSTS: dict[str, tuple[Callable[[Any], Any], str | None]] = {
    "tobler": (tobler, "seconds"),
    "naismith": (_naismith, "seconds"),
    "herzog": (Polynomial([1.64, 19.825, 93.419, -78.199, -517.39, 278.19, 1337.8]), "energy (Herzog)"),
    "llobera-sluckin": (Polynomial([2.635, 17.37, 42.37, -21.43, 14.93]), "energy (Llobera and Sluckin)"),
    "length": (np.ones_like, "horizontal length"),
}


@dataclass(frozen=True, eq=False)
class Slopes:
    """Heights are flat, and NaN where there are none. `pieces` are those of a `SlopeTable`."""

    heights: Floats
    pieces: Floats
    name: str | None  # `None` for the user's own function
    max_slope: float | None

    @classmethod
    def of(cls, heights: Floats, steps: Steps, slope_cost: SlopeCost, max_slope: float | str | None) -> "Slopes":
        name = None if callable(slope_cost) else checks.one_of("slope_cost", _plainly(slope_cost), SLOPE_COSTS)
        limit, steepest = None if max_slope is None else _as_slope(max_slope), steepest_slope(steps, heights)
        if steepest == math.inf:
            raise InputError("The heights are so large that their slopes overflow. Give the fill value as nodata=.")
        if limit is not None and not isinstance(max_slope, str) and max(_CLIFF, steepest) <= limit <= 100:
            warnings.warn(
                f"max_slope={limit:g} closes nothing. It is rise over run: for {limit:g}%, give {limit / 100:g}.",
                stacklevel=3,
            )
        function: Any = slope_cost if name is None else SLOPE_COSTS[name][0]
        table = tabulated(function, steepest if limit is None else min(steepest, limit))
        return cls(heights.ravel(), table.pieces, name, limit)

    def __post_init__(self) -> None:
        frozen(self.heights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Slopes, (self.heights, self.pieces, self.name, self.max_slope)

    @cached_property
    def table(self) -> SlopeTable:
        return table_of(self.pieces)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest factor on the cost of an open step."""
        return bounds_of(self.table)

    @cached_property
    def usual_factor(self) -> float:
        """One that few steps fall short of."""
        return checks.typical_low_cost(self.pieces[np.abs(self.pieces[:, 0]) < 0.25, 2])

    @property
    def unit(self) -> str | None:
        return None if self.name is None else SLOPE_COSTS[self.name][1]


def _plainly(name: Any) -> Any:
    return name.strip().lower().replace("_", "-") if isinstance(name, str) else name


def _as_slope(given: float | str) -> float:
    """
    >>> [round(_as_slope(slope), 9) for slope in (0.25, "0.25", "25%", "45°", "45 deg")]
    [0.25, 0.25, 0.25, 1.0, 1.0]
    """
    if not isinstance(given, str):
        return checks.number("max_slope", given, least=0)
    typed = _TYPED.fullmatch(given)
    if typed is None or float(typed[1]) >= {"": _CLIFF, "%": math.inf}.get(typed[2], 90):
        raise InputError(
            f"max_slope must be rise over run, such as 0.25, or be written as 25% or 14deg, not {given!r}."
        )
    number, unit = float(typed[1]), typed[2]
    return number if not unit else number / 100 if unit == "%" else math.tan(math.radians(number))
