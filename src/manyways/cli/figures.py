"""The few figures that a command prints about its result."""

import math
from typing import Any

import manyways as mw

Figures = dict[str, Any]

_CORRIDOR_WIDTHS = (1, 5, 10, 25)  # per cent


def of_space(space: "mw.Space") -> Figures:
    costs = space.costs[space.costs < math.inf]
    facts = _of_graph(space) if isinstance(space, mw.Graph) else _of_grid(space, costs.size)
    return facts | {
        "components": space.component_count,
        "least_cost": float(costs.min()) if costs.size else None,
        "greatest_cost": float(costs.max()) if costs.size else None,
        "unit": space.unit,
        "attributes": list(space.attrs),
        "crs": space.crs,
        "left_out": space.left_out,
    }


def _of_grid(grid: Any, free: int) -> Figures:
    rows, columns = grid.shape
    size = {"kind": "grid", "rows": rows, "columns": columns, "free_cells": free, "moves": grid.moves}
    marks = {"cell_size": list(grid.cell_size), "start": grid.start, "goal": grid.goal}
    return size | marks | _extent(grid.georeference.bounds())


def _of_graph(graph: "mw.Graph") -> Figures:
    return {
        "kind": "graph",
        "nodes": graph.shape[0],
        "edges": len(graph.costs),
        "directed": graph.directed,
        "zones": len(graph.zones),
        "banned_turns": len(graph.banned_turns),
        "first_nodes": [graph.place_at(index) for index in range(min(5, graph.shape[0]))],
        "coordinates": "none" if graph.coords is None else "degrees" if graph.geographic else "planar",
        **_extent(graph.coords),
    }


def _extent(xy: Any) -> Figures:
    known = xy is not None and len(xy)
    return {
        name: [float(xy[:, axis].min()), float(xy[:, axis].max())] if known else None
        for axis, name in enumerate(("x_range", "y_range"))
    }


def of_route(route: "mw.Route") -> Figures:
    start, goal = route.ends
    effort = {"steps": len(route.steps), "expanded": route.expanded}
    return {"from": start, "to": goal, "cost": route.cost, "unit": route.space.unit} | effort


def of_routes(routes: "mw.Routes") -> Figures:
    return {"method": routes.method, "temperature": routes.temperature, "seed": routes.seed} | routes.summary()


def _among_rivals(route: "mw.Route") -> Figures:
    return {"cost": route.cost, "unit": route.space.unit, "stretch": route.stretch, "steps": len(route.steps)}


def of_alternatives(routes: "mw.Routes") -> list[Figures]:
    return [
        {"route": number, **_among_rivals(route), "overlap_with_shortest": mw.overlap(route, routes.shortest)}
        for number, route in enumerate(routes)
    ]


def of_choice(choice: "mw.Choice") -> list[Figures]:
    rivals = (("best", int(choice.scores.argmin())), ("shortest", 0))
    return [
        {"route": name, "score": float(choice.scores[call]), **_among_rivals(choice.routes[call])}
        | {"found_at": f"call {call + 1} of {len(choice.routes)}"}
        for name, call in rivals
    ]


def of_distances(field: "mw.Field") -> Figures:
    reached = field.values[field.values < math.inf]
    return {
        "reached": reached.size,
        "farthest": field.space.place_at(int((field.values == reached.max()).argmax())),
        "greatest_distance": float(reached.max()),
        "mean_distance": float(reached.mean()),
    }


def of_corridor(field: "mw.Field") -> Figures:
    items = "edges" if field.per_edge else "cells"
    return {f"{items}_within_{width}%": int((field.values <= 1 + width / 100).sum()) for width in _CORRIDOR_WIDTHS}
