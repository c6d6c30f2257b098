"""A result as a Bokeh page: a map to pan and zoom, figures on hover, and a slider over several sets of routes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from bokeh import models, plotting
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex

from manyways.core.arrays import Array
from manyways.core.errors import InputError
from manyways.plots import style
from manyways.plots.canvas import Canvas, View, arrow_shares, arrows_along
from manyways.plots.captions import caption_of, figures_of, figures_of_loop
from manyways.plots.charts import axis_names, marked_on, points_of
from manyways.plots.pictures import canvas_of, view_of, view_of_field, view_of_heat
from manyways.plots.scales import Scale, field_scale, heat_scale, in_readable_unit
from manyways.plots.stops import PATCH, Stops, stops_of
from manyways.plots.web.maps import GraphMap, GridMap, levels_of, mapper_of
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.flow_field import FlowField
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.space import Space, check_same_map
from manyways.writers.blocks import heat_of
from manyways.writers.columns.measures import MEASURES, SNAPS, measure_text, place_text
from manyways.writers.layer import route_layer, sets_in
from manyways.writers.text import printable

_ROUTES_SHOWN = 5
_POINTS_ADDED = 500
_MARKS = {"start": ("circle", 13), "waypoint": ("diamond", 17), "goal": ("star", 20)}
_SHOW = """
const chosen = slider.value
for (const [box, renderers] of [heats, routes].entries())
    for (const [number, renderer] of renderers.entries())
        if (renderer) renderer.visible = number == chosen && boxes.active.includes(box)
caption.text = captions[chosen]
"""


class _Heat(Field):
    """That of routes. Unlike a user's field, it has a value for each piece of an edge that is cut at spots."""

    def __post_init__(self) -> None:
        pass


class _Pen(NamedTuple):
    """Some routes that look alike, under one entry in the legend."""

    label: str
    routes: list[Route]
    colour: str
    width: float
    arrows: tuple[float, ...] = ()  # the shares of each line at which they show its direction


class _Scene(NamedTuple):
    """What one position of the slider shows."""

    caption: str
    field: Field | None
    pens: list[_Pen]
    beneath: bool = False  # the routes are bands under the heat, whose colours then stay true


def page_of(result: object) -> Any:
    """The layout for a `Route`, `Routes`, a list of either, a `Choice` or a `Field`."""
    if isinstance(result, FlowField):
        raise InputError(
            "A web page has no arrows. Save a picture, or the costs alone as mw.Field(space, flow.values)."
        )
    if isinstance(result, Field):
        result, space, canvas = in_readable_unit(result), result.space, canvas_of(result.space)
        page = _Page(space, canvas, view_of_field(canvas, result), field_scale(result))
        return page.of([_Scene(printable(result.name), result, [])], stops_of([result]))
    if isinstance(result, Route):
        canvas = canvas_of(result.space)
        page = _Page(result.space, canvas, view_of(canvas, [canvas.extent_of_route(result)], False), None)
        start, goal = (place_text(end, result.space) for end in result.ends)
        scene = _Scene(
            f"Route from {start} to {goal}: {figures_of(result)}", None, [_Pen("route", [result], style.ROUTE, 4)]
        )
        return page.of([scene], stops_of([result]))
    if isinstance(result, list | tuple) and result and all(isinstance(route, Route) for route in result):
        return _page_of_few(result)
    sets = sets_in(result)
    heats = [_Heat(routes.space, heat_of(routes), "heat", per_edge=True) for routes in sets]
    canvas, scale = canvas_of(sets[0].space), heat_scale()
    faint, chart = replace(scale, colours=ScalarMappable(Normalize(0, 1), style.CANDIDATES), ticks=()), None
    if isinstance(result, Routes) and result.is_front:
        scale, marked, chart = faint, marked_on(result), _trade_off(result)
        pens = [
            _Pen(f"route {number}", [result[number]], colour, 1.5 * width)
            for (number, colour), width in zip(marked.items(), style.narrowing(len(marked)), strict=True)
        ]
        scenes = [_Scene(result.front_verdict, heats[0], pens)]
    elif isinstance(result, Routes) and result.method == "loops":
        scale, widths = faint, np.geomspace(9, 2, len(style.LOOPS)).tolist()
        looks = enumerate(zip(result, style.LOOPS, widths, strict=False))
        pens = [
            _Pen(f"{at}: {figures_of_loop(loop)}", [loop], colour, width, tuple(arrow_shares(at, len(result))))
            for at, (loop, colour, width) in looks
        ]
        scenes = [_Scene(caption_of(result, True), heats[0], pens)]
    elif isinstance(result, Routes) and result.temperature is None and 0 < len(result) <= len(style.FEW):
        scale, scenes = faint, [_Scene(style.counted(len(result), "route"), heats[0], _pen_for_each(result))]
    elif isinstance(result, Choice):
        scale = faint
        pens = [
            _Pen(name, [route], *style.BEST_AND_SHORTEST[name]) for name, route in result.best_and_shortest().items()
        ]
        scenes = [_Scene(repr(result).strip("<>"), heats[0], pens)]
    else:
        scenes = [_with_leaders(*each, not canvas.heat_hides_routes) for each in zip(sets, heats, strict=True)]
    page = _Page(sets[0].space, canvas, view_of_heat(canvas, sets, [heat.values for heat in heats]), scale)
    layout = page.of(scenes, stops_of(sets))
    if chart is not None:
        layout.children.append(chart)
    return layout


