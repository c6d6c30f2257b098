"""`Ruler`: lengths and positions on the ground, for searches that need more than costs."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats, Ids
from manyways.core.checks import typical_low_cost
from manyways.process.lazy import cached_property
from manyways.spaces.network import Network


class Ruler(ABC):
    """Lengths are those of `Route.length`. It serves all copies of its space that have the same spots."""

    @property
    @abstractmethod
    def item_lengths(self) -> Floats:
        """Of each edge, or of the way across each cell. Flat, and 0 where it is closed."""

    @cached_property
    def usual_length(self) -> float:
        return typical_low_cost(self.item_lengths)

    @cached_property
    def total_length(self) -> float:
        return float(np.sum(self.item_lengths))

    @property
    @abstractmethod
    def has_free_ways(self) -> bool:
        """Whether any edge or cell has a length and no cost of its own."""

    @property
    @abstractmethod
    def street_width(self) -> float:
        """Places this near are as good as one."""

    @abstractmethod
    def for_kernels(self, network: Network) -> Any:
        """With the method `step_length(step, head)`."""

    @abstractmethod
    def move_lengths(self, start: int, moves: Ids) -> Floats: ...

    @abstractmethod
    def plan_view(self, origin: int, nodes: Ids) -> tuple[Array | None, float]:
        """Where nodes lie from one, as complex numbers with north up, if that is known. And in the same unit, half the
        width of a street, or 0 if ways are the same only when their nodes are.
        """
