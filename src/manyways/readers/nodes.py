"""What the readers of graphs share: counted nodes, files of coordinates, costs in steps, and the bends of lines."""

from pathlib import Path
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.geo.shapes import Lines
from manyways.readers.files import FilePath, as_path, file_error, find_beside
from manyways.readers.rows import Rows
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.labels import Labels

_MOST_ISOLATED = 1_000_000


def numbered_nodes(edges: Rows, count: int) -> Ints:
    """The ids from 1 to `count`, which must include the ends of the edges, in their first two columns."""
    if count > 2 * len(edges.numbers) + _MOST_ISOLATED:
        raise file_error(
            edges.path, f"The header declares {count:,} nodes, far more than {len(edges.numbers):,} edges can join."
        )
    for column in 0, 1:
        ids = edges.numbers[:, column]
        edges.require((ids >= 1) & (ids <= count), column, f"There is no node {{}}: the header declares 1 to {count}.")
    return np.arange(1, count + 1)


def find_coords(path: Path, given: FilePath | None, geographic: bool | None, *usual_names: str) -> Path | None:
    found = find_beside(path, *usual_names) if given is None else as_path("coords", given)
    if found is None and geographic is not None:
        raise file_error(path, "geographic= needs coordinates, but none lie beside this file. Name them with coords=.")
    return found


def positions_of(nodes: Ints, rows: Rows) -> Floats:
    """The `(x, y)` of each node, from rows of id, x and y in any order."""
    places = Labels(nodes).find_all(rows.node_ids(0))
    rows.require(places >= 0, 0, "The graph has no node {}. Are these the coordinates of another?")
    for column in 1, 2:
        rows.require(np.isfinite(rows.numbers[:, column]), column, "The coordinate {} is not finite.")
    counts = np.bincount(places, minlength=len(nodes))
    rows.require(counts[places] == 1, 0, "Node {} is listed again further down.")
    if not counts.all():
        raise file_error(rows.path, f"Node {nodes[counts.argmin()]} is missing. Is the file cut short?")
    xy = np.empty((len(nodes), 2))
    xy[places] = rows.numbers[:, 1:3]
    return xy


def in_steps(graph: Graph) -> Graph:
    """Each edge costs 1, unless it is closed."""
    return graph.with_costs(np.where(graph.costs < np.inf, 1, np.inf)).described(unit="steps")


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
