"""Turn the region that a route can touch into a small acyclic graph, which one pass can solve.

With s and g the costs from the start and on to the goal, vertices are visited in order of s - g. That ties
wherever a way leads straight away from both ends, or straight back, as side roads do. So each vertex has two
**visits**: an inward one a moment early, when ties are met from the far side, and an outward one a moment late.
Where one-way arcs break the order, visits shift until both shortest-path trees run forward in time.

A **link** is an arc between two visits. Visits that no route can use are dropped, which is about half of them.
"""

from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED
from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, reversed_step, step_along, step_tail
from manyways.core.arrays import Array, Ids, Ints
from manyways.core.compiler import helper, quick_kernel
from manyways.core.frontier import NO_STEP, REACHED
from manyways.search.tree_kernels import Tree

INWARD, OUTWARD = 0, 1
UNSET = 0xFFFFFFFF
DEAD, LIVE, START = UNSET - 1, 0, 1  # such that DEAD & START is LIVE
RADIX_BITS = 11
_MID_TIME = 2.0**31
_TICKS = 2.0**29  # in the corridor's limit, either side of the middle
_MOMENT = 2.0**-14  # of s + g


class Trees(NamedTuple):
    """Two trees, whose marks hold first the time and then the position of the outward and the inward visits."""

    from_start: Tree
    to_goal: Tree
    limit: float
    start: int  # or SEVERAL
    ends_at_goals: bool  # or may pass one, on the way to another
    kept: Array  # by vertex, 0 if it is thinned away; or empty


class Links(NamedTuple):
    """The links into visit v are `first[v]` up to `first[v + 1]`. A free link between visits has NO_STEP."""

    first: Ids
    vertex: Ids  # by visit
    source: Ids
    step: Ids
    weight: Array  # float32: the cost as a share of the shortest route's


@helper
def _is_inside(trees: Trees, vertex: int) -> Any:
    is_within = trees.from_start.cost[vertex] + trees.to_goal.cost[vertex] <= trees.limit
    return is_within and (len(trees.kept) == 0 or trees.kept[vertex] != 0)


@quick_kernel
def list_in_order(tree: Tree) -> None:
    """Sort the vertices that a tree has reached, for passes over them to keep within the cache."""
    count = np.uint32(0)
    for vertex in range(np.uint32(len(tree.cost))):
        tree.reached[count] = vertex
        count = np.uint32(count + (tree.cost[vertex] < np.inf))


@quick_kernel
def list_inside(trees: Trees, vertices: Ids) -> int:
    """List the corridor's vertices, and unset the marks. Returns how many there are."""
    count = 0
    for vertex in trees.to_goal.reached[: trees.to_goal.counts[REACHED]]:
        trees.from_start.mark[vertex] = trees.to_goal.mark[vertex] = UNSET
        if _is_inside(trees, vertex):
            vertices[count] = vertex
            count += 1
    return count


@helper
def _time_visit(space: SpaceArrays, trees: Trees, tree: Tree, sign: int, vertex: int, stack: Ids) -> None:
    """Mark a vertex, and any unmarked ancestors, each at least a tick later (or earlier) than its parent."""
    depth = 0
    while tree.mark[vertex] == UNSET:
        stack[depth] = vertex
        depth += 1
        if tree.step[vertex] == NO_STEP:
            break
        vertex = step_tail(space, tree.step[vertex])
    time = -(1 << 40) if tree.mark[vertex] == UNSET else sign * int(np.int64(tree.mark[vertex]))
    for position in range(depth - 1, -1, -1):
        vertex = stack[position]
        s, g = trees.from_start.cost[vertex], trees.to_goal.cost[vertex]
        natural = (s - g + sign * _MOMENT * (s + g)) / trees.limit if 0.0 < s + g <= trees.limit else 0.0
        time = max(time + 1, sign * int(_MID_TIME + _TICKS * natural))
        tree.mark[vertex] = sign * time


@quick_kernel
def time_visits(
    forward: SpaceArrays, backward: SpaceArrays, trees: Trees, vertices: Ids, visits: Array, stack: Ids
) -> None:
    """Two visits for each vertex, as uint64 that sort by time."""
    for position in range(len(vertices)):
        vertex = vertices[position]
        _time_visit(forward, trees, trees.from_start, 1, vertex, stack)
        _time_visit(backward, trees, trees.to_goal, -1, vertex, stack)
        early, late = trees.to_goal.mark[vertex], trees.from_start.mark[vertex]
        if vertex == trees.start:
            early = np.uint32(0)
        if _is_goal(trees, vertex):
            late = np.uint32(UNSET)
        visits[2 * position] = np.uint64(early) << np.uint64(32) | np.uint64(2 * vertex + INWARD)
        visits[2 * position + 1] = np.uint64(late) << np.uint64(32) | np.uint64(2 * vertex + OUTWARD)


