"""The pictures, each written once for grids and graphs.

Those that take `ax` draw on it, or on a new pyplot figure, and never call `show`. A `title` of `None` describes the
result, and `""` gives none. The view frames the routes, with some context, unless `whole_map` is set.
"""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from manyways.arrays import Array, Floats
from manyways.errors import InputError
from manyways.plots import style
from manyways.plots.canvas import Canvas
from manyways.plots.graph_canvas import GraphCanvas
from manyways.plots.grid_canvas import GridCanvas
from manyways.plots.page import Page, add_colour_bar, add_legend, add_title, off_screen
from manyways.plots.view import View
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.graph import Graph
from manyways.spaces.grid import Grid
from manyways.spaces.places import Place
from manyways.spaces.space import Space

_SHARE_TICKS = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 1)


def plot_route(route: Route, ax: Axes | None = None, *, title: str | None = None, whole_map: bool = False) -> Axes:
    """A route on its map. After `shortest(..., trace=True)`, over what the search expanded, coloured by order."""
    return _route(_checked(route, Route), _page_of(ax), title, whole_map)


def plot_distances(
    space: Space,
    values: ArrayLike,
    ax: Axes | None = None,
    *,
    start: Place | None = None,
    goal: Place | None = None,
    label: str = "distance",
    title: str | None = None,
) -> Axes:
    """Values shaped like the result of `distances`. On a small grid, each cell shows its number."""
    return _field(Field(space, cast(Floats, values), label, start, goal, per_edge=False), _page_of(ax), title)


def plot_heat(
    routes: Routes, ax: Axes | None = None, *, colorbar: bool = True, title: str | None = None, whole_map: bool = False
) -> Axes:
    """The share of the routes that use each edge or cell, on a square-root scale from 0 to 1."""
    return _heat_maps([routes], _page_of(ax), [title], whole_map, colorbar)[0]


def plot_panels(
    routes_list: Iterable[Routes],
    axes: Iterable[Axes] | None = None,
    *,
    titles: Sequence[str] | None = None,
    title: str | None = None,
    whole_map: bool = False,
) -> Figure:
    """A row of heat maps with one view and one colour bar. `titles` has one for each, and `title` heads them all."""
    page = Page(None if axes is None else list(np.ravel(cast(Any, axes))))
    return _panels(list(routes_list), page, titles, title, whole_map)


def plot_choice(choice: Choice, ax: Axes | None = None, *, title: str | None = None, whole_map: bool = False) -> Axes:
    """The winner beside the shortest route, over the faint candidates."""
    return _choice(_checked(choice, Choice), _page_of(ax), title, whole_map)


def figure_of(
    result: Route | Routes | Sequence[Routes] | Field | Choice, *, title: str | None = None, whole_map: bool = False
) -> Figure:
    """The picture of any result, ready for `savefig`. It needs no display, and pyplot never knows of it."""
    page = Page(new_figure=off_screen)
    match result:
        case Route():
            return _figure(_route(result, page, title, whole_map))
        case Routes():
            return _figure(_heat_maps([result], page, [title], whole_map)[0])
        case Field():
            return _figure(_field(result, page, title))
        case Choice():
            return _figure(_choice(result, page, title, whole_map))
        case list() | tuple():
            return _panels(result, page, None, title, whole_map)
    raise InputError(f"There is no picture of a {type(result).__name__}. Give a Route, Routes, or a list of Routes.")


def _route(route: Route, page: Page, title: str | None, whole_map: bool) -> Axes:
    canvas, visited = _canvas_of(route.space), route.visited_indices
    view = _view(canvas, [route.indices] if visited is None else [route.indices, visited], whole_map)
    canvas.open(page.axes_for(view, bar=visited is not None, lines=2)[0], view)
    canvas.draw_map()
    caption = f"cost {style.short_number(route.cost, 5)}, {_counted(len(route.steps), 'step')}"
    if visited is not None:
        order = np.full(route.space.shape, np.nan, np.float32)
        order.reshape(-1)[visited] = np.arange(1, len(visited) + 1, dtype=np.float32)
        scale = _scale_of(order, style.ORDER)
        canvas.draw_values(order, scale)
        bar = add_colour_bar([canvas.ax], view, scale, "order of expansion")
        bar.set_ticks(MaxNLocator("auto", steps=(1, 2, 5, 10), integer=True))
        caption += f", {len(visited):,} expanded"
    canvas.draw_route(route.indices, style.ROUTE, 2.6, "route")
    canvas.mark_ends(*route.indices[[0, -1]])
    add_legend(canvas.ax)
    add_title(canvas.ax, title, caption)
    return canvas.ax


def _field(field: Field, page: Page, title: str | None) -> Axes:
    space, canvas = field.space, _canvas_of(field.space)
    start = None if field.start is None else space.index(field.start, "start")
    goal = None if field.goal is None else space.index(field.goal, "goal")
    view = _view(canvas, [], whole_map=True)
    canvas.open(page.axes_for(view, bar=True, lines=2 if title else 1)[0], view)
    scale = _scale_of(field.values, style.DISTANCE)
    canvas.draw_field(field.values, scale)
    canvas.mark_ends(start, goal)
    add_colour_bar([canvas.ax], view, scale, field.name)
    add_legend(canvas.ax)
    add_title(canvas.ax, title, "")
    return canvas.ax


