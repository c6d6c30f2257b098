"""`Lists`: a list of values for each of many rows, as flat arrays."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Ints


class Lists(NamedTuple):
    """Row i has `values[which[offsets[i]:offsets[i + 1]]]`. Routes share most values, so each is converted once."""

    offsets: Ints
    which: Ints
    values: Array

    @classmethod
    def of(cls, offsets: Ints, ids: Array, values_at: Callable[[Any], Array] = np.asarray) -> "Lists":
        distinct, index = np.unique(ids, return_inverse=True)
        return cls(offsets, index, values_at(distinct))

    def flat(self) -> Array:
        return self.values.take(self.which, axis=0)

    def parted(self) -> list[Any]:
        return _parted(self.flat().tolist(), self.offsets)

    def joined(self, texts: Array, separator: str) -> list[str]:
        """The text of each row, from one for each of `values`."""
        return list(map(separator.join, _parted(texts.take(self.which).tolist(), self.offsets)))


def _parted(values: list[Any], offsets: Ints) -> list[list[Any]]:
    return [values[begin:end] for begin, end in pairwise(offsets.tolist())]
