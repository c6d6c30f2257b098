"""A route repeats a node only where a turn rule makes that worthwhile.

A loop is **needless** if the route is still legal without it, and costs no more. That depends on the next few steps, so
a route that comes back to a node carries a **shortcut**: the vertex at which it would be had it left the loop out, and
what that would have saved. The shortcut makes the same moves until one is banned for it, or until it meets the route.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from manyways.core.arrays import Ids
from manyways.core.paths import Paths
from manyways.core.tolerances import TIE
from manyways.results.route import Route
from manyways.search.loop_kernels import cut_loops
from manyways.search.trip import Leg

Shortcuts = frozenset[tuple[int, float]]


def without_needless_loops(leg: Leg, paths: Paths) -> Paths:
    network = leg.space.network
    if not network.repeats_nodes:
        return paths
    offsets, steps, costs = paths.offsets.copy(), paths.steps.copy(), paths.costs.copy()
    scratch = np.empty(network.node_count, np.uint32), *np.empty((2, paths.lengths.max(initial=0) + 1), np.uint32)
    cut_loops(network.forward, network.identities, leg.goal, leg.goals, offsets, steps, costs, *scratch)
    return Paths(offsets, steps[: offsets[-1]], costs, paths.extras)


def made_direct(leg: Leg, route: Route | None) -> Route | None:
    """For a search's own new route, in which a needless loop may have won a tie."""
    if route is not None and leg.space.network.loops_may_tie:
        direct = without_needless_loops(leg._replace(goal=route.goal_index), Paths.single(route.steps, route.cost))
        route.steps, route.cost = direct.steps, direct.costs.item()
    return route


def has_needless_loop(leg: Leg, path: Paths) -> bool:
    return len(without_needless_loops(leg, path).steps) < len(path.steps)


def vertices_along(leg: Leg, steps: Ids) -> Ids:
    network = leg.space.network
    return np.append(network.vertices_left(steps), np.uint32(network.last_vertex(steps, leg.goal)))


def is_loop_free(leg: Leg, path: Paths) -> bool:
    vertices = vertices_along(leg, path.steps)
    repeats = len(np.unique(vertices)) < len(vertices) or np.isin(vertices[:-1], leg.goals).any()
    return not (repeats or has_needless_loop(leg, path))


class LoopDetector:
    """Tells, step by step, when a route in the making has made a needless loop."""

    def __init__(self, leg: Leg) -> None:
        network = leg.space.network
        self.goals, self.node_of, self.moves = frozenset(leg.goals.tolist()), network.node_of, cache(network.moves_from)
        self._enough = 2 * network.highest_turn_cost + network.start_cost(leg.start)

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
