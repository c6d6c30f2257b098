"""JSON. What is infinite or missing is `null`."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from manyways.errors import InputError
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.rivals import rivals_in
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.graph import Graph


def write(result: object, path: Path) -> None:
    path.write_text(to_text(to_record(result)) + "\n", encoding="utf-8")


def to_text(record: object) -> str:
    return json.dumps(_plain(record), allow_nan=False, default=_encode)


def to_record(result: object) -> Any:
    match result:
        case Route():
            return _route(result)
        case Routes():
            return _routes(result)
        case Choice():
            return {
                **{name: _route(route) for name, route in rivals_in(result).items()},
                "scored": len(result.routes),
                "seed": result.seed,
                "stopped": result.stopped,
                "history": result.history,
            }
        case Field():
            labels = {"nodes": result.space.nodes} if isinstance(result.space, Graph) and not result.per_edge else {}
            return labels | {result.name: result.values}
        case list() | tuple():
            return [to_record(item) for item in result]
    raise InputError(f"A {type(result).__name__} has no JSON form. For distances, save mw.Field(space, values).")


def _route(route: Route) -> dict[str, Any]:
    record = {"cost": route.cost, "stretch": route.stretch, "expanded": route.expanded, "nodes": route.nodes}
    optional = {"score": route.score, "edges": route.edges, "visited": route.visited}
    return record | {name: value for name, value in optional.items() if value is not None}


def _routes(routes: Routes) -> dict[str, Any]:
    heat = routes.heat()
    used = {"edges": np.flatnonzero(heat)} if isinstance(routes.space, Graph) else {"cells": np.argwhere(heat)}
    return {
        "method": routes.method,
        "temperature": routes.temperature,
        "seed": routes.seed,
        "shortfall": routes.shortfall,
        "summary": routes.summary(),
        "routes": [_route(route) for route in routes],
        "heat": used | {"share": heat[heat > 0]},
    }


def _plain(value: Any) -> Any:
    """Replace numbers that JSON cannot hold. Lists of labels are long, and hold none."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.ma.masked_invalid(value).tolist()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
