"""What runs a study's chunks: threads here, or a Dask cluster's workers."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from manyways.core.threads import thread_pool
from manyways.studies.chunk import Chunk, run_chunk
from manyways.studies.job import Job
from manyways.studies.pairs import Pairs

_CHUNK_SECONDS = 0.25  # long enough to hide the cost of sending one, short enough to keep memory small
_LARGEST_CHUNK = 4096
_IN_FLIGHT = 3  # for each worker


class Executor(NamedTuple):
    submit: Callable[[Pairs], Future[Chunk]]
    size: Callable[[], int]


@contextmanager
def thread_executor(job: Job, threads: int) -> Iterator[Executor]:
    with thread_pool(threads, wait=False) as pool:  # a user's score may be slow to return
        yield Executor(lambda pairs: pool.submit(run_chunk, job, pairs), lambda: threads)


def chunks_in_order(executor: Executor, pairs: Pairs, begin: int, end: int, chunk_size: int | None) -> Iterator[Chunk]:
    """Without a size, chunks grow to take a steady time, and shrink toward the end so that workers finish together."""
    in_flight: deque[Future[Chunk]] = deque()
    pace = 4
    while begin < end or in_flight:
        workers = executor.size()
        while begin < end and len(in_flight) < _IN_FLIGHT * workers:
            size = min(chunk_size or min(pace, (end - begin) // (2 * workers) + 4), end - begin)
            in_flight.append(executor.submit(pairs.between(begin, begin + size)))
            begin += size
        chunk = in_flight.popleft().result()
        pace = min(int(chunk.size * _CHUNK_SECONDS / (chunk.seconds + 1e-9)) + 1, 4 * pace, _LARGEST_CHUNK)
        yield chunk
