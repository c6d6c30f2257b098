"""How a graph is drawn: as a few long paths with gaps, which is far quicker than a path for each edge."""

import math
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import wrapped
from manyways.geo.shapes import Lines
from manyways.plots import style
from manyways.plots.canvas import ARROW_SPACING, MAP_LAYER, MARK_LAYER, VALUE_LAYER, Canvas, View
from manyways.plots.scales import is_diverging
from manyways.plots.stops import areas_of
from manyways.results.flow_field import FlowField
from manyways.results.route import Route
from manyways.spaces.graph.graph import Graph
from manyways.spaces.space import Space
from manyways.writers.text import printable

_MAX_LABELS = 30
_MAX_COSTS = 60
_MAX_DOTS = 2_500
_MAX_VECTOR_EDGES = 20_000  # more become an image inside an SVG or PDF
_MAX_PATH_EDGES = 10_000  # Agg refuses a path that is too intricate
_LEAST_NODES_IN_VIEW = 100
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class GraphCanvas(Canvas):
    heat_hides_routes = False
    _node_radius = 0.0  # in points, of the discs of `draw_board`

    def __init__(self, graph: Graph) -> None:
        if not graph.shape[0]:
            raise InputError("This graph has no nodes to draw.")
        self._graph = graph
        if (xy := graph.coords) is None:
            from manyways.plots.layout import layout_of  # SciPy's graph routines are slow to import

            xy = layout_of(graph)
        on_earth = graph.is_located and graph.geographic
        self._past_date_line = on_earth and np.ptp(xy[:, 0]) > 180 > np.ptp(wrapped(xy[:, 0], 0))
        self._xy = self._unwrapped(xy)
        self._tails, self._heads = graph.edge_ends
        self._open_edges = np.flatnonzero(graph.costs < np.inf)
        self._open_lines = self.lines(self._open_edges)
        self.has_labels = len(self._xy) <= _MAX_LABELS

    def web_map(self, figure: Any, view: View) -> Any:
        from manyways.plots.web.maps import GraphMap

        return GraphMap(figure, self._graph, self, view)

    def xy(self, indices: Array, space: Space | None = None) -> Floats:
        space = space or self._graph
        return self._unwrapped(space.xy_at(indices)) if space.spots else self._xy.take(indices, axis=0)

    def line_of(self, route: Route) -> Floats:
        return super().line_of(route) if self._graph.coords is None else self._unwrapped(route.line)

    def lines(self, pieces: Array, space: Space | None = None) -> Lines:
        """Where edges, or pieces of them, are drawn. `space` is as for `xy`."""
        if self._graph.coords is None:
            return Lines.between(self.xy(self._tails[pieces]), self.xy(self._heads[pieces]), None, pieces)
        are_whole = np.all(pieces < len(self._tails))
        offsets, xy = self._graph.lines(pieces) if are_whole else cast(Graph, space or self._graph).piece_lines(pieces)
        return Lines(offsets, self._unwrapped(xy))

    def whole(self) -> View:
        tight = self._view_of(np.vstack([self._xy, self._open_lines.xy]))
        margin = (0.2 if self.has_labels else 0.06) * tight.size.max()
        return tight.grown_to(tight.size + (margin or 1.0))

    def around(self, extent: Array) -> View:
        tight = self._view_of(extent)
        if len(self._xy) <= _LEAST_NODES_IN_VIEW:
            return self.whole()
        away = np.abs(self._xy - (tight.low + tight.high) / 2) * (1, tight.aspect)
        reach = np.partition(np.maximum(*away.T), _LEAST_NODES_IN_VIEW)[_LEAST_NODES_IN_VIEW]
        return tight.with_context(self.whole(), 2 * reach or math.inf)

    def extent(self, indices: Array, space: Space) -> Array:
        return self.xy(indices, space)

    def extent_of_route(self, route: Route) -> Array:
        return np.vstack([self.line_of(route), *(self.xy(area, route.space) for area in areas_of(route))])

    def extent_of_heat(self, heat: Array, space: Space) -> Array:
        return self.lines(np.flatnonzero(heat), space).xy

    def streets_in(self, view: View) -> Array:
        """The open edges that may cross a view, without those that lie exactly on another."""
        offsets, xy = self._open_lines
        edges = self._open_edges[np.bitwise_and.reduceat(_sides_beyond(xy, view), offsets[:-1]) == 0]
        return np.asarray(edges[np.sort(np.unique(_fingerprints(self.lines(edges)), return_index=True)[1])])

    def is_two_sided(self, scale: ScalarMappable) -> bool:
        """Whether edges are drawn to the right of travel, since a road may gain one way and lose the other."""
        return self._graph.directed and is_diverging(scale)

    def path_of(self, edges: Array, shift: float = 0) -> Floats:
        """The points of each edge, `shift` points to its right, with a row of NaN after each to lift the pen."""
        offsets, xy = self.lines(edges)
        if shift:
            stretch = (1, self.view.aspect)
            xy = xy + Lines(offsets, xy * stretch).right_normals() / stretch * (shift / self.points_per_unit)
        return np.insert(xy, offsets[1:], np.nan, axis=0)

    def open(self, ax: Axes, view: View) -> None:
        super().open(ax, view)
        self._nodes = np.flatnonzero(_sides_beyond(self._xy, view) == 0)
        self._streets = self.streets_in(view)
        self._spacing = self.points_per_unit * math.sqrt(view.size.prod() / max(len(self._nodes), 1))  # in points

    def draw_map(self) -> None:
        groups = np.array_split(self._streets, 1 + len(self._streets) // _MAX_PATH_EDGES)
        self._draw_edges(groups, MAP_LAYER, colors=style.STREET, linewidths=self._street_width)
        if self._spacing > 12:
            self._draw_dots(self._nodes, 0.13, MAP_LAYER, color=style.NODE)
        if self.has_labels:
            self._draw_arrows()
            self._write_labels()

    def draw_heat(self, heat: Floats, scale: ScalarMappable) -> None:
        self.draw_edge_values(np.where(heat != 0, heat, np.nan), scale)

    def draw_edge_values(self, values: Floats, scale: ScalarMappable, *, stress_low: bool = False) -> None:
        """A number for each piece; one that is not finite is left out. The highest, or lowest, are wide and on top."""
        edges = np.flatnonzero(np.isfinite(values))
        groups, levels = _by_colour(edges, values[edges], scale)
        if stress_low:
            groups, levels = groups[::-1], levels[::-1]
        elif is_diverging(scale):
            order = np.argsort(np.abs(levels), kind="stable")
            groups, levels = [groups[at] for at in order], levels[order]
        weights = stress_of(levels, scale, stress_low)
        thinnest = float(np.clip(1.2 * self._street_width, 0.9, 1.4))
        widths = thinnest + (1.6 + 1.2 * self._street_width) * self.pen * weights
        shifts = (widths + self._street_width) / 2 if self.is_two_sided(scale) else 0
        self._draw_coloured(groups, levels, scale, widths, shifts)

    def draw_values(self, values: Array, scale: ScalarMappable) -> None:
        known = np.isfinite(values)
        dots = self._nodes[known[self._nodes]]
        edges = self._streets[known[self._tails[self._streets]] & known[self._heads[self._streets]]]
        middles = values[self._tails[edges]] / 2 + values[self._heads[edges]] / 2
        self._draw_coloured(*_by_colour(edges, middles, scale), scale, 1.5 * self._street_width)
        if len(dots) <= _MAX_DOTS:
            self._draw_dots(dots, 0.33, VALUE_LAYER + 0.5, c=values[dots], cmap=scale.cmap, norm=scale.norm)

    def draw_field(self, values: Floats, scale: ScalarMappable, lacking: str) -> None:
        self.draw_map()
        self.draw_values(values, scale)
        if not np.isfinite(values).all():
            self.add_key(lacking, color=style.STREET, marker="o", markersize=4, mfc=style.NODE, mec="none")

    def draw_steps(self, flow: FlowField, scale: ScalarMappable) -> None:
        nodes = np.flatnonzero(flow.steps.has_step)
        squares = np.floor(self.xy(nodes) * (1, self.view.aspect) * self.points_per_unit / ARROW_SPACING)
        shown = nodes[np.unique(squares @ (1, 1j), return_index=True)[1]]
        self._draw_step_arrows(flow, shown, are_alike=False, color=style.INK)

    def draw_board(self) -> Floats:
        radius = float(np.clip(0.16 * self._spacing, 2.2, 15))
        if self.has_labels:
            apart = np.hypot(*((self._xy - self._xy[:, None]) * (1, self.view.aspect)).T) * self.points_per_unit
            radius = self._node_radius = float(np.clip(0.3 * apart.min(where=apart > 0, initial=np.inf), 4, 15))
        self.draw_map()
        if self.has_labels:
            look: dict[str, Any] = {"facecolor": style.PAPER, "edgecolor": style.FRAME, "zorder": VALUE_LAYER}
            self.ax.scatter(self._xy[:, 0], self._xy[:, 1], s=(2 * radius + 1) ** 2, marker="o", linewidths=1, **look)
            self._write_costs()
        angles = np.linspace(0, math.tau, 24, endpoint=False)
        return self._on_circle(radius, angles)

    @property
    def _mark_offset(self) -> Floats:
        return self._on_circle(1.1 * self._node_radius, 0.75 * math.pi)  # clear of the number

    def _on_circle(self, points: float, angles: Floats | float) -> Floats:
        directions = np.stack([np.cos(angles), np.sin(angles) / self.view.aspect], axis=-1)
        return np.asarray(directions * points / self.points_per_unit)

    @property
    def _street_width(self) -> float:
        return float(np.clip(0.2 * math.sqrt(self._spacing), 0.25, 1.3))

    def _view_of(self, xy: Floats) -> View:
        low, high = np.array([(axis.min(), axis.max()) for axis in xy.T]).T
        latitude = math.radians((low[1] + high[1]) / 2) if self._graph.geographic else 0.0
        return View(low, high, 1 / max(math.cos(latitude), 0.01))

    def _unwrapped(self, xy: Floats) -> Floats:
        return np.column_stack([wrapped(xy[:, 0], 0), xy[:, 1]]) if self._past_date_line else xy

    def _draw_edges(self, groups: list[Array], layer: int, shifts: Any = 0, **look: Any) -> None:
        many = sum(map(len, groups)) > _MAX_VECTOR_EDGES
        paths = list(map(self.path_of, groups, np.broadcast_to(shifts, len(groups))))
        lines = LineCollection(paths, zorder=layer, rasterized=many, snap=False, **look)
        self.ax.add_collection(lines, autolim=False)

    def _draw_coloured(
        self, groups: list[Array], values: Floats, scale: ScalarMappable, widths: Any, shifts: Any = 0
    ) -> None:
        colours = {"array": values, "cmap": scale.cmap, "norm": scale.norm}
        self._draw_edges(groups, VALUE_LAYER, shifts, linewidths=widths, capstyle="round", **colours)

    def _draw_dots(self, nodes: Array, share_of_spacing: float, layer: float, **look: Any) -> None:
        diameter = share_of_spacing * np.clip(self._spacing, 5, 42)
        x, y = self.xy(nodes).T
        self.ax.scatter(x, y, s=diameter**2, marker="o", linewidths=0, zorder=layer, **look)

    def _draw_arrows(self) -> None:
        """An arrowhead on each street that runs only one way."""
        ways = set(zip(self._tails[self._open_edges].tolist(), self._heads[self._open_edges].tolist(), strict=True))
        look = {"arrowstyle": "-|>", "color": style.NODE, "linewidth": 0, "mutation_scale": 16 * self.pen}
        for edge in self._streets if self._graph.directed else ():
            if (self._heads[edge], self._tails[edge]) not in ways:
                xy = self.lines(np.array([edge])).xy
                start, end = xy[len(xy) // 2 - 1 : len(xy) // 2 + 1]
                self.ax.annotate("", start + 0.65 * (end - start), start, arrowprops=look, zorder=MAP_LAYER)

    def _write_costs(self) -> None:
        """At the middle of each street. Where its edges differ, it has each of their costs."""
        if len(self._streets) > _MAX_COSTS or self._graph.is_streets:  # where they would hide spots
            return
        costs: dict[tuple[float, ...], list[float]] = {}
        offsets, xy = self._open_lines
        for edge, line in zip(self._open_edges, np.split(xy, offsets[1:-1]), strict=False):
            if self._tails[edge] != self._heads[edge]:
                middle = (line[(len(line) - 1) // 2] + line[len(line) // 2]) / 2
                costs.setdefault(tuple(middle), []).append(self._graph.costs[edge])
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": style.SMALL_TYPE - 0.5, "zorder": MARK_LAYER}
        look |= {"color": style.DIM, "path_effects": [withStroke(linewidth=4, foreground=style.PAPER)]}
        for (x, y), own in costs.items():
            self.ax.text(x, y, " / ".join(dict.fromkeys(map(style.short_number, own))), **look)

    def _write_labels(self) -> None:
        tails, heads = self._tails[self._streets], self._heads[self._streets]
        for node, (label, (x, y)) in enumerate(zip(self._graph.nodes, self._xy, strict=True)):
            neighbours = np.setdiff1d(np.append(heads[tails == node], tails[heads == node]), node)
            angle = _widest_gap((self.xy(neighbours) - (x, y)) * (1, self.view.aspect))
            right, up, gap = math.cos(angle), math.sin(angle), 9 * self.pen + self._node_radius
            self.ax.annotate(
                printable(label),
                (x, y),
                (gap * right, gap * up),
                textcoords="offset points",
                ha=("center", "left", "right")[round(right)],
                va=("center", "bottom", "top")[round(up)],
                color=style.INK,
                size=style.SMALL_TYPE,
                path_effects=[withStroke(linewidth=2.5, foreground=style.PAPER)],
                zorder=MARK_LAYER,
                **style.LITERAL,
            )


def stress_of(values: Floats, scale: ScalarMappable, low: bool) -> Floats:
    """How wide to draw each value, from 0 to 1."""
    if is_diverging(scale):
        return np.asarray(np.sqrt(np.abs(values) / scale.get_clim()[1]))
    weights = np.sqrt(np.interp(values, scale.get_clim(), (0, 1)))
    return np.asarray((1 - weights) ** 2 if low else weights)


def _sides_beyond(xy: Floats, view: View) -> Array:
    """For each point, a bit for each side of the view that it lies beyond."""
    x, y = xy.T
    sides = (x < view.low[0], y < view.low[1], x > view.high[0], y > view.high[1])
    return np.asarray(sum(side.view(np.uint8) << bit for bit, side in enumerate(sides)))


def _fingerprints(lines: Lines) -> Array:
    """A hash of each line's points in any order, so that the two directions of a street are drawn once."""
    mixed = np.zeros(len(lines.xy), np.uint64)
    for bits in np.ascontiguousarray(lines.xy).view(np.uint64).T:
        mixed ^= bits
        for _ in range(2):
            mixed ^= mixed >> 32
            mixed *= _MIXER
    return np.add.reduceat(mixed, lines.offsets[:-1])


def _widest_gap(directions: Floats) -> float:
    """The angle that is furthest from all of these `(x, y)` directions."""
    if not len(directions):
        return math.pi / 2
    angles = np.sort(np.arctan2(directions[:, 1], directions[:, 0]))
    gaps = np.diff(angles, append=angles[0] + math.tau)
    return float((angles + gaps / 2)[gaps.argmax()])


def _by_colour(edges: Array, values: Array, scale: ScalarMappable) -> tuple[list[Array], Floats]:
    """Groups of edges that share a colour, from the lowest value up, and each group's value."""
    if not len(edges):
        return [], np.empty(0)
    order = np.argsort(values, kind="stable")
    colours = (np.asarray(scale.norm(values[order])) * scale.cmap.N).astype(int)
    firsts = np.union1d(np.flatnonzero(np.diff(colours)) + 1, np.arange(0, len(edges), _MAX_PATH_EDGES))
    return np.split(edges[order], firsts[1:]), values[order][firsts]
