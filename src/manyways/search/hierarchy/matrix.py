"""`matrix` in a hierarchy: one climb from each start and each goal, and no search between them."""

from collections.abc import Sequence

import numpy as np

from manyways.core import WORK_LIMIT
from manyways.core.arrays import Floats, Ids, Ints, offsets_of, ranges
from manyways.core.threads import check_stop, thread_pool
from manyways.search.hierarchy.hierarchy import Hierarchy
from manyways.search.hierarchy.kernels import Amounts, Labels, Seeds, add_up_amounts, fill_rows, label_goals
from manyways.spaces.graph.network import GraphNetwork

_GOALS_AT_A_TIME, _USUAL_LABELS = 2048, 64


def fill_matrix(
    hierarchy: Hierarchy,
    network: GraphNetwork,
    by_step: Floats | None,
    rows: Sequence[Ids],
    columns: Sequence[Ids],
    values: Floats,
    threads: int,
) -> None:
    """`rows` and `columns` have the vertices of each start and each goal, in a network that may have terminals."""
    (starts, leaving), (goals, arriving) = (_seeds(network, by_step, *side) for side in enumerate((rows, columns)))
    amounts = _amounts(hierarchy, None if by_step is None else by_step[network.plain_steps])
    labels, costs = _labels(hierarchy, goals, amounts), values if by_step is None else np.empty(values.shape)

    def write_rows(begin: int) -> None:
        reached, end = np.full(len(hierarchy.arrays.rank), np.inf), min(begin + share, len(values))
        with hierarchy.climbs() as climbs:
            for row in range(begin, end, size):
                check_stop()
                some = slice(row, min(row + size, end))
                fill_rows(hierarchy.arrays, climbs, starts, amounts, labels, row, reached, costs[some], values[some])

    size = 16 * WORK_LIMIT // (labels.first.item(-1) + _USUAL_LABELS * len(hierarchy.arrays.table) + 1) + 1
    share = max(-(-len(values) // threads), size)
    with thread_pool(threads) as pool:
        list(pool.map(write_rows, range(0, len(values), share)))
    # A trip from a terminal to itself, or along its own street to another, meets no vertex of the map.
    for vertex in leaving.keys() & arriving.keys():
        for row, cost, amount in leaving[vertex]:
            for column, _, _ in arriving[vertex]:
                if cost < costs[row, column]:
                    costs[row, column] = cost
                    values[row, column] = cost if by_step is None else amount


def _seeds(
    network: GraphNetwork, by_step: Floats | None, side: int, ends: Sequence[Ids]
) -> tuple[Seeds, dict[int, list[tuple[int, float, float]]]]:
    """And by each terminal's vertex: the ends that have it, or the starts that lead to it, with cost and amount."""
    vertices, owners = np.concatenate(ends), np.arange(len(ends)).repeat(list(map(len, ends)))
    costs = amounts = np.zeros(len(vertices))
    is_own = np.ones(len(vertices), np.bool_)
    if len(added := np.flatnonzero(network.plain_vertices(vertices) < 0)):
        arrays, terminals = network.backward if side else network.forward, vertices[added]
        counts = (arrays.end_arc[terminals] - arrays.first_arc[terminals]).astype(np.int64)
        arcs: Ints = ranges(arrays.first_arc[terminals], counts)[1]
        steps = arrays.twin[arcs] if side else arcs
        vertices, owners = np.r_[vertices, arrays.head[arcs]], np.r_[owners, owners[added].repeat(counts)]
        costs, is_own = np.r_[costs, arrays.cost[arcs]], np.r_[is_own, np.full(len(arcs), not side)]
        amounts = costs if by_step is None else np.r_[amounts, by_step[steps]]
    plain, apart = network.plain_vertices(vertices), dict[int, list[tuple[int, float, float]]]()
    for vertex, *row in zip(
        *(own[(plain < 0) & is_own].tolist() for own in (vertices, owners, costs, amounts)), strict=True
    ):
        apart.setdefault(vertex, []).append(tuple(row))
    kept = np.flatnonzero(plain >= 0)
    kept = kept[owners[kept].argsort(kind="stable")]
    first = offsets_of(np.bincount(owners[kept], minlength=len(ends)))
    return Seeds(first, plain[kept].astype(np.uint32), costs[kept], amounts[kept]), apart


def _amounts(hierarchy: Hierarchy, by_step: Floats | None) -> Amounts:
    if by_step is None:
        return Amounts(np.empty(0), np.empty((0, 0)))
    arrays = hierarchy.arrays
    amounts = Amounts(np.zeros(len(arrays.cost) + 1), np.full(arrays.table.shape, np.nan))
    add_up_amounts(arrays, by_step, amounts, np.empty(len(arrays.table), np.uint32))
    return amounts


def _labels(hierarchy: Hierarchy, goals: Seeds, amounts: Amounts) -> Labels:
    count, done = len(goals.first) - 1, 0
    labels = Labels(
        np.zeros(count + 1, np.int64), np.empty(_USUAL_LABELS * count, np.uint32), *np.empty((2, _USUAL_LABELS * count))
    )
    with hierarchy.climbs() as climbs:
        while done < count:
            end = min(done + _GOALS_AT_A_TIME, count)
            if (done := label_goals(hierarchy.arrays, climbs, goals, amounts, labels, done, end)) < end:
                labels = Labels._make([labels.first, *(np.concatenate([column, column]) for column in labels[1:])])
            check_stop()
    return labels
