"""Take a job from wherever its folder has got to, to the end."""

import hashlib
import platform
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from manyways.core.arrays import digest
from manyways.core.errors import needing_extras
from manyways.core.threads import thread_pool
from manyways.sampling.collect import Progress
from manyways.studies.assignment.sums import Grain
from manyways.studies.chunk import Chunk, Executor, run_chunk
from manyways.studies.folder import Folder, WritableFolder
from manyways.studies.job import Job, identity_of, release
from manyways.studies.manifest import Manifest
from manyways.studies.pacing import Pace
from manyways.studies.pairs import Pairs

# A part is stored at this size, or after a share of the time so far: a kill costs little, and the files stay few.
_PART_BYTES = 16 << 20
_PART_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.1, 0.25, 30.0

_IN_FLIGHT = 3  # for each worker


def run_job(
    job: Job,
    pairs: Pairs,
    path: Path,
    client: Any,
    threads: int,
    chunk_size: int | None,
    progress: Progress | None,
    resume: bool,
    inputs: Collection[Path],
) -> Folder:
    job = replace(job, grain=Grain.of(pairs.demand, job.n))
    if client is None:
        running = _thread_executor(job, threads)
    else:
        with needing_extras("A batch on Dask"):
            from manyways.studies.dask_executor import check_client, dask_executor
        check_client(client)
        where = hashlib.sha256(ascii((platform.node(), path.resolve())).encode()).hexdigest()[:16]
        running = dask_executor(job, client, f"manyways-{where}")
    shape, files = list(job.space.costs.shape), [str(file) for file in (*job.space.sources, *inputs)]
    wanted = Manifest(release(), identity_of(job, pairs), shape, digest(job.space.layout()), files)
    with WritableFolder.claimed(path, wanted, job.grain, resume=resume) as folder, running as executor:
        pace = Pace(job, pairs, chunk_size)
        for begin, end in folder.lost_parts():
            folder.restore(list(_in_order(executor, pairs, begin, end, pace)))
        _do_the_rest(folder, executor, pairs, pace, progress or (lambda *_: None))
    return folder


def _do_the_rest(folder: WritableFolder, executor: Executor, pairs: Pairs, pace: Pace, progress: Progress) -> None:
    began = monotonic()
    due = began + _LEAST_SECONDS
    waiting: list[Chunk] = []
    progress(folder.done, len(pairs))
    try:
        for chunk in _in_order(executor, pairs, folder.done, len(pairs), pace):
            waiting.append(chunk)
            if monotonic() > due or sum(each.nbytes for each in waiting) > _PART_BYTES:
                part, waiting, storing = waiting, [], monotonic()
                folder.store(part)
                now = monotonic()
                due = now + max(
                    min(_PART_SHARE * (now - began), _MOST_SECONDS), (now - storing) / _PART_SHARE, _LEAST_SECONDS
                )
            progress(chunk.first + chunk.size, len(pairs))
    finally:
        if waiting:
            folder.store(waiting)


@contextmanager
def _thread_executor(job: Job, threads: int) -> Iterator[Executor]:
    with thread_pool(threads, wait=False) as pool:  # a user's score may be slow to return
        yield Executor(lambda pairs: pool.submit(run_chunk, job, pairs), lambda: threads)


def _in_order(executor: Executor, pairs: Pairs, begin: int, end: int, pace: Pace) -> Iterator[Chunk]:
    in_flight: deque[Future[Chunk]] = deque()
    while begin < end or in_flight:
        workers = executor.size()
        while begin < end and len(in_flight) < _IN_FLIGHT * workers:
            size = pace.next_size(begin, end, workers)
            in_flight.append(executor.submit(pairs.between(begin, begin + size)))
            begin += size
        chunk = in_flight.popleft().result()
        pace.note(chunk)
        yield chunk
