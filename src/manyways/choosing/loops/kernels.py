"""Trees for loops: they shun what a loop has used already, and know the length and the area of each of their paths."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.accessors import (
    SpaceArrays,
    arc_cost,
    arc_head,
    arcs_from,
    is_in_rows,
    node_of,
    reversed_step,
    step_along,
    step_cost,
    step_tail,
)
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import brief_quick_kernel, helper, method, quick_kernel
from manyways.core.frontier import NO_STEP, REACHED
from manyways.core.random import uniform
from manyways.search.tree_kernels import Tree

LENGTH, SWEPT, CHORDS = range(3)  # the second is twice the area that a line from the start sweeps
OUTSIDE, NO_NODE = 0, -1
_PENALTY = 8.0
_SPUR = 3.0  # times the way that would cut it off, at least

_step_length = method("step_length")  # (ruler, step, head)


class Ground(NamedTuple):
    """Nodes lie in the cells of a raster, or if that has no `width`, each in a cell of its own."""

    place: Array  # complex64 by node, in cells
    cell: Ids  # by node, or OUTSIDE
    stamp: Ids  # by cell: the last attempt whose loop has used it
    width: int


class Shunning(NamedTuple):
    """A space's arcs, dearer where they run through used cells. Or, if `per_length` is not 0, priced by length."""

    space: SpaceArrays
    identities: Any
    ruler: Any
    ground: Ground
    is_reversed: bool
    per_length: float
    attempt: int
    noise: float  # the most that is added at random to the factor on an edge's cost
    root: int  # a vertex
    behind: int  # the node that it may not step to, or NO_NODE

    def arcs_from(self, tail: int) -> Any:
        return arcs_from(self.space, tail)

    def arc_head(self, tail: int, arc: int) -> Any:
        return arc_head(self.space, tail, arc)

    def arc_cost(self, tail: int, arc: int, head: int) -> Any:
        cost = arc_cost(self.space, tail, arc, head)
        if self.per_length:
            step = step_along(self.space, tail, arc)
            return self.per_length * _length(self, step, tail, head) if cost < math.inf else cost
        ground, entered = self.ground, node_of(self.identities, head)
        one, other = ground.cell[node_of(self.identities, tail)], ground.cell[entered]
        if other == OUTSIDE or (tail == self.root and entered == self.behind):
            return math.inf
        if self.noise:
            cost *= 1 + self.noise * uniform(np.uint64(self.attempt << 32) + np.uint64(one) + np.uint64(other))[1]
        return cost * (_PENALTY if (ground.stamp[one] == self.attempt) & (ground.stamp[other] == self.attempt) else 1.0)

    def step_along(self, tail: int, arc: int) -> Any:
        return step_along(self.space, tail, arc)

    def step_tail(self, step: int) -> Any:
        return step_tail(self.space, step)

    def step_cost(self, step: int, head: int) -> Any:
        return step_cost(self.space, step, head)

    def straight_distance(self, one: int, other: int) -> float:
        return 0.0

    def is_dominated(self, costs: Floats, vertex: int, cost: float) -> bool:
        return False

    def useful_arcs(self, costs: Floats, tail: int, arcs: range) -> range:
        return arcs

    def surely_exceeds(self, arc: int, cost: float) -> bool:
        return False

    def is_in_rows(self) -> Any:
        return is_in_rows(self.space)


# Quick kernels tell their arguments apart by class.
class ShunningGraph(Shunning):
    pass


class ShunningGrid(Shunning):
    pass


class ShunningTerrain(Shunning):
    pass


class ShunningPricedGrid(Shunning):
    pass


@helper
def _length(arcs: Shunning, step: Any, tail: Any, head: Any) -> Any:
    if arcs.is_reversed:
        return _step_length(arcs.ruler, np.uint32(reversed_step(arcs.space, step, head)), np.uint32(tail))
    return _step_length(arcs.ruler, np.uint32(step), np.uint32(head))


@helper
def _node_before(arcs: Shunning, tree: Tree, vertex: Any) -> int:
    step = tree.step[vertex]
    return NO_NODE if step == NO_STEP else int(np.int64(node_of(arcs.identities, step_tail(arcs, step))))


@brief_quick_kernel
def stamp_used(ground: Ground, nodes: Ids, attempt: int) -> None:
    """The cells along some consecutive nodes, and those beside them."""
    for position in range(len(nodes)):
        if not ground.width:
            ground.stamp[ground.cell[nodes[position]]] = attempt
            continue
        before, here = ground.place[nodes[max(position - 1, 0)]], ground.place[nodes[position]]
        count = int(abs(here - before)) + 1
        for part in range(count):
            place = here + (before - here) * (part / count)
            for row in range(int(place.imag) - 1, int(place.imag) + 2):
                for col in range(int(place.real) - 1, int(place.real) + 2):
                    ground.stamp[row * ground.width + col] = attempt


