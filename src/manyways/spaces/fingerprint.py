"""Tell whether two spaces are the same, also across processes. Stored batches hold these digests."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np

from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.spaces.space import Space


def fingerprint(space: Space, *, scored: bool) -> str:
    """Of all that decides routes; if they are `scored`, of the attributes too."""
    return digest(_facts_of_space(space, scored=scored))


def layout_fingerprint(space: Space) -> str:
    """Of which edges or cells there are, whatever they cost."""
    return digest([space.shape, *(space.edge_ends if isinstance(space, Graph) else ())])


def geometry_fingerprint(space: Space) -> str:
    """Of what decides headings, beyond what `fingerprint` holds."""
    if isinstance(space, Grid):
        return digest([space.crs, space.transform])
    located = isinstance(space, Graph) and space.coords is not None
    return digest([space.crs, *(cast(Graph, space).lines(range(len(space.costs))) if located else ())])


def digest(facts: Iterable[Any]) -> str:
    hasher = hashlib.sha256()
    for fact in facts:
        if isinstance(fact, np.ndarray) and fact.dtype == object:
            hasher.update(repr(fact.tolist()).encode())
        elif isinstance(fact, np.ndarray):
            hasher.update(fact.ravel().view(np.uint8).data)  # as bytes, since dates have no buffer of their own
        else:
            hasher.update(ascii(fact).encode())
    return hasher.hexdigest()[:16]


def _facts_of_space(space: Space, *, scored: bool) -> Iterator[Any]:
    yield from (space.shape, space.costs)
    if isinstance(space, Grid):
        yield from (space.moves, space.cut_corners, space.georeference.lengths)
    if isinstance(space, Graph):
        yield from (*space.edge_ends, space.directed, space.network.wiring.zones, space.banned_turns, space.coords)
    for name in sorted(space.attrs, key=str) if scored else ():
        yield from (name, space.attrs[name])
