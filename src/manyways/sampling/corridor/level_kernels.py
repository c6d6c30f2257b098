"""Which table of own factors each chain gets: on a graph by its crowding, and on a grid by its nearness to an end."""

import numpy as np

from manyways.core.accessors import node_of
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import quick_kernel
from manyways.sampling.corridor.chain_kernels import Chains
from manyways.sampling.corridor.links_kernels import Trees
from manyways.spaces.graph.kernels import GraphArrays
from manyways.spaces.grid.kernels import GridIdentities

LEVELS, STAGES = 16, 24
_CLOSE = 0.025  # of stretch


@quick_kernel
def rate_crowding(
    graph: GraphArrays, keys: Ids, trees: Trees, optimum: float, chains: Chains, abreast: Floats, closeness: Array
) -> None:
    """Guess how crowded each chain would be: near-shortest ones are, where few are. `keys` is by step.

    `abreast` starts at 0, and counts the near-shortest ways side by side at each stage of the trip. `closeness` is by
    chain: 1 on a shortest route, and falling fast with the stretch of the best route along it.
    """
    per_excess = 1 / (4 * _CLOSE * optimum)
    for chain in range(np.uint32(len(closeness))):
        closeness[chain] = chains.level[chain] = chains.key[chain] = 0
        if chains.first_step[chain + 1] > chains.first_step[chain]:
            arc = chains.steps[chains.first_step[chain]]
            arc = arc if arc < chains.first_shortcut else chains.inner[np.uint32(arc - chains.first_shortcut)]
            halfway = trees.from_start.cost[graph.tail[arc]] + graph.cost[arc] / 2
            through = halfway + graph.cost[arc] / 2 + trees.to_goal.cost[graph.head[arc]]
            stage = np.uint8(min(STAGES * (halfway / through), STAGES - 1) if through else 0)
            spread = (1.0 + max(through - optimum, 0.0) * per_excess) ** 2
            closeness[chain], chains.level[chain], chains.key[chain] = 1.0 / (spread * spread), stage, keys[arc]
            abreast[stage] += STAGES * chains.weight[chain] * closeness[chain]
    for each in range(STAGES):
        abreast[each] = (LEVELS - 1) / max(abreast[each], 1.0)
    for chain in range(np.uint32(len(closeness))):
        chains.level[chain] = np.uint8(0.5 + closeness[chain] * abreast[chains.level[chain]])


@quick_kernel
def rate_dither(
    identities: GridIdentities, width: int, bits: int, moves: int, trees: Trees, reach: float, chains: Chains, box: Ints
) -> None:
    """Diagonal steps within a cost of `reach` from an end. With 4 moves all, and those down have further levels.
    16 moves need none.

    A junction's place becomes its row, then its column in the last `bits`. `box` widens to hold them all.
    """
    columns = np.uint32((1 << bits) - 1)
    for junction in range(np.uint32(len(chains.slot))):
        vertex = chains.place[junction]
        row, col = divmod(node_of(identities, vertex), np.uint32(width))
        box[0], box[1] = min(box[0], np.int64(row)), max(box[1], np.int64(row))
        box[2], box[3] = min(box[2], np.int64(col)), max(box[3], np.int64(col))
        place = chains.place[junction] = np.uint32(np.int64(row) << bits | np.int64(col))
        away = min(trees.from_start.cost[vertex], trees.to_goal.cost[vertex]) / reach
        level = np.uint8((LEVELS - 1) * min(max(2 - 2 * away, 0.0), 1.0) + 0.5)
        for chain in range(chains.first[junction], chains.first[junction + 1]):
            differs = chains.place[chains.source[chain]] ^ place
            goes_down, goes_across = differs > columns, differs & columns != 0
            if moves == 4:
                chains.level[chain] = level + LEVELS * goes_down if level else 0
            else:
                chains.level[chain] = level if goes_down and goes_across and moves == 8 else 0
