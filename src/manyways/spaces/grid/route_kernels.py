"""How much of one route lies on another. Route i is `items[offsets[i]:offsets[i + 1]]`."""

from typing import Any

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import helper, kernel


@kernel
def edge_overlaps(offsets: Ints, edges: Ids, cost: Floats, pairs: Ints, owner: Ids, shares: Floats) -> None:
    """For each pair, the share of the first route's cost (or steps, if it is free) that lies on the second.

    `owner` is by edge, and starts at 0. Pairs with the same second route should stand together.
    """
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        if pair == 0 or other != pairs[pair - 1, 1]:
            for edge in edges[offsets[other] : offsets[other + 1]]:
                owner[edge] = other + 1
        total = shared = 0.0
        steps = shared_steps = 0
        for edge in edges[offsets[one] : offsets[one + 1]]:
            is_shared = owner[edge] == other + 1
            total, shared = total + cost[edge], shared + is_shared * cost[edge]
            steps, shared_steps = steps + 1, shared_steps + is_shared
        shares[pair] = shared / total if total else shared_steps / steps if steps else 1.0


@helper
def _apart(one: Array, other: Array) -> Any:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


@helper
def _find_near(cell: Array, route: Array, radius: int, hint: int) -> int:
    """A position on `route` within `radius` of `cell`, or -1. A route moves one cell a step, so we can skip."""
    for position, end in ((hint, len(route)), (0, hint)):
        while position < end:
            too_far = _apart(cell, route[position]) - radius
            if too_far <= 0:
                return position
            position += too_far
    return -1


@kernel
def cell_overlaps(offsets: Ints, cells: Array, weight: Floats, pairs: Ints, radii: Ints, shares: Floats) -> None:
    """For each pair, the share of the first route's `weight` that lies within a radius of the second.

    `cells` holds (row, col) rows. The radius counts rows and columns alike, as a king moves.
    """
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], cells[offsets[pairs[pair, 1]] : offsets[pairs[pair, 1] + 1]]
        total = shared = 0.0
        hint = 0
        for position in range(offsets[one], offsets[one + 1]):
            near = _find_near(cells[position], other, radii[pair], hint)
            total += weight[position]
            if near >= 0:
                shared, hint = shared + weight[position], near
        shares[pair] = shared / total


@helper
def _is_clear(costs: Floats, cells: Ints, begin: int, end: int) -> bool:
    """Whether the line between two of a route's cells touches nothing dearer than the route does, even by a corner."""
    dearest = 0.0
    for position in range(begin, end + 1):
        dearest = max(dearest, costs[cells[position, 0], cells[position, 1]])
    row, col = cells[begin, 0], cells[begin, 1]
    rows, cols = abs(cells[end, 0] - row), abs(cells[end, 1] - col)
    down, across = (1 if cells[end, 0] > row else -1), (1 if cells[end, 1] > col else -1)
    lead = cols - rows  # above 0 when the line next crosses into another column, below 0 another row
    while row != cells[end, 0] or col != cells[end, 1]:
        if lead == 0 and max(costs[row + down, col], costs[row, col + across]) > dearest:
            return False
        new_row, new_col = lead <= 0, lead >= 0
        row, col = row + down * new_row, col + across * new_col
        lead += 2 * cols * new_row - 2 * rows * new_col
        if costs[row, col] > dearest:
            return False
    return True


@kernel
def pull_tight(costs: Floats, cells: Ints, kept: Ints) -> int:
    """List the positions of the cells that stay as waypoints. Returns how many."""
    kept[0], count, last = 0, 1, len(cells) - 1
    while kept[count - 1] < last:
        begin = kept[count - 1]
        clear, blocked = (
            begin + 1,
            last + 1,
        )  # doubling, then halving: a long straight is not walked again for each cell
        while blocked - clear > 1:
            end = min(2 * clear - begin, last) if blocked > last else (clear + blocked) // 2
            clear, blocked = (end, blocked) if _is_clear(costs, cells, begin, end) else (clear, end)
        if count > 1 and _is_clear(costs, cells, kept[count - 2], clear):
            count -= 1
        kept[count] = clear
        count += 1
    return count
