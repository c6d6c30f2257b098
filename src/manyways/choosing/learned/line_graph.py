"""`Web`: the routes that `optimize` may propose, and the cheapest of them under the model's prices."""

from dataclasses import replace
from functools import partial

import numpy as np

from manyways.choosing.learned.features import TURN_ANGLES, Features
from manyways.choosing.learned.kernels import Strands, Tariff, list_arrivals, pull_through, trace_strands
from manyways.choosing.learned.model import Prices
from manyways.core.arrays import Array, Flags, Ids, offsets_of
from manyways.core.frontier import NO_STEP, write_step_costs
from manyways.core.paths import Paths
from manyways.results.route import Route
from manyways.sampling.corridor.sampler import CorridorSampler
from manyways.sampling.sampler import Block
from manyways.search.loops import without_needless_loops

_MOST_LINKS = 100_000  # a larger corridor is thinned to the steps that some draws take
_THINNING_STEPS, _THINNING_DRAWS = 300_000, (64, 512)
_RECENTRED_STRETCH = 1.4
_THINNING_FIRST = 1 << 20  # the number of the first such draw


class Web:
    """The corridor of `sampler`, which may have been made under other costs than the true ones."""

    def __init__(self, sampler: CorridorSampler, features: Features) -> None:
        self._request, self._features = sampler.request, features
        self._strands, after = _spin(sampler)
        network, steps, before = features.space.network, self._strands.step[1:], self._strands.before
        self._items, tails = network.items_of(steps), network.nodes_left(steps)
        heads = np.full(len(steps) + 1, features.leg.goal, np.uint32)  # also for strands that lead nowhere
        heads[before] = tails[after]
        costs = np.empty(len(steps))
        write_step_costs(network.forward, steps, heads[1:], costs)
        costs /= features.unit
        self._totals, self._regions = features.step_totals(self._items, costs), features.region_of[tails]
        self._costs, self._sizes = costs.astype(np.float32), features.edge_sizes(self._items)
        self._sharpness = features.sharpness(self._items, tails, heads[1:], before.astype(np.int64) - 1, after) * (
            before > 0
        )

    def cheapest(self, prices: Prices) -> Paths:
        """A route for each lane."""
        leg, lanes, turn_prices = self._features.leg, prices.regions.shape[1], prices.totals[-len(TURN_ANGLES) :]
        network, block = leg.space.network, Block(self._request, 0, lanes)
        row = np.zeros(leg.space.costs.size, np.uint32)
        row[prices.edge_ids] = np.arange(1, len(prices.edge_ids) + 1)
        fixed = (self._totals @ prices.totals[: -len(TURN_ANGLES)]).astype(np.float32)
        joints = np.r_[0, np.cumsum(turn_prices)].astype(np.float32).take(self._sharpness)
        rows = row.take(self._items), self._items % np.uint32(len(prices.luck))
        tariff = Tariff(
            fixed, self._costs, self._regions, prices.regions, self._sizes, *rows, prices.edges, prices.luck
        )
        label = np.empty((len(self._strands.step), lanes), np.float32)
        label[0] = 0
        pull_through(self._strands, tariff, joints, label)
        seen = np.empty(network.vertex_count, np.uint32)
        block.fill(partial(trace_strands, network.forward, self._strands, joints, label, leg.goal, seen))
        paths = block.paths()
        return without_needless_loops(leg, paths.take(np.flatnonzero(paths.costs < np.inf)))

    def around(self, route: Route) -> "Web":
        """A web for the cheapest route under other costs. A corridor's order suits the costs it was made from."""
        leg, limit = self._request.leg._replace(space=route.space), _RECENTRED_STRETCH * route.cost
        return Web(CorridorSampler(replace(self._request, leg=leg, shortest=route, limit=limit)), self._features)


def _spin(sampler: CorridorSampler) -> tuple[Strands, Array]:
    """The strands, and for each joint the position among them, not counting strand 0, of the one that it leads to."""
    links = sampler.links
    count = int(links.first[-1] - links.first[0])
    first, arrivals, link = (
        np.empty(len(links.first), np.int64),
        np.empty(2 * count + 1, np.uint32),
        np.empty(count + 1, np.uint32),
    )
    link = link[1 : list_arrivals(links, _usable_steps(sampler, count), first, arrivals, link)]

    def arriving_at(visits: Ids) -> tuple[Array, Ids]:
        counts = first[1:][visits] - first[visits]
        offsets = offsets_of(counts)
        return offsets, arrivals[np.arange(offsets[-1]) + (first[visits] - offsets[:-1]).repeat(counts)]

    offsets, before = arriving_at(links.source[link])
    strands = Strands(
        np.r_[0, offsets], before, np.r_[np.uint32(NO_STEP), links.step[link]], arriving_at(sampler.ends)[1]
    )
    return strands, np.arange(len(link)).repeat(np.diff(offsets))


def _usable_steps(sampler: CorridorSampler, links: int) -> Flags:
    shortest = sampler.request.shortest
    step_count = shortest.space.network.step_count
    if links <= _MOST_LINKS:
        return np.ones(step_count, np.bool_)
    usable, count = (
        np.zeros(step_count, np.bool_),
        int(np.clip(_THINNING_STEPS // len(shortest.steps), *_THINNING_DRAWS)),
    )
    usable[shortest.steps] = usable[sampler.draw(_THINNING_FIRST, count).steps] = True
    return usable
