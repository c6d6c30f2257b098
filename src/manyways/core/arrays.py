"""Names for the kinds of array that pass between rooms, and the few operations on them that all need."""

import hashlib
from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ids: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int64]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Make an array that we own read-only. Numba compiles again for a writable one."""
    array.setflags(write=False)
    return array


def offsets_of(lengths: Array) -> Ints:
    """Where lists of these lengths begin, when laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def ranges(firsts: Array, lengths: Array, backward: Any = False) -> tuple[Ints, Ints]:
    """Runs of whole numbers, each from its first, end to end, and their offsets. Those `backward` are reversed.

    >>> ranges(np.array([5, 0]), np.array([2, 3]), np.array([False, True]))
    (array([0, 2, 5]), array([5, 6, 2, 1, 0]))
    """
    offsets = offsets_of(lengths)
    along = np.arange(offsets[-1])
    if not np.any(backward):
        return offsets, along + (firsts - offsets[:-1]).repeat(lengths)
    origins = np.where(backward, firsts + offsets[1:] - 1, firsts - offsets[:-1])
    return offsets, origins.repeat(lengths) + along * np.broadcast_to(np.where(backward, -1, 1), len(lengths)).repeat(
        lengths
    )


def digest(facts: Iterable[Any]) -> str:
    """Of arrays and plain values. It is the same in every process, and stored batches hold it."""
    hasher = hashlib.sha256()
    for fact in facts:
        if isinstance(fact, np.ndarray) and fact.dtype == object:
            hasher.update(repr(fact.tolist()).encode())
        elif isinstance(fact, np.ndarray):
            hasher.update(fact.ravel().view(np.uint8).data)  # as bytes, since dates have no buffer of their own
        else:
            hasher.update(ascii(fact).encode())
    return hasher.hexdigest()[:16]
