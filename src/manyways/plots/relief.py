"""The hillshade beneath pictures of a grid that has heights."""

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.spaces.grid.grid import Grid

_DARKEST, _LEVEL = 0.5, 0.14  # how much of the ground's light the deepest shade takes, and level ground's
_STEEP = 98  # the percentile of slopes that gets full light or shade, so that gentle country shows too


def shade_of(grid: Grid, window: tuple[slice, ...], block: int) -> Array | None:
    """For each block of cells, from 0 to 1: how much darker it is drawn. The light is from the upper left."""
    if grid.heights is None:
        return None
    heights = grid.heights[window][::block, ::block].astype(np.float32)
    rows, columns = grid.directions_between(np.zeros((2, 2)), np.eye(2))
    # The rise toward the light, which is a step along rows plus one along columns.
    toward = np.linalg.solve([[rows.real, columns.real], [rows.imag, columns.imag]], (-1, 1))
    rise = sum(_rise_along(heights, axis) * np.float32(steps) for axis, steps in enumerate(toward))
    steep = np.percentile(np.abs(rise), _STEEP) or np.abs(rise).max() or 1.0
    turned = np.tanh(1.5 * rise / steep)
    return np.asarray(_LEVEL + turned * np.where(turned > 0, _DARKEST - _LEVEL, _LEVEL), np.float32)


def _rise_along(heights: Array, axis: int) -> Floats:
    return np.nan_to_num(np.gradient(heights, axis=axis)) if heights.shape[axis] > 1 else np.zeros_like(heights)
