"""The network of a level grid with 4 or 8 moves: the commonest kind, which has arrays and searches of its own."""

import copy

import numpy as np

from manyways.core.arrays import Flags, Floats, Ids, frozen
from manyways.process.lazy import cached_property
from manyways.spaces.grid.jump_kernels import JumpGrid, mark_stops
from manyways.spaces.grid.jump_rules import onward_table
from manyways.spaces.grid.kernels import MAX_MOVES, GridArrays, label_cells
from manyways.spaces.grid.movement import Moves
from manyways.spaces.grid.terrain.kernels import DIRECTIONS
from manyways.spaces.grid.terrain.network import TerrainNetwork

_ALLOWED = np.arange(1 << MAX_MOVES)[:, None] >> np.arange(MAX_MOVES) & 1
_MOVE_COUNT = {count: frozen(_ALLOWED[:, :count].sum(axis=1).astype(np.uint8)) for count in (4, MAX_MOVES)}
_ARC_DIRECTION = np.argsort(1 - _ALLOWED, axis=1, kind="stable").ravel()


def network_of(costs: Floats, moves: Moves) -> TerrainNetwork:
    return TerrainNetwork(costs, moves) if moves.has_knights or moves.slopes else GridNetwork(costs, moves)


class GridNetwork(TerrainNetwork):
    def __init__(self, costs: Floats, moves: Moves) -> None:
        super().__init__(costs, moves)
        across, down, diagonal = moves.least_lengths.tolist()
        width, rows_alike = costs.shape[1], len(moves.lengths) == 1
        lengths = np.array([down, across] * 2 + [diagonal] * 4)[_ARC_DIRECTION] if rows_alike else moves.lengths.ravel()
        self._parts_are_exact = True
        self._arrays = GridArrays(
            cell_cost=self.costs,
            moves=frozen(moves.legal(costs < np.inf).ravel()),
            move_count=_MOVE_COUNT[moves.count],
            offset=frozen((DIRECTIONS @ (width, 1))[_ARC_DIRECTION]),
            half_length=frozen(0.5 * lengths),
            rows_alike=rows_alike,
            width=width,
            across=across,
            down=down,
            diagonal=diagonal if moves.count == MAX_MOVES else across + down,
        )

    @property
    def forward(self) -> GridArrays:
        return self._arrays

    @cached_property
    def jumps(self) -> JumpGrid | None:
        """What jump point search needs, if every free cell costs the same."""
        grid, cost = self._arrays, self.cost_per_distance
        if not grid.rows_alike or np.any((grid.cell_cost > cost) & (grid.cell_cost < np.inf)):
            return None
        stops, height = np.zeros((4, self.vertex_count // 64 + 1), np.uint64), self.vertex_count // grid.width
        onward = onward_table(self.moves.count, self.moves.squeezes)
        jumps = JumpGrid(grid.moves, stops, onward, height, grid.width, grid.across, grid.down, grid.diagonal, cost)
        mark_stops(jumps, 0, height, 0, grid.width)
        return jumps

    def with_blocked(self, costs: Floats, blocked: Flags) -> "GridNetwork":
        """The network of `costs`, which are ours but for `blocked`. Only the block of cells round those is redone."""
        rows, cols = (np.flatnonzero(blocked.any(axis=axis)) for axis in (1, 0))
        if not len(rows):
            return self
        (top, bottom), (left, right) = near = [
            (max(int(lines[0]) - 1, 0), min(int(lines[-1]) + 2, size))
            for lines, size in zip((rows, cols), costs.shape, strict=True)
        ]
        around = tuple(slice(max(begin - 1, 0), end + 1) for begin, end in near)
        moves = self._arrays.moves.reshape(costs.shape).copy()
        redone = self.moves.legal(costs[around] < np.inf)[min(top, 1) :, min(left, 1) :]
        moves[top:bottom, left:right] = redone[: bottom - top, : right - left]
        changed = copy.copy(self)
        changed._prepared, changed.costs = {}, frozen(costs.ravel())
        changed._arrays = self._arrays._replace(cell_cost=changed.costs, moves=frozen(moves.ravel()))
        changed.parts, changed._parts_are_exact = self.parts, False  # what was apart still is
        for derived in ("terrain", "_least_cost", "cost_per_distance", "bucket_width", "jumps"):
            vars(changed).pop(derived, None)
        if self.jumps is not None:
            changed.jumps = self.jumps._replace(moves=changed._arrays.moves, stops=self.jumps.stops.copy())
            mark_stops(changed.jumps, top, bottom, left, right)
        return changed

    @cached_property
    def parts(self) -> Ids:
        return self._labelled()

    def _labelled(self) -> Ids:
        grid = self._arrays
        if grid.cell_cost.max() < np.inf:
            return np.broadcast_to(np.uint32(0), self.vertex_count)
        labels = np.empty(self.vertex_count, np.uint32)
        label_cells(grid.moves, grid.width, labels)
        return labels
