"""`Field`: a number for every place, with what a picture or a file needs to show it."""

from dataclasses import dataclass

from manyways.arrays import Floats
from manyways.errors import InputError
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_space
from manyways.spaces.values import as_floats


@dataclass(frozen=True, eq=False)
class Field:
    """Values shaped like the result of `distances`, to plot or save. `inf` means none.

    Attributes:
        name: What the values are: it labels a colour bar, and names them in a file.
        start, goal: Places to mark.
    """

    space: Space
    values: Floats
    name: str = "distance"
    start: Place | None = None
    goal: Place | None = None

    def __post_init__(self) -> None:
        check_space(self.space)
        object.__setattr__(self, "values", as_floats("values", self.values))
        if self.values.shape != self.space.shape:
            raise InputError(f"values has shape {self.values.shape}, but the space has {self.space.shape}.")
