"""Label the parts of a space that nothing joins, by union-find. A part's label is its least member."""

from typing import Any

import numpy as np

from manyways.core.arrays import Array, Ids
from manyways.core.compiler import helper, kernel

_UP, _LEFT, _UP_LEFT, _UP_RIGHT = 1, 2, 16, 128


@helper
def _root(label: Ids, member: Any) -> Any:
    while label[member] != member:
        label[member] = label[label[member]]
        member = label[member]
    return member


@helper
def _join(label: Ids, one: Any, other: Any) -> Any:
    one, other = _root(label, np.uint32(one)), _root(label, np.uint32(other))
    label[max(one, other)] = min(one, other)
    return min(one, other)


@helper
def _flatten(label: Ids) -> None:
    for member in range(len(label)):
        label[member] = label[label[member]]


@kernel
def label_nodes(tails: Ids, heads: Ids, label: Ids) -> None:
    """`label` begins as 0, 1, 2..."""
    for edge in range(len(tails)):
        _join(label, tails[edge], heads[edge])
    _flatten(label)


@kernel
def label_cells(moves: Array, width: int, label: Ids) -> None:
    part = np.uint32(0)
    for cell in range(len(moves)):
        legal = moves[cell]
        part = label[cell] = part if legal & _LEFT else np.uint32(cell)
        if legal & _UP:
            if not (legal & _LEFT and moves[np.uint32(cell - 1)] & _UP):  # else joined one cell back
                part = _join(label, cell, cell - width)
        else:
            if legal & _UP_LEFT:
                part = _join(label, cell, cell - width - 1)
            if legal & _UP_RIGHT:
                part = _join(label, cell, cell - width + 1)
    _flatten(label)
