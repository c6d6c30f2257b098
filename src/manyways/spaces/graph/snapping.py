"""From a point to the node that stands for it, by a k-d tree."""

from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates, is_on_earth
from manyways.process.lazy import cached_property
from manyways.spaces.graph.connectivity import are_in_tiny_parts
from manyways.spaces.graph.topology import Topology
from manyways.spaces.places import XY, LatLon
from manyways.spaces.snapping import MOST_OUTSIDE, far_outside, likely_cause, not_on_earth

# Times the distance, plus so many usual edges. A stub hangs on the network, but a river may lie before an island.
NEARLY_AS_CLOSE_TO_A_STUB, NEARLY_AS_CLOSE_TO_AN_ISLAND = (2.0, 2.0), (1.5, 0.5)
_EDGE_SAMPLE = 1024


class NodeFinder:
    """Finds the nearest open node, passing over tiny islands and one-way stubs near the main network."""

    def __init__(self, coordinates: Coordinates, topology: Topology, component: Array, is_open: Flags) -> None:
        self._coordinates = coordinates
        self._is_open, self._parts = is_open, topology.parts
        self._is_tiny = are_in_tiny_parts(component)
        every = len(topology.tails) // _EDGE_SAMPLE + 1
        points = coordinates.points
        lengths = coordinates.distance(points[topology.tails[::every]], points[topology.heads[::every]])
        self._usual_edge = float(np.median(lengths)) if len(lengths) else 0.0
        self._low, self._high = coordinates.xy.min(axis=0), coordinates.xy.max(axis=0)

    def nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        if isinstance(point, LatLon) and not self._coordinates.geographic:
            raise not_on_earth(point, role)
        if not self._is_open.any():
            raise InputError(f"The {role} {point} has nowhere to snap to: every node is closed.")
        xy = np.array([point.lon, point.lat] if isinstance(point, LatLon) else [point.x, point.y])
        node, distance = self._query(self._open_nodes, xy)
        if not self._is_near(xy):
            raise self._explain(point, role, xy, distance)
        if self._is_tiny[node] and np.any(self._is_open & ~self._is_tiny):
            main_node, main_distance = self._query(self._main_nodes, xy)
            is_joined = self._parts[node] == self._parts[main_node]
            factor, edges = NEARLY_AS_CLOSE_TO_A_STUB if is_joined else NEARLY_AS_CLOSE_TO_AN_ISLAND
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
        if self._coordinates.geographic and not is_on_earth(*xy):
            return False
        diagonal = self._coordinates.distance(*self._coordinates.embed(np.array([self._low, self._high])))
        return bool(self._query(self._open_nodes, xy)[1] <= MOST_OUTSIDE * diagonal + self._usual_edge)

    def _explain(self, point: LatLon | XY, role: str, xy: Floats, distance: float) -> InputError:
        geographic = self._coordinates.geographic
        cause = likely_cause(xy, [self._low, self._high], geographic, self._is_near(xy[::-1]))
        how_far = f"{distance / 1000:,.1f} km" if geographic else f"{distance:,.6g}"
        return far_outside(point, role, how_far, self._low, self._high, cause)
