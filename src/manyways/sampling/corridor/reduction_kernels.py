"""Reduce a graph to its core: dead ends are closed, and each run of vertices without a junction becomes a shortcut.

Vertices and arcs keep their numbers. A vertex's **rank** is its turn in being taken away. Ranks rise and then fall
along any route without a loop, so a trip needs only the core and what its two ends reach by rising.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Flags, Floats, Ids
from manyways.core.compiler import brief_quick_kernel, helper, kernel
from manyways.core.frontier import NO_STEP
from manyways.spaces.graph.kernels import GraphArrays

CORE, _PASSED = 0xFFFFFFFF, 0xFFFFFFFE  # ranks; the second is that of all vertices within shortcuts
_NONE = 0xFFFFFFFF


class ArcTable(NamedTuple):
    """What differs between a graph and its reduction, by arc and then by reversed arc."""

    head: Ids
    cost: Floats
    back_head: Ids
    back_cost: Floats
    step: Ids  # a shortcut's is the number of arcs, plus its position in `inner`


@helper
def _neighbors(forward: GraphArrays, backward: GraphArrays, rank: Ids, vertex: Any) -> tuple[int, bool]:
    """How many are left, counting no further than three, and whether any arcs to them are parallel."""
    one = other = np.uint32(_NONE)
    are_parallel = False
    for graph in (forward, backward):
        seen = 0
        for arc in range(graph.first_arc[vertex], graph.first_arc[vertex + 1]):
            head = graph.head[arc]
            if graph.cost[arc] < math.inf and rank[head] >= _PASSED and head != vertex:
                one = head if one == _NONE else one
                other = head if other == _NONE and head != one else other
                if head not in (one, other):
                    return 3, False
                bit = 1 if head == one else 2
                are_parallel, seen = are_parallel or seen & bit != 0, seen | bit
    return int(one != _NONE) + int(other != _NONE), are_parallel


@helper
def _has_arcs(graph: GraphArrays, vertex: Any) -> Any:
    return graph.first_arc[vertex + 1] > graph.first_arc[vertex]


@kernel
def rank_vertices(forward: GraphArrays, backward: GraphArrays, rank: Ids, queue: Ids, is_queued: Flags) -> None:
    """`rank` starts as CORE, `queue` as 0, 1, 2..., and `is_queued` as true."""
    count, done, queued, taken = len(rank), 0, len(rank), 0
    while done < queued:
        vertex = queue[done % count]
        done, is_queued[vertex] = done + 1, False
        can_be_crossed = _has_arcs(forward, vertex) and _has_arcs(backward, vertex)
        if can_be_crossed and _neighbors(forward, backward, rank, vertex)[0] > 1:
            continue
        rank[vertex], taken = taken, taken + 1
        for graph in (forward, backward):
            for head in graph.head[graph.first_arc[vertex] : graph.first_arc[vertex + 1]]:
                if rank[head] == CORE and not is_queued[head]:
                    queue[queued % count], queued, is_queued[head] = head, queued + 1, True
    for vertex in range(np.uint32(count)):
        if rank[vertex] == CORE and _neighbors(forward, backward, rank, vertex) == (2, False):
            rank[vertex] = _PASSED


@helper
def _way_on(graph: GraphArrays, rank: Ids, arc: Any) -> Any:
    vertex = graph.head[arc]
    for onward in range(graph.first_arc[vertex], graph.first_arc[vertex + 1]):
        head = graph.head[onward]
        if graph.cost[onward] < math.inf and rank[head] >= _PASSED and head not in (vertex, graph.tail[arc]):
            return onward
    return np.uint32(NO_STEP)


@kernel
def add_shortcuts(graph: GraphArrays, reversed_arc: Ids, rank: Ids, table: ArcTable, inner: Ids) -> int:
    """`table` starts as the graph's, with every cost `inf`. A shortcut takes the place of its first arc, and reversed,
    that of its last. `inner` gets the arcs of each, and then NO_STEP. Returns how much of it is used.
    """
    used = 0
    for first in range(np.uint32(len(graph.head))):
        if rank[graph.tail[first]] != CORE or graph.cost[first] == math.inf:
            continue
        last, cost, end = np.uint32(first), graph.cost[first], used + 1
        inner[used] = first
        while rank[graph.head[last]] == _PASSED:
            onward = _way_on(graph, rank, last)
            if onward == NO_STEP:
                break
            inner[end] = last = np.uint32(onward)
            cost, end = cost + graph.cost[last], end + 1
        if rank[graph.head[last]] == CORE:
            back = reversed_arc[last]
            table.head[first], table.back_head[back] = graph.head[last], graph.tail[first]
            table.cost[first] = table.back_cost[back] = cost
            if last != first:
                table.step[back], inner[end], used = len(graph.head) + used, NO_STEP, end + 1
    return used


@brief_quick_kernel
def list_above(forward: GraphArrays, backward: GraphArrays, rank: Ids, ends: Ids, is_in: Flags, listed: Ids) -> int:
    """List all outside the core that `ends` reach by rising, and add them to `is_in`. Returns how many."""
    done = count = 0
    for end in ends:
        if not is_in[end]:
            listed[count], count, is_in[end] = end, count + 1, True
    while done < count:
        vertex, done = listed[done], done + 1
        for graph in (forward, backward):
            for arc in range(graph.first_arc[vertex], graph.first_arc[vertex + 1]):
                head = graph.head[arc]
                if not is_in[head] and rank[head] >= rank[vertex] and graph.cost[arc] < math.inf:
                    listed[count], count, is_in[head] = head, count + 1, True
    return count


@brief_quick_kernel
def copy_arcs(
    forward: GraphArrays,
    backward: GraphArrays,
    reversed_arc: Ids,
    vertices: Ids,
    is_in: Flags,
    source: ArcTable,
    target: ArcTable,
) -> None:
    """Those that join one of `vertices` to any that `is_in`, either way."""
    for vertex in vertices:
        for arc in range(forward.first_arc[vertex], forward.first_arc[vertex + 1]):
            if is_in[forward.head[arc]]:
                _copy(source, target, arc, reversed_arc[arc])
        for back in range(backward.first_arc[vertex], backward.first_arc[vertex + 1]):
            if is_in[backward.head[back]]:
                _copy(source, target, backward.twin[back], back)


@helper
def _copy(source: ArcTable, target: ArcTable, arc: Any, back: Any) -> None:
    target.head[arc], target.cost[arc] = source.head[arc], source.cost[arc]
    target.back_head[back], target.back_cost[back] = source.back_head[back], source.back_cost[back]
    target.step[back] = source.step[back]
