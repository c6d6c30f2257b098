"""`overlap`: how alike two routes are."""

import numpy as np

from manyways import checks
from manyways.errors import InputError
from manyways.results.likeness import Likeness
from manyways.results.route import Route


def overlap(a: Route, b: Route, *, radius: int | None = None) -> float:
    """The share, from 0 to 1, of the cheaper route's cost that lies on the other (of its steps, if it is free).

    The routes may lie in two copies of one map, with other costs or rules.

    Args:
        radius: On a grid, "on" means within this many rows and columns. By default it is 1% of the cheaper route's
            steps, and at least 1.
    """
    if not (isinstance(a, Route) and isinstance(b, Route)):
        raise InputError(f"overlap compares two Routes, not a {type(a).__name__} and a {type(b).__name__}.")
    if (a.space.shape, a.space.costs.shape) != (b.space.shape, b.space.costs.shape):
        raise InputError(f"The routes lie in different spaces: {a.space} and {b.space}.")
    if radius is not None:
        radius = checks.whole_number("radius", radius, least=0, most=2**31)
        if a.edges is not None:
            raise InputError("radius counts the cells of a grid. On a graph, routes overlap where they share edges.")
    likeness = Likeness(*(route.walk() for route in sorted((a, b), key=lambda route: route.cost)))
    return float(likeness.overlaps(np.array([0]), np.array([1]), radius)[0])
