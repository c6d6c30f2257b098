"""Node labels, and their positions in `graph.nodes`."""

import unicodedata
from bisect import bisect_left
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Ids, Ints, frozen
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.spaces.places import advice_on_several

_DENSE = 4  # whole numbers that span at most this many times their count get a table, not a sort


def composed(text: str) -> str:
    """Unicode spells ü as one character, or as u and a mark, as macOS may. Both name the same node."""
    return unicodedata.normalize("NFC", text)


def as_labels(name: str, given: Any) -> Array:
    """A 1-D array, which may be the one given: int64 if every label is a whole number, else objects."""
    if isinstance(given, range):
        return np.arange(given.start, given.stop, given.step)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list of node labels, not {given!r}.")
    if hasattr(given, "__array__"):
        array = np.asarray(given)
        if array.ndim == 1 and array.dtype.kind in "iuf":
            with np.errstate(invalid="ignore"):
                whole = array.astype(np.int64, copy=False)
            if array.dtype.kind == "i" or np.array_equal(whole, array):
                return whole
        if array.ndim == 1 and array.dtype == object and len(array) and isinstance(array[0], str):
            return array
        given = map(tuple, array.tolist()) if array.ndim == 2 else array.tolist()
    labels = list(given)
    if all(kind is int or issubclass(kind, np.integer) for kind in set(map(type, labels))):
        try:
            return np.array(labels, np.int64)
        except OverflowError:
            pass
    return np.fromiter(labels, dtype=object, count=len(labels))


