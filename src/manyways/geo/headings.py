"""Headings on the ground, as complex numbers."""

import math

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.geo.coordinates import wrapped
from manyways.geo.projection import is_geographic
from manyways.geo.shapes import Lines


def directions(starts: Floats, ends: Floats, crs: str | None) -> Array:
    """From each `(x, y)` to the next. A degree of longitude is shorter than one of latitude."""
    across, up = (ends - starts).T
    if crs is not None and is_geographic(crs):
        across = wrapped(across) * np.cos(np.radians(starts[:, 1] + up / 2))
    return np.asarray(across + 1j * up)


def end_directions(lines: Lines, crs: str | None) -> tuple[Array, Array]:
    """Those in which each line leaves and arrives."""
    offsets, xy = lines
    pieces = directions(xy[:-1], xy[1:], crs)
    first, last = offsets[:-1].copy(), offsets[1:] - 2
    for end, inward in ((first, 1), (last, -1)):
        while (repeats := (pieces[end] == 0) & (first < last)).any():  # a shape may repeat its edge's ends
            end[repeats] += inward
    return pieces[first], pieces[last]


def angles_between(arriving: Array, leaving: Array) -> Floats:
    """In degrees, from −180 to 180. A turn to the left is positive."""
    return np.asarray(np.angle(leaving * arriving.conj(), deg=True))


def roundness_of(swept: Floats, around: Floats) -> Floats:
    """4π × area ÷ length², from twice the signed area of each closed line and from its length."""
    return np.asarray(math.tau * np.abs(swept) / np.where(around > 0, around, 1) ** 2)
