"""Lengths and positions on a graph."""

import math
from typing import TYPE_CHECKING

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, frozen
from manyways.core.errors import InputError
from manyways.geo.coordinates import EARTH_RADIUS
from manyways.geo.headings import directions
from manyways.process.lazy import cached_property
from manyways.spaces.graph.kernels import GraphLengths
from manyways.spaces.network import Network
from manyways.spaces.ruler import Ruler

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph

_HALF_A_STREET = 14.0  # metres
_METRES_PER_DEGREE = math.radians(EARTH_RADIUS)


class GraphRuler(Ruler):
    def __init__(self, graph: "Graph") -> None:
        self._graph = graph
        if graph.whole is not graph:
            shared = "item_lengths", "usual_length", "total_length", "has_free_ways"
            vars(self).update({name: getattr(graph.whole.ruler, name) for name in shared})

    @cached_property
    def item_lengths(self) -> Floats:
        lengths = np.where(self._graph.costs < np.inf, self._graph.edge_lengths, 0.0)
        if not (is_fit := (lengths >= 0) & (lengths < np.inf)).all():
            edge = int(is_fit.argmin())
            raise InputError(
                f"Edge {edge} has the length {lengths[edge]:g}. Mend the attribute with with_attrs(length=...)."
            )
        return frozen(lengths)

    @cached_property
    def has_free_ways(self) -> bool:
        return bool(self.item_lengths[self._graph.costs == 0].any())

    @cached_property
    def _of_pieces(self) -> Floats:
        pieces = np.arange(len(self._graph.costs), self._graph.piece_count)
        begins, ends = self._graph.spans_of(pieces)
        return frozen(self.item_lengths[self._graph.edges_of(pieces)] * (ends - begins))

    @property
    def street_width(self) -> float:
        return 2 * _HALF_A_STREET * self._graph.street_index.metre if self._graph.is_streets else 0.0

    def for_kernels(self, network: Network) -> GraphLengths:
        return GraphLengths(network.identities.edge, self.item_lengths, self._of_pieces)

    def move_lengths(self, start: int, moves: Ids) -> Floats:
        begins, ends = self._graph.spans_of(moves)
        return self.item_lengths[self._graph.edges_of(moves)] * (ends - begins)

    def plan_view(self, origin: int, nodes: Ids) -> tuple[Array | None, float]:
        graph = self._graph
        if not graph.is_located:
            return None, 0.0
        offsets = directions(graph.xy_at(np.array([origin], np.uint32)), graph.xy_at(nodes), graph.crs)
        half = self.street_width / 2
        return offsets, half / _METRES_PER_DEGREE if graph.geographic else half
