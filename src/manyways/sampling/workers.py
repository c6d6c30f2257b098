"""Share draws among threads."""

from collections.abc import Callable
from threading import Lock
from time import perf_counter

from manyways.results.paths import Paths
from manyways.sampling.chain import Chain
from manyways.threads import check_stop, thread_pool

Progress = Callable[[int, int], object]

_BLOCK_SECONDS = 0.1  # long enough to hide a block's set-up, short enough to show progress


class _Job:
    """A range of draws, handed out in blocks that shrink toward its end so that threads finish together."""

    def __init__(self, chain: Chain, draws: range, threads: int, progress: Progress | None) -> None:
        self.chain, self.left, self.threads, self.progress = chain, draws, threads, progress
        self.done, self.total = draws.start, draws.stop
        self.blocks: dict[int, Paths] = {}
        self.lock = Lock()

    def work(self) -> None:
        size = 1
        try:
            while block := self._claim(size):
                check_stop()
                began = perf_counter()
                self.blocks[block.start] = self.chain.draw(block.start, len(block))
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
            size += -(self.left.start + size) % self.chain.block
            block, self.left = self.left[:size], self.left[size:]
        return block


def draw_in_parallel(chain: Chain, draws: range, threads: int, progress: Progress | None) -> Paths:
    """The calling thread draws too."""
    job = _Job(chain, draws, min(threads, chain.most_threads, -(-len(draws) // chain.block)), progress)
    if job.threads > 1:
        job.share()
    else:
        job.work()
    return Paths.joined([job.blocks[first] for first in sorted(job.blocks)])
