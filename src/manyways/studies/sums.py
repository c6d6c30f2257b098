"""Flows as exact sums, which are the same in any order: however pairs are cut into chunks, and along a tree too.

A load is split into a coarse and a fine part, each a whole multiple of its own power of two, so that no sum of them
rounds. The two travel as the real and imaginary parts of a complex number.
"""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.studies.kernels import add_routes

_BITS = 48  # of a float's 53. The others are for routes that use an edge more than once
_LEAST_EXPONENT = -1074


class Grain(NamedTuple):
    coarse: float
    fine: float

    @classmethod
    def of(cls, demand: Floats, routes_per_pair: int) -> "Grain":
        coarse = math.frexp(demand.max())[1] + len(demand).bit_length() - _BITS
        fine = coarse + (len(demand) * routes_per_pair).bit_length() - _BITS
        return cls(*(math.ldexp(1.0, max(exponent, _LEAST_EXPONENT)) for exponent in (coarse, fine)))

    def split(self, loads: Floats) -> Array:
        coarse = _rounded(loads, self.coarse)
        return np.asarray(coarse + 1j * _rounded(loads - coarse, self.fine))

    def restored(self, flows: Floats, fine: Floats) -> Array:
        """The sums that gave these flows."""
        return np.asarray(_rounded(flows - fine, self.coarse) + 1j * fine)


def _rounded(values: Floats, grain: float) -> Floats:
    return np.rint(values / grain) * grain


def flows_of(sums: Array) -> Floats:
    return np.asarray(sums.real + sums.imag)


class Loads(NamedTuple):
    """What a chunk adds to the sums, in whichever form is smaller."""

    items: Ids | None  # edge ids, or positions in the flattened grid. `None` stands for all
    amounts: Array

    @classmethod
    def of(cls, size: int, offsets: Ints, items: Ids, loads: Array, sums: Array | None = None) -> "Loads":
        """Those of some routes, on top of `sums`."""
        if sums is None and len(items) < size:
            return cls(items, loads.repeat(np.diff(offsets)))
        sums = np.zeros(size, np.complex128) if sums is None else sums
        add_routes(offsets, items, loads, sums)
        return cls(None, sums)

    def add_to(self, sums: Array) -> None:
        flat = sums.reshape(-1)
        if self.items is None:
            flat += self.amounts
        else:
            np.add.at(flat, self.items, self.amounts)
