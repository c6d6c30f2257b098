"""Smooth random factors on costs, for a group of draws at once. Layouts are random too, and soon renewed.

On a graph, junctions are grouped into small regions, and those into graph Voronoi cells of several sizes, each with a
random number for each draw. A grid has value noise of several sizes instead, each turned and shifted at random.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import helper, trailing_zeros
from manyways.core.random import scramble, stream, uniform
from manyways.core.simd import Vector, filled, load, multiply_add, root, store

NORMAL_BITS, OWN_BITS = 8, 7  # of a row's number in a table
GROUPS_PER_CELLS, GROUPS_PER_REGIONS = 2, 16  # that share a layout, which takes as long to make as a sweep
TOP, LEFT, PER_COLUMN = range(3)
_FAR = 1 << 30
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Borders(NamedTuple):
    """The regions beside region r are `region[first[r]:first[r + 1]]`."""

    first: Ids
    region: Array  # uint16
    bits: Array  # uint64: a row of bits for each region


@helper
def one_in_share(state: Any, share: int, shares: int, among: int) -> tuple[Any, Any]:
    """The next state, and a random number from one of some equal shares of `range(among)`."""
    state, chance = uniform(state)
    first = share * among // shares
    return state, np.uint32(first + int(chance * ((share + 1) * among // shares - first)))


@helper
def lay_regions(first: Ids, source: Ids, state: Any, region: Array, hops: Ids, borders: Borders) -> None:
    """Give each vertex of an acyclic graph the number of a random seed that is few arcs away, and list the borders."""
    count = len(borders.first) - 1
    hops[:], region[:] = _FAR, 0
    for number in range(count):
        state, seed = one_in_share(state, number, count, len(region))
        region[seed], hops[seed] = number, 0
    for backward in (False, True, False):  # two turns lead anywhere nearby
        for turn in range(len(region)):
            vertex: Any = np.uint32(len(region) - 1 - turn if backward else turn)
            for arc in range(first[vertex], first[vertex + 1]):
                giver, taker = (vertex, source[arc]) if backward else (source[arc], vertex)
                region[taker] = region[giver if hops[giver] + 1 < hops[taker] else taker]
                hops[taker] = min(hops[giver] + 1, hops[taker])
    borders.bits[:] = 0
    for vertex in range(np.uint32(len(region))):
        for arc in range(first[vertex], first[vertex + 1]):
            one, other = np.uint64(region[vertex]), np.uint64(region[source[arc]])
            borders.bits[one, other >> np.uint64(6)] |= np.uint64(one != other) << (other & np.uint64(63))
            borders.bits[other, one >> np.uint64(6)] |= np.uint64(one != other) << (one & np.uint64(63))
    listed = borders.first[0] = 0
    for own in range(count):
        for word in range(borders.bits.shape[1]):
            bits = borders.bits[own, word]
            while bits and listed < len(borders.region):
                borders.region[listed], listed = 64 * word + trailing_zeros(bits), listed + 1
                bits &= bits - np.uint64(1)
        borders.first[own + 1] = listed


@helper
def table_row(salt: Any, number: Any, bits: int) -> Any:
    mixed = (salt ^ np.uint64(number)) * _ODD
    return (mixed ^ mixed >> np.uint64(32)) * _ODD >> np.uint64(64 - bits)


@helper
def _soft_exp(x: Vector) -> Vector:
    """Like exp near 0, and with f(-x) = 1 / f(x), but quicker, and with milder tails."""
    half = np.float32(0.5) * x
    base = half + root(multiply_add(half, half, 1.0))
    return base * base


class GraphNoise(NamedTuple):
    normal: Array  # a table of standard normal numbers
    strength: Array  # a table of standard deviations, for the log of the smooth factor
    own: Array  # for each level of crowding, a table of factors for single edges
    cell_counts: Ints  # of each size
    region: Array  # uint16 by junction
    hops: Ids  # by junction
    borders: Borders
    cell: Array  # uint16 by size and region
    queue: Array  # uint16 by region
    factor: Array  # a table by region
    laid: Ints  # which layouts `region` and `cell` have

    def lay(self, chains: Any, key: Any, group: int) -> None:
        if self.laid[0] != group // GROUPS_PER_REGIONS:
            self.laid[0] = group // GROUPS_PER_REGIONS
            lay_regions(chains.first, chains.source, stream(~key, self.laid[0]), self.region, self.hops, self.borders)
            for junction in range(len(self.region) - 2, -1, -1):  # one with many ways in was split, yet is one place
                if chains.place[junction] == chains.place[junction + 1]:
                    self.region[junction] = self.region[junction + 1]
        if self.laid[1] != group // GROUPS_PER_CELLS:
            self.laid[1] = group // GROUPS_PER_CELLS
            state = stream(scramble(key), self.laid[1])
            for size in range(len(self.cell_counts)):
                state = _lay_cells(self, self.cell[size], self.cell_counts[size], state)
        state = stream(key, group)
        strength = load(self.strength, table_row(state, 0, NORMAL_BITS)) * np.float32(len(self.cell) ** -0.5)
        for region in range(len(self.factor)):
            total = filled(0.0)
            for size in range(len(self.cell)):
                total = total + load(self.normal, table_row(state, self.cell[size, region] * 8 + size, NORMAL_BITS))
            store(self.factor, region, _soft_exp(strength * total))

    def smooth_factor(self, chains: Any, junction: Any) -> Vector:
        return load(self.factor, self.region[junction])

    def has_own_factor(self, chains: Any, chain: Any) -> Any:
        return True

    def own_key(self, chains: Any, junction: Any, chain: Any, salt: Any) -> Any:
        return chains.key[chain]


@helper
def _lay_cells(noise: GraphNoise, cell: Array, count: int, state: Any) -> Any:
    """By breadth-first search from random regions. Returns the next state."""
    unset, queue, borders = np.uint16(1 << 15), noise.queue, noise.borders
    cell[:] = unset
    for number in range(count):
        state, seed = one_in_share(state, number, count, len(cell))
        other = np.uint32(table_row(state, 0, 32) * np.uint64(number + 1) >> np.uint64(32))  # so that ties favour none
        queue[number] = queue[other]
        queue[other], cell[seed] = seed, number + 1
    done, queued = np.uint32(0), np.uint32(count)
    while done < queued:
        inner = queue[done]
        for border in range(borders.first[inner], borders.first[inner + 1]):
            outer = borders.region[border]
            is_new = cell[outer] == unset
            cell[outer], queue[queued] = cell[inner if is_new else outer], outer
            queued = np.uint32(queued + is_new)
        done = np.uint32(done + 1)
    return state


class GridNoise(NamedTuple):
    """Factors are worked out on a lattice, and interpolated between its points."""

    normal: Array
    strength: Array
    own: Array
    patch_bits: int  # of the side of a square of cells that share their own factors
    column_bits: int
    spacings: Floats  # of each size of noise, in cells
    heights: Floats  # whose squares sum to 1
    aspect: float  # a cell's height over its width
    box: Ints  # the corridor's first and last row and column
    per_cell: Any  # float32: lattice points for each row
    placing: Array  # float32: the lattice's random TOP and LEFT, and its points PER_COLUMN, which may be negative
    columns: int  # of the lattice
    factor: Array  # a table by lattice point

    def lay(self, chains: Any, key: Any, group: int) -> None:
        state, down = uniform(stream(key, group))
        state, across = uniform(state)
        state, mirroring = uniform(state)  # or the lattice's triangles would favour one diagonal
        self.placing[TOP], self.placing[PER_COLUMN] = down, -self.per_cell if mirroring < 0.5 else self.per_cell
        self.placing[LEFT] = across + (self.box[3] - self.box[2]) * self.per_cell * (mirroring < 0.5) + 0.01
        for point in range(len(self.factor)):
            store(self.factor, point, filled(0.0))
        for size in range(len(self.spacings)):
            state = _add_value_noise(self, state, self.spacings[size] * self.per_cell, self.heights[size])
        strength = load(self.strength, table_row(state, 0, NORMAL_BITS))
        for point in range(len(self.factor)):
            store(self.factor, point, _soft_exp(strength * load(self.factor, point)))

    def smooth_factor(self, chains: Any, junction: Any) -> Vector:
        key = np.int64(chains.place[junction])
        y = np.float32((key >> self.column_bits) - self.box[0]) * self.per_cell + self.placing[TOP]
        x = (
            np.float32((key & (1 << self.column_bits) - 1) - self.box[2]) * self.placing[PER_COLUMN]
            + self.placing[LEFT]
        )
        point = int(y) * self.columns + int(x)
        down, across = y - np.floor(y), x - np.floor(x)
        more, less = max(down, across), min(down, across)  # within a triangle, which needs one point fewer
        third = load(self.factor, point + (self.columns if down > across else 1))
        factor = multiply_add(more - less, third, (np.float32(1) - more) * load(self.factor, point))
        return multiply_add(less, load(self.factor, point + self.columns + 1), factor)

    def has_own_factor(self, chains: Any, chain: Any) -> Any:
        return chains.level[chain] != 0

    def own_key(self, chains: Any, junction: Any, chain: Any, salt: Any) -> Any:
        within = np.uint64((1 << self.patch_bits) - 1)
        within |= within << np.uint64(self.column_bits)
        return (chains.place[junction] + (salt & within)) & ~within


@helper
def _between(table: Array, corners: tuple[Any, ...], down: Any, across: Any) -> Vector:
    one = np.float32(1)
    upper = multiply_add(one - across, load(table, corners[0]), across * load(table, corners[1]))
    lower = multiply_add(one - across, load(table, corners[2]), across * load(table, corners[3]))
    return multiply_add(one - down, upper, down * lower)


@helper
def _add_value_noise(noise: GridNoise, state: Any, spacing: float, height: float) -> Any:
    """`spacing` is in lattice points. Returns the next state."""
    state, turn = uniform(state)
    state, down = uniform(state)
    state, across = uniform(state)
    cos, sin, salt = math.cos(math.tau * turn) / spacing, math.sin(math.tau * turn) / spacing, scramble(state)
    tall, wide = math.sqrt(noise.aspect), 1 / math.sqrt(noise.aspect)
    for row in range(len(noise.factor) // noise.columns):
        for col in range(noise.columns):
            y, x = cos * tall * row - sin * wide * col + down, sin * tall * row + cos * wide * col + across
            corner = (math.floor(y) << 24) + math.floor(x) + (1 << 48)
            corners = (
                table_row(salt, corner, NORMAL_BITS),
                table_row(salt, corner + 1, NORMAL_BITS),
                table_row(salt, corner + (1 << 24), NORMAL_BITS),
                table_row(salt, corner + (1 << 24) + 1, NORMAL_BITS),
            )
            value = _between(noise.normal, corners, np.float32(y - math.floor(y)), np.float32(x - math.floor(x)))
            point = row * noise.columns + col
            # Interpolation leaves four ninths of the variance.
            store(noise.factor, point, multiply_add(1.5 * height, value, load(noise.factor, point)))
    return state
