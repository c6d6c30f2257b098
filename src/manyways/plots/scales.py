"""Colour scales that suit the values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, FuncNorm, LogNorm, Normalize, PowerNorm
from matplotlib.ticker import Locator, LogLocator, MaxNLocator

from manyways.core.arrays import Array, Floats
from manyways.plots import style
from manyways.results.field import MOSAIC, Field

_WIDEST_CORRIDOR = 1.25
_CORRIDOR_TICKS = np.array([0, 0.04, 0.2, 0.4, 0.6, 1])  # as shares of the range
_LEAST_LOG_SPAN, _MOST_LOG_SPAN = 100, 1e5  # the greatest flow over the least


@dataclass(frozen=True)
class Scale:
    """That of a `corridor` stresses 1, and leaves its long tail faint."""

    colours: ScalarMappable
    label: str
    ticks: Sequence[float]
    corridor: bool = False

    def shown(self, field: Field) -> Floats:
        """NaN where the map should show through."""
        values = field.values
        faint = values == 0 if field.is_use or field.is_difference else values > self.colours.get_clim()[1]
        return np.where(faint | np.isinf(values), np.nan, values)

    def tick_labels(self) -> list[str]:
        labels = [style.short_number(tick, 6) for tick in self.ticks]
        return [*labels[:-1], f"{labels[-1]}+"] if self.corridor else labels


def heat_scale() -> Scale:
    colours = ScalarMappable(PowerNorm(0.5, 0, 1), style.HEAT)  # most edges carry few routes: give those more colours
    return Scale(colours, "share of routes", (0, 0.02, 0.1, 0.25, 0.5, 0.75, 1))


def in_readable_unit(field: Field) -> Field:
    """Many seconds become minutes or hours."""
    if field.unit == "seconds":
        most = _range_of(field.values)[1]
        for unit, seconds in (("hours", 3600), ("minutes", 60)):
            if most > 3 * seconds:
                return replace(field, values=field.values / seconds, unit=unit)
    return field


def field_scale(field: Field) -> Scale:
    scale = _unitless_scale(field)
    if field.unit is None:
        return scale
    is_time = field.name == "distance" and field.unit in ("seconds", "minutes", "hours")
    return replace(scale, label=f"{'time' if is_time else scale.label} ({field.unit})")


def _unitless_scale(field: Field) -> Scale:
    known = field.values[np.isfinite(field.values)]
    least, most = _range_of(known)
    if field.is_use:
        return _use_scale(known[known > 0], field.name)
    if field.is_difference or field.name == "difference":
        return _diverging_scale(float(np.abs(known).max(initial=0)) or 1.0, field.name)
    if least == 1 and field.name in ("corridor", "stretch"):
        top = max(min(most, _WIDEST_CORRIDOR), known.min(where=known > 1, initial=most))
        ticks = (1 + (top - 1) * _CORRIDOR_TICKS).round(2 - int(np.floor(np.log10(top - 1))))
        colours = ScalarMappable(PowerNorm(0.5, 1, top), style.CORRIDOR)
        return Scale(colours, field.name, ticks.tolist(), corridor=True)
    if field.name == MOSAIC:
        return Scale(ScalarMappable(PowerNorm(0.5, 0, most), style.CORRIDOR), "cost above the least", _ticks(0, most))
    return Scale(linear_colours(known, style.DISTANCE), field.name, _ticks(least, most))


def _use_scale(used: Array, name: str) -> Scale:
    """Like that of heat, or logarithmic if the values span orders of magnitude."""
    most = float(used.max()) if len(used) else 1.0
    least = max(float(used.min(initial=most)), most / _MOST_LOG_SPAN)
    if most < _LEAST_LOG_SPAN * least:
        return Scale(ScalarMappable(PowerNorm(0.5, 0, most), style.HEAT), name, _ticks(0, most))
    ticks = _ticks(least, most, LogLocator(subs=(1, 3) if most < 1e4 * least else (1,), numticks=12))
    return Scale(ScalarMappable(LogNorm(least, most, clip=True), style.HEAT), name, ticks)


class _DivergingNorm(FuncNorm):
    """0 is in the middle. Either side is a square-root scale, as that of heat is."""


def _diverging_scale(most: float, name: str) -> Scale:
    both_ways = (lambda value: np.sign(value) * np.sqrt(np.abs(value)), lambda root: root * np.abs(root))
    sizes = [float(f"{most * share:.1g}") for share in (0.05, 0.25)] + _ticks(0, most)[-1:]
    ticks = sorted({0.0, *sizes, *(-size for size in sizes)})
    return Scale(ScalarMappable(_DivergingNorm(both_ways, -most, most), style.DIFFERENCE), name, ticks)


def is_diverging(scale: ScalarMappable) -> bool:
    return isinstance(scale.norm, _DivergingNorm)


def linear_colours(values: Array, colours: Colormap) -> ScalarMappable:
    return ScalarMappable(Normalize(*_range_of(values)), colours)


def _range_of(values: Array) -> tuple[float, float]:
    known = np.isfinite(values)
    if not known.any():
        return 0, 1
    least, most = float(values.min(where=known, initial=np.inf)), float(values.max(where=known, initial=-np.inf))
    return least, most if most > least else least + max(1, abs(least))


def _ticks(least: float, most: float, locator: Locator | None = None) -> list[float]:
    ticks = (locator or MaxNLocator(7, steps=(1, 2, 5, 10))).tick_values(least, most)
    return [float(tick) for tick in ticks if least <= tick <= most]
