"""`Separation`: how much of two routes runs within a distance on the ground of the other."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Flags, Floats, Ints
from manyways.core.errors import InputError
from manyways.geo.projection import on_the_ground
from manyways.process.lazy import cached_property
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

_STATIONS = 400  # at which a route is tested
_PER_DISTANCE, _POINTS = 8, (256, 1 << 14)  # that stand for the route that it is tested against


class Separation:
    """A least distance between routes that call at some `waypoints`, which are positions."""

    def __init__(self, space: Space, distance: float, waypoints: Sequence[int] = ()) -> None:
        self.distance = checks.number("min_separation", distance, least=0)
        if not 0 < self.distance < math.inf:
            raise InputError(f"min_separation must be a finite distance above 0, not {distance!r}.")
        if not space.is_located:
            raise InputError("min_separation needs coordinates, and this graph has none. Give coords= when making it.")
        self._crs = space.crs
        self.waypoints = self.placed(space.xy_at(np.array(waypoints, np.uint32)))

    def __str__(self) -> str:
        return f"min_separation={self.distance:g}{' m' * (self._crs is not None)}"

    def placed(self, xy: Floats) -> Floats:
        return on_the_ground(xy, self._crs)

    def tracks(self, walk: Walk) -> list["Track"]:
        lines = walk.lines()
        points = self.placed(lines.values)
        return [Track(points[lines.which[begin:end]], self) for begin, end in pairwise(lines.offsets.tolist())]


class Track:
    """A route's line, as points at equal intervals."""

    def __init__(self, line: Floats, separation: Separation) -> None:
        self._line, self._along = line, np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
        length, stations = float(self._along[-1]), self._points(_STATIONS)
        self._count = int(np.clip(_PER_DISTANCE * length / separation.distance, *_POINTS))
        # So that the line between two points is not taken for farther than it is.
        self._reach = math.hypot(separation.distance, length / (self._count - 1) / 2)
        away = np.linalg.norm(stations[:, None] - np.vstack([line[[0, -1]], separation.waypoints]), axis=2)
        self.middle = stations[away.min(axis=1) > separation.distance]  # near its stops, no route can keep apart
        self._shares: dict[Track, float] = {}

    def _points(self, count: int) -> Floats:
        along = np.linspace(0, self._along[-1], count)
        return np.column_stack([np.interp(along, self._along, axis) for axis in self._line.T])

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree  # slow to import

        return KDTree(self._points(self._count), leafsize=32, balanced_tree=False)

    def is_near(self, points: Floats, margin: float = 0.0) -> Flags:
        return np.asarray(self._tree.query(points, distance_upper_bound=self._reach + margin)[0] < np.inf)

    def share_near(self, other: "Track") -> float:
        """Of its `middle`. It is 1 if it has none."""
        if other not in self._shares:
            self._shares[other] = float(other.is_near(self.middle).mean()) if len(self.middle) else 1.0
        return self._shares[other]

    def overlap(self, other: "Track", enough: float = 1.0) -> float:
        """The greater of their shares near each other, or any that is over `enough`."""
        share = self.share_near(other)
        return share if share > enough else max(share, other.share_near(self))


class Nearness:
    """Like `Overlaps`, for a `Separation`. Overlaps above `enough` may be understated, though not to below it."""

    def __init__(self, walk: Walk, separation: Separation, enough: float) -> None:
        self._tracks, self._enough = separation.tracks(walk), enough

    def between(self, ones: Ints, others: Ints) -> Floats:
        pairs = np.broadcast(ones, others)
        return np.array([self._tracks[one].overlap(self._tracks[other], self._enough) for one, other in pairs])


def check_is_alone(radius: float | None) -> None:
    if radius is not None:
        raise InputError("min_separation replaces the radius within which routes overlap. Give one of them.")
