"""`NextSteps`: a tree of cheapest routes to some goals, as the step to take from each cell or node."""

import math
from abc import ABC, abstractmethod
from typing import cast

import numpy as np

from manyways.core.arrays import Array, Flags, Ids, frozen
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.space import Space

NO_WAY = -1


class NextSteps(ABC):
    """See `FlowField`. `tree` holds a backward search's step for each vertex, and `has_step` is by place."""

    heads: Array  # flat: `next`, as positions
    edges: Array | None = None

    def __init__(self, space: Space, tree: Ids, has_step: Flags, goals: Ids) -> None:
        self._space, self.has_step = space, frozen(has_step)
        self.heads = self._read(tree)
        self.heads[goals] = goals
        frozen(self.heads)

    @staticmethod
    def kind_for(space: Space) -> type["NextSteps"]:
        is_graph = isinstance(space, Graph)
        if space.network.repeats_nodes if is_graph else space.prices.turns:
            raise InputError(
                f"A flow field has one next step for each {space.place_kind}, but here that depends on how a route "
                "arrives: this map has turn costs, banned turns or local-only edges. Use a map without them, "
                "or mw.shortest for each unit."
            )
        return _NodeSteps if is_graph else _CellSteps

    @abstractmethod
    def _read(self, tree: Ids) -> Array: ...

    @property
    @abstractmethod
    def next(self) -> Array: ...

    @property
    @abstractmethod
    def direction(self) -> Array: ...

    @property
    @abstractmethod
    def record(self) -> dict[str, Array]:
        """What JSON holds."""

    @abstractmethod
    def columns(self, places: Array) -> dict[str, Array]:
        """What a table holds for some places."""


class _CellSteps(NextSteps):
    def _read(self, tree: Ids) -> Array:
        """Where a cell has one vertex to start from and one to pass through, only the second kind form a tree."""
        network, count = self._space.network, math.prod(self._space.shape)
        passing = network.nodes_of(tree[network.vertex_count - count : network.vertex_count])
        return np.where(self.has_step, passing.view(np.int32), np.int32(NO_WAY))

    @cached_property
    def next(self) -> Array:
        shape = self._space.shape
        cells, heads = np.empty((*shape, 2), np.int32), self.heads.reshape(shape)
        cells[..., 0] = rows = heads // shape[1]  # which keeps NO_WAY
        cells[..., 1] = heads - np.maximum(rows, 0) * shape[1]
        return frozen(cells)

    @cached_property
    def direction(self) -> Array:
        shape, steps = self._space.shape, np.empty_like(self.next)
        for axis, lines in enumerate(np.indices(shape, np.int32, sparse=True)):
            steps[..., axis] = (self.next[..., axis] - lines) * self.has_step.reshape(shape)
        return frozen(steps)

    @property
    def record(self) -> dict[str, Array]:
        return {"next": self.next, "direction": self.direction}

    def columns(self, places: Array) -> dict[str, Array]:
        rows, cols = self.direction.reshape(-1, 2)[places].T.astype(np.int64)
        return {"row_step": rows, "col_step": cols}


class _NodeSteps(NextSteps):
    edges: Array

    def _read(self, tree: Ids) -> Array:
        network, count = cast(GraphNetwork, self._space.network), len(self.has_step)
        steps, (heads, edges) = network.backward.twin[tree[:count][self.has_step]], np.full((2, count), NO_WAY)
        heads[self.has_step] = network.nodes_of(network.forward.head[steps])
        edges[self.has_step] = network.items_of(steps)
        self.edges = frozen(edges)
        return np.asarray(heads)

    @property
    def next(self) -> Array:
        return self.heads

    @cached_property
    def direction(self) -> Array:
        nodes = np.arange(len(self.heads), dtype=np.uint32)
        return frozen(self._space.xy_at(self._after(nodes)) - self._space.xy_at(nodes))

    @property
    def record(self) -> dict[str, Array]:
        return {"next": self.next, "edges": self.edges}

    def columns(self, places: Array) -> dict[str, Array]:
        return {"next_node": self._after(places), "next_edge": self.edges[places]}

    def _after(self, nodes: Array) -> Array:
        """A node without a step stays where it is."""
        return np.where(self.has_step[nodes], self.heads[nodes], nodes)