class Labels:
    """Distinct labels in a fixed order."""

    def __init__(self, values: Array) -> None:
        self.values = frozen(values)
        self._whole = values.dtype != object and len(values) > 0
        self._ascending = self._whole and bool(np.all(values[1:] > values[:-1]))
        self._view = values.data if self._ascending else memoryview(b"")
        has_no_gaps = self._ascending and self.at(-1) - self.at(0) < len(values)
        self._range = range(self.at(0), self.at(-1) + 1) if has_no_gaps else range(0)

    @classmethod
    def listed(cls, nodes: Iterable[Hashable]) -> "Labels":
        labels = cls(as_labels("nodes", nodes).copy())
        if not labels._ascending and len(labels._by_label) < len(labels):
            repeated = labels.values[labels.find_all(labels.values) != np.arange(len(labels))]
            raise InputError(f"nodes lists {repeated.tolist()[0]!r} more than once.")
        return labels

    @classmethod
    def found_in(cls, tails: Array, heads: Array) -> "Labels":
        """Whole numbers in ascending order; any other labels in order of first appearance."""
        if tails.dtype == object or heads.dtype == object:
            seen = _hashed(chain.from_iterable(zip(tails.tolist(), heads.tolist(), strict=True)))
            for label in [label for label in seen if isinstance(label, str) and not label.isascii()]:
                if composed(label) != label and composed(label) in seen:
                    del seen[label]
            values = np.fromiter(seen, dtype=object, count=len(seen))
            return cls(np.sort(values) if all(type(label) is int for label in seen) else values)
        if not len(tails):
            return cls(tails.copy())
        low, high = int(min(tails.min(), heads.min())), int(max(tails.max(), heads.max()))
        if high - low > _DENSE * 2 * len(tails):
            both = np.concatenate([tails, heads])
            both.sort()
            return cls(np.concatenate([both[:1], both[1:][both[1:] != both[:-1]]]))
        present = np.zeros(high - low + 1, np.bool_)
        for ends in tails, heads:
            present[ends - low if low else ends] = True
        return cls(np.flatnonzero(present) + low)

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (self.values,)

    @cached_property
    def as_tuple(self) -> tuple[Any, ...]:
        return tuple(self.values.tolist())

    def at(self, index: int) -> Any:
        return self.values.item(index)

    def find(self, label: Any) -> int:
        """A label's position, or -1."""
        if type(label) is int and label in self._range:
            return label - self._range.start
        if self._ascending and isinstance(label, int | np.integer):
            values, label = self._view, int(label)
            index = bisect_left(values, label)  # twice as fast as NumPy's, for one
            return index if index < len(values) and values[index] == label else -1
        try:
            index = self._by_label.get(label, -1)
        except TypeError:
            return -1
        return self._by_spelling.get(composed(label), -1) if index < 0 and isinstance(label, str) else index

    def find_all(self, labels: Array) -> Ints:
        if not self._whole or labels.dtype == object:
            if not self._whole:
                with suppress(TypeError):  # an unhashable label, which `find` copes with
                    exact = np.fromiter(map(self._by_label.get, labels, repeat(-1)), np.int64, len(labels))
                    if exact.min(initial=0) >= 0:
                        return exact
            return np.fromiter(map(self.find, labels.tolist()), np.int64, len(labels))
        low, high = int(self.values.min()), int(self.values.max())
        inside = low <= labels.min(initial=low) and labels.max(initial=high) <= high
        within = labels if inside else labels.clip(low, high)
        if self._ascending and high - low < len(self):
            found = within - low
        elif high - low <= _DENSE * max(len(self), len(labels)):
            table = np.full(high - low + 1, -1, np.int32)  # narrow, so that more of it stays in the cache
            table[self.values - low] = np.arange(len(self))
            found = table.take(within - low).astype(np.int64)
        else:
            return self._search(labels)
        return found if inside else np.where(within == labels, found, -1)

    def _search(self, labels: Ints) -> Ints:
        # Looking up in ascending order is several times faster than jumping about, even with the sort.
        order, asked = np.argsort(self.values, kind="stable"), np.argsort(labels)
        wanted, found = labels[asked], np.empty(len(labels), np.int64)
        nearest = order.take(self.values[order].searchsorted(wanted), mode="clip")
        found[asked] = np.where(self.values[nearest] == wanted, nearest, -1)
        return found

    def positions(self, name: str, labels: Array) -> Ids:
        """The position of each label, all of which must be known."""
        found = self.find_all(labels)
        if found.min(initial=0) < 0:
            first = int(found.argmin())
            raise InputError(f"{name}[{first}] is {labels.item(first)!r}, which is not among the graph's nodes.")
        return frozen(found.astype(np.uint32))

    def unknown(self, label: Any, role: str) -> InputError:
        examples = ", ".join(map(repr, self.values[:3].tolist()))
        advice = f"Its nodes include {examples}." if len(self) else "It has no nodes."
        if isinstance(label, str) and label.isdecimal() and self.find(int(label)) >= 0:
            advice = f"Did you mean the number {int(label)}?"
        elif not isinstance(label, str) and self.find(str(label)) >= 0:
            advice = f"Did you mean the text {str(label)!r}?"
        elif isinstance(label, tuple | list) and len(label) == 2 and self._whole:
            advice += " For a point, write LatLon(lat, lon) or XY(x, y)."
        if isinstance(label, list | set) and label and all(self.find(part) >= 0 for part in label):
            advice = advice_on_several("nodes")
        return InputError(f"The {role} {label!r} is not a node of this graph. {advice}")

    @cached_property
    def _by_label(self) -> dict[Hashable, int]:
        return dict(zip(_hashed(self.values.tolist()), range(len(self)), strict=False))

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        texts = ((label, index) for label, index in self._by_label.items() if isinstance(label, str))
        return {composed(text): index for text, index in texts if not composed(text).isascii()}


def _hashed(labels: Iterable[Any]) -> dict[Hashable, None]:
    try:
        distinct = dict.fromkeys(labels)
    except TypeError as error:
        raise InputError(f"Node labels must be hashable, as numbers, text and tuples are: {error}.") from None
    if any(label != label for label in distinct if isinstance(label, float)):
        raise InputError("A node label is NaN. Drop or fill the edges whose ends are missing.")
    return distinct
