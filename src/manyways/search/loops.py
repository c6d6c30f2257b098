"""A route repeats a node only where a banned turn forces it."""

import numpy as np

from manyways.kernels.untangle import untangle
from manyways.results.paths import Paths
from manyways.search.trip import Leg
from manyways.spaces.wiring import WiredNetwork


def without_needless_loops(leg: Leg, paths: Paths) -> Paths:
    network = leg.space.network
    if not (isinstance(network, WiredNetwork) and network.wiring.turns):
        return paths
    wiring, offsets, steps, costs = network.wiring, paths.offsets.copy(), paths.steps.copy(), paths.costs.copy()
    scratch = np.empty(wiring.node_count, np.uint32), np.empty_like(steps)
    untangle(network.forward, wiring.forward.edge, wiring.owner, leg.goals, offsets, steps, costs, *scratch)
    return Paths(offsets, steps[: offsets[-1]], costs, paths.extras)


def has_needless_loop(leg: Leg, path: Paths) -> bool:
    return len(without_needless_loops(leg, path).steps) < len(path.steps)
