"""`StreetIndex`: which edges are one street, and the spot on a street that stands for a point."""

from collections.abc import Mapping, Sequence

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints, offsets_of, ranges
from manyways.geo.coordinates import EARTH_RADIUS, Coordinates
from manyways.geo.shapes import Lines
from manyways.spaces.graph.connectivity import main_network
from manyways.spaces.graph.snapping import NEARLY_AS_CLOSE_TO_A_STUB, NEARLY_AS_CLOSE_TO_AN_ISLAND
from manyways.spaces.graph.streets.index_kernels import (
    CAN_END,
    CAN_START,
    IS_JOINED,
    IS_ORDINARY,
    LEAF,
    Segments,
    Tolerances,
    snap_points,
)
from manyways.spaces.graph.topology import Topology
from manyways.spaces.places import ROUND_TRIP

_NEARLY_AS_CLOSE_TO_A_TUNNEL = 2.0, 100.0  # times the distance, plus metres
_AT_A_NODE = 0.02  # metres: degrees are mostly given to about a centimetre
_USUAL_EDGE = 50.0  # metres, taken for the median where the map's unit is not known
_WITHOUT_DOORS = {"highway": ("motorway", "motorway_link", "ferry"), "tunnel": ("yes", "avalanche_protector", True)}
_WANTED = {"start": CAN_START, "goal": CAN_END, "waypoint": CAN_START | CAN_END, ROUND_TRIP: CAN_START | CAN_END}
_DEEPEST, _FARTHEST = 64, 1e150


class StreetIndex:
    """A **street** is all the edges that have one shape, either way round. Its first edge stands for it.

    It knows no costs, so closing an edge moves no point.
    """

    def __init__(
        self, topology: Topology, lines: Lines, where: Coordinates, is_placed: bool, attrs: Mapping[str, Array]
    ) -> None:
        self._where = where
        self._order, self._street, self._is_flipped = _grouped(topology, lines)
        self._first = offsets_of(np.bincount(self._street))
        edges, counts = self._order[self._first[:-1]], np.diff(lines.offsets) - 1
        offsets, begins = ranges(lines.offsets[edges], counts[edges])
        ends = np.hstack([where.embed(lines.xy[begins + side]) for side in (0, 1)])
        street, sizes = np.arange(len(edges)).repeat(counts[edges]), where.distance(ends[:, :3], ends[:, 3:])
        lengths = np.add.reduceat(sizes, offsets[:-1])
        self.metre = 1.0 if is_placed else float(np.median(lengths)) / _USUAL_EDGE
        scale = EARTH_RADIUS if where.geographic else 1.0

        shares = sizes / np.where(lengths > 0, lengths, 1)[street]
        before = np.r_[0, shares.cumsum()]
        edge_flags = _edge_flags(topology, attrs)
        self.edges_on_islands = np.flatnonzero(edge_flags & IS_JOINED == 0)
        flags = np.bitwise_or.reduceat(edge_flags[self._order], self._first[:-1])
        order = _in_z_order(lines.xy[begins])
        margins = _AT_A_NODE * self.metre / np.maximum(lengths, _AT_A_NODE * self.metre or 1.0)
        along = np.column_stack([edges[street], before[:-1] - before[offsets[street]], shares, margins[street]])[order]
        self._tree = Segments(_boxes(ends[order]), ends[order], flags[street[order]], along, scale * where.geographic)
        usual = float(np.median(lengths)) / scale
        factor, metres = _NEARLY_AS_CLOSE_TO_A_TUNNEL
        self._tolerances = Tolerances(
            (NEARLY_AS_CLOSE_TO_A_STUB[0], NEARLY_AS_CLOSE_TO_A_STUB[1] * usual),
            (NEARLY_AS_CLOSE_TO_AN_ISLAND[0], NEARLY_AS_CLOSE_TO_AN_ISLAND[1] * usual),
            (factor, metres * self.metre / scale),
        )

    def alike(self, edge: int) -> list[tuple[int, bool]]:
        """The edges of its street, in order, each with whether its shape runs the other way."""
        street, flipped = self._street.item(edge), self._is_flipped.item
        edges = self._order[self._first.item(street) : self._first.item(street + 1)].tolist()
        return [(other, flipped(other) != flipped(edge)) for other in edges]

    def streets(self) -> tuple[Ints, Ints, Flags]:
        """Each street's first edge; each edge's street; and whether it runs against that first edge."""
        edges = self._order[self._first[:-1]]
        return edges, self._street, self._is_flipped != self._is_flipped[edges][self._street]

    def nearest(self, xy: Floats, roles: Sequence[str]) -> Floats:
        """As `snap_points` gives it. A fraction is just 0 or 1 at a node.

        A point passes over streets on which it could not have its role, if another is nearly as close.
        """
        wanted, found = np.array([_WANTED.get(role, 0) for role in roles]), np.empty((len(xy), 4))
        points = self._where.embed(np.minimum(np.maximum(xy, -_FARTHEST), _FARTHEST))
        snap_points(self._tree, points, wanted, self._tolerances, np.empty(_DEEPEST, np.uint32), found)
        return found

    def all_alike(self, edges: Ints) -> tuple[Ints, Ints, Flags]:
        """`alike` for each in turn, after the position in `edges` that each answer belongs to."""
        streets = self._street[edges]
        counts = self._first[streets + 1] - self._first[streets]
        owners, others = np.arange(len(edges)).repeat(counts), self._order[ranges(self._first[streets], counts)[1]]
        return owners, others, self._is_flipped[others] != self._is_flipped[edges[owners]]


