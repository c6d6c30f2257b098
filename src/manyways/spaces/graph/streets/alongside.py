"""`Alongside`: how much of a route on a street map runs beside another, or beside itself."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Floats, Ints, offsets_of, ranges
from manyways.geo.coordinates import EARTH_RADIUS, Coordinates
from manyways.geo.projection import ground_scale
from manyways.geo.shapes import Lines
from manyways.spaces.graph.common_pieces import CommonPieces
from manyways.spaces.graph.streets.alongside_kernels import (
    Cells,
    Neighbors,
    Sampled,
    list_neighbors,
    own_shares,
    pair_shares,
)

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph
    from manyways.spaces.graph.walk import GraphWalk

# In metres.
RADIUS, MAX_RADIUS = 30.0, 1000.0  # the first spans a wide street, and no block
_APART = 60.0
_SPACING, _ROUNDING = 10.0, 0.01

_PARALLEL = math.cos(math.radians(35))
_SAME_WAY, _OPPOSITE_WAY, _EITHER_WAY = (_PARALLEL, -2.0), (2.0, -_PARALLEL), (_PARALLEL, -_PARALLEL)  # cosines
_MOST_SEGMENTS = 1 << 22  # beyond those that the shapes have already
_USUAL_NEIGHBORS = 12
_GRAIN = 2.0**-40  # shares that are multiples of it add up exactly, in any order


def checked_radius(graph: "Graph", radius: float | None) -> float:
    metre = _metre(graph)
    return RADIUS * metre if radius is None else checks.number("radius", radius, least=0, most=MAX_RADIUS * metre)


def _metre(graph: "Graph") -> float:
    """In the unit of a radius, which is the map's own if it is not placed on the Earth."""
    return 1.0 if graph.crs else graph.street_index.metre or 1.0


