"""`Field`: a number for every place, with what a picture or a file needs to show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.results.output import PlotAndSave
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space, check_same_map, check_space

MOSAIC = "corridor mosaic"  # the name of the field from `linkages`


@dataclass(frozen=True, eq=False, repr=False)
class Field(PlotAndSave):
    """A value for each cell or node, as from `distances`, or for each edge, as from `corridor`, to plot or save.

    `inf` means none.

    Attributes:
        name: What the values are: it labels a colour bar, and names them in a file. A "corridor" or "stretch" is
            coloured to stress values near 1. A "flow" or "heat" is drawn and saved only where it is not 0. So is a
            "difference", or a "flow" or "heat" with values below 0, and those are drawn on a diverging scale.
        start, goal: Places to mark, or areas to outline.
        per_edge: Whether a graph's values belong to its edges. By default their number tells.
        patches: More areas to outline: by label, the positions of their cells or nodes.
        unit: Of the values, for the colour bar. That of a "distance" is by default the space's.
    """

    space: Space
    values: Floats
    name: str = "distance"
    start: Place | AnyOf | None = None
    goal: Place | AnyOf | None = None
    per_edge: bool | None = None
    patches: Mapping[Any, Ids] | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        check_space(self.space)
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"name must be text that says what the values are, such as 'flow', not {self.name!r}.")
        if self.unit is None and self.name == "distance":
            object.__setattr__(self, "unit", self.space.unit)
        object.__setattr__(self, "values", as_floats("values", self.values))
        shapes = self.space.field_shapes
        fitting = [edges for edges, shape in shapes.items() if shape == self.values.shape]
        if len(fitting) == 2 and self.per_edge is None:
            raise InputError("This graph has as many edges as nodes: say which the values are for, with per_edge=.")
        if not fitting or (len(shapes) == 2 and self.per_edge not in (None, *fitting)):
            wanted = " or ".join(str(shape) for edges, shape in shapes.items() if self.per_edge in (None, edges))
            raise InputError(f"values has shape {self.values.shape}, but this space needs {wanted or shapes[False]}.")
        object.__setattr__(self, "per_edge", self.per_edge if len(fitting) == 2 else fitting[0])

    @property
    def kind(self) -> str:
        """What each value belongs to: "cell", "node" or "edge"."""
        return self.space.item_kind if self.per_edge else self.space.place_kind

    @property
    def is_use(self) -> bool:
        """Whether it tells how much each edge or cell is used, so that 0 means not at all."""
        return self.name in ("flow", "heat") and self.kind == self.space.item_kind and not np.any(self.values < 0)

    @property
    def is_difference(self) -> bool:
        """Whether it tells how much more or less each edge or cell is used, so that 0 means no change."""
        return self.name in ("flow", "heat", "difference") and self.kind == self.space.item_kind and not self.is_use

    def __sub__(self, other: "Field") -> "Field":
        """The "difference" of two fields on copies of one map. It has no value where either has none."""
        if not isinstance(other, Field):
            return NotImplemented
        check_same_map([self.space, other.space], "The fields")
        if self.kind != other.kind:
            raise InputError(f"One field has a value for each {self.kind}, and the other for each {other.kind}.")
        known = np.isfinite(self.values) & np.isfinite(other.values)
        values = np.subtract(self.values, other.values, out=np.full(known.shape, np.inf), where=known)
        space = self.space.read_from([*self.space.sources, *other.space.sources])
        return Field(space, values, "difference", self.start, self.goal, self.per_edge, self.patches)

    def __repr__(self) -> str:
        known = self.values[np.isfinite(self.values)]
        extremes = f", from {known.min():.6g} to {known.max():.6g}" if len(known) else ""
        return f"<Field {self.name!r}: {len(known):,} of {self.values.size:,} {self.kind}s{extremes}>"
