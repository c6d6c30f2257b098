"""The shape of a smooth random change of costs over a corridor, made without coordinates.

Visits are grouped into small regions, as in a graph Voronoi diagram. Bumps, radial basis functions of several sizes,
lie over the regions, and in each draw every bump has its own random height.
"""

import math
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import brief_kernel, kernel
from manyways.sampling.corridor.links_kernels import Links

_FAR = 1 << 30


class Bumps(NamedTuple):
    """Bump b covers the regions `region[first[b]:first[b + 1]]`. Each region's squared weights sum to 1."""

    first: Ids
    region: Ids
    weight: Array  # float32


@kernel
def grow_regions(links: Links, seeds: Ints, region: Array, hops: Ids) -> None:
    """Give each visit the number of a seed that is few links away. Visit 0 must be a seed."""
    hops[:] = _FAR
    for number in range(len(seeds)):
        region[seeds[number]], hops[seeds[number]] = number, 0
    for backward in (False, True, False):  # two turns lead anywhere nearby
        for turn in range(len(region)):
            visit = np.uint32(len(region) - 1 - turn if backward else turn)
            for link in range(links.first[visit], links.first[visit + 1]):
                giver, taker = (visit, links.source[link]) if backward else (links.source[link], visit)
                region[taker] = region[giver if hops[giver] + 1 < hops[taker] else taker]
                hops[taker] = min(hops[giver] + 1, hops[taker])


@kernel
def list_borders(links: Links, region: Array, neighbors: Array, degree: Ids) -> None:
    """Begin each row of `neighbors` with the `degree` regions beside that region. Both start at 0."""
    for visit in range(len(region)):
        for link in range(links.first[visit], links.first[visit + 1]):
            one, other = region[visit], region[links.source[link]]
            neighbors[one, other] = neighbors[other, one] = 1
    for one in range(len(degree)):
        for other in range(len(degree)):
            if neighbors[one, other] and one != other:
                neighbors[one, degree[one]] = other
                degree[one] += 1


@brief_kernel
def lay_bumps(
    neighbors: Array, degree: Ids, centres: Ints, sizes: Floats, finest: float, bumps: Bumps, hops: Ids, total: Floats
) -> None:
    """Bump b spreads from region `centres[b]`, ring by ring, until it covers `sizes[b]` regions.

    Those that cover one region have the height `finest`, and the others 1.
    """
    hops[:] = _FAR
    total[:] = 0.0
    for bump in range(len(centres)):
        covered, weights = bumps.region[bumps.first[bump] :], bumps.weight[bumps.first[bump] :]
        covered[0], hops[centres[bump]] = centres[bump], 0
        ring_begin, count, radius = 0, 1, 1
        while ring_begin < count < sizes[bump]:
            ring, ring_begin = covered[ring_begin:count], count
            for inner in ring:
                for outer in neighbors[inner, : degree[inner]]:
                    if hops[outer] == _FAR:
                        hops[outer], covered[count] = radius, outer
                        count += 1
            radius += 1
        for position in range(count):
            region = covered[position]
            weights[position] = 1.0 - hops[region] / radius if count > 1 else finest
            total[region] += weights[position] ** 2
            hops[region] = _FAR
        bumps.first[bump + 1] = bumps.first[bump] + count
    for position in range(bumps.first[len(centres)]):
        bumps.weight[position] /= math.sqrt(total[bumps.region[position]])