class Alongside:
    """The routes of each walk in turn, cut into segments of at most 10 m. A street that many take is cut once.

    A segment is alongside a route that passes square to its middle, within `radius`, and within 35° of parallel.
    """

    def __init__(self, walks: Sequence["GraphWalk"], radius: float | None = None) -> None:
        graph = walks[0].space.whole
        self._metre, self._pieces = _metre(graph), CommonPieces.of(walks)
        self._radius = max(checked_radius(graph, radius), _ROUNDING * self._metre)
        pieces, where = self._pieces, Coordinates(np.empty((0, 2)), graph.geographic)

        ways = 2 * pieces.taken + pieces.spread(np.concatenate([walk.are_backward for walk in walks]))
        is_taken = np.bincount(ways, minlength=2 * len(pieces.edges)) > 0
        piece, backward = np.divmod(np.flatnonzero(is_taken), 2)
        lines = graph.lines(pieces.edges[piece], backward == 1)
        begins, ends = pieces.begins[piece], pieces.ends[piece]
        if np.any(ends - begins < 1):
            lines = lines.parts(np.where(backward, 1 - ends, begins), np.where(backward, 1 - begins, ends), where)

        starts, goals = (
            np.concatenate([walk.space.xy_at(walk.nodes[walk.node_offsets[at] + shift]) for walk in walks])
            for at, shift in ((slice(-1), 0), (slice(1, None), -1))
        )
        self._chords = where.embed(goals) - where.embed(starts)
        scale = EARTH_RADIUS if graph.geographic else 1.0
        if graph.crs and not graph.geographic and len(starts):
            scale = ground_scale(graph.crs, *starts[0].tolist())
        points = Lines(lines.offsets, where.embed(lines.xy) * scale)
        first, self._middles, self._headings, sizes = _segments(points, _SPACING * self._metre)
        line_of = np.arange(len(piece), dtype=np.uint32).repeat(np.diff(first))
        shares = np.ceil(sizes / np.bincount(line_of, sizes)[line_of] / _GRAIN) * _GRAIN
        taken = (is_taken.cumsum() - 1).astype(np.uint32)[ways]
        self._routes = Sampled(pieces.offsets, taken, first, piece.astype(np.uint32), line_of, sizes, shares)
        self._cells = _hashed(self._middles, self._radius + sizes.max(initial=0))
        self._neighbors: dict[tuple[float, float], Neighbors] = {}

    def shares(self, pairs: Ints, weights: Floats) -> Floats:
        """For each pair of routes, the share of the first that lies on or alongside the second.

        What runs the opposite way, as on a switchback, does not count. But of two routes that head apart, or are
        round trips, one is also tried in reverse, so that the way back by a dual carriageway is alongside the way out.

        Args:
            pairs: Rows of two routes' numbers. It is quickest if those with the same second stand together.
            weights: What each step of the walks counts for, such as its cost or its length.
        """
        weights = self._pieces.divided(weights)
        shares = self._shares(pairs, weights, _SAME_WAY)
        are_opposed = np.einsum("ij,ij->i", self._chords[pairs[:, 0]], self._chords[pairs[:, 1]]) <= 0
        if are_opposed.any():
            reversed_shares = self._shares(pairs[are_opposed], weights, _OPPOSITE_WAY)
            shares[are_opposed] = np.maximum(shares[are_opposed], reversed_shares)
        return shares

    def own_shares(self) -> Floats:
        """For each route, the share of its length that lies alongside a far part of itself, in either direction.

        Far is more than 60 m along the route. Both passes count: out and back gives nearly 1.
        """
        count, shares = len(self._middles), np.empty(len(self._chords))
        scratch = np.zeros(count, np.uint32), np.empty((count, 2))
        own_shares(self._routes, self._near(_EITHER_WAY), float(_APART * self._metre), *scratch, shares)
        return shares

    def _shares(self, pairs: Ints, weights: Floats, cosines: tuple[float, float]) -> Floats:
        routes, shares = self._routes, np.empty(len(pairs))
        piece, line, segment = (np.zeros(len(by), np.uint32) for by in (self._pieces.edges, routes.piece, routes.sizes))
        pair_shares(routes, self._near(cosines), weights, pairs, (piece, line, segment), np.zeros(len(line)), shares)
        return shares

    def _near(self, cosines: tuple[float, float]) -> Neighbors:
        sizes = self._routes.sizes
        room = _USUAL_NEIGHBORS * len(sizes)
        while cosines not in self._neighbors:
            near = Neighbors(np.zeros(len(sizes) + 1, np.int64), np.empty(room, np.uint32))
            list_neighbors(self._middles, self._headings, sizes, self._cells, (self._radius, *cosines), near)
            if near.first[-1] <= room:
                self._neighbors[cosines] = near
            room = near.first.item(-1)
        return self._neighbors[cosines]


def _segments(lines: Lines, spacing: float) -> tuple[Ints, Floats, Floats, Floats]:
    """Where each line's segments begin; and their middles, headings and sizes."""
    runs = np.diff(lines.xy, axis=0, append=lines.xy[-1:])
    runs[lines.offsets[1:] - 1] = 0
    lengths = np.sqrt(np.einsum("ij,ij->i", runs, runs))
    counts = np.ceil(lengths / max(spacing, lengths.sum() / _MOST_SEGMENTS)).astype(np.int64)
    numbers, owner = ranges(np.zeros(len(counts), np.int64), counts)[1], np.arange(len(counts)).repeat(counts)
    runs, lengths = runs.take(owner, axis=0), lengths[owner]
    middles = lines.xy.take(owner, axis=0) + runs * ((numbers + 0.5) / counts[owner])[:, None]
    return offsets_of(counts)[lines.offsets], middles, runs / lengths[:, None], lengths / counts[owner]


def _hashed(points: Floats, side: float) -> Cells:
    """By the two axes along which they spread most."""
    axes = [axis - axis.min(initial=np.inf) for axis in points.T]
    _, columns, rows = ((axis / side).astype(np.int64) for axis in sorted(axes, key=lambda axis: axis.max(initial=0)))
    width = int(columns.max(initial=0)) + 3
    keys = rows * width + columns
    order = keys.argsort()
    return Cells(keys, order, keys[order], width)
