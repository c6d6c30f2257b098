"""`batch`: route sets and flows for many trips."""

from dataclasses import replace
from typing import Any

from manyways.core import checks
from manyways.core.errors import InputError, needing_extras
from manyways.readers.files import FilePath, as_path, noting_files
from manyways.results.evaluation import ScoreFunction
from manyways.sampling.collect import Progress
from manyways.spaces.places import area_files
from manyways.spaces.space import Space, check_space
from manyways.studies.job import SIMULATION, Job
from manyways.studies.manifest import Manifest
from manyways.studies.pairs import Pairs
from manyways.studies.study import Study

_WORTH_THREADS = 4096  # vertices: on fewer, threads lose more in waiting for Python's lock than they gain


def batch(
    space: Space,
    pairs: Any,
    out: FilePath,
    *,
    n: int | None = None,
    method: str | None = None,
    score: ScoreFunction | None = None,
    seed: int | None = None,
    theta: float | None = None,
    beta: float | None = None,
    flows_only: bool = False,
    resume: bool = False,
    client: Any = None,
    threads: int | None = None,
    chunk_size: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Study:
    """Find routes for every pair, share its demand among them, and store routes and flows in the folder `out`.

    Run again with the same arguments, it does only what is missing. A pair with no route or a bad place is recorded
    with its reason, and the rest go on.

    Args:
        pairs: A list of `(start, goal)` or `(start, goal, demand)`; a mapping from `(start, goal)` to demand; a table;
            or the path of a table, a TNTP trips file or a Moving AI scenario. In a list or a mapping, an end may be
            `AnyOf` an area.
        n: At most this many routes for each pair: by default 16, or 3 alternatives.
        method: "simulation", the default on a graph: cheapest routes under random costs that all pairs share.
            "corridor" (the default on a grid, with `mean_stretch` or with areas), "logit" or "softmax" to `sample`
            each pair. "alternatives"; or "shortest".
        score: In place of a method, `optimize` each pair and keep its winner. Threads call it at once.
        seed: It fixes every pair's routes. By default the folder's, or a new one.
        theta, beta: A route's share is in proportion to its path size ** `beta` × exp(−`theta` × its stretch).
            By default 10 and 1.
        flows_only: Store no routes.
        resume: Vouches that a score which holds a function of yours is the same as before. A used folder needs it.
        client: A `dask.distributed.Client` to run on, in place of `threads`.
        threads: By default one for each core, or just one where more are slower: on a map of a few thousand
            nodes, with a method that takes pairs one at a time.
        chunk_size: Pairs in each task; by default as many as take a quarter of a second. It changes no result.
        progress: Called with the pairs done and the pairs in all.
        options: For `sample`: `temperature`, `mean_stretch`, `max_stretch`, `unique` (here true by default).
            For "simulation": the same, less `mean_stretch`.
            For `alternatives`: `max_stretch`, `max_overlap`, `radius`, `min_separation`.
            For `optimize`: `budget`, `max_stretch`.

    Raises:
        InputError: `out` holds a different job, a running one, an unfinished one of another release, or other
            files; or it cannot be written.
    """
    check_space(space)
    space = space.whole
    with needing_extras("A batch"):
        from manyways.studies.run import run_job
    if client is not None and threads is not None:
        raise InputError("Give threads or a client, not both: a cluster has its own threads.")
    if chunk_size is not None:
        chunk_size = checks.whole_number("chunk_size", chunk_size, least=1)
    checks.callback("progress", progress)
    path = as_path("out", out).absolute()
    stored = Manifest.read(path)
    job = Job.checked(space, method, n, options, score, theta, beta, flows_only, stored.method if stored else None)
    with noting_files() as inputs:
        located = Pairs.of(pairs, space)
    inputs = [*dict.fromkeys([*inputs, *area_files(area.place for area in located.areas.values())])]
    if located.areas and job.method == SIMULATION:
        if method == SIMULATION:
            raise InputError("method='simulation' takes no AnyOf. Leave it out, and each pair is sampled by itself.")
        job = Job.checked(space, "corridor", n, options, score, theta, beta, flows_only)
    holds_lock = score is None and job.method not in ("softmax", SIMULATION)
    if threads is None and holds_lock and space.network.vertex_count < _WORTH_THREADS:
        threads = 1
    threads = checks.thread_count(threads)
    job = replace(job, seed=checks.seed(stored.seed if stored and seed is None else seed))
    return Study(run_job(job, located, path, client, threads, chunk_size, progress, resume, inputs), space, inputs)
