"""The rules of movement on a grid, and the network that obeys them all. Each cell is a vertex."""

import math
from typing import Any

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Flags, Floats, Ids, Ints, frozen
from manyways.core.checks import typical_low_cost
from manyways.process.lazy import cached_property
from manyways.spaces.grid.kernels import GridIdentities
from manyways.spaces.grid.movement import Moves
from manyways.spaces.grid.terrain.kernels import TerrainArrays, label_terrain, write_slope_factors
from manyways.spaces.grid.terrain.table import NO_TABLE
from manyways.spaces.network import Network

_NO_HEIGHTS = frozen(np.empty(0))
_ROUNDING = 1e-6


class TerrainNetwork(Network):
    """Its parts are labelled only once a search has failed, since that takes about as long as one."""

    def __init__(self, costs: Floats, moves: Moves) -> None:
        super().__init__(costs.size, moves.workspaces)
        self.moves, self.costs, self._shape = moves, frozen(costs.ravel()), costs.shape
        self.crosses_items, self._parts_are_exact = moves.has_knights, False

    @cached_property
    def terrain(self) -> TerrainArrays:
        slopes, is_free, least = self.moves.slopes, self.costs < np.inf, self._least_cost
        return TerrainArrays(
            self.moves.steps,
            self.costs,
            least if self.costs.max(where=is_free, initial=0.0) == least else math.nan,
            2 * (1 - _ROUNDING) * self.cost_per_distance,
            frozen(self.moves.legal(is_free.reshape(self._shape)).ravel().astype(np.uint16, copy=False)),
            *((_NO_HEIGHTS, NO_TABLE) if slopes is None else (slopes.heights, slopes.table)),
            upward=1.0,
        )

    @property
    def forward(self) -> SpaceArrays:
        return self.terrain

    @property
    def backward(self) -> SpaceArrays:
        return self.terrain._replace(upward=-1.0) if self.moves.slopes else self.forward

    @property
    def identities(self) -> GridIdentities:
        return GridIdentities(0, 0)

    @cached_property
    def _least_cost(self) -> float:
        return float(self.costs.min())

    @cached_property
    def cost_per_distance(self) -> float:
        return self._least_cost * (1.0 if self.moves.slopes is None else self.moves.slopes.bounds[0])

    @cached_property
    def bucket_width(self) -> float:
        return typical_low_cost(self.costs) * self.moves.usual_step or 1.0

    @cached_property
    def parts(self) -> Ids:
        return np.broadcast_to(np.uint32(0), self.vertex_count)

    def label_components(self) -> Ids:
        """For each cell, a label that it shares with all that it can reach."""
        if not self._parts_are_exact:
            self.parts, self._parts_are_exact = self._labelled(), True
        return self.parts

    def _labelled(self) -> Ids:
        labels = np.arange(self.vertex_count, dtype=np.uint32)
        for begin in range(0, self.vertex_count, WORK_LIMIT):
            label_terrain(self.terrain, labels, begin, min(begin + WORK_LIMIT, self.vertex_count))
        return labels

    def crossings(self, tails: Ids, heads: Ids) -> tuple[Ints, Any]:
        return self.moves.crossings(tails, heads) if self.crosses_items else super().crossings(tails, heads)

    def slope_factors(self, tails: Ids, heads: Ids) -> Floats | float:
        """By which each step's slope multiplies its cost."""
        if self.moves.slopes is None:
            return 1.0
        factors = np.empty(len(tails))
        write_slope_factors(self.terrain, tails, heads, factors)
        return factors

    def with_blocked(self, costs: Floats, blocked: Flags) -> "TerrainNetwork":
        """The network of `costs`, which are ours but for `blocked`."""
        return TerrainNetwork(costs, self.moves)
