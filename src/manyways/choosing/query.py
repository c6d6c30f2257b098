"""`Query`: the trip that `optimize` or `pareto` is asked about, and the way between copies of its map.

Copies with other prices number their steps differently, so routes pass between them as **moves**: edges, or the cells
that are entered.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manyways.core.arrays import Ids, Ints
from manyways.core.errors import NoRouteError
from manyways.core.paths import Paths
from manyways.results.route import Route, moves_of
from manyways.results.routes import Routes
from manyways.search.fastest import find_shortest
from manyways.search.trip import Leg, plan_trip, trip_by
from manyways.spaces.places import Place
from manyways.spaces.prices import Prices
from manyways.spaces.space import Space


@dataclass(frozen=True, eq=False)
class Query:
    shortest: Route
    stops: list[int]  # the start, the waypoints and the goal

    @classmethod
    def of(cls, space: Space, start: Place, goal: Place, through: Iterable[Place] | None) -> "Query":
        whole = Leg.between(space, start, goal)
        trip = plan_trip(whole, through, find_shortest)
        return cls(trip.route, [whole.start, *trip.waypoints, whole.goal])

    @property
    def space(self) -> Space:
        return self.shortest.space

    @property
    def start(self) -> int:
        return self.stops[0]

    @property
    def waypoints(self) -> tuple[int, ...]:
        return tuple(self.stops[1:-1])

    @cached_property
    def moves(self) -> Ids:
        return moves_of(self.shortest)

    def cheapest(self, prices: Prices) -> tuple[Ids, float] | None:
        """The moves of the route that is cheapest at these prices, and its price; `None` if they close every way."""
        whole = Leg(self.space.priced(prices), self.start, self.stops[-1])
        try:
            route = trip_by(whole, self.stops[1:-1], find_shortest).route
        except NoRouteError:
            return None
        return moves_of(route), route.cost

    def paths(self, offsets: Ints, moves: Ids) -> Paths:
        """Routes that are given as moves, in the user's space."""
        return self.space.network.followed(self.start, offsets, moves, self.waypoints)

    def path(self, moves: Ids) -> Paths:
        return self.space.network.path_of(self.start, moves, self.waypoints)

    def routes(self, paths: Paths, seed: int | None = None) -> Routes:
        return Routes(self.shortest, paths, "optimize", seed=seed)

    def routes_of(self, route: Route) -> Routes:
        return self.routes(Paths.single(route.steps, route.cost))

    def legs_in(self, space: Space, moves: Ids) -> list[tuple[Leg, Ids]]:
        """A route's legs in a copy of the map, with their moves. Each must end as it does now, for the next."""
        network, begin, vertex, legs = space.network, 0, self.start, []
        steps = network.path_of(vertex, moves, self.waypoints).steps
        nodes = network.nodes_along(steps, self.stops[-1])
        for stop in self.stops[1:-1]:
            end = begin + 1 + int(np.argmax(nodes[begin + 1 :] == stop))
            arrival = np.array([network.last_vertex(steps[:end], stop)], np.uint32)
            legs.append((Leg(space, vertex, stop, (None, arrival)), moves[begin:end]))
            vertex, begin = network.onward_from(arrival.item()), end
        return [*legs, (Leg(space, vertex, self.stops[-1]), moves[begin:])]
