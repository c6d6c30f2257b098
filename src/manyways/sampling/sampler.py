"""What every sampler is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM
from manyways.core.arrays import Array
from manyways.core.frontier import Heuristic
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.results.route import Route
from manyways.results.routes import Group, Use
from manyways.sampling.draw_kernels import Draws
from manyways.search.trip import Leg


@dataclass(frozen=True)
class Request:
    leg: Leg
    shortest: Route  # of this leg
    temperature: float
    limit: float  # a route that costs more is of no use
    heuristic: Heuristic
    key: np.uint64  # from the seed


class Sampler(ABC):
    """Draw i depends on the request and on i alone, however the draws are split into blocks and threads."""

    default_max_stretch: ClassVar[float] = np.inf
    groups: tuple[Group, ...] = ()
    block = 1  # draws are cheapest in whole multiples of this
    quick_draws = 0  # so many are done before threads could be started
    most_threads = 1 << 30

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def draw(self, first: int, count: int) -> Paths:
        """Draws `first` to `first + count - 1`. Up to `most_threads` call it at once.

        Long work calls `check_stop`.
        """

    def expected_use(self) -> Use | None:
        """The sampler's exact law, if it knows it."""
        return None

    @staticmethod
    def when_certain(request: Request) -> tuple[Paths, Use | None]:
        """The one route that is drawn at temperature 0, and its law."""
        return request.shortest.path, None


class DrawBuffer:
    """Draws in the making, with as much room for their steps as a kernel asks for."""

    def __init__(self, key: np.uint64, shortest: Route, first: int, count: int, spare_steps: int = 0) -> None:
        steps = np.empty(spare_steps + count * (3 * len(shortest.steps) // 2 + 4), np.uint32)
        offsets, goals = np.zeros(count + 1, np.int64), np.empty(count, np.uint32)
        self._draws = Draws(key, first, offsets, steps, np.empty(count), goals, np.zeros(1, np.int64))
        self._network = shortest.space.network

    def fill(self, kernel: Callable[[Draws], int]) -> None:
        while (outcome := kernel(self._draws)) != FINISHED:
            check_stop()
            if outcome == NEEDS_ROOM:
                draws = self._draws
                steps, filled = np.empty(2 * len(draws.steps), np.uint32), draws.offsets[draws.done[0]]
                steps[:filled] = draws.steps[:filled]
                self._draws = draws._replace(steps=steps)

    def paths(self, **extras: Array) -> Paths:
        draws = self._draws
        steps = draws.steps[: draws.offsets[-1]].copy()
        return Paths(draws.offsets, steps, draws.costs, extras, self._network.nodes_of(draws.goals))
