"""A sum plus a peak, by branch and bound over the peak's threshold: for where labels are too many."""

import heapq
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from manyways.choosing.exact.labels import Effort
from manyways.choosing.exact.problem import Criterion
from manyways.choosing.query import Query
from manyways.core.arrays import Floats, Ids
from manyways.spaces.prices import Prices


def bisect_peak(
    query: Query, objective: Criterion, offer: Callable[[Ids], float], effort: Effort, price: float
) -> float:
    """Returns a lower bound. `offer` takes each route and returns the score to beat. A search costs `price` labels."""
    (peak,) = objective.terms
    values = cast(Floats, peak.by_item)
    levels, to_beat = np.unique(values), offer(query.moves)

    def bound(least_sum: float, level: int) -> float:
        return objective.constant + least_sum + peak.weight * max(levels.item(level), peak.initial)

    ranges = [(bound(0.0, 0), 0.0, 0, len(levels))]  # of levels, each with the least that the sum can be there
    while ranges and ranges[0][0] < to_beat and effort.labels > 0:
        _, least_sum, low, high = heapq.heappop(ranges)
        high = min(high, int(levels.searchsorted((to_beat - objective.constant - least_sum) / peak.weight, "right")))
        middle = (low + high) // 2 if least_sum else max(high - 1, low)
        closed = Prices(items=np.where(values <= levels[middle], 0.0, math.inf))
        onward = [(least_sum, middle + 1, high)]
        if cheapest := query.cheapest(objective.prices + closed):
            to_beat = offer(cheapest[0])
            highest = values[query.routes(query.path(cheapest[0])).walk().items].max()
            onward.append((cheapest[1], low, int(levels.searchsorted(highest))))
        for own, first, last in onward:
            if first < last:
                heapq.heappush(ranges, (bound(own, first), own, first, last))
        effort.labels -= price
    return ranges[0][0] if ranges else math.inf