def _pen_for_each(routes: Sequence[Route]) -> list[_Pen]:
    looks = zip(routes, style.FEW, style.narrowing(len(routes)), strict=False)
    return [_Pen(f"route {at}", [route], colour, 1.5 * width) for at, (route, colour, width) in enumerate(looks)]


def _page_of_few(routes: Sequence[Route]) -> Any:
    check_same_map((route.space for route in routes), "The routes of one picture")
    canvas = canvas_of(routes[0].space)
    pens = _pen_for_each(routes) if len(routes) <= len(style.FEW) else [_Pen("routes", list(routes), style.ROUTE, 2.5)]
    page = _Page(routes[0].space, canvas, view_of(canvas, list(map(canvas.extent_of_route, routes)), False), None)
    return page.of([_Scene(style.counted(len(routes), "route"), None, pens)], stops_of(routes))


def _trade_off(front: Routes) -> Any:
    """Every route of a front, with those on the map in their colours."""
    (x, y), marked, numbers = points_of(front).T, marked_on(front), range(len(front))
    names, faint = axis_names(front.score_names), to_hex(style.CANDIDATES(1.0))
    chart = plotting.figure(tools="pan,box_zoom,reset,save", height=260, sizing_mode="stretch_width", name="front")
    chart.toolbar.logo = None
    for axis, name in zip((chart.xaxis, chart.yaxis), names, strict=True):
        axis.update(axis_label=models.PlainText(name), axis_label_text_font_style="normal")
    chart.step(x[x.argsort()], y[x.argsort()], mode="after", color=faint)
    data = {"route": list(numbers), "score": x, "second_score": y}
    look = {"colour": [marked.get(at, faint) for at in numbers], "size": [6 + 7 * (at in marked) for at in numbers]}
    dots = chart.scatter("score", "second_score", source=data | look, color="colour", size="size")
    tips = [("route", "@route"), ("score", "@score{%.7g}"), ("second score", "@second_score{%.7g}")]
    formats = dict.fromkeys(("@score", "@second_score"), "printf")
    chart.add_tools(models.HoverTool(renderers=[dots], tooltips=tips, formatters=formats, visible=False))
    return chart


def _with_leaders(routes: Routes, heat: Field, beneath: bool) -> _Scene:
    """The heat, and the best few routes by their scores; without scores, the cheapest and those least like it."""
    distinct = routes.unique()
    if (scores := distinct.paths.extras.get("score")) is None:
        labels = "cheapest", "other ways" if routes.trips is None else "some others"
        few = list(distinct.diverse(_ROUTES_SHOWN)) if len(routes) else []
    else:
        order = np.argsort(scores, kind="stable")[:_ROUTES_SHOWN]
        labels, few = ("best", "runners-up"), list(distinct[order[scores[order] < np.inf]])
    others = _Pen(labels[1], few[1:], style.RUNNER_UP, 9 if beneath else 1.5)
    leader = _Pen(labels[0], few[:1], style.LEADER, 12 if beneath else 4)
    return _Scene(caption_of(routes, name_method=True).replace("\n", ": "), heat, [others, leader], beneath)