def _grouped(topology: Topology, lines: Lines) -> tuple[Ints, Ints, Flags]:
    """The edges by street; each one's street; and whether its shape runs against the street's."""
    tails, heads, first, last = topology.tails, topology.heads, lines.offsets[:-1], lines.offsets[1:] - 1
    points = lines.xy[:, 0] + 1j * lines.xy[:, 1]
    is_flipped = (tails > heads) | ((tails == heads) & (points[first + 1] > points[last - 1]))
    telling = (points[np.where(is_flipped, last - at, first + at)] for at in (1, (last - first) // 2))
    keys = [*telling, last - first, np.maximum(tails, heads), np.minimum(tails, heads)]
    order = np.lexsort(keys)
    is_new = np.logical_or.reduce([key[order[1:]] != key[order[:-1]] for key in keys])
    street = np.empty(len(order), np.int64)
    street[order] = np.r_[0, is_new.cumsum()]
    return order, street, is_flipped


def _edge_flags(topology: Topology, attrs: Mapping[str, Array]) -> Array:
    arcs, flags = topology.forward, np.full(len(topology.tails), IS_ORDINARY, np.uint8)
    for name, kinds in _WITHOUT_DOORS.items():
        for kind in kinds if name in attrs else ():
            flags[attrs[name].astype(object) == kind] = 0
    is_main, is_after, is_before = main_network(topology.vertex_count, arcs.tail, arcs.head)
    flags[arcs.edge[is_before[arcs.head]]] |= CAN_START
    flags[arcs.edge[is_after[arcs.tail]]] |= CAN_END
    flags[np.isin(topology.parts[topology.tails], topology.parts[topology.owner[is_main]])] |= IS_JOINED
    return flags


def _in_z_order(xy: Floats) -> Ints:
    cells = ((xy - xy.min(axis=0)) / (np.ptp(xy, axis=0).max() or 1) * 0xFFFF).astype(np.uint32)
    for shift, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        cells = (cells | cells << shift) & mask
    return np.argsort(2 * cells[:, 0] + cells[:, 1], kind="stable")


def _boxes(ends: Floats) -> Floats:
    firsts = np.arange(0, len(ends), LEAF)
    width = 1 << (len(firsts) - 1).bit_length()
    low, high = np.full((2 * width, 3), np.inf), np.full((2 * width, 3), -np.inf)
    for corners, outer in ((low, np.minimum), (high, np.maximum)):
        corners[width : width + len(firsts)] = outer.reduceat(outer(ends[:, :3], ends[:, 3:]), firsts)
        for level in reversed(range(width.bit_length() - 1)):
            below = corners[2 << level : 4 << level]
            corners[1 << level : 2 << level] = outer(below[::2], below[1::2])
    return np.hstack([low, high])
