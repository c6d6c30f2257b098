"""Random metrics: penalties on costs, for each edge and for cells of the map at every scale.

Every metric has the same law, which knows nothing of how the map is numbered or where its nodes lie. Nor do the
factors depend on costs or closures, so two scenarios with one seed differ only by what was changed.
"""

from threading import Lock

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.simd import LANES
from manyways.process.forks import reset_on_fork
from manyways.sampling.simulation.search_kernels import WINDOW_BITS, WINDOW_STRIDE, Block
from manyways.spaces.graph.network import GraphNetwork

# The most that a penalty adds to the log of a cost, at the default temperature and a strength of 1.
_EDGES, _CELLS = 1.0, 0.7
_WEAKEST, _STRONGEST = 0.5, 1.5  # gentle draws find the shortest route's neighbours, and strong ones other roads
_LEAST_HEAT, _MOST_HEAT = (
    0.01,
    3.0,
)  # with less, rounding picks the route, and with more nearly all are discarded
_SKEW, _HIGHEST_LOG = 8, 20.0
_FEWEST_CELLS = 6
_KEPT_BYTES = 192 << 20

_TRIP_UNITS = 2.0**24  # the most that a shortest route costs. Under noise it may cost 64 times as much
_EDGE_UNITS = 512  # the least that its mean edge should cost, for rounding to be small beside the penalties
_SCALE_STEPS, _HIGHEST_EXPONENT = np.array([[8], [4], [2]]), 990  # in bits

# Each half, quarter and so on of a block has strengths from all over their range.
_SPREAD = np.array([int(f"{lane:05b}"[::-1], 2) for lane in range(LANES)]) / LANES


def units_per_cost(costs: Floats, lengths: Ints) -> Floats:
    """For each shortest route, the power of two by which its trip's searches turn costs into whole numbers.

    It depends on that route alone. Only trips with the same one share a search, so it is rounded down to a power of
    256, or of 16, 4 or 2 if that would leave the route's edges too few units.
    """
    fractions, bits = np.frexp(costs)
    losses = -bits % _SCALE_STEPS
    is_enough = np.ldexp(fractions * _TRIP_UNITS, -losses) >= lengths * _EDGE_UNITS
    exponents = np.where(costs > 0, -bits - (losses * is_enough).max(axis=0), _HIGHEST_EXPONENT)
    return np.asarray(np.ldexp(_TRIP_UNITS, np.minimum(exponents, _HIGHEST_EXPONENT)))


class Metrics:
    """Those of one map, seed and temperature, in blocks of 32. Threads share it."""

    def __init__(self, network: GraphNetwork, temperature: float, seed: int) -> None:
        self._topology, self._seed = network.topology, seed
        # A factor on all penalties: 1 at the default temperature, rising from 0 toward _MOST_HEAT.
        self._heat = max(_MOST_HEAT * (1 - (_MOST_HEAT - 1) / (_MOST_HEAT - 1 + 2 * temperature)), _LEAST_HEAT)
        self._kept: dict[int, Block] = {}
        self._room, self._lock = _KEPT_BYTES, reset_on_fork(Lock())

    def block(self, number: int) -> Block:
        """The first blocks are kept, since they are needed most. Others are made again."""
        if number not in self._kept and self._room > 0:
            with self._lock:
                if number not in self._kept:
                    block = self._kept[number] = self._made(number)
                    self._room -= sum(part.nbytes for part in block)
        return self._kept.get(number) or self._made(number)

    def _made(self, number: int) -> Block:
        random = np.random.default_rng([number, self._seed])
        strengths = self._heat * _WEAKEST * (_STRONGEST / _WEAKEST) ** ((_SPREAD + random.random()) % 1)
        tails, heads = self._topology.tails, self._topology.heads
        scales = _nested_cells(self._topology.node_count, tails, heads, random)
        logs = np.zeros((int(scales[-1].max()) + 1, LANES), np.float32)
        for cells in reversed(scales):
            if len(logs) >= _FEWEST_CELLS:
                logs += _penalties(logs.shape, random)
            if cells is not scales[0]:
                logs = logs.take(cells, axis=0)
        logs *= _CELLS * strengths
        own = _EDGES * self._heat * _penalties((WINDOW_STRIDE << WINDOW_BITS) + LANES, random)
        cell = np.minimum(scales[0].take(tails), scales[0].take(heads))
        return Block(cell, np.exp(logs.clip(max=_HIGHEST_LOG)), np.exp(own), random.integers(1 << 64, dtype=np.uint64))


def _penalties(shape: int | tuple[int, ...], random: np.random.Generator) -> Array:
    """From 0 to 1, and mostly near 0. So true costs stay a close bound, which guides a lone trip's search."""
    return random.random(shape, np.float32) ** _SKEW


def _nested_cells(count: int, tails: Array, heads: Array, random: np.random.Generator) -> list[Ids]:
    """For each scale, the cell that holds each node, or each cell of the scale before.

    Each draws a lot, and those within two edges of the same least lot make a cell.
    """
    scales: list[Ids] = []
    tails, heads = tails.astype(np.intp), heads.astype(np.intp)
    while not scales or (len(tails) and count >= 2 * _FEWEST_CELLS):
        lots = random.permutation(count)
        for _ in range(2):
            at_tails, at_heads = lots.take(tails), lots.take(heads)
            np.minimum.at(lots, tails, at_heads)
            np.minimum.at(lots, heads, at_tails)
        numbers = np.cumsum(np.bincount(lots, minlength=count) > 0) - 1
        cells, count = numbers.take(lots), int(numbers[-1]) + 1
        tails, heads = cells.take(tails), cells.take(heads)
        apart = tails != heads
        tails, heads = tails[apart], heads[apart]
        scales.append(cells.astype(np.uint32))
    return scales
