"""`SmoothedRoute` and `SmoothedRoutes`: routes on a grid as straight legs at any angle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints
from manyways.results.output import GeoInterface
from manyways.spaces.grid.grid import Grid
from manyways.spaces.space import Space

if TYPE_CHECKING:
    from manyways.results.route import Route


class SmoothedRoute(GeoInterface, np.ndarray[Any, np.dtype[np.int64]]):
    """A `(W, 2)` array of cells that knows its map. Indexing, reshaping and arithmetic give plain arrays.

    Attributes:
        route: The route that it was made from.
    """

    route: "Route"

    @classmethod
    def of(cls, cells: Ints, route: "Route") -> "SmoothedRoute":
        smoothed = cells.view(cls)
        smoothed.route = route
        return smoothed

    @property
    def space(self) -> Grid:
        return cast(Grid, self.route.space)

    @property
    def indices(self) -> Ids:
        """The position of each cell in the flattened grid."""
        return np.asarray(np.ravel_multi_index(tuple(self.T), self.space.shape), np.uint32)

    @property
    def xy(self) -> Floats:
        """The cells' centres in the map's own coordinates, as a `(W, 2)` array."""
        return self.space.georeference.xy_of(np.asarray(self))

    @property
    def length(self) -> float:
        """Of the straight legs, on the ground."""
        legs = self[1:] - self[:-1]
        counts = np.maximum(2 * np.abs(legs[:, 0]), 1)  # half a row at a time, since cells in degrees differ by row
        pieces = (legs / counts[:, None]).repeat(counts, axis=0)
        sides = self.space.georeference.sides_at(self[0, 0] + pieces[:, 0].cumsum() - pieces[:, 0] / 2)
        return float(np.hypot(*(pieces * sides).T).sum())

    def __getitem__(self, which: Any) -> Any:
        return np.asarray(self)[which]

    def __array_finalize__(self, source: Any) -> None:
        vars(self).update(getattr(source, "__dict__", {}))

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return np.asarray(array)[()]

    def __array_function__(self, *call: Any) -> Any:
        result = super().__array_function__(*call)
        return np.asarray(result) if isinstance(result, SmoothedRoute) else result

    def __reduce_ex__(self, _: Any) -> Any:
        return self.of, (np.asarray(self), self.route)


def _of_plain_array(name: str) -> property:
    return property(lambda self: getattr(np.asarray(self), name))


# NumPy would give their results this class, though they are no longer the route's cells.
for _name in "T argmax argmin argsort astype dot flatten ravel repeat reshape swapaxes take transpose".split():  # noqa: SIM905
    setattr(SmoothedRoute, _name, _of_plain_array(_name))


@dataclass(frozen=True, eq=False, repr=False)
class SmoothedRoutes(GeoInterface, Sequence[SmoothedRoute]):
    """A sequence of `SmoothedRoute`, which are drawn and saved together."""

    space: Space
    _each: tuple[SmoothedRoute, ...]

    def __len__(self) -> int:
        return len(self._each)

    def __getitem__(self, which: Any) -> Any:
        return SmoothedRoutes(self.space, self._each[which]) if isinstance(which, slice) else self._each[which]

    def __repr__(self) -> str:
        return f"<SmoothedRoutes: {len(self):,}>"


def each_of(result: SmoothedRoute | SmoothedRoutes) -> Sequence[SmoothedRoute]:
    return [result] if isinstance(result, SmoothedRoute) else result
