"""`Moves`: where a step on a grid may lead, how long it is, and which cells it crosses."""

from itertools import pairwise
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen
from manyways.geo.georeference import KINDS_OF_STEP, kinds_of
from manyways.process.lazy import cached_property
from manyways.spaces.grid.terrain.kernels import DIRECTIONS, FIRST_KNIGHT, MOST_MOVES, Steps
from manyways.spaces.grid.terrain.slopes import Slopes
from manyways.spaces.network import Workspaces

_FIRST_CROSSED = np.trunc(DIRECTIONS / 2).astype(np.int64)
_CROSSED = np.stack([_FIRST_CROSSED, DIRECTIONS - _FIRST_CROSSED], axis=1)  # by a knight's move
_KINDS_BY_ANGLE = {4: [0, 1], 8: [0, 2, 1], 16: [0, 3, 2, 4, 1]}
_SHORTEST = 1e-9  # of a step at a pole, so that it has a slope


class Moves:
    """The rules of movement on a grid, which its changed copies share along with spare search state."""

    def __init__(
        self, count: int, cut_corners: bool, lengths: Floats, width: int, slopes: Slopes | None = None
    ) -> None:
        self.count, self.cut_corners, self.width, self.slopes = count, cut_corners, width, slopes
        self.squeezes, self.has_knights = cut_corners and count > 4, count > FIRST_KNIGHT
        self.lengths = lengths[:, : 5 if self.has_knights else 3]  # as in `Georeference`
        self.workspaces = Workspaces()
        self.priced_workspaces: dict[Any, Workspaces] = {}  # by the layout of the vertices

    def __reduce__(self) -> tuple[Any, ...]:
        return Moves, (self.count, self.cut_corners, self.lengths, self.width, self.slopes)

    def on(self, slopes: Slopes) -> "Moves":
        return Moves(self.count, self.cut_corners, self.lengths, self.width, slopes)

    def legal(self, free: Flags) -> Array:
        """For each cell, bit k allows `DIRECTIONS[k]`. With 4 moves the diagonal bits only tell jumps of corners."""
        rows, cols = free.shape
        padded, kind = np.pad(free, 2).view(np.uint8), np.uint16 if self.has_knights else np.uint8

        def beside(down: int, across: int) -> Array:
            return padded[2 + down : 2 + down + rows, 2 + across : 2 + across + cols]

        legal = np.zeros(free.shape, kind)
        for bit, (down, across) in enumerate(DIRECTIONS[: max(self.count, FIRST_KNIGHT)].tolist()):
            allowed = beside(down, across)
            if bit >= FIRST_KNIGHT:
                allowed = allowed & beside(*_CROSSED[bit, 0]) & beside(*_CROSSED[bit, 1])
            elif down and across and not self.squeezes:
                allowed = allowed & beside(down, 0) & beside(0, across)
            legal |= allowed * kind(1 << bit)
        legal *= free
        return legal

    @cached_property
    def least_lengths(self) -> Floats:
        """Of each kind of step, on a flat grid that is nowhere longer than this one, as a lower bound needs."""
        least: Floats = self.lengths.min(axis=0)
        if len(self.lengths) == 1:
            return least
        flat = np.hypot(*(KINDS_OF_STEP[: len(least)] * least[1::-1]).T)
        return np.asarray(flat * (least[2:] / flat[2:]).min(initial=1.0))  # on a globe, a diagonal can be the shorter

    @cached_property
    def usual_step(self) -> float:
        """By which few steps multiply their cells' costs less."""
        return float(np.median(self.lengths.min(axis=1))) * (self.slopes.usual_factor if self.slopes else 1.0)

    @property
    def longest_step(self) -> float:
        """The most by which a step multiplies its cells' costs."""
        return float(self.lengths[:, _KINDS_BY_ANGLE[self.count]].max()) * (self.slopes.bounds[1] if self.slopes else 1)

    @cached_property
    def steps(self) -> Steps:
        rows, directions = len(self.lengths), DIRECTIONS[: self.count]
        uppers = (np.arange(rows)[:, None] + np.minimum(directions[:, 0], 0)).clip(0)
        lengths = np.zeros((rows, MOST_MOVES))
        lengths[:, : self.count] = self.lengths[uppers, kinds_of(directions)]
        # Each two neighbouring directions span a cone, in which the distance is linear.
        cones = [list(kinds) for kinds in pairwise(_KINDS_BY_ANGLE[self.count])]
        bounds = np.linalg.solve(KINDS_OF_STEP[cones], self.least_lengths[cones][..., None])
        offset, crossed = DIRECTIONS @ (self.width, 1), _CROSSED @ (self.width, 1)
        halves = 0.5 * (lengths if rows == 1 else np.maximum(lengths, _SHORTEST)).ravel()
        arrays = map(frozen, (offset, crossed, halves))
        return Steps(self.count, self.width, *arrays, rows == 1, frozen(np.resize(bounds, (4, 2))))  # type: ignore[arg-type,call-arg]

    def crossings(self, tails: Ids, heads: Ids) -> tuple[Ints, Ids]:
        """Which of these steps are knight's moves, and for each the two cells that it crosses, in order."""
        down = (heads // self.width).astype(np.int32) - (tails // self.width).astype(np.int32)
        across = heads.astype(np.int32) - tails.astype(np.int32) - down * self.width
        which = np.flatnonzero(np.abs(down * across) == 2)
        down, across = down[which], across[which]
        halfway = np.where(down % 2, across // 2, down // 2 * self.width)
        return which, np.column_stack([tails[which] + halfway, heads[which] - halfway]).astype(np.uint32)


def step_lengths(lengths: Floats, cells: Ints) -> Floats:
    """From each cell to the next, which is one move away. `lengths` are a `Georeference`'s."""
    upper = np.minimum(cells[1:, 0], cells[:-1, 0]) if len(lengths) > 1 else 0
    return np.asarray(lengths[upper, kinds_of(np.diff(cells, axis=0))])
