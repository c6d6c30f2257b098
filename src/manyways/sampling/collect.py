"""Share draws among threads, until enough routes pass the limits or the attempts run out."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from time import perf_counter

import numpy as np

from manyways.core.paths import Paths
from manyways.core.threads import check_stop, thread_pool
from manyways.results.route import stretch_of
from manyways.sampling.each import EachSampler
from manyways.sampling.trip_sampler import TripSampler

Progress = Callable[[int, int], object]
Drawing = TripSampler | EachSampler

_BLOCK_SECONDS = 0.1  # long enough to hide a block's set-up, short enough to show progress


class _Job:
    """A range of draws, handed out in blocks that shrink toward its end so that threads finish together."""

    def __init__(self, sampler: Drawing, draws: range, threads: int, progress: Progress | None) -> None:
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


def draw_in_parallel(sampler: Drawing, draws: range, threads: int, progress: Progress | None) -> Paths:
    """The calling thread draws too."""
    threads = min(threads, sampler.most_threads, -(-len(draws) // sampler.block))
    if progress is None and isinstance(sampler, TripSampler) and len(draws) <= sampler.quick_draws:
        return sampler.draw(draws.start, len(draws))
    job = _Job(sampler, draws, threads, progress)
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
        if unique:
            end += -end % sampler.block
        draws = range(attempts, min(end, most_attempts))
        drawn, attempts = _drawn(sampler, draws, threads, progress), draws.stop
        too_long += len(draws) - len(drawn)
        paths = Paths.joined([*kept, drawn])
        kept = [paths.take(paths.firsts()) if unique else paths]
        found = len(kept[0])
    return kept[0].first(n), _shortfall(n, found, attempts, too_long, sampler.max_stretch)


def collect_each(
    sampler: EachSampler, n: int, *, unique: bool, threads: int, progress: Progress | None
) -> tuple[Paths, str | None]:
    """Route i is for trip i modulo their number, and each trip has the first of its draws that pass."""
    count, rounds = sampler.block, -(-n // sampler.block)
    most_attempts = count * (1 if unique and sampler.is_certain else ATTEMPTS_PER_ROUTE * rounds)
    parts: list[Paths] = []
    attempts = too_long = 0
    while True:
        more = max(attempts // count // 2, 1) if attempts else rounds
        draws = range(attempts, min(attempts + count * more, most_attempts))
        parts.append(_drawn(sampler, draws, threads, progress))
        attempts, too_long, paths = draws.stop, too_long + len(draws) - len(parts[-1]), Paths.joined(parts)
        trips, rows = paths.extras["draw"] % count, np.arange(len(paths))
        if unique:
            rows = np.unique(paths.first_equals() * count + trips, return_index=True)[1]
        rows = rows[np.lexsort((rows, trips[rows]))]
        positions = (np.arange(len(rows)) - trips[rows].searchsorted(trips[rows])) * count + trips[rows]
        rows = rows[positions < n][positions[positions < n].argsort()]
        if len(rows) == n or attempts >= most_attempts:
            paths = replace(paths, extras=paths.extras | {"trip": trips}).take(rows)
            return paths, _shortfall(n, len(rows), attempts, too_long, sampler.max_stretch)


def _drawn(sampler: Drawing, draws: range, threads: int, progress: Progress | None) -> Paths:
    """Those that are within the limit on stretch, with their numbers."""
    drawn = draw_in_parallel(sampler, draws, threads, progress)
    drawn.extras["draw"] = np.arange(draws.start, draws.stop)
    within = stretch_of(drawn.costs, sampler.optima(draws)) <= sampler.max_stretch
    return drawn if within.all() else drawn.take(np.flatnonzero(within))


def _shortfall(n: int, found: int, attempts: int, too_long: int, max_stretch: float) -> str | None:
    if found >= n:
        return None
    causes = []
    if too_long:
        causes.append(f"{too_long:,} were over max_stretch={max_stretch:g}")
    if repeats := attempts - too_long - found:
        causes.append(f"{repeats:,} were repeats")
    advice = "a lower temperature or a higher max_stretch" if too_long > repeats else "a higher temperature"
    reason = f"of {attempts:,} draws, {' and '.join(causes)}" if causes else "every draw is the same"
    return f"Found {found:,} of the {n:,} routes asked for: {reason}. If more exist, try {advice}."


def _next_round(n: int, found: int, attempts: int) -> int:
    """As many draws as the yield so far calls for, but never so many that a wrong guess costs much."""
    if not attempts:
        return n
    return min(2 * attempts, max(int(1.15 * (n - found) * attempts / (found + 1)) + 1, attempts // 8))
