"""Find the routes of some pairs: one at a time, or on a graph by trees that those with an end in common share."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from manyways.core.arrays import Array, Floats, Ints, offsets_of
from manyways.core.errors import NoRouteError
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.process.lazy import cached_property
from manyways.results.routes import Routes
from manyways.sampling.simulation.sampler import SetSampler
from manyways.search.shared.tree import Group, SharedTree, groups_of
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.streets.cutting.terminals import TerminalNetwork
from manyways.studies.assignment.travel import travel_between_terminals, travel_of
from manyways.studies.job import SIMULATION, Job
from manyways.studies.pairs import Pairs

_WORTH_A_TREE = 4  # pairs with an end in common. Fewer are each searched toward their other end

_NO_PATHS = Paths.of([], [])

_Found = list[tuple[Paths, Ints]]  # some paths, and each one's pair


@dataclass
class Solved:
    """Pairs are known by their offsets in the chunk."""

    counts: Ints  # of routes
    optima: Floats
    routes: Paths = _NO_PATHS  # as `travel` describes them, by pair, less those that are in `sums`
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
        self._found: _Found = []  # on the map's own network
        self._travel: list[Paths] = []

    def solved(self) -> Solved:
        job, pairs, result = self._job, self._pairs, self._result
        starts, goals = (np.where(np.isin(-ends, list(pairs.areas)), 0, ends) for ends in (pairs.starts, pairs.goals))
        worst, has_area = np.where(starts < 0, starts, goals), (starts != pairs.starts) | (goals != pairs.goals)
        for pair in np.flatnonzero(worst < 0).tolist():
            result.problems[pair] = pairs.problems[-int(worst[pair])].reason
        if job.shares_trees:
            has_spot = np.maximum(pairs.starts, pairs.goals) >= pairs.node_count
            self._between_nodes(np.flatnonzero((worst >= 0) & ~has_area & ~has_spot))
            self._between_spots(np.flatnonzero((worst >= 0) & ~has_area & has_spot))
            self._one_by_one(np.flatnonzero((worst >= 0) & has_area))
        else:
            self._one_by_one(np.flatnonzero(worst >= 0))
        if self._found or not self._travel:
            paths, owners = _by_pair(self._found)
            self._travel.append(
                travel_of(job.space.walk(paths, pairs.goals[owners]), owners, measured=not job.flows_only)
            )
        routes = Paths.joined(self._travel)
        result.routes, owners = _by_pair([(routes, routes.extras["pair"])])
        result.counts += np.bincount(owners, minlength=len(pairs))
        return result

    @cached_property
    def _loads(self) -> Array:
        return self._job.grain.split(self._pairs.demand)

    def _alone(self, pair: int) -> Routes | None:
        """By the pair's own search. Without a route, it records why."""
        job, pairs = self._job, self._pairs
        check_stop()
        start, goal = (pairs.place(job.space, ends.item(pair)) for ends in (pairs.starts, pairs.goals))
        try:
            return job.solve(start, goal, pairs.first + pair, tuple(pairs.snap_distances[:, pair].tolist()))
        except NoRouteError as error:
            self._result.problems[pair] = str(error)
            return None

    def _one_by_one(self, chosen: Ints) -> None:
        result = self._result
        for pair in chosen.tolist():
            if (routes := self._alone(pair)) is None:
                continue
            result.optima[pair], owners = routes.shortest.cost, np.full(len(routes), pair)
            if routes.space.spots or any(routes.shortest.areas):
                self._travel.append(travel_of(routes.walk(), owners, measured=not self._job.flows_only))
            else:
                self._found.append(
                    (replace(routes.paths, extras={}) if self._job.score is None else routes.paths, owners)
                )
            if routes.shortfall is not None:
                result.shortfalls[pair] = routes.shortfall
            if routes.proven is not None:
                result.proven[pair] = routes.proven

    def _groups(self, chosen: Ints) -> list[Group]:
        """Those that need a tree. The other pairs are solved here."""
        groups = []
        for group in groups_of(self._pairs.starts, self._pairs.goals, chosen):
            if len(group.trips) >= _WORTH_A_TREE:
                groups.append(group)
            elif self._job.method == SIMULATION:
                groups += group.singles()
            else:
                self._one_by_one(group.trips)
        return groups

    def _between_nodes(self, chosen: Ints) -> None:
        if not (groups := self._groups(chosen)):
            return
        with self._job.searcher() as (tree, sampler):
            for group in groups:
                check_stop()
                tree.grow(group)
                if sampler is not None:
                    self._draw(sampler, group, self._completed(tree), self._found)
                    continue
                if self._job.flows_only:
                    self._load(tree)
                else:
                    self._trace(tree, self._found)
                self._one_by_one(group.trips[~tree.is_read])

    def _between_spots(self, chosen: Ints) -> None:
        if not (groups := self._groups(chosen)):
            return
        found: _Found = []
        with self._job.searcher(self._pairs.terminals) as (tree, sampler):
            for group in groups:
                check_stop()
                if sampler is not None:
                    self._draw_between_spots(tree, sampler, group, found)
                    continue
                tree.grow(group, breaks_ties=False)
                self._trace(tree, found)
                self._one_by_one(group.trips[~tree.is_read])
            job, network = self._job, cast(TerminalNetwork, tree.network)
            self._travel.append(
                travel_between_terminals(cast(Graph, job.space), network, *_by_pair(found), measured=not job.flows_only)
            )

    def _load(self, tree: SharedTree) -> None:
        result, read = self._result, tree.group.trips[tree.is_read]
        if result.sums is None:
            result.sums = np.zeros(self._job.space.costs.size, np.complex128)
        result.optima[read] = tree.load(self._loads[read], result.sums)
        result.counts[read] = 1

    def _trace(self, tree: SharedTree, found: _Found) -> None:
        paths, read = tree.paths(), tree.group.trips[tree.is_read]
        self._result.optima[read] = paths.costs
        found.append((paths, read))

    def _draw(self, sampler: SetSampler, group: Group, shortest: Paths, found: _Found) -> None:
        drawn = sampler.draw(shortest)
        self._result.optima[group.trips] = shortest.costs
        self._result.shortfalls |= {group.trips.item(trip): why for trip, why in drawn.shortfalls.items()}
        found.append((drawn.paths, group.trips[drawn.owners]))

    def _draw_between_spots(self, tree: SharedTree, sampler: SetSampler, group: Group, found: _Found) -> None:
        """Only a tree from the start breaks ties, so a tree from the goal leaves tied trips to such trees."""
        tree.grow(group, breaks_ties=True)
        self._draw(sampler, group, _for_each_trip(tree, []), found)
        for pair in group.trips[~tree.has_route].tolist():
            self._alone(pair)
        is_tied = tree.has_route & ~tree.is_read
        for single in group._replace(trips=group.trips[is_tied], others=group.others[is_tied]).singles():
            self._draw_between_spots(tree, sampler, single, found)

    def _completed(self, tree: SharedTree) -> Paths:
        before = len(self._found)
        self._one_by_one(tree.group.trips[~tree.is_read])
        own = self._found[before:]
        del self._found[before:]
        return _for_each_trip(tree, own)


def _for_each_trip(tree: SharedTree, others: _Found) -> Paths:
    """The shortest route that the tree or `others` have, or else one with no steps that costs `inf`."""
    trips = tree.group.trips
    if tree.is_read.all():
        return tree.paths()
    found = [(tree.paths(), trips[tree.is_read]), *others]
    lacking = np.setdiff1d(trips, np.concatenate([owners for _, owners in found]))
    none = Paths(offsets_of(0 * lacking), _NO_PATHS.steps, np.full(len(lacking), np.inf))
    return _by_pair([*found, (none, lacking)])[0]


def _by_pair(found: _Found) -> tuple[Paths, Ints]:
    """It empties the list."""
    if not found:
        return _NO_PATHS, np.empty(0, np.int64)
    paths, owners = Paths.joined([paths for paths, _ in found]), np.concatenate([owners for _, owners in found])
    found.clear()
    if np.all(owners[1:] >= owners[:-1]):
        return paths, owners
    order = np.argsort(owners, kind="stable")
    return paths.take(order), owners[order]
