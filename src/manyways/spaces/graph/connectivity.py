"""Which nodes of a graph can reach which, over its open edges and ignoring its rules."""

from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Ids, frozen

LARGEST_ISLAND = 64  # nodes


def adjacency(count: int, tails: Array, heads: Array) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(tails)), (tails.astype(np.int32), heads.astype(np.int32))), shape=(count, count))


class Reach:
    """The strongly connected components, and the one-way edges between them."""

    def __init__(self, count: int, tails: Ids, heads: Ids, directed: bool) -> None:
        from scipy.sparse.csgraph import connected_components

        count, components = connected_components(adjacency(count, tails, heads), directed, "strong")
        self.components: Array = frozen(components)
        crosses = components[tails] != components[heads]
        self._between = adjacency(count, components[tails[crosses]], components[heads[crosses]])
        self._weak = connected_components(self._between, connection="weak")[1]

    def joins(self, one: int, other: int) -> bool:
        """Whether they would be joined if every edge ran both ways."""
        return bool(self._weak[self.components[one]] == self._weak[self.components[other]])

    def leads(self, start: int, goal: int) -> bool:
        from scipy.sparse.csgraph import breadth_first_order

        first, last = self.components[start], self.components[goal]
        return bool(first == last or last in breadth_first_order(self._between, first, return_predecessors=False))


def neighbor_counts(count: int, tails: Ids, heads: Ids) -> Array:
    onward = adjacency(count, tails[tails != heads], heads[tails != heads])
    return np.asarray(np.diff((onward + onward.T).tocsr().indptr))


def are_in_tiny_parts(component: Array) -> Flags:
    sizes = np.bincount(component)
    return np.asarray(((sizes <= LARGEST_ISLAND) & (2 * sizes < sizes.max()))[component])


def main_network(count: int, tails: Ids, heads: Ids) -> tuple[Flags, Flags, Flags]:
    """For each vertex: whether its strong component is not tiny, whether it can be reached from such a one, and whether
    it leads to one.
    """
    from scipy.sparse.csgraph import connected_components, dijkstra

    count, component = connected_components(adjacency(count, tails, heads), connection="strong")
    is_main, between = ~are_in_tiny_parts(component), adjacency(count, component[tails], component[heads])
    after, before = (
        dijkstra(graph, indices=np.unique(component[is_main]), min_only=True)[component] < np.inf
        for graph in (between, between.T.tocsr())
    )
    return is_main, after, before
