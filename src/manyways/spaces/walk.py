"""`Walk`: the nodes and steps of many routes, as flat arrays."""

from functools import cached_property
from typing import cast

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.frontier import write_step_costs
from manyways.core.paths import Paths
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.spaces.space import Space


class Walk:
    """A route's **items** are what its attributes belong to: its edges, or on a grid its cells, the goal too.

    `items` has those of all routes end to end, and `item_routes` says whose each is. `step_routes` does so for steps.
    """

    def __init__(self, space: Space, paths: Paths, goals: int | Ints) -> None:
        """`goals` is the last node or cell of each route, or of all."""
        self.space, self.paths, self._goals = space, paths, goals
        self.on_graph = isinstance(space, Graph)

    @cached_property
    def nodes(self) -> Ids:
        """Every route's nodes or cells, from start to goal."""
        return np.insert(self.space.network.nodes_left(self.paths.steps), self.paths.offsets[1:], self._goals)

    @cached_property
    def step_routes(self) -> Ints:
        return np.arange(len(self.paths)).repeat(self.paths.lengths)

    @cached_property
    def step_tails(self) -> Ints:
        """For each step, where in `nodes` it begins. It ends at the next."""
        return np.arange(len(self.paths.steps)) + self.step_routes

    @cached_property
    def step_costs(self) -> Floats:
        costs, paths = np.empty(len(self.paths.steps)), self.paths
        write_step_costs(self.space.network.forward, paths.steps, self.nodes[self.step_tails + 1], costs)
        return costs

    @cached_property
    def step_lengths(self) -> Floats:
        """On a grid, the length of each step on the ground."""
        return cast(Grid, self.space).georeference.step_lengths(self.space.places_at(self.nodes))[self.step_tails]

    @cached_property
    def items(self) -> Ids:
        return self.space.network.items_of(self.paths.steps) if self.on_graph else self.nodes

    @cached_property
    def item_offsets(self) -> Ints:
        return self.paths.offsets if self.on_graph else self.paths.offsets + np.arange(len(self.paths) + 1)

    @cached_property
    def item_routes(self) -> Ints:
        return self.step_routes if self.on_graph else np.arange(len(self.paths)).repeat(self.paths.lengths + 1)

    def shared_among_items(self, by_step: Floats) -> Floats:
        """An edge has its step's amount; a cell has half of that of each step beside it."""
        if self.on_graph:
            return by_step
        by_cell = np.zeros(len(self.nodes))
        by_cell[self.step_tails] = by_step / 2
        by_cell[self.step_tails + 1] += by_step / 2
        return by_cell

    def total(self, routes: Ints, values: Array) -> Floats:
        """For each route, the sum of its values. `routes` says whose each value is."""
        return np.bincount(routes, values, len(self.paths)).astype(np.float64)

    def greatest(self, routes: Ints, values: Array) -> Floats:
        """Like `total`. 0 for a route that has no values."""
        return self.reduced(np.maximum, routes, values)

    def reduced(self, operation: np.ufunc, routes: Ints, values: Array) -> Floats:
        results = np.zeros(len(self.paths))
        firsts = np.flatnonzero(np.diff(routes, prepend=-1))
        results[routes[firsts]] = operation.reduceat(values, firsts)
        return results
