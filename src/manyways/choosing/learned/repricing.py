"""Exact searches under the model's prices, which find the routes that run against a corridor's order."""

from collections.abc import Iterable, Iterator

import numpy as np

from manyways.choosing.learned.features import TURN_ANGLES, Features
from manyways.choosing.learned.model import Prices
from manyways.core.errors import NoRouteError
from manyways.results.route import Route
from manyways.search.fastest import find_shortest

_LEAST_RATE = 0.2  # of the true cost: a search needs prices above 0


class Repricer:
    def __init__(self, features: Features) -> None:
        space = features.space
        regions = [features.region_of[nodes] for nodes in space.item_ends()]
        inside = np.logical_and.reduce([*regions, space.costs.ravel() < np.inf])
        self._features, self._items = features, np.flatnonzero(inside).astype(np.uint32)
        self._costs, self._regions = features.item_costs(self._items), regions[0][self._items]
        self._totals = features.step_totals(self._items, self._costs)

    def cheapest(self, prices: Prices, lanes: Iterable[int]) -> Iterator[Route]:
        """For each lane whose prices allow it, the cheapest route, turns aside, in a copy of the space so priced."""
        features, space, items, costs = self._features, self._features.space, self._items, self._costs
        fixed, sizes = self._totals @ prices.totals[: -len(TURN_ANGLES)], features.edge_sizes(prices.edge_ids)
        priced, shape = np.full(space.costs.size, np.inf), space.costs.shape
        for lane in lanes:
            priced[items] = fixed + costs * prices.regions[:, lane].take(self._regions)
            priced[prices.edge_ids] += sizes * prices.edges[1:, lane]
            fitted = priced.take(items)
            rate = fitted.sum() / (costs.sum() or 1.0)
            if 0 < rate < np.inf:
                priced[items] = np.maximum(fitted / rate, _LEAST_RATE * costs) * features.item_unit
                try:
                    yield find_shortest(features.leg._replace(space=space.repriced(priced.reshape(shape).copy())))
                except NoRouteError:  # a thin corridor's diagonal steps need the cells beside it
                    return
