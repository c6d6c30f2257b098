"""Lower bounds from the costs to and from a few landmarks, by the triangle inequality."""

from typing import Any, NamedTuple

import numpy as np

from manyways.arrays import Array
from manyways.kernels.layout import SpaceArrays

LANES = 16  # one cache line
FARTHEST = 4.0  # units
_ROUNDING = np.float32(FARTHEST * 2.0**-21)


class Heights(NamedTuple):
    """No arc costs less than `unit` times the fall in height from its tail to its head, in any lane."""

    height: Array  # float32 (vertices, LANES)
    goal_height: Array  # float32 (LANES,); inf where a lane is not in use
    unit: float


def greatest_fall(heights: Heights, space: SpaceArrays, vertex: int) -> Any:
    height, goal = heights.height[vertex], heights.goal_height
    one = other = _ROUNDING  # two chains, which run side by side
    for lane in range(LANES // 2):
        one = max(one, height[lane] - goal[lane])
        other = max(other, height[lane + LANES // 2] - goal[lane + LANES // 2])
    return heights.unit * (max(one, other) - _ROUNDING)
