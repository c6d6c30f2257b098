"""Work on many routes at once. Route i is `items[offsets[i]:offsets[i + 1]]`."""

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import brief_kernel, helper, kernel
from manyways.core.random import scramble


@helper
def _same(one: Ids, other: Ids) -> bool:
    if len(one) != len(other):
        return False
    differences = 0
    for position in range(len(one)):
        differences |= one[position] ^ other[position]
    return differences == 0


@brief_kernel
def find_duplicates(offsets: Ints, items: Ids, table: Ints, original: Ints) -> None:
    """Set `original[i]` to the first route that equals route i. `table` is -1, its size a roomy power of two."""
    mask = len(table) - 1
    for route in range(len(original)):
        own = items[offsets[route] : offsets[route + 1]]
        digest = np.uint64(0)
        for position in range(len(own)):
            digest += scramble(np.uint64(own[position]) + np.uint64(1))
        place = int(np.int64(digest & np.uint64(mask)))
        while table[place] >= 0 and not _same(own, items[offsets[table[place]] : offsets[table[place] + 1]]):
            place = (place + 1) & mask
        if table[place] < 0:
            table[place] = route
        original[route] = table[place]


@brief_kernel
def gather(offsets: Ints, items: Ids, chosen: Ints, gathered: Ids) -> None:
    """Copy the chosen routes, end to end."""
    filled = 0
    for route in chosen:
        source = items[offsets[route] : offsets[route + 1]]
        target = gathered[filled:]
        for position in range(len(source)):
            target[position] = source[position]
        filled += len(source)


@kernel
def count_users(offsets: Ints, items: Ids, last_user: Ids, users: Floats) -> None:
    """Count for each item the routes that hold it, once each. Both results start at 0."""
    for route in range(1, len(offsets)):
        for item in items[offsets[route - 1] : offsets[route]]:
            users[item] += last_user[item] != route
            last_user[item] = route
