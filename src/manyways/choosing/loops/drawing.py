"""`Drawer`: loops of the right length, by filling a gap with the way to a via vertex and the way on from it.

A tree from each side of the gap gives the length by way of every vertex, so thousands of loops are tried at once. A
first leg to a **corner** narrows the gap, and as the trees then shun that leg, the three legs enclose something.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from manyways.choosing.loops.kernels import (
    CHORDS,
    LENGTH,
    NO_NODE,
    SWEPT,
    Shunning,
    list_corners,
    list_vias,
    stamp_used,
    sum_along,
    write_path,
)
from manyways.choosing.loops.region import Region
from manyways.core.arrays import Array, Floats, Ids
from manyways.core.paths import Paths
from manyways.core.tolerances import SLACK, TIE
from manyways.geo.headings import roundness_of
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.tree_kernels import Tree
from manyways.search.trees import tree_within
from manyways.spaces.space import Space

_NO_STEPS = np.empty(0, np.uint32)
_USUAL_CORNER, _ANY_CORNER = (0.27, 0.38), (0.08, 0.55)  # the first leg's share of the gap's length
_ROOM_AFTER_A_CORNER = 0.95  # of the gap's length: the most that the direct way by a usual corner takes
_OFF_HEADING = math.radians(40)  # the most for a corner
_REDRAWN = 0.3, 0.7  # of a loop
_WEIGHT_OF_ERROR = 3.0  # against the cost for a unit of length

USUAL_TOLERANCE = 0.02


class Request(NamedTuple):
    length: float
    tolerance: float
    waypoints: Sequence[int]
    heading: complex | None

    @property
    def allowed(self) -> float:
        """The tolerance, such that a length is within it however it is rounded; but if that is 0, rounding aside."""
        return max(self.tolerance - SLACK, TIE)


def penalty_for(errors: Floats) -> Floats:
    """A wide tolerance allows a length that is far off, but one that is near is still better."""
    return _WEIGHT_OF_ERROR * np.maximum(np.abs(errors) - USUAL_TOLERANCE, 0)


class Gap(NamedTuple):
    """Between the steps of a loop that are settled."""

    before: Ids
    after: Ids
    root: int  # a vertex
    goals: Ids
    length: float  # of those steps
    may_turn_back: bool = False  # at the root, as a waypoint on a dead end needs


class _Trees(NamedTuple):
    forward: Shunning
    backward: Shunning
    out: Tree
    home: Tree
    settled: tuple[float, float]  # SWEPT and CHORDS


class Drawer:
    """Its legs are cheapest in a copy of the map, the guide. It gives loops as moves."""

    def __init__(self, region: Region, guide: Space, request: Request, random: np.random.Generator) -> None:
        self._region, self._request, self._random, self._network = region, request, random, guide.network
        self._arcs, count = region.arcs_in(guide.network), guide.network.vertex_count
        self._goals = guide.network.vertices_of(region.leg.goal)  # prices may give it more than the map's own
        self._sums, self._scratch = np.empty((2, count, 3)), np.empty(count + 1, np.uint32)
        self.noise, self.weight_of_shape, self.is_picky, self.legs = 0.0, 1.5, True, 3

    def anew(self, corners: int, each: int) -> list[Ids]:
        """Up to `each` loops for each of so many first corners."""
        leg = self._region.leg
        if not self._request.waypoints:
            return self._filled(Gap(_NO_STEPS, _NO_STEPS, leg.start, self._goals, 0.0), corners, each)
        gaps = (self._between_waypoints() for _ in range(-(-corners // 3)))
        return [loop for gap in gaps if gap is not None for loop in self._filled(gap, 3, each)]

    def varied(self, moves: Ids, each: int) -> list[Ids]:
        """With a part of a loop drawn again."""
        leg, network, random = self._region.leg, self._network, self._random
        path = network.path_of(leg.start, moves, self._request.waypoints)
        if path.costs[0] == math.inf:
            return []
        travelled, share = self._travelled(path.steps), random.uniform(*_REDRAWN)
        first = np.clip(random.uniform(-0.15, 1.15 - share), 0, 1 - share)
        begin, end = (
            travelled.searchsorted(np.array([first, first + share]) * travelled[-1]).clip(max=len(moves)).tolist()
        )
        stops = np.flatnonzero(np.isin(network.nodes_along(path.steps, leg.goal), self._request.waypoints)).tolist()
        bounds = [begin, *(stop for stop in stops if begin < stop < end), end]
        begin, end = max(pairwise(bounds), key=lambda ends: travelled[ends[1]] - travelled[ends[0]])
        if begin == end:
            return []
        return self._filled(self._gap_in(path.steps, begin, end), int(random.random() < 0.6), each)

    def _travelled(self, steps: Ids) -> Floats:
        space, moves = self._region.leg.space, self._moves(steps)
        return np.append(0.0, space.ruler.move_lengths(self._region.leg.start, moves).cumsum())

    def _moves(self, steps: Ids) -> Ids:
        return self._network.moves_of(Paths.single(steps, 0.0), self._region.leg.goal)

    def _gap_in(self, steps: Ids, begin: int, end: int) -> Gap:
        network, travelled = self._network, self._travelled(steps)
        vertices = network.vertices_left(steps)
        goals = self._goals if end == len(steps) else vertices[end : end + 1].copy()
        if end < len(steps) and (node := network.node_of(goals.item())) in self._request.waypoints:
            goals = network.arrivals(node, is_start=False).get(goals.item(), goals)
        is_stop = network.node_of(vertices.item(begin)) in self._request.waypoints
        length = travelled[begin] + travelled[-1] - travelled[end]
        return Gap(steps[:begin], steps[end:], vertices.item(begin), goals, length, is_stop)

    def _between_waypoints(self) -> Gap | None:
        """One leg of a trip through them, each of whose legs shuns those before it."""
        leg, network = self._region.leg, self._network
        steps, ends, root = _NO_STEPS, [0], leg.start
        for stop in (*self._request.waypoints, leg.goal):
            goals = network.vertices_of(stop)
            forward = self._shunning(Gap(steps, _NO_STEPS, root, goals, 0.0, True))[0]
            with tree_within(network, forward, np.array([root], np.uint32), NO_HEURISTIC, math.inf) as tree:
                arrival = goals.item(tree.cost[goals].argmin())
                if tree.cost[arrival] == math.inf:
                    return None
                steps = np.append(steps, self._path(forward, tree, arrival))
            ends, root = [*ends, len(steps)], network.onward_from(arrival)
        legs = [(begin, end) for begin, end in pairwise(ends) if begin < end]
        return self._gap_in(steps, *legs[self._random.integers(len(legs))]) if legs else None

    def _shunning(self, gap: Gap) -> tuple[Shunning, Shunning, tuple[float, float]]:
        network, region = self._network, self._region
        attempt, places, swept, chords = int(self._random.integers(1, 2**31)), region.ground.place, 0.0, 0.0
        behind, noise = [NO_NODE, NO_NODE], self.noise * network.lists_arcs  # on a grid it would be jitter
        for side, (steps, last) in enumerate(((gap.before, network.node_of(gap.root)), (gap.after, region.leg.goal))):
            if len(steps):
                nodes = network.nodes_along(steps, last)
                stamp_used(region.ground, nodes, attempt)
                points, behind[side] = places.take(nodes) - region.origin, nodes.item(1 if side else -2)
                swept += float(np.vdot(points[:-1], points[1:]).imag)
                chords += float(np.abs(points[1:] - points[:-1]).sum())
        forward, backward = (arcs._replace(attempt=attempt, noise=noise) for arcs in self._arcs)
        if not gap.may_turn_back:
            forward = forward._replace(root=gap.root, behind=behind[0])
        if len(gap.goals) == 1 and network.node_of(gap.goals.item()) not in self._request.waypoints:
            backward = backward._replace(root=gap.goals.item(), behind=behind[1])
        return forward, backward, (swept, chords)

    @contextmanager
    def _trees(self, gap: Gap) -> Iterator[_Trees]:
        (forward, backward, settled), network = self._shunning(gap), self._network
        with (
            tree_within(network, forward, np.array([gap.root], np.uint32), NO_HEURISTIC, math.inf) as out,
            tree_within(network, backward, gap.goals, NO_HEURISTIC, math.inf) as home,
        ):
            sum_along(forward, out, self._region.origin, self._sums[0], self._scratch)
            sum_along(backward, home, self._region.origin, self._sums[1], self._scratch)
            yield _Trees(forward, backward, out, home, settled)

    def _path(self, arcs: Shunning, tree: Tree, vertex: int) -> Ids:
        steps = self._scratch[: write_path(arcs, tree, vertex, self._scratch)]
        return (steps if arcs.is_reversed else steps[::-1]).copy()

    def _filled(self, gap: Gap, corners: int, each: int) -> list[Ids]:
        with self._trees(gap) as trees:
            loops = [
                self._moves(
                    np.concatenate(
                        [
                            gap.before,
                            self._path(trees.forward, trees.out, via),
                            self._path(trees.backward, trees.home, via),
                            gap.after,
                        ]
                    )
                )
                for via in self._vias(gap, trees, each)
            ]
            narrower = [
                Gap(
                    np.append(gap.before, self._path(trees.forward, trees.out, corner)),
                    gap.after,
                    corner,
                    gap.goals,
                    gap.length + self._sums[0, corner, LENGTH],
                )
                for corner in (self._corners(gap, trees, corners) if corners else ())
            ]
        further = int(self.legs > 3 and not gap.length)
        return loops + [loop for own in narrower for loop in self._filled(own, further, each)]

    def _vias(self, gap: Gap, trees: _Trees, count: int) -> list[int]:
        """The best by cost and shape, and then the best that lie apart from those."""
        length, heading, region = self._request.length, self._request.heading, self._region
        least, most = (length * (1 + side * self._request.allowed) - gap.length for side in (-1, 1))
        listed = list_vias(trees.forward, trees.backward, trees.out, trees.home, self._sums, least, most, self._scratch)
        vias = self._scratch[:listed].copy()
        if not len(vias):
            return []
        sums, costs = self._sums[0, vias] + self._sums[1, vias], trees.out.cost[vias] + trees.home.cost[vias]
        rates = costs / np.maximum(sums[:, LENGTH], 1e-9 * length)
        swept, chords = sums[:, SWEPT] + trees.settled[0], sums[:, CHORDS] + trees.settled[1]
        places = region.ground.place.take(self._network.nodes_of(vias)) - region.origin
        badness = rates / (rates.min() or 1.0) * (1 - gap.length / length)
        badness -= self.weight_of_shape * roundness_of(swept, chords)
        badness += penalty_for((sums[:, LENGTH] + gap.length) / length - 1)
        if heading is not None:
            badness += np.angle((places + self._place_of(gap.root)) * heading.conjugate()) ** 2 / 2
        chosen, apart = list[int](), chords.max() / 25
        while len(chosen) < count and badness[best := badness.argmin()] < math.inf:
            chosen.append(vias.item(best))
            badness[np.abs(places - places[best]) < apart] += 1
            badness[best] = math.inf
        return chosen

    def _place_of(self, vertex: int) -> complex:
        return complex(self._region.ground.place[self._network.node_of(vertex)]) - self._region.origin

    def _corners(self, gap: Gap, trees: _Trees, count: int) -> list[int]:
        """Spread over the directions, and of a few in each the one with the cheapest way to it."""
        left, random, heading = self._request.length - gap.length, self._random, self._request.heading
        most = _ROOM_AFTER_A_CORNER * left if self.is_picky else left + self._request.length * self._request.allowed
        corners = self._scratch[: list_corners(trees.forward, trees.out, trees.home, self._sums, most, self._scratch)]
        shares = self._sums[0, corners, LENGTH] / left
        places = self._region.ground.place.take(self._network.nodes_of(corners)) - self._region.origin
        angles = np.angle(places * (heading or 1).conjugate())
        fits = np.ones(len(corners), np.bool_)
        wishes = [(low <= shares) & (shares <= high) for low, high in (_ANY_CORNER, _USUAL_CORNER)[: 1 + self.is_picky]]
        for wish in wishes if heading is None else [wishes[0], np.abs(angles) < _OFF_HEADING, *wishes[1:]]:
            fits = fits & wish if np.count_nonzero(fits & wish) >= min(count, 3) else fits
        rows = np.flatnonzero(fits)
        rows = rows[np.lexsort((random.random(len(rows)), angles[rows]))]
        if len(rows) > count:
            turns = (
                np.arange(count)[:, None] + random.random((count, 1 + 2 * self.is_picky))
            ) / count + random.random()
            few = rows[(turns * len(rows)).astype(np.int64) % len(rows)]
            rates: Array = trees.out.cost[corners[few]] / np.maximum(shares[few], 1e-9)
            rows = few[np.arange(count), rates.argmin(axis=1)]
        return list(corners[rows].tolist())
