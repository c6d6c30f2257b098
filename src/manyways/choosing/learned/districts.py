"""The districts of a corridor, to which the model may give prices."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from manyways.choosing.learned.district_kernels import Bumps, divide, lay_bumps
from manyways.core.arrays import Array, Ids
from manyways.core.frontier import NO_STEP
from manyways.sampling.corridor.graph import CorridorGraph
from manyways.sampling.corridor.noise import new_borders
from manyways.search.trip import SEVERAL

_VISITS_PER_REGION, _FEWEST_REGIONS, _MOST_REGIONS = 32, 64, 1024
_BUMP_COUNTS = (6, 24, 96)  # of each size; the smallest are the regions themselves
_BUMP_COVER = 3.7  # how many bumps of one size lie over a region


def districts_of(corridor: CorridorGraph, finest: float) -> tuple[Ids, Array, Any]:
    """The corridor's steps; each node's region, from 1, or 0 outside; and a sparse matrix with a row for each bump,
    largest first, and a column for each region. The smallest bumps have the height `finest`.
    """
    links, space, visits = corridor.links, corridor.leg.space, len(corridor.links.first) - 1
    regions = min(visits, max(_FEWEST_REGIONS, min(visits // _VISITS_PER_REGION, _MOST_REGIONS)))
    region, borders, random = np.empty(visits, np.uint16), new_borders(regions), np.random.default_rng(corridor.key)
    divide(links, corridor.key, region, np.empty(visits, np.uint32), borders)

    counts = [count for count in _BUMP_COUNTS if count < regions]
    shares = ((np.arange(count) + random.random(count)) * regions / count for count in counts)
    centres = np.concatenate([*shares, np.arange(regions)]).astype(np.int64)
    sizes = np.array([*(_BUMP_COVER * regions / count for count in counts), 1.0]).repeat([*counts, regions])
    room = regions * (sum(counts) + 1)
    bumps = Bumps(np.zeros(len(centres) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32))
    lay_bumps(borders, centres, sizes, finest, bumps, np.empty(regions, np.uint32), np.empty(regions))

    real = links.first[0] + np.flatnonzero(links.step[links.first[0] : links.first[-1]] != NO_STEP)
    by_node, used = np.zeros(space.network.node_count, np.uint16), bumps.first[-1]
    by_node[corridor.goals] = region[corridor.ends if corridor.leg.goal == SEVERAL else -1] + 1
    by_node[space.network.nodes_left(links.step[real])] = region[links.source[real]] + 1
    return links.step[real], by_node, csr_array((bumps.weight[:used], bumps.region[:used] + 1, bumps.first))
