"""The network of a grid: each cell is a vertex, and its arcs are implicit."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from manyways.arrays import Array, Flags, Floats, frozen
from manyways.kernels.frontier import Frontier
from manyways.kernels.layout import MAX_MOVES, GridArrays
from manyways.spaces.network import Network
from manyways.spaces.values import typical_low_cost

# Up, left, down, right, then the diagonals. Bit k of a cell's moves allows DIRECTIONS[k].
DIRECTIONS = np.array([(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (1, -1), (1, 1), (-1, 1)])

_ALLOWED = np.arange(1 << MAX_MOVES)[:, None] >> np.arange(MAX_MOVES) & 1
_MOVE_COUNT = frozen(_ALLOWED.sum(axis=1).astype(np.uint8))
_ARC_DIRECTION = np.argsort(1 - _ALLOWED, axis=1, kind="stable").ravel()


class Moves:
    """The rules of movement on a grid, which its changed copies share along with spare search state."""

    def __init__(self, count: int, cut_corners: bool, lengths: Floats) -> None:
        self.count = count
        self.cut_corners = cut_corners
        self.lengths = lengths  # as in `Georeference`
        self.spare_frontiers: list[Frontier] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Moves, (self.count, self.cut_corners, self.lengths)

    def legal(self, free: Flags) -> Array:
        """For each cell, one bit for each move that may be made from it."""
        rows, cols = free.shape
        padded = np.pad(free, 1).view(np.uint8)

        def beside(down: int, across: int) -> Array:
            return padded[1 + down : 1 + down + rows, 1 + across : 1 + across + cols]

        legal = np.zeros(free.shape, np.uint8)
        for bit, (down, across) in enumerate(DIRECTIONS[: self.count].tolist()):
            allowed = beside(down, across)
            if down and across and not self.cut_corners:
                allowed = allowed & beside(down, 0) & beside(0, across)
            legal |= allowed * np.uint8(1 << bit)
        legal *= free
        return legal


class Lattice(Network):
    def __init__(self, costs: Floats, moves: Moves) -> None:
        super().__init__(costs.size, moves.spare_frontiers)
        across, down, diagonal = _least_lengths(moves.lengths)
        width, rows_alike = costs.shape[1], len(moves.lengths) == 1
        lengths = np.array([down, across] * 2 + [diagonal] * 4)[_ARC_DIRECTION] if rows_alike else moves.lengths.ravel()
        self._usual_step = float(np.median(moves.lengths.min(axis=1)))
        self._arrays = GridArrays(
            cell_cost=frozen(costs.ravel()),
            moves=frozen(moves.legal(costs < np.inf).ravel()),
            move_count=_MOVE_COUNT,
            offset=frozen((DIRECTIONS @ (width, 1))[_ARC_DIRECTION]),
            half_length=frozen(0.5 * lengths),
            rows_alike=rows_alike,
            width=width,
            across=across,
            down=down,
            diagonal=diagonal if moves.count == MAX_MOVES else across + down,
        )

    @property
    def forward(self) -> GridArrays:
        return self._arrays

    @property
    def backward(self) -> GridArrays:
        return self._arrays

    @cached_property
    def cost_per_distance(self) -> float:
        return float(self._arrays.cell_cost.min())

    @cached_property
    def bucket_width(self) -> float:
        return typical_low_cost(self._arrays.cell_cost) * self._usual_step or 1.0


def _least_lengths(lengths: Floats) -> list[float]:
    """The sides and the diagonal of a rectangle that is nowhere longer than a step, as the octile bound needs."""
    across, down, diagonal = least = lengths.min(axis=0).tolist()
    if len(lengths) == 1:
        return list(least)
    shrink = min(1.0, diagonal / math.hypot(across, down))  # on a globe, a diagonal can be the shorter
    return [shrink * across, shrink * down, shrink * math.hypot(across, down)]
