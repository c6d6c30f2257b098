"""Positions for the nodes of a small graph that has no coordinates."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from manyways.core.arrays import Floats, frozen
from manyways.core.errors import InputError
from manyways.spaces.graph.graph import Graph

MAX_NODES = 500
_ROUNDS = 150


def layout_of(graph: Graph) -> Floats:
    """An `(x, y)` row for each node. It depends only on which nodes are joined, not on costs or closures."""
    if graph.shape[0] > MAX_NODES:
        raise InputError(
            f"This graph has no coordinates, and its {graph.shape[0]:,} nodes are too many to lay out (the limit is "
            f"{MAX_NODES}). Give coordinates: mw.Graph(..., coords={{node: (x, y)}}), or mw.read(path, coords=file)."
        )
    return graph.network.prepared(_layout, graph)


def _layout(graph: Graph) -> Floats:
    hops = _hops(graph)
    return frozen(_relaxed(_scaled(hops), hops) if len(hops) > 1 else np.zeros((len(hops), 2)))


def _hops(graph: Graph) -> Floats:
    tails, heads = (ends.astype(np.int32) for ends in graph.edge_ends)
    joined = csr_array((np.ones(len(tails)), (tails, heads)), shape=graph.shape * 2)
    hops: Floats = shortest_path(joined, directed=False, unweighted=True)
    apart = np.isinf(hops)
    hops[apart] = 1 + 0.75 * hops.max(where=~apart, initial=0)  # separate parts settle side by side
    return hops


def _scaled(hops: Floats) -> Floats:
    """Classical multidimensional scaling: a first guess, with its long side level and node 0 at the left."""
    squares = hops**2
    values, vectors = np.linalg.eigh(squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares)
    xy: Floats = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0) / 2)
    xy *= np.where(xy[0] > 0, -1, 1)
    return xy + np.random.default_rng(0).normal(0, 0.01, xy.shape)  # or nodes with the same neighbours never part


def _relaxed(xy: Floats, hops: Floats) -> Floats:
    """Stress majorisation: each round brings the distances on the page closer to `hops`."""
    closeness = np.divide(1, hops, out=np.zeros_like(hops), where=hops > 0)
    inverse = np.linalg.inv(np.diag((closeness**2).sum(1)) - closeness**2 + 1 / len(hops))
    for _ in range(_ROUNDS):
        push = closeness / np.maximum(cdist(xy, xy), 1e-9)
        xy = inverse @ (push.sum(1)[:, None] * xy - push @ xy)
    return xy
