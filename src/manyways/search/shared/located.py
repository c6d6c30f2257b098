"""`Locator`: the places of many trips as positions, snapped in bulk. A bad one spoils no other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.core.errors import InputError
from manyways.spaces.graph.streets.cutting.terminals import Terminals
from manyways.spaces.places import POINTS, UNNAMED, AnyOf, Placed, Snap, Spot
from manyways.spaces.space import Space

_MOST_NAMED = 20


class Problem(NamedTuple):
    place: str
    reason: str
    closed_at: Snap | None = None  # where it lies, if all that is wrong is that its street is closed


class AreaEnd(NamedTuple):
    place: AnyOf
    members: Ints  # positions
    name: str

    @property
    def spots(self) -> list[Spot]:
        return [place for place in self.place.places if isinstance(place, Spot)]


class Positions(NamedTuple):
    """Spots come after the nodes, and -k is a bad place, which is `problems[k]`, or else `areas[k]`."""

    indices: Ints
    distances: Floats  # from the point given


class Located(NamedTuple):
    """They differ for a point by a street that is cut off. As in `shortest`, a trip uses `nearest` if it can.

    A place that is bad in `nearest` is bad in `usual` too. One that is bad only in `usual` serves just such trips.
    """

    usual: Positions
    nearest: Positions


class Locator:
    def __init__(self, space: Space) -> None:
        self._space, self.node_count = space, int(np.prod(space.shape))
        self._spots: dict[Spot, int] = {}
        self.problems: dict[int, Problem] = {}
        self.areas: dict[int, AreaEnd] = {}

    @property
    def terminals(self) -> Terminals:
        """The spots so far."""
        edges = np.array([spot.edge for spot in self._spots], np.int64)
        return Terminals(edges, np.array([spot.fraction for spot in self._spots]), np.empty((0, 2), np.int64))

    def locate(self, places: Sequence[Any], role: str) -> Located:
        rows = [row for row, place in enumerate(places) if isinstance(place, POINTS)]
        points = [places[row] for row in rows]
        usual, may_differ = self._snapped(points, role, may_move=True)
        nearest = self._snapped(points, role, may_move=False)[0] if may_differ else usual
        snapped, indices, distances = dict(zip(rows, nearest, strict=True)), [], np.zeros(len(places))
        for row, place in enumerate(places):
            if (snap := snapped.get(row)) is None:
                indices.append(self._index(place, place, role))
            elif isinstance(snap, InputError):
                indices.append(self._refused(place, snap, self._on_closed_street(place)))
            else:
                indices.append(self._index(place, snap.place, role))
                distances[row] = snap.distance
        own = Positions(np.array(indices, np.int64), distances)
        moves = {row: snap for row, snap in zip(rows, usual, strict=True) if indices[row] >= 0 and snap != snapped[row]}
        moved = Positions(own.indices.copy(), distances.copy()) if moves else own
        for row, snap in moves.items():
            if isinstance(snap, InputError):
                moved.indices[row] = self._refused(places[row], snap)
            else:
                moved.indices[row], moved.distances[row] = self._index(places[row], snap.place, role), snap.distance
        return Located(moved, own)

    def unusable(self, located: Located) -> tuple[dict[int, str], dict[int, Snap]]:
        """By position: why each bad place is so, but apart from them, where those on closed streets lie."""
        indices = located.nearest.indices
        bad = np.flatnonzero((indices < 0) & ~self.are_areas(indices))
        problems = {row: self.problems[-indices.item(row)] for row in bad.tolist()}
        closed = {row: problem.closed_at for row, problem in problems.items() if problem.closed_at}
        return {row: problem.reason for row, problem in problems.items() if row not in closed}, closed

    def islands_with_closures(self, indices: Ints) -> Ints:
        return self._space.islands_with_closures(indices, [spot.edge for spot in self._spots])

    def are_areas(self, indices: Ints) -> Flags:
        return np.isin(-indices, list(self.areas))

    def _snapped(self, points: list[Any], role: str, *, may_move: bool) -> tuple[list[Snap | InputError], bool]:
        """All at once, or if one is refused, by halves. Also whether any has moved or was refused."""
        try:
            snaps, is_moved = self._space.locate(points, [role] * len(points), may_move=may_move)
        except InputError as error:
            if len(points) == 1:
                return [error.with_traceback(None)], True
            halves = points[: len(points) // 2], points[len(points) // 2 :]
            return [snap for half in halves for snap in self._snapped(half, role, may_move=may_move)[0]], True
        return list(snaps), is_moved

    def _on_closed_street(self, refused: Any) -> Snap | None:
        """As a mere point, it has a place even there."""
        (snap,), _ = self._snapped([refused], "point", may_move=False)
        return snap if isinstance(snap, Snap) and isinstance(snap.place, Spot) else None

    def _index(self, given: Any, snapped: Any, role: str) -> int:
        if isinstance(snapped, Spot):
            return self.node_count + self._spots.setdefault(snapped, len(self._spots))
        try:
            return self._area(given, role) if isinstance(given, AnyOf) else self._space.index(snapped, role)
        except InputError as error:
            return self._refused(given, error)

    def _refused(self, place: Any, error: InputError, closed_at: Snap | None = None) -> int:
        self.problems[number := self._next_number] = Problem(ascii(place), str(error), closed_at)
        return -number

    def _area(self, given: AnyOf, role: str) -> int:
        space = self._space
        if any(isinstance(place, POINTS) for place in given.places):
            places = [snap.place for snap in space.locate(list(given.places), [role] * len(given.places))[0]]
            members = np.unique(
                [self._index(at, at, role) if isinstance(at, Spot) else space.index(at, role) for at in places]
            )
            given = AnyOf(places)
        else:
            given = Placed(given, space.indices(given, role))
            members = given.indices.astype(np.int64)
        name = f"any of {len(members):,} places" if given.name in (None, UNNAMED) else str(given.name)
        self.areas[number := self._next_number] = AreaEnd(given, members, name)
        return -number

    @property
    def _next_number(self) -> int:
        return len(self.problems) + len(self.areas) + 1


def first_few(names: Sequence[str]) -> str:
    others = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {others:,} more" * (others > 0)


def as_list(places: Array | Sequence[Any]) -> list[Any]:
    """An array's rows become cells."""
    if not isinstance(places, np.ndarray):
        return list(places)
    return list(map(tuple, places.tolist())) if places.ndim == 2 else list(places.tolist())


def place_at(space: Space, terminals: Terminals, index: int) -> Any:
    spot = index - int(np.prod(space.shape)) if len(terminals.edges) else -1
    return space.place_at(index) if spot < 0 else Spot(terminals.edges.item(spot), terminals.fractions.item(spot))
