"""How a graph is drawn: as a few long paths with gaps, which is far quicker than a path for each edge."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from manyways.arrays import Array, Floats
from manyways.errors import InputError
from manyways.plots import style
from manyways.plots.canvas import MAP_LAYER, MARK_LAYER, VALUE_LAYER, Canvas
from manyways.plots.view import View
from manyways.spaces.graph import Graph

_MAX_LABELS = 30
_MAX_DOTS = 2_500
_MAX_VECTOR_EDGES = 20_000  # more become an image inside an SVG or PDF
_MAX_PATH_EDGES = 10_000  # Agg refuses a path that is too intricate
_LEAST_NODES_IN_VIEW = 100


class GraphCanvas(Canvas):
    def __init__(self, graph: Graph) -> None:
        if not graph.shape[0]:
            raise InputError("This graph has no nodes to draw.")
        self._graph = graph
        self._xy = _positions(graph)
        self._tails, self._heads = graph.edge_ends
        self._labelled = len(self._xy) <= _MAX_LABELS

    def xy(self, indices: Array) -> Floats:
        return self._xy.take(indices, axis=0)

    def whole(self) -> View:
        tight = self._view_of(self._xy)
        margin = (0.2 if self._labelled else 0.06) * tight.size.max()
        return tight.grown_to(tight.size + (margin or 1.0))

    def around(self, indices: Array) -> View:
        tight = self._view_of(self.xy(indices))
        if len(self._xy) <= _LEAST_NODES_IN_VIEW:
            return self.whole()
        away = np.abs(self._xy - (tight.low + tight.high) / 2) * (1, tight.aspect)
        reach = np.partition(np.maximum(*away.T), _LEAST_NODES_IN_VIEW)[_LEAST_NODES_IN_VIEW]
        return tight.with_context(self.whole(), 2 * reach or math.inf)

    def used(self, heat: Floats) -> Array:
        return np.append(self._tails[heat > 0], self._heads[heat > 0])

    def open(self, ax: Axes, view: View) -> None:
        super().open(ax, view)
        beyond = np.packbits(np.hstack([self._xy < view.low, self._xy > view.high]), axis=1).ravel()
        self._nodes = np.flatnonzero(beyond == 0)
        # An edge may cross the view unless both of its ends lie beyond the same side.
        edges = np.flatnonzero((beyond[self._tails] & beyond[self._heads] == 0) & (self._graph.costs < np.inf))
        tails, heads = self._tails[edges].astype(np.int64), self._heads[edges]
        pairs = np.minimum(tails, heads) * len(self._xy) + np.maximum(tails, heads)
        self._streets = edges[np.unique(pairs, return_index=True)[1]]  # one edge for each pair of nodes
        self._spacing = self.points_per_unit * math.sqrt(view.size.prod() / max(len(self._nodes), 1))  # in points

    def draw_map(self) -> None:
        groups = np.array_split(self._streets, 1 + len(self._streets) // _MAX_PATH_EDGES)
        self._draw_edges(groups, MAP_LAYER, colors=style.STREET, linewidths=self._street_width)
        if self._spacing > 12:
            self._draw_dots(self._nodes, 0.13, MAP_LAYER, color=style.NODE)
        if self._labelled:
            self._draw_arrows()
            self._write_labels()

    def draw_heat(self, heat: Floats, scale: ScalarMappable) -> None:
        edges = np.flatnonzero(heat)
        groups, shares = _by_colour(edges, heat[edges], scale)
        thinnest = float(np.clip(1.2 * self._street_width, 0.9, 1.4))
        widths = thinnest + (1.6 + 1.2 * self._street_width) * self.pen * np.sqrt(shares)
        self._draw_coloured(groups, shares, scale, widths)

    def draw_values(self, values: Array, scale: ScalarMappable) -> None:
        known = np.isfinite(values)
        dots = self._nodes[known[self._nodes]]
        edges = self._streets[known[self._tails[self._streets]] & known[self._heads[self._streets]]]
        middles = values[self._tails[edges]] / 2 + values[self._heads[edges]] / 2
        self._draw_coloured(*_by_colour(edges, middles, scale), scale, 1.5 * self._street_width)
        if len(dots) <= _MAX_DOTS:
            self._draw_dots(dots, 0.33, VALUE_LAYER + 0.5, c=values[dots], cmap=scale.cmap, norm=scale.norm)

    def draw_field(self, values: Floats, scale: ScalarMappable) -> None:
        self.draw_map()
        self.draw_values(values, scale)
        if not np.isfinite(values).all():
            self.add_key("out of reach", color=style.STREET, marker="o", markersize=4, mfc=style.NODE, mec="none")

    @property
    def _street_width(self) -> float:
        return float(np.clip(0.2 * math.sqrt(self._spacing), 0.25, 1.3))

    def _view_of(self, xy: Floats) -> View:
        low, high = np.array([(axis.min(), axis.max()) for axis in xy.T]).T
        latitude = math.radians((low[1] + high[1]) / 2) if self._graph.geographic else 0.0
        return View(low, high, 1 / max(math.cos(latitude), 0.01))

    def _path_of(self, edges: Array) -> Floats:
        """The points of each edge, with a row of NaN after each to lift the pen."""
        points = np.full((len(edges), 3, 2), np.nan)
        points[:, 0], points[:, 1] = self.xy(self._tails[edges]), self.xy(self._heads[edges])
        return points.reshape(-1, 2)

    def _draw_edges(self, groups: list[Array], layer: int, **look: Any) -> None:
        many = sum(map(len, groups)) > _MAX_VECTOR_EDGES
        lines = LineCollection(
            [self._path_of(edges) for edges in groups], zorder=layer, rasterized=many, snap=False, **look
        )
        self.ax.add_collection(lines, autolim=False)

    def _draw_coloured(self, groups: list[Array], values: Floats, scale: ScalarMappable, widths: Any) -> None:
        self._draw_edges(
            groups, VALUE_LAYER, array=values, cmap=scale.cmap, norm=scale.norm, linewidths=widths, capstyle="round"
        )

    def _draw_dots(self, nodes: Array, share_of_spacing: float, layer: float, **look: Any) -> None:
        diameter = share_of_spacing * np.clip(self._spacing, 5, 42)
        x, y = self.xy(nodes).T
        self.ax.scatter(x, y, s=diameter**2, marker="o", linewidths=0, zorder=layer, **look)

    def _draw_arrows(self) -> None:
        """An arrowhead on each street that runs only one way."""
        is_open = self._graph.costs < np.inf
        ways = set(zip(self._tails[is_open].tolist(), self._heads[is_open].tolist(), strict=True))
        look = {"arrowstyle": "-|>", "color": style.NODE, "linewidth": 0, "mutation_scale": 16 * self.pen}
        for tail, head in sorted(ways) if self._graph.directed else ():
            if (head, tail) not in ways:
                start, end = self._xy[tail], self._xy[head]
                self.ax.annotate("", start + 0.65 * (end - start), start, arrowprops=look, zorder=MAP_LAYER)

    def _write_labels(self) -> None:
        tails, heads = self._tails[self._streets], self._heads[self._streets]
        for node, (label, (x, y)) in enumerate(zip(self._graph.nodes, self._xy, strict=True)):
            neighbours = np.setdiff1d(np.append(heads[tails == node], tails[heads == node]), node)
            angle = _widest_gap((self.xy(neighbours) - (x, y)) * (1, self.view.aspect))
            right, up = math.cos(angle), math.sin(angle)
            self.ax.annotate(
                str(label),
                (x, y),
                (9 * self.pen * right, 9 * self.pen * up),
                textcoords="offset points",
                ha=("center", "left", "right")[round(right)],
                va=("center", "bottom", "top")[round(up)],
                color=style.INK,
                size=style.SMALL_TYPE,
                path_effects=[withStroke(linewidth=2.5, foreground=style.PAPER)],
                zorder=MARK_LAYER,
                **style.LITERAL,
            )


def _positions(graph: Graph) -> Floats:
    xy = graph.coords
    if xy is None:
        from manyways.plots.layout import layout_of  # SciPy's graph routines are slow to import

        return layout_of(graph)
    if graph.geographic and np.ptp(xy[:, 0]) > 180 > np.ptp(xy[:, 0] % 360):  # it straddles the date line
        return np.column_stack([xy[:, 0] % 360, xy[:, 1]])
    return xy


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
