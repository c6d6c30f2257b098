"""`optimize`: the best route by a score, by Bayesian optimization."""

import math
from dataclasses import replace
from time import monotonic

import numpy as np

from manyways.choosing.learned.proposer import Proposer
from manyways.core import checks
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.results.choice import Choice
from manyways.results.evaluation import ScoreFunction, check_score, evaluate, is_batched, position_of_best
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.sampling.collect import Progress
from manyways.search.fastest import find_shortest
from manyways.search.trip import Leg
from manyways.spaces.places import Place
from manyways.spaces.space import Space

MAX_BUDGET = 1_000_000


def optimize(
    space: Space,
    start: Place,
    goal: Place,
    score: ScoreFunction,
    *,
    budget: int = 256,
    max_stretch: float = 1.5,
    seed: int | None = None,
    time_limit: float | None = None,
    resume: Choice | None = None,
    progress: Progress | None = None,
) -> Choice:
    """The route with the lowest score that can be found in `budget` calls, each of which informs the next.

    The shortest route is scored first, so the result is never worse. No route is scored twice.

    Args:
        score: A function from a `Route` to a number. Lower is better, and `inf` rejects.
        max_stretch: No route that is tried costs more than this many times the shortest.
        time_limit: Seconds after which no more calls begin.
        resume: An earlier result for the same trip and score, to go on from with `budget` more calls.
        progress: Called with the calls made so far and the budget.

    Raises:
        NoRouteError: The goal cannot be reached, or the score rejected every route.

    Whatever is raised once scoring has begun, Ctrl-C too, carries the result so far as `.partial`.
    """
    began, leg = monotonic(), Leg.between(space, start, goal)
    check_score(score)
    budget = checks.whole_number("budget", budget, least=1, most=MAX_BUDGET)
    max_stretch = checks.number("max_stretch", max_stretch, least=1)
    deadline = math.inf if time_limit is None else began + checks.number("time_limit", time_limit, least=0)
    checks.callback("progress", progress)
    history = _History(find_shortest(leg), checks.seed(seed), resume, max_stretch)
    try:
        choice = history.choice(_search(leg, history, score, budget, max_stretch, deadline, progress))
        position_of_best(choice.scores)
    except BaseException as error:
        vars(error)["partial"] = history.choice("interrupted")
        raise
    return choice


class _History:
    """The routes handed to the score, and as many answers as it has given."""

    def __init__(self, shortest: Route, seed: int, earlier: Choice | None, max_stretch: float) -> None:
        self.shortest, self.seed = shortest, seed
        self.rounds: list[Paths] = [Paths.of([], [])]
        self.scores: list[float] = []
        if earlier is not None:
            if not isinstance(earlier, Choice) or not _is_same_trip(earlier.routes.shortest, shortest):
                raise InputError(
                    "resume takes an earlier result of optimize, between the same places in the same space."
                )
            kept = earlier.routes[earlier.routes.stretch <= max_stretch].paths
            self.rounds, self.scores = [replace(kept, extras={})], kept.extras["score"].tolist()

    def routes(self, paths: Paths) -> Routes:
        return Routes(self.shortest, paths, "optimize", seed=self.seed)

    def choice(self, stopped: str) -> Choice:
        answered = Paths.joined(self.rounds).take(np.arange(len(self.scores)))
        return Choice(self.routes(replace(answered, extras={"score": np.array(self.scores)})), stopped)


def _is_same_trip(one: Route, other: Route) -> bool:
    return one == other and (
        one.space is other.space or one.space.fingerprint(scored=True) == other.space.fingerprint(scored=True)
    )


def _search(
    leg: Leg,
    history: _History,
    score: ScoreFunction,
    budget: int,
    max_stretch: float,
    deadline: float,
    progress: Progress | None,
) -> str:
    """Returns why it stopped."""
    shortest, earlier = history.shortest, len(history.scores)
    proposer = Proposer(leg, shortest, max_stretch, np.random.default_rng([history.seed, earlier]))
    while (calls := len(history.scores) - earlier) < budget:
        if history.scores and monotonic() > deadline:
            return "time limit"
        latest = history.rounds[-1]
        proposer.learn(latest, np.array(history.scores[len(history.scores) - len(latest) :]))
        paths = proposer.propose(budget - calls)
        if not len(paths):
            return "no routes left"
        history.rounds.append(paths)
        for answer in evaluate(score, history.routes(paths)):
            history.scores.append(answer)
            check_stop()
            if progress is not None:
                progress(len(history.scores) - earlier, budget)
            if monotonic() > deadline and not is_batched(score):
                return "time limit"
    return "budget"
