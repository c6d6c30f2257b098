"""Any function of the slope, as polynomial pieces that kernels can evaluate, to about 12 digits.

So a function needs no compiling, a grid that uses it pickles, and no cost is stored for each step.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from manyways.core.arrays import Flags, Floats, frozen
from manyways.core.checks import as_floats, typical_low_cost
from manyways.core.errors import InputError
from manyways.core.tolerances import SLACK
from manyways.spaces.grid.terrain.kernels import BUCKETS_PER_SLOPE, LEVEL_BUCKET, SlopeTable

_POWERS = np.arange(6)
_POINTS = (1 - np.cos(np.linspace(0, math.pi, 16))) / 2  # Chebyshev's: every third is fitted, and all are checked
_FIT = np.linalg.inv(_POINTS[::3, None] ** _POWERS).T
_TO_BERNSTEIN = np.array([[math.comb(row, power) / math.comb(5, power) for row in _POWERS] for power in _POWERS])
_GENTLE, _STEEP = np.arange(256) / 64, 2.0 ** np.arange(2, 1024)  # where the first pieces begin
_SPLIT = np.linspace(0, 1, 9)
_NARROWEST, _MOST_PIECES = 2.0**-80, 1 << 19
_TOLERANCE, _FLOAT32_TOLERANCE = 1e-12, 1e-6
_SMALL = 0.01  # of a typical value: lower ones need no more digits than this has
_HIGHEST = 1e200  # beyond it a step is closed, so that sums cannot overflow

NO_TABLE = SlopeTable(frozen(np.empty((0, 8))), frozen(np.empty((0, 2), np.uint32)))


def tabulated(function: Callable[[Any], Any], steepest: float) -> SlopeTable:
    """For slopes up to `steepest` either way, and `inf` beyond. Pieces are split until they fit, down to one float.

    A slope that is steeper only by rounding counts as `steepest`.
    """
    edges, reach = np.r_[_GENTLE, _STEEP], steepest * (1 + SLACK)
    edges, end = np.r_[-edges, edges].clip(-steepest, np.nextafter(steepest, math.inf)), np.nextafter(reach, math.inf)
    edges = np.unique(np.r_[-reach, edges, end])
    begins, ends, small = edges[:-1], edges[1:], None
    parts = [np.array([(begin, 0, math.inf, 0, 0, 0, 0, 0) for begin in (-np.finfo(float).max / 2, end)])]
    while len(begins):
        if len(begins) + sum(map(len, parts)) > _MOST_PIECES:
            raise InputError("slope_cost is too rough to follow. It may jump in many places, but must not be noisy.")
        widths = np.maximum(ends - begins, _NARROWEST)[:, None]
        is_point = (widths[:, 0] == _NARROWEST) | (np.nextafter(begins, math.inf) == ends)
        lasts = np.where(is_point, begins, np.nextafter(ends, -math.inf))
        slopes = np.minimum(begins[:, None] + widths * _POINTS, lasts[:, None])
        values, tolerance = _values_of(function, slopes.clip(-steepest, steepest))
        small = small or _SMALL * typical_low_cost(values.ravel())
        coefficients, fits = _fitted((slopes - begins[:, None]) / widths, values, tolerance, small)
        parts.append(np.column_stack([begins, 1 / widths, coefficients])[fits])
        cuts = np.minimum(begins[~fits, None] + widths[~fits] * _SPLIT, ends[~fits, None])
        cuts[:, -1] = ends[~fits]
        is_wide = cuts[:, 1:] > cuts[:, :-1]
        begins, ends = cuts[:, :-1][is_wide], cuts[:, 1:][is_wide]
    pieces = np.concatenate(parts)
    return table_of(pieces[pieces[:, 0].argsort()])


def table_of(pieces: Floats) -> SlopeTable:
    edges = np.arange(1 - LEVEL_BUCKET, LEVEL_BUCKET) / BUCKETS_PER_SLOPE
    firsts, lasts = pieces[:, 0].searchsorted(edges, "right") - 1, pieces[:, 0].searchsorted(edges, "left") - 1
    spans = np.column_stack([np.r_[0, firsts], np.r_[lasts, len(pieces) - 1]])
    return SlopeTable(frozen(pieces), frozen(spans.astype(np.uint32)))


def bounds_of(table: SlopeTable) -> tuple[float, float]:
    """The least and the most that it gives, short of `inf`. A polynomial lies among its Bernstein coefficients."""
    bounds = table.pieces[table.pieces[:, 2] < math.inf, 2:] @ _TO_BERNSTEIN
    return (max(float(bounds.min()), 0.0), float(bounds.max())) if len(bounds) else (0.0, 0.0)


def _fitted(shares: Floats, values: Floats, tolerance: float, small: float) -> tuple[Floats, Flags]:
    """For each row of values, a polynomial in the share of the piece's width, and whether it will do."""
    is_constant = (values == values[:, :1]).all(axis=1)
    with np.errstate(invalid="ignore"):
        coefficients = (values[:, ::3] - values[:, :1]) @ _FIT
        coefficients[is_constant] = 0
        coefficients[:, 0] = values[:, 0]
        fitted = np.polynomial.polynomial.polyval(shares.T, coefficients.T, tensor=False).T
        errors = np.abs(fitted - values).max(axis=1) / np.maximum(values.max(axis=1), small)
    return coefficients, is_constant | (errors <= tolerance)


def _values_of(function: Callable[[Any], Any], slopes: Floats) -> tuple[Floats, float]:
    """And the relative error that they allow."""
    with np.errstate(all="ignore"):
        try:
            is_elementwise = np.ndim(given := function(slopes.flatten())) > 0
        except (TypeError, ValueError):
            is_elementwise = False
        if not is_elementwise:  # one number for them all may be a constant, or their mean
            given = [function(slope) for slope in slopes.ravel().tolist()]
    values = as_floats("The values of slope_cost", given)
    if values.shape != (slopes.size,):
        raise InputError(f"slope_cost must give one number for each slope, not an array of shape {values.shape}.")
    values = values.reshape(slopes.shape)
    if not (is_fit := values >= 0).all():
        wrong = np.abs(np.where(is_fit, np.inf, slopes)).argmin()
        raise InputError(
            f"slope_cost is {values.flat[wrong]:g} at a slope of {slopes.flat[wrong]:.3g}, but must be 0 or more "
            "for all the slopes of this map. Return inf to close such steps, or give a lower max_slope."
        )
    tolerance = _FLOAT32_TOLERANCE if getattr(given, "dtype", None) == np.float32 else _TOLERANCE
    return np.where(values > _HIGHEST, math.inf, values), tolerance
