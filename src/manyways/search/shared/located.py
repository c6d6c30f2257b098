"""`Locator`: the places of many trips as positions, snapped in bulk. A bad one spoils no other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ints
from manyways.core.errors import InputError
from manyways.spaces.graph.streets.cutting.terminals import Terminals
from manyways.spaces.places import POINTS, Snap, Spot
from manyways.spaces.space import Space


class Problem(NamedTuple):
    place: str
    reason: str


class Positions(NamedTuple):
    """Spots come after the nodes, and -k is a bad place, which is `problems[k]`."""

    indices: Ints
    distances: Floats  # from the point given


class Located(NamedTuple):
    """They differ for a point by a street that is cut off. As in `shortest`, a trip uses `nearest` if it can."""

    usual: Positions
    nearest: Positions


class Locator:
    def __init__(self, space: Space) -> None:
        self._space, self.node_count = space, int(np.prod(space.shape))
        self._spots: dict[Spot, int] = {}
        self.problems: dict[int, Problem] = {}

    @property
    def terminals(self) -> Terminals:
        """The spots so far."""
        edges = np.array([spot.edge for spot in self._spots], np.int64)
        return Terminals(edges, np.array([spot.fraction for spot in self._spots]), np.empty((0, 2), np.int64))

    def locate(self, places: Sequence[Any], role: str) -> Located:
        rows = [row for row, place in enumerate(places) if isinstance(place, POINTS)]
        snapped = dict(zip(rows, self._snapped([places[row] for row in rows], role), strict=True))
        indices, distances = np.empty((2, len(places)), np.int64), np.zeros((2, len(places)))
        usual, others = [], {}
        for row, place in enumerate(places):
            snaps = snapped.get(row)
            if snaps is None:
                usual.append(self._index(place, place, role))
            elif isinstance(snaps, InputError):
                usual.append(self._refused(place, snaps))
            else:
                usual.append(self._index(place, snaps[0].place, role))
                distances[:, row] = snaps[0].distance
                if snaps[1] != snaps[0] and usual[-1] >= 0:
                    others[row] = snaps[1]
        indices[:] = usual
        for row, snap in others.items():
            indices[1, row], distances[1, row] = self._index(places[row], snap.place, role), snap.distance
        is_bad = indices[1] < 0
        indices[0, is_bad] = indices[1, is_bad]
        own = Positions(indices[0], distances[0])
        return Located(own, Positions(indices[1], distances[1]) if others else own)

    def _snapped(self, points: list[Any], role: str) -> list[tuple[Snap, Snap] | InputError]:
        """All at once, or if one is refused, by halves."""
        try:
            usual, is_moved = self._space.locate(points, [role] * len(points))
            nearest = self._space.locate(points, [role] * len(points), may_move=False)[0] if is_moved else usual
        except InputError as error:
            if len(points) == 1:
                return [error.with_traceback(None)]
            half = len(points) // 2
            return self._snapped(points[:half], role) + self._snapped(points[half:], role)
        return list(zip(usual, nearest, strict=True))

    def _index(self, given: Any, snapped: Any, role: str) -> int:
        if isinstance(snapped, Spot):
            return self.node_count + self._spots.setdefault(snapped, len(self._spots))
        try:
            return self._space.index(snapped, role)
        except InputError as error:
            return self._refused(given, error)

    def _refused(self, place: Any, error: InputError) -> int:
        self.problems[len(self.problems) + 1] = Problem(ascii(place), str(error))
        return -len(self.problems)


def as_list(places: Array | Sequence[Any]) -> list[Any]:
    """An array's rows become cells."""
    if not isinstance(places, np.ndarray):
        return list(places)
    return list(map(tuple, places.tolist())) if places.ndim == 2 else list(places.tolist())


def place_at(space: Space, terminals: Terminals, index: int) -> Any:
    spot = index - int(np.prod(space.shape)) if len(terminals.edges) else -1
    return space.place_at(index) if spot < 0 else Spot(terminals.edges.item(spot), terminals.fractions.item(spot))
