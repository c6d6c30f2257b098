"""`Routes`: many ways between the same two places or areas, or from `Each`, for several trips."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, overload

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Floats, Ids, Ints, frozen
from manyways.core.errors import InputError, NoRouteError
from manyways.core.path_kernels import count_users
from manyways.core.paths import Paths
from manyways.process.lazy import cached_property
from manyways.results.dominance import undominated
from manyways.results.evaluation import ScoreFunction, check_score, evaluate, position_of_best
from manyways.results.heat_kernels import largest_standard_error
from manyways.results.output import GeoInterface
from manyways.results.overlap import Overlaps
from manyways.results.route import Route, stretch_of
from manyways.results.smoothed import SmoothedRoute, SmoothedRoutes
from manyways.results.trace.recorder import Recorder
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

MAX_ROUTES = 10_000_000

_FEWEST_GROUPS = 4  # for an estimate of their spread
_STEPS_TO_COMPARE, _FEWEST_TO_COMPARE = 1 << 21, 24  # in a summary; the second is of routes


class Use(NamedTuple):
    """The exact chance that one leg of a route takes each of some steps, and ends at each of some nodes."""

    steps: Ids
    heads: Ids  # nodes
    chances: Floats
    goals: Ids
    goal_chances: Floats


class Group(NamedTuple):
    """So many draws in a row are correlated: by about this much, should there be too few groups to tell."""

    size: int
    correlation: float


class Trips(NamedTuple):
    """The ends and least costs of the trips of an `Each`. `shortest` finds one's shortest route, by its number."""

    starts: Ints
    goals: Ints
    optima: Floats
    shortest: Callable[..., Route]
    snap_distances: Floats | None = None  # a row for each


