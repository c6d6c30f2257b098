"""Union-find, which labels the parts of a space that nothing joins. A part's label is its least member."""

from typing import Any

import numpy as np

from manyways.core.arrays import Ids
from manyways.core.compiler import helper


@helper
def _find(label: Ids, member: Any) -> Any:
    while label[member] != member:
        label[member] = label[label[member]]
        member = label[member]
    return member


@helper
def union(label: Ids, one: Any, other: Any) -> Any:
    one, other = _find(label, np.uint32(one)), _find(label, np.uint32(other))
    label[max(one, other)] = min(one, other)
    return min(one, other)


@helper
def flatten(label: Ids) -> None:
    for member in range(len(label)):
        label[member] = label[label[member]]
