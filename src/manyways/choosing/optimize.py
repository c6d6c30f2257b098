"""`optimize`: the best route by a score. What is ready is computed, and the rest is learned."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from manyways.choosing.exact.infeasible import check_only_route, no_route_error
from manyways.choosing.exact.problem import Constraint, Criterion, Problem
from manyways.choosing.exact.solver import Solution, best_route
from manyways.choosing.history import History
from manyways.choosing.learned.search import learn
from manyways.choosing.query import Query
from manyways.core import checks
from manyways.core.errors import InputError
from manyways.core.threads import TimeIsUp, now, until
from manyways.core.tolerances import rounding
from manyways.results.choice import Choice
from manyways.results.evaluation import ScoreFunction, position_of_best
from manyways.sampling.collect import Progress
from manyways.scores.ready import Miss
from manyways.scores.tree import as_score
from manyways.search.snapping import Snapped, search_snapped
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space

MAX_BUDGET = 1_000_000
_TIME_FOR_A_SEED = 0.5  # of the time limit, if there is more to do


def optimize(
    space: Space,
    start: Place | AnyOf,
    goal: Place | AnyOf,
    score: ScoreFunction,
    *,
    through: Iterable[Place] | None = None,
    budget: int = 256,
    max_stretch: float | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    resume: Choice | None = None,
    progress: Progress | None = None,
) -> Choice:
    """The route with the lowest score. `choice.proven` says whether none can be lower.

    A positive mix of ready scores, with upper limits, is solved exactly. Of any other score, what is not ready is
    learned in `budget` calls. No route is scored twice, and the result is never worse than the shortest route.

    Args:
        score: A ready score, or a function from a `Route` to a number. Lower is better, and `inf` rejects.
        through: Waypoints to call at, in order.
        max_stretch: No route costs more than this many times the shortest. By default an exact search has no
            such limit, and a learned one has 1.5.
        time_limit: Seconds after which it stops with the best so far.
        resume: An earlier result for the same trip and score, to go on from with `budget` more calls.
        progress: Called with the calls made so far and the budget.

    Raises:
        NoRouteError: The goal cannot be reached, no route meets the limits, or the score rejected all that were tried.

    Whatever is raised once the search has begun, Ctrl-C too, carries the result so far as `.partial`.

    >>> from manyways import Graph
    >>> from manyways.scores import cost, limit, total
    >>> town = Graph(list("aba"), list("bcc"), [2, 2, 3], attrs={"toll": [0, 1, 5]})
    >>> choice = optimize(town, "a", "c", cost + limit(total("toll"), 2))
    >>> choice.route.nodes, choice.proven
    (['a', 'b', 'c'], True)
    """

    def search(stops: Snapped) -> Choice:
        options = Options.checked(budget, max_stretch, time_limit, progress)
        tree, query = as_score(score), Query.of(stops)
        if not len(query.shortest.steps) and any(isinstance(part, Miss) for part in tree.walk()):
            raise InputError(
                "The start is the goal, so the only route has no steps. For a round trip of a given length, use "
                "mw.loops(space, start, length, score=...), or the command loops."
            )
        return best_for(query, score, checks.seed(seed), options, resume)

    return search_snapped(search, space, start, goal, through)


class Options(NamedTuple):
    budget: int
    max_stretch: float | None
    deadline: float
    progress: Progress | None

    @classmethod
    def checked(
        cls, budget: int, max_stretch: float | None, time_limit: float | None = None, progress: Progress | None = None
    ) -> "Options":
        checks.callback("progress", progress)
        return cls(
            checks.whole_number("budget", budget, least=1, most=MAX_BUDGET),
            None if max_stretch is None else checks.number("max_stretch", max_stretch, least=1),
            math.inf if time_limit is None else now() + checks.number("time_limit", time_limit, least=0),
            progress,
        )


def best_for(query: Query, score: ScoreFunction, seed: int, options: Options, resume: Choice | None = None) -> Choice:
    budget, max_stretch, deadline, progress = options
    history = History(query, score, Problem.of(as_score(score), query.space), seed, budget, deadline, progress)
    if resume is not None:
        history.resume(resume, max_stretch or math.inf)
    return chosen(history, max_stretch)


def chosen(history: History, max_stretch: float | None) -> Choice:
    try:
        try:
            stopped = _search(history, max_stretch)
        except TimeIsUp:
            stopped = "time limit"
        choice = history.choice(stopped)
        position_of_best(choice.scores)
    except BaseException as error:
        vars(error)["partial"] = history.choice("interrupted")
        raise
    return choice


def stretch_constraints(query: Query, max_stretch: float | None) -> list[Constraint]:
    if max_stretch is None or max_stretch == math.inf:
        return []
    return [Constraint(Criterion(query.space.prices), max_stretch * query.shortest.cost)]


def _search(history: History, max_stretch: float | None) -> str:
    """Returns why it stopped."""
    query, problem = history.query, history.problem
    constraints = [*stretch_constraints(query, max_stretch), *problem.constraints]
    if not len(query.shortest.steps):
        history.begin()
        check_only_route(query, constraints)
        return "proven" if problem.is_ready else "no routes left"
    if problem.is_bounded or problem.says_more_than_cost(query.space):
        solution = _solved(history, constraints)
        if _is_the_answer(history, solution):
            return solution.stopped
    elif query.waypoints or history.deadline < math.inf or problem.limits:
        history.begin()
    return learn(history, constraints, max_stretch)


def _solved(history: History, constraints: list[Constraint]) -> Solution:
    """The ready part. Its route is scored, after the shortest."""
    query, problem, began = history.query, history.problem, now()
    try:
        with until(history.deadline if problem.is_bounded else began + _TIME_FOR_A_SEED * (history.deadline - began)):
            solution = best_route(query, problem.objective, constraints)
            is_hopeless = problem.is_fifo and (solution.is_proven or problem.is_bounded)
            if solution.moves is None and is_hopeless and min(history.scores, default=math.inf) == math.inf:
                raise no_route_error(query, constraints, solution.stopped)
    except BaseException as error:
        if problem.is_ready:
            moves = getattr(error, "moves", None)
            history.begin(None if moves is None else query.path(moves))
        raise
    found = None if solution.moves is None else query.path(solution.moves)
    history.begin(found if problem.is_ready else None)
    if found and not problem.is_ready and history.calls_left and problem.allows(query.routes(found)).item():
        history.add(found)
    return solution


def _is_the_answer(history: History, solution: Solution) -> bool:
    """It is the best for a relaxation, so it is the best outright if the score is no higher there."""
    problem = history.problem
    if problem.is_fifo and not problem.has_remainder:
        history.lower_bound = solution.lower_bound
    is_no_higher = min(history.scores) <= solution.value + rounding(solution.value, problem.objective.offset)
    return problem.is_bounded and problem.is_fifo and is_no_higher
