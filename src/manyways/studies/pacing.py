"""`Pace`: how many pairs go in the next chunk. It changes no result."""

import math

import numpy as np

from manyways.core.arrays import Ints
from manyways.studies.chunk import Chunk
from manyways.studies.job import Job
from manyways.studies.pairs import Pairs

_CHUNK_SECONDS = 0.25  # long enough to hide the cost of sending one, short enough to keep memory small
_LARGEST_CHUNK, _LARGEST_SHARED_CHUNK = 4096, 1 << 17
_CHUNK_BYTES = 24 << 20  # of rows
_WORTH_WAITING = 0.5  # the trees for each pair that a larger chunk needs, as a share of those that this one does


class Pace:
    """Chunks grow to take a steady time, and shrink toward the end so that workers finish together.

    Where pairs share trees, a chunk takes in as many more as share them, as far as memory allows.
    """

    def __init__(self, job: Job, pairs: Pairs, chunk_size: int | None) -> None:
        self._pairs, self._fixed, self._shares, self._size = pairs, chunk_size, job.shares_trees, 4
        self._routes_are_dropped = job.flows_only and (job.n > 1 or len(pairs.terminals.edges) > 0)
        self._pair_bytes = job.n * (48 + 4 * math.sqrt(job.space.network.vertex_count))  # a guess, until one is back

    def note(self, chunk: Chunk) -> None:
        largest = _LARGEST_SHARED_CHUNK if self._shares else _LARGEST_CHUNK
        self._size = min(
            int(chunk.size * _CHUNK_SECONDS / (chunk.seconds + 1e-9)) + 1, 4 * max(self._size, chunk.size), largest
        )
        if not self._routes_are_dropped:
            self._pair_bytes = (self._pair_bytes + chunk.row_bytes / chunk.size) / 2

    def next_size(self, begin: int, end: int, workers: int) -> int:
        if self._fixed:
            return min(self._fixed, end - begin)
        fair = min((end - begin) // (2 * workers) + 4, end - begin)
        size = min(self._size, fair)
        if not self._shares:
            return size
        most = min(int(_CHUNK_BYTES / self._pair_bytes) + 1, _LARGEST_SHARED_CHUNK, end - begin)
        size = min(size, most)
        ends = self._pairs.starts[begin : begin + most], self._pairs.goals[begin : begin + most]
        if (whole := max(_end_of_run(places, size) for places in ends)) > size + 1:  # the table is sorted
            return whole
        larger = min(most, max(size, (len(self._pairs) + workers - 1) // workers))
        trees = [min(len(np.unique(places[:count])) for places in ends) / count for count in (size, larger)]
        return larger if trees[1] < _WORTH_WAITING * trees[0] else size


def _end_of_run(places: Ints, size: int) -> int:
    """How far the last of the first `size` places is repeated."""
    others = np.flatnonzero(places[size:] != places[size - 1])
    return size + int(others[0]) if len(others) else len(places)
