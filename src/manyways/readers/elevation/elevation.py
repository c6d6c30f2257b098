"""`read(..., elevation=)`: a graph with heights along its edges, and with what follows from them."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ints, offsets_of, ranges
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates, wrapped
from manyways.geo.headings import angles_between
from manyways.geo.shapes import Lines
from manyways.readers.elevation.paces import cycling, walking
from manyways.readers.elevation.smoothing import Segments, grounded, smoothed
from manyways.readers.elevation.terrain import ground_at, opened_tiles
from manyways.readers.files import as_path
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.streets.heights import HeightProfile, along_lines
from manyways.spaces.graph.streets.tags import PATHS, has_tag, is_tagged

_SPACING = 10.0, 30.0  # metres between heights: half a cell, within these
_LEAST_LENGTH = 0.5  # metres
_TOLERANCE = 0.5  # metres, by which a shape's own points may miss the heights between them
_OTHER_SLOPE = 0.1
_USUAL_SLOPES = {
    0.03: ("motorway", "trunk", "primary"),
    0.05: ("motorway_link", "trunk_link", "primary_link", "secondary", "secondary_link", "tertiary", "tertiary_link"),
    0.15: ("track",),
    0.3: tuple(PATHS - {"cycleway"}),
}
_STRAIGHT_ON = 60.0  # degrees


def with_elevation(graph: Graph, rasters: Any, profile: str | None) -> Graph:
    """`profile` says whose times the attribute `time` holds."""
    is_one = isinstance(rasters, str | bytes | PathLike) or not isinstance(rasters, Iterable)
    paths = [as_path("elevation", path) for path in ([rasters] if is_one else rasters)]
    if not paths:
        raise InputError("elevation= needs at least one raster, but the list is empty.")
    if (crs := graph.crs) is None or graph.coords is None or not len(graph.costs):
        raise InputError("elevation= needs edges that are placed on the Earth. Give the map coordinates, and crs=.")
    graph = graph if graph.directed else _both_ways(graph)
    streets = _Streets(graph)
    with closing(opened_tiles(paths, crs, streets.lines.xy[:1])) as tiles:
        first = next(tiles)
        streets.divide(float(np.clip(first.cell / 2, *_SPACING)))
        is_grounded = grounded(streets.segments, len(streets.xy))
        ground = ground_at(chain([first], tiles), streets.xy[is_grounded], crs)
    if (is_missing := np.isnan(ground.heights)).any():
        raise _not_covered(paths, graph.to_lonlat(streets.xy[is_grounded][is_missing]), is_missing.mean())
    heights = smoothed(streets.segments, streets.onward(), is_grounded, ground)
    return _timed(_with_heights(graph, streets, heights), streets, heights, profile)


class _Streets:
    """Edges with one shape, either way round, are one street and get the same heights.

    Once divided, each has evenly spaced `points`: its two nodes, and between them points of its own.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.edges, self.of_edge, self.is_backward = graph.street_index.streets()
        self.lines = graph.lines(self.edges)
        lonlat = graph.to_lonlat(self.lines.xy)
        travelled = Lines(self.lines.offsets, lonlat).travelled(Coordinates(lonlat, geographic=True))
        self.lengths = np.maximum(travelled[self.lines.offsets[1:] - 1], _LEAST_LENGTH)
        self.line_places = along_lines(self.lines.offsets, travelled)
        self.is_ferry = has_tag(graph, "highway", ["ferry"], self.edges) | has_tag(
            graph, "route", ["ferry"], self.edges
        )

    def divide(self, spacing: float) -> None:
        graph, edges, nodes = self.graph, self.edges, self.graph.shape[0]
        is_span = self.is_ferry | is_tagged(graph, "tunnel", edges) | is_tagged(graph, "bridge", edges)
        self.counts = np.where(is_span, 1, np.ceil(self.lengths / spacing)).astype(np.int64)  # of segments
        self.offsets, steps = ranges(np.zeros(len(edges), np.int64), self.counts + 1)
        self.places = along_lines(self.offsets, steps)
        firsts, lasts = self.offsets[:-1], self.offsets[1:] - 1
        self.points = nodes + np.arange(len(steps)) - 1 - 2 * np.arange(len(edges)).repeat(self.counts + 1)
        self.points[firsts], self.points[lasts] = (ends[edges] for ends in graph.edge_ends)
        self.xy = np.vstack(
            [graph.xy_at(np.arange(nodes, dtype=np.uint32)), self._xy_at(self.places[self.points >= nodes])]
        )
        self.usual_slopes = np.where(self.is_ferry, np.inf, _OTHER_SLOPE)
        for slope, kinds in _USUAL_SLOPES.items():
            self.usual_slopes[has_tag(graph, "highway", kinds, edges)] = slope
        own: list[Array] = [of.repeat(self.counts) for of in (self.lengths / self.counts, self.usual_slopes, is_span)]
        self.segments = Segments(np.delete(self.points, lasts), np.delete(self.points, firsts), *own)

    def _xy_at(self, places: Floats) -> Floats:
        x, y = self.lines.xy.T
        x = np.unwrap(x, period=360) if self.graph.geographic else x
        return np.column_stack([np.interp(places, self.line_places, values) for values in (x, y)])

    def onward(self) -> tuple[Ints, Ints, Floats]:
        """As `smoothed` takes it. At a junction, two streets pair up if each is the other's likeliest way on."""
        offsets, count = offsets_of(self.counts), len(self.edges)
        inner = np.delete(np.arange(offsets[-1]), offsets[1:] - 1)
        nodes = self.points[np.r_[self.offsets[:-1], self.offsets[1:] - 1]]  # all the tails, then the heads
        leaving, arriving = self.graph.edge_directions(self.edges)
        outward, kinds = np.r_[leaving, -arriving], np.log(np.tile(np.minimum(self.usual_slopes, 1), 2))
        degrees = np.bincount(nodes)
        one = np.arange(2 * count).repeat(degrees[nodes])
        other = nodes.argsort()[ranges(offsets_of(degrees)[nodes], degrees[nodes])[1]]
        angles = np.abs(angles_between(-outward[one], outward[other]))
        misfit = np.where(one == other, np.inf, angles + 180 * np.abs(kinds[one] - kinds[other]))
        best = np.lexsort((misfit, one))[offsets_of(degrees[nodes])[:-1]]
        mate, ends = other[best], np.arange(2 * count)
        ends = ends[(mate[mate] == ends) & (ends < mate) & ((angles[best] < _STRAIGHT_ON) | (degrees[nodes] == 2))]
        segments, signs = np.r_[offsets[:-1], offsets[1:] - 1], np.where((ends < count) == (mate[ends] < count), -1, 1)
        return np.r_[inner, segments[ends]], np.r_[inner + 1, segments[mate[ends]]], np.r_[np.ones(len(inner)), signs]

    def shapes(self, heights: Floats) -> tuple[Lines, Floats, Floats]:
        """Their lines, with more points where a straight piece would miss a rise or a dip; its places; its heights."""
        own, at_points = self.line_places, heights[self.points]
        misses = np.interp(self.places, own, np.interp(own, self.places, at_points)) - at_points
        pieces = own.searchsorted(self.places)
        is_added = np.isin(pieces, pieces[np.abs(misses) > _TOLERANCE]) & (self.points >= self.graph.shape[0])
        added, before = self.places[is_added], pieces[is_added]
        xy = self._xy_at(added)
        if self.graph.geographic:
            xy[:, 0] = wrapped(xy[:, 0], self.lines.xy[before, 0] - 180)
        places = np.insert(own, before, added)
        lines = Lines(
            self.lines.offsets + before.searchsorted(self.lines.offsets), np.insert(self.lines.xy, before, xy, 0)
        )
        return lines, places, np.interp(places, self.places, at_points)

    def by_edge(self, offsets: Ints) -> tuple[Ints, Ints]:
        """From lists by street to lists by edge: their offsets, and where each entry comes from."""
        return ranges(offsets[self.of_edge], np.diff(offsets)[self.of_edge], self.is_backward)

    def slopes(self, heights: Floats) -> tuple[Ints, Floats]:
        """Of each edge's segments, in its own direction. Nobody climbs on a ferry."""
        segments, (offsets, own) = self.segments, self.by_edge(offsets_of(self.counts))
        slopes = (heights[segments.heads] - heights[segments.tails]) / segments.lengths
        signs = np.where(self.is_backward, -1, 1) * ~self.is_ferry[self.of_edge]
        return offsets, slopes[own] * signs.repeat(np.diff(offsets))


