"""`Paths`: routes as flat arrays, before they are given a space and a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of
from manyways.core.path_kernels import find_duplicates, gather


@dataclass(frozen=True, eq=False)
class Paths:
    """Path i has the steps `steps[offsets[i]:offsets[i + 1]]`. All of them join the same two nodes."""

    offsets: Ints
    steps: Ids
    costs: Floats
    extras: dict[str, Array] = field(default_factory=dict)  # what a sampler knows of each, by Route's names

    @classmethod
    def single(cls, steps: Ids, cost: float, **extras: float) -> "Paths":
        columns = {name: np.array([value]) for name, value in extras.items()}
        return cls(np.array([0, len(steps)]), steps, np.array([cost]), columns)

    @classmethod
    def of(cls, steps: Sequence[Ids], costs: Sequence[float]) -> "Paths":
        offsets = offsets_of(np.array([len(some) for some in steps], np.int64))
        return cls(offsets, np.concatenate([np.empty(0, np.uint32), *steps]), np.array(costs, np.float64))

    @classmethod
    def end_to_end(cls, legs: Sequence["Paths"]) -> "Paths":
        """Path i is path i of each leg in turn. Costs and extras add up."""
        if len(legs) == 1:
            return legs[0]
        in_turn = cls.joined(legs).take(np.arange(len(legs) * len(legs[0])).reshape(len(legs), -1).T.ravel())
        extras = {name: np.sum([leg.extras[name] for leg in legs], axis=0) for name in legs[0].extras}
        costs = np.cumsum([leg.costs for leg in legs], axis=0)[-1]
        return cls(in_turn.offsets[:: len(legs)].copy(), in_turn.steps, costs, extras)

    @classmethod
    def joined(cls, parts: Sequence["Paths"]) -> "Paths":
        if len(parts) == 1:
            return parts[0]
        return cls(
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.steps for part in parts]),
            np.concatenate([part.costs for part in parts]),
            {name: np.concatenate([part.extras[name] for part in parts]) for name in parts[0].extras},
        )

    def __len__(self) -> int:
        return len(self.costs)

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def steps_of(self, path: int) -> Ids:
        return self.steps[self.offsets[path] : self.offsets[path + 1]]

    def take(self, chosen: Ints) -> "Paths":
        offsets = offsets_of(self.lengths[chosen])
        steps = np.empty(offsets[-1], np.uint32)
        gather(self.offsets, self.steps, chosen, steps)
        return Paths(offsets, steps, self.costs[chosen], {name: of[chosen] for name, of in self.extras.items()})

    def first(self, count: int) -> "Paths":
        if len(self) <= count:
            return self
        extras = {name: column[:count] for name, column in self.extras.items()}
        return Paths(self.offsets[: count + 1], self.steps[: self.offsets[count]].copy(), self.costs[:count], extras)

    def first_equals(self) -> Ints:
        """For each path, the first one that is equal to it."""
        original = np.empty(len(self), np.int64)
        find_duplicates(self.offsets, self.steps, np.full(2 << len(self).bit_length(), -1), original)
        return original

    def firsts(self) -> Ints:
        """The first occurrence of each distinct path."""
        return np.flatnonzero(self.first_equals() == np.arange(len(self)))
