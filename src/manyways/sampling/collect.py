"""Share draws among threads, until enough routes pass the limits or the attempts run out."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from time import perf_counter

import numpy as np

from manyways.core.arrays import offsets_of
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
_SPARE = 32  # draws in hand take at most about one part in so many of the time of the quick ones

_LARGE_ROUND = 4096  # a round of no more than this or n draws takes no more memory than the result might
_TRIPS_NAMED = 5


def collect(
    sampler: TripSampler, n: int, *, unique: bool, threads: int, progress: Progress | None
) -> tuple[Paths, str | None]:
    """The first `n` draws that pass, in the order of their numbers, and why there are fewer if there are."""
    most_attempts = 1 if unique and sampler.is_certain else ATTEMPTS_PER_ROUTE * n
    kept: list[Paths] = []
    found = attempts = too_long = 0
    while found < n and attempts < most_attempts:
        end = attempts + min(_next_round(n, found, attempts), max(n, _LARGE_ROUND))
        if unique:  # repeats are likely, and a few draws too many cost less than another round
            end += min(2 * (end - attempts), sampler.quick_draws // _SPARE)
            end += -end % sampler.block
        draws = range(attempts, min(end, most_attempts))
        drawn, attempts = _drawn(sampler, draws, threads, progress), draws.stop
        too_long += len(draws) - len(drawn)
        paths = Paths.joined([*kept, drawn])
        kept = [paths.take(paths.firsts()) if unique else paths]
        found = len(kept[0])
    if found >= n:
        return kept[0].first(n), None
    return kept[0], _shortfall(n, found, _reason(attempts, too_long, attempts - too_long - found, sampler.max_stretch))


def collect_each(
    sampler: EachSampler, n: int, *, unique: bool, threads: int, progress: Progress | None
) -> tuple[Paths, str | None]:
    """Route i is for trip i modulo their number. Trips between the same ends pool their draws, and take the first
    that pass in turn.
    """
    count, rounds = sampler.block, -(-n // sampler.block)
    most_attempts = count * (1 if unique and sampler.is_certain else ATTEMPTS_PER_ROUTE * rounds)
    pool_of = np.unique(np.column_stack(sampler.trips[:2]), axis=0, return_inverse=True)[1].ravel()
    wanted = pool_of[np.arange(n) % count]
    slots, quotas = wanted.argsort(kind="stable"), np.bincount(wanted, minlength=count)
    kept: list[Paths] = []
    attempts, passed, is_short = 0, np.zeros(count, np.int64), quotas > 0
    while is_short.any() and attempts < most_attempts:
        more = min(max(attempts // count // 2, 1), max(rounds, _LARGE_ROUND // count)) if attempts else rounds
        draws = range(attempts, min(attempts + count * more, most_attempts))
        drawn, attempts = _drawn(sampler, draws, threads, progress), draws.stop
        passed += np.bincount(pool_of[drawn.extras["draw"] % count], minlength=count)
        paths = Paths.joined([*kept, drawn])
        pools, rows = pool_of[paths.extras["draw"] % count], np.arange(len(paths))
        if unique:
            rows = np.unique(paths.first_equals() * count + pools, return_index=True)[1]
        rows = rows[np.lexsort((rows, pools[rows]))]
        pools = pools[rows]
        ranks = np.arange(len(rows)) - pools.searchsorted(pools)
        is_needed = ranks < quotas[pools]
        positions = slots[(offsets_of(quotas)[pools] + ranks)[is_needed]]
        kept = [paths.take(rows[is_needed][positions.argsort()])]
        found = np.bincount(pools[is_needed], minlength=count)
        is_short = found < quotas
    paths = replace(kept[0], extras=kept[0].extras | {"trip": np.sort(positions) % count})
    if len(paths) == n:
        return paths, None
    tried, good = attempts // count * int(is_short[pool_of].sum()), int(passed[is_short].sum())
    reason = _reason(tried, tried - good, good - int(found[is_short].sum()), sampler.max_stretch)
    short = np.unique(np.setdiff1d(np.arange(n), positions) % count).tolist()
    named = ", ".join(map(str, short[:_TRIPS_NAMED])) + " and others" * (len(short) > _TRIPS_NAMED)
    return paths, _shortfall(n, len(paths), f"for trip{'s' * (len(short) > 1)} {named}, {reason}")


def _drawn(sampler: Drawing, draws: range, threads: int, progress: Progress | None) -> Paths:
    """Those that are within the limit on stretch, with their numbers."""
    drawn = draw_in_parallel(sampler, draws, threads, progress)
    drawn.extras["draw"] = np.arange(draws.start, draws.stop)
    within = stretch_of(drawn.costs, sampler.optima(draws)) <= sampler.max_stretch
    return drawn if within.all() else drawn.take(np.flatnonzero(within))


def _shortfall(n: int, found: int, reason: str) -> str:
    return f"Found {found:,} of the {n:,} routes asked for: {reason}."


def _reason(attempts: int, too_long: int, repeats: int, max_stretch: float) -> str:
    causes = []
    if too_long:
        causes.append(f"{too_long:,} were over max_stretch={max_stretch:g}")
    if repeats:
        causes.append(f"{repeats:,} were repeats")
    advice = "a lower temperature or a higher max_stretch" if too_long > repeats else "a higher temperature"
    reason = f"of {attempts:,} draws, {' and '.join(causes)}" if causes else "every draw is the same"
    return f"{reason}. If more exist, try {advice}"


def _next_round(n: int, found: int, attempts: int) -> int:
    """As many draws as the yield so far calls for, but never so many that a wrong guess costs much."""
    if not attempts:
        return n
    return min(2 * attempts, max(int(1.15 * (n - found) * attempts / (found + 1)) + 1, attempts // 8))
