"""From a point to the cell or node that stands for it."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from manyways.arrays import Array, Flags, Floats
from manyways.errors import InputError
from manyways.spaces.coordinates import Coordinates
from manyways.spaces.places import XY, LatLon
from manyways.spaces.wiring import Wiring

_MARGIN = 0.25  # of the map's diagonal: a point further out is a mistake
_LARGEST_ISLAND = 64  # nodes
_NEARLY_AS_CLOSE = 1.5
_EDGE_SAMPLE = 1024
_DEGREES_HINT = "These look like degrees, but the map's coordinates are not."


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


def nearest_free_cell(
    costs: Floats, cell_size: tuple[float, float], point: LatLon | XY, role: str
) -> tuple[int, float]:
    if isinstance(point, LatLon):
        raise _not_on_earth(point, role)
    size, last = np.array(cell_size), np.array(costs.shape) - 1
    target = np.array([point.y, point.x])
    inside = target.clip(0, last * size)
    outside_by = math.dist(target, inside)
    if outside_by > _MARGIN * math.hypot(*(last * size)) + size.max():
        raise _far_outside(point, role, f"{outside_by:,.6g}", (0, 0), (last * size)[::-1], "")
    centre = np.rint(inside / size).astype(np.int64)
    radius = float(size.max())
    while True:  # a window that doubles until nothing outside it can be nearer
        reach = np.ceil(radius / size).astype(np.int64)
        low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach, last)
        whole = not low.any() and np.array_equal(high, last)
        free = np.argwhere(costs[low[0] : high[0] + 1, low[1] : high[1] + 1] < np.inf) + low
        if len(free):
            distances = np.hypot(*(free * size - target).T)
            row, col = free[distances.argmin()]
            if whole or distances.min() <= math.hypot(radius, outside_by):
                return int(row * costs.shape[1] + col), float(distances.min())
        elif whole:
            raise InputError(f"The {role} {point} has nowhere to snap to: every cell is blocked.")
        radius *= 2


class NodeFinder:
    """Finds the nearest open node, passing over tiny islands and one-way stubs near the main network."""

    def __init__(self, coordinates: Coordinates, wiring: Wiring, component: Array, is_open: Flags) -> None:
        self._coordinates = coordinates
        self._is_open = is_open
        sizes = np.bincount(component)
        self._is_tiny = ((sizes <= _LARGEST_ISLAND) & (2 * sizes < sizes.max()))[component]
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
            if main_distance <= _NEARLY_AS_CLOSE * distance + self._usual_edge / 2:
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
        like_degrees = bool(np.all(np.abs(xy) <= 180))
        cause = ""
        if self._is_near(xy[::-1]):
            cause = "Latitude and longitude look swapped." if geographic else "x and y look swapped."
        elif geographic and not like_degrees:
            cause = "The map's coordinates are degrees: use LatLon(lat, lon)."
        elif not geographic and like_degrees and np.abs([self._low, self._high]).max() > 360:
            cause = _DEGREES_HINT
        how_far = f"{distance / 1000:,.1f} km" if geographic else f"{distance:,.6g}"
        return _far_outside(point, role, how_far, self._low, self._high, cause)
