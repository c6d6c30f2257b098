"""`Job`: what a study does with each pair, and what makes two runs the same job, so that one can resume the other."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from manyways import __version__
from manyways.choosing.optimize import optimize
from manyways.core import checks
from manyways.core.arrays import digest
from manyways.core.errors import InputError, NoRouteError
from manyways.core.threads import check_stop
from manyways.results.evaluation import ScoreFunction, check_score
from manyways.results.route import Route
from manyways.results.routes import MAX_ROUTES, Routes
from manyways.sampling.alternatives import alternatives
from manyways.sampling.sample import DEFAULT_TEMPERATURE, SAMPLERS, sample
from manyways.scores.tree import as_score
from manyways.search.fastest import shortest_to_each
from manyways.search.shortest import shortest
from manyways.spaces.graph.graph import Graph
from manyways.spaces.space import Space
from manyways.studies.pairs import Pairs

METHODS = (*SAMPLERS, "alternatives", "shortest")
DRAWS, ALTERNATIVES = 16, 3
THETA, BETA = 10.0, 1.0

_WORTH_A_TREE = 8  # pairs with one start
_OPTIONS: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    **dict.fromkeys(SAMPLERS, (sample, ("temperature", "mean_stretch", "max_stretch", "unique"))),
    "alternatives": (alternatives, ("max_stretch", "max_overlap")),
    "shortest": (shortest, ()),
    "optimize": (optimize, ("budget", "max_stretch")),
}


@dataclass(frozen=True)
class Job:
    space: Space
    method: str
    n: int
    options: dict[str, Any]
    score: ScoreFunction | None
    theta: float
    beta: float
    flows_only: bool
    seed: int = 0

    @classmethod
    def checked(
        cls,
        space: Space,
        method: str | None,
        n: int | None,
        options: dict[str, Any],
        score: ScoreFunction | None,
        theta: float | None,
        beta: float | None,
        flows_only: bool,
    ) -> "Job":
        if score is not None:
            check_score(score)
            if method not in (None, "optimize"):
                raise InputError(f"With a score each pair is optimized, so leave out method={method!r}.")
            method = "optimize"
        elif method == "optimize":
            raise InputError("To optimize each pair, give a score.")
        else:
            method = "corridor" if method in (None, "sample") else checks.one_of("method", method, METHODS)
        function, allowed = _OPTIONS[method]
        for name in options.keys() - set(allowed):
            raise InputError(
                f"{name} does not apply to a batch of {method!r}. These do: {', '.join(allowed) or 'none'}."
            )
        is_single = method in ("shortest", "optimize")
        for name, given in (("n", None if n == 1 else n), ("theta", theta), ("beta", beta)):
            if is_single and given is not None:
                raise InputError(f"{name} does not apply to a batch of {method!r}, which gives each pair one route.")
        options = (
            {name: inspect.signature(function).parameters[name].default for name in allowed}
            | ({"unique": True} if method in SAMPLERS else {})
            | options
        )
        usual = ALTERNATIVES if method == "alternatives" else DRAWS
        n = usual if n is None else checks.whole_number("n", n, least=1, most=MAX_ROUTES)
        job = cls(
            space,
            method,
            1 if is_single else n,
            options,
            score,
            checks.number("theta", THETA if theta is None else theta, least=0, most=1e6),
            checks.number("beta", BETA if beta is None else beta, least=0, most=100),
            bool(flows_only),
        )
        # A trip that goes nowhere finds a wrong option before any file is made.
        replace(job, space=Graph([0], [0], [1]), score=lambda _: 0).solve(0, 0, 0)
        return job

    def solve_each(self, pairs: Pairs) -> Iterator[tuple[int, Routes | str]]:
        """Each pair's offset, with its routes or why it has none. Pairs with one start come together."""
        order = np.argsort(pairs.starts, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(pairs.starts[order])) + 1):
            start, goals = int(pairs.starts[group[0]]), pairs.goals[group].tolist()
            shared: Iterator[Route | None] = iter([None] * len(goals))
            if self.method == "shortest" and len(goals) >= _WORTH_A_TREE and start >= 0:
                shared = shortest_to_each(self.space, start, [max(goal, 0) for goal in goals])
            for offset, goal, route in zip(group.tolist(), goals, shared, strict=True):
                check_stop()
                if start < 0 or goal < 0:
                    yield offset, pairs.problems[-start if start < 0 else -goal].reason
                    continue
                try:
                    pair = pairs.first + offset
                    yield offset, Routes.alone(route, self.method) if route else self.solve(start, goal, pair)
                except NoRouteError as error:
                    yield offset, str(error)

    def solve(self, start: int, goal: int, pair: int) -> Routes:
        trip, seed = (self.space, self.space.place_at(start), self.space.place_at(goal)), (self.seed << 32) + pair
        if self.method == "shortest":
            return Routes.alone(shortest(*trip), self.method)
        if self.method == "alternatives":
            return alternatives(*trip, self.n, **self.options)
        if self.method == "optimize" and self.score is not None:
            choice = optimize(*trip, self.score, seed=seed, **self.options)
            return replace(choice.routes[[int(choice.scores.argmin())]], proven=choice.proven)
        drawn = sample(*trip, self.n, method=self.method, seed=seed, threads=1, **self.options)
        paths = replace(drawn.paths, extras={})
        if self.options["unique"] or not len(paths):  # a set to choose from holds the shortest route
            paths = drawn.with_shortest_first().paths.first(self.n)
        return replace(drawn, paths=paths, shortfall=drawn.shortfall if len(paths) < self.n else None)


@cache
def release() -> str:
    """The version and a digest of its source, since any change to that may change what a seed draws."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return f"manyways {__version__} ({digest(source.read_text('utf-8') for source in sources)})"


def identity_of(job: Job, pairs: Pairs) -> dict[str, Any]:
    """Plain values for the manifest, each under the name by which a message calls it."""
    ends = np.union1d(pairs.starts, pairs.goals)
    names = [job.space.place_at(end) if end >= 0 else pairs.problems[-end].place for end in ends.tolist()]
    options = dict(job.options)
    if options.get("temperature", 0) is None:
        options["temperature"] = DEFAULT_TEMPERATURE
    return {
        "map": job.space.fingerprint(scored=job.score is not None),
        "pairs": f"{len(pairs)} ({digest([pairs.starts, pairs.goals, pairs.demand, *names])})",
        "method": job.method,
        "n": job.n,
        **{name: None if value is None else np.asarray(value).item() for name, value in options.items()},
        "score": _identity_of_score(job),
        "theta": job.theta,
        "beta": job.beta,
        "flows_only": job.flows_only,
        "seed": job.seed,
    }


def _identity_of_score(job: Job) -> dict[str, Any] | None:
    """A formula is known by its text and arrays. Of the user's functions in it, nothing can be known."""
    if job.score is None:
        return None
    score = as_score(job.score)
    facts = ["function" if callable(fact) else fact for fact in score.facts()]
    return {"text": repr(score), "digest": digest([*facts, digest(job.space.geometry())]), "ready": score.is_ready}
