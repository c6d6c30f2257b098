"""`Region`: the nodes that a route of some length can reach, and where they lie."""

import math
from typing import Any

import numpy as np

from manyways.choosing.loops.kernels import (
    NO_NODE,
    Ground,
    Shunning,
    ShunningGraph,
    ShunningGrid,
    ShunningPricedGrid,
    ShunningTerrain,
)
from manyways.core.arrays import Array, Ids
from manyways.core.frontier import REACHED
from manyways.core.tolerances import SLACK
from manyways.search.trees import trees_from_both_ends
from manyways.search.trip import Leg
from manyways.spaces.graph.kernels import GraphArrays
from manyways.spaces.grid.kernels import GridArrays
from manyways.spaces.grid.priced.kernels import PricedGridArrays
from manyways.spaces.grid.terrain.kernels import TerrainArrays
from manyways.spaces.network import Network

_CLASSES: dict[type, Any] = {
    GraphArrays: ShunningGraph,
    GridArrays: ShunningGrid,
    PricedGridArrays: ShunningPricedGrid,
    TerrainArrays: ShunningTerrain,
}
_MOST_CELLS = 1024  # on a side


class Region:
    """Its arrays are as long as the map's, but only what it holds is ever touched.

    Attributes:
        least: The length of the shortest way between the ends, or `inf` if that is over `most`.
        nodes: Those within it.
    """

    def __init__(self, leg: Leg, most: float) -> None:
        self.leg, space, network = leg, leg.space, leg.space.network
        count = network.node_count
        self.ground = Ground(np.empty(count, np.complex64), np.zeros(count, np.uint32), np.empty(0, np.uint32), 0)
        scale = network.bucket_width / space.ruler.usual_length  # so that the buckets suit
        forward, backward = (arcs._replace(per_length=scale) for arcs in self.arcs_in(network))
        with trees_from_both_ends(leg, forward, backward, scale * most * (1 + SLACK)) as (from_start, to_goal):
            vertices = to_goal.reached[: to_goal.counts[REACHED]]
            lengths = (from_start.cost.take(vertices) + to_goal.cost.take(vertices)) / scale * (1 - SLACK)
        self.least = float(lengths.min()) if lengths.min() <= most else math.inf
        self.nodes: Ids = np.append(network.nodes_of(vertices[lengths <= most]), np.uint32(leg.start))
        self._place(*space.ruler.plan_view(leg.start, self.nodes))

    def _place(self, offsets: Array | None, street_width: float) -> None:
        nodes, (place, cell, _, _) = self.nodes, self.ground
        self.is_located = offsets is not None
        if offsets is None or not street_width:
            place[nodes], cell[nodes] = 0 if offsets is None else offsets / (np.abs(offsets).max() or 1), nodes + 1
            self.ground = Ground(place, cell, np.zeros(len(cell) + 1, np.uint32), 0)
            return
        corner = complex(offsets.real.min(), offsets.imag.min())
        extent = max(offsets.real.max() - corner.real, offsets.imag.max() - corner.imag)
        places = ((offsets - corner) / max(street_width, extent / _MOST_CELLS) + 2.5 + 2.5j).astype(np.complex64)
        width, height = int(places.real.max()) + 3, int(places.imag.max()) + 3
        place[nodes], cell[nodes] = places, places.imag.astype(np.uint32) * width + places.real.astype(np.uint32)
        self.ground = Ground(place, cell, np.zeros(width * height, np.uint32), width)

    @property
    def origin(self) -> complex:
        return complex(self.ground.place[self.leg.start])

    def arcs_in(self, network: Network) -> tuple[Shunning, Shunning]:
        """Forward and backward, in any copy of the map."""
        ruler, kind = self.leg.space.ruler.for_kernels(network), _CLASSES[type(network.forward)]
        forward, backward = (
            kind(arrays, network.identities, ruler, self.ground, is_reversed, 0.0, 0, 0.0, NO_NODE, NO_NODE)
            for arrays, is_reversed in ((network.forward, False), (network.backward, True))
        )
        return forward, backward
