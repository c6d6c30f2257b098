"""`Block`: some rows of a layer, with their shapes as flat arrays. Writers hold one at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ints, offsets_of
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.results.routes import Routes
from manyways.spaces.graph.graph import Graph
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

BLOCK_SIZE = 1 << 18  # values and points
_STEPS_FOR_HEAT = 1 << 22


class Lists(NamedTuple):
    """Row i has `values[which[offsets[i]:offsets[i + 1]]]`. Routes share most values, so each is converted once."""

    offsets: Ints
    which: Ints
    values: Array

    @classmethod
    def of(cls, offsets: Ints, ids: Array, values_at: Callable[[Any], Array] = np.asarray) -> "Lists":
        distinct, index = np.unique(ids, return_inverse=True)
        return cls(offsets, index, values_at(distinct))

    def flat(self) -> Array:
        return self.values.take(self.which, axis=0)

    def parted(self) -> list[Any]:
        return _parted(self.flat().tolist(), self.offsets)

    def joined(self, texts: Array, separator: str) -> list[str]:
        """The text of each row, from one for each of `values`."""
        return list(map(separator.join, _parted(texts.take(self.which).tolist(), self.offsets)))


@dataclass(frozen=True, eq=False)
class Block:
    """A column holds numbers, in which NaN is missing, or text, in which `None` is.

    `items` are the rows' routes, or else their edge ids or positions of nodes or cells.
    """

    space: Space
    columns: dict[str, Array]
    items: Walk | Array
    are_points: bool = False

    def rows(self) -> Iterator[dict[str, Any]]:
        """Plain Python values, with `None` for what is missing."""
        for row in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            yield {name: value if value == value else None for name, value in zip(self.columns, row, strict=True)}

    def shapes(self) -> Lists:
        """The points of each row, in the space's own coordinates."""
        if isinstance(self.items, Walk):
            return _route_lines(self.items)
        if isinstance(self.space, Graph) and not self.are_points:
            offsets, xy = self.space.lines(self.items)
        else:
            offsets, xy = np.arange(len(self.items) + 1), self.space.xy_at(self.items)
        return Lists(offsets, np.arange(len(xy)), xy)

    def shapes_on_earth(self) -> Lists:
        """The points of each row, as WGS 84 `(longitude, latitude)` from −180 up to 180."""
        if self.space.crs is None:
            lacking = "crs=, such as 'EPSG:32633'" if is_located(self.space) else "coords= and crs="
            other = ".gpkg" if is_located(self.space) else ".json"
            raise InputError(
                "This format needs longitude and latitude, but the map is not placed on the Earth. "
                f"Make or read it with {lacking}, or save as .csv or {other}."
            )
        shapes = self.shapes()
        lonlat = np.array(self.space.to_lonlat(shapes.values))
        if not np.isfinite(lonlat).all():
            raise InputError(f"The map's coordinates lie outside its reference system, {self.space.crs}. Check crs=.")
        lonlat[:, 0] -= 360 * np.floor((lonlat[:, 0].round(7) + 180) / 360)
        return shapes._replace(values=lonlat.round(7))  # about a centimetre


def is_located(space: Space) -> bool:
    return not isinstance(space, Graph) or space.coords is not None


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
    """`routes.heat()`, without a copy of every step at once."""
    users = np.zeros(routes.space.costs.shape)
    for span in route_spans(routes.paths, _STEPS_FOR_HEAT):
        users += np.rint(routes[span].heat() * (span.stop - span.start))
    return users / max(len(routes), 1)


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


def _parted(values: list[Any], offsets: Ints) -> list[list[Any]]:
    return [values[begin:end] for begin, end in pairwise(offsets.tolist())]


def _route_lines(walk: Walk) -> Lists:
    """`route.line` of each. A line needs two points, so a route that never leaves its start has that twice."""
    space, paths = walk.space, walk.paths
    firsts = paths.offsets + np.arange(len(paths) + 1)  # in `walk.nodes`
    repeats = np.ones(len(walk.nodes), np.int64)
    repeats[firsts[:-1]] += paths.lengths == 0
    if not isinstance(space, Graph):
        return Lists.of(offsets_of(repeats)[firsts], walk.nodes.repeat(repeats), space.xy_at)
    backward = space.edge_ends[0][walk.items] != walk.nodes[walk.step_tails]
    arcs, which = np.unique(2 * walk.items + backward, return_inverse=True)
    lines = space.lines(arcs // 2, arcs % 2 == 1)
    starts = Lists.of(firsts, walk.nodes[firsts[:-1]], lambda nodes: space.xy_at(nodes).repeat(2, axis=0))
    # Each node brings a run of points: the start itself, and any other the edge that leads to it, less its first.
    begins = np.insert(lines.offsets[which] + 1, paths.offsets[:-1], len(lines.xy) + 2 * starts.which)
    repeats[walk.step_tails + 1] = np.diff(lines.offsets)[which] - 1
    offsets = offsets_of(repeats)
    index = (begins - offsets[:-1]).repeat(repeats) + np.arange(offsets[-1])
    return Lists(offsets[firsts], index, np.vstack([lines.xy, starts.values]))
