"""Add up amounts along the branches of a tree that lead to some of its vertices."""

import numpy as np

from manyways.core.accessors import SpaceArrays, step_tail
from manyways.core.arrays import Floats, Ids
from manyways.core.compiler import quick_kernel
from manyways.core.frontier import NO_STEP


@quick_kernel
def list_branches(space: SpaceArrays, step: Ids, ends: Ids, position: Ids, vertices: Ids, parents: Ids) -> int:
    """List the vertices on the way to `ends`, each after its parent, whose position `parents` gets. Returns how many.

    A root is its own parent. `position` is by vertex, and may hold anything.
    """
    count = 0
    for end in ends:
        first, vertex = count, end
        while not (position[vertex] < first and vertices[position[vertex]] == vertex):
            vertices[count], count = vertex, count + 1
            if step[vertex] == NO_STEP:
                break
            vertex = np.uint32(step_tail(space, step[vertex]))
        for at in range((count - first) // 2):
            vertices[first + at], vertices[count - 1 - at] = vertices[count - 1 - at], vertices[first + at]
        for at in range(first, count):
            position[vertices[at]] = at
            parents[at] = position[vertex if at == first else vertices[at - 1]]
    return count


@quick_kernel
def add_down(parents: Ids, amounts: Floats) -> None:
    """Each amount becomes the total from its root."""
    for at in range(len(parents)):
        if parents[at] != at:
            amounts[at] += amounts[parents[at]]