@helper
def _is_goal(trees: Trees, vertex: int) -> Any:
    return trees.to_goal.cost[vertex] == 0.0 and trees.to_goal.step[vertex] == NO_STEP and trees.ends_at_goals


@quick_kernel
def place_visits(trees: Trees, timed: Array, spare: Array, counts: Ids, visits: Ids) -> None:
    """Sort by time, with a radix sort of three passes, and mark each visit's position. `counts` starts at 0."""
    mask = np.uint64((1 << RADIX_BITS) - 1)
    for visit in timed:
        for digit in range(3):
            counts[digit, visit >> np.uint64(32 + digit * RADIX_BITS) & mask] += 1
    for digit in range(3):
        total = np.uint32(0)
        for value in range(counts.shape[1]):
            counts[digit, value], total = total, np.uint32(total + counts[digit, value])
    for digit in range(3):
        unsorted, in_order = (spare, timed) if digit == 1 else (timed, spare)
        for visit in unsorted:
            value = visit >> np.uint64(32 + digit * RADIX_BITS) & mask
            in_order[counts[digit, value]] = visit
            counts[digit, value] += 1
    for position in range(len(visits)):
        visits[position] = np.uint32(spare[position] & np.uint64(UNSET))
        marks = trees.from_start.mark if visits[position] & 1 else trees.to_goal.mark
        marks[visits[position] >> 1] = position


@quick_kernel
def link_visits(
    backward: SpaceArrays,
    trees: Trees,
    optimum: float,
    least_weight: float,
    visits: Ids,
    alias: Ids,
    links: Links,
    progress: Ints,
    work: int,
) -> int:
    """From the last visit to the first, list the links into each one that leads on to the goal.

    `alias` marks those visits LIVE, or leaves them as a START.
    Links fill their arrays from the end, and `links.first` counts from there.
    `progress` is the visit to go on below. Returns FINISHED, PAUSED, or NEEDS_ROOM for more links.
    """
    inward, outward = trees.to_goal.mark, trees.from_start.mark
    visit, room = progress[0], len(links.source)
    made, outcome = np.int64(links.first[visit]), FINISHED
    while visit > 1:  # none lead to visit 0
        own = np.uint32(visit - 1)
        head = np.uint32(visits[own] >> 1)
        if alias[own] != DEAD:
            arcs = arcs_from(backward, head)
            work -= len(arcs)
            if work < 0 and visit < progress[0]:
                outcome = PAUSED
                break
            if made + len(arcs) + 1 > room:
                outcome = NEEDS_ROOM
                break
            earlier = inward[head] if inward[head] < own else np.uint32(0)
            spare = trees.limit - trees.to_goal.cost[head]
            for arc in arcs:
                tail = arc_head(backward, head, arc)
                cost = arc_cost(backward, head, arc, tail)
                if trees.from_start.cost[tail] + cost > spare or not _is_inside(trees, tail):
                    continue
                source = outward[tail] if outward[tail] < own else inward[tail]
                if tail == trees.start:
                    source = np.uint32(0)
                # What the inward visit already hears of reaches this one by the free link.
                if earlier <= source < own and tail != head and not _is_goal(trees, tail):
                    made += 1
                    step = reversed_step(backward, step_along(backward, head, arc), tail)
                    _put(links, room - made, source, step, max(cost / optimum, least_weight))
                    alias[source] &= START
            if earlier or (inward[head] == 0 and trees.start < 0):  # of several starts, one may be visit 0
                made += 1
                _put(links, room - made, earlier, NO_STEP, 0.0)
                alias[earlier] &= START
        visit -= 1
        links.first[visit] = made
    progress[0] = visit
    return outcome


@helper
def _put(links: Links, position: Any, source: Any, step: Any, weight: float) -> None:
    link = np.uint32(position)
    links.source[link], links.step[link], links.weight[link] = source, step, weight


@quick_kernel
def drop_unreached(links: Links, visits: Ids, alias: Ids) -> int:
    """Keep the visits that a start reaches, renumbered in `alias`, and pack their links. Returns how many."""
    room = len(links.source)
    alias[0], links.vertex[0], kept = 0, visits[0] >> 1, 1
    packed = end = room - np.int64(links.first[1])
    links.first[0] = links.first[1] = packed
    for visit in range(1, len(alias)):
        begin, end = end, room - np.int64(links.first[visit + 1])
        before = packed
        for link in range(begin, end):
            source = alias[links.source[link]]
            _put(links, packed, source, links.step[link], links.weight[link])
            packed += source != DEAD
        is_start = alias[visit] == START
        if packed == before and not is_start:
            alias[visit] = DEAD
        elif packed == before + 1 and links.step[before] == NO_STEP and not is_start:  # a second name for a visit
            alias[visit], packed = links.source[before], before
        else:
            alias[visit], links.vertex[kept] = kept, visits[visit] >> 1
            kept += 1
            links.first[kept] = packed
    return kept
