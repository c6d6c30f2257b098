"""`EachSampler`: a route for each of several starts or goals in turn. Those at like distances share one corridor."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from manyways.core.arrays import Floats, Ints
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.results.route import Route
from manyways.results.routes import Group, Trips
from manyways.sampling.corridor.sampler import CorridorSampler
from manyways.sampling.sampler import Request
from manyways.sampling.trip_sampler import TripSampler
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import tree_within
from manyways.search.trip import Leg
from manyways.spaces.places import AnyOf, Each, Place, Several
from manyways.spaces.space import Space, check_space

_BAND = 1.5  # the most by which the costs of trips that share a corridor differ, as a factor
_NEARBY = 0.1  # on a graph, the most between their own ends, as a share of the cost
LEAST_SHARED_STRETCH = 1.25  # under a tighter limit, most of a shared corridor's routes would be discarded


def legs_of(space: Space, start: Place | Several, goal: Place | Several) -> list[Leg]:
    check_space(space)
    if isinstance(start, AnyOf) and isinstance(goal, Each):
        return [Leg.among(space, space.indices(start, "start"), own) for own in space.listed(goal, "goal")[:, None]]
    if isinstance(start, Each) and isinstance(goal, AnyOf):
        leg = Leg.among(space, starts := space.listed(start, "start"), space.indices(goal, "goal"))
        return [leg._replace(start=own) for own in starts.tolist()]
    starts, goals = (
        space.listed(end, role) if isinstance(end, Each) else np.array([space.index(end, role)])
        for end, role in ((start, "start"), (goal, "goal"))
    )
    if isinstance(start, Each) and isinstance(goal, Each) and len(starts) != len(goals):
        raise InputError(f"Each start needs its own goal, but there are {len(starts):,} and {len(goals):,}.")
    return [
        Leg(space, *ends) for ends in zip(*(own.tolist() for own in np.broadcast_arrays(starts, goals)), strict=True)
    ]


class EachSampler:
    """Draw d is for trip d modulo their number. It is asked for whole rounds of them."""

    def __init__(
        self,
        legs: list[Leg],
        shortest: Callable[[int], Route],
        alone: Callable[[int], TripSampler],
        shared: "SharedTrips | None",
        temperature: float,
        max_stretch: float,
        seed: int,
    ) -> None:
        """`shortest` and `alone` give one trip's shortest route, and a sampler of its own."""
        self.max_stretch, self.block = max_stretch, len(legs)
        bands = shared.bands if shared is not None and temperature else []
        keys = np.random.SeedSequence([seed, len(legs)]).generate_state(len(bands), np.uint64)
        self._parts: list[tuple[Ints, CorridorSampler | TripSampler]] = []
        optima, is_left = np.empty(len(legs)) if shared is None else shared.optima.copy(), np.ones(len(legs), np.bool_)
        for (numbers, farthest), key in zip(bands, keys, strict=True):
            own = [legs[at] for at in numbers]
            request = Request(_spanning(own), farthest, temperature, max_stretch * farthest.cost, NO_HEURISTIC, key)
            self._parts.append((numbers, CorridorSampler(request, own)))
            is_left[numbers] = False
        samplers = {number: alone(number) for number in np.flatnonzero(is_left).tolist()}
        for number, sampler in samplers.items():
            self._parts.append((np.array([number]), sampler))
            optima[number] = sampler.shortest.cost
        self.shortest = samplers[0].shortest if 0 in samplers else shortest(0)
        self.is_certain = not bands and all(sampler.is_certain for sampler in samplers.values())
        self.most_threads = min(part.most_threads for _, part in self._parts)
        starts, goals = np.array([(leg.start, leg.goal) for leg in legs]).T
        self.trips = Trips(starts, goals, optima, shortest)

    @property
    def groups(self) -> tuple[Group, ...]:
        """Each part numbers its own draws, so a group of a part's is spread over more of the whole's."""
        return tuple(
            {
                Group(-(-size // len(numbers)) * self.block, correlation)
                for numbers, part in self._parts
                for size, correlation in part.groups
            }
        )

    def optima(self, draws: range) -> Floats:
        return self.trips.optima[np.arange(draws.start, draws.stop) % self.block]

    def draw(self, first: int, count: int) -> Paths:
        begin, end = first // self.block, -(-(first + count) // self.block)
        rounds, parts, numbers = np.arange(begin, end)[:, None] * self.block, [], []
        for own, sampler in self._parts:
            parts.append(sampler.draw(begin * len(own), (end - begin) * len(own)))
            numbers.append((rounds + own).ravel())
        return Paths.joined(parts).take(np.concatenate(numbers).argsort()[first - begin * self.block :][:count].copy())


class SharedTrips:
    """Trips with one end in common: their least costs, from one tree, and the bands that can share a corridor."""

    def __init__(self, legs: list[Leg]) -> None:
        network, to_one_goal = legs[0].space.network, all(leg.goal == legs[0].goal for leg in legs)
        arrays, roots = (network.backward, legs[0].goals) if to_one_goal else (network.forward, legs[0].starts)
        ends = [leg.starts if to_one_goal else leg.goals for leg in legs]
        firsts, limit = np.cumsum([0, *map(len, ends[:-1])]), -1.0
        self.optima = np.full(len(legs), math.inf)
        while (is_beyond := self.optima > limit).any():
            limit = max(2 * limit, _BAND * find_shortest(legs[int(is_beyond.argmax())]).cost)
            with tree_within(network, arrays, roots, NO_HEURISTIC, limit) as tree:
                self.optima = np.minimum.reduceat(tree.cost[np.concatenate(ends)], firsts)
        owned = [network.vertices_of(leg.start if to_one_goal else leg.goal) for leg in legs]
        arrivals, first_arrivals = np.concatenate(owned), np.cumsum([0, *map(len, owned[:-1])])
        self.bands: list[tuple[Ints, Route]] = []  # the numbers of its trips, and the longest of their shortest routes
        left = np.flatnonzero(self.optima > 0)
        while len(left):
            farthest = int(left[self.optima[left].argmax()])
            is_near = self.optima[left] * _BAND >= self.optima[farthest]
            if network.lists_arcs:  # a graph's noise puts tolls where one trip's routes would crowd
                reach, own = _NEARBY * self.optima[farthest], legs[farthest]
                root = np.array([own.start if to_one_goal else own.goal], np.uint32)
                with tree_within(network, network.forward, root, NO_HEURISTIC, reach) as tree:
                    is_near &= np.minimum.reduceat(tree.cost[arrivals], first_arrivals)[left] <= reach
            self.bands.append((left[is_near], find_shortest(legs[farthest])))
            left = left[~is_near]


def _spanning(legs: Sequence[Leg]) -> Leg:
    starts, goals = (
        np.unique(ends).astype(np.uint32) for ends in zip(*((leg.start, leg.goal) for leg in legs), strict=True)
    )
    return Leg.among(legs[0].space, starts, goals)
