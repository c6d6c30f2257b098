"""The pictures, each written once for grids and graphs.

Those that take `ax` draw on it, or on a new pyplot figure, and never call `show`. A `title` of `None` describes the
result, and `""` gives none. The view frames the routes, with some context, unless `whole_map` is set.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.plots import style
from manyways.plots.canvas import Canvas, View, arrow_shares
from manyways.plots.captions import caption_of, figures_of, figures_of_loop, measure_texts
from manyways.plots.charts import marked_on, plot_front, plot_history, points_of
from manyways.plots.graph_canvas import GraphCanvas
from manyways.plots.grid_canvas import GridCanvas
from manyways.plots.page import Page, add_colour_bar, add_legend, add_title, checked
from manyways.plots.scales import Scale, field_scale, heat_scale, in_readable_unit, linear_colours
from manyways.plots.stops import stops_of
from manyways.results.choice import Choice
from manyways.results.field import MOSAIC, Field
from manyways.results.flow_field import FlowField
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.results.smoothed import SmoothedRoute, SmoothedRoutes, each_of
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_same_map
from manyways.writers.blocks import heat_of
from manyways.writers.columns.measures import measure_text
from manyways.writers.text import printable

_SHORT_LABEL = 20  # characters: two fit side by side under the slimmest map
_FAINT: dict[str, Any] = {"color": style.CANDIDATES(0.0), "linewidth": 2}


def plot(result: object, ax: Axes | None = None, **options: Any) -> Axes:
    """The map of a `Route`, `Routes`, `Choice`, `Field` or space. The options are those of its own function.

    On a new figure, a result of `mw.pareto` has its trade-off beside its map.
    """
    return _draw(result, Page.of(ax), **options)


def plot_route(route: Route, ax: Axes | None = None, *, title: str | None = None, whole_map: bool = False) -> Axes:
    """A route on its map. After `shortest(..., trace=True)`, over what the search expanded, coloured by order."""
    return _route(checked(route, Route), Page.of(ax), title, whole_map)


def plot_distances(
    space: Space,
    values: ArrayLike,
    ax: Axes | None = None,
    *,
    start: Place | None = None,
    goal: Place | None = None,
    label: str = "distance",
    title: str | None = None,
    whole_map: bool = False,
) -> Axes:
    """Values shaped like the result of `distances`. On a small grid, each cell shows its number."""
    return _field(Field(space, cast(Floats, values), label, start, goal, per_edge=False), Page.of(ax), title, whole_map)


def plot_heat(
    routes: Routes, ax: Axes | None = None, *, colorbar: bool = True, title: str | None = None, whole_map: bool = False
) -> Axes:
    """The share of the routes that use each edge or cell, on a square-root scale from 0 to 1."""
    return _heat_maps([routes], Page.of(ax), [title], whole_map, colorbar)[0]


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
    return _choice(checked(choice, Choice), Page.of(ax), title, whole_map)


def figure_of(result: object, *, title: str | None = None, whole_map: bool = False) -> Figure:
    """The picture of any result or space, ready for `savefig`. It needs no display, and pyplot never knows of it.

    A list of `Routes` gives panels, and a `Choice` that has a history has that beside its map.
    """
    page = Page(on_screen=False, with_chart=isinstance(result, Choice) and result.has_history)
    if isinstance(result, list | tuple) and not (result and isinstance(result[0], Route)):
        return _panels(result, page, None, title, whole_map)
    figure = _figure(_draw(result, page, title=title, whole_map=whole_map))
    if page.with_chart:
        plot_history(cast(Choice, result), figure.axes[-1], title="" if title == "" else None)
    return figure


def _draw(
    result: object, page: Page, *, title: str | None = None, whole_map: bool = False, colorbar: bool | None = None
) -> Axes:
    """`colorbar=None` gives a bar to the pictures that have a scale."""
    bar = colorbar is None or colorbar
    match result:
        case Route() if result.visited_indices is not None or not colorbar:
            return _route(result, page, title, whole_map, bar)
        case Routes(is_front=True) if not colorbar:
            return _front(result, page, title, whole_map)
        case Routes(method="loops") if 0 < len(result) <= len(style.LOOPS) and not colorbar:
            return _loops(result, page, title, whole_map)
        case Routes(temperature=None) if 0 < len(result) <= len(style.FEW) and not colorbar:
            return _few(result, page, title, whole_map)
        case Routes():
            return _heat_maps([result], page, [title], whole_map, bar)[0]
        case Field():
            return _field(result, page, title, whole_map, bar)
        case _ if colorbar:
            raise InputError(f"colorbar=True does not apply: the picture of this {type(result).__name__} has no scale.")
        case [Route() as first, *others]:
            return _few([first, *cast(list[Route], others)], page, title, whole_map)
        case SmoothedRoute() | SmoothedRoutes():
            return _smoothed(result.space, each_of(result), page, title, whole_map)
        case Choice():
            return _choice(result, page, title, whole_map)
        case Space():
            return _space(result, page, title, whole_map)
    advice = "Give routes, or for an array of values, mw.Field(space, values)"
    if isinstance(result, list | tuple):
        advice = "A list must hold single routes. For a list of Routes, use plot_panels"
    raise InputError(f"There is no picture of a {type(result).__name__}. {advice}.")


def _route(route: Route, page: Page, title: str | None, whole_map: bool, colorbar: bool = True) -> Axes:
    canvas, visited = canvas_of(route.space), route.visited_indices
    searched = [] if visited is None else [canvas.extent(visited, route.space)]
    view = view_of(canvas, [canvas.extent_of_route(route), *searched], whole_map)
    figures = figures_of(route)
    counts = [] if measure_texts(route) else [style.counted(len(route.steps), "step")]
    counts += [] if visited is None else [f"{len(visited):,} expanded"]
    is_long = bool(counts) and len(figures) > _SHORT_LABEL
    canvas.open(page.axes_for(view, bar=colorbar and visited is not None, lines=2 + is_long)[0], view)
    canvas.draw_map()
    caption = "\n".join([figures, ", ".join(counts)]) if is_long else ", ".join([figures, *counts])
    if visited is not None:
        order = np.full(route.space.shape, np.nan, np.float32)
        are_nodes = visited < order.size  # and no spots
        order.reshape(-1)[visited[are_nodes]] = np.arange(1, len(visited) + 1, dtype=np.float32)[are_nodes]
        scale = linear_colours(order, style.ORDER)
        canvas.draw_values(order, scale)
        if colorbar:
            bar = add_colour_bar([canvas.ax], view, scale, "order of expansion")
            bar.set_ticks(MaxNLocator("auto", steps=(1, 2, 5, 10), integer=True))
    canvas.draw_route(route, style.ROUTE, 2.6, "route")
    return _finish(canvas, [route], title, caption)


def _field(field: Field, page: Page, title: str | None, whole_map: bool, colorbar: bool = True) -> Axes:
    field, canvas, stops = in_readable_unit(field), canvas_of(field.space), stops_of([field])
    view = view_of_field(canvas, field, whole_map)
    canvas.open(page.axes_for(view, bar=colorbar, lines=2 if title else 1)[0], view)
    scale = field_scale(field)
    if isinstance(field, FlowField):
        canvas.draw_map()
        canvas.draw_values(field.values, scale.colours)
        canvas.draw_steps(field, scale.colours)
    elif field.is_use or field.is_difference:
        canvas.draw_map()
        canvas.draw_heat(np.where(np.isfinite(field.values), field.values, 0), scale.colours)
    elif isinstance(canvas, GraphCanvas) and field.per_edge:
        canvas.draw_map()
        canvas.draw_edge_values(scale.shown(field), scale.colours, stress_low=scale.corridor)
    else:
        canvas.draw_field(field.values, scale.colours, "beyond the cutoff" if field.name == MOSAIC else "out of reach")
    canvas.mark_stops(stops)
    canvas.name_patches(field.patches or {}, field.space)
    if colorbar:
        _add_scale([canvas.ax], view, scale)
    add_legend(canvas.ax)
    add_title(canvas.ax, title, "")
    return canvas.ax


def view_of_field(canvas: Canvas, field: Field, whole_map: bool = False) -> View:
    """Flows are framed as heat is. Other values are framed wherever there are any."""
    if field.is_use or field.is_difference:
        used = canvas.extent_of_heat(field.values, field.space)
    elif (known := np.isfinite(field.values)).all():
        used = np.empty(0)
    elif field.kind == "node":
        used = canvas.extent(np.flatnonzero(known), field.space)
    else:
        used = canvas.extent_of_heat(known, field.space)
    patches = [canvas.extent(patch, field.space) for patch in (field.patches or {}).values()]
    return view_of(canvas, [used, *patches], whole_map or not len(used))


def _space(space: Space, page: Page, title: str | None, whole_map: bool) -> Axes:
    canvas = canvas_of(space)
    free = canvas.extent_of_heat(space.open_places(), space) if isinstance(space, Grid) else np.empty(0)
    view = view_of(canvas, [free], whole_map or not len(free))
    canvas.open(page.axes_for(view, bar=False, lines=1)[0], view)
    canvas.draw_map()
    add_title(canvas.ax, title, repr(space).strip("<>"))
    return canvas.ax


def _heat_maps(
    sets: Sequence[Routes], page: Page, titles: Sequence[str | None], whole_map: bool, colorbar: bool = True
) -> Sequence[Axes]:
    canvases = [canvas_of(checked(routes, Routes).space) for routes in sets]
    check_same_map((routes.space for routes in sets), "Panels share one view, so their routes")
    heats = list(map(heat_of, sets))
    view = view_of_heat(canvases[0], sets, heats, whole_map)
    axes = page.axes_for(view, len(sets), bar=colorbar)
    scale = heat_scale()
    name_method = len({routes.method for routes in sets}) > 1
    for routes, canvas, heat, ax, title in zip(sets, canvases, heats, axes, titles, strict=True):
        canvas.open(ax, view)
        canvas.draw_map()
        canvas.draw_heat(heat, scale.colours)
        canvas.mark_stops(stops_of([routes]))
        add_title(ax, title, caption_of(routes, name_method))
    add_legend(axes[(len(axes) - 1) // 2])
    if colorbar:
        _add_scale(axes, view, scale)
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
        axes[0].figure.suptitle(printable(title), **style.LITERAL)
    return _figure(axes[0])


def _few(routes: Sequence[Route], page: Page, title: str | None, whole_map: bool) -> Axes:
    """Each in its own colour, and thinner than the one before, so that all show where they meet.

    If there are more routes than colours, these repeat, and there is no key.
    """
    canvas = canvas_of(routes[0].space)
    check_same_map((checked(route, Route).space for route in routes), "The routes of one picture")
    view = view_of(canvas, list(map(canvas.extent_of_route, routes)), whole_map)
    if len(routes) > len(style.FEW):
        canvas.open(page.axes_for(view, bar=False, lines=2)[0], view)
        canvas.draw_map()
        for route, colour in zip(routes, cycle(style.LOOPS)):
            canvas.draw_route(route, colour, 1.8, "", halo=False)
        return _finish(canvas, routes, title, style.counted(len(routes), "route"))
    figures = list(map(figures_of, routes))
    columns = 2 if max(map(len, figures)) <= _SHORT_LABEL else 1
    canvas.open(page.axes_for(view, bar=False, lines=(len(routes) + 3) // columns + 2)[0], view)
    canvas.draw_map()
    for number, (route, width) in enumerate(zip(routes, style.narrowing(len(routes)), strict=True)):
        label = f"{number}: {figures[number]}"
        canvas.draw_route(route, style.FEW[number], width, label, halo=number == 0)
    return _finish(canvas, routes, title, style.counted(len(routes), "route"), columns)


def _smoothed(space: Space, lines: Sequence[SmoothedRoute], page: Page, title: str | None, whole_map: bool) -> Axes:
    """One is drawn over the route that it was made from, and several each in a colour."""
    canvas, routes = canvas_of(space), [line.route for line in lines]
    view = view_of(canvas, list(map(canvas.extent_of_route, routes)), whole_map or not routes)
    canvas.open(page.axes_for(view, bar=False, lines=2)[0], view)
    canvas.draw_map()
    if len(lines) == 1:
        canvas.draw_route(routes[0], style.ROUTE, 2.6, "route")
        canvas.draw_line(canvas.xy(lines[0].indices), style.SMOOTHED, 1.8, "smoothed", halo=False, dots=True)
        length = measure_text("length", lines[0].length, space)
        return _finish(canvas, routes, title, f"{style.counted(len(lines[0]) - 1, 'leg')}, length {length}", 5)
    for line, colour in zip(lines, cycle(style.LOOPS)):
        canvas.draw_line(canvas.xy(line.indices), colour, 1.5, "", halo=False, dots=True)
    return _finish(canvas, routes, title, style.counted(len(lines), "smoothed route"))


def _loops(loops: Routes, page: Page, title: str | None, whole_map: bool) -> Axes:
    """On a new figure each has a small map of its own, since they cross too often to follow on one."""
    if page.axes is not None or len(loops) == 1:
        canvas = _over_candidates(loops, page, whole_map, False, 4)
        for number, (loop, width) in enumerate(zip(loops, np.geomspace(4.5, 1.2, len(loops)), strict=True)):
            canvas.draw_route(loop, style.LOOPS[number], width, f"{number}: {figures_of_loop(loop)}", halo=number == 0)
            canvas.draw_arrows(loop, style.LOOPS[number], arrow_shares(number, len(loops)))
        return _finish(canvas, [loops.shortest], title, caption_of(loops, True), columns=1)
    canvas = canvas_of(loops.space)
    view = view_of(canvas, list(map(canvas.extent_of_route, loops)), whole_map)
    axes = page.small_maps(view, len(loops))
    for number, (loop, ax) in enumerate(zip(loops, axes, strict=True)):
        canvas.open(ax, view)
        canvas.draw_map()
        canvas.draw_route(loop, style.ROUTE, 2.8, "")
        canvas.draw_arrows(loop, style.ROUTE, np.arange(0.125, 1, 0.25))
        canvas.mark_stops(stops_of([loop]))
        add_title(ax, None, f"{number}: " + figures_of_loop(loop, "\n"))
    _figure(axes[0]).suptitle(printable(caption_of(loops, True) if title is None else title), **style.LITERAL)
    return axes[0]


def _over_candidates(routes: Routes, page: Page, whole_map: bool, shown: bool, lines: int) -> Canvas:
    """The map, and if they are to be `shown`, all the routes faintly."""
    canvas, heat = canvas_of(routes.space), heat_of(routes)
    view = view_of_heat(canvas, [routes], [heat], whole_map)
    canvas.open(page.axes_for(view, bar=False, lines=lines)[0], view)
    canvas.draw_map()
    if shown:
        canvas.draw_heat(heat, ScalarMappable(Normalize(0, 1), style.CANDIDATES))
    return canvas


def _front(front: Routes, page: Page, title: str | None, whole_map: bool) -> Axes:
    marked, has_others = marked_on(front), len(front) > len(style.FEW)
    page = replace(page, with_chart=page.axes is None and len(front) > 1)
    canvas = _over_candidates(front, page, whole_map, has_others, len(marked) // 2 + 4)
    for (number, colour), width in zip(marked.items(), style.narrowing(len(marked)), strict=True):
        first, second = (style.short_number(value, 5) for value in points_of(front)[number])
        canvas.draw_route(front[number], colour, width, f"{number}: {first} and {second}", halo=number == 0)
    if has_others:
        canvas.add_key("the others", **_FAINT)
    if page.with_chart:
        plot_front(front, ax=_figure(canvas.ax).axes[-1], title="" if title == "" else None)
    return _finish(canvas, [front.shortest], title, front.front_verdict, columns=2)


def _choice(choice: Choice, page: Page, title: str | None, whole_map: bool) -> Axes:
    routes, is_measured = choice.routes, bool(measure_texts(choice.routes.shortest))
    canvas = _over_candidates(routes, page, whole_map, choice.has_history, 4 + 2 * is_measured)
    for name, route in choice.best_and_shortest().items():
        score = style.short_number(cast(float, route.score), 5)
        label = f"{name}: {figures_of(route)}, {'rejected' if route.score == np.inf else f'score {score}'}"
        canvas.draw_route(route, *style.BEST_AND_SHORTEST[name], label, halo=name == "best")
    if choice.has_history:
        canvas.add_key("candidates", **_FAINT)
    caption = f"the best of {style.counted(len(routes.firsts()), 'distinct route')}"
    if choice.proven:
        caption = choice.verdict
    elif choice.lower_bound > -np.inf:
        caption = f"{choice.verdict}; lower bound {style.short_number(choice.lower_bound, 5)}"
    return _finish(canvas, [routes.shortest], title, caption, columns=1 if is_measured else 2)


def _finish(canvas: Canvas, routes: Sequence[Route], title: str | None, caption: str, columns: int = 4) -> Axes:
    canvas.mark_stops(stops_of(routes))
    add_legend(canvas.ax, columns)
    add_title(canvas.ax, title, caption)
    return canvas.ax


def canvas_of(space: Space) -> Canvas:
    return GraphCanvas(space) if isinstance(space, Graph) else GridCanvas(cast(Grid, space))


def view_of_heat(canvas: Canvas, sets: Sequence[Routes], heats: Sequence[Floats], whole_map: bool = False) -> View:
    """With the shortest routes and every end, even where no route of the sets goes."""
    extents = []
    for routes, heat in zip(sets, heats, strict=True):
        ends = canvas.extent(np.concatenate(routes.end_indices), routes.space)
        extents += [canvas.extent_of_heat(heat, routes.space), canvas.extent_of_route(routes.shortest), ends]
    return view_of(canvas, extents, whole_map)


def view_of(canvas: Canvas, extents: list[Array], whole_map: bool) -> View:
    return (canvas.whole() if whole_map else canvas.around(np.concatenate(extents))).not_too_slim()


def _add_scale(axes: Sequence[Axes], view: View, scale: Scale) -> None:
    bar = add_colour_bar(axes, view, scale.colours, scale.label)
    bar.set_ticks(scale.ticks, labels=scale.tick_labels())
    bar.minorticks_off()


def _figure(ax: Axes) -> Figure:
    return ax.figure.figure  # past any subfigure
