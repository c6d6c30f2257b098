"""Where a graph's nodes are: in a plane, or on the Earth."""

from typing import Any

import numpy as np

from manyways.core.arrays import Floats, frozen
from manyways.process.lazy import cached_property

EARTH_RADIUS = 6_371_008.8  # metres


def is_on_earth(lon: Any, lat: Any) -> Any:
    """Of numbers or of arrays, in degrees. Longitudes may run from -180 or from 0."""
    return (abs(lon) <= 360) & (abs(lat) <= 90)


def wrapped(lon: Floats, west: Floats | float = -180.0) -> Floats:
    """The same longitudes, from `west` up to 360 degrees east of it."""
    return np.asarray(lon - 360 * np.floor((lon - west) / 360))


class Coordinates:
    def __init__(self, xy: Floats, geographic: bool) -> None:
        self.xy = frozen(xy)
        self.geographic = geographic

    def __reduce__(self) -> tuple[Any, ...]:
        return Coordinates, (self.xy, self.geographic)

    @cached_property
    def points(self) -> Floats:
        """The nodes in three dimensions, where the nearest point is nearest on the ground too."""
        return self.embed(self.xy)

    def embed(self, xy: Floats) -> Floats:
        if not self.geographic:
            return np.column_stack([xy, np.zeros(len(xy))])
        lon, lat = np.radians(xy).T
        ring = np.cos(lat)
        return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)])

    def distance(self, one: Floats, other: Floats) -> Any:
        """Between embedded points: in the plane's own unit, or in metres on the Earth."""
        chord = np.linalg.norm(one - other, axis=-1)
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / 2, 1)) if self.geographic else chord
