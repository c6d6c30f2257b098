"""Ways, cut into edges at their junctions."""

from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.geo.coordinates import Coordinates
from manyways.geo.shapes import Lines
from manyways.readers.osm.access import CLOSED, OPEN
from manyways.readers.osm.file import Streets

# A long street keeps a shape point as a node about this often, so that slopes and closures can differ along it.
NODE_SPACING = 100.0  # metres


class Edges(NamedTuple):
    """One entry for each direction that may be used, in the order of the ways and along each."""

    way: Ints  # a position in `Streets.ways`
    backward: Flags
    piece: Ints  # the same for both directions of a stretch of street
    tails: Ints  # positions in `Streets.node_ids`
    heads: Ints
    length: Floats
    shapes: Lines

    def of_ways(self, streets: Streets, field: str) -> Array:
        """A field of `Way`, by edge."""
        values = np.array([getattr(way, field) for way in streets.ways])
        by_edge: Array = values[self.way] if values.ndim == 1 else values[self.way, self.backward.astype(np.intp)]
        return by_edge

    @property
    def whole_length(self) -> Floats:
        """That of each edge's way."""
        return np.asarray(np.bincount(self.way, self.length / np.bincount(self.piece)[self.piece])[self.way])

    def arms(self, node_count: int) -> Ints:
        """For each node, how many streets meet there, whichever ways they run."""
        once = np.diff(self.piece, prepend=-1) > 0
        return np.bincount(np.r_[self.tails[once], self.heads[once]], minlength=node_count)


def cut_into_edges(streets: Streets) -> Edges:
    way, node = _way_points(streets)
    xy = streets.xy[node]
    # A gap in a clipped way stays a gap: nothing says where the street runs in between.
    joined = (way[1:] == way[:-1]) & ~np.isnan(xy[1:, 0] + xy[:-1, 0])
    globe = Coordinates(xy, geographic=True)
    steps = np.where(joined, globe.distance(globe.points[1:], globe.points[:-1]), 0)

    is_node = ((np.bincount(node) > 1) | (streets.access != OPEN) | streets.control.any(axis=1))[node]
    is_node |= np.isin(streets.node_ids[node], [via for turn in streets.restrictions for via in turn.via_nodes])
    is_node |= ~(np.r_[False, joined] & np.r_[joined, False])
    travelled = np.r_[0, steps.cumsum()]
    since_node = travelled - np.maximum.accumulate(np.where(is_node, travelled, 0))
    is_node[1:] |= np.diff(since_node // NODE_SPACING) > 0

    cuts = np.flatnonzero(is_node)
    is_street = joined[cuts[:-1]]
    starts, ends = cuts[:-1][is_street], cuts[1:][is_street]
    lengths = np.add.reduceat(steps, cuts[:-1])[is_street]
    piece, side = np.nonzero(np.array([each.access for each in streets.ways])[way[starts]] != CLOSED)
    backward = side == 1
    first, last = np.where(backward, ends[piece], starts[piece]), np.where(backward, starts[piece], ends[piece])
    bends = Lines.slices(xy, starts[piece] + 1, ends[piece], backward)
    return Edges(way[first], backward, piece, node[first], node[last], lengths[piece], bends)


def _way_points(streets: Streets) -> tuple[Array, Array]:
    """The way and the node of every point of every way, without immediate repeats."""
    way = np.arange(len(streets.ways)).repeat([len(each.refs) for each in streets.ways])
    node = streets.node_ids.searchsorted(np.frombuffer(b"".join(each.refs for each in streets.ways), np.int64))
    is_new = np.r_[True, (node[1:] != node[:-1]) | (way[1:] != way[:-1])]
    return way[is_new], node[is_new]
