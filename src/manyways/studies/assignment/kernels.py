"""Path sizes and flows. Route i is `items[offsets[i]:offsets[i + 1]]`."""

import numpy as np

from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import kernel
from manyways.core.path_kernels import count_users


@kernel
def path_sizes(
    sets: Ints, offsets: Ints, items: Ids, weights: Floats, last_user: Ids, users: Floats, sizes: Floats
) -> None:
    """A route's size is the weighted mean, over its items, of one over the number of routes in its set that use each.

    Set k is the routes from `sets[k]` up to `sets[k + 1]`. A route of no weight counts its items alike.
    `last_user` and `users` are by item, and start at 0.
    """
    for number in range(len(sets) - 1):
        first, last = sets[number], sets[number + 1]
        count_users(offsets[first : last + 1], items, last_user, users)
        for route in range(first, last):
            own = total = plain = 0.0
            for position in range(np.uint64(offsets[route]), np.uint64(offsets[route + 1])):
                share = 1.0 / users[items[position]]
                own, total, plain = own + share * weights[position], total + weights[position], plain + share
            count = offsets[route + 1] - offsets[route]
            sizes[route] = own / total if total > 0 else plain / count if count else 1.0
        for item in items[offsets[first] : offsets[last]]:
            users[item], last_user[item] = 0.0, 0


@kernel
def add_routes(offsets: Ints, items: Ids, loads: Array, sums: Array) -> None:
    for route in range(len(loads)):
        load = loads[route]
        for item in items[offsets[route] : offsets[route + 1]]:
            sums[item] += load
