"""`Field`: a number for every place, with what a picture or a file needs to show it."""

from dataclasses import dataclass

from manyways.arrays import Floats
from manyways.errors import InputError
from manyways.spaces.graph import Graph
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_space
from manyways.spaces.values import as_floats


@dataclass(frozen=True, eq=False)
class Field:
    """A value for each cell or node, as from `distances`, or for each edge, as from `corridor`, to plot or save.

    `inf` means none.

    Attributes:
        name: What the values are: it labels a colour bar, and names them in a file.
        start, goal: Places to mark.
        per_edge: Whether a graph's values belong to its edges. By default their number tells.
    """

    space: Space
    values: Floats
    name: str = "distance"
    start: Place | None = None
    goal: Place | None = None
    per_edge: bool | None = None

    def __post_init__(self) -> None:
        check_space(self.space)
        object.__setattr__(self, "values", as_floats("values", self.values))
        shapes = {False: self.space.shape} | ({True: self.space.costs.shape} if isinstance(self.space, Graph) else {})
        fitting = [edges for edges, shape in shapes.items() if shape == self.values.shape]
        if len(fitting) == 2 and self.per_edge is None:
            raise InputError("This graph has as many edges as nodes: say which the values are for, with per_edge=.")
        if not fitting or (len(shapes) == 2 and self.per_edge not in (None, *fitting)):
            wanted = " or ".join(str(shape) for edges, shape in shapes.items() if self.per_edge in (None, edges))
            raise InputError(f"values has shape {self.values.shape}, but this space needs {wanted or shapes[False]}.")
        object.__setattr__(self, "per_edge", self.per_edge if len(fitting) == 2 else fitting[0])
