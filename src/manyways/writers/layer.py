"""`Layer`: the rows and shapes of a result, which every table and GIS format writes in its own way."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from numbers import Real
from typing import Any, cast

import numpy as np

from manyways.core.arrays import Array, Ints
from manyways.core.errors import InputError, needing_extras
from manyways.core.lists import Lists
from manyways.core.paths import Paths
from manyways.process.lazy import cached_property
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.flow_field import FlowField
from manyways.results.route import OF_LOOPS, Route
from manyways.results.routes import Routes
from manyways.results.smoothed import SmoothedRoute, SmoothedRoutes, each_of
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.walk import GraphWalk
from manyways.spaces.grid.walk import LegProfiles
from manyways.spaces.space import Space, check_same_map
from manyways.spaces.walk import Walk
from manyways.writers import blocks
from manyways.writers.blocks import Block, heat_of, route_spans, spans
from manyways.writers.columns.measures import SNAPS, measures_in, measures_known, snap_columns, snaps_of
from manyways.writers.columns.steps import along_edges, fractions_of, nodes_of
from manyways.writers.text import encodable, printable

_STREETS_NAMED = 3
_RESERVED = ("geometry", "fid")  # GIS formats make these columns themselves
_EDGES_SAMPLED = 256
_WHERE_KNOWN = ("trip", "score", "second_score", "probability", *OF_LOOPS)
FRACTIONS = ("from_fraction", "to_fraction")


@dataclass(frozen=True, eq=False)
class Layer:
    """A row for each of some routes, edges, nodes or cells. It has at least one block, and all have one schema."""

    name: str
    space: Space
    blocks: Callable[[], Iterator[Block]]
    geometry_type: str = "LineString"
    has_spots: bool = False  # so that some edges are travelled in part

    def lists(self, block: Block) -> dict[str, Lists]:
        """Columns of lists, for formats that can hold them: the edges and nodes, or the cells, of each route."""
        if not isinstance(walk := block.items, Walk):
            return {}
        if not isinstance(walk, GraphWalk):
            return {"cells": Lists.of(walk.node_offsets, walk.nodes, self.space.places_at)}
        nodes = nodes_of(walk)
        return {
            "edges": Lists.of(walk.item_offsets, walk.items, lambda edges: edges.astype(np.int64)),
            **({"fractions": fractions_of(walk)} if self.has_spots else {}),
            "nodes": nodes._replace(values=self._labels(nodes.values)),
        }

    @cached_property
    def _labels(self) -> Callable[[Array], Array]:
        return _typed(cast(Graph, self.space).labels)


def layer_of(result: object) -> Layer:
    match result:
        case Layer():
            return result
        case Field():
            return _field(result)
        case Route():
            return route_layer(result.space, [result], [0])
        case SmoothedRoute() | SmoothedRoutes():
            return _smoothed(result.space, each_of(result))
        case Choice():
            named = result.best_and_shortest()
            return route_layer(result.routes.space, list(named.values()), list(named))
        case list() | tuple() if result and all(isinstance(route, Route) for route in result):
            check_same_map((route.space for route in result), "Routes in one file", placed=True)
            return route_layer(result[0].space, result, range(len(result)))
    return _sets(sets_in(result))


def sets_in(result: object) -> Sequence[Routes]:
    """The one or more `Routes` that a result holds."""
    alone = result.routes if isinstance(result, Choice) else result
    if isinstance(result, SmoothedRoute | SmoothedRoutes):
        raise InputError("Smoothed routes have no heat and no web page. Save a picture, a table or a GIS layer.")
    sets: Sequence[Any] = result if isinstance(result, list | tuple) else [alone]
    if any(isinstance(item, SmoothedRoute | SmoothedRoutes) for item in sets):
        raise InputError("Smoothed routes cannot be given in a list. For several, use routes.smoothed().")
    if not sets or not all(isinstance(routes, Routes) for routes in sets):
        raise InputError(
            f"Expected Routes or a list of Routes, not this {type(result).__name__}. "
            "A Route can be saved without heat=True, and an array as mw.Field(space, values)."
        )
    check_same_map((routes.space for routes in sets), "Routes in one file", placed=True)
    return sets


def route_layer(space: Space, routes: Sequence[Route], names: Sequence[int | str]) -> Layer:
    def walks() -> Iterator[Walk]:
        size = _points_per_edge(routes[0].space, routes[0].edges) if routes else 1
        longest = max((len(route.steps) for route in routes), default=0)
        for span in spans(len(routes), size * longest + 8):
            # Runs of routes in one copy of a map, since copies differ in their costs.
            for some in [list(run) for _, run in groupby(routes[span], lambda route: id(route.space))] or [[]]:
                paths = Paths.of([route.steps for route in some], [route.cost for route in some])
                goals = [route.indices[-1] for route in some]
                yield (some[0].space if some else space).walk(paths, np.array(goals, np.int64))

    figures = {
        name: np.array([getattr(route, name) for route in routes], float) for name in ("cost", "stretch", *_WHERE_KNOWN)
    }
    snaps = np.full((len(routes), len(SNAPS)), np.nan)
    for row, route in enumerate(routes):
        if (distances := route.given_snap_distances) is not None:
            snaps[row] = snap_columns(np.array([distances]), 1)
    columns = {"route": np.array(names, object if names and isinstance(names[0], str) else int)} | figures
    return _routes([space, *(route.space for route in routes)], columns, [snaps], walks)


def labelled_layer(name: str, space: Space, routes: Sequence[Route], labels: dict[str, Sequence[Any]]) -> Layer:
    """Routes that are told apart by some columns of labels, in place of their numbers."""
    plain = route_layer(space, routes, range(len(routes)))
    typed = {column: _typed(np.fromiter(values, object)) for column, values in labels.items()}

    def each_block() -> Iterator[Block]:
        for block in plain.blocks():
            named = {column: at(block.columns["route"]) for column, at in typed.items()}
            figures = {column: values for column, values in block.columns.items() if column not in ("route", "stretch")}
            yield replace(block, columns=named | figures)

    return replace(plain, name=name, blocks=each_block)


def _sets(sets: Sequence[Routes]) -> Layer:
    def walks() -> Iterator[Walk]:
        for routes in sets:
            size = _points_per_edge(routes.space, routes.shortest.edges)
            for span in route_spans(routes.paths, blocks.BLOCK_SIZE // size):
                yield routes[span].walk()

    def extra(name: str) -> Array:
        return np.concatenate([routes.paths.extras.get(name, np.full(len(routes), np.nan)) for routes in sets])

    columns = _which_set(sets, map(len, sets)) | {
        "route": np.concatenate([np.arange(len(routes)) for routes in sets]),
        "cost": np.concatenate([routes.costs for routes in sets]),
        "stretch": np.concatenate([routes.stretch for routes in sets]),
        "trip": extra("trip"),
        "score": extra("score"),
        "second_score": extra("second_score"),
        **{name: extra(name) for name in OF_LOOPS},
        "probability": np.fromiter(map(math.exp, extra("log_probability")), float),
    }
    snaps = [snap_columns(snaps_of(routes), len(routes)) for routes in sets]
    return _routes([routes.space for routes in sets], columns, snaps, walks)


def _routes(
    spaces: Sequence[Space], columns: dict[str, Array], snaps: Sequence[Array], walks: Callable[[], Iterator[Walk]]
) -> Layer:
    space, measures = spaces[0], measures_known(spaces)
    has_names = isinstance(space, Graph) and "name" in space.attrs
    snapped = {
        name: np.concatenate([rows[:, at] for rows in snaps])
        for at, name in enumerate(SNAPS)
        if not all(np.isnan(rows[:, at]).all() for rows in snaps)
    }
    unknown = [name for name in _WHERE_KNOWN if np.isnan(columns[name]).all()]
    if not np.isnan(columns["trip"]).any():
        columns = columns | {"trip": columns["trip"].astype(np.int64)}

    def each_block() -> Iterator[Block]:
        done = 0
        for walk in walks():
            span = slice(done, done := done + len(walk.paths))
            some = {name: column[span] for name, column in columns.items() if name not in unknown}
            some |= dict.fromkeys(measures, np.full(len(walk.paths), np.nan)) | measures_in(walk)
            some |= {name: column[span] for name, column in snapped.items()}
            via = {"via": _main_streets(walk)} if has_names else {}
            yield Block(space, some | via, walk)

    return Layer("routes", space, each_block, has_spots=any(own.spots for own in spaces))


def _smoothed(space: Space, lines: Sequence[SmoothedRoute]) -> Layer:
    def each_block() -> Iterator[Block]:
        for span in spans(len(lines), max(map(len, lines), default=0) + 8):
            some, lengths = lines[span], [line.length for line in lines[span]]
            columns = {"route": np.arange(span.start, span.stop), "length": np.array(lengths)}
            if some and some[0].route.trip is not None:
                columns["trip"] = np.array([line.route.trip for line in some])
            legs = Paths.of([line.indices[:-1] for line in some], lengths)  # like a step, a leg is the cell it leaves
            walk = space.walk(legs, np.array([line.indices[-1] for line in some], np.int64))
            if some and some[0].space.heights is not None:
                columns["climb"] = LegProfiles.like(walk).climbs
            yield Block(space, columns, walk)

    return Layer("routes", space, each_block)


def _points_per_edge(space: Space, edges: Ints | None) -> int:
    """Roughly, so that blocks of winding lines have fewer rows."""
    if edges is None or not len(edges) or not isinstance(space, Graph) or space.coords is None:
        return 1
    sample = edges[:: len(edges) // _EDGES_SAMPLED + 1]
    return len(space.lines(sample).xy) // len(sample) - 1


def _main_streets(walk: Walk) -> Array:
    """For each route, the few streets that most of its cost is spent on, in the order of the route."""
    edges, which = np.unique(walk.items, return_inverse=True)
    codes = {"": 0}
    given = walk.space.attr("name")[edges].tolist()
    streets = np.array([codes.setdefault(name, len(codes)) if isinstance(name, str) else 0 for name in given], int)
    named = np.flatnonzero(streets[which])
    keys = walk.step_routes[named] * len(codes) + streets[which[named]]
    pairs, firsts, pair_of = np.unique(keys, return_index=True, return_inverse=True)
    routes, street = np.divmod(pairs, len(codes))
    order = np.lexsort((firsts, -np.bincount(pair_of, walk.step_costs[named]), routes))
    main = order[np.arange(len(order)) - routes.searchsorted(routes) < _STREETS_NAMED]
    main = main[firsts[main].argsort()]
    names = np.array(list(map(encodable, codes)), object)
    lists = Lists(routes[main].searchsorted(np.arange(len(walk.paths) + 1)), street[main], names)
    return np.array([text or None for text in lists.joined(names, ", ")], object)


def _which_set(sets: Sequence[Routes], counts: Iterable[int]) -> dict[str, Array]:
    """Columns that tell the rows of several sets apart."""
    which = np.arange(len(sets)).repeat(list(counts))
    columns = {"set": which} if len(sets) > 1 else {}
    temperatures = np.array([routes.temperature for routes in sets], float)
    return columns if np.isnan(temperatures).all() else columns | {"temperature": temperatures[which]}


def heat_layer(sets: Sequence[Routes]) -> Layer:
    used, shares = [], []
    for routes in sets:
        heat = heat_of(routes).ravel()
        rows = np.flatnonzero(heat)
        used.append(along_edges(routes.space, rows) if isinstance(routes.space, Graph) else rows)
        shares.append(heat[used[-1]])
    values = {"share": np.concatenate(shares)} | _which_set(sets, map(len, used))
    parts = [(routes.space, rows) for routes, rows in zip(sets, used, strict=True)]
    return _values("heat", parts, lambda span: {name: of[span] for name, of in values.items()}, True)


def _field(given: Field) -> Layer:
    values = given.values.ravel()
    known = np.isfinite(values)
    free = isinstance(given.space, Graph) or given.space.costs.ravel() < np.inf
    rows = np.flatnonzero(known & (values != 0) if given.is_use or given.is_difference else known | free).astype(
        np.uint32
    )

    def values_in(span: slice) -> dict[str, Array]:
        some = values[rows[span]]
        steps = _next_steps(given, rows[span]) if isinstance(given, FlowField) else {}
        return {given.name: np.where(np.isfinite(some), some, np.nan)} | steps

    return _values(given.name, [(given.space.whole, rows)], values_in, bool(given.per_edge))


def _next_steps(flow: FlowField, places: Array) -> dict[str, Array]:
    columns = flow.steps.columns(places)
    if isinstance(flow.space, Graph):
        columns["next_node"] = _typed(flow.space.labels)(columns["next_node"])
    return columns


def _values(
    name: str, parts: Sequence[tuple[Space, Array]], values_in: Callable[[slice], dict[str, Array]], per_edge: bool
) -> Layer:
    """`parts` has the rows' pieces of edges, nodes or cells, with the space that numbers them."""
    space = parts[0][0]

    def places() -> Iterator[Block]:
        rows = _end_to_end([rows for _, rows in parts])
        labels = _typed(space.labels) if isinstance(space, Graph) else None
        for span in spans(len(rows), 4):
            some = rows[span]
            where = (
                {"node": labels(some)} if labels else dict(zip(("row", "col"), space.places_at(some).T, strict=True))
            )
            xy = dict(zip("xy", space.xy_at(some).T, strict=True)) if space.is_located else {}
            yield Block(space, _joined(where, values_in(span), xy), some)

    if isinstance(space, Graph) and per_edge:
        return Layer(name, space, partial(_edge_blocks, cast(Sequence[tuple[Graph, Array]], parts), values_in))
    return Layer(name, space, places, "Point")


