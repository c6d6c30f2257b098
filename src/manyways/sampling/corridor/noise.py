"""The noise of the corridor sampler: log-normal factors on costs, smooth at several scales."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Ids
from manyways.core.simd import LANES
from manyways.sampling.corridor.chain_kernels import CROWDING_LEVELS
from manyways.sampling.corridor.noise_kernels import NORMAL_BITS, OWN_BITS, Borders, GraphNoise, GridNoise
from manyways.spaces.grid.grid import Grid
from manyways.spaces.network import Network
from manyways.spaces.space import Space


class Kind(NamedTuple):
    """How strongly one kind of draw changes a graph's costs, at the default temperature."""

    regions: float  # the standard deviation of a region's log factor
    edges: float  # and of an edge's own
    crowding: float  # the most that is added to the factor of an edge that many routes would take


# A draw is of one of these, at random. No one kind serves every score: gentle draws keep straight, rough ones find
# local gains, and on a network with one trunk road only a toll on it brings other ways up. The `choosing` benchmark
# measures the mix.
KINDS = (Kind(0.2, 0.01, 0.0), Kind(0.35, 0.02, 1.8), Kind(0.62, 0.08, 0.7), Kind(0.42, 0.3, 0.9))
_GRID_STRENGTH = 0.55
_SPREAD = 0.35  # the standard deviation of the log of a draw's strength
_GENTLEST, _STRONGEST = 0.01, 3.5  # times the default strength: float32 resolves no less, and more is all discarded

_JUNCTIONS_PER_REGION, _FEWEST_REGIONS, _MOST_REGIONS = 24, 64, 1024
_CELL_COUNTS = np.array([3, 10, 40])
_BORDERS_PER_REGION = 64

_SPACINGS = 0.44, 0.22, 0.11  # of a grid's broad noise, as shares of the corridor's size
_FINE_HEIGHT, _FINE_RATIO = 0.4, 2.5  # finer noise keeps routes from following a row or a diagonal for long
_CELLS_PER_POINT, _FEWEST_POINTS, _MOST_POINTS = 36, 256, 1 << 14  # of the lattice


def _normal_table(bits: int, seed: int) -> Array:
    """Each lane has the same quantiles, in an order of its own."""
    quantiles = [NormalDist().inv_cdf((row + 0.5) / 2**bits) for row in range(2**bits)]
    return np.random.default_rng(seed).permuted(np.array(quantiles, np.float32)[:, None].repeat(LANES, 1), axis=0)


_NORMAL, _SPREADS = _normal_table(NORMAL_BITS, 0), np.exp(_SPREAD * _normal_table(NORMAL_BITS, 1))
_REGIONS, _EDGES, _CROWDING = np.tile(np.array(KINDS, np.float32).T, LANES // len(KINDS))
_EDGE_LOGS = _EDGES * _normal_table(OWN_BITS, 2)
_NONE = np.empty(0, np.uint16)


def strength_at(temperature: float) -> float:
    return max(_STRONGEST / (1 + (_STRONGEST - 1) * 0.5 / temperature), _GENTLEST)


@lru_cache(8)
def _tables(strength: float) -> tuple[Array, Array, Array]:
    """The strengths on a grid and on a graph, and the factors of single edges."""
    tolls = 1 + min(strength, 1) * np.linspace(0, 1, CROWDING_LEVELS, dtype=np.float32)[:, None, None] * _CROWDING
    own = (tolls * np.exp(strength * _EDGE_LOGS)).reshape(-1, LANES)
    return strength * _GRID_STRENGTH * _SPREADS, strength * _REGIONS * _SPREADS, own


def _noise_keys(network: Network) -> Ids:
    return network.noise_keys(np.arange(network.step_count, dtype=np.uint32)).astype(np.uint32)


def new_borders(regions: int) -> Borders:
    bits = np.empty((regions, -(-regions // 64)), np.uint64)
    return Borders(np.empty(regions + 1, np.uint32), np.empty(regions * _BORDERS_PER_REGION, np.uint16), bits)


def noise_for(space: Space, temperature: float) -> GraphNoise | GridNoise:
    """As yet it has only what `contract` needs. See `with_room`."""
    on_grid, on_graph, own = _tables(strength_at(temperature))
    if isinstance(space, Grid):
        (rows, width), (height, across) = space.shape, space.cell_size
        box, nothing = np.array([rows, 0, width, 0]), np.empty(0)
        sizes = width, (width - 1).bit_length(), nothing, nothing, height / across
        return GridNoise(_NORMAL, on_grid, space.network.identities, *sizes, box, _NORMAL[0], 0, _NORMAL)
    keys = space.network.prepared(_noise_keys, space.network)
    return GraphNoise(
        _NORMAL, on_graph, own, keys, _CELL_COUNTS, _NONE, keys, _NO_BORDERS, _NONE[None], _NONE, _NORMAL, _CELL_COUNTS
    )


_NO_BORDERS = new_borders(0)


def with_room(noise: GraphNoise | GridNoise, junctions: int, nodes: float) -> GraphNoise | GridNoise:
    """A copy for one thread, to suit a corridor of so many junctions, which covers so many nodes or cells."""
    if isinstance(noise, GridNoise):
        top, bottom, left, right = noise.box.tolist()
        height, width = max(bottom - top, 0) + 1, max(right - left, 0) + 1
        points = min(max(junctions / _CELLS_PER_POINT, _FEWEST_POINTS), _MOST_POINTS)
        gap = max(math.sqrt(height * width / points), (height + width) / points, 1.0)
        spacings = [max(share * math.sqrt(nodes), gap) for share in _SPACINGS]
        while spacings[-1] > 1.5 * gap:
            spacings.append(max(spacings[-1] / _FINE_RATIO, gap))
        heights = np.array([1.0] * len(_SPACINGS) + [_FINE_HEIGHT] * (len(spacings) - len(_SPACINGS)))
        rows, columns = int(height / gap) + 3, int(width / gap) + 3
        return noise._replace(
            spacings=np.array(spacings),
            heights=heights / math.sqrt(heights @ heights),
            per_cell=np.array([1 / gap, 0, 0], np.float32),
            columns=columns,
            factor=np.empty((rows * columns, LANES), np.float32),
        )
    regions = min(junctions, max(_FEWEST_REGIONS, min(junctions // _JUNCTIONS_PER_REGION, _MOST_REGIONS)))
    return GraphNoise(
        *noise[:4],
        np.minimum(_CELL_COUNTS, regions),
        np.empty(junctions, np.uint16),
        np.empty(junctions, np.uint32),
        new_borders(regions),
        np.empty((len(_CELL_COUNTS), regions), np.uint16),
        np.zeros(regions + 1, np.uint16),
        np.empty((regions, LANES), np.float32),
        np.array([-1]),
    )
