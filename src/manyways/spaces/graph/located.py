"""What a graph knows of the ground: shapes, lengths and times, and the places that points snap to."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates
from manyways.geo.headings import end_directions
from manyways.geo.shapes import Lines
from manyways.process.lazy import cached_property
from manyways.spaces.graph import connectivity
from manyways.spaces.graph.labels import as_labels
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.ruler import GraphRuler
from manyways.spaces.graph.snapping import NodeFinder
from manyways.spaces.graph.streets.heights import HeightProfile
from manyways.spaces.graph.streets.index import StreetIndex
from manyways.spaces.graph.streets.spots import MAX_SNAP, snap_to_streets
from manyways.spaces.graph.topology import Topology
from manyways.spaces.network import LeastCosts
from manyways.spaces.places import XY, LatLon, Place, Snap, Spot
from manyways.spaces.space import Space

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph

FINDING_EDGE_IDS = "For the ids of the edges from one node to another, use graph.edges_between(tail, head)."


_AMOUNTS = re.compile("(.*_)?(length|time|climb|descent)", re.IGNORECASE)


@cache
def _cut_graph() -> Callable[["Graph", Collection[Spot], Collection[Spot]], "Graph"]:
    from manyways.spaces.graph.streets.cutting.cut_graph import CutGraph  # which is built on this module

    return CutGraph


def edge_ids(edges: Any, count: int, name: str) -> Array:
    if isinstance(edges, np.ndarray) and edges.dtype == np.bool_ and edges.shape == (count,):
        return np.flatnonzero(edges)
    ids = as_labels(name, edges if isinstance(edges, Iterable) else [edges])
    wrong = ids if ids.dtype == object else ids[(ids < 0) | (ids >= count)]
    if len(wrong):
        raise InputError(
            f"{name} takes ids from 0 to {count - 1}, as route.edges gives them, not {wrong.item(0)!r}. "
            f"{FINDING_EDGE_IDS}"
        )
    return ids


class LocatedGraph(Space):
    """A part of `Graph`."""

    network: GraphNetwork
    _topology: Topology
    _coordinates: Coordinates | None
    _bends: Lines | None
    _closed_nodes: frozenset[int]
    _is_streets = False

    @property
    def edge_ends(self) -> tuple[Ids, Ids]:
        """For each edge, the positions in `nodes` of its tail and of its head."""
        return self._topology.tails, self._topology.heads

    @property
    def is_streets(self) -> bool:
        return self._is_streets

    @cached_property
    def edge_lengths(self) -> Floats:
        """See `Route.length`."""
        for name in ("ground_length", "length"):  # a layer has the first if its own `length` may be in any unit
            if (lengths := self._numbers(name)) is not None:
                return lengths
        if not self._is_streets:
            return self._costs
        lines = self.lines(np.arange(len(self._costs)))
        return self.travelled(lines)[lines.offsets[1:] - 1]

    def travelled(self, lines: Lines) -> Floats:
        return lines.travelled(self._located())

    def with_height_profile(self, profile: HeightProfile, bends: Lines) -> Self:
        """`bends` are the same shapes, with any points that the profile adds. Internal."""
        return self._changed(height_profile=profile, _bends=bends)

    @property
    def edge_times(self) -> Floats | None:
        """In seconds, on a street map that has them."""
        known = (times for name in ("time", "travel_time") if (times := self._numbers(name)) is not None)
        return next(known, None) if self._is_streets else None

    def _numbers(self, name: str) -> Floats | None:
        values = self._attrs.get(name)
        return np.asarray(values, np.float64) if values is not None and values.dtype.kind in "iuf" else None

    def is_amount(self, name: str) -> bool:
        return _AMOUNTS.fullmatch(name) is not None and self._attrs[name].dtype.kind in "iuf"

    @property
    def coords(self) -> Floats | None:
        """An `(x, y)` row for each node, if the graph has coordinates."""
        return None if self._coordinates is None else self._coordinates.xy

    @property
    def geographic(self) -> bool:
        return self._coordinates is not None and self._coordinates.geographic

    @property
    def components(self) -> Array:
        """For each node, the number of its strongly connected component."""
        return self.network.label_components().components

    @property
    def component_count(self) -> int:
        return int(self.components.max(initial=-1)) + 1

    @cached_property
    def junctions(self) -> Flags:
        """For each node, whether edges in either direction join it to three other nodes or more."""
        return frozen(connectivity.neighbor_counts(self.shape[0], *self.edge_ends) >= 3)

    def line_along(self, steps: Ids, indices: Ids) -> Floats:
        if not len(steps):
            return self.xy_at(indices)
        # Not by `walk().lines()`, whose setup for many routes makes one take three times as long.
        lines = self.piece_lines(self.network.pieces_of(steps), self.network.run_backward(steps))
        return np.delete(lines.xy, lines.offsets[1:-1], axis=0)

    def xy_at(self, indices: Ids) -> Floats:
        return self._located().xy.take(indices, axis=0)

    def lines(self, edges: Iterable[int] | int, backward: Any = False) -> Lines:
        """The true shape of each of these edges, from its tail to its head; where `backward`, the other way."""
        edges = self.edge_ids(edges)
        tails, heads = (ends[edges] for ends in self.edge_ends)
        starts, ends = np.where(backward, heads, tails), np.where(backward, tails, heads)
        return Lines.between(self.xy_at(starts), self.xy_at(ends), self._bends, edges, backward)

    def piece_lines(self, pieces: Array, backward: Any = False) -> Lines:
        return self.lines(pieces, backward)

    def edges_of(self, pieces: Array) -> Array:
        return pieces

    def spans_of(self, pieces: Array) -> tuple[Floats, Floats]:
        """The fractions of its edge at which each piece begins and ends."""
        return np.zeros(len(pieces)), np.ones(len(pieces))

    def xy_of_spots(self, spots: Sequence[Spot]) -> Floats:
        fractions = np.array([spot.fraction for spot in spots])
        lines = self.lines([spot.edge for spot in spots]).parts(fractions, fractions, self._located())
        return lines.xy[lines.offsets[:-1]]

    @property
    def street_index(self) -> StreetIndex:
        derived = self._topology.derived
        if StreetIndex not in derived:
            lines, is_placed = self.lines(np.arange(len(self._costs))), self._crs is not None
            derived[StreetIndex] = StreetIndex(self._topology, lines, self._located(), is_placed, self._attrs)
        return cast(StreetIndex, derived[StreetIndex])

    def islands_with_closures(self, indices: Ints, spot_edges: list[int]) -> Ints:
        if not self._is_streets:
            return super().islands_with_closures(indices, spot_edges)
        parts, tails, edges = self._topology.parts, self._topology.tails, self.street_index.edges_on_islands
        own = np.append(parts, parts[tails[spot_edges]]).astype(np.int64)[indices.clip(min=0)]
        has_closure = np.isin(own, parts[tails[edges[self._costs[edges] == np.inf]]])
        return np.where(has_closure & (indices >= 0), own, -1)

    @property
    def snaps_to(self) -> str:
        return "street" if self._is_streets else "open node"

    def _usual_max_snap(self) -> float:
        return MAX_SNAP * self.street_index.metre if self._is_streets else np.inf

    def _snapped(self, places: Sequence[Place], roles: Sequence[str], *, may_move: bool) -> tuple[list[Snap], bool]:
        if self._is_streets:
            return snap_to_streets(self.whole, places, roles, may_move, self.whole._nearest, self._in_own_terms)
        return super()._snapped(places, roles, may_move=may_move)

    def _index_of(self, snapped: Place, role: str) -> int:
        if isinstance(snapped, Spot):
            return int(self.edge_ends[snapped.fraction > 0.5][snapped.edge])
        return self._index(snapped, role)

    @property
    def whole(self) -> "Graph":
        return self  # type: ignore[return-value]

    def cut_at(self, places: Iterable[Place], waypoints: Iterable[Place] = ()) -> "Graph":
        spots, stops = ([place for place in some if isinstance(place, Spot)] for some in (places, waypoints))
        return _cut_graph()(self.whole, spots, stops) if spots else self.whole

    @property
    def is_located(self) -> bool:
        return self._coordinates is not None

    @property
    def has_lengths(self) -> bool:
        return self.edge_lengths is not self._costs

    @property
    def has_metres(self) -> bool:
        """A projection's unit may be feet."""
        is_measured = self.geographic or "length" in self._attrs
        return self._is_streets and self._crs is not None and is_measured

    def step_directions(self, steps: Ids, heads: Array) -> tuple[Array, Array]:
        return self.edge_directions(self.network.items_of(steps), self.network.run_backward(steps))

    def edge_directions(self, edges: Array, backward: Any = False) -> tuple[Array, Array]:
        return end_directions(self.lines(edges, backward), self._crs)

    def distances_to_nearest(self, goals: Ids, least_costs: LeastCosts) -> Floats:
        from scipy.spatial import KDTree  # slow to import

        arrays = self.network.forward
        points = np.nan_to_num(arrays.points, posinf=0, neginf=0)  # the room kept for cuts may hold anything
        chords = KDTree(points[goals]).query(points)[0]
        return np.asarray(2 * np.arcsin(np.minimum(chords / 2, 1)) if arrays.spherical else chords)

    def geometry(self) -> list[Any]:
        return [self._crs, *(self.lines(range(len(self._costs))) if self.is_located else ())]

    @cached_property
    def _finder(self) -> NodeFinder:
        is_open = np.ones(self.shape, np.bool_)
        is_open[list(self._closed_nodes)] = False
        return NodeFinder(self._located(), self._topology, self.components, is_open)

    def _make_ruler(self) -> GraphRuler:
        return GraphRuler(cast("Graph", self))

    def _located(self) -> Coordinates:
        if self._coordinates is None:
            raise InputError("This graph has no coordinates. Give coords= when making or reading it.")
        return self._coordinates

    def _nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        return self._finder.nearest(point, role)

    def edge_ids(self, edges: Any) -> Array:
        return edge_ids(edges, len(self._costs), "edges")
