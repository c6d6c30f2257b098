"""`Smoother`: from a route on a grid to the cells that its straight legs join."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Flags, Floats, Ids, Ints, frozen
from manyways.spaces.grid.clearance import Clearance
from manyways.spaces.grid.movement import Moves
from manyways.spaces.grid.smoothing.kernels import Profile, Smoothing, mark_corners
from manyways.spaces.grid.terrain.table import NO_TABLE
from manyways.spaces.places import Place

if TYPE_CHECKING:
    from manyways.spaces.grid.grid import Grid

_OFFSET_PER_STEP, _USUAL_OFFSETS = 0.01, (2, 20)  # cells; docs/games.md has the measurements
_LEVEL = frozen(np.empty((0, 0)))


class Smoother:
    """`costs` are those of a unit of length in each cell."""

    def __init__(
        self, grid: "Grid", costs: Floats, moves: Moves, clearance: Clearance | None, max_offset: float | None
    ) -> None:
        self._grid, self._costs, self._clearance = grid, costs, clearance
        self._max_offset = None if max_offset is None else checks.number("max_offset", max_offset, least=0)
        heights = _LEVEL if grid.heights is None else grid.heights
        self._profile = Profile(heights, moves.slopes.table if moves.slopes else NO_TABLE, 1 + moves.has_knights)

    def __call__(self, indices: Ids, waypoints: Sequence[Place]) -> Ints:
        grid = self._grid
        cells, stops = grid.places_at(indices), np.isin(indices, grid.index_each(waypoints, "waypoint"))
        stops[[0, -1]] = True
        usual = np.clip(_OFFSET_PER_STEP * (len(cells) - 1), *_USUAL_OFFSETS) * max(grid.cell_size)
        limit = float(usual) if self._max_offset is None else self._max_offset
        lengths = frozen(grid.georeference.lengths)  # a pickle's are writable, which would compile the kernel again
        task = Smoothing(self._profile, self._costs, lengths, cells, np.empty(len(cells)), limit)

        def smooth(stops: Flags) -> Flags:
            mark_corners(task, stops, kept := stops.copy())
            return kept

        return np.asarray(cells[self._clearance.smoothed(cells, stops, smooth) if self._clearance else smooth(stops)])
