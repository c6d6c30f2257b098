"""`Layer`: the rows and shapes of a result, which every table and GIS format writes in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from manyways.arrays import Array, Floats, Ints
from manyways.errors import InputError
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.rivals import rivals_in
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.graph import Graph
from manyways.spaces.shapes import Lines
from manyways.spaces.space import Space

_STREETS_NAMED = 3
_RESERVED = ("geometry", "fid")  # GIS formats make these columns themselves


@dataclass(frozen=True)
class Heat:
    """Stands for routes whose heat is to be written in their place."""

    sets: Sequence[Routes]


@dataclass(frozen=True, eq=False)
class Layer:
    """A row for each of some `routes`, `edges`, or `places` (positions of nodes or cells).

    A column holds numbers, in which NaN is missing, or text, in which `None` is.
    """

    name: str
    space: Space
    columns: dict[str, Array]
    routes: Sequence[Route] = field(default_factory=list)
    edges: Ints | None = None
    places: Array | None = None

    @property
    def located(self) -> bool:
        return not isinstance(self.space, Graph) or self.space.coords is not None

    @property
    def geometry_type(self) -> str:
        return "LineString" if self.places is None else "Point"

    def rows(self) -> Iterator[dict[str, Any]]:
        """Plain Python values, with `None` for what is missing."""
        for row in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            yield {name: value if value == value else None for name, value in zip(self.columns, row, strict=True)}

    def courses(self) -> dict[str, list[list[Any]]]:
        """Columns of lists, for formats that can hold them: the edges and nodes, or the cells, of each route."""
        if self.edges is not None or self.places is not None:
            return {}
        if not isinstance(self.space, Graph):
            return {"cells": [route.nodes.tolist() for route in self.routes]}
        labels = _column(self.space.nodes)
        return {
            "edges": [np.asarray(route.edges).tolist() for route in self.routes],
            "nodes": [labels[route.indices].tolist() for route in self.routes],
        }

    def shapes(self) -> list[Floats]:
        """The points of each row, in the space's own coordinates."""
        return _parted(self._lines())

    def shapes_on_earth(self) -> list[Floats]:
        """The points of each row, as WGS 84 `(longitude, latitude)` from −180 up to 180."""
        if self.space.crs is None:
            lacking = "crs=, such as 'EPSG:32633'" if self.located else "coords= and crs="
            other = ".gpkg" if self.located else ".json"
            raise InputError(
                "This format needs longitude and latitude, but the map is not placed on the Earth. "
                f"Make or read it with {lacking}, or save as .csv or {other}."
            )
        offsets, xy = self._lines()
        lonlat = np.array(self.space.to_lonlat(xy))
        if not np.isfinite(lonlat).all():
            raise InputError(f"The map's coordinates lie outside its reference system, {self.space.crs}. Check crs=.")
        lonlat[:, 0] -= 360 * np.floor((lonlat[:, 0].round(7) + 180) / 360)
        return _parted(Lines(offsets, lonlat.round(7)))  # about a centimetre

    def _lines(self) -> Lines:
        if self.places is not None:
            return Lines(np.arange(len(self.places) + 1), self.space.xy_at(self.places))
        if self.edges is not None and isinstance(self.space, Graph):
            return self.space.lines(self.edges)
        # A line needs two points, even if its route never leaves the start.
        lines = [route.line if len(route.steps) else route.xy[[0, 0]] for route in self.routes]
        return Lines(np.cumsum([0, *map(len, lines)]), np.vstack([np.empty((0, 2)), *lines]))


def layer_of(result: object) -> Layer:
    match result:
        case Heat():
            return _heat(result.sets)
        case Field():
            return _field(result)
        case Route():
            return route_layer(result.space, [result], [0])
        case Choice():
            rivals = rivals_in(result)
            return route_layer(result.routes.space, list(rivals.values()), list(rivals))
        case list() | tuple() if result and all(isinstance(route, Route) for route in result):
            _check_same_map(result)
            return route_layer(result[0].space, result, range(len(result)))
    sets = sets_in(result)
    numbers = [number for routes in sets for number in range(len(routes))]
    every = [route for routes in sets for route in routes]
    return route_layer(sets[0].space, every, numbers, _which_set(sets, map(len, sets)))


def sets_in(result: object) -> Sequence[Routes]:
    """The one or more `Routes` that a result holds."""
    alone = result.routes if isinstance(result, Choice) else result
    sets: Sequence[Any] = result if isinstance(result, list | tuple) else [alone]
    if not sets or not all(isinstance(routes, Routes) for routes in sets):
        raise InputError(
            f"Expected Routes or a list of Routes, not this {type(result).__name__}. "
            "A Route can be saved without heat=True, and an array as mw.Field(space, values)."
        )
    _check_same_map(sets)
    return sets


