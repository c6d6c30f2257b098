"""The few figures that a command prints about its result."""

from typing import Any

import numpy as np

import manyways as mw
from manyways.results.choice import Choice

Figures = dict[str, Any]


def of_space(space: mw.Space) -> Figures:
    costs = space.costs[space.costs < np.inf]
    shared = {
        "least_cost": float(costs.min()) if costs.size else None,
        "greatest_cost": float(costs.max()) if costs.size else None,
        "attributes": list(space.attrs),
    }
    if isinstance(space, mw.Grid):
        rows, columns = space.shape
        size = {"kind": "grid", "rows": rows, "columns": columns, "free_cells": costs.size, "moves": space.moves}
        return size | shared | {"start": space.start, "goal": space.goal}
    assert isinstance(space, mw.Graph)
    xy = space.coords
    return {
        "kind": "graph",
        "nodes": space.shape[0],
        "edges": len(space.costs),
        "directed": space.directed,
        "zones": len(space.zones),
        "components": len(np.unique(space.components)),
        **shared,
        "first_nodes": [space.place_at(index) for index in range(min(5, space.shape[0]))],
        "coordinates": "none" if xy is None else "degrees" if space.geographic else "planar",
        "x_range": None if xy is None else [float(xy[:, 0].min()), float(xy[:, 0].max())],
        "y_range": None if xy is None else [float(xy[:, 1].min()), float(xy[:, 1].max())],
    }


def of_route(route: mw.Route) -> Figures:
    start, goal = route.ends
    return {"from": start, "to": goal, "cost": route.cost, "steps": len(route.steps), "expanded": route.expanded}


def of_routes(routes: mw.Routes) -> Figures:
    return {"method": routes.method, "temperature": routes.temperature, "seed": routes.seed} | routes.summary()


def of_choice(choice: Choice) -> list[Figures]:
    rivals = (("best", choice.route, choice.score), ("shortest", choice.routes[0], float(choice.scores[0])))
    return [
        {"route": name, "score": score, "cost": route.cost, "stretch": route.stretch, "steps": len(route.steps)}
        for name, route, score in rivals
    ]


def of_field(field: mw.Field) -> Figures:
    reached = np.isfinite(field.values)
    farthest = int(np.argmax(np.where(reached, field.values, -1)))
    return {
        "reached": int(reached.sum()),
        "farthest": field.space.place_at(farthest),
        "greatest_distance": float(field.values.flat[farthest]),
        "mean_distance": float(field.values[reached].mean()),
    }
