"""What a notebook shows of a result or a space: a few figures and a small picture."""

import base64
import io
from collections.abc import Iterable
from html import escape

import numpy as np

from manyways.core.errors import InputError
from manyways.plots import style
from manyways.plots.pictures import figure_of
from manyways.plots.player.page import frame_of
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.results.smoothed import SmoothedRoute, SmoothedRoutes, each_of
from manyways.results.trace.traced import is_traced, traces_in
from manyways.spaces.space import Space
from manyways.writers.columns.measures import place_text, readable_figures
from manyways.writers.text import printable

_DPI = 72
_SIZES = ("nodes", "edges", "rows", "columns", "free_cells")
_LEFT = 'style="text-align:left"'


def html_of(result: object) -> str:
    """The picture is left out when there can be none. A traced search plays beneath, where the viewer runs scripts."""
    figures, player = _figures(result), ""
    try:
        player = frame_of(traces_in(result)) if is_traced(result) else ""
    except InputError as error:
        figures["trace"] = f"Not shown: {error}"
    rows = "".join(
        f"<tr><th {_LEFT}>{escape(name)}</th><td {_LEFT}>{escape(_shown(value))}</td></tr>"
        for name, value in figures.items()
        if value is not None
    )
    table = f"<table><caption {_LEFT}><b>{type(result).__name__}</b></caption>{rows}</table>"
    picture = _picture(result) + player
    return f'<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">{table}{picture}</div>'


def _figures(result: object) -> dict[str, object]:
    match result:
        case Route():
            figures = {"cost": _cost(result.cost, result.space), "stretch": result.stretch, "score": result.score}
            figures |= {"second score": result.second_score}
            ends = _ends([place_text(end, result.space) for end in result.ends], result)
            return ends | {"trip": result.trip, "steps": len(result.steps)} | readable_figures(result) | figures
        case Routes():
            return _ends(result.ends_as_text(lambda end: place_text(end, result.space)), result.shortest) | {
                "routes": len(result),
                "distinct": len(result.firsts()),
                "shortest cost" if result.trips is None else "mean shortest cost": _cost(
                    result.shortest_cost, result.space
                ),
                "mean stretch": result.stretch.mean() if len(result) else None,
                **readable_figures(result),
                "method": result.method,
                "result": result.front_verdict if result.is_front else None,
                "temperature": result.temperature,
                "seed": None if result.seed is None else str(result.seed),
                "shortfall": result.shortfall,
            }
        case Choice():
            return (_figures(result.route) if result.score < np.inf else {}) | {
                "score of the shortest": result.scores[0] if len(result.routes) else None,
                "result": result.verdict,
                "lower bound": None if result.proven or result.lower_bound == -np.inf else result.lower_bound,
                "routes scored": None if result.proven else len(result.routes),
                "stopped": None if result.proven else result.stopped,
            }
        case SmoothedRoute() | SmoothedRoutes():
            return {"routes": len(each_of(result)), "points": sum(map(len, each_of(result)))}
        case Field():
            known = result.values[np.isfinite(result.values)]
            counts = {"name": result.name, "values": len(known), "without a value": result.values.size - len(known)}
            return counts | ({"least": known.min(), "greatest": known.max()} if len(known) else {})
        case Space():
            sizes = {name.replace("_", " "): value for name, value in result.describe().items() if name in _SIZES}
            attributes = ", ".join(map(str, result.attrs)) or None
            return sizes | {"cost unit": result.unit, "crs": result.crs, "attributes": attributes}
    return {}


def _ends(ends: Iterable[str], route: Route) -> dict[str, object]:
    (start, goal), through = ends, "; ".join(place_text(place, route.space) for place in route.waypoints)
    return {"from": start, "through": through or None, "to": goal}


def _cost(cost: float, space: Space) -> str:
    return f"{_shown(cost)} {space.unit or ''}".rstrip()


def _shown(value: object) -> str:
    if isinstance(value, float):
        return style.short_number(value, 5)
    return f"{value:,}" if isinstance(value, int) else printable(value)


def _picture(result: object) -> str:
    try:
        figure = figure_of(result, title="")
    except InputError:
        return ""
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    encoded = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="map" style="max-width:100%" src="data:image/png;base64,{encoded}">'