def _edge_blocks(
    parts: Sequence[tuple[Graph, Array]], values_in: Callable[[slice], dict[str, Array]]
) -> Iterator[Block]:
    graph, has_spots = parts[0][0], any(own.spots for own, _ in parts)
    labels, all_edges = _typed(graph.labels), _end_to_end([own.edges_of(pieces) for own, pieces in parts])
    attrs = {str(attr): _typed(column, all_edges) for attr, column in graph.attrs.items()}
    amounts = [attr for attr in graph.attrs if isinstance(attr, str) and graph.is_amount(attr)]
    size, done = 6 + len(attrs) + _points_per_edge(graph, all_edges), 0
    for own, pieces in parts:
        for span in spans(len(pieces), size):
            some = pieces[span].astype(np.int64)
            edges, values = own.edges_of(some), values_in(slice(done, done := done + len(some)))
            tails, heads = (labels(ends[edges]) for ends in graph.edge_ends)
            where, cost = {"edge": edges, "tail": tails, "head": heads}, graph.costs[edges]
            others = {attr: at(edges) for attr, at in attrs.items()}
            if has_spots:
                begins, ends = own.spans_of(some)
                where |= dict(zip(FRACTIONS, (begins, ends), strict=True))
                cost = cost * (ends - begins)
                others |= {attr: others[attr] * (ends - begins) for attr in amounts}
            yield Block(graph, _joined(where, values, {"cost": cost}, others), some, own.piece_lines)


