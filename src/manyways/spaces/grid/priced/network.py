"""The network of a grid with turn costs, or other prices that are not the cells' own costs."""

import ctypes
import mmap
import os
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.checks import typical_low_cost
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.spaces.grid.kernels import GridIdentities
from manyways.spaces.grid.priced.kernels import NOTHING, OWN_COSTS, PricedGridArrays
from manyways.spaces.grid.terrain.network import TerrainNetwork
from manyways.spaces.network import Network, Workspaces
from manyways.spaces.prices import Prices, Pricing

MAX_HEADED_CELLS = 1 << 27  # and half as many with 16 moves
_LAZY_FROM = 1 << 24  # vertices
_TILE = 1 << 22  # bytes
_MAP_FIXED = 0x10


class PricedGridNetwork(Network):
    """A route begins at its cell's own vertex. After a step it is at another, which says by which heading it came."""

    def __init__(self, plain: TerrainNetwork, arrays: PricedGridArrays, prices: Prices) -> None:
        self._plain, self._arrays, self._prices = plain, arrays, prices
        self._cells, (self._base, self._shift) = plain.vertex_count, arrays.layout
        workspaces = plain.moves.priced_workspaces.setdefault(arrays.layout, Workspaces())
        super().__init__(self._base + (self._cells << self._shift), workspaces)
        self.repeats_nodes, self.crosses_items = self._base > 0, plain.crosses_items

    @property
    def forward(self) -> PricedGridArrays:
        return self._arrays

    @cached_property
    def backward(self) -> PricedGridArrays:
        return self._arrays._replace(is_reversed=True)

    @property
    def identities(self) -> GridIdentities:
        return self._arrays.layout

    @property
    def highest_turn_cost(self) -> float:
        return self._arrays.steepest_turn

    def start_cost(self, vertex: int) -> float:
        items = self._prices.items
        return float(items[vertex]) if items is not None and vertex < self._base else 0.0

    @cached_property
    def cost_per_distance(self) -> float:
        return self._prices.scale * self._plain.cost_per_distance if self._prices.costs is self._plain.costs else 0.0

    @cached_property
    def bucket_width(self) -> float:
        prices, own = self._prices, self._prices.scale * self._plain.bucket_width
        others = [typical_low_cost(prices.items)] if prices.items is not None else []
        others += [
            weight * typical_low_cost(np.abs(np.diff(heights[:: len(heights) // 512 | 1]))) / 8
            for weight, heights in prices.rises
        ]
        return own if prices.costs is not None and own else min(others, default=self.highest_turn_cost) or 1.0

    @property
    def parts(self) -> Ids:
        return self._plain.parts

    def label_components(self) -> Ids:
        return self._plain.label_components()

    def is_apart(self, start: int, goal: int) -> bool:
        return self._plain.is_apart(self.node_of(start), goal)

    @property
    def node_count(self) -> int:
        return self._cells

    def vertices_of(self, node: int) -> Ids:
        return self.vertices_of_any(np.array([node], np.uint32))

    def vertices_of_any(self, nodes: Ids) -> Ids:
        arrivals = self._base + (nodes[:, None] << self._shift) + np.arange(1 << self._shift)
        return np.append(nodes, arrivals).astype(np.uint32) if self._base else nodes

    def arrivals(self, node: int, *, is_start: bool) -> dict[int, Ids]:
        into = self.backward
        vertices = [
            vertex
            for vertex in self.vertices_of(node).tolist()
            if self.moves_from(vertex, into) or (is_start and vertex == node)
        ]
        return {vertex: np.array([vertex], np.uint32) for vertex in vertices or [node]}

    def node_of(self, vertex: int) -> int:
        return vertex if vertex < self._base else (vertex - self._base) >> self._shift

    def nodes_of(self, vertices: Ids) -> Ids:
        return np.where(vertices < self._base, vertices, (vertices - self._base) >> self._shift)

    def crossings(self, tails: Ids, heads: Ids) -> tuple[Ints, Ids]:
        return self._plain.crossings(tails, heads)

    def items_of(self, steps: Ids) -> Ids:
        return self.nodes_of(steps)

    def spread_to_vertices(self, by_node: Floats) -> Floats:
        return np.append(by_node[: self._base], by_node.repeat(1 << self._shift))

    def least_by_node(self, by_vertex: Floats) -> Floats:
        least: Floats = by_vertex[self._base :].reshape(self._cells, -1).min(axis=1)
        return np.minimum(least, by_vertex[: self._cells], out=least)

    def least_by_item(self, from_start: Floats, to_goal: Floats) -> Floats:
        return self.least_by_node(from_start + to_goal)

    def last_vertex(self, steps: Ids, goal: int) -> int:
        return self.moves_from(steps.item(-1))[goal].head if len(steps) else goal

    def _unreached(self) -> Floats:
        """Copy-on-write views of one small file of `inf`, so that memory is spent only where a search goes."""
        if self.vertex_count < _LAZY_FROM or os.name != "posix":
            return super()._unreached()
        size = -(-8 * self.vertex_count // _TILE) * _TILE
        costs = np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANON))
        map_at = ctypes.CDLL(None).mmap
        map_at.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
        map_at.restype, access = ctypes.c_void_p, mmap.PROT_READ | mmap.PROT_WRITE
        with TemporaryFile(buffering=0) as tile:
            is_whole = tile.write(np.full(_TILE // 8, np.inf).data) == _TILE
            for address in range(costs.ctypes.data, costs.ctypes.data + size, _TILE):
                is_whole = (
                    is_whole
                    and map_at(address, _TILE, access, mmap.MAP_PRIVATE | _MAP_FIXED, tile.fileno(), 0) == address
                )
        return costs[: self.vertex_count] if is_whole else super()._unreached()


def pricing_of(plain: TerrainNetwork, rows: Sequence[Prices], angles: Callable[[], Floats]) -> Pricing:
    """`angles` gives those of the turns, by row of the grid if they differ, heading and direction."""
    count, most = plain.moves.count, MAX_HEADED_CELLS >> plain.moves.has_knights
    has_turns = any(prices.turns for prices in rows)
    if has_turns and plain.vertex_count > most:
        raise InputError(f"A grid with turn costs and {count} moves may have at most {most:,} cells.")
    has_start = has_turns or any(prices.items is not None for prices in rows)
    layout = GridIdentities(plain.vertex_count * has_start, (count.bit_length() - 1) * has_turns)

    heights = {id(values): values for prices in rows for _, values in prices.rises}
    others = (values for prices in rows for values in (prices.costs, prices.items))
    tables = heights | {id(values): values for values in others if values is not None and values is not plain.costs}
    number = {key: row for row, key in enumerate(tables)} | {id(None): NOTHING, id(plain.costs): OWN_COSTS}
    by_turn = angles() if has_turns else np.zeros((1, count, count))
    rise, turn = np.zeros((len(rows), len(heights))), np.zeros((len(rows), *by_turn.shape))
    for row, prices in enumerate(rows):
        for weight, values in prices.rises:
            rise[row, list(heights).index(id(values))] += weight
        for weight, kind in prices.turns:
            turn[row] += weight * kind.counts(by_turn)
    arrays = PricedGridArrays(
        plain.terrain,
        layout,
        count,
        np.array(list(tables.values()), np.float64).reshape(len(tables), plain.vertex_count),
        np.array([(number[id(prices.costs)], number[id(prices.items)]) for prices in rows]),
        np.array([prices.scale for prices in rows], np.float64),
        rise,
        turn,
        steepest_turn=0.0,
        row=0,
        is_reversed=False,
    )
    networks = [
        PricedGridNetwork(plain, arrays._replace(row=row, steepest_turn=float(turn[row].max())), prices)
        for row, prices in enumerate(rows)
    ]
    return Pricing(arrays, networks)
