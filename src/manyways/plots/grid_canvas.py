"""How a grid is drawn: as images, cropped to the view and no finer than a page can show."""

import math
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.transforms import Affine2D

from manyways.core.arrays import Array, Floats
from manyways.plots import style
from manyways.plots.canvas import ARROW_SPACING, MAP_LAYER, MARK_LAYER, VALUE_LAYER, Canvas, View
from manyways.plots.relief import shade_of
from manyways.plots.scales import is_diverging
from manyways.plots.stops import areas_of
from manyways.results.flow_field import FlowField
from manyways.results.route import Route
from manyways.spaces.grid.grid import Grid
from manyways.spaces.space import Space

MAX_PIXELS = 1400  # along an image's longer side
_LEAST_CELLS_IN_VIEW = 48
_THINNEST_HEAT = 1.0  # points, so at least a pixel at 72 dots an inch
_LEAST_RULED_CELL = 9  # points
_LEAST_TYPE = 5.5  # points
_SHADE_ON_VALUES = 0.6
_ROUNDING = 1e-6  # cells


class GridCanvas(Canvas):
    heat_hides_routes = True

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._where = where = grid.georeference
        sides = np.hypot(*where.axes.T)
        height, width = grid.cell_size / sides if where.turn else (1.0, 1.0)  # a degree each way, on the ground
        self._aspect = float(height / width)
        self._cell = sides[::-1] * (1, self._aspect)  # (width, height) as drawn, in units of x
        self._numbered = False

    def web_map(self, figure: Any, view: View) -> Any:
        from manyways.plots.web.maps import GridMap

        return GridMap(figure, self._grid)

    def xy(self, indices: Array, space: Space | None = None) -> Floats:
        return self._grid.xy_at(indices)

    def whole(self) -> View:
        return self._view_between((0, 0), self._where.last)

    def around(self, extent: Array) -> View:
        rows, cols = np.divmod(extent, self._grid.shape[1])
        first, last = (rows.min(), cols.min()), (rows.max(), cols.max())
        return self._view_between(first, last).with_context(self.whole(), _LEAST_CELLS_IN_VIEW * self._cell.min())

    def extent(self, indices: Array, space: Space) -> Array:
        return indices

    def extent_of_route(self, route: Route) -> Array:
        return np.concatenate([route.indices, *areas_of(route)])

    def outline(self, indices: Array, space: Space) -> Floats:
        """The sides between its cells and others."""
        cells = self._grid.places_at(indices)
        corner = cells.min(axis=0) - 1
        inside = np.zeros(cells.max(axis=0) - corner + 2, np.bool_)
        inside[tuple((cells - corner).T)] = True
        ends = np.array([[(0.5, -0.5), (0.5, 0.5), (np.nan, np.nan)], [(-0.5, 0.5), (0.5, 0.5), (np.nan, np.nan)]])
        sides = [np.argwhere(np.diff(inside, axis=axis))[:, None] + corner + ends[axis] for axis in (0, 1)]
        return self._where.xy_of(np.concatenate(sides).reshape(-1, 2))

    def extent_of_heat(self, heat: Array, space: Space) -> Array:
        """Two opposite corners."""
        rows, cols = (np.flatnonzero(heat.reshape(self._grid.shape).any(axis=axis)) for axis in (1, 0))
        return np.ravel_multi_index((rows[[0, -1]], cols[[0, -1]]), self._grid.shape) if len(rows) else rows

    def open(self, ax: Axes, view: View) -> None:
        super().open(ax, view)
        if self._grid.transform is None:  # y counts rows, and the first is the top one
            ax.invert_yaxis()
        corners = self._where.cells_of(np.array(list(product(*zip(view.low, view.high, strict=True))))) + 0.5
        top, left = np.clip(np.floor(corners.min(axis=0) + _ROUNDING), 0, self._grid.shape).astype(int)
        bottom, right = np.clip(np.ceil(corners.max(axis=0) - _ROUNDING), 0, self._grid.shape).astype(int)
        self._window = np.s_[top:bottom, left:right]
        self._corner = np.array([top, left]) - 0.5
        self._block = math.ceil(max(bottom - top, right - left) / MAX_PIXELS)  # cells along a pixel's side

    def draw_map(self) -> None:
        self._draw_ground(style.FAINT_WALL, style.EXPENSIVE_GROUND)

    def draw_heat(self, heat: Floats, scale: ScalarMappable) -> None:
        def strongest(values: Floats) -> Array:
            shares = pooled(np.maximum, values, self._block)
            for axis, side in enumerate(self._cell[::-1] * self._block * self.points_per_unit):
                shares = _widened(shares, math.ceil(_THINNEST_HEAT / side), axis)
            return shares

        shares = strongest(heat[self._window])
        if is_diverging(scale):
            shares = stronger(shares, -strongest(-heat[self._window]))
        self._show(np.ma.masked_equal(shares, 0), VALUE_LAYER, cmap=scale.cmap, norm=scale.norm)

    def draw_values(self, values: Array, scale: ScalarMappable) -> None:
        least = pooled(np.fmin, values[self._window], self._block)
        self._show(np.ma.masked_invalid(least), VALUE_LAYER, cmap=scale.cmap, norm=scale.norm)
        if (shade := shade_of(self._grid, self._window, self._block)) is not None:  # the values hide the ground
            veil = np.zeros((*shade.shape, 4), np.float32)
            veil[..., 3] = _SHADE_ON_VALUES * shade * np.isfinite(least)
            self._show(veil, VALUE_LAYER, "antialiased")

    def draw_field(self, values: Floats, scale: ScalarMappable, lacking: str) -> None:
        self._draw_ground(style.SOLID_WALL, style.PAPER)
        self.draw_values(values, scale)
        in_view = np.zeros(self._grid.shape, np.bool_)
        in_view[self._window] = True
        free = in_view & (self._grid.costs < np.inf)
        if self._cell_points >= 2 * _LEAST_TYPE:
            self._write_numbers(values, np.flatnonzero(free), scale)
        for label, cells, colour in (
            ("wall", in_view & ~free, style.SOLID_WALL),
            (lacking, free & ~np.isfinite(values), style.PAPER),
        ):
            if cells.any():
                self.add_key(label, linestyle="none", marker="s", markersize=8, color=colour, mec=style.SOLID_WALL)

    def draw_steps(self, flow: FlowField, scale: ScalarMappable) -> None:
        shape, strides = self._grid.shape, np.ceil(ARROW_SPACING / self.points_per_unit / self._cell[::-1]).astype(int)
        lines = (np.arange(min(stride, size) // 2, size, stride) for stride, size in zip(strides, shape, strict=True))
        cells = np.ravel_multi_index(np.ix_(*lines), shape).ravel()
        cells = cells[flow.steps.has_step[cells]]
        inks = list(map(style.ink_on, scale.to_rgba(flow.values.take(cells))))
        self._draw_step_arrows(flow, cells, are_alike=True, color=inks, pivot="middle")

    def draw_board(self) -> Floats:
        self._draw_ground(style.SOLID_WALL, style.EXPENSIVE_GROUND_IN_A_TRACE)
        self._numbered = self._cell_points >= 3 * _LEAST_TYPE
        return np.asarray(np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) @ self._where.axes / 2)

    @property
    def _cell_points(self) -> float:
        return float(self._cell.min() * self.points_per_unit)

    def _view_between(self, first: Any, last: Any) -> View:
        low, high = self._where.bounds(first, last)
        return View(low, high, self._aspect)

    @property
    def _mark_offset(self) -> Floats:
        return np.asarray(self._where.axes.sum(axis=0) * (-0.3 if self._numbered else 0))  # clear of the number

    def _draw_ground(self, wall_colour: str, expensive_colour: str) -> None:
        costs = self._grid.costs[self._window]
        ground = ground_of(self._grid, self._window, self._block, wall_colour, expensive_colour)
        ruled = self._cell_points >= _LEAST_RULED_CELL  # and so large that smoothing would blur a rotated cell
        self._show(ground, MAP_LAYER, "nearest" if ruled else "antialiased")
        if ruled:
            edges = self._where.xy_of(self._corner + np.moveaxis(np.indices([side + 1 for side in costs.shape]), 0, -1))
            for lines in (edges[[0, -1]].swapaxes(0, 1), edges[:, [0, -1]]):
                rules = LineCollection(
                    list(lines), color=style.INK, alpha=0.12, linewidth=0.5, zorder=VALUE_LAYER + 0.5
                )
                self.ax.add_collection(rules, autolim=False)

    def _write_numbers(self, values: Floats, cells: Array, scale: ScalarMappable) -> None:
        numbers = values.take(cells)
        texts = [style.short_number(number) for number in numbers]
        size = min(13, self._cell_points * min(0.42, 1.3 / max(map(len, texts), default=1)))
        self._numbered = size >= _LEAST_TYPE
        if self._numbered:
            for (x, y), number, text in zip(self.xy(cells), numbers, texts, strict=True):
                colour = style.ink_on(scale.to_rgba(number)) if math.isfinite(number) else style.INK
                label = self.ax.text(x, y, text, color=colour, size=size, ha="center", va="center_baseline")
                label.set(zorder=MARK_LAYER, in_layout=False)

    def _show(self, image: Array, layer: int, interpolation: str = "nearest", **colours: Any) -> None:
        corners = self._corner + np.array([(0, 0), image.shape[:2]]) * self._block
        (left, top), (right, bottom) = self._where.xy_of(corners)
        placing = self.ax.transData
        if self._where.is_rotated:  # an extent cannot say that, so give it in cells
            (top, left), (bottom, right) = corners
            across, down = self._where.axes[::-1]
            placing = Affine2D.from_values(*across, *down, *self._where.xy_of(np.zeros(2))) + placing
        self.ax.imshow(
            image,
            extent=(left, right, bottom, top),
            transform=placing,
            origin="upper",
            aspect=self.view.aspect,
            interpolation=interpolation,
            zorder=layer,
            **colours,
        )


def ground_of(grid: Grid, window: tuple[slice, ...], block: int, wall_colour: str, expensive_colour: str) -> Array:
    """An RGB pixel for each block of cells."""
    costs, shade = grid.costs[window], shade_of(grid, window, block)
    walls = costs == np.inf
    blocked = pooled(np.add, walls, block, np.float32)
    blocked /= pooled(np.add, np.ones_like(walls), block, np.float32)  # the last blocks may be smaller
    expense = _ranks(pooled(np.minimum, costs, block))
    if expense.any() or shade is not None:
        wall_colour = style.SOLID_WALL  # a faint wall would pass for expensive ground
    paper, expensive, wall = (
        np.array(to_rgb(colour), np.float32) for colour in (style.PAPER, expensive_colour, wall_colour)
    )
    ground = paper + expense[..., None] * (expensive - paper)
    if shade is not None:
        ground *= 1 - shade[..., None]
    ground += blocked[..., None] * (wall - ground)
    return np.asarray(np.rint(255 * ground), np.uint8)


def pooled(combine: np.ufunc, cells: Array, block: int, dtype: Any = None) -> Array:
    """One value for each block of cells. Unlike sampling, this loses no thin line."""
    for _ in range(2):  # rows, then columns
        combined = cells[::block].astype(dtype or cells.dtype)
        for offset in range(1, min(block, len(cells))):
            rows = cells[offset::block]
            combine(combined[: len(rows)], rows, out=combined[: len(rows)])
        cells = combined.T
    return cells


def stronger(highest: Array, lowest: Array) -> Array:
    """Whichever is further from 0."""
    return np.where(highest >= -lowest, highest, lowest)


def _widened(shares: Array, width: int, axis: int) -> Array:
    """The largest of each `width` neighbours along an axis."""
    if width == 1:
        return shares
    from scipy.ndimage import maximum_filter1d  # slow to import, and small grids never need it

    wide: Array = maximum_filter1d(shares, width, axis)
    for border, band in ((0, np.s_[:width]), (-1, np.s_[-width:])):  # a line along the border can only grow inwards
        inside = wide.swapaxes(0, axis)[band]
        np.maximum(inside, shares.take(border, axis), out=inside)
    return wide


def _ranks(costs: Floats) -> Array:
    """0 for the cheapest ground and 1 for the highest, by rank, so that one extreme cost cannot wash out the rest."""
    levels = np.unique(costs[costs < np.inf])
    if len(levels) < 2:
        return np.zeros(costs.shape, np.float32)
    levels = levels[np.linspace(0, len(levels) - 1, min(len(levels), 64)).astype(int)]
    return np.searchsorted(levels[:-1], costs).astype(np.float32) / (len(levels) - 1)
