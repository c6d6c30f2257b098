"""Which way steps point, and how sharply a route turns between them."""

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.geo.projection import is_geographic
from manyways.spaces.graph.graph import Graph
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk


def directions(space: Space, starts: Floats, ends: Floats) -> Array:
    """From each `(x, y)` to the next, as a complex number on the ground: a degree of longitude is the shorter."""
    across, up = (ends - starts).T
    if space.crs is not None and is_geographic(space.crs):
        across = ((across + 180) % 360 - 180) * np.cos(np.radians(starts[:, 1] + up / 2))
    return np.asarray(across + 1j * up)


def step_directions(space: Space, items: Array, tails: Array, heads: Array) -> tuple[Array, Array]:
    """How each step sets out and how it arrives, which differ along a bent edge. 0 if it has no length."""
    if not isinstance(space, Graph):
        straight = directions(space, space.xy_at(tails), space.xy_at(heads))
        return straight, straight
    offsets, xy = space.lines(items, space.edge_ends[0][items] != tails)
    pieces = directions(space, xy[:-1], xy[1:])
    first, last = offsets[:-1].copy(), offsets[1:] - 2
    for end, inward in ((first, 1), (last, -1)):
        while (repeats := (pieces[end] == 0) & (first < last)).any():  # a shape may repeat its edge's ends
            end[repeats] += inward
    return pieces[first], pieces[last]


def angles_between(arriving: Array, leaving: Array) -> Floats:
    """In degrees, from 0 to 180."""
    return np.asarray(np.abs(np.angle(leaving * arriving.conj(), deg=True)))


def count_turns(walk: Walk, degrees: float) -> Floats:
    space, tails, heads = walk.space, walk.nodes[walk.step_tails], walk.nodes[walk.step_tails + 1]
    leaving, arriving = step_directions(space, space.network.items_of(walk.paths.steps), tails, heads)
    moving = np.flatnonzero(leaving != 0)  # a step without length is part of its junction
    before, after = moving[:-1], moving[1:]
    is_turn = angles_between(arriving[before], leaving[after]) > degrees + 1e-9
    if isinstance(space, Graph):
        junctions_passed = np.cumsum(space.junctions[tails])
        is_turn &= (junctions_passed[after] > junctions_passed[before]) | (tails[before] == heads[after])
    return walk.total(walk.step_routes[after], is_turn & (walk.step_routes[before] == walk.step_routes[after]))
