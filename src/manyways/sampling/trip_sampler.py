"""`TripSampler`: a sampler for each leg of a trip, drawn as one."""

import math
from collections.abc import Sequence

import numpy as np

from manyways.core.frontier import Heuristic
from manyways.core.paths import Paths
from manyways.results.routes import Use
from manyways.sampling.sampler import Request, Sampler
from manyways.search.trip import Trip


class _Certain(Sampler):
    """At temperature 0, or from a place to itself, every draw is the same."""

    quick_draws = 1 << 12

    def __init__(self, kind: type[Sampler], request: Request) -> None:
        super().__init__(request)
        self._path, self._use = kind.when_certain(request)

    def draw(self, first: int, count: int) -> Paths:
        return self._path.take(np.zeros(count, np.int64))

    def expected_use(self) -> Use | None:
        return self._use


class TripSampler:
    def __init__(
        self,
        kind: type[Sampler],
        trip: Trip,
        heuristics: Sequence[Heuristic],
        temperature: float,
        max_stretch: float,
        seed: int | list[int],
    ) -> None:
        self.shortest, self.temperature, self.max_stretch = trip.route, temperature, max_stretch
        spare = math.inf if max_stretch == math.inf else (max_stretch - 1) * self.shortest.cost
        keys = np.random.SeedSequence(seed).generate_state(len(trip.legs), np.uint64)
        self.requests = requests = [
            Request(leg, route, temperature, route.cost + spare, heuristic, key)
            for leg, route, heuristic, key in zip(trip.legs, trip.routes, heuristics, keys, strict=True)
        ]
        self._samplers = [
            kind(request) if temperature and len(request.shortest.steps) else _Certain(kind, request)
            for request in requests
        ]
        self.is_certain = all(isinstance(sampler, _Certain) for sampler in self._samplers)
        self.block = max(sampler.block for sampler in self._samplers)
        self.groups = tuple({group for sampler in self._samplers for group in sampler.groups})
        self.quick_draws = min(sampler.quick_draws for sampler in self._samplers)
        self.most_threads = min(sampler.most_threads for sampler in self._samplers)

    def optima(self, draws: range) -> float:
        return self.shortest.cost

    def draw(self, first: int, count: int) -> Paths:
        return Paths.end_to_end([sampler.draw(first, count) for sampler in self._samplers])

    def expected_use(self) -> tuple[Use, ...]:
        return tuple(use for sampler in self._samplers if (use := sampler.expected_use()) is not None)
