"""What `matrix(of=...)` adds up, step by step, along the routes of a tree."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Floats, Ids
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.scores.attributes import numbers_in
from manyways.search.one_to_many.kernels import add_down, list_branches
from manyways.search.tree_kernels import Tree
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.rules.turn_topology import TurnTopology
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.movement import step_lengths
from manyways.spaces.space import Space

Measure = Callable[[Ids, Ids, Ids], Floats]
"""From the steps of a tree, their tails and their heads: what each adds. A root is its own tail, and has no step."""


class Measures(NamedTuple):
    forward: Measure
    backward: Measure  # for a tree from a goal, whose steps are travelled from head to tail


class EdgeAmounts(NamedTuple):
    network: GraphNetwork  # with the graph's costs, and an arc for each turn if those have amounts
    by_edge: Floats
    by_turn: Floats | None = None


def is_named(of: Any, name: str) -> bool:
    return isinstance(of, str) and of == name


def is_the_cost(space: Space, of: Any) -> bool:
    if is_named(of, "time"):
        has_times = "time" in space.attrs or getattr(space, "edge_times", None) is not None
        has_times |= space.unit != "seconds" and getattr(space, "walking_friction", None) is not None
        if not has_times and space.unit != "seconds":
            raise InputError("This map knows no times: it has no attribute 'time', and its costs are not in seconds.")
        return not has_times
    return of is None or (is_named(of, "cost") and "cost" not in space.attrs)


def edge_amounts(graph: Graph, of: Any) -> EdgeAmounts:
    network = graph.network
    if is_named(of, "length"):
        return EdgeAmounts(network, _numbers(graph, graph.edge_lengths))
    if not is_named(of, "time") or graph.edge_times is None:
        return EdgeAmounts(network, _numbers(graph, of))
    times = _numbers(graph, graph.edge_times)
    if graph.turn_times is None:
        return EdgeAmounts(network, times)
    if not isinstance(topology := network.topology, TurnTopology):
        topology = TurnTopology(topology, None)
        network = GraphNetwork(topology, network.costs, None)
    return EdgeAmounts(network, times, graph.turn_times.between(topology.previous, topology.forward.edge, len(times)))


def arc_measure(by_arc: Floats) -> Measure:
    padded = np.append(by_arc, 0.0)  # a root's step is past the end
    return lambda steps, tails, heads: padded.take(steps, mode="clip")


def cell_measures(grid: Grid, of: Any) -> Measures:
    """A length or a walking time is that of the steps. An attribute counts for every cell, both ends too."""
    nodes_of = grid.network.nodes_of
    if is_named(of, "time") and "time" not in grid.attrs:
        return Measures(
            partial(_walking_times, grid), lambda steps, heads, tails: _walking_times(grid, steps, tails, heads)
        )
    if not is_named(of, "length"):
        values = _numbers(grid, of)

        def amounts(steps: Ids, tails: Ids, heads: Ids) -> Floats:
            (knights, crossed), added = (
                grid.network.crossings(*map(nodes_of, (tails, heads))),
                values.take(nodes_of(heads)),
            )
            added[knights] += values.take(crossed).sum(axis=1)
            return added

        return Measures(amounts, amounts)

    def lengths(steps: Ids, tails: Ids, heads: Ids) -> Floats:
        cells = grid.places_at(nodes_of(np.column_stack([tails, heads]).ravel()))
        return cast(Floats, np.where(tails == heads, 0.0, step_lengths(grid.georeference.lengths, cells)[::2]))

    return Measures(lengths, lengths)


def _walking_times(grid: Grid, steps: Ids, tails: Ids, heads: Ids) -> Floats:
    """Each step as a route of its own."""
    times, moving = np.zeros(len(tails)), np.flatnonzero(tails != heads)
    paths = Paths(np.arange(len(moving) + 1), tails[moving], times[moving])
    times[moving] = grid.walk(paths, grid.network.nodes_of(heads[moving])).durations
    return times


def totals_at(ends: Ids, tree: Tree, arrays: SpaceArrays, measure: Measure) -> Floats:
    """The tree has reached them all."""
    position, vertices, parents = np.empty((3, len(tree.cost)), np.uint32)
    count = list_branches(arrays, tree.step, ends, position, vertices, parents)
    vertices, parents = vertices[:count], parents[:count]
    amounts = measure(tree.step.take(vertices), vertices.take(parents), vertices)
    add_down(parents, amounts)
    return amounts.take(position.take(ends))


def _numbers(space: Space, of: Any) -> Floats:
    if not isinstance(of, str) and np.shape(of) != space.costs.shape:
        raise InputError(f"of takes the name of an attribute, or an array shaped like the costs, {space.costs.shape}.")
    return numbers_in(space, of)
