"""What every sampler is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from threading import Event
from typing import ClassVar

import numpy as np

from manyways.kernels.frontier import Heuristic
from manyways.results.paths import Paths
from manyways.results.route import Route


@dataclass(frozen=True)
class Request:
    shortest: Route
    temperature: float
    max_stretch: float
    heuristic: Heuristic
    key: np.uint64  # from the seed


class Stopped(Exception):
    """Ends a thread whose draws are no longer wanted."""


class Sampler(ABC):
    """Draw i depends on the request and on i alone, however the draws are split into blocks and threads."""

    default_max_stretch: ClassVar[float] = np.inf

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def draw(self, first: int, count: int, stop: Event) -> Paths:
        """Draws `first` to `first + count - 1`. Threads call it at once; it raises `Stopped` soon after `stop`."""
