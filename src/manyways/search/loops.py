"""A route repeats a node only where a turn rule makes that worthwhile.

A loop is **needless** if the route is still legal without it, and costs no more. That depends on the next few steps, so
a route that comes back to a node carries a **shortcut**: the vertex at which it would be had it left the loop out, and
what that would have saved. The shortcut makes the same moves until one is banned for it, or until it meets the route.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from manyways.core.arrays import Ids, ranges
from manyways.core.paths import Paths
from manyways.core.tolerances import TIE
from manyways.results.route import Route
from manyways.search.loop_kernels import cut_loops
from manyways.search.trip import SEVERAL, Leg

Shortcuts = frozenset[tuple[int, float]]


def without_needless_loops(leg: Leg, paths: Paths) -> Paths:
    """To come back to any of several starts is a loop too."""
    if leg.start == SEVERAL:
        paths = _from_last_start(leg, paths)
    if not leg.space.network.repeats_nodes or not len(paths):
        return paths
    if leg.goal != SEVERAL:
        return _cut(leg, paths, leg.goal)
    goals = cast(Ids, paths.goals)
    parts = [_cut(leg, paths.take(np.flatnonzero(goals == goal)), goal) for goal in np.unique(goals).tolist()]
    return Paths.joined(parts).take(goals.argsort(kind="stable").argsort())


def _from_last_start(leg: Leg, paths: Paths) -> Paths:
    nodes = leg.space.network.nodes_left(paths.steps)
    is_start = np.isin(nodes, leg.starts)
    if np.count_nonzero(is_start) <= np.count_nonzero(paths.lengths):
        return paths
    firsts, has_steps, starts = paths.offsets[:-1].copy(), paths.lengths > 0, np.flatnonzero(is_start)
    firsts[has_steps] = starts[starts.searchsorted(paths.offsets[1:][has_steps]) - 1]
    offsets, kept = ranges(firsts, paths.offsets[1:] - firsts)
    origins = np.where(has_steps, nodes.take(firsts, mode="clip"), cast(Ids, paths.goals))
    moves = leg.space.network.moves_of(paths, leg.goal)[kept]
    return replace(leg.space.network.followed(origins, offsets, moves), extras=paths.extras)


def _cut(leg: Leg, paths: Paths, goal: int) -> Paths:
    network = leg.space.network
    offsets, steps, costs = paths.offsets.copy(), paths.steps.copy(), paths.costs.copy()
    scratch = np.empty(network.node_count, np.uint32), *np.empty((2, paths.lengths.max(initial=0) + 1), np.uint32)
    cut_loops(network.forward, network.identities, goal, leg.goals, offsets, steps, costs, *scratch)
    return Paths(offsets, steps[: offsets[-1]], costs, paths.extras, paths.goals)


def made_direct(leg: Leg, route: Route | None) -> Route | None:
    """For a search's own new route, in which a needless loop may have won a tie."""
    if route is not None and leg.space.network.loops_may_tie:
        direct = without_needless_loops(leg, route.path)
        route.steps, route.cost = direct.steps, direct.costs.item()
    return route


def has_needless_loop(leg: Leg, path: Paths) -> bool:
    return len(without_needless_loops(leg, path).steps) < len(path.steps)


def vertices_along(leg: Leg, path: Paths) -> Ids:
    network, goal = leg.space.network, leg.goal if path.goals is None else path.goals.item()
    return np.append(network.vertices_left(path.steps), np.uint32(network.last_vertex(path.steps, goal)))


def is_loop_free(leg: Leg, path: Paths) -> bool:
    vertices = vertices_along(leg, path)
    repeats = len(np.unique(vertices)) < len(vertices) or np.isin(vertices[:-1], leg.goals).any()
    return not (repeats or has_needless_loop(leg, path))


class LoopDetector:
    """Tells, step by step, when a route in the making has made a needless loop."""

    def __init__(self, leg: Leg) -> None:
        network = leg.space.network
        self.goals, self.node_of, self.moves = frozenset(leg.goals.tolist()), network.node_of, cache(network.moves_from)
        self._enough = 2 * network.highest_turn_cost + max(map(network.start_cost, leg.starts.tolist()))

    def capped(self, saving: float) -> float:
        """A saving that no turn can outweigh is as good as any greater one."""
        return min(saving, self._enough)

    def after(
        self, shortcuts: Shortcuts, tail: int, move: int, visited: Iterable[tuple[int, float]]
    ) -> Shortcuts | None:
        """The shortcuts once a route has made a move from `tail`, or `None` if one of its loops is then needless.

        `visited` holds vertices that it has been at, each with the cost since. Returns to any other go unnoticed.
        """
        _, head, cost = self.moves(tail)[move]
        onward = [(own.head, saving + cost - own.cost) for at, saving in shortcuts if (own := self.moves(at).get(move))]
        onward += [(at, since + cost) for at, since in visited if self.node_of(at) == self.node_of(head)]
        apart = set()
        for at, saving in onward:
            if at != head and not (at in self.goals and head in self.goals):
                apart.add((at, self.capped(saving)))
            elif saving >= -TIE * (cost + self._enough):
                return None
        return frozenset(apart)
