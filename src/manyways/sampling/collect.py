"""Share draws among threads, until enough routes pass the limits or the attempts run out."""

from collections.abc import Callable
from threading import Lock
from time import perf_counter

import numpy as np

from manyways.core.paths import Paths
from manyways.core.threads import check_stop, thread_pool
from manyways.results.route import stretch_of
from manyways.sampling.trip_sampler import TripSampler

Progress = Callable[[int, int], object]

_BLOCK_SECONDS = 0.1  # long enough to hide a block's set-up, short enough to show progress


class _Job:
    """A range of draws, handed out in blocks that shrink toward its end so that threads finish together."""

    def __init__(self, sampler: TripSampler, draws: range, threads: int, progress: Progress | None) -> None:
        self.sampler, self.left, self.threads, self.progress = sampler, draws, threads, progress
        self.done, self.total = draws.start, draws.stop
        self.blocks: dict[int, Paths] = {}
        self.lock = Lock()

    def work(self) -> None:
        size = 1
        try:
            while block := self._claim(size):
                check_stop()
                began = perf_counter()
                self.blocks[block.start] = self.sampler.draw(block.start, len(block))
                size = max(1, int(len(block) * _BLOCK_SECONDS / (perf_counter() - began + 1e-9)))
                self._report(len(block))
        finally:
            with self.lock:
                self.left = range(0)  # after a failure, the others need not go on

    def share(self) -> None:
        with thread_pool(self.threads - 1) as pool:
            others = [pool.submit(self.work) for _ in range(self.threads - 1)]
            self.work()
            for other in others:
                other.result()

    def _report(self, count: int) -> None:
        with self.lock:
            self.done += count
            if self.progress is not None:
                self.progress(self.done, self.total)

    def _claim(self, size: int) -> range:
        with self.lock:
            if self.threads > 1:
                size = min(size, len(self.left) // (2 * self.threads) + 1)
            size += -(self.left.start + size) % self.sampler.block
            block, self.left = self.left[:size], self.left[size:]
        return block


def draw_in_parallel(sampler: TripSampler, draws: range, threads: int, progress: Progress | None) -> Paths:
    """The calling thread draws too."""
    job = _Job(sampler, draws, min(threads, sampler.most_threads, -(-len(draws) // sampler.block)), progress)
    if job.threads > 1:
        job.share()
    else:
        job.work()
    return Paths.joined([job.blocks[first] for first in sorted(job.blocks)])


ATTEMPTS_PER_ROUTE = 20

_LARGE_ROUND = 4096  # a round of no more than this or n draws takes no more memory than the result might


def collect(
    sampler: TripSampler, n: int, *, unique: bool, threads: int, progress: Progress | None
) -> tuple[Paths, str | None]:
    """The first `n` draws that pass, in the order of their numbers, and why there are fewer if there are."""
    most_attempts = 1 if unique and sampler.is_certain else ATTEMPTS_PER_ROUTE * n
    kept: list[Paths] = []
    found = attempts = too_long = 0
    while found < n and attempts < most_attempts:
        end = attempts + min(_next_round(n, found, attempts), max(n, _LARGE_ROUND))
        if unique and (sampler.has_cheap_blocks or 2 * (end - attempts) >= sampler.block):
            end += -end % sampler.block
        draws = range(attempts, min(end, most_attempts))
        drawn = draw_in_parallel(sampler, draws, threads, progress)
        attempts = draws.stop
        within = stretch_of(drawn.costs, sampler.shortest.cost) <= sampler.max_stretch
        too_long += len(draws) - int(within.sum())
        paths = Paths.joined([*kept, drawn if within.all() else drawn.take(np.flatnonzero(within))])
        kept = [paths.take(paths.firsts()) if unique else paths]
        found = len(kept[0])
    if found >= n:
        return kept[0].first(n), None

    causes = []
    if too_long:
        causes.append(f"{too_long:,} were over max_stretch={sampler.max_stretch:g}")
    if repeats := attempts - too_long - found:
        causes.append(f"{repeats:,} were repeats")
    advice = "a lower temperature or a higher max_stretch" if too_long > repeats else "a higher temperature"
    reason = f"of {attempts:,} draws, {' and '.join(causes)}" if causes else "every draw is the same"
    return kept[0], f"Found {found:,} of the {n:,} routes asked for: {reason}. If more exist, try {advice}."


def _next_round(n: int, found: int, attempts: int) -> int:
    """As many draws as the yield so far calls for, but never so many that a wrong guess costs much."""
    if not attempts:
        return n
    return min(2 * attempts, max(int(1.15 * (n - found) * attempts / (found + 1)) + 1, attempts // 8))
