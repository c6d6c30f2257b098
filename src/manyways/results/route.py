"""`Route`: one way from a start to a goal."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints, frozen
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.core.tolerances import TIE
from manyways.process.lazy import cached_property
from manyways.results.output import GeoInterface
from manyways.results.smoothed import SmoothedRoute
from manyways.results.trace.recorder import MAX_STEPS, Replay
from manyways.results.trace.trace import Trace
from manyways.spaces.places import Placed
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

Areas = tuple[Placed | None, Placed | None]

OF_LOOPS = "length_error", "repeated", "roundness"


class Route(GeoInterface):
    """One route. Two are equal, and hash alike, when their nodes and edges are.

    Attributes:
        space: The grid or graph that it lies in.
        cost: The sum of its steps, in the space's own costs.
        expanded: How many nodes its search took from the open set, the goal included; `None` if it had no
            search of its own.
        log_probability: The logarithm of `probability`, which does not underflow on long routes.
        draw: From `sample`, the number of its draw, counting those that were discarded.
        trip: From `sample` with `Each`, which of the places it is for.
        score: What it scored, if it comes from `best`, `scored` or `optimize`.
        second_score: From `pareto`, its value of the second score; `score` has the first.
        length_error, repeated, roundness: From `loops`: its length over that asked for, less 1; the share of its length
            on which it goes where it has been; and 4π × area ÷ length².
        snap_distances: How far the start, any waypoints and the goal are from the points that were given.
        waypoints: The nodes, spots or cells that it was asked to call at, in order.
        replays: After `trace=True`, what runs each leg's search again. Internal.
    """

    log_probability: float | None = None
    replays: tuple[Replay, ...] = ()
    _nodes: Any = None
    _edges: Ints | None = None
    _optimum: float | None = None
    draw: int | None = None
    trip: int | None = None
    score: float | None = None
    second_score: float | None = None
    length_error: float | None = None
    repeated: float | None = None
    roundness: float | None = None
    _snap_distances: tuple[float, ...] | None = None
    _waypoints: tuple[Any, ...] | None = None
    _areas: Areas | None = None

    def __init__(
        self,
        space: Space,
        steps: Ids,
        goal: int,
        cost: float,
        shortest: "Route | Callable[[], Route] | None" = None,
        expanded: int | None = None,
        visited: Ids | None = None,
    ) -> None:
        self.space = space
        self.steps = steps
        self.cost = cost
        self.expanded = expanded
        self.goal_index = goal
        self._shortest = shortest  # None if this is it
        self._visited = visited

    @classmethod
    def joined(cls, legs: Sequence["Route"]) -> "Route":
        """Searches' routes, end to end."""
        if len(legs) == 1:
            return legs[0]
        cost = float(np.cumsum([leg.cost for leg in legs])[-1])
        traces = [leg._visited for leg in legs if leg._visited is not None]
        whole = cls(
            legs[0].space,
            np.concatenate([leg.steps for leg in legs]),
            legs[-1].goal_index,
            cost,
            expanded=sum(leg.expanded or 0 for leg in legs),
            visited=np.concatenate(traces) if traces else None,
        )
        whole.replays = tuple(replay for leg in legs for replay in leg.replays)
        return whole

    @cached_property
    def indices(self) -> Ids:
        """The position of each node in `graph.nodes`, or of each cell in the flattened grid."""
        return frozen(self.space.network.nodes_along(self.steps, self.goal_index))

    @property
    def nodes(self) -> Any:
        """From start to goal: a list of labels, or an `(L, 2)` array of cells."""
        if self._nodes is None:
            self._nodes = self.space.places_along(self.steps, self.goal_index)
        return self._nodes

    @property
    def edges(self) -> Ints | None:
        """The id of each edge taken; `None` on a grid."""
        if self._edges is None:
            self._edges = self.space.network.edges_of(self.steps)
        return self._edges

    @cached_property
    def _items(self) -> Ids:
        return self.space.network.items_along(self.steps, self.goal_index)

    @property
    def cells(self) -> Any:
        """On a grid, `nodes` and between them the cells that knight's moves cross: those of `route[name]`."""
        return self.space.cells_of(self._items)

    @property
    def ends(self) -> tuple[Any, Any]:
        """The first and last node or cell."""
        return self.space.place_at(self.indices[0]), self.space.place_at(self.indices[-1])

    @property
    def xy(self) -> Floats:
        """The coordinates of the nodes or cells, as an `(L, 2)` array."""
        return self.space.xy_at(self.indices)

    @property
    def line(self) -> Floats:
        """Like `xy`, with the bends of the edges between the nodes."""
        return self.space.line_along(self.steps, self.indices)

    @property
    def heights(self) -> Floats | None:
        """In metres, at each point of `line`, if the map was read with `elevation=` or made from heights."""
        heights = self.walk().heights()
        return None if heights is None else heights.flat()[: None if len(self.steps) else 1]

    @property
    def step_costs(self) -> Floats:
        return self.walk().step_costs

    @property
    def step_slopes(self) -> Floats | None:
        """On a grid with heights, each step's rise over run, which is positive uphill; else `None`."""
        return self.walk().step_slopes

    @property
    def length(self) -> float:
        """On the ground, whatever the costs. A graph that has no attribute `length` and is no street map gives the sum
        of its edges' costs.
        """
        return float(self.walk().lengths[0])

    @property
    def duration(self) -> float | None:
        """In seconds, turns included, if the space knows of time."""
        return None if (durations := self.walk().durations) is None else float(durations[0])

    @property
    def shares(self) -> Floats:
        """How much of each edge is travelled: less than 1 only next to a spot."""
        return np.full(len(self._items), self.walk().shares)

    @property
    def snap_distances(self) -> tuple[float, ...]:
        return self.given_snap_distances or (0.0,) * (2 + len(self.waypoints))

    @snap_distances.setter
    def snap_distances(self, distances: tuple[float, ...] | None) -> None:
        self._snap_distances = distances

    @property
    def given_snap_distances(self) -> tuple[float, ...] | None:
        """`None` if no point was given. Internal."""
        return self._snap_distances or (self._shortest._snap_distances if isinstance(self._shortest, Route) else None)

    @property
    def waypoints(self) -> tuple[Any, ...]:
        if self._waypoints is None and isinstance(self._shortest, Route):
            return self._shortest.waypoints
        return self._waypoints or ()

    @waypoints.setter
    def waypoints(self, places: tuple[Any, ...]) -> None:
        self._waypoints = places

    @property
    def areas(self) -> Areas:
        """For the start and for the goal, the `AnyOf` that it was asked for, or `None`. Internal."""
        if self._areas is None and isinstance(self._shortest, Route):
            return self._shortest.areas
        return self._areas or (None, None)

    @areas.setter
    def areas(self, areas: Areas) -> None:
        self._areas = areas

    @property
    def path(self) -> Paths:
        """Internal."""
        return Paths.single(self.steps, self.cost, self.goal_index)

    def walk(self) -> Walk:
        return self.space.walk(Paths.single(self.steps, self.cost), self.goal_index)

    @property
    def shortest(self) -> "Route":
        """What `stretch` is measured against. After BFS or the user's own heuristic, the first look takes a search."""
        if callable(self._shortest):
            found = self._shortest()
            found.waypoints, found.areas = self.waypoints, self.areas
            if found.ends == self.ends:  # with `AnyOf` they may differ
                found.snap_distances = self.given_snap_distances
            self._shortest = found
        return self._shortest or self

    @property
    def stretch(self) -> float:
        """Cost over the least cost."""
        return float(stretch_of(np.array(self.cost), self.shortest.cost if self._optimum is None else self._optimum))

    def measure_later(self, shortest: "Callable[[], Route]", optimum: float) -> None:
        """For a new route, whose shortest is yet to be found, though its cost is known."""
        self._shortest, self._optimum = shortest, optimum

    def measured_against(self, shortest: "Callable[[], Route] | None") -> "Route":
        """A copy that knows how to find the route which its stretch is against; `None` if that is itself."""
        copy = Route(self.space, self.steps, self.goal_index, self.cost, shortest, self.expanded, self._visited)
        copy.replays = self.replays
        return copy

    @property
    def probability(self) -> float | None:
        """From the logit sampler, the exact chance that a draw is this route; else `None`."""
        return None if self.log_probability is None else math.exp(self.log_probability)

    @property
    def visited(self) -> Any:
        """After `trace=True`, the nodes or cells expanded, in order; else `None`."""
        return None if self.visited_indices is None else self.space.places_at(self.visited_indices)

    @property
    def visited_indices(self) -> Ids | None:
        """`visited`, as positions. `shortest` keeps them at any size, and a draw has those of its trace."""
        return self.trace.indices if self._visited is None and self.can_replay and self.trace else self._visited

    @cached_property
    def trace(self) -> Trace | None:
        """After `trace=True`, each step of its search; else `None`. The first look runs that search again, slowly.

        Raises:
            InputError: The search took over 20,000 expansions.
        """
        return Trace(self) if self.replays else None

    @property
    def can_replay(self) -> bool:
        """Whether it was traced, and is within the limit on steps. Internal."""
        return bool(self.replays) and (self.expanded or 0) <= MAX_STEPS

    def __getitem__(self, name: str) -> Array:
        """An attribute's value on each edge, or in each cell, along the route.

        Of a length, a time or a climb, an edge that is travelled in part has only that part.
        """
        if not isinstance(name, str):
            raise InputError(f"route[...] takes an attribute's name, not {name!r}. For places, use route.nodes.")
        space, values = self.space, self.space.attr(name).take(self._items)
        return values * self.shares if space.whole is not space and space.is_amount(name) else values

    __iter__ = None  # or Python would iterate by route[0], route[1], ...

    def __eq__(self, other: object) -> bool:
        return self._identity == other._identity if isinstance(other, Route) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        start, goal = self.ends
        return f"<Route from {start!r} to {goal!r}: {len(self.steps):,} steps, cost {self.cost:.6g}>"

    def smoothed(self, *, max_offset: float | None = None) -> SmoothedRoute:
        """On a grid, straight legs at any angle: a `(W, 2)` array of some of its cells, which can be drawn and saved.

        It keeps the ends, the waypoints and the route's side of every obstacle. A leg touches no blocked cell and none
        that is more expensive than the section it replaces, and costs no more than that section.

        Args:
            max_offset: How far it may be from the route, and the route from it, on the ground. By default a cell for
                every 100 steps, from 2 to 20 cells. With `math.inf`, it crosses open ground in one leg.
        """
        return SmoothedRoute.of(self.space.smoother(max_offset)(self.indices, self.waypoints), self)

    @cached_property
    def _identity(self) -> Hashable:
        return self.space.route_key(self.steps, self._items, self.indices)


def areas_among(start: object, goal: object) -> Areas:
    return start if isinstance(start, Placed) else None, goal if isinstance(goal, Placed) else None


def stretch_of(costs: Floats, optimum: float | Floats) -> Floats:
    """Cost over the least cost. If that is 0: 1 for a free route, else `inf`."""
    with np.errstate(all="ignore"):
        ratios = costs / optimum
    return np.where(ratios >= 1 + TIE, ratios, 1.0)


def moves_of(route: Route) -> Ids:
    """Its edges, or the cells that it enters, which any copy of the map can follow."""
    return route.space.network.moves_of(Paths.single(route.steps, route.cost), route.goal_index)