def _check_same_map(parts: Sequence[Route | Routes]) -> None:
    first, *others = {id(part.space): part.space for part in parts}.values()
    for space in others:
        if isinstance(first, Graph) and isinstance(space, Graph):
            same = space.nodes == first.nodes and np.array_equal(space.edge_ends, first.edge_ends)
        else:
            same = space.shape == first.shape and getattr(space, "transform", ()) == getattr(first, "transform", ())
        if not same or space.crs != first.crs:
            raise InputError("Routes in one file must be on the same map. Save each by itself.")


def route_layer(
    space: Space, routes: Sequence[Route], names: Sequence[int | str], before: dict[str, Array] | None = None
) -> Layer:
    figures: dict[str, Array] = {}
    for name in ("cost", "stretch", "score", "probability"):
        column = np.array([getattr(route, name) for route in routes], float)
        if name in ("cost", "stretch") or not np.isnan(column).all():
            figures[name] = column
    if isinstance(space, Graph) and "name" in space.attrs:
        figures["via"] = np.array([_main_streets(route) for route in routes], object)
    return Layer("routes", space, (before or {}) | {"route": _column(names)} | figures, routes)


def _main_streets(route: Route) -> str | None:
    """The few streets that most of the cost is spent on, in the order of the route."""
    spent: dict[str, float] = {}
    for name, cost in zip(route["name"].tolist(), route.space.costs[route.edges].tolist(), strict=True):
        if name and isinstance(name, str):
            spent[name] = spent.get(name, 0) + cost
    main = sorted(spent, key=lambda name: -spent[name])[:_STREETS_NAMED]
    return ", ".join(name for name in spent if name in main) or None


def _which_set(sets: Sequence[Routes], counts: Iterable[int]) -> dict[str, Array]:
    """Columns that tell the rows of several sets apart."""
    which = np.arange(len(sets)).repeat(list(counts))
    columns = {"set": which} if len(sets) > 1 else {}
    temperatures = np.array([routes.temperature for routes in sets], float)
    return columns if np.isnan(temperatures).all() else columns | {"temperature": temperatures[which]}


def _heat(sets: Sequence[Routes]) -> Layer:
    used, shares = [], []
    for routes in sets:
        heat = routes.heat().ravel()
        used.append(np.flatnonzero(heat))
        shares.append(heat[used[-1]])
    values = {"share": np.concatenate(shares)} | _which_set(sets, map(len, used))
    return _values("heat", sets[0].space, np.concatenate(used), values, per_edge=True)


def _field(given: Field) -> Layer:
    values = given.values.ravel()
    known = np.isfinite(values)
    free = isinstance(given.space, Graph) or given.space.costs.ravel() < np.inf
    rows = np.flatnonzero(known & (values > 0) if given.is_use else known | free)
    column = {given.name: np.where(known, values, np.nan)[rows]}
    return _values(given.name if given.is_use else "values", given.space, rows, column, bool(given.per_edge))


def _values(name: str, space: Space, rows: Array, values: dict[str, Array], per_edge: bool) -> Layer:
    if not isinstance(space, Graph):
        cells = dict(zip(("row", "col"), space.places_at(rows).T, strict=True))
        return Layer(name, space, _joined(cells, values, _xy(space, rows)), places=rows)
    labels = _column(space.nodes)
    if not per_edge:
        xy = {} if space.coords is None else _xy(space, rows)
        return Layer(name, space, _joined({"node": labels[rows]}, values, xy), places=rows)
    tails, heads = (labels[ends[rows]] for ends in space.edge_ends)
    attrs = {str(attr): _column(column[rows]) for attr, column in space.attrs.items()}
    columns = _joined({"edge": rows, "tail": tails, "head": heads}, values, {"cost": space.costs[rows]}, attrs)
    return Layer(name, space, columns, edges=rows)


def _xy(space: Space, places: Array) -> dict[str, Array]:
    return dict(zip("xy", space.xy_at(places).T, strict=True))


def _joined(*groups: dict[str, Array]) -> dict[str, Array]:
    """All the columns. A name that is taken, in any case, gains an underscore."""
    columns: dict[str, Array] = {}
    for group in groups:
        for name, column in group.items():
            while name.lower() in (*_RESERVED, *map(str.lower, columns)):
                name += "_"
            columns[name] = column
    return columns


def _column(values: Sequence[Any] | Array) -> Array:
    """Numbers if all of the values are, and otherwise text."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values
    kinds = set(map(type, values))
    if all(issubclass(kind, Real | None) for kind in kinds) and kinds != {type(None)}:
        numbers = np.array(list(values), float if type(None) in kinds else None)
        if numbers.dtype.kind in "biu" or (numbers.dtype.kind == "f" and kinds != {int}):  # else too long to be exact
            return numbers
    missing = (value is None or (isinstance(value, float) and value != value) for value in values)
    return np.array([None if gap else str(value) for value, gap in zip(values, missing, strict=True)], object)


def _parted(lines: Lines) -> list[Floats]:
    offsets = lines.offsets.tolist()
    return [lines.xy[begin:end] for begin, end in pairwise(offsets)]
