"""`HeightProfile`: the heights along a graph's edges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.spaces.places import Spot


class HeightProfile(NamedTuple):
    """In metres, at each point of each edge's shape."""

    places: Floats  # as `along_lines` gives them
    heights: Floats
    at_nodes: Floats  # NaN for one without edges
    elevation: Array  # the attribute that holds each edge's mean
    climb: Array  # and the sum of its rises

    def at(self, edges: Array, fractions: Floats) -> Floats:
        return np.asarray(np.interp(2.0 * edges + fractions, self.places, self.heights))

    def at_places(self, indices: Array, spots: Sequence[Spot]) -> Floats:
        """Of nodes, and beyond them of these spots."""
        heights, beyond = self.at_nodes.take(indices, mode="clip"), indices.astype(np.int64) - len(self.at_nodes)
        own = [spots[number] for number in beyond[beyond >= 0].tolist()]
        heights[beyond >= 0] = self.at(np.array([spot.edge for spot in own]), np.array([spot.fraction for spot in own]))
        return heights


def along_lines(offsets: Ints, travelled: Array) -> Floats:
    """For each point, twice its line's number plus its fraction of that line. So one `np.interp` serves all lines."""
    counts, lasts = np.diff(offsets), offsets[1:] - 1
    fractions = travelled / np.where(travelled[lasts] > 0, travelled[lasts], 1).repeat(counts)
    fractions[lasts] = 1
    return np.asarray(2.0 * np.arange(len(counts)).repeat(counts) + fractions)
