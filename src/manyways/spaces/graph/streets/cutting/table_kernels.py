"""Lay the arcs of some cuts into a copy of a graph's arrays, and take them out again."""

from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.core.compiler import brief_quick_kernel


class Rows(NamedTuple):
    """The arrays of `GraphArrays`, writable, and with room to spare."""

    first_arc: Ids
    end_arc: Ids
    tail: Ids
    head: Ids
    cost: Floats
    twin: Ids


class Patch(NamedTuple):
    """As in a `Layout`."""

    arc: Ids
    tail: Ids
    head: Ids
    piece: Ids
    cost: Floats


@brief_quick_kernel
def swap_arcs(forward: Rows, piece: Ids, patch: Patch, first_new: int) -> None:
    """The patch gets what it replaces, so a second call undoes the first."""
    for row in range(len(patch.arc)):
        arc, tail = patch.arc[row], patch.tail[row]
        forward.head[arc], patch.head[row] = patch.head[row], forward.head[arc]
        forward.cost[arc], patch.cost[row] = patch.cost[row], forward.cost[arc]
        piece[arc], patch.piece[row] = patch.piece[row], piece[arc]
        if arc >= first_new:
            if row == 0 or patch.tail[row - 1] != tail:
                forward.first_arc[tail] = arc
            forward.tail[arc], forward.end_arc[tail] = tail, arc + 1


@brief_quick_kernel
def list_arrivals(forward: Rows, backward: Rows, plain_first: Ids, arcs: Ids, spare: int) -> int:
    """Give each head of `arcs`, which are sorted by head, a new list of reversed arcs from position `spare` on.

    `plain_first` tells where the lists stood before. Returns where the new ones end.
    """
    for row in range(len(arcs)):
        head = forward.head[arcs[row]]
        if row == 0 or forward.head[arcs[row - 1]] != head:
            backward.first_arc[head] = spare
            for back in range(plain_first[head], plain_first[head + 1]):
                backward.twin[spare] = backward.twin[back]
                spare += forward.head[backward.twin[back]] == head
        backward.twin[spare], spare = arcs[row], spare + 1
        backward.end_arc[head] = spare
        if row + 1 == len(arcs) or forward.head[arcs[row + 1]] != head:
            for back in range(backward.first_arc[head], np.uint32(spare)):
                arc = backward.twin[back]
                backward.tail[back], backward.head[back], backward.cost[back] = (
                    head,
                    forward.tail[arc],
                    forward.cost[arc],
                )
    return spare
