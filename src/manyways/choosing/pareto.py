"""`pareto`: the trade-off between two scores."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import numpy as np

from manyways.choosing.exact.infeasible import check_only_route, no_route_error
from manyways.choosing.exact.problem import Constraint, Criterion, Problem
from manyways.choosing.exact.solver import best_route, cheapest_among, front
from manyways.choosing.history import History
from manyways.choosing.optimize import Options, chosen, stretch_constraints
from manyways.choosing.query import Query
from manyways.core import checks
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.errors import ManywaysError, NoRouteError
from manyways.core.paths import Paths
from manyways.core.threads import TimeIsUp, now, until
from manyways.core.tolerances import rounding
from manyways.results.choice import Choice
from manyways.results.dominance import undominated
from manyways.results.evaluation import ScoreFunction, position_of_best
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.sampling.collect import Progress
from manyways.scores.tree import Score, as_score, batched
from manyways.search.snapping import Snapped, search_snapped
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space

_WEIGHTS = (1, 0, *(odd / 2**level for level in range(1, 6) for odd in range(1, 2**level, 2)))  # of the first score
_LEARNED_WEIGHTS, _LEAST_WEIGHT = 5, 0.02
_TIME_FOR_A_PROOF = 0.5  # of the time limit
_MOST_POLISHED = 64  # routes


def pareto(
    space: Space,
    start: Place | AnyOf,
    goal: Place | AnyOf,
    first: ScoreFunction,
    second: ScoreFunction,
    *,
    through: Iterable[Place] | None = None,
    budget: int = 256,
    max_stretch: float | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Routes:
    """The routes that no other beats on one score without losing on the other, from the best by `first`.

    For two scores that `optimize` solves exactly, it has one route for each point of the front, and is `.proven`.
    Otherwise it is the front of the routes that searches for mixes of the two have found, in `budget` calls of each.
    A limit in either score holds for all. The options are those of `optimize`.

    Each route has its two values as `.score` and `.second_score`.

    >>> from manyways import Graph
    >>> from manyways.scores import cost, total
    >>> town = Graph(list("aba"), list("bcc"), [2, 2, 3], attrs={"toll": [0, 1, 5]})
    >>> [(route.score, route.second_score) for route in pareto(town, "a", "c", cost, total("toll"))]
    [(3.0, 5.0), (4.0, 1.0)]
    """

    def search(stops: Snapped) -> Routes:
        options = Options.checked(budget, max_stretch, time_limit, progress)
        scores = [as_score(score) for score in (first, second)]
        return _front_for(Query.of(stops), scores, checks.seed(seed), options)

    return search_snapped(search, space, start, goal, through)


def _front_for(query: Query, scores: list[Score], seed: int, options: Options) -> Routes:
    space, max_stretch, deadline = query.space, options.max_stretch, options.deadline
    problems = [Problem.of(score, space) for score in scores]
    pool = _Pool(query, [score if score.is_ready else score.with_functions(_remembering) for score in scores], seed)
    both, is_exact = Problem.of(scores[0] + scores[1], space), all(problem.is_exact for problem in problems)
    constraints = [*stretch_constraints(query, max_stretch), *both.constraints]
    try:
        if not len(query.shortest.steps):
            check_only_route(query, constraints)
            pool.add_allowed(query.moves, both)
            return replace(pool.front(), proven=is_exact)
        if not is_exact:
            _learn(pool, problems, both, constraints, options)
            return pool.front()
        if _solve(pool, problems, constraints, deadline):
            return replace(pool.front(), proven=True)
        _solve_mixes(pool, both, constraints, deadline)
        reason = "time limit" if now() > deadline else "work limit"
        if not len(pool.rows):
            raise no_route_error(query, constraints, reason)
        shortfall = f"The search reached its {reason}, so the front may have more routes between these."
        return replace(pool.front(), shortfall=shortfall)
    except BaseException as error:
        with suppress(ManywaysError):
            if is_exact:
                pool.add_allowed(query.moves, both)
            vars(error)["partial"] = pool.front()
        raise


class _Pool:
    """Routes, and a row with their two scores for each."""

    def __init__(self, query: Query, scores: list[Score], seed: int) -> None:
        self.query, self.scores, self.seed = query, scores, seed
        self.paths, self.table = Paths.of([], [], []), np.empty((0, 2))

    def add(self, paths: Paths, table: Floats | None = None) -> None:
        if table is None:
            paths = Paths.joined([self.paths, paths])
            paths = paths.take(paths.firsts()[len(self.paths) :])
            table = np.column_stack([self.query.routes(paths).scores(score) for score in self.scores])
        self.paths, self.table = Paths.joined([self.paths, paths]), np.vstack([self.table, table])

    def add_allowed(self, moves: Ids, both: Problem) -> None:
        """One that breaks a ready limit is noted as rejected, without a call."""
        path = self.query.path(moves)
        if both.allows(self.query.routes(path)).item():
            self.add(path)
        elif not len(self.paths):
            self.add(path, np.full((1, 2), math.inf))

    @property
    def rows(self) -> Ints:
        """Of the front. Values that differ by rounding alone count as equal."""
        rows: Ints = undominated(self.table)
        first = self.table[rows, 0]
        rows = rows[np.append(np.diff(first) > rounding(first[1:], self.scores[0].offset), True)[: len(rows)]]
        second = self.table[rows, 1]
        return np.asarray(
            rows[np.append(True, -np.diff(second) > rounding(second[1:], self.scores[1].offset))[: len(rows)]]
        )

    def front(self) -> Routes:
        position_of_best(self.table.max(axis=1))
        rows = self.rows
        extras = {"score": self.table[rows, 0], "second_score": self.table[rows, 1]}
        routes = self.query.routes(replace(self.paths.take(rows), extras=extras), self.seed)
        return replace(routes, method="pareto", score_names=tuple(map(str, self.scores)))


def _solve(pool: _Pool, problems: list[Problem], constraints: list[Constraint], deadline: float) -> bool:
    """Whether the whole front is now in the pool."""
    query, (first, second), began = pool.query, (problem.objective for problem in problems), now()
    with suppress(TimeIsUp), until(began + _TIME_FOR_A_PROOF * (deadline - began)):
        found = front(query, first, second, constraints)
        table = found.values[:, :2]
        if found.is_finished and not len(table):
            raise no_route_error(query, constraints, "proven")
        if found.is_finished and not (first.has_cost or second.has_cost) and len(table) <= _MOST_POLISHED:
            ties = ([*constraints, Constraint(first, one), Constraint(second, other)] for one, other in table.tolist())
            found = found.holding(list(map(partial(cheapest_among, query), ties, found.routes)), table)
        pool.add(query.paths(found.offsets, found.moves), table)
        return found.is_finished
    return False


def _solve_mixes(pool: _Pool, both: Problem, constraints: list[Constraint], deadline: float) -> None:
    """The weighted-sum method, whose routes spread over a front that is too large to list."""
    pool.add_allowed(pool.query.moves, both)
    for weight in _WEIGHTS:
        if (began := now()) <= deadline:
            objective = Problem.of(_mixed(pool, weight), pool.query.space).objective
            _add_best(pool, objective, both, constraints, began + (deadline - began) / 3)


def _add_best(pool: _Pool, objective: Criterion, both: Problem, constraints: list[Constraint], deadline: float) -> None:
    with until(deadline):
        solution = best_route(pool.query, objective, constraints, 1 / 8)
        if solution.moves is None and solution.is_proven and both.is_fifo:
            raise no_route_error(pool.query, constraints, solution.stopped)
    if solution.moves is not None:
        pool.add_allowed(solution.moves, both)


def _learn(
    pool: _Pool, problems: list[Problem], both: Problem, constraints: list[Constraint], options: Options
) -> None:
    """The weighted-sum method. Each search learns from all the routes of those before it."""
    query, (budget, max_stretch, deadline, progress) = pool.query, options
    pool.add_allowed(query.moves, both)
    free = int(not both.allows(query.routes(pool.paths)).item())
    for turn, weight in enumerate(_WEIGHTS[:_LEARNED_WEIGHTS]):
        began, calls, left = now(), len(pool.paths) - free, _LEARNED_WEIGHTS - turn
        if calls >= budget or began > deadline:
            break
        own_deadline = began + (deadline - began) / left
        if weight in (0, 1) and (alone := problems[int(1 - weight)]).is_exact:
            _add_best(pool, alone.objective, both, constraints, own_deadline)
            continue
        mix = _mixed(pool, min(max(weight, _LEAST_WEIGHT), 1 - _LEAST_WEIGHT))
        share, report = max((budget - calls) // left, 1), progress and partial(_report, progress, calls, budget)
        history = History(query, mix, Problem.of(mix, query.space), pool.seed + turn, share, own_deadline, report)
        history.resume(Choice(_scored(pool, mix), waypoints=query.waypoints), math.inf)
        try:
            chosen(history, max_stretch)
        except NoRouteError:
            if history.calls_left == share and both.constraints:  # no route meets them
                raise
        finally:
            pool.add(history.paths)


def _mixed(pool: _Pool, weight: float) -> Score:
    """Each score is measured in its range over the front so far."""
    table = pool.table[pool.rows]
    ranges = [float(np.ptp(column) or abs(column[0]) / 4 or 1.0) if len(column) else 1.0 for column in table.T]
    return weight / ranges[0] * pool.scores[0] + (1 - weight) / ranges[1] * pool.scores[1]


def _scored(pool: _Pool, mix: Score) -> Routes:
    accepted, scores = np.flatnonzero(pool.table.max(axis=1) < math.inf), np.full(len(pool.paths), math.inf)
    scores[accepted] = pool.query.routes(pool.paths.take(accepted)).scores(mix)
    return pool.query.routes(replace(pool.paths, extras={"score": scores}))


def _report(progress: Progress, before: int, budget: int, calls: int, _: int) -> None:
    progress(before + calls, budget)


def _remembering(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A plain or batched function that is asked only once about each route."""
    answers: dict[Any, Any] = {}

    @wraps(function, updated=())
    def remembering(asked: Route | Routes) -> Any:
        if isinstance(asked, Route):
            key = asked.path.key_of(0)
            return answers[key] if key in answers else answers.setdefault(key, function(asked))
        keys = [asked.paths.key_of(at) for at in range(len(asked))]
        if new := [at for at, key in enumerate(keys) if key not in answers]:
            answers.update(zip([keys[at] for at in new], asked[new].scores(batched(function)), strict=True))
        return [answers[key] for key in keys]

    return remembering
