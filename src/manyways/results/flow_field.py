"""`FlowField`: the next step toward a goal, from everywhere."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from manyways.core.arrays import Array, Flags, frozen
from manyways.results.field import Field

NO_WAY = -1
STEP_NAMES = "row_step", "col_step"  # in files


@dataclass(frozen=True, eq=False, repr=False)
class FlowField(Field):
    """The result of `flow_field`. Its `values` are the costs to the goal, and `inf` where there is no way.

    Attributes:
        edges: On a graph, the id of the edge to take from each node: -1 at a goal and where there is no way.
            `None` on a grid.
    """

    next_indices: Array = field(kw_only=True)  # flat: `next`, as positions
    edges: Array | None = field(kw_only=True)

    @cached_property
    def next(self) -> Array:
        """Where to go: a `(row, col)` for each cell, or for each node a position in `graph.nodes`.

        A goal has itself. Where there is no way, it is -1.
        """
        if self.edges is not None:
            return self.next_indices
        cells = np.empty((*self.space.shape, 2), np.int32)
        rows = self.next_indices.reshape(self.space.shape) // self.space.shape[1]  # which keeps NO_WAY
        cols = self.next_indices.reshape(self.space.shape) - np.maximum(rows, 0) * self.space.shape[1]
        cells[..., 0], cells[..., 1] = rows, cols
        return frozen(cells)

    @cached_property
    def direction(self) -> Array:
        """What the step adds to a cell's `(row, col)`, or to a node's `(x, y)`: 0 at a goal and where there is no way.

        Raises:
            InputError: It is on a graph without coordinates.
        """
        if self.edges is not None:
            own = np.arange(len(self.edges), dtype=np.uint32)
            return frozen(self.space.xy_at(np.where(self.edges == NO_WAY, own, self.next)) - self.space.xy_at(own))
        steps, has_way = np.empty(self.next.shape, np.int8), self.values < np.inf
        for axis, lines in enumerate(np.indices(self.space.shape, np.int32, sparse=True)):
            steps[..., axis] = (self.next[..., axis] - lines).astype(np.int8) * has_way
        return frozen(steps)

    @property
    def has_step(self) -> Flags:
        """Flat. False at a goal and where there is no way."""
        return np.asarray((self.next_indices != NO_WAY) & (self.next_indices != np.arange(self.values.size)))

    def step_fields(self) -> list[Field]:
        """On a grid, `direction` as files hold it."""
        steps = np.where(self.values < np.inf, np.moveaxis(self.direction, -1, 0), np.inf)
        return [Field(self.space, *named) for named in zip(steps, STEP_NAMES, strict=True)]

    def __repr__(self) -> str:
        reaching = np.count_nonzero(self.values < np.inf)
        return f"<FlowField: {reaching:,} of {self.values.size:,} {self.kind}s have a way to the goal>"
