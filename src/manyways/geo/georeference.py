"""Where a grid's cells are, and how far apart they lie on the ground."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from manyways.core.arrays import Array, Floats, Ints, frozen
from manyways.core.checks import as_floats
from manyways.core.errors import InputError, needing_extras
from manyways.geo.projection import as_crs
from manyways.process.forks import delaying_forks

Transform: TypeAlias = tuple[float, float, float, float, float, float]

KINDS_OF_STEP = np.array([(0, 1), (1, 0), (1, 1), (1, 2), (2, 1)])  # across, down, diagonal, and the knight's two
_KIND = np.array([(0, 0, 0), (1, 2, 3), (1, 4, 2)])
_SLIGHT = 1e-6  # what rounding in a file's header can add
_WORST_DISTORTION = 0.05
_SAMPLES, _PROBE_METRES = 17, 100  # scale is measured at so many points a side, over this distance
_REPROJECT = "Reproject it first, as with gdalwarp."


class Georeference:
    """Cells are `(row, col)` rows, whole numbers at their centres. On the Earth, lengths are in metres.

    Attributes:
        axes: How `(x, y)` changes from one row to the next, and from one column to the next.
        lengths: Of each of `KINDS_OF_STEP`: from each row, or in one row if all are alike.
        turn: Where x is longitude, a full turn of it; else `None`.
    """

    def __init__(self, shape: tuple[int, ...], cell_size: Any, transform: Any, crs: Any) -> None:
        height, width = _as_cell_size(cell_size)
        self.shape = shape
        self.transform = None if transform is None else _as_transform(transform)
        self.crs = None if crs is None else as_crs(crs)
        self.turn: float | None = None
        self._by_row = False
        if self.transform is None:
            if crs is not None:
                raise InputError("A grid with a crs also needs a transform, to say where its cells are.")
            self.axes, self._first = np.array([(0, height), (width, 0)]), np.zeros(2)
        else:
            if (height, width) != (1, 1):
                raise InputError("Give cell_size or transform, not both: a transform holds the size of a cell.")
            a, b, c, d, e, f = self.transform
            self.axes = np.array([(b, e), (a, d)])
            self._first = self.axes.sum(axis=0) / 2 + (c, f)
            height, width = math.hypot(b, e), math.hypot(a, d)
        lengths = np.array([[math.hypot(rows * height, cols * width) for rows, cols in KINDS_OF_STEP.tolist()]])
        self.lengths = frozen(lengths if self.crs is None else self._on_the_earth(lengths))

    @property
    def is_rotated(self) -> bool:
        return bool(np.abs(self.axes.diagonal()).max() > _SLIGHT * np.abs(self.axes).max())

    @property
    def cell_size(self) -> tuple[float, float]:
        """`(height, width)` in the middle row."""
        width, height = self.lengths[len(self.lengths) // 2, :2].tolist()
        return height, width

    def xy_of(self, cells: Array) -> Floats:
        return np.asarray(cells[..., :1] * self.axes[0] + cells[..., 1:] * self.axes[1] + self._first)

    def cells_of(self, xy: Floats) -> Floats:
        """The inverse of `xy_of`, with fractions."""
        return np.asarray((xy - self._first) @ np.linalg.inv(self.axes))

    def bounds(self, first: Any = (0, 0), last: Any = None) -> Floats:
        """The least and the greatest `(x, y)` of a block of cells, edges included; by default of all."""
        (top, left), (bottom, right) = np.subtract(first, 0.5), np.add(self.last if last is None else last, 0.5)
        corners = self.xy_of(np.array([(top, left), (top, right), (bottom, left), (bottom, right)]))
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @property
    def last(self) -> Ints:
        return np.array([self.shape[0] - 1, self.shape[1] - 1])

    def sides_at(self, rows: Any) -> Floats:
        """The `(height, width)` of the cells in some rows."""
        return np.asarray(self.lengths[np.clip(np.rint(rows), 0, len(self.lengths) - 1).astype(np.intp), 1::-1])

    def distance(self, one: Array, other: Array) -> float:
        """Between two cells, which may have fractions."""
        if self._by_row:
            return float(self._geodesics(one[None], other[None])[0])
        return math.hypot(*((one - other) * self.cell_size))

    @delaying_forks()
    def _on_the_earth(self, flat_lengths: Floats) -> Floats:
        with needing_extras("A grid with a coordinate reference system"):
            import pyproj
        system = pyproj.CRS(self.crs)
        unit = system.axis_info[0].unit_conversion_factor if system.axis_info else 1.0  # in metres or radians
        if not (system.is_geographic or system.is_projected):  # a site's own plan
            return np.asarray(flat_lengths * unit)
        self._ellipsoid: Any = system.get_geod()
        self._projection: Any = None
        if system.is_geographic:
            self.turn = round(math.tau / unit, 6)
        else:
            try:
                self._projection = pyproj.Proj(system)
            except pyproj.exceptions.ProjError:
                raise InputError(f"The projection of {system.name} is not one that PROJ knows. {_REPROJECT}") from None
        self._by_row = self._projection is None or _is_cylindrical(self._projection)
        if self._by_row:
            return self._lengths_by_row(system.name)
        distortion = self._distortion(flat_lengths[0, :2] * unit)
        if np.isnan(distortion):
            raise InputError(f"The grid's coordinates are off the Earth in {system.name}. Check the crs.")
        if distortion > _WORST_DISTORTION:
            raise InputError(
                f"Lengths in {system.name} differ from those on the ground by up to {distortion:.1%} on this grid, "
                f"and the limit is {_WORST_DISTORTION:.0%}. Reproject it to a local system, or to degrees, which are "
                "measured on the ground: gdalwarp -t_srs EPSG:4326 in.tif out.tif"
            )
        return np.asarray(flat_lengths * unit)

    def _distortion(self, sides: Floats) -> float:
        """The greatest error of scale, in any direction, at points all over the grid; NaN if none is on the Earth."""
        cells = np.stack(np.meshgrid(*np.linspace(0, self.last, _SAMPLES).T), axis=-1).reshape(-1, 2)
        steps = KINDS_OF_STEP[:3] * _PROBE_METRES / sides[::-1]
        across, down, diagonal = ((self._geodesics(cells, cells + step) / _PROBE_METRES) ** 2 for step in steps)
        # The squared axes of Tissot's indicatrix are the eigenvalues of the metric that these three lengths give.
        mean, spread = (across + down) / 2, np.hypot(across - down, diagonal - across - down) / 2
        scales = np.maximum([mean - spread, mean + spread], _SLIGHT) ** -0.5
        return float(np.fmax.reduce(np.abs(scales - 1), axis=None))

    def _lengths_by_row(self, name: str) -> Floats:
        if self.is_rotated:
            raise InputError(f"The rows of a grid in {name} must run east and west, but this is rotated. {_REPROJECT}")
        cells = np.column_stack([np.arange(self.shape[0]), np.full(self.shape[0], self.last[1] / 2)])
        if not np.all(np.abs(self._degrees(cells)[1]) <= 90 + _SLIGHT):
            low, high = self.bounds()[:, 1]
            raise InputError(f"y runs from {low:.8g} to {high:.8g}, which in {name} is off the Earth. Check the crs.")
        lengths = np.column_stack([self._geodesics(cells, cells + step) for step in KINDS_OF_STEP])
        lengths[-1, 1:] = lengths[-min(2, len(lengths)), 1:]  # no step leads down from the last row
        lengths[-2:, 4] = lengths[-min(3, len(lengths)), 4]
        return lengths

    def _degrees(self, cells: Array) -> Floats:
        """Longitudes, and latitudes."""
        x, y = self.xy_of(cells).T
        if self.turn is not None:
            return np.asarray(np.array([x, y]) * (360 / self.turn))
        with delaying_forks():
            return np.array(self._projection(x.tolist(), y.tolist(), inverse=True))

    def _geodesics(self, ones: Array, others: Array) -> Floats:
        ends = np.vstack([self._degrees(ones), self._degrees(others)])
        ends[1::2] = ends[1::2].clip(-90, 90)
        return np.array(self._ellipsoid.inv(*ends.tolist())[2])


def kinds_of(steps: Ints) -> Ints:
    """For rows of `(rows, columns)`, the position of each in `KINDS_OF_STEP`, whichever way it runs."""
    rows, columns = np.minimum(np.abs(steps), 2).T
    return np.asarray(_KIND[rows, columns])


def _is_cylindrical(projection: Any) -> bool:
    """Whether meridians and parallels are straight, as in Web Mercator, so that scale depends on the row alone."""
    x, y = projection([10, 10, 20], [10, 40, 10])
    return bool(abs(x[0] - x[1]) < _SLIGHT and abs(y[0] - y[2]) < _SLIGHT)


def _as_cell_size(cell_size: Any) -> tuple[float, float]:
    sides = as_floats("cell_size", cell_size)
    if sides.shape not in ((), (2,)) or not np.all((sides > 0) & (sides < np.inf)):
        raise InputError(f"cell_size must be a positive number or (height, width), not {cell_size!r}.")
    return float(sides.flat[0]), float(sides.flat[-1])


def _as_transform(given: Any) -> Transform:
    numbers = as_floats("transform", list(given) if isinstance(given, Iterable) else given).ravel()
    if len(numbers) < 6 or numbers[6:].tolist() not in ([], [0, 0, 1]) or not np.isfinite(numbers).all():
        raise InputError(f"transform must be an Affine, or its six finite numbers (a, b, c, d, e, f), not {given!r}.")
    a, b, c, d, e, f = numbers[:6].tolist()
    area = math.hypot(a, d) * math.hypot(b, e)
    if not 0 < area < math.inf or abs(a * b + d * e) > 100 * _SLIGHT * area:
        raise InputError(
            f"The cells of the transform {a, b, c, d, e, f} are not rectangles. It is read in rasterio's order, "
            f"x = a*col + b*row + c and y = d*col + e*row + f. If the grid really is sheared: {_REPROJECT}"
        )
    return a, b, c, d, e, f
