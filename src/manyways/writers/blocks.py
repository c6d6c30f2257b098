"""`Block`: some rows of a layer, with their shapes as flat arrays. Writers hold one at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, offsets_of
from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.core.paths import Paths
from manyways.geo.coordinates import wrapped
from manyways.geo.shapes import Lines
from manyways.results.routes import Routes
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

BLOCK_SIZE = 1 << 18  # values and points
_STEPS_FOR_HEAT = 1 << 22


@dataclass(frozen=True, eq=False)
class Block:
    """A column holds numbers, in which NaN is missing, or text, in which `None` is.

    `items` are the rows' routes, or else their pieces of edges, or positions of nodes or cells.
    """

    space: Space
    columns: dict[str, Array]
    items: Walk | Array
    lines_of: Callable[[Array], Lines] | None = None  # for edges

    @property
    def are_points(self) -> bool:
        return self.lines_of is None and not isinstance(self.items, Walk)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Plain Python values, with `None` for what is missing."""
        for row in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            yield {name: value if value == value else None for name, value in zip(self.columns, row, strict=True)}

    def shapes(self) -> Lists:
        """The points of each row, in the space's own coordinates."""
        if isinstance(self.items, Walk):
            return self.items.lines()
        offsets, xy = (
            self.lines_of(self.items)
            if self.lines_of
            else (np.arange(len(self.items) + 1), self.space.xy_at(self.items))
        )
        return Lists(offsets, np.arange(len(xy)), xy)

    def shapes_on_earth(self) -> Lists:
        """The points of each row, as WGS 84 `(longitude, latitude)` from −180 up to 180."""
        if self.space.crs is None:
            lacking = "crs=, such as 'EPSG:32633'" if self.space.is_located else "coords= and crs="
            other = ".gpkg" if self.space.is_located else ".json"
            raise InputError(
                "This format needs longitude and latitude, but the map is not placed on the Earth. "
                f"Make or read it with {lacking}, or save as .csv or {other}."
            )
        shapes = self.shapes()
        lonlat = np.array(self.space.to_lonlat(shapes.values))
        if not np.isfinite(lonlat).all():
            raise InputError(f"The map's coordinates lie outside its reference system, {self.space.crs}. Check crs=.")
        lonlat[:, 0] = wrapped(lonlat[:, 0].round(7))
        return shapes._replace(values=lonlat.round(7))  # about a centimetre


def spans(count: int, size: int = 1) -> Iterator[slice]:
    """Blocks of `count` rows, each row of `size` values. There is always one."""
    step = max(BLOCK_SIZE // size, 1)
    return (slice(begin, min(begin + step, count)) for begin in range(0, max(count, 1), step))


def route_spans(paths: Paths, steps: int) -> Iterator[slice]:
    """Blocks of routes with about so many steps in all. There is always one."""
    sizes = offsets_of(paths.lengths + 8)  # a route's own figures count too
    begins = np.flatnonzero(np.diff(sizes[:-1] // max(steps, 1), prepend=-1)).tolist() or [0]
    return (slice(*ends) for ends in pairwise([*begins, len(paths)]))


def heat_of(routes: Routes) -> Floats:
    """`routes.heat_by_piece()`, shaped like a grid, and without a copy of every step at once."""
    users = np.zeros(routes.space.piece_count)
    for span in route_spans(routes.paths, _STEPS_FOR_HEAT):
        users += np.rint(routes[span].heat_by_piece() * (span.stop - span.start))
    return (users / max(len(routes), 1)).reshape(-1, *routes.space.costs.shape[1:])


def texts(values: Array, text_of: Callable[[Any], str] = repr) -> Array:
    """The text of each value. That is most of the work of a text format, so it is made once for each distinct one."""
    if values.dtype == object:
        known = {value: text_of(value) for value in set(values.tolist())}
        return np.array([known[value] for value in values.tolist()], object)
    distinct, index = np.unique(values.view(f"u{values.itemsize}"), return_inverse=True)  # by bits, so -0.0 stays
    return np.array(list(map(text_of, distinct.view(values.dtype).tolist())), object)[index]


def pair_texts(pairs: Array, template: str, text_of: Callable[[Any], str] = repr) -> Array:
    """Each row of two numbers, in the places of the template's two `{}`."""
    before, between, after = template.split("{}")
    firsts = texts(pairs[:, 0], lambda number: before + text_of(number) + between)
    return np.asarray(firsts + texts(pairs[:, 1], lambda number: text_of(number) + after))
