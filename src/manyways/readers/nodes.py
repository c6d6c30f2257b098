"""What road files share: a declared count of numbered nodes, a second file of their coordinates, and their unit."""

from pathlib import Path
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.geo.coordinates import Coordinates
from manyways.geo.projection import WGS84, as_crs, is_geographic
from manyways.readers.files import FilePath, as_path, blaming, file_error, find_beside
from manyways.readers.rows import Rows
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.labels import Labels

_MOST_ISOLATED = 1_000_000
_STREET_DEGREES = 0.05  # about 5 km: few street segments are longer, and few lines of a flat drawing shorter
_METRES_IN = (0.3048, 1.0, 1000.0, 1609.344)  # a foot, a metre, a kilometre and a mile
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


def asked_crs(path: Path, geographic: bool | None, crs: Any) -> str | None:
    """The option `crs`, with which `geographic` must agree."""
    if not isinstance(geographic, bool | np.bool_ | None):
        raise file_error(path, f"geographic must be True or False, not {geographic!r}.")
    if crs is None:
        return None
    with blaming(path):
        crs = as_crs(crs)
    if geographic is not None and geographic != is_geographic(crs):
        kind = "projected" if geographic else "in degrees"
        raise file_error(path, f"geographic={geographic} contradicts crs=, which is {kind}. Give only one of them.")
    return str(crs)


def overruled_crs(stated: str | None, geographic: bool | None) -> str | None:
    """The file's reference system, unless the option `geographic` says otherwise."""
    if geographic is None or geographic == bool(stated and is_geographic(stated)):
        return stated
    return WGS84 if geographic else None


def fits_degrees(xy: Floats) -> bool:
    return len(xy) > 0 and all(np.abs(axis).max() <= limit for axis, limit in zip(xy.T, (180, 90), strict=True))


def could_be_degrees(xy: Floats) -> bool:
    """Whether points fit longitude and latitude, and their box keeps clear of (0, 0), as flat maps seldom do."""
    return fits_degrees(xy) and _clearance(xy) > _FLAT_REACH


def judged_crs(path: Path, xy: Floats, starts: Floats, ends: Floats, lengths: list[Array]) -> str | None:
    """WGS 84 or `None`, for points `xy` in no stated system, which segments with these stated `lengths` join."""
    if not fits_degrees(xy) or np.array_equal(xy, np.rint(xy)):
        return None
    flat = np.hypot(*(ends - starts).T)
    apart = flat > 0
    globe = Coordinates(xy[:0], geographic=True)
    ground = globe.distance(globe.embed(starts), globe.embed(ends))

    def agree(distances: Floats) -> bool:
        ratios = [given[apart] / distances[apart] for given in lengths if given.dtype.kind in "iuf"]
        return any(len(known := ratio[ratio > 0]) and 0.8 <= np.median(known) <= 1.6 for ratio in ratios)

    if not apart.any():
        return None
    short = np.median(flat[apart]) <= _STREET_DEGREES
    # Long flat links can pass for kilometres or miles by chance, so lengths settle nothing near (0, 0).
    off_centre = could_be_degrees(xy) or (short and _clearance(xy) > np.ptp(xy, axis=0).max())
    worldwide = xy[:, 0].min() < -100 and xy[:, 0].max() > 100
    if not off_centre and not worldwide:
        return None
    if (short and could_be_degrees(xy)) or any(agree(ground / unit) for unit in _METRES_IN):
        return WGS84
    if agree(flat):
        return None
    raise file_error(
        path,
        f"Coordinates such as {tuple(xy[0].tolist())} could be longitude and latitude, or flat, and the file names "
        "no reference system. Say which with geographic=True or geographic=False, or name the system with crs=.",
    )


def _clearance(xy: Floats) -> float:
    """How far the points' box keeps from (0, 0), on the axis where that is most."""
    return float(max(max(axis.min(), -axis.max()) for axis in xy.T))


def in_steps(graph: Graph) -> Graph:
    """Each edge costs 1, unless it is closed."""
    return graph.with_costs(np.where(graph.costs < np.inf, 1, np.inf)).described(unit="steps")
