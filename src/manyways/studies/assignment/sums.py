"""Flows as exact sums, which are the same in any order: however pairs are cut into chunks, and along a tree too.

A load is split into a coarse and a fine part, each a whole multiple of its own power of two, so that no sum of them
rounds. The two travel as the real and imaginary parts of a complex number.
"""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.studies.assignment.kernels import add_routes

PARTS = "first_part", "last_part"  # the columns of routes on a street map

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

    def untravelled(self, offsets: Ints, items: Ids, loads: Floats, first: Floats, last: Floats) -> tuple[Ids, Array]:
        """The first and last edges that routes travel only a part of, and by how much a whole load is too great."""
        firsts, lasts = np.flatnonzero(first < 1), np.flatnonzero((last < 1) & (np.diff(offsets) > 1))
        whole, parts = loads[np.append(firsts, lasts)], np.append(first[firsts], last[lasts])
        return items[np.append(offsets[firsts], offsets[lasts + 1] - 1)], self.split(whole) - self.split(whole * parts)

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

    def less(self, excess: tuple[Ids, Array]) -> "Loads":
        items, amounts = excess
        if self.items is not None:
            return Loads(np.append(self.items, items), np.append(self.amounts, -amounts))
        np.subtract.at(self.amounts, items, amounts)
        return self

    def add_to(self, sums: Array) -> None:
        flat = sums.reshape(-1)
        if self.items is None:
            flat += self.amounts
        else:
            np.add.at(flat, self.items, self.amounts)
