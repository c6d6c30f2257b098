"""How each kind of space, and values on it, are drawn on a Bokeh figure.

Points `on_page` have one scale both ways, with y upwards, and are small enough for float32. `draw_map` and `draw_field`
return their renderer. That of a field has a `value` in its data, and perhaps a `name`.
"""

import math
from typing import Any, cast

import numpy as np
from bokeh.models import CustomJS, LinearColorMapper
from matplotlib.colors import to_hex

from manyways.core.arrays import Array, Floats
from manyways.geo.shapes import Lines
from manyways.plots import style
from manyways.plots.canvas import View
from manyways.plots.graph_canvas import GraphCanvas, stress_of
from manyways.plots.grid_canvas import MAX_PIXELS, ground_of, pooled, stronger
from manyways.plots.scales import Scale, is_diverging
from manyways.results.field import Field
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.writers.text import printable

_MAX_STREETS = 100_000  # a browser pans more of them slowly
_MAX_SQUARES = 100_000
_LEVELS = 255  # of colour, from 1; 0 is none
_SHIFT = """
if (figure.properties.inner_width.is_unset) return
const pixel = Math.abs(figure.x_range.end - figure.x_range.start) / figure.inner_width
const change = pixel - (source.tags[0] ?? 0)
if (!(pixel > 0 && pixel < Infinity) || Math.abs(change) < 0.01 * pixel) return
source.tags = [pixel]
for (const name of ["x0", "y0", "x1", "y1"]) {
    const column = source.data[name], shifts = source.data["shift_" + name]
    for (let row = 0; row < column.length; row++) column[row] += change * shifts[row]
}
source.change.emit()
"""


def mapper_of(scale: Scale) -> Any:
    palette = [to_hex(colour) for colour in scale.colours.cmap(np.linspace(0, 1, _LEVELS))]
    return LinearColorMapper(palette, low=1, high=_LEVELS, low_color="rgba(0, 0, 0, 0)")


def levels_of(values: Any, scale: Scale) -> Array:
    """What `mapper_of` colours."""
    shares = np.ma.clip(scale.colours.norm(np.ma.masked_invalid(values)), 0, 1)
    return np.asarray(np.ma.filled(1 + (_LEVELS - 1) * shares, 0).round(), np.uint8)


class GraphMap:
    def __init__(self, figure: Any, graph: Graph, canvas: GraphCanvas, view: View) -> None:
        self._figure, self._graph, self._canvas, self._view = figure, graph, canvas, view

    def on_page(self, xy: Floats) -> Array:
        view = self._view
        return np.asarray((xy - view.low) * (1, view.aspect) / view.size.max(), np.float32)

    def draw_map(self) -> Any:
        streets = self._canvas.streets_in(self._canvas.whole())
        if len(streets) > _MAX_STREETS:
            streets = self._canvas.streets_in(self._view.grown_to(2 * self._view.size.max()))
        x, y = self.on_page(self._canvas.path_of(streets)).T
        return self._figure.line(x, y, color=style.STREET, line_width=0.6 if len(streets) > _MAX_STREETS else 1)

    def draw_field(self, field: Field, scale: Scale) -> Any:
        items = _stressed_last(scale.shown(field), scale)
        data = {"value": field.values[items], "level": levels_of(field.values[items], scale)}
        colour = {"field": "level", "transform": mapper_of(scale)}
        if not field.per_edge:
            data["x"], data["y"] = self.on_page(self._canvas.xy(items)).T
            data["name"] = _texts(self._graph.places_at(items))
            size = float(np.clip(250 / math.sqrt(max(len(items), 1)), 2.5, 16))
            return self._figure.scatter("x", "y", source=data, size=size, fill_color=colour, line_color=None)
        data["width"] = (1.2 + 4.5 * stress_of(data["value"], scale.colours, scale.corridor)).astype(np.float32)
        if "name" in self._graph.attrs:
            data["name"] = _texts(self._graph.attrs["name"][cast(Graph, field.space).edges_of(items)].tolist())
        offsets, xy = self._canvas.lines(items, field.space)
        data = {name: column.repeat(np.diff(offsets) - 1) for name, column in data.items()}  # a row for each segment
        data["x0"], data["y0"] = np.delete(self.on_page(xy), offsets[1:] - 1, axis=0).T
        data["x1"], data["y1"] = np.delete(self.on_page(xy), offsets[:-1], axis=0).T
        segments = self._figure.segment(source=data, line_color=colour, line_width="width", line_cap="round")
        if self._canvas.is_two_sided(scale.colours):
            self._shift_right(segments.data_source, Lines(offsets, xy * (1, self._view.aspect)))
        return segments

    def _shift_right(self, source: Any, lines: Lines) -> None:
        """The shifts are in pixels, so the browser applies them anew at each zoom."""
        normals, pixels = lines.right_normals(), (source.data["width"][:, None] + 1) / 2
        for end, others in enumerate((lines.offsets[1:] - 1, lines.offsets[:-1])):
            x, y = (np.delete(normals, others, axis=0) * pixels).astype(np.float32).T
            source.data.update({f"shift_x{end}": x, f"shift_y{end}": y})
        shift = CustomJS(args={"figure": self._figure, "source": source}, code=_SHIFT)
        self._figure.js_on_change("inner_width", shift)
        for bound in ("start", "end"):
            self._figure.x_range.js_on_change(bound, shift)


