"""`Query`: the trip that `optimize` or `pareto` is asked about, and the way between copies of its map.

Copies with other prices number their steps differently, so routes pass between them as **moves**: edges, or the cells
that are entered. From several starts, the first move says which: see `Leg.lead`.
"""

from dataclasses import dataclass

import numpy as np

from manyways.core.arrays import Ids, Ints
from manyways.core.errors import NoRouteError
from manyways.core.paths import Paths
from manyways.process.lazy import cached_property
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.search.fastest import find_shortest
from manyways.search.snapping import Snapped
from manyways.search.trip import Leg, plan_trip, trip_by
from manyways.spaces.prices import Prices
from manyways.spaces.space import Space


@dataclass(frozen=True, eq=False)
class Query:
    shortest: Route
    whole: Leg
    waypoints: tuple[int, ...]
    stops: Snapped

    @classmethod
    def of(cls, stops: Snapped) -> "Query":
        start, *waypoints, goal = stops.places
        trip = plan_trip(Leg.between(stops.space, start, goal), waypoints or None, find_shortest)
        whole = trip.legs[-1]._replace(start=trip.legs[0].start)
        return cls(stops.noted(trip.route), whole, tuple(trip.waypoints), stops)

    @property
    def space(self) -> Space:
        return self.shortest.space

    @cached_property
    def exits(self) -> Ids:
        """The starts that a route can use."""
        return self.whole.exits() if len(self.shortest.steps) else self.shortest.indices.copy()

    @cached_property
    def moves(self) -> Ids:
        return self.moves_of(self.shortest)

    def moves_of(self, route: Route) -> Ids:
        """It may lie in any copy of the map."""
        return self.whole._replace(space=route.space).moves_of(route.path)[1]

    def cheapest(self, prices: Prices) -> tuple[Ids, float] | None:
        """The moves of the route that is cheapest at these prices, and its price; `None` if they close every way."""
        whole = self.whole.in_copy(self.space.priced(prices))
        try:
            route = trip_by(whole, list(self.waypoints), find_shortest).route
        except NoRouteError:
            return None
        return self.moves_of(route), route.cost

    def paths(self, offsets: Ints, moves: Ids) -> Paths:
        """Routes that are given as moves, in the user's space."""
        return self.whole.followed(offsets, moves, self.waypoints)

    def path(self, moves: Ids) -> Paths:
        return self.whole.path_of(moves, self.waypoints)

    def routes(self, paths: Paths, seed: int | None = None) -> Routes:
        return self.stops.with_own_distances(Routes(self.shortest, paths, "optimize", seed=seed))

    def routes_of(self, route: Route) -> Routes:
        return self.routes(route.path)

    def legs_in(self, space: Space, moves: Ids) -> list[tuple[Leg, Ids]]:
        """A route's legs in a copy of the map, with their moves. Each must end as it does now, for the next."""
        whole = self.whole.in_copy(space)
        network, begin, vertex, legs, path = space.network, 0, whole.start, [], whole.path_of(moves, self.waypoints)
        steps, nodes, taken = path.steps, space.walk(path, whole.goal).nodes, 0
        for stop in self.waypoints:
            end = begin + 1 + int(np.argmax(nodes[begin + 1 :] == stop))
            arrival = np.array([network.last_vertex(steps[:end], stop)], np.uint32)
            legs.append((Leg(space, vertex, stop, (whole.any_of[0], arrival)), moves[taken : end + whole.lead]))
            vertex, begin, taken = network.onward_from(arrival.item()), end, end + whole.lead
        return [*legs, (whole._replace(start=vertex), moves[taken:])]
