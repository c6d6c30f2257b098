"""How a slope, as rise over run, changes the time that a traveller takes."""

import numpy as np

from manyways.core.arrays import Floats
from manyways.spaces.grid.terrain.slopes import tobler

# BRouter's rider: watts, newtons of weight, rolling resistance, drag in N/(m/s)², and the top speed in m/s.
_POWER, _WEIGHT, _ROLLING, _DRAG, _TOP_SPEED = 100.0, 90 * 9.81, 0.01, 0.225, 45 / 3.6
_PACES = np.geomspace(1 / _TOP_SPEED, 100, 1000)  # seconds a metre
_SLOPES = (_POWER * _PACES - _DRAG / _PACES**2) / _WEIGHT - _ROLLING  # on which that power holds each


def walking(level_paces: Floats, slopes: Floats) -> Floats:
    """Tobler's hiking function, in proportion to the pace on the level. Slopes beyond 45° are cliffs in the raster."""
    return level_paces * (tobler(slopes.clip(-1, 1)) / tobler(np.zeros(1)))


def cycling(level_paces: Floats, slopes: Floats) -> Floats:
    """By the balance of power. A rise adds the time of the lifting, and a fall speeds up any ground in proportion."""
    paces, level = np.interp(np.sin(np.arctan(slopes)), _SLOPES, _PACES), np.interp(0, _SLOPES, _PACES)
    return np.where(slopes > 0, level_paces + paces - level, level_paces * paces / level)
