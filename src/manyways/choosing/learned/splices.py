"""Crossover: small changes to a good route, taken from others."""

from dataclasses import replace

import numpy as np

from manyways.choosing.learned.kernels import list_splices
from manyways.core.arrays import Ids
from manyways.core.paths import Paths
from manyways.search.loops import without_needless_loops
from manyways.search.trip import Leg


def splice(leg: Leg, path: Paths, donors: Paths, most: int, random: np.random.Generator) -> Paths:
    """Up to `most` routes, each of which is `path` with one section taken from a donor."""
    network, base = leg.space.network, path.steps
    rows, position = np.empty((len(donors.steps), 4), np.int64), np.empty(network.vertex_count, np.uint32)
    rows = rows[: list_splices(network.forward, base, donors.offsets, donors.steps, position, rows)]
    sums = np.r_[0, np.cumsum(donors.steps.astype(np.int64) ** 2 % 1_000_003)]  # many donors share a section
    rows = rows[np.unique((sums[rows[:, 3]] - sums[rows[:, 2]]) * len(base) + rows[:, 1], return_index=True)[1]]
    rows = random.permutation(rows)[:most]
    spliced = [
        np.concatenate([base[:begin], donors.steps[first:last], base[end:]])
        for begin, end, first, last in rows.tolist()
    ]
    theirs = np.broadcast_to(donors.goals_or(leg.goal), len(donors))[donors.offsets.searchsorted(rows[:, 3]) - 1]
    return with_true_costs(leg, spliced, np.where(rows[:, 1] == len(base), theirs, path.goals_or(leg.goal)).tolist())


def with_true_costs(leg: Leg, steps: list[Ids], goals: list[int]) -> Paths:
    walk = leg.space.walk(Paths.of(steps, [0.0] * len(steps), goals), leg.goal)
    costs = walk.total(walk.step_routes, walk.step_costs)
    return without_needless_loops(leg, replace(walk.paths, costs=costs))
