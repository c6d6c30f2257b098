"""The corridor sampler: each draw is a near-cheapest route under its own smooth random change of costs."""

from functools import partial

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.paths import Paths
from manyways.core.threads import check_stop
from manyways.sampling.corridor.links import link_corridor
from manyways.sampling.corridor.noise import make_noise, region_count
from manyways.sampling.corridor.sweep_kernels import GROUP, Lanes, raise_bumps, relax, trace_lanes
from manyways.sampling.sampler import Block, Request, Sampler
from manyways.search.loops import without_needless_loops
from manyways.spaces.grid.grid import Grid

LANE_MEMORY = 1 << 30  # bytes, over all threads
_FEWEST_LANES = 4
_FEW_VISITS = 4000
_VECTOR = 8  # lanes: fewer take as long
_REACH = 5.0  # times the temperature: more stretch than the luckiest draw could gain


class CorridorSampler(Sampler):
    default_max_stretch = 1.5

    def __init__(self, request: Request, *, whole: bool = False) -> None:
        """Unless `whole`, the corridor leaves out what is within the limit but beyond the reach of draws."""
        super().__init__(request)
        leg, optimum = request.leg, request.shortest.cost
        reach = np.inf if whole else optimum * (1 + _REACH * request.temperature)
        limit = min(request.limit, reach) if optimum else 0.0
        self.links, crowding, self.ends = link_corridor(leg, request.shortest, limit)
        self.noise = make_noise(
            self.links, crowding, request.temperature, request.key, on_grid=isinstance(leg.space, Grid)
        )
        self._visits = len(self.links.first) - 1
        lanes = LANE_MEMORY // (np.float32().nbytes * self._visits)
        self.block = min(GROUP, 1 << max(lanes // 2, _FEWEST_LANES).bit_length() - 1)
        self.has_cheap_blocks = self._visits < _FEW_VISITS
        self.most_threads = max(1, lanes // self.block)

    def draw(self, first: int, count: int) -> Paths:
        block, links, noise, leg = Block(self.request, first, count), self.links, self.noise, self.request.leg
        width = min(self.block, count + -count % _VECTOR)
        factor, label = (np.empty((rows, width), np.float32) for rows in (region_count(self._visits), self._visits))
        label[0] = 0
        done = 0
        while done < count:
            lanes = Lanes(self.request.key, *divmod(first + done, GROUP), factor, label)
            raise_bumps(noise, lanes)
            for begin in range(1, self._visits, WORK_LIMIT // 4):
                check_stop()
                relax(links, noise, lanes, begin, min(begin + WORK_LIMIT // 4, self._visits))
            done = min(done + min(width, GROUP - lanes.offset), count)
            block.fill(partial(trace_lanes, leg.space.network.forward, links, noise, lanes, self.ends, leg.goal, done))
        return without_needless_loops(leg, block.paths())
