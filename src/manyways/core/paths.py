"""`Paths`: routes as flat arrays, before they are given a space and a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of
from manyways.core.path_kernels import find_duplicates, gather


@dataclass(frozen=True, eq=False)
class Paths:
    """Path i has the steps `steps[offsets[i]:offsets[i + 1]]`.

    A step on a grid is the cell that it leaves, so paths that may end in different places need their `goals`.
    """

    offsets: Ints
    steps: Ids
    costs: Floats
    extras: dict[str, Array] = field(default_factory=dict)  # what a sampler knows of each, by Route's names
    goals: Ids | None = None  # the node at which each ends

    @classmethod
    def single(cls, steps: Ids, cost: float, goal: int | None = None, **extras: float) -> "Paths":
        columns = {name: np.array([value]) for name, value in extras.items()}
        return cls(
            np.array([0, len(steps)]), steps, np.array([cost]), columns, _as_ids(None if goal is None else [goal])
        )

    @classmethod
    def of(cls, steps: Sequence[Ids], costs: Sequence[float], goals: Sequence[int] | None = None) -> "Paths":
        offsets = offsets_of(np.array([len(some) for some in steps], np.int64))
        flat = np.concatenate([np.empty(0, np.uint32), *steps])
        return cls(offsets, flat, np.array(costs, np.float64), goals=_as_ids(goals))

    @classmethod
    def end_to_end(cls, legs: Sequence["Paths"]) -> "Paths":
        """Path i is path i of each leg in turn. Costs and extras add up."""
        if len(legs) == 1:
            return legs[0]
        in_turn = cls.joined(legs).take(np.arange(len(legs) * len(legs[0])).reshape(len(legs), -1).T.ravel())
        extras = {name: np.sum([leg.extras[name] for leg in legs], axis=0) for name in legs[0].extras}
        costs = np.cumsum([leg.costs for leg in legs], axis=0)[-1]
        return cls(in_turn.offsets[:: len(legs)].copy(), in_turn.steps, costs, extras, legs[-1].goals)

    @classmethod
    def joined(cls, parts: Sequence["Paths"]) -> "Paths":
        if len(parts) == 1:
            return parts[0]
        goals = [part.goals for part in parts if part.goals is not None]
        return cls(
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.steps for part in parts]),
            np.concatenate([part.costs for part in parts]),
            {name: np.concatenate([part.extras[name] for part in parts]) for name in parts[0].extras},
            np.concatenate(goals) if goals and sum(map(len, goals)) == sum(map(len, parts)) else None,
        )

    def __len__(self) -> int:
        return len(self.costs)

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def steps_of(self, path: int) -> Ids:
        return self.steps[self.offsets[path] : self.offsets[path + 1]]

    def key_of(self, path: int) -> tuple[bytes, int | None]:
        """What equal paths share."""
        return self.steps_of(path).tobytes(), None if self.goals is None else self.goals.item(path)

    def goals_or(self, common: int | Array) -> int | Array:
        return common if self.goals is None else self.goals

    def take(self, chosen: Ints) -> "Paths":
        offsets = offsets_of(self.lengths[chosen])
        steps = np.empty(offsets[-1], np.uint32)
        gather(self.offsets, self.steps, chosen, steps)
        return Paths(offsets, steps, *self._columns(chosen))

    def first(self, count: int) -> "Paths":
        if len(self) <= count:
            return self
        return Paths(self.offsets[: count + 1], self.steps[: self.offsets[count]].copy(), *self._columns(slice(count)))

    def _columns(self, rows: Ints | slice) -> tuple[Floats, dict[str, Array], Ids | None]:
        extras = {name: column[rows] for name, column in self.extras.items()}
        return self.costs[rows], extras, None if self.goals is None else self.goals[rows]

    def first_equals(self) -> Ints:
        """For each path, the first one that is equal to it."""
        original = np.empty(len(self), np.int64)
        find_duplicates(self.offsets, self.steps, np.full(2 << len(self).bit_length(), -1), original)
        if self.goals is None or np.all(self.goals == self.goals[:1]):
            return original
        _, firsts, which = np.unique(original << 32 | self.goals, return_index=True, return_inverse=True)
        return np.asarray(firsts[which])

    def firsts(self) -> Ints:
        """The first occurrence of each distinct path."""
        return np.flatnonzero(self.first_equals() == np.arange(len(self)))


def _as_ids(nodes: Sequence[int] | None) -> Ids | None:
    return None if nodes is None else np.array(nodes, np.uint32)
