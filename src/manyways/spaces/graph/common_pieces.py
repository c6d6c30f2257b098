"""`CommonPieces`: routes over one set of pieces, though their edges were cut at different spots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of, ranges

if TYPE_CHECKING:
    from manyways.spaces.graph.walk import GraphWalk


class CommonPieces(NamedTuple):
    """Route i takes the pieces `taken[offsets[i]:offsets[i + 1]]`. Any two pieces are the same, or share nothing."""

    offsets: Ints
    taken: Ids
    edges: Ints  # by piece
    begins: Floats  # as fractions of the edge
    ends: Floats
    counts: Ints | None = None  # of the pieces in each step, unless each is one
    parts: Floats | None = None  # by piece taken: its share of its step

    @classmethod
    def of(cls, walks: Sequence["GraphWalk"]) -> "CommonPieces":
        offsets = offsets_of(np.concatenate([walk.paths.lengths for walk in walks]))
        # Complex numbers sort by edge and then by fraction.
        lows, highs, steps = list[Array](), list[Array](), list[Array]()
        for walk in walks:
            pieces, which = _distinct(walk.pieces, walk.space.piece_count)
            steps.append(which + sum(map(len, lows)))
            edges, (begins, ends) = walk.space.edges_of(pieces), walk.space.spans_of(pieces)
            lows.append(edges + 1j * begins)
            highs.append(edges + 1j * ends)
        low, high, step = np.concatenate(lows), np.concatenate(highs), np.concatenate(steps)
        cuts = np.unique(np.r_[low, high])  # piece i runs from cut i to the next
        firsts = cuts.searchsorted(low)
        counts = cuts.searchsorted(high) - firsts
        spans = cuts.real[:-1].astype(np.int64), cuts.imag[:-1], cuts.imag[1:]
        if np.all(counts == 1):
            return cls(offsets, firsts.astype(np.uint32)[step], *spans)
        counts = counts[step]
        first_taken, taken = ranges(firsts[step], counts, np.concatenate([walk.are_backward for walk in walks]))
        parts = np.diff(cuts.imag)[taken] / (high - low).imag[step].repeat(counts)
        return cls(first_taken[offsets], taken.astype(np.uint32), *spans, counts, parts)

    def spread(self, by_step: Array) -> Array:
        """Each step's value, for every piece of it."""
        return by_step if self.counts is None else by_step.repeat(self.counts)

    def divided(self, by_step: Floats) -> Floats:
        """Each step's amount, shared among its pieces."""
        return by_step if self.parts is None else self.spread(by_step) * self.parts


def _distinct(ids: Ids, count: int) -> tuple[Array, Array]:
    """As `np.unique` with its inverse, but it does not sort every id."""
    slots, positions = np.empty(count, np.int64), np.arange(len(ids))
    slots[ids] = positions
    distinct = ids[slots.take(ids) == positions]
    slots[distinct] = positions[: len(distinct)]
    return distinct, slots.take(ids)
