"""An indexed 4-ary min-heap. Callers keep its size, so that it can live in a register."""

from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.core.compiler import helper

ARITY = 4
ABSENT = 0xFFFFFFFF


class Heap(NamedTuple):
    key: Floats  # by slot
    item: Ids  # by slot
    slot: Ids  # by item; ABSENT once it has been removed


def new_heap(capacity: int) -> Heap:
    return Heap(np.empty(capacity), np.empty(capacity, np.uint32), np.empty(capacity, np.uint32))


@helper
def _put(heap: Heap, slot: Any, key: float, item: int) -> None:
    heap.key[slot] = key
    heap.item[slot] = item
    heap.slot[item] = slot


@helper
def sift_up(heap: Heap, start: int, key: float, item: int) -> None:
    """Insert an item (`start` is the heap's size), or lower the key of the one in slot `start`."""
    slot = np.uint32(start)
    while slot > 0:
        parent = np.uint32((slot - 1) >> 2)
        if heap.key[parent] <= key:
            break
        _put(heap, slot, heap.key[parent], heap.item[parent])
        slot = parent
    _put(heap, slot, key, item)


@helper
def _least_child(heap: Heap, first: int, size: int) -> Any:
    key = heap.key
    if first + ARITY <= size:  # without branches, which could not be predicted
        left = np.uint32(first + (key[np.uint32(first + 1)] < key[np.uint32(first)]))
        right = np.uint32(first + 2 + (key[np.uint32(first + 3)] < key[np.uint32(first + 2)]))
        return right if key[right] < key[left] else left
    least = np.uint32(first)
    for child in range(first + 1, size):
        if key[child] < key[least]:
            least = np.uint32(child)
    return least


@helper
def remove(heap: Heap, size: int, start: int) -> Any:
    """Take out and return the item in slot `start` of a heap of `size` items. Slot 0 has the least key."""
    slot, last = np.uint32(start), size - 1
    removed = heap.item[slot]
    key, item = heap.key[np.uint32(last)], heap.item[np.uint32(last)]
    while ARITY * int(slot) + 1 < last:
        child = _least_child(heap, ARITY * int(slot) + 1, last)
        if key <= heap.key[child]:
            break
        _put(heap, slot, heap.key[child], heap.item[child])
        slot = child
    sift_up(heap, int(slot), key, item)
    heap.slot[removed] = ABSENT
    return removed
