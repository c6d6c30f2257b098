"""`FlowField`: the next step toward a goal, from everywhere."""

from dataclasses import dataclass, field

import numpy as np

from manyways.core.arrays import Array
from manyways.results.field import Field
from manyways.spaces.next_steps import NextSteps


@dataclass(frozen=True, eq=False, repr=False)
class FlowField(Field):
    """The result of `flow_field`. Its `values` are the costs to the goal, and `inf` where there is no way."""

    steps: NextSteps = field(kw_only=True)  # internal

    @property
    def next(self) -> Array:
        """Where to go: a `(row, col)` for each cell, or for each node a position in `graph.nodes`.

        A goal has itself. Where there is no way, it is -1.
        """
        return self.steps.next

    @property
    def direction(self) -> Array:
        """What the step adds to a cell's `(row, col)`, or to a node's `(x, y)`: 0 at a goal and where there is no way.

        Raises:
            InputError: It is on a graph without coordinates.
        """
        return self.steps.direction

    @property
    def edges(self) -> Array | None:
        """The id of the edge to take from each node: -1 at a goal and where there is no way. `None` on a grid."""
        return self.steps.edges

    def __repr__(self) -> str:
        reaching = np.count_nonzero(self.values < np.inf)
        return f"<FlowField: {reaching:,} of {self.values.size:,} {self.kind}s have a way to the goal>"
