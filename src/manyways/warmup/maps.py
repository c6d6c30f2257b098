"""Small maps that stand in for every kind of space: kernels see the same types in them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from manyways.scores import cost, turns
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.kernels import GraphArrays
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.kernels import GridArrays
from manyways.spaces.grid.priced.kernels import PricedGridArrays
from manyways.spaces.grid.terrain.kernels import TerrainArrays
from manyways.spaces.places import LatLon, Place
from manyways.spaces.space import Space

SIDE = 12  # cells or nodes
_BLOCK, _DEGREES = 100.0, 0.0009  # a block's side, in metres and near the equator


@dataclass(frozen=True)
class StandIn:
    """Its space has the attribute `height`, and `shade`, which is true or false."""

    space: Space
    place: Callable[[int, int], Place]  # at a row and a column
    step: float  # the length of one

    @property
    def trip(self) -> tuple[Space, Place, Place]:
        return self.space, self.place(1, 1), self.place(SIDE - 2, SIDE - 3)


def _grid(*, is_uniform: bool = False, moves: int = 8, has_slopes: bool = False) -> StandIn:
    costs, height = 1 + np.random.default_rng(0).random((2, SIDE, SIDE))
    costs = np.ones_like(costs) if is_uniform else costs
    costs[5:7, 5:7] = np.inf
    attrs = {"height": height, "shade": height > 1.7}
    if has_slopes:
        grid = Grid.from_elevation(height / 10, friction=costs, max_slope=0.09, moves=moves).with_attrs(**attrs)
    else:
        grid = Grid(costs, moves=moves, attrs=attrs)
    return StandIn(grid, lambda row, column: (row, column), 1.0)


def lattice(side: int, *, streets: bool = False) -> Graph:
    """Only every third node has a cross street, so that there are chains of nodes, as on real roads."""
    nodes = np.arange(side * side).reshape(side, side)
    down = nodes[:-1, np.r_[0 : side - 1 : 3, side - 1]].ravel()
    tails, heads = np.r_[nodes[:, :-1].ravel(), down], np.r_[nodes[:, 1:].ravel(), down + side]
    extra, height = np.random.default_rng(0).random((2, len(tails)))
    return Graph(
        tails,
        heads,
        _BLOCK * (1 + extra / 4),
        directed=False,
        nodes=nodes.ravel(),
        coords=_DEGREES * np.column_stack(np.divmod(nodes.ravel(), side)[::-1]),
        geographic=True,
        attrs={"height": height, "shade": height > 0.7, "length": np.full(len(tails), _BLOCK)},
        streets=streets,
    )


def _graph(*, streets: bool = False) -> StandIn:
    def place(row: int, column: int) -> Place:
        return LatLon(row * _DEGREES, (column + 0.3) * _DEGREES) if streets else row * SIDE + column

    return StandIn(lattice(SIDE, streets=streets), place, _BLOCK)


def _changed(make: Callable[[], StandIn], has_turns: bool, is_prepared: bool = False) -> StandIn:
    plain = make()
    space = plain.space.with_costs(cost + turns) if has_turns else plain.space
    return replace(plain, space=space.prepared() if is_prepared else space)  # type: ignore[attr-defined]


def stand_ins(space: Space | None) -> Iterator[Callable[[], StandIn]]:
    """For a space, or for all. Each is made when it is needed, since that too may compile kernels."""
    level: list[Callable[[], StandIn]] = [partial(_grid, is_uniform=True), _grid]
    terrain: list[Callable[[], StandIn]] = [partial(_grid, moves=16), partial(_grid, has_slopes=True)]
    arrays = None if space is None else type(space.network.forward)
    if arrays in (None, GridArrays):
        yield from level
    if arrays in (None, TerrainArrays):
        yield from terrain
    if arrays in (None, PricedGridArrays):
        is_level = getattr(space, "moves", None) != 16 and getattr(space, "heights", None) is None
        plain = [_grid, *terrain] if space is None else [_grid] if is_level else terrain
        yield from (partial(_changed, make, True) for make in plain)
    if arrays in (None, GraphArrays):
        both = (False, True)
        for streets in both[: 1 + getattr(space, "is_streets", True)]:
            for is_prepared in both[: 1 + (space is None or space.network.hierarchy_arrays is not None)]:
                for has_turns in both:
                    yield partial(_changed, partial(_graph, streets=streets), has_turns, is_prepared)
