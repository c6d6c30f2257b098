"""`Clearance`: obstacles that are widened, so that a disc fits wherever a route goes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.core.errors import InputError
from manyways.core.tolerances import SLACK
from manyways.geo.georeference import Georeference
from manyways.process.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Clearance:
    """An obstacle is a whole cell, and all that lies beyond the map. A disc may graze one."""

    obstacles: Flags  # before they were widened
    radius: float
    where: Georeference

    def __str__(self) -> str:
        return f"the radius of {self.radius:g}{' m' * (self.where.crs is not None)}"

    def too_near(self, *, whole_cells: bool) -> Flags:
        """The cells whose centre, or with `whole_cells` any part, is within the radius of an obstacle.

        Nowhere between two or four neighbouring centres is nearer to an obstacle than the nearest of them. So centres
        will do, unless a step can pass the corner of a blocked cell.
        """
        (rows, cols), inset = self.obstacles.shape, 1.0 if whole_cells else 0.5
        rows_away, near = _rows_to_obstacle(self.obstacles), np.empty((rows, cols), np.bool_)
        columns = np.arange(cols, dtype=np.int32)
        for row in range(rows):
            if row < len(self.where.lengths):
                reaches = self._reaches(row, inset)
            reach = reaches.take(rows_away[row], mode="clip")
            line = near[row]
            np.greater_equal(np.maximum.accumulate(columns + reach), columns, out=line)
            line |= np.minimum.accumulate((columns - reach)[::-1])[::-1] <= columns
            line[: reaches[0]] = line[cols - reaches[0] :] = True
        return near

    def _reaches(self, row: int, inset: float) -> Array:
        """By how many rows away an obstacle is: how many columns it blocks on either side, or -1 for not its own."""
        (height, width), (rows, cols) = self.where.sides_at(row), self.obstacles.shape
        gaps = np.maximum(np.arange(rows + 1) - inset, 0) * height
        gaps = gaps[gaps < self._limit]
        with np.errstate(divide="ignore", over="ignore"):  # at a pole a cell has no width
            across = np.ceil(np.sqrt((self._limit - gaps) * (self._limit + gaps)) / width + inset) - 1
        return np.append(np.minimum(across, cols), -1).astype(np.int32)

    @property
    def _limit(self) -> float:
        return self.radius * (1 - SLACK)

    def smoothed(self, cells: Ints, stops: Flags, smooth: Callable[[Flags], Flags]) -> Flags:
        """What `smooth` keeps of a route, given `stops` and as many more as its legs need to stay clear."""
        pinned = stops.copy()
        while True:
            kept = np.flatnonzero(smooth(pinned))
            more = [
                begin + at for begin, end in pairwise(kept.tolist()) if (at := self._to_pin(cells[begin : end + 1]))
            ]
            if not more:
                break
            pinned[more] = True
        legs = np.diff(cells[kept], axis=0) @ (1, 1j)
        turns = legs[1:] * legs[:-1].conj()
        marked = stops.copy()
        marked[kept[1:-1][(turns.imag != 0) | (turns.real <= 0)]] = True
        return marked

    def _to_pin(self, section: Ints) -> int:
        """0 if the leg between its ends is clear; else its cell that is nearest to the corner that is most in the way.

        A leg begins and ends clear and crosses no obstacle, so only a corner can be too near it.
        """
        if len(section) < 3:
            return 0
        first, last = section[[0, -1]]
        sides = self.where.sides_at([first[0], last[0]]).min(axis=0)
        top, bottom = np.sort([first[0], last[0]]) + np.array([-1, 1]) * self.radius / sides[0]
        corners = self._corners[slice(*self._corners[:, 0].searchsorted([top, bottom]))]
        offsets, leg = (corners - first) * sides, (last - first) * sides
        away = np.hypot(*(offsets - (offsets @ leg / (leg @ leg or 1)).clip(0, 1)[:, None] * leg).T)
        if not np.any(away < self._limit):
            return 0
        return 1 + int(np.hypot(*((section[1:-1] - corners[away.argmin()]) * sides).T).argmin())

    @cached_property
    def _corners(self) -> Floats:
        """The convex corners of obstacles, as `(row, col)` with fractions, by row."""
        cells = self.obstacles
        above_left, above_right, left, right = cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]
        is_convex = (above_left | right) ^ (above_right | left)
        return np.asfortranarray(np.argwhere(is_convex) + 0.5)


def clearance_after(
    earlier: Clearance | None, costs: Floats, added: Flags, radius: float | None, where: Georeference
) -> Clearance | None:
    """That of a grid with these `costs`, once it has more obstacles and perhaps a radius."""
    least = earlier.radius if earlier else 0.0
    radius = least if radius is None else checks.number("radius", radius, least=0)
    if radius < least:
        raise InputError(f"This grid is already widened by {earlier}. For a smaller one, start from the original grid.")
    return Clearance(added | (earlier.obstacles if earlier else costs == np.inf), radius, where) if radius else None


def _rows_to_obstacle(obstacles: Flags) -> Array:
    """For each cell, how far it is along its column to the nearest obstacle, or to beyond the map."""
    away = np.empty(obstacles.shape, np.int32)
    for row in range(len(away)):
        np.multiply(away[row - 1] + 1 if row else 1, ~obstacles[row], out=away[row])
    for row in reversed(range(len(away))):
        np.minimum(away[row + 1] + 1 if row + 1 < len(away) else 1, away[row], out=away[row])
    return away
