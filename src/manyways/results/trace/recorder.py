"""`Recorder`: runs a search's own kernel one expansion at a time, and notes what changes in its open set."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from manyways.core import PAUSED
from manyways.core.arrays import Array, Ids, frozen
from manyways.core.errors import InputError
from manyways.core.frontier import EXPANDED, OPEN, REACHED, Frontier
from manyways.core.heap import ABSENT
from manyways.spaces.network import Network

MAX_STEPS = 20_000
MAX_ENTRIES = 200_000
NONE = -1

ENTRY = np.dtype(
    [
        ("node", np.uint32),
        ("g", np.float64),
        ("h", np.float64),
        ("parent", np.int32),  # the entry whose expansion made this one; NONE at a start
        ("first", np.int32),  # the first step at which it is open
        ("last", np.int32),
        ("better", np.int32),  # the vertex's next entry, or NONE
    ]
)
"""One stay of a vertex in the open set, at one cost. A trace stores these, and no copies of the set."""


class Recorder:
    """Of one search, or of one for each leg of a trip."""

    def __init__(self, network: Network) -> None:
        self.method = ""
        self.temperature: float | None = None
        self.taken: list[int] = []  # an entry for each step
        self.legs: list[int] = []  # by step
        self._network = network
        self._entries = np.empty(MAX_ENTRIES, ENTRY)
        self._count = 0

    @property
    def entries(self) -> Array:
        return frozen(self._entries[: self._count].copy())

    def follow(self, method: str, frontier: Frontier, advance: Callable[[int], int], h_weight: float = 1.0) -> int:
        """Run a search to its end, and return the kernel's outcome.

        `advance(0)` must open the starts, and `advance(1)` expand one vertex. The kernel's estimates are `h_weight`
        times the heuristic's.
        """
        if (outcome := advance(0)) != PAUSED:
            return outcome
        self.method, network, entries = method, self._network, self._entries
        counts, heap, is_queue = frontier.counts, frontier.open, method == "bfs"
        leg, first_entry = self.legs[-1] + 1 if self.legs else 0, self._count
        latest: dict[int, int] = {}
        costs: dict[int, float] = {}

        def note(vertices: list[int], parent: int) -> None:
            for vertex in vertices:
                if (g := frontier.cost.item(vertex)) < costs.get(vertex, math.inf):
                    h = 0.0 if is_queue else frontier.estimate.item(vertex) / h_weight
                    earlier, latest[vertex] = latest.get(vertex), self._add(network.node_of(vertex), g, h, parent)
                    costs[vertex] = g
                    if earlier is not None:
                        entries["better"][earlier] = latest[vertex]
                        entries["last"][earlier] = min(entries["last"][earlier], len(self.taken) - 1)

        note(frontier.reached[: counts[REACHED]].tolist(), NONE)
        while outcome == PAUSED:
            were_open: Ids = heap.item[: 0 if is_queue else counts[OPEN]].copy()
            outcome = advance(1)
            tail = frontier.reached[counts[EXPANDED] - 1] if is_queue else were_open[heap.slot[were_open] == ABSENT][0]
            entries["last"][latest[tail]] = len(self.taken)
            self.taken.append(latest[tail])
            self.legs.append(leg)
            if outcome == PAUSED:
                note([move.head for move in network.moves_from(tail).values()], latest[tail])
        lasts = entries["last"][first_entry : self._count]
        np.minimum(lasts, len(self.taken) - 1, out=lasts)
        return outcome

    def _add(self, node: int, g: float, h: float, parent: int) -> int:
        if self._count == MAX_ENTRIES:
            raise InputError(
                f"This search put a node in its open set over {MAX_ENTRIES:,} times, which is the most that a trace "
                "holds. Watch it on a smaller map."
            )
        self._entries[self._count] = node, g, h, parent, len(self.taken), MAX_STEPS, NONE
        self._count += 1
        return self._count - 1


Replay: TypeAlias = Callable[[Recorder], object]
"""Runs a search again, under a recorder. Searches are deterministic, so it takes the very steps that it took before."""
