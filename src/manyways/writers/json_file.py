"""JSON. What is infinite or missing is `null`."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import Any, BinaryIO, cast

import numpy as np

from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.flow_field import FlowField
from manyways.results.route import OF_LOOPS, Route
from manyways.results.routes import Routes
from manyways.results.smoothed import SmoothedRoute, SmoothedRoutes
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.walk import GraphWalk
from manyways.spaces.places import Spot
from manyways.writers.blocks import BLOCK_SIZE, heat_of, pair_texts, route_spans, spans, texts
from manyways.writers.columns.measures import measures_in, measures_of, snaps_of
from manyways.writers.columns.steps import along_edges, fractions_of, nodes_of
from manyways.writers.text import as_text


def write(result: object, target: BinaryIO) -> None:
    with as_text(target) as file:
        file.writelines(_pieces(to_record(result)))
        file.write("\n")


def to_text(record: object) -> str:
    return "".join(_pieces(record))


def json_value(value: Any) -> str:
    if type(value) is float:
        return repr(value) if math.isfinite(value) else "null"
    return repr(value) if type(value) is int else _as_json(value)


def to_record(result: object) -> Any:
    match result:
        case Route():
            return _route(result)
        case Routes():
            return _routes(result)
        case Choice():
            return {
                **{name: _route(route) for name, route in result.best_and_shortest().items()},
                "verdict": result.verdict,
                "proven": result.proven,
                "lower_bound": result.lower_bound,
                "scored": len(result.routes),
                "seed": result.seed,
                "stopped": result.stopped,
                "history": result.history,
            }
        case Field():
            labels = {"nodes": result.space.labels} if isinstance(result.space, Graph) and not result.per_edge else {}
            steps = result.steps.record if isinstance(result, FlowField) else {}
            return labels | {result.name + "_" * (result.name in labels): result.values} | steps
        case SmoothedRoute():
            trip = {} if result.route.trip is None else {"trip": result.route.trip}
            return {"length": result.length, "nodes": np.asarray(result), "xy": result.xy} | trip
        case list() | tuple() | SmoothedRoutes():
            return [to_record(item) for item in result]
    raise InputError(f"A {type(result).__name__} has no JSON form. For distances, save mw.Field(space, values).")


def _route(route: Route) -> dict[str, Any]:
    space, nodes, visited, fractions = route.space, route.nodes, route.visited, None
    if space.spots:
        nodes, visited = (places and [at for at in places if not isinstance(at, Spot)] for places in (nodes, visited))
        fractions = fractions_of(cast(GraphWalk, route.walk())).flat()
    record: dict[str, Any] = {"cost": route.cost, "stretch": route.stretch, **measures_of(route)}
    record |= {"expanded": route.expanded, "nodes": nodes}
    optional = {
        "trip": route.trip,
        "score": route.score,
        "second_score": route.second_score,
        **{name: getattr(route, name) for name in OF_LOOPS},
        "snap_distances": route.given_snap_distances,
        "edges": route.edges,
        "fractions": fractions,
        "visited": visited,
    }
    return record | {name: value for name, value in optional.items() if value is not None}


def _routes(routes: Routes) -> dict[str, Any]:
    front = {"proven": routes.proven, "score_names": list(routes.score_names) or None}
    return {
        "method": routes.method,
        **(front if routes.is_front else {}),
        "temperature": routes.temperature,
        "seed": routes.seed,
        "shortfall": routes.shortfall,
        "summary": routes.summary(),
        "routes": routes,
        "heat": _heat(routes),
    }


def _heat(routes: Routes) -> dict[str, Any]:
    space, heat = routes.space, heat_of(routes).ravel()
    used = np.flatnonzero(heat)
    if not (isinstance(space, Graph) and space.spots):
        return {f"{space.item_kind}s": space.items_at(used), "share": heat[used]}
    used = along_edges(space, used)
    return {"edges": space.edges_of(used), "fractions": np.column_stack(space.spans_of(used)), "share": heat[used]}


def _pieces(value: Any) -> Iterator[str]:
    """The text of a record, with its arrays and `Routes` in blocks."""
    if isinstance(value, dict):
        yield from _between("{}", (chain([_as_json(str(key)), ": "], _pieces(item)) for key, item in value.items()))
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield from _between("[]", map(_pieces, value))
    elif isinstance(value, Routes):
        blocks = (_route_texts(value[span]) for span in route_spans(value.paths, BLOCK_SIZE))
        yield from _between("[]", ([text] for block in blocks for text in block))
    elif isinstance(value, np.ndarray) and value.size:
        yield from _between(
            "[]", ([_as_json(value[span])[1:-1]] for span in spans(len(value), value.size // len(value)))
        )
    else:
        yield json_value(float(value) if isinstance(value, float) else value)


def _between(brackets: str, items: Iterable[Iterable[str]]) -> Iterator[str]:
    yield brackets[0]
    for number, item in enumerate(items):
        yield ", " * (number > 0)
        yield from item
    yield brackets[1]


def _route_texts(routes: Routes) -> Iterator[str]:
    """What `_route` gives for each, from the flat arrays."""
    walk, extras = routes.walk(), routes.paths.extras
    if isinstance(walk, GraphWalk):
        nodes = nodes_of(walk)
        labels = np.array(list(map(json_value, routes.space.places_at(nodes.values))), object)
    else:
        nodes = Lists.of(walk.node_offsets, walk.nodes, routes.space.places_at)
        labels = pair_texts(nodes.values, "[{}, {}]")
    columns: dict[str, Any] = {
        "cost": texts(routes.costs, json_value),
        "stretch": texts(routes.stretch, json_value),
        **{name: texts(values, json_value) for name, values in measures_in(walk).items()},
        "expanded": texts(extras.get("expanded", np.full(len(routes), None)), json_value),
        "nodes": map("[{}]".format, nodes.joined(labels, ", ")),
    }
    columns |= {
        name: texts(extras[name], json_value) for name in ("trip", "score", "second_score", *OF_LOOPS) if name in extras
    }
    if (snaps := snaps_of(routes)) is not None:
        rows = zip(*(texts(column, json_value) for column in snaps.T), strict=True)
        known = map(compress, rows, (~np.isnan(snaps)).tolist())
        columns["snap_distances"] = (f"[{listed}]" if listed else "null" for listed in map(", ".join, known))
    if isinstance(walk, GraphWalk):
        edges = Lists.of(walk.item_offsets, walk.items)
        columns["edges"] = map("[{}]".format, edges.joined(texts(edges.values), ", "))
        if routes.space.spots:
            fractions = fractions_of(walk)
            columns["fractions"] = map("[{}]".format, fractions.joined(pair_texts(fractions.values, "[{}, {}]"), ", "))
    record = "{" + ", ".join(f'"{name}": %s' for name in columns) + "}"
    return map(record.__mod__, zip(*columns.values(), strict=True))


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.ma.masked_invalid(value).tolist()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


_as_json = json.JSONEncoder(allow_nan=False, default=_encode).encode
