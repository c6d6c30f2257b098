"""Where a graph's nodes are: in a plane, or on the Earth."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from manyways.core.arrays import Floats, frozen
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.spaces.graph.labels import Labels

EARTH_RADIUS = 6_371_008.8  # metres
_FARTHEST = 1e150  # squares must not overflow


class Coordinates:
    def __init__(self, xy: Floats, geographic: bool) -> None:
        self.xy = frozen(xy)
        self.geographic = geographic

    def __reduce__(self) -> tuple[Any, ...]:
        return Coordinates, (self.xy, self.geographic)

    @classmethod
    def checked(cls, coords: Any, labels: Labels, geographic: bool, *, ordered: bool) -> "Coordinates":
        """`ordered` says whether the user knows the order of the nodes, and so may give an array."""
        if isinstance(coords, Mapping):
            try:
                coords = [coords[label] for label in labels.values.tolist()]
            except KeyError as missing:
                raise InputError(f"coords has no position for node {missing.args[0]!r}.") from None
        elif not ordered:
            raise InputError(
                "An array of coords needs nodes= to say which row is which node, unless the labels are "
                "0 to n - 1. Or give coords as a mapping from label to (x, y)."
            )
        xy = as_floats("coords", coords)
        if xy.shape != (len(labels), 2):
            raise InputError(f"coords needs one (x, y) for each of {len(labels):,} nodes, not shape {xy.shape}.")
        usable = np.abs(xy) <= ((360, 90) if geographic else _FARTHEST)
        if not usable.all():
            first = int(np.argmin(usable.all(axis=1)))
            wanted = "(longitude, latitude) in degrees, in that order" if geographic else "a finite (x, y)"
            raise InputError(f"Node {labels.at(first)!r} is at {tuple(xy[first].tolist())}, which is not {wanted}.")
        return cls(xy, geographic)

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
