"""From the lines that a file draws to what a graph keeps: its nodes' positions and its edges' bends."""

from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.geo.shapes import Lines
from manyways.spaces.graph.labels import Labels


def lines_of(geometries: Any) -> Lines:
    import shapely

    return Lines(np.r_[0, shapely.get_num_coordinates(geometries).cumsum()], shapely.get_coordinates(geometries))


def bends_of(lines: Lines, starts: Floats, ends: Floats, *, drop_ends: bool = False) -> Lines:
    """Edges' whole lines, which may be empty or run either way, as the points from each start to its end.

    A line's first and last point are dropped where they are its nodes, or always with `drop_ends`.
    """
    begins, stops = lines.offsets[:-1], lines.offsets[1:]
    if not len(lines.xy):
        return lines

    def gap(points: Ints, nodes: Floats) -> Any:
        return np.hypot(*(lines.xy.take(points, axis=0, mode="clip") - nodes).T)

    along, against = (gap(begins, starts), gap(stops - 1, ends)), (gap(begins, ends), gap(stops - 1, starts))
    backward = sum(against) < sum(along)
    first_is_node, last_is_node = (np.where(backward, against, along) == 0) | drop_ends
    return Lines.slices(lines.xy, begins + first_is_node, stops - last_is_node, backward)


def first_vertices(tails: Array, heads: Array, first: Ints, last: Ints) -> tuple[Labels, Ints]:
    """The nodes of lines that run from the vertex `first` to the vertex `last`, and the first vertex at each."""
    nodes = Labels.found_in(tails, heads)
    vertices = np.full(len(nodes), last[-1])
    np.minimum.at(vertices, nodes.find_all(tails), first)
    np.minimum.at(vertices, nodes.find_all(heads), last)
    return nodes, vertices
