"""What road files share: a declared count of numbered nodes, and a second file of their coordinates."""

from pathlib import Path

import numpy as np

from manyways.arrays import Floats, Ints
from manyways.formats.files import FilePath, as_path, file_error, find_beside
from manyways.formats.rows import Rows
from manyways.spaces.labels import Labels

_MOST_ISOLATED = 1_000_000
_REGION_DEGREES = 10.0
_FLAT_REACH = 10.0  # degrees from (0, 0), which is at sea; also covers UTM metres taken for millionths of a degree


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
    if found is None and geographic:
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


def could_be_degrees(xy: Floats) -> bool:
    """Whether points fit longitude and latitude, and their box keeps clear of (0, 0), as flat maps seldom do."""
    if not len(xy):
        return False
    low, high = np.array([(axis.min(), axis.max()) for axis in xy.T]).T
    fits = np.all((low >= (-180, -90)) & (high <= (180, 90)))
    return bool(fits and np.any((low > _FLAT_REACH) | (high < -_FLAT_REACH)))


def spans_a_region(xy: Floats) -> bool:
    """Whether coordinates that come with no other clue should be taken as degrees."""
    return could_be_degrees(xy) and bool(np.ptp(xy, axis=0).max() <= _REGION_DEGREES and np.any(xy != np.rint(xy)))
