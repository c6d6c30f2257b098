"""The network of a grid: each cell is a vertex, and its arcs are implicit."""

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen
from manyways.core.checks import typical_low_cost
from manyways.spaces.grid.jump_kernels import DOWNWARD, RIGHTWARD, JumpGrid, mark_stops
from manyways.spaces.grid.jump_rules import onward_table
from manyways.spaces.grid.kernels import MAX_MOVES, GridArrays, GridIdentities, label_cells
from manyways.spaces.grid.moves import MOVE_COUNTS
from manyways.spaces.network import Network, Workspaces

# Bit k of a cell's moves allows DIRECTIONS[k]. With 4 moves the diagonal bits make no arcs, but tell jumps of corners.
DIRECTIONS = np.column_stack([DOWNWARD, RIGHTWARD])

_ALLOWED = np.arange(1 << MAX_MOVES)[:, None] >> np.arange(MAX_MOVES) & 1
_MOVE_COUNT = {count: frozen(_ALLOWED[:, :count].sum(axis=1).astype(np.uint8)) for count in MOVE_COUNTS}
_ARC_DIRECTION = np.argsort(1 - _ALLOWED, axis=1, kind="stable").ravel()


class Moves:
    """The rules of movement on a grid, which its changed copies share along with spare search state."""

    def __init__(self, count: int, cut_corners: bool, lengths: Floats) -> None:
        self.count = count
        self.cut_corners = cut_corners
        self.squeezes = cut_corners and count == MAX_MOVES
        self.lengths = lengths  # as in `Georeference`
        self.workspaces = Workspaces()
        self.priced_workspaces: dict[Any, Workspaces] = {}  # by the layout of the vertices

    def __reduce__(self) -> tuple[Any, ...]:
        return Moves, (self.count, self.cut_corners, self.lengths)

    def legal(self, free: Flags) -> Array:
        """For each cell, one bit for each move that may be made from it."""
        rows, cols = free.shape
        padded = np.pad(free, 1).view(np.uint8)

        def beside(down: int, across: int) -> Array:
            return padded[1 + down : 1 + down + rows, 1 + across : 1 + across + cols]

        legal = np.zeros(free.shape, np.uint8)
        for bit, (down, across) in enumerate(DIRECTIONS.tolist()):
            allowed = beside(down, across)
            if down and across and not self.squeezes:
                allowed = allowed & beside(down, 0) & beside(0, across)
            legal |= allowed * np.uint8(1 << bit)
        legal *= free
        return legal


def step_lengths(lengths: Floats, cells: Ints) -> Floats:
    """From each cell to the next, which is one move away. `lengths` are a `Georeference`'s."""
    changes_row, changes_col = (np.diff(cells, axis=0) != 0).T
    upper = np.minimum(cells[1:, 0], cells[:-1, 0]) if len(lengths) > 1 else 0
    return np.asarray(lengths[upper, changes_row * (1 + changes_col)])


class GridNetwork(Network):
    def __init__(self, costs: Floats, moves: Moves) -> None:
        super().__init__(costs.size, moves.workspaces)
        across, down, diagonal = _least_lengths(moves.lengths)
        width, rows_alike = costs.shape[1], len(moves.lengths) == 1
        lengths = np.array([down, across] * 2 + [diagonal] * 4)[_ARC_DIRECTION] if rows_alike else moves.lengths.ravel()
        self.moves, self._parts_are_exact = moves, True
        self._usual_step = float(np.median(moves.lengths.min(axis=1)))
        self._arrays = GridArrays(
            cell_cost=frozen(costs.ravel()),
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

    @property
    def backward(self) -> GridArrays:
        return self._arrays

    @property
    def identities(self) -> GridIdentities:
        return GridIdentities(0, 0)

    @property
    def costs(self) -> Floats:
        return self._arrays.cell_cost

    @cached_property
    def cost_per_distance(self) -> float:
        return float(self._arrays.cell_cost.min())

    @cached_property
    def bucket_width(self) -> float:
        return typical_low_cost(self._arrays.cell_cost) * self._usual_step or 1.0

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

    def label_components(self) -> Ids:
        """For each cell, a label that it shares with all that it can reach."""
        if not self._parts_are_exact:
            self.parts, self._parts_are_exact = self._labelled(), True
        return self.parts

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
        changed._prepared = {}
        changed._arrays = self._arrays._replace(cell_cost=frozen(costs.ravel()), moves=frozen(moves.ravel()))
        changed.parts, changed._parts_are_exact = self.parts, False  # what was apart still is
        for derived in ("cost_per_distance", "bucket_width", "jumps"):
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


def _least_lengths(lengths: Floats) -> list[float]:
    """The sides and the diagonal of a rectangle that is nowhere longer than a step, as the octile bound needs."""
    across, down, diagonal = least = lengths.min(axis=0).tolist()
    if len(lengths) == 1:
        return list(least)
    shrink = min(1.0, diagonal / math.hypot(across, down))  # on a globe, a diagonal can be the shorter
    return [shrink * across, shrink * down, shrink * math.hypot(across, down)]