class _Page:
    def __init__(self, space: Space, canvas: Canvas, view: View, scale: Scale | None) -> None:
        zoom = models.WheelZoomTool(zoom_on_axis=False)
        self._figure = figure = plotting.figure(
            tools=["pan", zoom, "zoom_in", "zoom_out", "reset", "save"],
            active_scroll=zoom,
            match_aspect=True,
            sizing_mode="stretch_both",
            lod_threshold=None,  # skipping points while panning would join streets that never meet
            x_axis_type=None,
            y_axis_type=None,
            outline_line_color=style.FRAME,
            name="map",
        )
        figure.toolbar.logo = None
        self._space, self._canvas, self._scale = space, canvas, scale
        self._keys: dict[str, Any] = {}
        self._map: GraphMap | GridMap = canvas.web_map(figure, view)
        self._map.draw_map().level = "image"
        # Only ranges that follow data keep one scale both ways, so they follow the view's unseen corners.
        corners = self._map.on_page(np.array(list(product(*zip(view.low, view.high, strict=True)))))
        frame = figure.scatter(*corners.T, alpha=0)
        for extent in (figure.x_range, figure.y_range):
            extent.update(renderers=[frame], range_padding=0.02)

    def of(self, scenes: list[_Scene], stops: Stops) -> Any:
        scale, figure = self._scale, self._figure
        heats = [self._map.draw_field(scene.field, scale) for scene in scenes if scene.field and scale]
        routes = [self._draw_routes(scene) for scene in scenes]
        for renderer in filter(None, heats[1:] + routes[1:]):
            renderer.visible = False
        self._mark_stops(stops)
        if scale is not None:
            self._explain(heats, scale)
        keys = [models.LegendItem(label=label, **key) for label, key in self._keys.items()]
        legend = models.Legend(items=keys, orientation="horizontal", border_line_color=None, margin=2, spacing=14)
        figure.add_layout(legend, "below")

        caption = models.Div(text=scenes[0].caption, render_as_text=True, disable_math=True, name="caption")
        caption.styles = {"font-size": "15px"}
        slider = models.Slider(start=0, end=max(len(scenes) - 1, 1), value=0, show_value=False, tooltips=False)
        boxes = models.CheckboxGroup(labels=["heat", "routes"], active=[0, 1], inline=True)
        slider.visible, boxes.visible = len(scenes) > 1, bool(heats and any(routes))
        parts = {"slider": slider, "boxes": boxes, "caption": caption, "heats": heats, "routes": routes}
        show = models.CustomJS(args=parts | {"captions": [scene.caption for scene in scenes]}, code=_SHOW)
        slider.js_on_change("value", show)
        boxes.js_on_change("active", show)
        controls = models.Row(boxes, slider, caption, sizing_mode="stretch_width", styles={"flex-wrap": "wrap"})
        for control in controls.children:
            control.update(align="center", margin=(6, 12))
        return models.Column(controls, figure, sizing_mode="stretch_both")

    def _draw_routes(self, scene: _Scene) -> Any:
        """All in one renderer, so that they have one tooltip."""
        drawn = [(pen, route) for pen in scene.pens for route in pen.routes]
        if not drawn:
            return None
        # Where routes meet, the first is hovered and the last is seen, so the widest comes twice.
        pens, routes = zip(max(drawn, key=lambda pair: pair[0].width), *drawn, strict=True)
        rows = [
            row
            for block in route_layer(self._space, routes, [pen.label for pen in pens]).blocks()
            for row in block.rows()
        ]
        data: dict[str, Any] = {name: [_shown(name, row[name], self._space) for row in rows] for name in rows[0]}
        data["cost"] = [f"{cost} {self._space.unit or ''}".rstrip() for cost in data["cost"]]
        tips = [(name, f"@{name}") for name in data]
        lines = [_dense(self._map.on_page(self._canvas.line_of(route))) for route in routes]
        data |= {"xs": [line[:, 0] for line in lines], "ys": [line[:, 1] for line in lines]}
        data |= {"colour": [pen.colour for pen in pens], "width": [pen.width for pen in pens]}
        look = {"line_color": "colour", "line_width": "width", "line_join": "round", "line_cap": "round"}
        renderer = self._figure.multi_line(source=data, hover_line_color=style.HOVERED, **look)
        renderer.level = "underlay" if scene.beneath else "glyph"
        self._add_hover([renderer], tips, attachment="above")
        for row, pen in enumerate(pens):
            self._keys.setdefault(pen.label, {"renderers": [renderer], "index": row})
        for pen, line in zip(pens[1:], lines[1:], strict=True):
            if pen.arrows:
                renderer.js_link("visible", self._draw_arrows(line, pen), "visible")
        return renderer

    def _draw_arrows(self, line: Array, pen: _Pen) -> Any:
        tails, heads = arrows_along(line, np.array(pen.arrows))
        ends = dict(zip(("x_start", "y_start", "x_end", "y_end"), (*tails.T, *heads.T), strict=True))
        head = models.VeeHead(size=22, fill_color=pen.colour, line_color=style.PAPER)
        arrows = models.Arrow(source=models.ColumnDataSource(ends), end=head, line_alpha=0, name="arrows")
        self._figure.add_layout(arrows)
        return arrows

    def _mark_stops(self, stops: Stops) -> None:
        look = {"fill_color": style.PAPER, "line_color": style.INK, "line_width": 1.3}
        if PATCH in stops:
            x, y = self._map.on_page(self._canvas.outlines(stops)).T
            self._keys[PATCH] = {"renderers": [self._figure.line(x, y, color=style.INK, width=1.3, name=PATCH)]}
        for role, xy in self._canvas.xy_of_stops(stops).items():
            (x, y), (marker, size) = self._map.on_page(xy).T, _MARKS[role]
            marks = self._figure.scatter(x, y, marker=marker, size=size * style.mark_scale(len(x)), name=role, **look)
            self._keys[role] = {"renderers": [marks]}
        if numbers := self._canvas.waypoint_numbers(stops):
            x, y = self._map.on_page(np.array(list(numbers))).T
            type_ = {"text_color": style.INK, "text_font_size": "12px", "text_font_style": "bold"}
            texts = self._figure.text(x, y, list(numbers.values()), x_offset=6, y_offset=-6, name="numbers", **type_)
            self._keys["waypoint"]["renderers"].append(texts)

    def _explain(self, heats: list[Any], scale: Scale) -> None:
        tips = [(printable(scale.label), "@value{%.5g}")] + [("name", "@name")] * ("name" in heats[0].data_source.data)
        topmost = [("value", "ascending" if scale.corridor else "descending")]
        self._add_hover(heats, tips, formatters={"@value": "printf"}, sort_by=topmost, attachment="below")
        if scale.ticks:
            labels = dict(zip(levels_of(scale.ticks, scale).tolist(), scale.tick_labels(), strict=True))
            bar = models.ColorBar(
                color_mapper=mapper_of(scale), title=models.PlainText(printable(scale.label)), width=14
            )
            bar.update(ticker=models.FixedTicker(ticks=list(labels)), major_label_overrides=labels)
            bar.title_text_font_style = "normal"
            self._figure.add_layout(bar, "right")

    def _add_hover(self, renderers: list[Any], tips: list[tuple[str, str]], **options: Any) -> None:
        options |= {"line_policy": "nearest", "point_policy": "follow_mouse", "limit": 1, "visible": False}
        self._figure.add_tools(models.HoverTool(renderers=renderers, tooltips=tips, **options))


def _dense(line: Array) -> Array:
    """The same line through many more points, since a tooltip sits on the nearest."""
    along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum(dtype=float))
    stops = np.union1d(along, np.linspace(0, along[-1], _POINTS_ADDED))
    return np.column_stack([np.interp(stops, along, axis) for axis in line.T]).astype(np.float32)


def _shown(name: str, value: Any, space: Space) -> str:
    if name in (*MEASURES, *SNAPS):
        return measure_text(name, value, space) or ""
    return style.short_number(value, 5) if isinstance(value, float) else "" if value is None else printable(value)