def _with_heights(graph: Graph, streets: _Streets, heights: Floats) -> Graph:
    lines, places, along = streets.shapes(heights)
    offsets, own = streets.by_edge(lines.offsets)
    fractions, along, firsts = places[own] % 2, along[own], offsets[:-1]
    fractions = np.where(streets.is_backward.repeat(np.diff(offsets)), 1 - fractions, fractions)
    rises, runs = (np.diff(values, prepend=0) for values in (along, fractions))
    rises[firsts] = runs[firsts] = 0
    is_ashore, (segments, slopes) = ~streets.is_ferry[streets.of_edge], streets.slopes(heights)
    graph = graph.with_attrs(
        elevation=np.add.reduceat((along - rises / 2) * runs, firsts),
        climb=np.add.reduceat(np.maximum(rises, 0), firsts) * is_ashore,
        descent=np.add.reduceat(np.maximum(-rises, 0), firsts) * is_ashore,
        gradient=100 * np.maximum.reduceat(np.maximum(slopes, 0), segments[:-1]),
        steepness=100 * np.maximum.reduceat(np.abs(slopes), segments[:-1]),
    )
    at_nodes = np.full(graph.shape, np.nan)
    at_nodes[graph.edge_ends[0]], at_nodes[graph.edge_ends[1]] = along[firsts], along[offsets[1:] - 1]
    places = along_lines(offsets, fractions)
    profile = HeightProfile(places, along, at_nodes, graph.attrs["elevation"], graph.attrs["climb"])
    return graph.with_height_profile(profile, Lines.slices(lines.xy[own], firsts + 1, offsets[1:] - 1))


