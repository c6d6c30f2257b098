"""From a point to the cell or node that stands for it."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates
from manyways.geo.georeference import Georeference
from manyways.geo.projection import WGS84, transformed
from manyways.spaces.graph.topology import Wiring
from manyways.spaces.places import XY, LatLon, Projected

_MARGIN = 0.25  # of the map's diagonal: a point further out is a mistake
LARGEST_ISLAND = 64  # nodes
# Times the distance, plus so many usual edges. A stub hangs on the network, but a river may lie before an island.
_NEARLY_AS_CLOSE_TO_A_STUB, _NEARLY_AS_CLOSE_TO_AN_ISLAND = (2.0, 2.0), (1.5, 0.5)
_EDGE_SAMPLE = 1024
_SLIMMEST_CELL = 1e-6  # of its height: at a pole a cell has no width


def _far_outside(point: LatLon | XY, role: str, distance: str, low: Any, high: Any, cause: str) -> InputError:
    return InputError(
        f"The {role} {point} is {distance} from the map, which spans x {low[0]:.8g} to {high[0]:.8g} "
        f"and y {low[1]:.8g} to {high[1]:.8g}. {cause}".rstrip()
    )


def _not_on_earth(point: LatLon, role: str) -> InputError:
    return InputError(
        f"The {role} {point} is in degrees, but this map's coordinates are not known to be. "
        "Give XY(x, y) in the map's own coordinates, or say what they are with crs= or geographic=True."
    )


def _likely_cause(xy: Floats, extent: Any, geographic: bool, swap_fits: bool) -> str:
    like_degrees = bool(np.all(np.abs(xy) <= 180))
    if swap_fits:
        return "Latitude and longitude look swapped." if geographic else "x and y look swapped."
    if geographic and not like_degrees:
        return "The map's coordinates are degrees: use LatLon(lat, lon)."
    if not geographic and like_degrees and np.abs(extent).max() > 360:
        return "These look like degrees, but the map's coordinates are not."
    return ""


class CellFinder:
    """Finds the nearest free cell."""

    def __init__(self, costs: Floats, where: Georeference) -> None:
        self._costs, self._where = costs, where

    def nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        if isinstance(point, LatLon) and self._where.crs is None:
            raise _not_on_earth(point, role)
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
        return bool(outside_by <= _MARGIN * math.hypot(*(last * size)) + size.max())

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
        cause = _likely_cause(typed, extent, isinstance(given, LatLon) or bool(where.turn), self._is_near(swapped))
        distance = where.distance(target.clip(0, where.last), target)
        how_far = f"{distance:,.6g}" if where.crs is None else f"{distance / 1000:,.1f} km"
        return _far_outside(point, role, how_far if math.isfinite(distance) else "far", extent[0], extent[1], cause)


class NodeFinder:
    """Finds the nearest open node, passing over tiny islands and one-way stubs near the main network."""

    def __init__(self, coordinates: Coordinates, wiring: Wiring, component: Array, is_open: Flags) -> None:
        self._coordinates = coordinates
        self._is_open, self._parts = is_open, wiring.parts
        sizes = np.bincount(component)
        self._is_tiny = ((sizes <= LARGEST_ISLAND) & (2 * sizes < sizes.max()))[component]
        every = len(wiring.tails) // _EDGE_SAMPLE + 1
        points = coordinates.points
        lengths = coordinates.distance(points[wiring.tails[::every]], points[wiring.heads[::every]])
        self._usual_edge = float(np.median(lengths)) if len(lengths) else 0.0
        self._low, self._high = coordinates.xy.min(axis=0), coordinates.xy.max(axis=0)

    def nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        if isinstance(point, LatLon) and not self._coordinates.geographic:
            raise _not_on_earth(point, role)
        if not self._is_open.any():
            raise InputError(f"The {role} {point} has nowhere to snap to: every node is closed.")
        xy = np.array([point.lon, point.lat] if isinstance(point, LatLon) else [point.x, point.y])
        node, distance = self._query(self._open_nodes, xy)
        if not self._is_near(xy):
            raise self._explain(point, role, xy, distance)
        if self._is_tiny[node] and np.any(self._is_open & ~self._is_tiny):
            main_node, main_distance = self._query(self._main_nodes, xy)
            is_joined = self._parts[node] == self._parts[main_node]
            factor, edges = _NEARLY_AS_CLOSE_TO_A_STUB if is_joined else _NEARLY_AS_CLOSE_TO_AN_ISLAND
            if main_distance <= factor * distance + edges * self._usual_edge:
                return main_node, main_distance
        return node, distance

    @cached_property
    def _open_nodes(self) -> tuple[Any, Array]:
        return self._index(self._is_open)

    @cached_property
    def _main_nodes(self) -> tuple[Any, Array]:
        return self._index(self._is_open & ~self._is_tiny)

    def _index(self, chosen: Flags) -> tuple[Any, Array]:
        from scipy.spatial import KDTree

        nodes = np.flatnonzero(chosen)
        return KDTree(self._coordinates.points[nodes], balanced_tree=False, compact_nodes=False), nodes

    def _query(self, index: tuple[Any, Array], xy: Floats) -> tuple[int, float]:
        tree, nodes = index
        target = self._coordinates.embed(xy[None].clip(-1e150, 1e150))[0]
        node = int(nodes[tree.query(target)[1]])
        return node, float(self._coordinates.distance(self._coordinates.points[node], target))

    def _is_near(self, xy: Floats) -> bool:
        if np.all((self._low <= xy) & (xy <= self._high)):
            return True
        if self._coordinates.geographic and np.any(np.abs(xy) > (360, 90)):
            return False
        diagonal = self._coordinates.distance(*self._coordinates.embed(np.array([self._low, self._high])))
        return bool(self._query(self._open_nodes, xy)[1] <= _MARGIN * diagonal + self._usual_edge)

    def _explain(self, point: LatLon | XY, role: str, xy: Floats, distance: float) -> InputError:
        geographic = self._coordinates.geographic
        cause = _likely_cause(xy, [self._low, self._high], geographic, self._is_near(xy[::-1]))
        how_far = f"{distance / 1000:,.1f} km" if geographic else f"{distance:,.6g}"
        return _far_outside(point, role, how_far, self._low, self._high, cause)
