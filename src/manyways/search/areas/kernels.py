"""The edge of an area, and the cost-weighted allocation of a map among several. Both are found along arcs."""

import math
from typing import Any

from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, node_of, step_tail
from manyways.core.arrays import Flags, Ids, Ints
from manyways.core.compiler import kernel

UNALLOCATED = 0xFFFFFFFF


@kernel
def mark_exits(space: SpaceArrays, identities: Any, is_inside: Flags, vertices: Ids, is_exit: Flags) -> None:
    """Whether an open arc leads from each vertex to a node that is not inside. `is_exit` starts false."""
    for position in range(len(vertices)):
        tail = vertices[position]
        for arc in arcs_from(space, tail):
            head = arc_head(space, tail, arc)
            if not is_inside[node_of(identities, head)] and arc_cost(space, tail, arc, head) < math.inf:
                is_exit[position] = True


@kernel
def allocate(space: SpaceArrays, step: Ids, reached: Ids, owner: Ids) -> None:
    """Give some vertices of a tree the owner of their root. At first, all but the roots are UNALLOCATED."""
    for vertex in reached:
        above = vertex
        while owner[above] == UNALLOCATED:
            above = step_tail(space, step[above])
        while owner[vertex] == UNALLOCATED:
            owner[vertex] = owner[above]
            vertex = step_tail(space, step[vertex])


@kernel
def list_borders(space: SpaceArrays, reached: Ids, owner: Ids, pairs: Ints) -> int:
    """The two owners of each open arc that has two, as far as there is room. Returns how many there are."""
    count = 0
    for tail in reached:
        for arc in arcs_from(space, tail):
            head = arc_head(space, tail, arc)
            if UNALLOCATED != owner[head] != owner[tail] and arc_cost(space, tail, arc, head) < math.inf:
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = owner[tail], owner[head]
                count += 1
    return count
