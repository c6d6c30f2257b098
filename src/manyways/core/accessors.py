"""How a space looks to a kernel: the accessors that let one loop serve every kind.

for arc in arcs_from(space, tail):
    head = arc_head(space, tail, arc)
    cost = arc_cost(space, tail, arc, head)

`space` is a named tuple of arrays, with a method for each accessor. A **step** is what a route stores of an arc.
"""

from typing import Any, TypeAlias

from manyways.core.arrays import Ids
from manyways.core.compiler import brief_kernel, method

SpaceArrays: TypeAlias = Any

arcs_from = method("arcs_from")  # (space, tail): a range
arc_head = method("arc_head")  # (space, tail, arc)
arc_cost = method("arc_cost")  # (space, tail, arc, head)
step_along = method("step_along")  # (space, tail, arc)
step_tail = method("step_tail")  # (space, step)
step_cost = method("step_cost")  # (space, step, head)
reversed_step = method("reversed_step")  # (space, step, head): the same step, in the arrays that are turned round
straight_distance = method("straight_distance")  # (space, one, other)
is_dominated = method("is_dominated")  # (space, costs, vertex, cost): whether another leads where it does, for less
is_in_rows = method("is_in_rows")  # (space): whether vertices with near numbers lie near each other

amount = method("amount")  # (amounts, row, tail, arc, head): an arc's cost under one of several prices

# Of a network's `identities`, which tell what the user sees of a vertex and of a step.
node_of = method("node_of")  # (identities, vertex)
move_of = method("move_of")  # (identities, step, head): its edge, or the cell that it enters


@brief_kernel
def count_arcs(space: SpaceArrays, vertices: Ids) -> int:
    count = 0
    for vertex in vertices:
        count += len(arcs_from(space, vertex))
    return count
