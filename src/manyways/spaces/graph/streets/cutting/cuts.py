"""`Cuts`: some spots, and the pieces into which they divide their streets' edges."""

from collections.abc import Collection
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.process.lazy import cached_property
from manyways.spaces.graph.streets.index import StreetIndex
from manyways.spaces.places import Spot


class CutEdge(NamedTuple):
    edge: int
    spots: list[int]  # by their numbers, from its tail to its head
    pieces: range  # likewise


class Pieces(NamedTuple):
    edge: Ids
    begin: Floats  # as a fraction of the edge
    end: Floats


class Cuts:
    """Spot i is node `node_count + i`. An edge that is not cut is its own piece, and the others come after those.

    Attributes:
        streets: For each street that has spots, its edges.
        stops: The numbers of the spots at which a trip may stop and go on.
    """

    def __init__(self, index: StreetIndex, edge_count: int, spots: Collection[Spot], stops: Collection[Spot]) -> None:
        """Each spot is on its street's first edge."""
        self.spots = sorted(set(spots), key=lambda spot: (spot.edge, spot.fraction))
        self.number = {spot: number for number, spot in enumerate(self.spots)}
        self.stops = frozenset(self.number[spot] for spot in stops)
        self.streets: list[list[CutEdge]] = []
        self.rows: list[tuple[int, float, float]] = []  # `pieces`, as Python's values
        self.edge_count = edge_count
        for first, group in groupby(range(len(self.spots)), lambda number: self.spots[number].edge):
            numbers = list(group)
            fractions = [0.0, *(self.spots[number].fraction for number in numbers), 1.0]
            self.streets.append([])
            for edge, is_flipped in index.alike(first):
                begin = edge_count + len(self.rows)
                own = [1 - fraction for fraction in reversed(fractions)] if is_flipped else fractions
                self.rows += [(edge, *ends) for ends in pairwise(own)]
                pieces = range(begin, edge_count + len(self.rows))
                self.streets[-1].append(CutEdge(edge, numbers[::-1] if is_flipped else numbers, pieces))

    @cached_property
    def pieces(self) -> Pieces:
        """Of the edges that are cut."""
        edges, begins, ends = np.array(self.rows).T
        return Pieces(edges.astype(np.uint32), begins, ends)
