"""Which lines and which cells lie under some polygons, all in one system of coordinates."""

import numpy as np
import shapely
from rasterio.features import rasterize

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.geo.areas import polygons_within
from manyways.geo.georeference import Georeference
from manyways.geo.shapes import Lines
from manyways.process.forks import delaying_forks

_SLIGHT = 1e-6  # of a cell: an outline that keeps this close to a cell's side does not enter it
_SQUARES = 256  # a side, of the coarse grid that settles most lines


def lines_touched(polygons: Array, lines: Lines) -> Flags:
    """Whether each line has any point in or on a polygon."""
    touched, firsts = np.zeros(len(lines.offsets) - 1, np.bool_), lines.offsets[:-1]
    if not (len(polygons) and len(touched)):
        return touched
    doubtful = np.flatnonzero(_may_touch(polygons, lines, touched))
    own = Lines.slices(lines.xy, firsts[doubtful], lines.offsets[doubtful + 1])
    shapes = shapely.linestrings(own.xy, indices=np.arange(len(doubtful)).repeat(np.diff(own.offsets)))
    touched[doubtful[shapely.STRtree(shapes).query(polygons, predicate="intersects")[1]]] = True
    return touched


@delaying_forks()
def cells_covered(polygons: Array, where: Georeference, *, partly: bool = True) -> Flags:
    """A mask of the cells that have any part inside a polygon; without `partly`, their centre.

    With `partly`, no step between two other cells meets a polygon, however thin.
    """
    inside, outline = _inside_and_outline(polygons, where, partly)
    inside[tuple(outline.T)] = True
    return inside


def _inside_and_outline(polygons: Array, where: Georeference, with_outline: bool) -> tuple[Flags, Ints]:
    # Here x counts columns and y rows, from the grid's corner.
    polygons = shapely.transform(polygons, lambda xy: where.cells_of(xy)[:, ::-1] + 0.5)
    polygons = polygons_within(polygons, np.array([(0, 0), where.shape[::-1]], np.float64))
    inside = np.zeros(where.shape, np.uint8)
    if len(polygons):
        rasterize(polygons, out=inside)
    # Not by GDAL's all_touched, which passes over a thin polygon that lies close along the cells' sides.
    points = _along_outlines(polygons) if with_outline else np.empty((0, 2))
    points = points[np.all(np.abs(points - np.rint(points)) > _SLIGHT, axis=1)]
    return inside.view(np.bool_), points[:, ::-1].astype(np.int64)


def _along_outlines(polygons: Array) -> Floats:
    """A point in each unit square that an outline passes through."""
    xy, ring = shapely.get_coordinates(shapely.segmentize(shapely.get_rings(polygons), 0.99), return_index=True)
    is_side = ring[1:] == ring[:-1]
    starts, ends = xy[:-1][is_side], xy[1:][is_side]
    runs = ends - starts
    # A side that short crosses at most one line of the grid each way.
    crossings = ((np.floor(np.maximum(starts, ends)) - starts) / np.where(runs == 0, 1, runs)).clip(0, 1)
    first, second = crossings.min(axis=1, keepdims=True), crossings.max(axis=1, keepdims=True)
    return np.concatenate([starts + runs * share / 2 for share in (first, first + second, second + 1)])


def _may_touch(polygons: Array, lines: Lines, touched: Flags) -> Flags:
    """The lines that need an exact test. Those that a coarse grid shows to be well inside go into `touched`."""
    firsts = lines.offsets[:-1]
    low, high = (
        np.column_stack([end.reduceat(axis, firsts) for axis in lines.xy.T]) for end in (np.minimum, np.maximum)
    )
    corner = np.array([axis.min() for axis in low.T])
    side = max(axis.max() - least for axis, least in zip(high.T, corner, strict=True)) / (_SQUARES - 4) or 1.0
    corner -= 2 * side
    squares = Georeference((_SQUARES, _SQUARES), 1, (side, 0, corner[0], 0, side, corner[1]), None)
    inside, outline = _inside_and_outline(polygons, squares, True)
    crossed = np.zeros_like(inside)
    crossed[tuple(outline.T)] = True
    (left, top), (right, bottom) = (
        ((xy - corner) / side + margin).astype(np.int64).T for xy, margin in ((low, -0.01), (high, 1.01))
    )

    def count(mask: Flags) -> Ints:
        """Of its squares under each line's box."""
        sums = np.pad(mask.cumsum(axis=0).cumsum(axis=1), (1, 0))
        return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])

    touched[:] = count(crossed | ~inside) == 0
    return (count(crossed | inside) > 0) & ~touched
