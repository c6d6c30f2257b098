"""`Corridor`: all that lies on some route within a limit on cost, from a tree at each end of the trip."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.accessors import count_arcs
from manyways.core.arrays import Array, Floats, Ids
from manyways.core.errors import InputError
from manyways.core.frontier import REACHED
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.core.tolerances import SLACK
from manyways.results.route import Route, stretch_of
from manyways.sampling.corridor.links_kernels import (
    DEAD,
    LIVE,
    RADIX_BITS,
    START,
    Links,
    Trees,
    drop_unreached,
    link_visits,
    list_in_order,
    list_inside,
    place_visits,
    time_visits,
)
from manyways.sampling.corridor.reduction import Arcs
from manyways.sampling.corridor.thinning_kernels import NO_SEED, Ties, find_crossings, keep_paths, label_cells
from manyways.sampling.corridor.via_kernels import measure_plateaus, write_via_route
from manyways.search.tree_kernels import Tree
from manyways.search.trees import tree_from, trees_between
from manyways.search.trip import SEVERAL, Leg

_MOST_VERTICES = 1_200_000  # a larger corridor is thinned
_SEEDS, _CROSSINGS, _CELL_REACH = 1024, 1 << 17, 0.1  # the last is a share of the limit
_BEYOND_THE_CACHE = 200_000  # vertices
_WAYS_TO_AN_END = 64  # vertices are kept for those from the seeds, for each cell of the corridor's side
_SURE_STEP = 2.0**-22  # of the limit: the order of visits may not tell the ends of a cheaper step apart
_LEAST_COST = 1e-305  # smaller floats have too few digits
_ALL = np.empty(0, np.uint8)
_LEAST_WEIGHT = 1e-3  # of the mean step: free steps feel the noise too


class Linked(NamedTuple):
    links: Links
    trees: Trees
    starts: Ids  # the visit of each of the leg's starts, or of an area's, of those by which it can be left
    ends: Ids  # and of each of its goals, or DEAD
    inside: int  # vertices within the limit, before any thinning


@dataclass(frozen=True)
class Corridor:
    """Both trees are exact within it. They are borrowed from the space, and valid only in the `with` block."""

    leg: Leg
    shortest: Route
    arcs: Arcs
    from_start: Tree
    to_goal: Tree

    @classmethod
    @contextmanager
    def within(cls, leg: Leg, shortest: Route, limit: float, arcs: Arcs | None = None) -> Iterator["Corridor"]:
        """`arcs` are by default all of the space's."""
        if 0 < shortest.cost < _LEAST_COST:
            raise InputError(f"This trip costs {shortest.cost:g}, too little to compare routes by. Scale the costs up.")
        network, limit = leg.space.network, limit if shortest.cost else 0.0
        arcs = arcs or Arcs.of(network)
        with trees_between(leg, arcs.forward, arcs.backward, limit) as (from_start, to_goal):
            for tree in (from_start, to_goal):
                if tree.counts[REACHED] > max(network.vertex_count // 8, _BEYOND_THE_CACHE):
                    list_in_order(tree)
            yield cls(leg, shortest, arcs, from_start, to_goal)

    def vias(self, max_stretch: float) -> tuple[Ids, Floats, Floats]:
        """Every vertex within a stretch; the cost of its via route; and that of the plateau that ends at it, or 0."""
        network, vertices = self.leg.space.network, self.to_goal.reached[: self.to_goal.counts[REACHED]]
        costs = self.from_start.cost[vertices] + self.to_goal.cost[vertices]
        within = (stretch_of(costs, self.shortest.cost) <= max_stretch) & (costs < np.inf)
        vertices, plateaus = vertices[within], np.empty(within.sum())
        trees = self.from_start, self.to_goal
        measure_plateaus(network.forward, network.backward, *trees, vertices, plateaus, self.leg.goal == SEVERAL)
        return vertices, costs[within], plateaus

    def via_routes(self, vias: Ids) -> Paths:
        """The cheapest way to each vertex, and then the cheapest way on."""
        steps, costs, goals, network, trees = [], [], [], self.leg.space.network, (self.from_start, self.to_goal)
        room = np.empty(2 * sum(tree.counts[REACHED] for tree in trees), np.uint32)
        for via in vias.tolist():
            begin, end, cost, last = write_via_route(network.forward, network.backward, *trees, via, room)
            steps.append(room[begin:end].copy())
            costs.append(cost)
            goals.append(network.node_of(last))
        return Paths.of(steps, costs, goals)

    def linked(self, limit: float, salt: int, *, in_turn: bool = False, thin: bool = False) -> Linked:
        """The links of what is within `limit`. If that is too much, or with `thin`, `salt` picks the web that is kept.

        Several starts or goals are an area, unless they are taken `in_turn`.
        """
        leg, shortest, network = self.leg, self.shortest, self.leg.space.network
        # A route that costs just the limit is inside it, however its sum rounds, and still where the trees are exact.
        limit = min(limit * (1 + SLACK / 10), sys.float_info.max) if shortest.cost else 0.0
        trees = Trees(self.from_start, self.to_goal, limit, leg.start, not in_turn or leg.goal != SEVERAL, _ALL)
        begins = leg.starts
        if leg.start == SEVERAL and not in_turn:
            begins = leg.exits()
            begins = begins[self.to_goal.cost[begins] <= limit]
        vertices = np.empty(self.to_goal.counts[REACHED], np.uint32)
        inside = count = list_inside(trees, vertices)
        if thin or inside > _MOST_VERTICES * (1 + 3 * network.repeats_nodes):
            trees = trees._replace(kept=self._web(vertices[:inside], begins, limit, salt))
            count = list_inside(trees, vertices)
        visits = self._visits_in_order(trees, vertices[:count])
        goals, alias = leg.goals, np.full(len(visits), DEAD, np.uint32)
        is_reached = self.from_start.cost[goals] <= limit
        starts, ends = self.to_goal.mark[begins], self.from_start.mark[goals] * is_reached
        alias[ends[is_reached]], alias[starts] = LIVE, START
        room = 2 * count_arcs(self.arcs.backward, vertices[:count]) // 3 + len(visits) // 2 + 16
        links = _with_room(np.zeros(len(visits) + 1, np.uint32), visits, None, room)
        scale = shortest.cost or 1.0, _LEAST_WEIGHT / max(len(shortest.steps), 1)
        progress, outcome = np.array([len(visits)]), None
        while outcome != FINISHED:
            outcome = link_visits(self.arcs.backward, trees, *scale, visits, alias, links, progress, WORK_LIMIT)
            check_stop()
            if outcome == NEEDS_ROOM:
                links = _with_room(links.first, visits, links, 3 * len(links.source) // 2)
        links = Links(links.first[: drop_unreached(links, visits, alias) + 1], *links[1:])
        return Linked(links, trees, alias[starts], np.where(is_reached, alias[ends], np.uint32(DEAD)), inside)

    def _visits_in_order(self, trees: Trees, vertices: Ids) -> Ids:
        count = len(vertices)
        stack, (timed, spare) = np.empty(self.to_goal.counts[REACHED], np.uint32), np.empty((2, 2 * count), np.uint64)
        for begin in range(0, count, WORK_LIMIT):
            some = vertices[begin : begin + WORK_LIMIT]
            time_visits(self.arcs.forward, self.arcs.backward, trees, some, timed[2 * begin :], stack)
            check_stop()
        visits = np.empty(2 * count, np.uint32)
        place_visits(trees, timed, spare, np.zeros((3, 1 << RADIX_BITS), np.uint32), visits)
        return visits

    def _web(self, inside: Ids, starts: Ids, limit: float, salt: int) -> Array:
        """For each vertex, whether it is kept. See `thinning_kernels`."""
        leg, (forward, backward, _), random = self.leg, self.arcs, np.random.default_rng(salt)
        network, count = leg.space.network, leg.space.network.vertex_count
        ties = Ties(network.identities, leg.space.shape[-1], np.uint64(random.integers(2**63)), _SURE_STEP * limit)
        seeds = random.choice(inside, min(_SEEDS, len(inside)), replace=False)
        cells = tree_from(network, forward, seeds, _CELL_REACH * limit)._replace(mark=self.to_goal.mark)
        cells.mark[:] = NO_SEED
        least, crossings = np.full(_CROSSINGS, np.inf), np.empty((_CROSSINGS, 2), np.uint32)
        for work, more in ((label_cells, ()), (find_crossings, (ties.salt, least, crossings))):
            for begin in range(0, count, WORK_LIMIT):
                work(forward, cells, begin, min(begin + WORK_LIMIT, count), *more)
                check_stop()
        kept, ends = np.zeros(count, np.uint8), np.r_[starts, leg.goals]
        ends = ends[self.from_start.cost[ends] + self.to_goal.cost[ends] <= limit]
        keep_paths(forward, backward, cells, ties, crossings[least < np.inf].ravel(), 1, math.inf, kept)
        # Of the ways from several ends, only those in the trees are sure to run forward in time.
        of_ends = ties._replace(least_step=math.inf) if SEVERAL in (leg.start, leg.goal) else ties
        for bit, arrays, tree in ((2, (forward, backward), self.from_start), (4, (backward, forward), self.to_goal)):
            keep_paths(*arrays, tree, of_ends, ends, bit, math.inf, kept)
            keep_paths(*arrays, tree, ties, seeds, bit, _WAYS_TO_AN_END * math.sqrt(len(inside)), kept)
        return kept


def _with_room(first: Ids, vertex: Ids, old: Links | None, room: int) -> Links:
    columns: list[Array] = [np.empty(room, kind) for kind in (np.uint32, np.uint32, np.float32)]
    if old is not None:
        for column, filled in zip(columns, old[2:], strict=True):
            column[-len(filled) :] = filled
    return Links(first, vertex, *columns)
