"""`Walk`: the nodes and steps of many routes, as flat arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.lists import Lists
from manyways.core.paths import Paths
from manyways.geo.headings import angles_between, directions, roundness_of
from manyways.process.lazy import cached_property

if TYPE_CHECKING:
    from manyways.spaces.space import Space

Comparer: TypeAlias = Callable[[Ints], Floats]
"""From pairs of routes, sorted by the second: the share of each first that lies on the second."""


class Cue(NamedTuple):
    move: str  # "straight", "u-turn", "roundabout", "keep", "slight", "turn" or "sharp" and a side, or ""
    exit: int  # of a roundabout, from 1
    street: str  # that it leads onto, or ""
    is_same_street: bool
    highway: str  # of a way without a name that it leads onto, or ""
    mount: str  # "dismount", "remount" or ""


class Walk(ABC):
    """A route's **items** are what its attributes belong to: its edges, or on a grid its cells, the goal and
    those that knight's moves cross too.

    `items` has those of all routes end to end, and `item_routes` says whose each is. `step_routes` does so for steps.
    """

    most_compared: ClassVar[int]  # items: beyond it, a mean overlap is taken over a sample of the pairs

    def __init__(self, space: "Space", paths: Paths, goals: int | Array) -> None:
        """`goals` is the last node or cell of each route, or of all, for paths that do not know theirs."""
        self.space, self.paths, self._goals = space, paths, paths.goals_or(goals)

    @cached_property
    def nodes(self) -> Ids:
        """Every route's nodes or cells, from start to goal."""
        return np.insert(self.space.network.nodes_left(self.paths.steps), self.paths.offsets[1:], self._goals)

    @cached_property
    def node_offsets(self) -> Ints:
        return self.paths.offsets + np.arange(len(self.paths) + 1)

    @cached_property
    def step_routes(self) -> Ints:
        return np.arange(len(self.paths)).repeat(self.paths.lengths)

    @cached_property
    def step_tails(self) -> Ints:
        """For each step, where in `nodes` it begins. It ends at the next."""
        return np.arange(len(self.paths.steps)) + self.step_routes

    @cached_property
    def item_routes(self) -> Ints:
        return np.arange(len(self.paths)).repeat(np.diff(self.item_offsets))

    @property
    @abstractmethod
    def items(self) -> Ids: ...

    @property
    def pieces(self) -> Ids:
        """Like `items`, but each piece of an edge that is cut has a number of its own."""
        return self.items

    @property
    def uncrossed(self) -> Ints | slice:
        """The positions in `items` of all but those that a step merely crosses."""
        return slice(None)

    @property
    def shares(self) -> Floats | float:
        """How much of each item is travelled."""
        return 1.0

    @property
    def lengths(self) -> Floats:
        """Of each route: see `Route.length`."""
        return self.total(self.step_routes, self.step_lengths)

    @property
    def turn_times(self) -> Floats:
        """Of the turn onto each step."""
        return np.zeros(len(self.paths.steps))

    @property
    def durations(self) -> Floats | None:
        """Of each route: see `Route.duration`."""
        return self.paths.costs if self.space.unit == "seconds" else None

    @property
    @abstractmethod
    def item_offsets(self) -> Ints: ...

    @property
    @abstractmethod
    def step_costs(self) -> Floats: ...

    @abstractmethod
    def shared_among_items(self, by_step: Floats) -> Floats:
        """An edge has its step's amount; a cell has an equal share of that of each step that touches it."""

    @abstractmethod
    def step_costs_under(self, item_costs: Floats) -> Floats:
        """What each step would cost, for each column of costs by item."""

    @abstractmethod
    def lines(self) -> Lists:
        """The points of each route. A line needs two, so a route that never leaves its start has that twice."""

    def heights(self) -> Lists | None:
        """Like `lines`, if the space has heights."""
        return None

    @property
    def step_slopes(self) -> Floats | None:
        """See `Route.step_slopes`."""
        return None

    def cues(self) -> tuple[Ints, Lists] | None:
        """On streets: which of all the points of `lines` have a `Cue`, and those by route."""
        return None

    @abstractmethod
    def comparer(self, others: Sequence[Self], weights: Floats, radius: float | None) -> Comparer:
        """For its routes and then those of the others, which lie on the same map. `weights` is by item."""

    @abstractmethod
    def checked_radius(self, radius: float | None) -> float | None:
        """See `overlap`."""

    @property
    @abstractmethod
    def step_lengths(self) -> Floats: ...

    @property
    @abstractmethod
    def repeated(self) -> Floats:
        """For each route, the share of its length on which it goes where it has been already, in either direction."""

    @property
    def roundness(self) -> Floats:
        """Of each route, closed if need be: 4π × area ÷ length², which is 1 for a circle."""
        lines = self.lines()
        xy, firsts = lines.values[lines.which], lines.offsets[:-1]
        points = directions(xy[firsts].repeat(np.diff(lines.offsets), axis=0), xy, self.space.crs)
        following = np.roll(points, -1)  # after a route's last comes a first, which is 0 as its own is
        swept, around = (
            np.add.reduceat(own, firsts) for own in ((points.conj() * following).imag, abs(following - points))
        )
        return roundness_of(swept, around)

    def figures(self) -> dict[str, float | None]:
        """What a summary says of routes on this kind of space alone."""
        return {}

    @cached_property
    def turns(self) -> tuple[Ints, Floats]:
        """The steps at whose beginning a route may turn, and by how many degrees to the left it does."""
        tails, heads = self.nodes[self.step_tails], self.nodes[self.step_tails + 1]
        leaving, arriving = self.space.step_directions(self.paths.steps, heads)
        moving = np.flatnonzero(leaving != 0)  # a step without length is part of its junction
        before, after = moving[:-1], moving[1:]
        counts = (self.step_routes[before] == self.step_routes[after]) & self._is_a_choice(tails, heads, before, after)
        return after[counts], angles_between(arriving[before[counts]], leaving[after[counts]])

    def _is_a_choice(self, tails: Ids, heads: Ids, before: Ints, after: Ints) -> Any:
        return True

    def total(self, routes: Ints, values: Array) -> Floats:
        """For each route, the sum of its values. `routes` says whose each value is."""
        return np.bincount(routes, values, len(self.paths)).astype(np.float64)

    def greatest(self, routes: Ints, values: Array) -> Floats:
        """Like `total`. 0 for a route that has no values."""
        return self.reduced(np.maximum, routes, values)

    def reduced(self, operation: np.ufunc, routes: Ints, values: Array) -> Floats:
        results = np.zeros(len(self.paths))
        firsts = np.flatnonzero(np.diff(routes, prepend=-1))
        results[routes[firsts]] = operation.reduceat(values, firsts)
        return results
