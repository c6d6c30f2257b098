"""From the heights of the ground under streets to those of the streets, by penalised least squares.

A raster's cells are wider than a road, so on a hillside they mix in the slopes above and below it. Each height is
trusted as far as the raster is smooth there, against how steep and how uneven that kind of street usually is.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.readers.elevation.terrain import Ground

_ERROR_PER_NOISE, _LEAST_ERROR = 3.0, 0.01  # the second in metres
_STEADY_RUN = 200.0  # metres, over which a street's slope changes by about its usual slope
_SLOPE_RUN = 300.0  # metres, for each of which a slope is held against the usual one
_UNUSUAL, _ROUNDS = 0.1, 3  # a slope this far over the usual one is held against it more firmly in the next round
_FAINT = 1e-9


class Segments(NamedTuple):
    """The short pieces of streets between the points that get a height."""

    tails: Ints
    heads: Ints
    lengths: Floats  # metres, and never 0
    usual_slopes: Floats  # inf where the ends have nothing to do with each other
    is_span: Flags  # it does not lie on the ground

    def slopes(self, point_count: int) -> Any:
        """The matrix that gives their slopes from the heights."""
        rows, ends = np.tile(np.arange(len(self.tails)), 2), np.r_[self.tails, self.heads]
        return sparse.csr_array(
            (np.r_[-1 / self.lengths, 1 / self.lengths], (rows, ends)), (len(rows) // 2, point_count)
        )


def grounded(segments: Segments, point_count: int) -> Flags:
    """The points that lie on the ground. Spans that meet no street rest on their dead ends, or else on any point."""
    ends = np.array([segments.tails, segments.heads])
    is_grounded, degrees = np.zeros(point_count, np.bool_), np.bincount(ends.ravel(), minlength=point_count)
    is_grounded[ends[:, ~segments.is_span]] = True
    links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (point_count, point_count))
    parts = connected_components(links, directed=False)[1]
    for may_rest in (degrees == 1, degrees > 0):
        is_grounded |= may_rest & (np.bincount(parts, is_grounded) == 0)[parts]
    return is_grounded


def smoothed(segments: Segments, onward: tuple[Ints, Ints, Floats], is_grounded: Flags, ground: Ground) -> Floats:
    """The height of every point.

    Args:
        onward: Pairs of segments of which one continues the other, and -1 where they run against each other, else 1.
        ground: For the points that are grounded.
    """
    count, (first, second, sign) = len(is_grounded), onward
    lengths, usual, slopes = segments.lengths, segments.usual_slopes, segments.slopes(count)
    around = np.bincount(np.r_[segments.tails, segments.heads], np.tile(lengths * ~segments.is_span, 2), count) / 2
    trust, heights = np.zeros(count), np.zeros(count)
    errors = np.hypot(_ERROR_PER_NOISE * ground.noise, _LEAST_ERROR)
    trust[is_grounded] = np.maximum(around[is_grounded], 1) / ground.cells / errors**2
    heights[is_grounded] = ground.heights

    bends = slopes[first] - sparse.diags_array(sign) @ slopes[second]
    evenness = 2 * _STEADY_RUN / (lengths[first] + lengths[second]) / np.maximum(usual[first], usual[second]) ** 2
    bending, trusting = _squared(bends, evenness), sparse.diags_array(trust + _FAINT * ~is_grounded)
    given, gentleness = heights, lengths / _SLOPE_RUN / usual**2
    for _ in range(_ROUNDS):  # or a short link would take up all the error between two long streets
        stiffness = bending + _squared(slopes, gentleness)
        heights = given - _solved(stiffness + trusting, stiffness @ given)
        gentleness = gentleness * np.clip(np.abs(slopes @ heights) / (usual + _UNUSUAL), 1, 3) ** 2

    # Between the portals, the least sum of squared slopes is a steady slope, however the spans branch.
    if len(aloft := np.flatnonzero(~is_grounded & (abs(slopes).sum(axis=0) > 0))):
        steadiness = _squared(slopes, lengths)[aloft]
        heights[aloft] -= _solved(steadiness[:, aloft], steadiness @ heights)
    return heights


def _squared(rows: Any, weights: Floats) -> Any:
    return (rows.T @ sparse.diags_array(weights) @ rows).tocsr()


def _solved(matrix: Any, values: Array) -> Floats:
    """It is symmetric and positive definite, so needs no pivoting."""
    factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    return np.asarray(factors.solve(values), np.float64)