class GridMap:
    """Bokeh cannot turn an image, so a rotated grid is shown with its first row on top."""

    def __init__(self, figure: Any, grid: Grid) -> None:
        self._figure, self._grid, where = figure, grid, grid.georeference
        upright = grid.transform is not None and not where.is_rotated
        directions = np.sign(where.axes[::-1].diagonal()) if upright else np.array([1, -1])
        self._step = directions * grid.cell_size[::-1] / max(grid.cell_size)  # to the next column, and the next row
        self._block = math.ceil(max(grid.shape) / MAX_PIXELS)

    def on_page(self, xy: Floats) -> Array:
        return np.asarray((self._grid.georeference.cells_of(xy)[:, ::-1] + 0.5) * self._step, np.float32)

    def draw_map(self) -> Any:
        ground = ground_of(self._grid, np.s_[:, :], self._block, style.FAINT_WALL, style.EXPENSIVE_GROUND)
        opaque = self._upright(np.dstack([ground, np.full(ground.shape[:2], 255, np.uint8)]))
        return self._figure.image_rgba([opaque.view(np.uint32)[..., 0]], **self._placing(ground))

    def draw_field(self, field: Field, scale: Scale) -> Any:
        values, mapper = scale.shown(field), mapper_of(scale)
        if (field.is_use or field.is_difference) and np.isfinite(
            values
        ).sum() <= _MAX_SQUARES:  # outlined, so that no thin route vanishes
            cells = _stressed_last(values, scale)
            x, y = self.on_page(self._grid.xy_at(cells)).T
            data = {"x": x, "y": y, "value": values.take(cells), "level": levels_of(values.take(cells), scale)}
            colour = {"field": "level", "transform": mapper}
            return self._figure.rect("x", "y", *np.abs(self._step), source=data, fill_color=colour, line_color=colour)
        image = pooled(np.fmax if field.is_use else np.fmin, values, self._block)
        image = self._upright(stronger(pooled(np.fmax, values, self._block), image) if field.is_difference else image)
        images = {"value": [image], "level": [levels_of(image, scale)]}
        return self._figure.image("level", source=images, color_mapper=mapper, **self._placing(image))

    def _upright(self, image: Array) -> Array:
        """From the bottom left. Bokeh can draw from another `origin`, but its hover then reads the wrong cell."""
        across, up = np.sign(self._step).astype(int)
        return np.ascontiguousarray(image[::up, ::across])

    def _placing(self, image: Array) -> dict[str, float]:
        width, height = np.multiply(image.shape[1::-1], self._block * self._step).tolist()
        return {"x": min(width, 0), "y": min(height, 0), "dw": abs(width), "dh": abs(height)}


def _stressed_last(values: Floats, scale: Scale) -> Array:
    items = np.flatnonzero(np.isfinite(values))
    stress = np.abs(values.take(items)) if is_diverging(scale.colours) else values.take(items)
    return items[np.argsort(stress * (-1 if scale.corridor else 1), kind="stable")]


def _texts(values: list[Any]) -> Array:
    return np.array(["" if value is None or value != value else printable(value) for value in values], object)
