"""Lower bounds from the costs to and from a few landmarks, by the triangle inequality."""

from typing import Any, NamedTuple

import numpy as np

from manyways.arrays import Array
from manyways.kernels.layout import SpaceArrays

LANES = 16  # one cache line
HIGHEST, UNUSED = 1 << 28, 1 << 30
_ROUNDING = 2


class Heights(NamedTuple):
    """No way costs less than `unit` times its fall in height, in any lane. Whole numbers, so that lanes vectorise."""

    height: Array  # int32 (vertices, LANES), from -HIGHEST to HIGHEST
    goal_height: Array  # int32 (LANES,), or UNUSED
    unit: float


def greatest_fall(heights: Heights, space: SpaceArrays, vertex: int) -> Any:
    height, fall = heights.height[vertex], np.int32(_ROUNDING)
    for lane in range(LANES):
        fall = max(fall, np.int32(height[lane] - heights.goal_height[lane]))
    return heights.unit * (fall - _ROUNDING)
