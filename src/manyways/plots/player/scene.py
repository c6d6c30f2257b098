"""`Scene`: a trace's map as two still images, and where its nodes lie between them."""

from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from manyways.core.arrays import Floats
from manyways.plots import style
from manyways.plots.canvas import MARK_LAYER, Canvas, View
from manyways.plots.captions import figures_of
from manyways.plots.pictures import canvas_of, view_of
from manyways.plots.stops import stops_of
from manyways.results.trace.trace import Trace

DENSITY = 2  # pixels of the images for each of the screen
MARGIN = 8  # around the map, for marks on its border
_DPI = 90
_MOST_GROWTH = 1.8  # of the view, to hold labels
_LEAST_RADIUS = 1.0
_LEAST_NUMBERED_RADIUS = 11

# The closed set lets the ground show through.
COLOURS = {"closed": "#4f9bd9", "open": "#ffd166", "taken": style.ROUTE, "path": style.SHORTEST}
COLOURS |= {"ink": style.INK, "closed ink": "#3d4554"}
CLOSED_OPACITY = 0.36
CHANCES = ("#ffefb8", "#f5a300")  # from no chance to the best of the step


class Scene(NamedTuple):
    """Lengths are in pixels of the screen, with y downward."""

    trace: Trace
    under: Image.Image  # the map
    over: Image.Image  # labels, and the marks of the start and the goal
    xy: Floats  # by entry
    outline: Floats  # of a node, about its centre
    route: Floats
    radius: float  # of the largest circle in the outline

    @classmethod
    def of(cls, trace: Trace, width: int, height: int) -> "Scene":
        """No larger than this. It frames all that the search reached."""
        route, nodes = trace.route, trace.entries["node"]
        canvas = canvas_of(route.space)
        view = view_of(canvas, [canvas.extent_of_route(route), canvas.extent(nodes, route.space)], whole_map=False)
        corners = _draw_board(canvas, view, (width, height))
        if (overhang := _overhang_of_labels(canvas.ax)).any():
            view = view.grown_to(view.size * np.minimum(1 + 2.8 * overhang, _MOST_GROWTH))
            corners = _draw_board(canvas, view, (width, height))
        ax, agg = canvas.ax, cast(Any, canvas.ax.figure.canvas)
        canvas.mark_stops(stops_of([route]))

        def layer(is_over: bool) -> Image.Image:
            ax.figure.patch.set_visible(not is_over)
            for artist in ax.get_children():
                artist.set_visible((artist.get_zorder() >= MARK_LAYER) == is_over)
            agg.draw()
            return Image.fromarray(np.array(agg.buffer_rgba()))

        def on_screen(xy: Floats) -> Floats:
            return np.asarray((ax.transData.transform(xy) * (1, -1) + (0, under.height)) / DENSITY)

        under, over = layer(False), layer(True)
        outline = on_screen(view.low + corners) - on_screen(view.low)
        radius = float(np.hypot(*(outline + np.roll(outline, 1, axis=0)).T).min() / 2)
        outline *= max(_LEAST_RADIUS / radius, 1)
        xy = on_screen(canvas.xy(nodes, route.space))
        return cls(trace, under, over, xy, outline, on_screen(canvas.line_of(route)), max(radius, _LEAST_RADIUS))

    @property
    def size(self) -> tuple[int, int]:
        return self.under.width // DENSITY, self.under.height // DENSITY

    @property
    def line_width(self) -> float:
        return float(np.clip(self.radius / 5, 2, 3.5))

    @property
    def type_size(self) -> float:
        """Of the number on each node; 0 if there is no room for one."""
        return min(0.7 * self.radius, 16) if self.radius >= _LEAST_NUMBERED_RADIUS else 0

    @property
    def has_estimates(self) -> bool:
        return self.trace.method in ("astar", "softmax")

    @property
    def ending(self) -> str:
        return f"Found after {style.counted(len(self.trace), 'expansion')}: {figures_of(self.trace.route)}"

    @property
    def key(self) -> dict[str, str]:
        """What each of the colours means."""
        is_drawn = self.trace.temperature is not None
        return {
            "taken": "taken",
            "open": "open" + ", darker if likelier" * is_drawn,
            "closed": "closed",
            "path": "path",
        }

    @property
    def numbers(self) -> str:
        """What the numbers on the nodes are."""
        if not self.type_size:
            return ""
        meanings = {"bfs": "steps from the start", "dijkstra": "g, the cost from the start", "astar": "f = g + h"}
        return meanings.get(self.trace.method, "chance if open, else f")


def _draw_board(canvas: Canvas, view: View, room: tuple[int, int]) -> Floats:
    """On a new figure."""
    inner = np.rint(view.size * np.min((np.array(room) - 2 * MARGIN) / view.size))
    size = inner + 2 * MARGIN
    figure = Figure(figsize=tuple((size + 0.01) / _DPI), dpi=_DPI * DENSITY, facecolor=style.PAPER)
    FigureCanvasAgg(figure)
    canvas.open(figure.add_axes((*(MARGIN / size), *(inner / size))), view)
    return canvas.draw_board()


def _overhang_of_labels(ax: Axes) -> Floats:
    """As shares of the width and the height."""
    box = Bbox.union([ax.bbox, *(text.get_window_extent() for text in ax.texts if text.get_text())])
    return np.asarray(np.abs(box.get_points() - ax.bbox.get_points()).max(axis=0) / ax.bbox.size)
