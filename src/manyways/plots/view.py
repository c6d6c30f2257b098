"""`View`: the rectangle of a map that a picture shows."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from manyways.core.arrays import Floats

_CONTEXT = 0.15  # around the routes, as a share of their longer side
_NEARLY_ALL = 0.75  # of the map's width or height: cropping the rest would look like an accident
_SLIMMEST_CROP = 0.62
_LEAST_SIDES = np.array([0.7, 0.3])  # as shares of the longer side: a title needs width, and a colour bar height


@dataclass(frozen=True, eq=False)
class View:
    """Two `(x, y)` corners. A unit of y is drawn `aspect` times as long as a unit of x."""

    low: Floats
    high: Floats
    aspect: float = 1.0

    @property
    def size(self) -> Floats:
        """Width and height as drawn, in units of x."""
        return (self.high - self.low) * (1, self.aspect)

    def inches_on(self, ax: Axes) -> Floats:
        """Width and height on the page, when it is as large as the axes have room for."""
        room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        return self.size * float(np.min(room.size / self.size) / ax.figure.dpi)

    def grown_to(self, size: Floats | float) -> "View":
        """About the same centre, at least this large."""
        extra = np.maximum(size - self.size, 0) / (2, 2 * self.aspect)
        return View(self.low - extra, self.high + extra, self.aspect)

    def not_too_slim(self) -> "View":
        return self.grown_to(_LEAST_SIDES * self.size.max())

    def with_context(self, whole: "View", least_side: float) -> "View":
        """This part of the `whole` map, and enough around it to tell where it is."""
        size = self.size + 2 * _CONTEXT * self.size.max()
        size = np.maximum(size, max(_SLIMMEST_CROP * size.max(), least_side))
        span = np.where(size > _NEARLY_ALL * whole.size, whole.size, size) / (1, whole.aspect)
        low = np.clip((self.low + self.high - span) / 2, whole.low, whole.high - span)
        return View(low, low + span, self.aspect)
