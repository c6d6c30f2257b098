"""In which directions jump point search goes on from a cell, for each set of rules of movement."""

from functools import cache

import numpy as np

from manyways.core.arrays import Array, frozen
from manyways.spaces.grid.jump_kernels import DOWNWARD, RIGHTWARD

_BIT = {direction: 1 << bit for bit, direction in enumerate(zip(DOWNWARD, RIGHTWARD, strict=True))}
_MOVES = np.arange(256)


@cache
def onward_table(count: int, cut_corners: bool) -> Array:
    """As in `JumpGrid`."""
    wanted = [*(_wanted(down, across, count, cut_corners) for down, across in _BIT), _MOVES]
    return frozen((np.array(wanted) & _MOVES & (1 << count) - 1).astype(np.uint8))


def _wanted(down: int, across: int, count: int, cut_corners: bool) -> Array:
    """A move is wanted unless an equal or shorter way to where it leads sweeps sooner, or misses out this cell."""

    def unless_legal(move: tuple[int, int], *forced: tuple[int, int]) -> Array:
        return np.where(_MOVES & _BIT[move], 0, sum(_BIT[direction] for direction in forced))

    wanted = np.full(256, _BIT[down, across])
    if down and across:
        wanted |= _BIT[down, 0] | _BIT[0, across]
        if cut_corners:
            wanted |= unless_legal((-down, 0), (-down, across)) | unless_legal((0, -across), (down, -across))
    elif down and count == 4:
        wanted |= _BIT[0, -1] | _BIT[0, 1]
    else:
        for side in ((across, down), (-across, -down)):
            behind, ahead = (side[0] - down, side[1] - across), (side[0] + down, side[1] + across)
            wanted |= unless_legal(side, ahead) if cut_corners else unless_legal(behind, side, ahead)
    return wanted
