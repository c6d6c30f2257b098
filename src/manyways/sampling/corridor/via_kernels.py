"""The plateau method. A via route is the cheapest way to a vertex, then the cheapest way on.

A plateau is a stretch of one that lies in both trees. The longer it is, the more of the route is a shortest way.
"""

from typing import Any

import numpy as np

from manyways.core.accessors import SpaceArrays, reversed_step, step_tail
from manyways.core.arrays import Floats, Ids
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP, REACHED, route_cost
from manyways.core.tolerances import TIE
from manyways.search.tree_kernels import Tree


@helper
def _total(from_start: Tree, to_goal: Tree, vertex: Any) -> Any:
    return from_start.cost[vertex] + to_goal.cost[vertex]


@helper
def _plateau_start(forward: SpaceArrays, from_start: Tree, to_goal: Tree, last: Any) -> Any:
    """It is kept in the mark of each vertex on the way, since among ties many plateaus share a long stretch."""
    floor, vertex = _total(from_start, to_goal, last) * (1 - TIE), last
    while from_start.mark[vertex] == vertex and from_start.step[vertex] != NO_STEP:
        before = step_tail(forward, from_start.step[vertex])
        if _total(from_start, to_goal, before) < floor:
            break
        vertex = before
    first = from_start.mark[vertex]
    while last != vertex:
        from_start.mark[last], last = first, step_tail(forward, from_start.step[last])
    return first


@kernel
def measure_plateaus(
    forward: SpaceArrays,
    backward: SpaceArrays,
    from_start: Tree,
    to_goal: Tree,
    vertices: Ids,
    lengths: Floats,
    has_several_goals: bool,
) -> None:
    """The cost of the plateau that ends at each vertex: 0 if none does. One may end on entering an area."""
    for vertex in from_start.reached[: from_start.counts[REACHED]]:
        from_start.mark[vertex] = vertex
    for position in range(len(vertices)):
        last = first = vertices[position]
        onward = last if to_goal.step[last] == NO_STEP else step_tail(backward, to_goal.step[last])
        arrives = has_several_goals and onward == last and from_start.step[last] != NO_STEP
        arrives = arrives and to_goal.step[step_tail(forward, from_start.step[last])] != NO_STEP
        if arrives or _total(from_start, to_goal, onward) < _total(from_start, to_goal, last) * (1 - TIE):
            first = _plateau_start(forward, from_start, to_goal, last)
        lengths[position] = from_start.cost[last] - from_start.cost[first]


@kernel
def write_via_route(
    forward: SpaceArrays, backward: SpaceArrays, from_start: Tree, to_goal: Tree, via: int, steps: Ids
) -> tuple[int, int, float, int]:
    """Write the route around the middle of `steps`. Returns its span there, its cost and its last vertex."""
    begin = end = len(steps) // 2
    vertex = np.uint32(via)
    while from_start.step[vertex] != NO_STEP:
        begin -= 1
        steps[begin] = from_start.step[vertex]
        vertex = step_tail(forward, steps[begin])
    vertex = np.uint32(via)
    while to_goal.step[vertex] != NO_STEP:
        steps[end] = reversed_step(backward, to_goal.step[vertex], vertex)
        vertex = step_tail(backward, to_goal.step[vertex])
        end += 1
    return begin, end, route_cost(forward, steps[begin:end], int(vertex)), int(vertex)
