"""`Canvas`: a `View` of a map on a pair of axes. Each kind of space says how its places and values are drawn."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke

from manyways.core.arrays import Array, Floats
from manyways.plots import style
from manyways.plots.stops import PATCH, Stops
from manyways.results.flow_field import FlowField
from manyways.results.route import Route
from manyways.spaces.space import Space
from manyways.writers.text import printable

MAP_LAYER, VALUE_LAYER, ROUTE_LAYER, MARK_LAYER = 1, 2, 3, 4
ARROW_SPACING = 8.5  # the least, in points

_ARROW_LENGTH = 0.75  # of the room that it has
_MARKS = {"start": ("o", 10), "waypoint": ("D", 7), "goal": ("*", 17)}
_RING = 0.003  # of the map's longer side
_CONTEXT = 0.15  # around the routes, as a share of their longer side
_NEARLY_ALL = 0.75  # of the map's width or height: cropping the rest would look like an accident
_SLIMMEST_CROP = 0.62
_LEAST_SIDES = np.array([0.7, 0.3])  # as shares of the longer side: a title needs width, and a colour bar height


@dataclass(frozen=True, eq=False)
class View:
    """Two `(x, y)` corners of what a picture shows. A unit of y is drawn `aspect` times as long as a unit of x."""

    low: Floats
    high: Floats
    aspect: float = 1.0

    @property
    def size(self) -> Floats:
        """Width and height as drawn, in units of x."""
        return (self.high - self.low) * (1, self.aspect)

    def inches_on(self, ax: Axes) -> Floats:
        """Width and height on the page, when it is as large as the axes have room for."""
        room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        return self.size * float(np.min(room.size / self.size) / ax.figure.dpi)

    def grown_to(self, size: Floats | float) -> "View":
        """About the same centre, at least this large."""
        extra = np.maximum(size - self.size, 0) / (2, 2 * self.aspect)
        return View(self.low - extra, self.high + extra, self.aspect)

    def not_too_slim(self) -> "View":
        return self.grown_to(_LEAST_SIDES * self.size.max())

    def with_context(self, whole: "View", least_side: float) -> "View":
        """This part of the `whole` map, and enough around it to tell where it is."""
        size = self.size + 2 * _CONTEXT * self.size.max()
        size = np.maximum(size, max(_SLIMMEST_CROP * size.max(), least_side))
        span = np.where(size > _NEARLY_ALL * whole.size, whole.size, size) / (1, whole.aspect)
        low = np.clip((self.low + self.high - span) / 2, whole.low, whole.high - span)
        return View(low, low + span, self.aspect)


class Canvas(ABC):
    """Choose a view, `open` it on some axes, then draw from the bottom up."""

    ax: Axes
    view: View
    has_labels = False  # beside its nodes, which keep their size however small the map is drawn
    heat_hides_routes: bool  # on the web page, so that they cannot go beneath it

    @abstractmethod
    def web_map(self, figure: Any, view: View) -> Any:
        """What draws the same map on a Bokeh figure. Bokeh is an extra, so that is imported only now."""

    @abstractmethod
    def xy(self, indices: Array, space: Space | None = None) -> Floats:
        """Where nodes, spots or cells are drawn. `space` is the copy of the map that numbers them, if another."""

    @abstractmethod
    def whole(self) -> View:
        """The view that holds all of the map."""

    @abstractmethod
    def around(self, extent: Array) -> View:
        """The view that holds some extents, one after another, and some of the map around them."""

    @abstractmethod
    def extent(self, indices: Array, space: Space) -> Array:
        """What a view must hold to show these nodes, spots or cells."""

    @abstractmethod
    def extent_of_route(self, route: Route) -> Array: ...

    @abstractmethod
    def extent_of_heat(self, heat: Array, space: Space) -> Array:
        """Empty if nothing is used."""

    @abstractmethod
    def draw_map(self) -> None:
        """The map itself, faint."""

    @abstractmethod
    def draw_heat(self, heat: Floats, scale: ScalarMappable) -> None:
        """A share for each piece of an edge, or cell. Any above 0 stays visible, and higher ones lie on top."""

    @abstractmethod
    def draw_values(self, values: Array, scale: ScalarMappable) -> None:
        """A number for each node or cell; one that is not finite is left out."""

    @abstractmethod
    def draw_field(self, values: Floats, scale: ScalarMappable, lacking: str) -> None:
        """The map and its values, when the values are the subject. `lacking` is the legend's word for no value."""

    @abstractmethod
    def draw_steps(self, flow: FlowField, scale: ScalarMappable) -> None:
        """An arrow for each place that has a step, or for as many as there is room for."""

    def _draw_step_arrows(self, flow: FlowField, places: Array, *, are_alike: bool, **look: Any) -> None:
        """Each is as long as its step, or if they `are_alike` as the shortest step."""
        tails = self.xy(places)
        runs = self.xy(flow.steps.heads[places]) - tails
        sizes = np.hypot(*(runs * (1, self.view.aspect)).T)
        if sizes.any():
            room = np.maximum(sizes.min() if are_alike else sizes, ARROW_SPACING / self.points_per_unit)
            arrows = runs * (_ARROW_LENGTH * room / np.where(sizes > 0, sizes, 1))[:, None]
            look |= {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "inches", "width": 0.012 * self.pen}
            self.ax.quiver(*tails.T, *arrows.T, headwidth=4, zorder=ROUTE_LAYER, **look)

    @abstractmethod
    def draw_board(self) -> Floats:
        """The map, with room for a number on each node. Returns the corners of a node's shape, about its centre."""

    def open(self, ax: Axes, view: View) -> None:
        self.ax, self.view = ax, view
        ax.set(xlim=(view.low[0], view.high[0]), ylim=(view.low[1], view.high[1]), aspect=view.aspect)
        ax.set(xticks=[], yticks=[], facecolor=style.PAPER)
        ax.spines[:].set(color=style.FRAME, linewidth=0.6, zorder=MAP_LAYER + 0.5)

    @property
    def points_per_unit(self) -> float:
        """How long a unit of x is on the page, in points."""
        return float(72 * self.view.inches_on(self.ax)[0] / self.view.size[0])

    @property
    def pen(self) -> float:
        """A factor for lines and marks: 1 on a full page, and less on a small panel."""
        return float(np.clip(np.sqrt(self.points_per_unit * self.view.size.max() / 430), 0.6, 1.3))

    def line_of(self, route: Route) -> Floats:
        """Where a route is drawn."""
        return self.xy(route.indices, route.space)

    def draw_route(self, route: Route, colour: str, width: float, label: str, *, halo: bool = True) -> None:
        self.draw_line(self.line_of(route), colour, width, label, halo=halo)

    def draw_line(
        self, xy: Floats, colour: str, width: float, label: str, *, halo: bool = True, dots: bool = False
    ) -> None:
        width *= self.pen
        self.ax.plot(
            *xy.T,
            marker="o" if dots else "None",
            markersize=2 * width,
            color=colour,
            linewidth=width,
            solid_capstyle="round",
            solid_joinstyle="round",
            path_effects=[withStroke(linewidth=width + 1.6, foreground=style.PAPER)] if halo else [],
            zorder=ROUTE_LAYER,
            label=label,
        )

    def draw_arrows(self, route: Route, colour: str, shares: Floats) -> None:
        """Which way it goes, at these shares of its line."""
        look: dict[str, Any] = {"arrowstyle": "-|>", "facecolor": colour, "edgecolor": style.PAPER, "linewidth": 0.6}
        look |= {"mutation_scale": 22 * self.pen, "shrinkA": 0, "shrinkB": 0, "zorder": ROUTE_LAYER + 0.1}
        for tail, head in zip(*arrows_along(self.line_of(route), shares), strict=True):
            self.ax.add_artist(FancyArrowPatch(tuple(tail), tuple(head), **look))

    def xy_of_stops(self, stops: Stops) -> dict[str, Floats]:
        """By role, the distinct points."""
        return {
            role: np.unique(np.vstack([self.xy(indices, space) for space, indices in places]), axis=0)
            for role, places in stops.items()
            if role != PATCH
        }

    def waypoint_numbers(self, stops: Stops) -> dict[tuple[float, ...], str]:
        """By point, from 1. One that is called at twice has both its numbers."""
        numbers: dict[tuple[float, ...], set[int]] = {}
        for space, indices in stops.get("waypoint", ()):
            for number, xy in enumerate(self.xy(indices, space).tolist(), 1):
                numbers.setdefault(tuple(xy), set()).add(number)
        return {xy: ", ".join(map(str, sorted(own))) for xy, own in numbers.items()}

    def outline(self, indices: Array, space: Space) -> Floats:
        """The line round an area, broken by rows of NaN. By default, a small ring round each of its places."""
        ring = np.append(np.exp(1j * np.linspace(0, 2 * np.pi, 9)), np.nan) * _RING * self.whole().size.max()
        return np.asarray(
            self.xy(indices, space)[:, None] + np.column_stack([ring.real, ring.imag / self.whole().aspect])
        ).reshape(-1, 2)

    def outlines(self, stops: Stops) -> Floats:
        return np.vstack([self.outline(indices, space) for space, indices in stops[PATCH]])

    def name_patches(self, patches: Mapping[Any, Array], space: Space) -> None:
        for label, indices in patches.items():
            xy, text = self.xy(indices, space), printable(str(label))
            middle = xy[np.hypot(*(xy - xy.mean(axis=0)).T).argmin()]
            size = np.ptp(xy, axis=0) * (1, self.view.aspect) * self.points_per_unit
            needed, rise = style.SMALL_TYPE * np.array([0.7 * len(text) + 1, 2]), 0.0
            if np.any(size < needed):  # it would hide the patch, so it goes beside it, toward the middle of the view
                is_low = self.ax.transLimits.transform(middle)[1] < 0.5
                middle = np.array([middle[0], (xy[:, 1].min() + xy[:, 1].max()) / 2])
                rise = (size[1] / 2 + style.SMALL_TYPE) * (1 if is_low else -1)
            self._write(text, middle, (0, rise), ha="center", va="center", **style.LITERAL)

    def mark_stops(self, stops: Stops) -> None:
        if PATCH in stops:
            look: dict[str, Any] = {"color": style.INK, "linewidth": 1.1 * self.pen, "solid_capstyle": "round"}
            self.ax.plot(*self.outlines(stops).T, zorder=ROUTE_LAYER - 0.1, label=PATCH, **look)
        for point, text in self.waypoint_numbers(stops).items():
            self._write(text, point + self._mark_offset, (5 * self.pen, 5 * self.pen))
        for role, xy in self.xy_of_stops(stops).items():
            (shape, size), pen = _MARKS[role], self.pen * style.mark_scale(len(xy))
            self.ax.plot(
                *(xy + self._mark_offset).T,
                linestyle="none",
                marker=shape,
                markersize=size * pen,
                markerfacecolor=style.PAPER,
                markeredgecolor=style.INK,
                markeredgewidth=12 / max(size, 10) * pen,
                zorder=MARK_LAYER,
                clip_on=False,
                in_layout=False,
                label=role,
            )

    def _write(self, text: str, xy: Floats, offset: tuple[float, float], **look: Any) -> None:
        self.ax.annotate(
            text,
            tuple(xy),
            xytext=offset,
            textcoords="offset points",
            color=style.INK,
            fontsize=style.SMALL_TYPE,
            fontweight="bold",
            path_effects=[withStroke(linewidth=2.5, foreground=style.PAPER)],
            zorder=MARK_LAYER,
            in_layout=False,
            **look,
        )

    def add_key(self, label: str, **look: Any) -> None:
        """An entry in the legend, for something that has no line of its own."""
        self.ax.plot([], [], label=label, **look)

    @property
    def _mark_offset(self) -> Floats:
        return np.zeros(2)


def arrow_shares(number: int, count: int) -> Floats:
    """Where the arrows of one of so many loops lie along it: apart from those of the others."""
    return (np.arange(3) + (number + 2) / (count + 3)) / 3


def arrows_along(line: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The tails and the heads of short arrows, at these shares of a line."""
    travelled = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    tails, heads = (
        np.column_stack([np.interp(at * travelled[-1], travelled, axis) for axis in line.T])
        for at in (shares - 2e-3, shares)
    )
    return tails, heads
