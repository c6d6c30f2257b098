"""The true shapes of a graph's edges."""

from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ints, frozen, ranges
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates, wrapped


class Lines(NamedTuple):
    """Line i has the points `xy[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    xy: Floats

    @classmethod
    def of(cls, lines: list[Floats]) -> "Lines":
        return cls(np.cumsum([0, *map(len, lines)]), np.concatenate([np.empty((0, 2)), *lines]))

    @classmethod
    def checked(cls, given: Any, count: int) -> "Lines":
        """From `Lines`, or a list with each line's `(x, y)` points or `None`."""
        if not isinstance(given, Lines):
            lines = [as_floats("shapes", () if line is None else line) for line in given]
            if any(line.size and line.shape[1:] != (2,) for line in lines):
                raise InputError("Each of shapes must be a list of (x, y) points, or None.")
            given = cls.of([xy.reshape(-1, 2) for xy in lines])
        if len(given.offsets) != count + 1:
            raise InputError(f"shapes has {len(given.offsets) - 1:,} lines, but needs one for each of {count:,} edges.")
        if not np.isfinite(given.xy).all():
            raise InputError("shapes holds a point that is not finite.")
        return cls(frozen(np.array(given.offsets, np.int64)), frozen(as_floats("shapes", given.xy)))

    @classmethod
    def between(
        cls, starts: Floats, ends: Floats, bends: "Lines | None", edges: Array, backward: Any = False
    ) -> "Lines":
        """A line from each start to its end, by its edge's bends: in reverse where it runs `backward`."""
        if bends is None:
            return cls(2 * np.arange(len(edges) + 1), np.hstack([starts, ends]).reshape(-1, 2))
        inner = cls.slices(bends.xy, bends.offsets[edges], bends.offsets[edges + 1], backward)
        offsets = inner.offsets + 2 * np.arange(len(edges) + 1)
        xy = np.empty((offsets[-1], 2))
        xy[offsets[:-1]], xy[offsets[1:] - 1] = starts, ends
        xy[ranges(offsets[:-1] + 1, np.diff(inner.offsets))[1]] = inner.xy
        return cls(offsets, xy)

    def travelled(self, where: Coordinates) -> Floats:
        """For each point, the distance along its line up to it."""
        points = where.embed(self.xy)
        total = np.r_[0, where.distance(points[1:], points[:-1])][: len(points)]
        total[self.offsets[:-1]] = 0
        return np.asarray((total := total.cumsum()) - total[self.offsets[:-1]].repeat(np.diff(self.offsets)))

    def parts(self, begins: Floats, ends: Floats, where: Coordinates) -> "Lines":
        """Each line from one fraction of its length to another."""
        travelled, counts, firsts, lasts = self.travelled(where), np.diff(self.offsets), *self._ends()
        lengths = travelled[lasts]

        def at(fractions: Floats) -> tuple[Ints, Floats]:
            """The point before, and the place itself."""
            passed = np.add.reduceat(travelled <= (fractions * lengths).repeat(counts), firsts, dtype=np.int64)
            before = np.where(fractions > 0, np.minimum(firsts + passed - 1, lasts - 1), firsts)
            size, run = travelled[before + 1] - travelled[before], self.xy[before + 1] - self.xy[before]
            if where.geographic:
                run[:, 0] = wrapped(run[:, 0])
            along = (fractions * lengths - travelled[before]) / np.where(size > 0, size, 1)
            return before, np.where(fractions[:, None] < 1, self.xy[before] + along[:, None] * run, self.xy[lasts])

        (first, starts), (last, stops) = at(begins), at(ends)
        return Lines.between(starts, stops, Lines.slices(self.xy, first + 1, last + 1), np.arange(len(counts)))

    def _ends(self) -> tuple[Ints, Ints]:
        return self.offsets[:-1], self.offsets[1:] - 1

    def right_normals(self) -> Floats:
        """At each point, a unit vector to the right of travel, with y upwards. 0 where there is no direction."""
        pieces = _unit(np.diff(self.xy, axis=0, prepend=self.xy[:1], append=self.xy[-1:]))
        pieces[self.offsets[self.offsets < len(pieces)]] = 0  # from one line to the next
        return _unit(pieces[:-1] + pieces[1:])[:, ::-1] * (1, -1)

    @classmethod
    def slices(cls, xy: Floats, starts: Array, stops: Array, backward: Any = False) -> "Lines":
        """The lines `xy[start:stop]`, in reverse where `backward`."""
        offsets, points = ranges(starts, np.maximum(stops - starts, 0), backward)
        return cls(offsets, xy.take(points, axis=0))


def _unit(vectors: Floats) -> Floats:
    lengths = np.hypot(*vectors.T)[:, None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
