"""The nearest spot on a street, by a bounding volume hierarchy over the streets' straight segments."""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids
from manyways.core.compiler import brief_quick_kernel, helper

LEAF = 8  # segments
CAN_START, CAN_END, IS_ORDINARY, IS_JOINED = 1, 2, 4, 8  # the last: to the main network, if only the wrong way
EDGE, FRACTION, DISTANCE, IS_MOVED = range(4)


class Segments(NamedTuple):
    """A complete binary tree, in which node i has the children 2i and 2i + 1. Points are in three dimensions."""

    box: Floats  # by node: the lowest corner, then the highest
    ends: Floats  # by segment: its first point, then its last
    flags: Array  # uint8 by segment
    along: Floats  # by segment: its edge; as fractions of that, where it begins, its size, and what counts as an end
    radius: float  # of the sphere that the points are on, or 0


class Tolerances(NamedTuple):
    """How much further a better street may be: a factor on the distance, and then an addition."""

    than_a_stub: tuple[float, float]
    than_an_island: tuple[float, float]
    than_a_tunnel: tuple[float, float]


@helper
def _to_box(box: Floats, node: Any, point: Floats) -> float:
    total = 0.0
    for axis in range(3):
        total += max(box[node, axis] - point[axis], point[axis] - box[node, 3 + axis], 0.0) ** 2
    return total


@helper
def _to_segment(ends: Floats, segment: int, point: Floats) -> tuple[float, float]:
    """The squared distance, and how far along the segment its nearest point is."""
    dot = size = total = 0.0
    for axis in range(3):
        run = ends[segment, 3 + axis] - ends[segment, axis]
        dot, size = dot + run * (point[axis] - ends[segment, axis]), size + run * run
    along = min(max(dot / size, 0.0), 1.0) if size > 0 else 0.0
    for axis in range(3):
        total += ((1 - along) * ends[segment, axis] + along * ends[segment, 3 + axis] - point[axis]) ** 2
    return total, along


@helper
def _nearest(tree: Segments, point: Floats, wanted: int, reach: float, stack: Ids) -> int:
    """Of the segments within `reach` that have all the flags `wanted`; or -1."""
    found, least, first_leaf = -1, reach * reach, len(tree.box) // 2
    stack[0], depth = 1, 1
    while depth:
        depth -= 1
        node = int(np.int64(stack[depth]))
        if _to_box(tree.box, node, point) > least:
            continue
        if node < first_leaf:
            nearer = 2 * node + (_to_box(tree.box, 2 * node + 1, point) < _to_box(tree.box, 2 * node, point))
            stack[depth], stack[depth + 1], depth = nearer ^ 1, nearer, depth + 2
            continue
        for segment in range((node - first_leaf) * LEAF, min((node - first_leaf + 1) * LEAF, len(tree.flags))):
            if tree.flags[segment] & wanted == wanted:
                squared = _to_segment(tree.ends, segment, point)[0]
                if squared < least or (found < 0 and squared == least):
                    found, least = segment, squared
    return found


@helper
def _in_place_of(tree: Segments, point: Floats, segment: int, wanted: int, tolerance: Any, stack: Ids) -> int:
    """The nearest with the flags `wanted` if it is nearly as close; else the segment itself."""
    reach = tolerance[0] * math.sqrt(_to_segment(tree.ends, segment, point)[0]) + tolerance[1]
    better = _nearest(tree, point, wanted, reach, stack)
    return segment if better < 0 else better


@helper
def _suitable(tree: Segments, point: Floats, wanted: int, tolerances: Tolerances, stack: Ids) -> int:
    segment = _nearest(tree, point, 0, math.inf, stack)
    if tree.flags[segment] & wanted != wanted:
        tolerance = tolerances.than_a_stub if tree.flags[segment] & IS_JOINED else tolerances.than_an_island
        segment = _in_place_of(tree, point, segment, wanted, tolerance, stack)
    if not tree.flags[segment] & IS_ORDINARY:
        segment = _in_place_of(tree, point, segment, wanted | IS_ORDINARY, tolerances.than_a_tunnel, stack)
    return segment


@brief_quick_kernel
def snap_points(
    tree: Segments, points: Floats, wanted: Array, tolerances: Tolerances, stack: Ids, found: Floats
) -> None:
    """For each point: the EDGE, the FRACTION of it, the DISTANCE, and whether it IS_MOVED for the sake of
    the flags `wanted`.
    """
    for row in range(len(points)):
        point = points[row]
        segment = regardless = _suitable(tree, point, 0, tolerances, stack)
        if tree.flags[segment] & wanted[row] != wanted[row]:
            segment = _suitable(tree, point, int(wanted[row]), tolerances, stack)
        squared, along = _to_segment(tree.ends, segment, point)
        if tree.radius:  # a segment runs below the surface
            chord = 0.0
            for axis in range(3):
                chord += (tree.ends[segment, 3 + axis] - tree.ends[segment, axis]) ** 2
            squared = max(squared - (along * (1 - along) * chord / 2) ** 2, 0.0)
        fraction, margin = tree.along[segment, 1] + along * tree.along[segment, 2], tree.along[segment, 3]
        found[row, EDGE] = tree.along[segment, 0]
        found[row, FRACTION] = fraction if margin < fraction < 1 - margin else fraction > 0.5
        found[row, DISTANCE], found[row, IS_MOVED] = math.sqrt(squared) * (tree.radius or 1.0), segment != regardless
