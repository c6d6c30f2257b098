"""The noise of the corridor sampler: log-normal factors on costs, smooth at several scales."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from statistics import NormalDist
from typing import NamedTuple, cast

import numpy as np

from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Array, Ints
from manyways.core.simd import LANES
from manyways.results.route import Route
from manyways.sampling.corridor.chain_kernels import Chains
from manyways.sampling.corridor.level_kernels import LEVELS, STAGES, rate_crowding, rate_dither
from manyways.sampling.corridor.links_kernels import Trees
from manyways.sampling.corridor.noise_kernels import NORMAL_BITS, OWN_BITS, Borders, GraphNoise, GridNoise
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.grid.grid import Grid

Noise = GraphNoise | GridNoise


class Kind(NamedTuple):
    """How strongly one kind of draw changes a graph's costs, at the default temperature."""

    regions: float  # the standard deviation of a region's log factor
    edges: float  # and of an edge's own
    crowding: float  # the most that is added to the factor of an edge that many routes would take


# A draw is of one of these, at random. No one kind serves every score: gentle draws keep straight, rough ones find
# local gains, and on a network with one trunk road only a toll on it brings other ways up. The `choosing` benchmark
# measures the mix.
KINDS = (Kind(0.19, 0.01, 0.0), Kind(0.33, 0.02, 1.75), Kind(0.59, 0.08, 0.7), Kind(0.4, 0.28, 0.9))
_GRID_STRENGTH = 0.5
_SPREAD = 0.35  # the standard deviation of the log of a draw's strength
_GENTLEST, _STRONGEST = 0.01, 3.5  # times the default strength: float32 resolves no less, and more is all discarded

_JUNCTIONS_PER_REGION, _FEWEST_REGIONS, _MOST_REGIONS = 8, 96, 2048
_CELL_COUNTS = 3, 10, 40  # and then some that hold a few regions each
_REGIONS_PER_CELL = 2.5
_BORDERS_PER_REGION = 24

_SPACINGS = 0.44, 0.22, 0.11  # of a grid's broad noise, as shares of the corridor's size
_FINE_HEIGHT, _FINE_RATIO = 0.28, 2.5  # finer noise keeps routes from following a row or a diagonal for long
_CELLS_PER_POINT, _FEWEST_POINTS, _MOST_POINTS = 36, 256, 1 << 14  # of the lattice
_SQUARE_DITHER = 0.9
_DITHER, _DITHER_REACH, _PATCH = 2.0, 0.23, 1 / 80  # the last two are shares of the trip


def _normal_table(bits: int, seed: int) -> Array:
    """Each lane has the same quantiles, in an order of its own."""
    quantiles = [NormalDist().inv_cdf((row + 0.5) / 2**bits) for row in range(2**bits)]
    return np.random.default_rng(seed).permuted(np.array(quantiles, np.float32)[:, None].repeat(LANES, 1), axis=0)


