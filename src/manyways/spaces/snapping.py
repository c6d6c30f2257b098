"""From a point to the place that stands for it, or to why it is not on the map: what grids and graphs share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.core.errors import InputError
from manyways.geo.projection import WGS84, is_geographic, transformed
from manyways.spaces.places import POINTS, XY, LatLon, Place, Projected, Snap, Spot

MOST_OUTSIDE = 0.25  # of the map's diagonal: a point further out is a mistake


class Snapper(ABC):
    """The part of `Space` that snaps points."""

    place_kind: ClassVar[str]  # what messages and files call a place

    _crs: str | None = None
    _max_snap: float | None = None

    @property
    def max_snap(self) -> float:
        """The farthest that a point may be from the place that stands for it."""
        return self._usual_max_snap() if self._max_snap is None else self._max_snap

    def _usual_max_snap(self) -> float:
        return math.inf

    def snap(self, place: Place) -> Snap:
        """The node, spot or cell that stands for a place, and the distance to it, even beyond `max_snap`."""
        return self.snap_all([place])[0]

    def snap_all(self, places: Iterable[Place]) -> list[Snap]:
        """`snap` for each of a list, and much faster on a street map."""
        places = list(places)
        snaps = self._snapped(places, ["point"] * len(places), may_move=True)[0]
        return [
            snap if isinstance(place, POINTS) else Snap(self.place_at(self._index(place, "place")), 0.0)
            for place, snap in zip(places, snaps, strict=True)
        ]

    def locate(
        self, places: Sequence[Place], roles: Sequence[str], *, may_move: bool = True
    ) -> tuple[list[Snap], bool]:
        """As a search snaps its "start", "goal" or "waypoint". What is no point stays as it is, unchecked.

        It also says whether any has passed over a street that is cut off, which it does only if it `may_move`.
        """
        snaps, is_moved = self._snapped(places, roles, may_move=may_move)
        for place, role, snap in zip(places, roles, snaps, strict=True):
            if snap.distance and snap.distance > self.max_snap:
                unit = " m" * (self._crs is not None)
                raise InputError(
                    f"The {role} {place} is {snap.distance:,.1f}{unit} from the nearest {self.snaps_to}, which is over "
                    f"the limit of {self.max_snap:,.6g}{unit}. If the point is right, raise the limit with "
                    "space.with_max_snap(distance), or in a command --max-snap."
                )
        return snaps, is_moved

    def label_pockets(self) -> Ids | None:
        """On a grid, a label for each cell that it shares with all that it can reach."""
        return None

    @property
    def snaps_to(self) -> str:
        return f"open {self.place_kind}"

    def _snapped(self, places: Sequence[Place], roles: Sequence[str], *, may_move: bool) -> tuple[list[Snap], bool]:
        def snapped(place: Place, role: str) -> Snap:
            if isinstance(place, Spot):
                raise InputError(f"The {role} {place} lies along an edge, but this is no street map.")
            if not isinstance(place, LatLon | XY):
                return Snap(place, 0.0)
            index, distance = self._nearest(self._in_own_terms(place), role)
            return Snap(self.place_at(index), distance)

        return list(map(snapped, places, roles)), False

    @abstractmethod
    def place_at(self, index: int) -> Any:
        """The node label or `(row, col)` at a position: the inverse of `index`."""

    @abstractmethod
    def _index(self, place: Place, role: str) -> int: ...

    @abstractmethod
    def _nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]: ...

    def _in_own_terms(self, point: LatLon | XY) -> LatLon | XY:
        if isinstance(point, XY) or self._crs is None or is_geographic(self._crs):
            return point
        x, y = transformed(np.array([[point.lon, point.lat]]), WGS84, self._crs)[0].clip(-1e15, 1e15)
        return Projected(x, y, point)


def far_outside(point: LatLon | XY, role: str, distance: str, low: Any, high: Any, cause: str) -> InputError:
    return InputError(
        f"The {role} {point} is {distance} from the map, which spans x {low[0]:.8g} to {high[0]:.8g} "
        f"and y {low[1]:.8g} to {high[1]:.8g}. {cause}".rstrip()
    )


def not_on_earth(point: LatLon, role: str) -> InputError:
    return InputError(
        f"The {role} {point} is in degrees, but this map's coordinates are not known to be. "
        "Give XY(x, y) in the map's own coordinates, or say what they are with crs= or geographic=True."
    )


def likely_cause(xy: Floats, extent: Any, geographic: bool, swap_fits: bool) -> str:
    like_degrees = bool(np.all(np.abs(xy) <= 180))
    if swap_fits:
        return "Latitude and longitude look swapped." if geographic else "x and y look swapped."
    if geographic and not like_degrees:
        return "The map's coordinates are degrees: use LatLon(lat, lon)."
    if not geographic and like_degrees and np.abs(extent).max() > 360:
        return "These look like degrees, but the map's coordinates are not."
    return ""
