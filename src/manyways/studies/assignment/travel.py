"""Routes as a study stores them, whichever network they were found on.

They are `Paths` whose steps are the map's edges or cells. Their extras are `pair`, the path `size`, any `score`, and
`first_part` and `last_part`: how much of the first and of the last edge is travelled. If they are `measured`, they
also have the `length`, `duration`, `climb` and `steepest` that the map knows.
"""

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints, offsets_of
from manyways.core.paths import Paths
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.streets.cutting.terminals import TerminalNetwork
from manyways.spaces.graph.walk import GraphWalk
from manyways.spaces.walk import Walk
from manyways.studies.assignment.kernels import path_sizes
from manyways.writers.columns.measures import measures_in


def travel_of(walk: Walk, owners: Ints, *, measured: bool) -> Paths:
    """`owners` are the routes' pairs, in order."""
    space, offsets, items = walk.space, walk.item_offsets, walk.items
    sizes = np.ones(len(owners))
    if _has_sets(owners):
        sizes = _sizes(owners, offsets, walk.pieces, space.piece_count, walk.shared_among_items(walk.step_costs))
    parts = np.ones((2, len(owners)))
    if space.spots and len(items):  # a route that passes one of its own ends goes on along the same edge
        begins_edge = walk.nodes[walk.step_tails] < space.shape[0]
        begins_edge[offsets[:-1][walk.paths.lengths > 0]] = True
        firsts = np.flatnonzero(begins_edge)
        offsets, items = firsts.searchsorted(offsets), items[firsts]
        parts = _at_ends(offsets, np.add.reduceat(np.asarray(walk.shares), firsts).clip(max=1), None)
    return _stored(walk.paths, offsets, items, owners, sizes, parts, measures_in(walk) if measured else {})


def travel_between_terminals(
    graph: Graph, network: TerminalNetwork, paths: Paths, owners: Ints, *, measured: bool
) -> Paths:
    steps, sizes = paths.steps, np.ones(len(owners))
    if _has_sets(owners):
        sizes = _sizes(owners, paths.offsets, network.pieces_of(steps), network.piece_count, network.step_costs(steps))
    parts = _at_ends(paths.offsets, network.shares, steps)
    measures = measures_in(_TerminalWalk(graph, network, paths)) if measured else {}
    return _stored(paths, paths.offsets, network.items_of(steps), owners, sizes, parts, measures)


class _TerminalWalk(GraphWalk):
    """Only for `measures_in`: its steps are not those of the graph's own network."""

    def __init__(self, graph: Graph, network: TerminalNetwork, paths: Paths) -> None:
        super().__init__(graph, paths, 0)
        self._network = network
        self.items, self.step_costs = network.items_of(paths.steps), network.step_costs(paths.steps)

    @property
    def shares(self) -> Floats:
        return self._network.shares.take(self.paths.steps)


def _stored(
    paths: Paths, offsets: Ints, items: Ids, owners: Ints, sizes: Floats, parts: Floats, measures: dict[str, Floats]
) -> Paths:
    scores = {"score": paths.extras["score"]} if "score" in paths.extras else {}
    extras = {"pair": owners, "size": sizes, "first_part": parts[0], "last_part": parts[1]}
    return Paths(offsets, items, paths.costs, extras | scores | measures)


def _at_ends(offsets: Ints, shares: Floats, steps: Ids | None) -> Floats:
    """A row of each route's first share, and one of its last. `shares` is by step, or without `steps` by position."""
    parts, moves = np.ones((2, len(offsets) - 1)), np.diff(offsets) > 0
    ends = np.array([offsets[:-1][moves], offsets[1:][moves] - 1])
    parts[:, moves] = shares[ends if steps is None else steps[ends]]
    return parts


def _has_sets(owners: Ints) -> bool:
    return bool(np.any(owners[1:] == owners[:-1]))


def _sizes(owners: Ints, offsets: Ints, pieces: Ids, piece_count: int, weights: Floats) -> Floats:
    sets, sizes = offsets_of(np.unique(owners, return_counts=True)[1]), np.empty(len(owners))
    path_sizes(sets, offsets, pieces, weights, np.zeros(piece_count, np.uint32), np.zeros(piece_count), sizes)
    return sizes
