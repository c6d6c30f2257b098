"""A basis for smooth functions over a corridor, made without coordinates.

Visits are grouped into small regions. Bumps, radial basis functions of several sizes, lie over the regions.
"""

import math
from typing import Any, NamedTuple

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import brief_kernel, kernel
from manyways.sampling.corridor.links_kernels import Links
from manyways.sampling.corridor.noise_kernels import Borders, lay_regions

_FAR = 1 << 30


class Bumps(NamedTuple):
    """Bump b covers the regions `region[first[b]:first[b + 1]]`. Each region's squared weights sum to 1."""

    first: Ids
    region: Ids
    weight: Array  # float32


@kernel
def divide(links: Links, state: Any, region: Array, hops: Ids, borders: Borders) -> None:
    lay_regions(links.first, links.source, state, region, hops, borders)


@brief_kernel
def lay_bumps(
    borders: Borders, centres: Ints, sizes: Floats, finest: float, bumps: Bumps, hops: Ids, total: Floats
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
                for outer in borders.region[borders.first[inner] : borders.first[inner + 1]]:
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