def _timed(graph: Graph, streets: _Streets, heights: Floats, profile: str | None) -> Graph:
    if profile not in ("walk", "run", "bike"):
        return graph
    (offsets, slopes), counts = streets.slopes(heights), streets.counts[streets.of_edge]
    level = (graph.attrs["time"] / streets.lengths[streets.of_edge]).repeat(counts)
    is_on_foot = (profile != "bike") | is_tagged(graph, "pushed", np.arange(len(counts)))
    paces = np.where(is_on_foot.repeat(counts), walking(level, slopes), cycling(level, slopes))
    ratios = np.divide(paces, level, out=np.ones(len(level)), where=level > 0)
    factors = np.add.reduceat(ratios, offsets[:-1]) / counts
    if graph.unit == "seconds":
        graph = graph.with_costs(graph.costs * factors).described(unit="seconds")
    return graph.with_attrs(time=graph.attrs["time"] * factors)


def _both_ways(graph: Graph) -> Graph:
    """An edge's climb depends on its direction. Edge i keeps its id, and its way back is i plus the number of edges."""
    (tails, heads), count, labels = graph.edge_ends, len(graph.costs), graph.labels
    offsets, xy = graph.lines(np.tile(np.arange(count), 2), np.arange(2 * count) >= count)
    directed = Graph(
        labels[np.r_[tails, heads]],
        labels[np.r_[heads, tails]],
        np.tile(graph.costs, 2),
        nodes=labels,
        coords=graph.coords,
        crs=graph.crs,
        attrs={name: np.tile(values, 2) for name, values in graph.attrs.items()},
        shapes=Lines.slices(xy, offsets[:-1] + 1, offsets[1:] - 1),
        zones=graph.zones,
        streets=graph.is_streets,
    )
    return directed.described(unit=graph.unit, left_out=graph.left_out).with_zone_nodes(graph.zone_nodes)


def _not_covered(paths: Sequence[Path], lonlat: Floats, share: float) -> InputError:
    (west, south), (east, north) = lonlat.min(axis=0), lonlat.max(axis=0)
    part = "any" if share == 1 else f"{100 * share:.2g}%" if share < 0.99 else "nearly all"
    return InputError(
        f"There are no heights in {paths[0] if len(paths) == 1 else f'the {len(paths)} rasters'} for {part} of the "
        f"map, from latitude {south:.4f} to {north:.4f} and longitude {west:.4f} to {east:.4f}. Give elevation= a list "
        "of tiles that cover it, or check the raster's reference system."
    )
