"""How far the heat of a sample may be from that of endless draws."""

import math

from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import kernel
from manyways.core.path_kernels import count_users


@kernel
def largest_standard_error(
    groups: Ints, offsets: Ints, items: Ids, heat: Floats, last_user: Ids, scratch: Floats
) -> float:
    """Of any item's share, by the cluster-robust estimate. Group g is the routes `groups[g]` up to `groups[g + 1]`.

    `heat` is by item. So are `last_user` and the three rows of `scratch`, which start at 0.
    """
    users, squares, products = scratch[0], scratch[1], scratch[2]
    count, size_squares = len(groups) - 1, 0.0
    for group in range(count):
        first, last = groups[group], groups[group + 1]
        count_users(offsets[first : last + 1], items, last_user, users)
        size_squares += (last - first) ** 2
        for item in items[offsets[first] : offsets[last]]:
            squares[item] += users[item] ** 2
            products[item] += users[item] * (last - first)
            users[item], last_user[item] = 0.0, 0
    largest = 0.0
    for item in items:
        largest = max(largest, squares[item] - 2 * heat[item] * products[item] + heat[item] ** 2 * size_squares)
    return float(math.sqrt(largest * count / (count - 1)) / groups[-1])
