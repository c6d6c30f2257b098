"""`SetSampler`: a set of routes for each trip of a group."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from manyways.core import FINISHED, WORK_LIMIT
from manyways.core.arrays import Array, Ids, Ints
from manyways.core.frontier import REACHED, Heuristic
from manyways.core.paths import Paths
from manyways.core.simd import LANES
from manyways.core.threads import check_stop
from manyways.core.tolerances import TIE
from manyways.sampling.collect import ATTEMPTS_PER_ROUTE
from manyways.sampling.corridor.sampler import CorridorSampler
from manyways.sampling.sample import DEFAULT_TEMPERATURE
from manyways.sampling.simulation.metrics import Metrics, units_per_cost
from manyways.sampling.simulation.search_kernels import (
    UNRANKED,
    Aim,
    Labels,
    rank_vertices,
    search,
    start_search,
)
from manyways.sampling.simulation.set_kernels import (
    ROUTES,
    VARIED,
    Loops,
    Quotas,
    Sets,
    Ties,
    Trails,
    begin_sets,
    collect,
)
from manyways.search.shared.kernels import Ends, Links
from manyways.search.shared.tree import SharedTree, links_of
from manyways.search.trees import tree_within

_CHOOSY_BLOCKS = 2  # in these, draws that are much like a route of the set are passed over. Later ones fill it up
_PATIENCE = 8  # a trip stops after this many later blocks in a row add nothing, or as many as it has routes if more
_LEAD, _MARGIN = 0.75, 1.1  # a lone trip's searches mostly stay where cost + _LEAD × the rest ≤ _MARGIN × the least


class SetOptions(NamedTuple):
    n: int
    temperature: float
    max_stretch: float
    unique: bool

    @classmethod
    def of(cls, n: int, temperature: float | None, max_stretch: float | None, unique: bool) -> "SetOptions":
        """From values that `sample` would accept."""
        return cls(
            n,
            DEFAULT_TEMPERATURE if temperature is None else float(temperature),
            CorridorSampler.default_max_stretch if max_stretch is None else float(max_stretch),
            bool(unique),
        )


class Drawn(NamedTuple):
    paths: Paths
    owners: Ints  # for each path, its trip. A trip's paths are in order, but others lie between them
    shortfalls: dict[int, str]  # by trip


class _Plan(NamedTuple):
    outward: Links
    inward: Links
    roots: int  # how many
    goals: Ids  # the roots, if they are the goal's
    aim: Aim


class SetSampler:
    """It serves one thread, and draws for whichever group `tree` has last grown for."""

    def __init__(self, tree: SharedTree, metrics: Metrics, options: SetOptions) -> None:
        self._tree, self._metrics = tree, metrics
        self._n, self._temperature, self._max_stretch, self._unique = options
        self._blocks = max(-(-ATTEMPTS_PER_ROUTE * options.n // LANES), _CHOOSY_BLOCKS + 1)
        network, count = tree.network, tree.network.vertex_count
        self._labels = Labels(
            np.full(count, UNRANKED, np.uint32),
            np.empty(count, np.uint32),
            _rows(count),
            np.zeros(count // 64 + 1, np.uint64),
            np.zeros(4, np.int64),
        )
        at, length, moving = np.empty((3, LANES), np.uint32)
        arcs, digest = np.empty((count, LANES), np.uint32), np.empty(LANES, np.uint64)
        stamps, overlaps = (
            np.zeros(count, np.int64),
            (np.zeros(len(network.topology.tails), np.uint16), np.empty(VARIED)),
        )
        self._trails = Trails(_rows(count), stamps, arcs, _rows(2), at, length, digest, moving, *overlaps)
        queue, entry = np.empty((2, count), np.uint32)
        self._ties = Ties(queue, np.zeros(count, np.bool_), entry, _rows(1))
        self._loops = None
        if network.repeats_nodes:
            scratch = np.empty((3, count + 1), np.uint32)
            self._loops = Loops(network.forward, network.identities, np.zeros(2, np.int64), *scratch)

    def draw(self, shortest: Paths) -> Drawn:
        """`shortest` has a route for each trip of the group, which costs `inf` if there is none.

        With `unique`, a set is that route and then distinct draws. Otherwise it is draws, or failing any, that route.
        """
        n, has_route = self._n, shortest.costs < np.inf
        varies = (shortest.lengths > 0) & (self._temperature > 0)
        with np.errstate(over="ignore", invalid="ignore"):
            limits = shortest.costs * (self._max_stretch * (1 + TIE))  # 0 × inf is NaN, which nothing exceeds
        digests = np.zeros((len(shortest), (2 << n.bit_length()) * self._unique), np.uint64)
        too_long, overflowed, found, draws = np.zeros((4, len(shortest)), np.int64)
        members = np.empty((len(shortest), VARIED), np.int64)
        quotas = Quotas(n * varies, limits, too_long, overflowed, found, members, digests)
        paths, owners = self._draws(shortest, quotas, draws)
        repeats = draws - too_long - overflowed - (found - self._unique)
        copies = has_route * np.where(varies | self._unique, found == 0, n)
        if copies.any():
            plain = np.arange(len(shortest)).repeat(copies)
            paths, owners, found = Paths.joined([paths, shortest.take(plain)]), np.r_[owners, plain], found + copies
        short = np.flatnonzero(has_route & (found < n))
        facts = np.column_stack([short, np.array([found, draws, too_long, overflowed, repeats]).T[short]]).tolist()
        return Drawn(paths, owners, {trip: _shortfall(n, self._max_stretch, *own) for trip, *own in facts})

    def _draws(self, shortest: Paths, quotas: Quotas, draws: Ints) -> tuple[Paths, Ints]:
        """It counts each trip's draws in `draws`."""
        most = min(self._n, 4 * LANES)
        sets = _new_sets(most * len(shortest) + LANES, (most + LANES // 4) * 3 * len(shortest.steps) // 2 + 64)
        if self._unique:
            begin_sets(shortest.offsets, shortest.steps, shortest.costs, quotas, sets)
        if len(unfilled := np.flatnonzero(quotas.missing > 0)):
            plan, units = self._planned(shortest), units_per_cost(shortest.costs[unfilled], shortest.lengths[unfilled])
            gained = np.full(len(shortest), _CHOOSY_BLOCKS - 1)  # the last block that added a route
            for per_cost in set(units.tolist()):
                trips = unfilled[units == per_cost]
                for number in range(self._blocks):
                    before = quotas.found[trips]
                    sets = self._draw_block(plan, number, per_cost, trips, quotas, sets)
                    draws[trips], found = (number + 1) * LANES, quotas.found[trips]
                    if number >= _CHOOSY_BLOCKS:
                        gained[trips[found > before]] = number
                    goes_on = found < self._n
                    if number > _PATIENCE:
                        goes_on &= number - gained[trips] < np.maximum(found, _PATIENCE)
                    if not len(trips := trips[goes_on]):
                        break
        count = sets.counts[ROUTES]
        paths = Paths(sets.offsets[: count + 1], sets.steps[: sets.offsets[count]], sets.costs[:count])
        return paths, sets.owner[:count].astype(np.int64)

    def _planned(self, shortest: Paths) -> _Plan:
        """A group is searched from its common end. A lone trip is searched toward its tree's root, led by the tree."""
        tree, network, (_, root, others, is_backward) = self._tree, self._tree.network, self._tree.group
        if len(others) > 1:
            rank_vertices(self._labels, tree.reached)
            roots, aim = tree.roots, Aim(tree.ends, np.empty(0), 0.0)
        else:
            roots, is_backward, cost = tree.ends.vertices, not is_backward, shortest.costs.item()
            aim = Aim(Ends(np.array([0, len(tree.roots)]), tree.roots), tree.cost, cost)
            arrays = network.backward if is_backward else network.forward
            with tree_within(network, arrays, roots, Heuristic(tree.cost, _LEAD, root), cost * _MARGIN) as near:
                rank_vertices(self._labels, near.reached[: near.counts[REACHED]])
        outward, inward = (links_of(network, is_backward=way) for way in (is_backward, not is_backward))
        return _Plan(outward, inward, len(roots), roots[: None if is_backward else 0], aim)

    def _draw_block(self, plan: _Plan, number: int, per_cost: float, trips: Ints, quotas: Quotas, sets: Sets) -> Sets:
        labels, block, forward = (
            self._labels,
            self._metrics.block(number),
            links_of(self._tree.network, is_backward=False),
        )
        is_choosy = self._unique and number < _CHOOSY_BLOCKS
        check_stop()
        start_search(labels, plan.roots)
        while search(plan.outward, block, per_cost, labels, plan.aim, trips, WORK_LIMIT) != FINISHED:
            check_stop()
        solved = plan.inward, forward, is_choosy, block, per_cost, labels, plan.aim.ends, trips, plan.goals
        while collect(*solved, self._trails, self._ties, self._loops, quotas, sets) != FINISHED:
            sets = _with_more_room(sets)
        return sets


def _rows(count: int) -> Array:
    """An int32 table whose rows begin where cache lines do."""
    flat = np.empty((count + 1) * LANES, np.int32)
    return flat[-flat.ctypes.data // 4 % LANES :][: count * LANES].reshape(count, LANES)


def _new_sets(routes: int, steps: int) -> Sets:
    offsets, counts = np.zeros(routes + 1, np.int64), np.zeros(2, np.int64)
    return Sets(np.empty(routes, np.uint32), offsets, np.empty(steps, np.uint32), np.empty(routes), counts)


def _with_more_room(sets: Sets) -> Sets:
    larger = _new_sets(2 * len(sets.costs), 2 * len(sets.steps))
    for name in Sets._fields:
        old = getattr(sets, name)
        getattr(larger, name)[: len(old)] = old
    return larger


@lru_cache(4096)
def _shortfall(n: int, max_stretch: float, found: int, draws: int, too_long: int, overflowed: int, repeats: int) -> str:
    opening = f"Found {found:,} of the {n:,} routes asked for:"
    if not draws:
        return f"{opening} every draw is the same."
    reasons = (
        (too_long, f"over max_stretch={max_stretch:g}", "a lower temperature or a higher max_stretch"),
        (overflowed, "penalised too heavily to add up", "a lower temperature"),
        (repeats, "repeats or nearly so", "a higher temperature"),
    )
    losses = " and ".join(f"{count:,} {'was' if count == 1 else 'were'} {why}" for count, why, _ in reasons if count)
    return f"{opening} of {draws:,} draws, {losses}. If more exist, try {max(reasons)[2]}."
