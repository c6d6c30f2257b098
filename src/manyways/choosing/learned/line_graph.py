"""`LineGraph`: a corridor with a vertex for each link, so that a turn can have a price. `optimize` searches it."""

from functools import partial

import numpy as np

from manyways.choosing.learned.features import TURN_ANGLES, Features
from manyways.choosing.learned.kernels import LinkPrices, Turns, list_arrivals, sweep, trace_links
from manyways.choosing.learned.model import Prices
from manyways.core.arrays import Array, Flags, Ids, ranges
from manyways.core.frontier import NO_STEP, write_step_costs
from manyways.core.paths import Paths
from manyways.results.route import Route
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.sample import DEFAULT_TEMPERATURE
from manyways.sampling.sampler import DrawBuffer
from manyways.search.loops import without_needless_loops

_MOST_LINKS = 100_000  # a larger corridor is thinned to the steps that some draws take
_THINNING_STEPS, _THINNING_DRAWS = 300_000, (64, 512)
_RECENTRED_STRETCH = 1.4
_THINNING_FIRST = 1 << 20  # the number of the first such draw


class LineGraph:
    """That of a corridor, which may have been made under other costs than the true ones."""

    def __init__(self, corridor: CorridorGraph, features: Features) -> None:
        self._corridor, self._features = corridor, features
        self._turns, after = _turns_of(corridor)
        network, steps, before = features.space.network, self._turns.step[1:], self._turns.before
        self._items, tails = network.items_of(steps), network.nodes_left(steps)
        heads = np.full(len(steps) + 1, corridor.shortest.goal_index, np.uint32)  # for links that lead nowhere
        heads[self._turns.last] = self._turns.goal
        heads[before] = tails[after]
        leads_on = np.zeros(len(heads), np.bool_)
        leads_on[before] = leads_on[self._turns.last] = True
        costs, known = np.zeros(len(steps)), np.empty(leads_on[1:].sum())
        write_step_costs(network.forward, steps[leads_on[1:]], heads[1:][leads_on[1:]], known)
        costs[leads_on[1:]] = known / features.unit
        self._totals, self._regions = features.step_totals(self._items, costs), features.region_of[tails]
        self._costs, self._sizes = costs.astype(np.float32), features.edge_sizes(self._items)
        self._sharpness = features.sharpness(steps, heads[1:], before.astype(np.int64) - 1, after) * (before > 0)

    def cheapest(self, prices: Prices) -> Paths:
        """A route for each lane."""
        leg, lanes, turn_prices = self._features.leg, prices.regions.shape[1], prices.totals[-len(TURN_ANGLES) :]
        network, buffer = leg.space.network, DrawBuffer(self._corridor.key, self._corridor.shortest, 0, lanes)
        row = np.zeros(leg.space.costs.size, np.uint32)
        row[prices.edge_ids] = np.arange(1, len(prices.edge_ids) + 1)
        fixed = (self._totals @ prices.totals[: -len(TURN_ANGLES)]).astype(np.float32)
        priced_turns = np.r_[0, np.cumsum(turn_prices)].astype(np.float32).take(self._sharpness)
        rows = row.take(self._items), self._items % np.uint32(len(prices.noise))
        link_prices = LinkPrices(
            fixed, self._costs, self._regions, prices.regions, self._sizes, *rows, prices.edges, prices.noise
        )
        label = np.empty((len(self._turns.step), lanes), np.float32)
        label[0] = 0
        sweep(self._turns, link_prices, priced_turns, label)
        seen = np.empty(network.vertex_count, np.uint32)
        buffer.fill(partial(trace_links, network.forward, self._turns, priced_turns, label, seen))
        paths = buffer.paths()
        return without_needless_loops(leg, paths.take(np.flatnonzero(paths.costs < np.inf)))

    def around(self, route: Route) -> "LineGraph":
        """One for the cheapest route under other costs. A corridor's order suits the costs it was made from."""
        leg, limit = self._corridor.leg._replace(space=route.space), _RECENTRED_STRETCH * route.cost
        return LineGraph(CorridorGraph.of(leg, route, limit, DEFAULT_TEMPERATURE, self._corridor.key), self._features)


def _turns_of(corridor: CorridorGraph) -> tuple[Turns, Array]:
    """The turns, and for each the link that it leads to, counted without link 0."""
    links = corridor.links
    count = int(links.first[-1] - links.first[0])
    first, arrivals, link = (
        np.empty(len(links.first), np.int64),
        np.empty(2 * (count + len(corridor.starts)), np.uint32),
        np.empty(count + 1, np.uint32),
    )
    is_start = np.zeros(len(first), np.bool_)
    is_start[corridor.starts] = True
    link = link[1 : list_arrivals(links, _usable_steps(corridor, count), is_start, first, arrivals, link)]

    def arriving_at(visits: Ids) -> tuple[Array, Ids]:
        offsets, positions = ranges(first[visits], first[1:][visits] - first[visits])
        return offsets, arrivals[positions]

    offsets, before = arriving_at(links.source[link])
    by_end, last = arriving_at(corridor.ends)
    steps = np.r_[np.uint32(NO_STEP), links.step[link]]
    turns = Turns(np.r_[0, offsets], before, steps, last, corridor.goals.repeat(np.diff(by_end)))
    return turns, np.arange(len(link)).repeat(np.diff(offsets))


def _usable_steps(corridor: CorridorGraph, links: int) -> Flags:
    shortest = corridor.shortest
    step_count = shortest.space.network.step_count
    if links <= _MOST_LINKS:
        return np.ones(step_count, np.bool_)
    usable, count = (
        np.zeros(step_count, np.bool_),
        int(np.clip(_THINNING_STEPS // len(shortest.steps), *_THINNING_DRAWS)),
    )
    usable[shortest.steps] = usable[corridor.draw(_THINNING_FIRST, count).steps] = True
    return usable
