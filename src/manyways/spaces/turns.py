"""Banned turns as extra vertices.

A vertex remembers the last few edges of a route, when they are the beginning of a banned sequence. Its arcs are its
node's edges, less those that would complete one.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from manyways.arrays import Ids
from manyways.errors import InputError

Edges = tuple[int, ...]


def checked_turns(given: Iterable[Iterable[Any]], tails: Ids, heads: Ids, directed: bool) -> frozenset[Edges]:
    turns = set()
    for turn in given:
        edges = tuple(turn) if isinstance(turn, Iterable) else ()
        if not directed:
            raise InputError("banned_turns needs a directed graph, with an edge for each direction of a street.")
        if len(edges) < 2 or not all(isinstance(edge, int | np.integer) and 0 <= edge < len(tails) for edge in edges):
            raise InputError(f"A banned turn is two or more edge ids from 0 to {len(tails) - 1}, not {turn!r}.")
        if np.any(heads[list(edges[:-1])] != tails[list(edges[1:])]):
            raise InputError(f"The banned turn {turn!r} is not a way: each edge must begin where the last one ends.")
        turns.add(tuple(map(int, edges)))
    return frozenset(turns)


def beginnings(turns: Iterable[Edges]) -> list[Edges]:
    return sorted({turn[:length] for turn in turns for length in range(1, len(turn))})


def moves_after(
    recent: Edges, leaving: Iterable[int], turns: frozenset[Edges], vertex_of: dict[Edges, int]
) -> Iterator[tuple[int, int | None]]:
    """Each edge that may follow `recent`, and the vertex that it leads to if there is something to remember."""
    for edge in leaving:
        endings = [(*recent[skipped:], edge) for skipped in range(len(recent) + 1)]
        if turns.isdisjoint(endings):
            yield edge, next((vertex_of[ending] for ending in endings if ending in vertex_of), None)