@quick_kernel
def sum_along(arcs: Shunning, tree: Tree, origin: complex, sums: Floats, stack: Ids) -> None:
    """For each vertex of a tree, the LENGTH, SWEPT and CHORDS of its path. If it turns back, the first is `inf`."""
    reached, places = tree.reached[: tree.counts[REACHED]], arcs.ground.place
    for vertex in reached:
        tree.mark[vertex] = tree.step[vertex] == NO_STEP
        sums[vertex, LENGTH] = sums[vertex, SWEPT] = sums[vertex, CHORDS] = 0.0
    for vertex in reached:
        depth, parent = 0, np.uint32(vertex)
        while not tree.mark[parent]:
            stack[depth], depth, tree.mark[parent] = parent, depth + 1, True
            parent = np.uint32(step_tail(arcs, tree.step[parent]))
        for position in range(depth - 1, -1, -1):
            child = stack[position]
            node = node_of(arcs.identities, child)
            one, other = places[node_of(arcs.identities, parent)] - origin, places[node] - origin
            swept, run = one.real * other.imag - one.imag * other.real, other - one
            length = (
                math.inf if _node_before(arcs, tree, parent) == node else _length(arcs, tree.step[child], parent, child)
            )
            sums[child, LENGTH] = sums[parent, LENGTH] + length
            sums[child, SWEPT] = sums[parent, SWEPT] + (-swept if arcs.is_reversed else swept)
            sums[child, CHORDS] = sums[parent, CHORDS] + math.sqrt(run.real**2 + run.imag**2)
            parent = child


@quick_kernel
def list_vias(
    forward: Shunning, backward: Shunning, out: Tree, home: Tree, sums: Floats, least: float, most: float, vias: Ids
) -> int:
    """The vertices by way of which the length is within bounds, with no turning back. `sums` has those of each tree.

    Of those with one route, only the first is listed. Returns how many there are.
    """
    count = 0
    for vertex in home.reached[: home.counts[REACHED]]:
        if not (out.cost[vertex] < math.inf and least <= sums[0, vertex, LENGTH] + sums[1, vertex, LENGTH] <= most):
            continue
        if out.step[vertex] != NO_STEP:
            parent = step_tail(forward, out.step[vertex])
            is_on_its_way = home.cost[parent] < math.inf and home.step[parent] != NO_STEP
            if is_on_its_way and step_tail(backward, home.step[parent]) == vertex:
                continue
            if _node_before(forward, out, vertex) == _node_before(backward, home, vertex):
                continue
        vias[count], count = vertex, count + 1
    return count


@quick_kernel
def list_corners(forward: Shunning, out: Tree, home: Tree, sums: Floats, most: float, corners: Ids) -> int:
    """The vertices from which another way than their own leads on, and by way of which the length is within `most`."""
    count = 0
    for vertex in out.reached[: out.counts[REACHED]]:
        if not (home.cost[vertex] < math.inf and sums[0, vertex, LENGTH] + sums[1, vertex, LENGTH] <= most):
            continue
        behind = _node_before(forward, out, vertex)
        for arc in arcs_from(forward, vertex):
            head = arc_head(forward, vertex, arc)
            is_open = behind != NO_NODE and arc_cost(forward, vertex, arc, head) < math.inf
            is_onward = is_open and out.cost[head] < math.inf and node_of(forward.identities, head) != behind
            if is_onward and (out.step[head] == NO_STEP or step_tail(forward, out.step[head]) != vertex):
                corners[count], count = vertex, count + 1
                break
    return count


@brief_quick_kernel
def write_path(arcs: Shunning, tree: Tree, vertex: int, steps: Ids) -> int:
    """The steps between a vertex and its root, from the vertex on, as the space's own. Returns how many."""
    count, at = 0, np.uint32(vertex)
    while tree.step[at] != NO_STEP:
        step = tree.step[at]
        steps[count] = reversed_step(arcs.space, step, at) if arcs.is_reversed else step
        count, at = count + 1, np.uint32(step_tail(arcs, step))
    return count


@quick_kernel
def measure_spurs(
    arcs: Shunning,
    walk: tuple[Ints, Ids, Floats],
    reach: float,
    longest: float,
    latest: Ids,
    stack: Floats,
    spurs: Floats,
) -> None:
    """For each route, the length of its longest **spur**: a part that a way no longer than `reach` would cut off.

    `walk` has offsets, nodes, and the length up to each. `latest` is by node, and may hold anything. A part that is
    over the `longest` is a loop of its own, as at the end of a dead end's street.
    """
    offsets, nodes, travelled = walk
    for route in range(len(spurs)):
        first, end = offsets[route], offsets[route + 1]
        for position in range(first, end):
            latest[nodes[position]] = position
        for position in range(first, end):
            stack[0, 0], stack[0, 1], depth, work = nodes[position], 0.0, 1, len(stack)
            while depth:
                depth -= 1
                vertex, length = np.uint32(stack[depth, 0]), stack[depth, 1]
                node = node_of(arcs.identities, vertex)
                if position < latest[node] < end and nodes[latest[node]] == node:
                    part = travelled[latest[node]] - travelled[position]
                    spurs[route] = max(spurs[route], part if _SPUR * reach < part <= longest else 0.0)
                for arc in arcs_from(arcs, vertex):
                    head = arc_head(arcs, vertex, arc)
                    if work > 1 and arc_cost(arcs.space, vertex, arc, head) < math.inf:
                        further = length + _length(arcs, step_along(arcs, vertex, arc), vertex, head)
                        if further < reach:
                            stack[depth, 0], stack[depth, 1], depth, work = head, further, depth + 1, work - 1
