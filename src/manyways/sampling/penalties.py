"""The penalty method: search again, with the ground near the routes that are already chosen made more expensive."""

from collections.abc import Callable

import numpy as np

from manyways.core.arrays import Array, Flags, Floats
from manyways.core.paths import Paths
from manyways.process.lazy import cached_property
from manyways.results.route import stretch_of
from manyways.results.separation import Separation, Track
from manyways.sampling.corridor.corridor import Corridor
from manyways.search.fastest import find_shortest

_FIRST_WEIGHT, _GROWTH = 0.3, 3.0  # a weight is a share of the shortest route's cost for a unit of length
_SEARCHES_PER_ROUTE = 7
_CUBES = 24  # to a separation: the places in one cube are near a route together


class Penalties:
    """Each chosen route has a weight of its own, like a Lagrange multiplier, which rises while the next is too near.

    Attributes:
        tried: Every route that a search has found, with its true cost.
    """

    def __init__(self, corridor: Corridor, separation: Separation, max_stretch: float, max_overlap: float) -> None:
        self._corridor, self._leg, self._space = corridor, corridor.leg, corridor.leg.space
        self._separation, self._max_stretch, self._max_overlap = separation, max_stretch, max_overlap
        self._side = separation.distance / _CUBES
        self.tried: list[Paths] = []

    def extended(self, found: Paths, k: int, accepts: Callable[[Paths], bool]) -> Paths:
        """These routes, and up to `k` in all."""
        tracks, near = self._tracks(found), list[Flags]()
        while len(found) < k:
            near += [track.is_near(self._cubes[0], self._side) for track in tracks[len(near) :]]
            if (route := self._next(tracks, np.array(near), accepts)) is None:
                break
            found, tracks = Paths.joined([found, route]), tracks + self._tracks(route)
        return found

    def _next(self, tracks: list[Track], near: Flags, accepts: Callable[[Paths], bool]) -> Paths | None:
        weights, too_low, too_high = np.full(len(tracks), _FIRST_WEIGHT), None, None
        for _ in range(_SEARCHES_PER_ROUTE):
            self.tried.append(route := self._cheapest(weights @ near, weights.sum()))
            (track,) = self._tracks(route)
            is_too_near = np.array([track.overlap(other) for other in tracks]) > self._max_overlap
            is_fit = stretch_of(route.costs, self._corridor.shortest.cost)[0] <= self._max_stretch and accepts(route)
            if is_fit != is_too_near.any():  # if it fails both ways, neither more weight nor less will do
                return route if is_fit else None
            too_low, too_high = (weights, too_high) if is_fit else (too_low, weights)
            if too_low is None or too_high is None:
                weights = weights * _GROWTH**is_too_near if is_fit else weights / _GROWTH
            else:
                weights = np.sqrt(too_low * too_high)
        return None

    def _cheapest(self, by_cube: Floats, outside: float) -> Paths:
        space, network, ends = self._space, self._space.network, self._space.item_ends()
        by_place = np.append(by_cube, outside)[self._cubes[1]]
        extra = sum(by_place[end] for end in ends) * self._item_prices
        repriced = space.repriced(space.costs + extra.reshape(space.costs.shape))
        with repriced.network:
            route = find_shortest(self._leg._replace(space=repriced))
        moves = network.moves_of(route.path, route.goal_index)
        return network.path_of(network.vertices_left(route.steps[:1]).item(), moves)

    def _tracks(self, paths: Paths) -> list[Track]:
        return self._separation.tracks(self._space.walk(paths, self._leg.goal))

    @cached_property
    def _item_prices(self) -> Floats:
        """What a weight of 1, at one of its ends, adds to each edge or cell."""
        space, shortest = self._space, self._corridor.shortest
        lengths, items = space.ruler.item_lengths, shortest.walk().items
        rate = (space.costs.take(items).sum() or shortest.cost or 1.0) / (lengths[items].sum() or 1.0)
        return np.asarray(lengths * (rate / len(space.item_ends())))

    @cached_property
    def _cubes(self) -> tuple[Floats, Array]:
        """A point in each cube that holds places of the corridor; and each place's cube, or -1."""
        space, cube_of = self._space, np.full(np.prod(self._space.shape), -1, np.int32)
        places = space.network.nodes_of(self._corridor.vias(self._max_stretch)[0])
        places = places[places < len(cube_of)]  # and no spots
        points = self._separation.placed(space.xy_at(places))
        if not len(points):
            return points, cube_of
        low, high = points.min(axis=0), points.max(axis=0)
        side = max(self._side, (high - low).max() / 2**20)
        keys = ((points - low) / side).astype(np.int64) @ (1 << 42, 1 << 21, 1)
        _, firsts, cube_of[places] = np.unique(keys, return_index=True, return_inverse=True)
        return points[firsts], cube_of