def _end_to_end(arrays: Sequence[Array]) -> Array:
    """Without a copy of the only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _joined(*groups: dict[str, Array]) -> dict[str, Array]:
    """All the columns. A name that is taken, in any case, gains an underscore."""
    columns: dict[str, Array] = {}
    for group in groups:
        for given, column in group.items():
            name = printable(given)
            while name.lower() in (*_RESERVED, *map(str.lower, columns)):
                name += "_"
            columns[name] = column
    return columns


def _typed(values: Array, rows: Array | slice = slice(None)) -> Callable[[Array], Array]:
    """What takes some of the values: as numbers if those in all of the rows are, and otherwise as text."""
    if values.dtype.kind in "biuf":
        return values.take
    kinds = set(map(type, values[rows]))
    if all(issubclass(kind, Real | None) for kind in kinds) and kinds != {type(None)}:
        dtype = np.array(list(values[rows]), float if type(None) in kinds else None).dtype
        if dtype.kind in "biu" or (dtype.kind == "f" and kinds != {int}):  # else too long to be exact
            return lambda some: values[some].astype(dtype)
    return lambda some: np.array([_text(value) for value in values[some]], object)


def _text(value: object) -> str | None:
    return None if value is None or (isinstance(value, float) and value != value) else encodable(value)


def to_frame(result: object) -> Any:
    """The rows that a Parquet file would hold, without their geometry."""
    with needing_extras("to_frame"):
        import pandas as pd
    layer = layer_of(result)
    parts = [
        block.columns | {name: np.fromiter(lists.parted(), object) for name, lists in layer.lists(block).items()}
        for block in layer.blocks()
    ]
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
