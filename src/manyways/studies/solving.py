"""Find the routes of some pairs: one at a time, or on a graph by trees that those with an end in common share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from manyways.core.arrays import Array, Floats, Ints, offsets_of
from manyways.core.errors import NoRouteError
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.sampling.simulation.sampler import SetSampler
from manyways.search.shared.tree import Group, SharedTree, groups_of
from manyways.studies.job import SIMULATION, Job
from manyways.studies.pairs import Pairs

_WORTH_A_TREE = 4  # pairs with an end in common. Fewer are each searched toward their other end

_NO_PATHS = Paths.of([], [])


@dataclass
class Solved:
    """Pairs are known by their offsets in the chunk."""

    counts: Ints  # of routes
    optima: Floats
    paths: Paths = _NO_PATHS  # by pair, less those that are in `sums`
    owners: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # for each path, its pair
    sums: Array | None = None  # the flows of routes that were loaded up a tree, and never traced
    problems: dict[int, str] = field(default_factory=dict)
    shortfalls: dict[int, str] = field(default_factory=dict)
    proven: dict[int, bool] = field(default_factory=dict)


def solve(job: Job, pairs: Pairs) -> Solved:
    return _Solver(job, pairs).solved()


class _Solver:
    def __init__(self, job: Job, pairs: Pairs) -> None:
        self._job, self._pairs = job, pairs
        self._result = Solved(np.zeros(len(pairs), np.int64), np.full(len(pairs), np.nan))
        self._found: list[tuple[Paths, Ints]] = []

    def solved(self) -> Solved:
        job, pairs, result = self._job, self._pairs, self._result
        worst = np.where(pairs.starts < 0, pairs.starts, pairs.goals)
        for pair in np.flatnonzero(worst < 0).tolist():
            result.problems[pair] = pairs.problems[-int(worst[pair])].reason
        good = np.flatnonzero(worst >= 0)
        if job.shares_trees:
            self._by_trees(groups_of(pairs.starts, pairs.goals, good))
        else:
            self._one_by_one(good)
        if self._found:
            owners = np.concatenate([owners for _, owners in self._found])
            result.paths, result.owners = Paths.joined([paths for paths, _ in self._found]), owners
            self._found.clear()
            result.counts += np.bincount(owners, minlength=len(pairs))
            if np.any(owners[1:] < owners[:-1]):
                order = np.argsort(owners, kind="stable")
                result.paths, result.owners = result.paths.take(order), owners[order]
        return result

    @cached_property
    def _loads(self) -> Array:
        return self._job.grain.split(self._pairs.demand)

    def _one_by_one(self, chosen: Ints) -> None:
        pairs, result = self._pairs, self._result
        for pair in chosen.tolist():
            check_stop()
            try:
                routes = self._job.solve(pairs.starts.item(pair), pairs.goals.item(pair), pairs.first + pair)
            except NoRouteError as error:
                result.problems[pair] = str(error)
                continue
            result.optima[pair] = routes.shortest.cost
            paths = routes.paths if self._job.score is not None else replace(routes.paths, extras={})
            self._found.append((paths, np.full(len(routes), pair)))
            if routes.shortfall is not None:
                result.shortfalls[pair] = routes.shortfall
            if routes.proven is not None:
                result.proven[pair] = routes.proven

    def _by_trees(self, groups: Iterator[Group]) -> None:
        job = self._job
        with job.searcher() as (tree, sampler):
            for group in groups:
                check_stop()
                is_shared = len(group.trips) >= _WORTH_A_TREE
                if job.method == SIMULATION and sampler is not None:
                    for some in [group] if is_shared else group.singles():
                        self._draw(tree, sampler, some)
                elif is_shared:
                    self._all_or_nothing(tree, group)
                else:
                    self._one_by_one(group.trips)

    def _all_or_nothing(self, tree: SharedTree, group: Group) -> None:
        job, result = self._job, self._result
        tree.grow(group)
        read = group.trips[tree.is_read]
        if job.flows_only:
            if result.sums is None:
                result.sums = np.zeros(job.space.costs.size, np.complex128)
            result.optima[read] = tree.load(self._loads[read], result.sums)
            result.counts[read] = 1
        else:
            paths = tree.paths()
            result.optima[read] = paths.costs
            self._found.append((paths, read))
        self._one_by_one(group.trips[~tree.is_read])

    def _draw(self, tree: SharedTree, sampler: SetSampler, group: Group) -> None:
        tree.grow(group)
        shortest = tree.paths() if tree.is_read.all() else self._completed(tree, group)
        drawn = sampler.draw(shortest)
        self._result.optima[group.trips] = shortest.costs
        self._result.shortfalls |= {group.trips.item(trip): why for trip, why in drawn.shortfalls.items()}
        self._found.append((drawn.paths, group.trips[drawn.owners]))

    def _completed(self, tree: SharedTree, group: Group) -> Paths:
        """A shortest route for each trip, which has no steps and costs `inf` if there is none."""
        before, unread = len(self._found), group.trips[~tree.is_read]
        self._one_by_one(unread)
        own, self._found = self._found[before:], self._found[:before]
        failed = np.array([pair for pair in unread.tolist() if pair in self._result.problems], np.int64)
        none = Paths(offsets_of(0 * failed), _NO_PATHS.steps, np.full(len(failed), np.inf))
        parts = [(tree.paths(), group.trips[tree.is_read]), *own, (none, failed)]
        order = np.argsort(np.concatenate([owners for _, owners in parts]))
        return Paths.joined([paths for paths, _ in parts]).take(order)
