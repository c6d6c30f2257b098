"""Headings on the ground, as complex numbers."""

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.geo.projection import is_geographic


def directions(starts: Floats, ends: Floats, crs: str | None) -> Array:
    """From each `(x, y)` to the next. A degree of longitude is shorter than one of latitude."""
    across, up = (ends - starts).T
    if crs is not None and is_geographic(crs):
        across = ((across + 180) % 360 - 180) * np.cos(np.radians(starts[:, 1] + up / 2))
    return np.asarray(across + 1j * up)


def angles_between(arriving: Array, leaving: Array) -> Floats:
    """In degrees, from −180 to 180. A turn to the left is positive."""
    return np.asarray(np.angle(leaving * arriving.conj(), deg=True))
