"""`Job`: what a study does with each pair, and what makes two runs the same job, so that one can resume the other."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, cast

import numpy as np

from manyways import __version__
from manyways.choosing.optimize import Options, best_for, optimize
from manyways.choosing.query import Query
from manyways.core import checks
from manyways.core.arrays import digest
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.process.forks import reset_on_fork
from manyways.results.choice import Choice
from manyways.results.evaluation import ScoreFunction, check_score
from manyways.results.routes import MAX_ROUTES, Routes
from manyways.results.separation import Separation, check_is_alone
from manyways.sampling.alternatives import alternatives, checked_overlap
from manyways.sampling.sample import DEFAULT_TEMPERATURE, SAMPLERS, sample
from manyways.sampling.simulation.metrics import Metrics
from manyways.sampling.simulation.sampler import SetOptions, SetSampler
from manyways.scores.tree import as_score
from manyways.search.shared.tree import SharedTree
from manyways.search.shortest import shortest
from manyways.search.snapping import Snapped, search_snapped
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.streets.cutting.terminals import TerminalNetwork, Terminals
from manyways.spaces.places import Place
from manyways.spaces.space import Space
from manyways.studies.assignment.sums import Grain
from manyways.studies.pairs import Pairs

SIMULATION = "simulation"
METHODS = (SIMULATION, *SAMPLERS, "alternatives", "shortest")
DRAWS, ALTERNATIVES = 16, 3
THETA, BETA = 10.0, 1.0

_OPTIONS: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    **dict.fromkeys(SAMPLERS, (sample, ("temperature", "mean_stretch", "max_stretch", "unique"))),
    SIMULATION: (sample, ("temperature", "max_stretch", "unique")),
    "alternatives": (alternatives, ("max_stretch", "max_overlap", "radius", "min_separation")),
    "shortest": (shortest, ()),
    "optimize": (optimize, ("budget", "max_stretch")),
}

_Idle = list[tuple[SharedTree, SetSampler | None]]


@dataclass
class _Kept:
    """What the chunks of one process share. It is not sent to another."""

    metrics: Metrics | None = None
    latest: TerminalNetwork | None = None
    searchers: tuple[_Idle, _Idle] = field(default_factory=lambda: ([], []))  # between nodes, and between spots
    lock: Lock = field(default_factory=lambda: reset_on_fork(Lock()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Kept, ()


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
    grain: Grain = field(default=Grain(1.0, 1.0))
    _kept: _Kept = field(default_factory=_Kept, init=False, repr=False, compare=False)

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
        stored_method: str | None = None,
    ) -> "Job":
        """`stored_method` is that of the folder, which was perhaps the default of its day."""
        if score is not None:
            check_score(score)
            if method not in (None, "optimize"):
                raise InputError(f"With a score each pair is optimized, so leave out method={method!r}.")
            method = "optimize"
        elif method == "optimize":
            raise InputError("To optimize each pair, give a score.")
        elif method in (None, "sample"):
            can_simulate = space.network.lists_arcs and options.get("mean_stretch") is None
            method = SIMULATION if can_simulate and stored_method != "corridor" else "corridor"
        elif checks.one_of("method", method, METHODS) == SIMULATION and not space.network.lists_arcs:
            raise InputError("method='simulation' is for graphs. On a grid, leave it out.")
        if method == SIMULATION and options.get("mean_stretch") is None:
            options = {name: value for name, value in options.items() if name != "mean_stretch"}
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
            | ({"unique": True} if "unique" in allowed else {})
            | options
        )
        if method == "alternatives":
            options["max_overlap"] = checked_overlap(options["max_overlap"], options["min_separation"])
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
        # A trip that goes nowhere finds a wrong option before any file is made. A radius depends on the map.
        space.walk(Paths.of([], []), 0).checked_radius(options.get("radius"))
        if (distance := options.get("min_separation")) is not None:
            check_is_alone(options["radius"])
            Separation(space, distance)
        trial = "corridor" if method == SIMULATION else method
        others = {name: value for name, value in options.items() if name != "radius"}
        nowhere = Graph([0], [0], [1], coords=[(0, 0)])
        replace(job, space=nowhere, method=trial, options=others, score=lambda _: 0).solve(0, 0, 0)
        return job

    @property
    def shares_trees(self) -> bool:
        return self.method in (SIMULATION, "shortest") and self.space.network.lists_arcs

    @contextmanager
    def searcher(self, terminals: Terminals | None = None) -> Iterator[tuple[SharedTree, SetSampler | None]]:
        """A tree, and for a simulation its sampler, that no other thread holds. After a failure, they are dropped."""
        kept, graph = self._kept, cast(Graph, self.space)
        network = graph.network if terminals is None else self._network_with(terminals)
        with kept.lock:
            idle = kept.searchers[terminals is not None]
            idle[:] = [searcher for searcher in idle if searcher[0].network is network]
            if not idle:
                tree, sampler = SharedTree(network), None
                if self.method == SIMULATION:
                    options = SetOptions.of(self.n, **self.options)
                    kept.metrics = kept.metrics or Metrics(graph.network, options.temperature, self.seed)
                    sampler = SetSampler(tree, kept.metrics, options)
                idle.append((tree, sampler))
            searcher = idle.pop()
        yield searcher
        with kept.lock:
            idle.append(searcher)

    def _network_with(self, terminals: Terminals) -> TerminalNetwork:
        graph, network = cast(Graph, self.space), self._kept.latest
        if network is None or not all(map(np.array_equal, network.terminals, terminals)):
            network = self._kept.latest = TerminalNetwork(graph.network, graph.street_index, terminals)
        return network

    def solve(self, start: Place, goal: Place, pair: int, snap_distances: tuple[float, ...] = (0.0, 0.0)) -> Routes:
        """One pair by itself. For a simulation, that is only its shortest route."""
        trip, seed = (self.space, start, goal), (self.seed << 32) + pair
        if self.method in (SIMULATION, "shortest"):
            return Routes.alone(shortest(*trip), "shortest")
        if self.method == "alternatives":
            return alternatives(*trip, self.n, **self.options)
        if self.method == "optimize" and (score := self.score) is not None:

            def search(stops: Snapped) -> Choice:
                query = Query.of(stops.with_distances(snap_distances))
                return best_for(query, score, seed, Options.checked(**self.options))

            choice = search_snapped(search, *trip)
            return replace(choice.routes[[int(choice.scores.argmin())]], proven=choice.proven)
        drawn = sample(*trip, self.n, method=self.method, seed=seed, threads=1, **self.options)
        paths = drawn.paths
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
    others = {-number: problem.place for number, problem in pairs.problems.items()}
    others |= {-number: digest([area.name, area.members, *area.spots]) for number, area in pairs.areas.items()}
    names = [pairs.place(job.space, end) if end >= 0 else others[end] for end in ends.tolist()]
    options = dict(job.options)
    if options.get("temperature", 0) is None:
        options["temperature"] = DEFAULT_TEMPERATURE
    return {
        "map": job.space.fingerprint(scored=job.score is not None),
        "pairs": f"{len(pairs)} ({digest([pairs.starts, pairs.goals, pairs.demand, *names])})",
        "snapping": digest([pairs.snap_distances]) if pairs.snap_distances.any() else None,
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
