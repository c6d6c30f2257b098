"""Lengths and positions on a grid."""

from typing import TYPE_CHECKING

import numpy as np

from manyways.core.arrays import Array, Floats, Ids
from manyways.process.lazy import cached_property
from manyways.spaces.grid.movement import Moves, step_lengths
from manyways.spaces.grid.terrain.kernels import GridLengths
from manyways.spaces.network import Network
from manyways.spaces.ruler import Ruler

if TYPE_CHECKING:
    from manyways.spaces.grid.grid import Grid

_STREET = 2.1  # cells


class GridRuler(Ruler):
    def __init__(self, grid: "Grid", moves: Moves) -> None:
        self._grid, self._moves = grid, moves

    @property
    def item_lengths(self) -> Floats:
        return np.where(self._grid.costs.ravel() < np.inf, self.usual_length, 0.0)

    @cached_property
    def usual_length(self) -> float:
        return float(np.mean(self._grid.cell_size))

    @cached_property
    def has_free_ways(self) -> bool:
        return not self._grid.plain_network.cost_per_distance

    @property
    def street_width(self) -> float:
        return _STREET * self.usual_length

    def for_kernels(self, network: Network) -> GridLengths:
        return GridLengths(self._moves.steps, network.identities)

    def move_lengths(self, start: int, moves: Ids) -> Floats:
        return step_lengths(self._grid.georeference.lengths, self._grid.places_at(np.insert(moves, 0, start)))

    def plan_view(self, origin: int, nodes: Ids) -> tuple[Array, float]:
        cells, first = self._grid.places_at(nodes), np.array([self._grid.place_at(origin)])
        sides = self._grid.directions_between(first.repeat(2, axis=0), first + np.eye(2))
        return (cells - first) @ sides, float(np.abs(sides).max())
