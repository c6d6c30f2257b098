"""From a point to the nearest free cell."""

import math

import numpy as np

from manyways.core.arrays import Floats, Ints
from manyways.core.errors import InputError
from manyways.geo.georeference import Georeference
from manyways.geo.projection import WGS84, transformed
from manyways.spaces.places import XY, LatLon, Projected
from manyways.spaces.snapping import MOST_OUTSIDE, far_outside, likely_cause, not_on_earth

_SLIMMEST_CELL = 1e-6  # of its height: at a pole a cell has no width


class CellFinder:
    """Finds the nearest free cell."""

    def __init__(self, costs: Floats, where: Georeference) -> None:
        self._costs, self._where = costs, where

    def nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        if isinstance(point, LatLon) and self._where.crs is None:
            raise not_on_earth(point, role)
        xy = np.array([point.x, point.y]) if isinstance(point, XY) else self._projected(point.lon, point.lat)
        if not self._is_near(xy):
            raise self._explain(point, role, xy)
        target = self._target(xy)
        cell = self._free_cell_by(target)
        if cell is None:
            raise InputError(f"The {role} {point} has nowhere to snap to: every cell is blocked.")
        return int(cell[0] * self._costs.shape[1] + cell[1]), self._where.distance(cell, target)

    def _projected(self, lon: float, lat: float) -> Floats:
        return transformed(np.array([[lon, lat]]), WGS84, self._where.crs or WGS84).ravel()

    def _target(self, xy: Floats) -> Floats:
        """A point as a cell with fractions."""
        xy, turn = xy.clip(-1e150, 1e150), self._where.turn
        if turn is not None and abs(xy[0]) <= turn:  # longitudes may run from -180 or from 0
            xy[0] -= turn * round((xy[0] - self._where.bounds()[:, 0].mean()) / turn)
        return self._where.cells_of(xy)

    def _is_near(self, xy: Floats) -> bool:
        target, last, size = self._target(xy), self._where.last, np.array(self._where.cell_size)
        outside_by = math.hypot(*((target - target.clip(0, last)) * size))
        return bool(outside_by <= MOST_OUTSIDE * math.hypot(*(last * size)) + size.max())

    def _free_cell_by(self, target: Floats) -> Ints | None:
        last, size = self._where.last, self._where.sides_at(target[0])
        size = np.maximum(size, (0, _SLIMMEST_CELL * size[0]))
        inside = target.clip(0, last)
        centre, outside_by = np.rint(inside).astype(np.int64), math.hypot(*((target - inside) * size))
        radius = float(size.max())
        while True:  # a window that doubles until nothing outside it can be nearer
            reach = np.ceil(radius / size).astype(np.int64)
            low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach, last)
            whole = not low.any() and np.array_equal(high, last)
            free = np.argwhere(self._costs[low[0] : high[0] + 1, low[1] : high[1] + 1] < np.inf) + low
            if len(free):
                distances = np.hypot(*((free - target) * size).T)
                if whole or distances.min() <= math.hypot(radius, outside_by):
                    return np.asarray(free[distances.argmin()])
            elif whole:
                return None
            radius *= 2

    def _explain(self, point: LatLon | XY, role: str, xy: Floats) -> InputError:
        where, target, extent = self._where, self._target(xy), self._where.bounds()
        given = point.given if isinstance(point, Projected) else point
        swapped = self._projected(given.lat, given.lon) if isinstance(given, LatLon) else xy[::-1]
        typed = np.array([given.lon, given.lat]) if isinstance(given, LatLon) else xy
        cause = likely_cause(typed, extent, isinstance(given, LatLon) or bool(where.turn), self._is_near(swapped))
        distance = where.distance(target.clip(0, where.last), target)
        how_far = f"{distance:,.6g}" if where.crs is None else f"{distance / 1000:,.1f} km"
        return far_outside(point, role, how_far if math.isfinite(distance) else "far", extent[0], extent[1], cause)
