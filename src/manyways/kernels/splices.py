"""Splice routes: swap one section of a route for another's way between the same two vertices."""

from typing import Any

import numpy as np

from manyways.arrays import Ids, Ints
from manyways.kernels.compiler import helper, kernel
from manyways.kernels.layout import SpaceArrays, step_tail


@helper
def _position_on(space: SpaceArrays, base: Ids, position: Ids, vertex: Any) -> Any:
    known = position[vertex]
    return np.int64(known) if known < len(base) and step_tail(space, base[known]) == vertex else -1


@kernel
def list_splices(space: SpaceArrays, base: Ids, offsets: Ints, steps: Ids, position: Ids, splices: Ints) -> int:
    """Rows of (begin, end) in `base` and (begin, end) in `steps`, for each section in which a donor differs from it.

    A section meets the base only at its ends, so the result has no loop. `position` is by vertex, and may hold
    anything. Returns how many rows there are.
    """
    for index in range(len(base)):
        position[step_tail(space, base[index])] = index
    count = 0
    for donor in range(len(offsets) - 1):
        left_base, left_donor = 0, offsets[donor]
        for index in range(offsets[donor] + 1, offsets[donor + 1] + 1):
            at_goal = index == offsets[donor + 1]
            meets = len(base) if at_goal else _position_on(space, base, position, step_tail(space, steps[index]))
            if meets < 0:
                continue
            if meets > left_base and (
                index - left_donor + meets - left_base > 2 or steps[left_donor] != base[left_base]
            ):
                splices[count, 0], splices[count, 1], splices[count, 2], splices[count, 3] = (
                    left_base,
                    meets,
                    left_donor,
                    index,
                )
                count += 1
            left_base, left_donor = meets, index
    return count