_NORMAL, _SPREADS = _normal_table(NORMAL_BITS, 0), np.exp(_SPREAD * _normal_table(NORMAL_BITS, 1))
_REGIONS, _EDGES, _CROWDING = np.tile(np.array(KINDS, np.float32).T, LANES // len(KINDS))
_EDGE_NORMAL = _normal_table(OWN_BITS, 2)
_EDGE_LOGS, _LEVELS = _EDGES * _EDGE_NORMAL, np.linspace(0, 1, LEVELS, dtype=np.float32)[:, None, None]


def strength_at(temperature: float) -> float:
    return max(_STRONGEST / (1 + (_STRONGEST - 1) * 0.5 / temperature), _GENTLEST)


@lru_cache(8)
def _graph_tables(strength: float) -> tuple[Array, Array, Array]:
    own = (1 + min(strength, 1) * _LEVELS * _CROWDING) * np.exp(strength * _EDGE_LOGS)
    return _NORMAL, strength * _REGIONS * _SPREADS, own.reshape(-1, LANES)


@lru_cache(8)
def _grid_tables(strength: float, moves: int) -> tuple[Array, Array, Array]:
    """Under smooth noise alone, routes leave an end along rows, columns and diagonals, which the heat shows as rays.

    So near the ends, a diagonal step's cost is dithered: what it adds to a straight one's runs from 0 to 0.71, as the
    length of a true line grows with its slope. Every direction then costs about its length. With 4 moves, steps across
    are cheap just where steps down are expensive.
    """
    slopes = (_EDGE_NORMAL.argsort(axis=0).astype(np.float32) + 0.5) / len(_EDGE_NORMAL)
    changes = [(1 + slopes / np.hypot(1, slopes)) / math.sqrt(2) - 1]
    if moves == 4:
        changes = [_SQUARE_DITHER * (2 * slopes - 1), _SQUARE_DITHER * (1 - 2 * slopes)]
    own = np.concatenate([1 + min(_DITHER * strength, 1) * _LEVELS * change for change in changes])
    return _NORMAL, strength * _GRID_STRENGTH * _SPREADS, own.reshape(-1, LANES)


def new_borders(regions: int) -> Borders:
    bits = np.empty((regions, -(-regions // 64)), np.uint64)
    return Borders(np.empty(regions + 1, np.uint32), np.empty(regions * _BORDERS_PER_REGION, np.uint16), bits)


def noise_for(
    shortest: Route, forward: SpaceArrays, trees: Trees, chains: Chains, inside: int, temperature: float
) -> Callable[[], Noise]:
    """Fill in the chains' keys and levels. The result makes a thread's own copy. `inside` counts vertices."""
    space, strength, optimum = shortest.space, strength_at(temperature), shortest.cost or 1.0
    network = space.network
    if not isinstance(space, Grid):
        keys, closeness = cast(GraphNetwork, network).noise_keys, np.empty(len(chains.source), np.float32)
        nearest = trees.to_goal.cost[chains.place[: chains.first.searchsorted(1) - 1]].min()  # of the starts
        rate_crowding(forward, keys, trees, nearest or optimum, chains, np.zeros(STAGES), closeness)
        return partial(_on_graph, strength, len(chains.slot))
    (rows, width), reach = space.shape, _DITHER_REACH * optimum
    # No wider than the grid, so that a row and a column still pack into 32 bits.
    patch_bits = min(round(math.log2(max(_PATCH * len(shortest.steps), 1))), min(rows, width).bit_length() - 1)
    box, bits = np.array([rows, 0, width, 0]), (width + (1 << patch_bits)).bit_length()
    rate_dither(network.identities, width, bits, space.moves, trees, reach, chains, box)
    return partial(
        _on_grid,
        space,
        strength,
        box,
        (patch_bits, bits),
        len(chains.slot),
        inside * rows * width / network.vertex_count,
    )


def _on_graph(strength: float, junctions: int) -> GraphNoise:
    regions = min(junctions, max(_FEWEST_REGIONS, min(junctions // _JUNCTIONS_PER_REGION, _MOST_REGIONS)))
    return GraphNoise(
        *_graph_tables(strength),
        np.minimum([*_CELL_COUNTS, max(int(regions / _REGIONS_PER_CELL), _CELL_COUNTS[-1])], regions),
        np.empty(junctions, np.uint16),
        np.empty(junctions, np.uint32),
        new_borders(regions),
        np.empty((len(_CELL_COUNTS) + 1, regions), np.uint16),
        np.zeros(regions + 1, np.uint16),
        np.empty((regions, LANES), np.float32),
        np.array([-1, -1]),
    )


def _on_grid(grid: Grid, strength: float, box: Ints, bits: tuple[int, int], junctions: int, cells: float) -> GridNoise:
    height, width = (box[1::2] - box[::2] + 1).tolist()
    points = min(max(junctions / _CELLS_PER_POINT, _FEWEST_POINTS), _MOST_POINTS)
    gap = max(math.sqrt(height * width / points), (height + width) / points, 1.0)
    spacings = [max(share * math.sqrt(cells), gap) for share in _SPACINGS]
    while spacings[-1] > 1.5 * gap:
        spacings.append(max(spacings[-1] / _FINE_RATIO, gap))
    heights = np.array([1.0] * len(_SPACINGS) + [_FINE_HEIGHT] * (len(spacings) - len(_SPACINGS)))
    rows, columns = int(height / gap) + 3, int(width / gap) + 4
    return GridNoise(
        *_grid_tables(strength, grid.moves),
        *bits,
        np.array(spacings),
        heights / math.sqrt(heights @ heights),
        grid.cell_size[0] / grid.cell_size[1],
        box,
        np.float32(1 / gap),
        np.zeros(3, np.float32),
        columns,
        np.empty((rows * columns, LANES), np.float32),
    )