def _heat_maps(
    sets: Sequence[Routes], page: Page, titles: Sequence[str | None], whole_map: bool, colorbar: bool = True
) -> Sequence[Axes]:
    canvases = [_canvas_of(_checked(routes, Routes).space) for routes in sets]
    if len({routes.space.shape for routes in sets}) > 1:
        raise InputError("Panels share one view, so their routes must be on the same map. Use plot_heat for each.")
    heats = [routes.heat() for routes in sets]
    used = [canvas.used(heat) for canvas, heat in zip(canvases, heats, strict=True)]
    view = _view(canvases[0], used + [routes.shortest.indices for routes in sets], whole_map)
    axes = page.axes_for(view, len(sets), bar=colorbar)
    scale = ScalarMappable(PowerNorm(0.5, 0, 1), style.HEAT)  # most edges carry few routes: give those more colours
    name_method = len({routes.method for routes in sets}) > 1
    for routes, canvas, heat, ax, title in zip(sets, canvases, heats, axes, titles, strict=True):
        canvas.open(ax, view)
        canvas.draw_map()
        canvas.draw_heat(heat, scale)
        canvas.mark_ends(*routes.shortest.indices[[0, -1]])
        add_title(ax, title, _caption(routes, name_method))
    add_legend(axes[(len(axes) - 1) // 2])
    if colorbar:
        add_colour_bar(axes, view, scale, "share of routes").set_ticks(_SHARE_TICKS)
    return axes


def _panels(
    sets: Sequence[Routes], page: Page, titles: Sequence[str] | None, title: str | None, whole_map: bool
) -> Figure:
    if not sets or isinstance(sets[0], Route):
        raise InputError("There are no panels to draw. Give a list of Routes, such as one for each temperature.")
    for name, given in (("axes", page.axes), ("titles", titles)):
        if given is not None and len(given) != len(sets):
            raise InputError(f"{name} needs one entry for each of the {len(sets)} panels, not {len(given)}.")
    axes = _heat_maps(sets, page, [None] * len(sets) if titles is None else titles, whole_map)
    if title:
        axes[0].figure.suptitle(title, **style.LITERAL)
    return _figure(axes[0])


def _choice(choice: Choice, page: Page, title: str | None, whole_map: bool) -> Axes:
    routes, canvas = choice.routes, _canvas_of(choice.routes.space)
    heat = routes.heat()
    view = _view(canvas, [canvas.used(heat), routes.shortest.indices], whole_map)
    canvas.open(page.axes_for(view, bar=False, lines=4)[0], view)
    canvas.draw_map()
    canvas.draw_heat(heat, ScalarMappable(Normalize(0, 1), style.CANDIDATES))
    for name, route, score, colour, width in (
        ("best", choice.route, choice.score, style.WINNER, 5.0),
        ("shortest", routes[0], choice.scores[0], style.RIVAL, 1.4),  # thin and on top, so both show where they meet
    ):
        label = f"{name}: cost {style.short_number(route.cost, 5)}, score {style.short_number(score, 5)}"
        canvas.draw_route(route.indices, colour, width, label, halo=name == "best")
    canvas.add_key("candidates", color=style.CANDIDATES(0.0), linewidth=2)
    canvas.mark_ends(*routes.shortest.indices[[0, -1]])
    add_legend(canvas.ax, columns=2)
    add_title(canvas.ax, title, f"the best of {_counted(len(routes.paths.firsts()), 'distinct route')}")
    return canvas.ax


def _canvas_of(space: Space) -> Canvas:
    return GraphCanvas(space) if isinstance(space, Graph) else GridCanvas(cast(Grid, space))


def _view(canvas: Canvas, places: list[Array], whole_map: bool) -> View:
    return (canvas.whole() if whole_map else canvas.around(np.concatenate(places))).not_too_slim()


def _scale_of(values: Array, colours: Colormap) -> ScalarMappable:
    known = np.isfinite(values)
    if not known.any():
        return ScalarMappable(Normalize(0, 1), colours)
    least, most = float(values.min(where=known, initial=np.inf)), float(values.max(where=known, initial=-np.inf))
    return ScalarMappable(Normalize(least, most if most > least else least + max(1, abs(least))), colours)


def _caption(routes: Routes, name_method: bool) -> str:
    how = [routes.method] if name_method or routes.temperature is None else []
    how += [] if routes.temperature is None else [f"temperature {routes.temperature:g}"]
    if not len(routes):
        return f"{', '.join(how)}\nno routes"
    distinct = len(routes.paths.firsts())
    return f"{', '.join(how)}\n{distinct:,} distinct of {len(routes):,}, mean stretch {routes.stretch.mean():.2f}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _page_of(ax: Axes | None) -> Page:
    return Page(None if ax is None else [_checked(ax, Axes)])


def _figure(ax: Axes) -> Figure:
    return ax.figure.figure  # past any subfigure


def _checked(given: Any, kind: type) -> Any:
    if not isinstance(given, kind):
        raise InputError(f"Expected {kind.__name__}, not {type(given).__name__}.")
    return given
