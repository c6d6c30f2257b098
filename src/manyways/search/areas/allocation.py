"""Which patches are neighbours: those whose shares of the cost-weighted allocation meet."""

from collections.abc import Sequence

import numpy as np

from manyways.core.arrays import Ids, Ints
from manyways.core.frontier import REACHED
from manyways.search.areas.kernels import UNALLOCATED, allocate, list_borders
from manyways.search.trees import tree_from
from manyways.spaces.network import Network


def neighbours(network: Network, patches: Sequence[Ids]) -> Ints:
    """Sorted pairs of patches, by number. Each place belongs to the patch from which it is cheapest to reach.

    Patches that overlap are neighbours too.
    """
    owner, pairs = np.full(network.vertex_count, UNALLOCATED, np.uint32), []
    for number, patch in enumerate(patches):
        if np.any(owner[patch] != UNALLOCATED):
            pairs += [(other, number) for other in range(number) if np.isin(patches[other], patch).any()]
        owner[patch] = number
    roots = np.flatnonzero(owner != UNALLOCATED).astype(np.uint32)
    tree = tree_from(network, network.forward, roots, np.inf)
    reached = np.concatenate([roots, tree.reached[: tree.counts[REACHED]]])
    allocate(network.forward, tree.step, reached, owner)
    borders = np.empty((0, 2), np.int64)
    borders = np.empty((list_borders(network.forward, reached, owner, borders), 2), np.int64)
    list_borders(network.forward, reached, owner, borders)
    return np.unique(np.sort(np.vstack([borders, np.array(pairs, np.int64).reshape(-1, 2)])), axis=0)