@dataclass(frozen=True, eq=False, repr=False)
class Routes(GeoInterface, Sequence[Route]):
    """A sequence of `Route`, stored as flat arrays. A slice, mask or list of positions gives `Routes`.

    Attributes:
        shortest: The shortest route between the same ends, whether or not it is among these. With `Each`, that
            of the first trip; each route knows its own.
        method, temperature, seed: How they were drawn. The same three draw the same routes again.
        shortfall: Why fewer came back than were asked for, or what was reachable; else `None`.
        proven: Whether they are the whole exact front, from `mw.pareto`.
        score_names: Of a front, what pictures and JSON call its two scores.
    """

    shortest: Route
    paths: Paths
    method: str
    temperature: float | None = None
    seed: int | None = None
    shortfall: str | None = None
    law: tuple[Use, ...] = ()
    proven: bool = False
    score_names: tuple[str, ...] = ()
    groups: tuple[Group, ...] = ()
    trips: Trips | None = None
    given: Mapping[Any, Route] | None = None  # by `Paths.key_of`, if each has its own waypoints and snap distances
    replays: tuple[Callable[[int, Recorder], object], ...] = ()  # if traced, for each leg: they take a draw's number

    @classmethod
    def alone(cls, route: Route, method: str) -> "Routes":
        known = {name: value for name in ("expanded", "log_probability") if (value := getattr(route, name)) is not None}
        return cls(route.shortest, Paths.single(route.steps, route.cost, route.goal_index, **known), method)

    @property
    def space(self) -> Space:
        return self.shortest.space

    @cached_property
    def goal_index(self) -> int | Ids:
        """Of all, or if they differ, of each."""
        goals = self.paths.goals
        if goals is None or not len(goals):
            return self.shortest.goal_index
        return goals.item(0) if np.all(goals == goals[0]) else goals

    @property
    def end_indices(self) -> tuple[Ints, Ints]:
        """The positions of the distinct starts, and those of the goals. Of an `AnyOf`, those that routes use."""
        ends: list[Array] = list(self.shortest.indices[[0, -1], None] if self.trips is None else self.trips[:2])
        if any(areas := self.shortest.areas):
            walk = self.walk()
            for side, at in enumerate((walk.node_offsets[:-1], walk.node_offsets[1:] - 1)):
                if areas[side]:
                    ends[side] = walk.nodes[at] if len(self) else self.shortest.indices[[-side]]
        return np.unique(ends[0]), np.unique(ends[1])

    @property
    def costs(self) -> Floats:
        return frozen(self.paths.costs.view())

    @property
    def lengths(self) -> Floats:
        """Each route's `length`."""
        return self.walk().lengths

    @property
    def shortest_cost(self) -> float:
        """With `Each`, the mean over the routes."""
        return float(np.sum(self._optima / np.size(self._optima))) if len(self) else self.shortest.cost

    @property
    def _optima(self) -> float | Floats:
        return self.shortest.cost if self.trips is None else self.trips.optima[self.paths.extras["trip"]]

    @property
    def stretch(self) -> Floats:
        """Each cost over the least cost."""
        return stretch_of(self.paths.costs, self._optima)

    @property
    def is_front(self) -> bool:
        """Whether they come from `mw.pareto`, and so have two scores each."""
        return "second_score" in self.paths.extras and len(self) > 0

    @property
    def front_verdict(self) -> str:
        count = f"{len(self):,} route{'s' * (len(self) != 1)}"
        return f"the whole exact front: {count}" if self.proven else f"front found: {count}, not proven whole"

    def __len__(self) -> int:
        return len(self.paths)

    @overload
    def __getitem__(self, which: int) -> Route: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | Array) -> "Routes": ...
    def __getitem__(self, which: Any) -> "Route | Routes":
        if isinstance(which, int | np.integer):
            if not -len(self) <= which < len(self):
                raise IndexError(f"There is no route {which} among {len(self):,}.")
            return next(self._routes_at(np.array([int(which) % len(self)])))
        if isinstance(which, str | float):
            raise InputError(f"Routes takes a position, a slice or a mask, not {which!r}. See .costs and .to_frame().")
        return replace(self, paths=self.paths.take(np.ascontiguousarray(np.arange(len(self))[which])), proven=False)

    def __iter__(self) -> Iterator[Route]:
        return self._routes_at(np.arange(len(self)))

    def __repr__(self) -> str:
        start, goal = self.ends_as_text(repr)
        stretch = f", mean stretch {self.stretch.mean():.3f}" if len(self) else ""
        distinct = len(self.firsts())
        return f"<Routes from {start} to {goal}: {len(self):,}, {distinct:,} distinct{stretch}>"

    def ends_as_text(self, show: Callable[[Any], str]) -> list[str]:
        """The start and the goal, or how many there are."""
        return [
            show(self.space.place_at(ends.item())) if len(ends) == 1 else f"{len(ends):,} places"
            for ends in self.end_indices
        ]

    def heat(self) -> Floats:
        """The share of the routes, from 0 to 1, that use each edge id or cell.

        A route that travels a part of an edge counts for that part.
        """
        return self.space.by_item(self.heat_by_piece()).reshape(self.space.costs.shape)

    def heat_by_piece(self) -> Floats:
        """Flat, and with the pieces of any edges that are cut at spots. Internal."""
        heat = np.zeros(self.space.piece_count)
        count_users(*self._used(), np.zeros(len(heat), np.uint32), heat)
        heat /= max(len(self), 1)
        if isinstance(self.goal_index, int):  # no step leaves a goal cell
            heat[self.space.network.items_along(self.paths.steps[:0], self.goal_index)] = float(len(self) > 0)
        return heat

    def sparse_heat(self) -> tuple[Ids, Floats]:
        """The pieces in use and their heat, in a time that does not grow with the map. Internal."""
        walk = self.walk()
        used, which = np.unique(walk.pieces, return_inverse=True)
        heat = np.zeros(len(used))
        count_users(walk.item_offsets, which.astype(np.uint32), np.zeros(len(used), np.uint32), heat)
        return used, heat / max(len(self), 1)

    def expected_heat(self) -> Floats:
        """From the logit sampler, the exact heat of endless draws, before any are discarded.

        With 16 moves it is an upper bound: a route that crosses a cell twice counts twice.
        """
        if self.trips is not None:
            raise InputError("The expected heat is known for one trip, not for Each. Use .heat().")
        if not self.law:
            raise InputError(f"Only method='logit' knows its expected heat, not {self.method!r}. Use .heat().")
        heat, network = np.zeros(self.space.piece_count), self.space.network
        for leg in self.law:  # legs are drawn independently
            knights, crossed = network.crossings(network.nodes_left(leg.steps), leg.heads)
            pieces = np.r_[network.pieces_of(leg.steps), crossed.ravel()]
            chances = np.bincount(pieces, np.r_[leg.chances, leg.chances[knights].repeat(2)], len(heat)).astype(
                np.float64
            )
            arrivals = self.space.walk(Paths.of([leg.steps[:0]] * len(leg.goals), [0.0] * len(leg.goals)), leg.goals)
            chances += np.bincount(arrivals.pieces, leg.goal_chances[arrivals.item_routes], len(heat))
            heat += (1 - heat) * chances.clip(max=1)
        return self.space.by_item(heat).reshape(self.space.costs.shape)

    def firsts(self) -> Ints:
        """The position of each distinct route's first occurrence."""
        return np.flatnonzero(self.paths.first_equals() == np.arange(len(self)))

    def unique(self) -> "Routes":
        """The first occurrence of each distinct route, in order."""
        return self[self.firsts()]

    def with_shortest_first(self) -> "Routes":
        """The shortest route, and then the other distinct ones, without what their sampler knew of them."""
        if self.trips is not None:
            raise InputError(
                "These routes are for several trips, so there is no one shortest route to set beside them."
            )
        return replace(self, paths=Paths.joined([self.shortest.path, self.paths])).unique()

    def diverse(self, k: int, *, radius: float | None = None) -> "Routes":
        """The cheapest route, and then, one at a time, whichever overlaps least with the nearest of those chosen.

        `radius` is as for `overlap`.
        """
        k, distinct = checks.whole_number("k", k, least=1), self.unique()
        overlaps, everyone = Overlaps(distinct.walk(), radius=radius), np.arange(len(distinct))
        nearest = np.zeros(len(distinct))
        chosen: list[int] = []
        while len(chosen) < min(k, len(distinct)):
            chosen.append(int(np.lexsort((distinct.costs, nearest))[0]))
            nearest = np.maximum(nearest, overlaps.between(everyone, np.array(chosen[-1])))
            nearest[chosen[-1]] = np.inf
        lacking = f"Found {len(chosen):,} of the {k:,} routes asked for: the set holds no other distinct ones."
        return replace(distinct[np.array(chosen, np.int64)], shortfall=lacking if len(chosen) < k else None)

    def scores(self, score: ScoreFunction) -> Floats:
        """Each route's score. `score` is asked once about each distinct route, and may not return NaN."""
        check_score(score)
        originals = self.paths.first_equals()
        firsts = np.flatnonzero(originals == np.arange(len(self)))
        values = np.empty(len(self))
        values[firsts] = list(evaluate(score, self if len(firsts) == len(self) else self[firsts]))
        return values[originals]

    def scored(self, score: ScoreFunction) -> "Routes":
        """The same routes, each with its `.score`, which files and tables then hold."""
        extras = self.paths.extras | {"score": self.scores(score)}
        extras.pop("second_score", None)  # with another first score they are no front
        return replace(self, paths=replace(self.paths, extras=extras), proven=False)

    def best(self, score: ScoreFunction) -> Route:
        """The route with the lowest score; the first, among equals. A score of `inf` rejects a route."""
        scored = self.scored(score)
        if not len(self):
            raise NoRouteError(f"There are no routes to choose from. {self.shortfall or ''}".rstrip())
        return scored[position_of_best(scored.paths.extras["score"])]

    def pareto(self, *scores: ScoreFunction) -> "Routes":
        """The routes that no other beats on one score without losing on another, from the best by the first.

        Of routes that score the same on all, the first stands for them. Rejected routes are left out.
        """
        if not scores:
            raise InputError("pareto needs the scores to weigh, as in routes.pareto(mw.scores.cost, mw.scores.turns).")
        return self[undominated(np.column_stack([self.scores(score) for score in scores]))]

    def summary(self, *, radius: float | None = None) -> dict[str, Any]:
        """A few figures that tell how good the set is; `None` where there are too few routes.

        `mean_overlap` is over all pairs, repeats included, or in a large set over a sample of them. On a grid,
        `spread` is the mean distance of the routes from their mean route. `heat_error` is the largest standard
        error of any share in the heat of a sample. `radius` is as for `overlap`.
        """
        affordable = max(_STEPS_TO_COMPARE * len(self) // (len(self.paths.steps) + 1), _FEWEST_TO_COMPARE)
        compared = (
            self if len(self) <= affordable else self[np.random.default_rng(0).permutation(len(self))[:affordable]]
        )
        stretch, walk = self.stretch, compared.walk()
        return {
            "routes": len(self),
            "distinct": len(self.firsts()),
            "shortest_cost": self.shortest_cost,
            "mean_stretch": float(stretch.mean()) if len(self) else None,
            "worst_stretch": float(stretch.max()) if len(self) else None,
            "mean_overlap": Overlaps(walk, radius=radius).mean(),
            "heat_error": self._heat_error(),
            **walk.figures(),
            **self._loop_figures(),
        }

    def _loop_figures(self) -> dict[str, float]:
        known = self.paths.extras
        if "length_error" not in known or not len(self):
            return {}
        figures = {"worst_length_error": np.abs(known["length_error"]).max(), "worst_repeated": known["repeated"].max()}
        figures |= {"mean_repeated": known["repeated"].mean()}
        figures |= {"median_roundness": np.median(known["roundness"])} if "roundness" in known else {}
        return {name: float(figure) for name, figure in figures.items()}

    def smoothed(self, *, max_offset: float | None = None) -> SmoothedRoutes:
        """`Route.smoothed` of each, to be drawn or saved together."""
        corners_of = self.space.smoother(max_offset)
        each = (SmoothedRoute.of(corners_of(route.indices, route.waypoints), route) for route in self)
        return SmoothedRoutes(self.space, tuple(each))

    def to_frame(self) -> Any:
        """A pandas table with a row for each route."""
        from manyways.writers.layer import to_frame

        return to_frame(self)

    def walk(self) -> Walk:
        """Every route's nodes and steps as flat arrays, for batched scores."""
        return self.space.walk(self.paths, self.goal_index)

    def _used(self) -> tuple[Ints, Ids]:
        """Offsets and pieces, perhaps but for a goal cell that all share."""
        if isinstance(self.goal_index, int) and not self.space.network.crosses_items:
            return self.paths.offsets, self.space.network.pieces_of(self.paths.steps)
        walk = self.walk()
        return walk.item_offsets, walk.pieces

    def _heat_error(self) -> float | None:
        """The highest of the estimates that take draws singly and in each size of group."""
        if "draw" not in self.paths.extras or len(self) < 2:
            return None
        if self.temperature == 0:
            return 0.0
        draws, heat = self.paths.extras["draw"], self.heat_by_piece()
        ordered = self if np.all(draws[1:] >= draws[:-1]) else self[draws.argsort()]
        shares = heat[heat > 0]
        error = binomial = math.sqrt((shares * (1 - shares)).max(initial=0.0) / (len(self) - 1))
        for size, correlation in self.groups:
            groups = np.flatnonzero(np.diff(ordered.paths.extras["draw"] // size, prepend=-1, append=-1))
            if len(groups) > _FEWEST_GROUPS:
                scratch = np.zeros(len(heat), np.uint32), np.zeros((3, len(heat)))
                error = max(error, largest_standard_error(groups, *ordered._used(), heat, *scratch))
            else:  # Kish's design effect
                error = max(
                    error, binomial * math.sqrt(1 + correlation * ((np.diff(groups) ** 2).sum() / len(self) - 1))
                )
        return error

    def _routes_at(self, chosen: Ints) -> Iterator[Route]:
        paths, space, shortest = self.paths, self.space, self.shortest
        trips, goal = self.trips, self.goal_index
        goals = [goal] * len(chosen) if isinstance(goal, int) else goal[chosen].tolist()
        begins, ends = paths.offsets[chosen].tolist(), paths.offsets[chosen + 1].tolist()
        extras = [(name, iter(column[chosen].tolist())) for name, column in paths.extras.items()]
        for begin, end, goal, cost in zip(begins, ends, goals, paths.costs[chosen].tolist(), strict=True):
            route = Route(space, paths.steps[begin:end], goal, cost, shortest)
            for name, values in extras:
                setattr(route, name, next(values))
            if self.replays and route.draw is not None:
                route.replays = tuple(partial(replay, route.draw) for replay in self.replays)
            if trips is not None and route.trip is not None:
                route.measure_later(partial(trips.shortest, route.trip), trips.optima.item(route.trip))
                route.waypoints, route.areas = shortest.waypoints, shortest.areas
                if trips.snap_distances is not None:
                    route.snap_distances = tuple(trips.snap_distances[route.trip].tolist())
            if self.given and (own := self.given.get(route.path.key_of(0))):
                route.waypoints, route.snap_distances = own.waypoints, own.snap_distances
            yield route
