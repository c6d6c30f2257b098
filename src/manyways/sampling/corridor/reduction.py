"""What the corridor sampler does once for each graph: see `reduction_kernels`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

import numpy as np

from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Flags, Ids, frozen
from manyways.sampling.corridor.reduction_kernels import (
    CORE,
    ArcTable,
    add_shortcuts,
    copy_arcs,
    list_above,
    rank_vertices,
)
from manyways.search.trip import Leg
from manyways.spaces.network import Network

_LARGEST_CORE = 2 / 3  # of the vertices: with more, a reduction saves too little
_NO_SHORTCUTS = np.empty(0, np.uint32)


class Arcs(NamedTuple):
    """Those that a corridor is made of. A step from `network.step_count` on is a shortcut, listed in `inner`."""

    forward: SpaceArrays
    backward: SpaceArrays
    inner: Ids = _NO_SHORTCUTS

    @classmethod
    def of(cls, network: Network) -> "Arcs":
        return cls(network.forward, network.backward)


class _Copy(NamedTuple):
    """One thread's, which it may change for a trip."""

    table: ArcTable
    arcs: Arcs
    is_in: Flags
    listed: Ids


class _Reduction:
    def __init__(self, network: Network, rank: Ids) -> None:
        self._graphs = forward, backward = network.forward, network.backward
        arcs = len(forward.head)
        self._rank, self._reversed = rank, np.empty(arcs, np.uint32)
        self._reversed[backward.twin] = np.arange(arcs, dtype=np.uint32)
        self._whole = ArcTable(forward.head, forward.cost, backward.head, backward.cost, backward.twin)
        closed, closed_back = np.full((2, arcs), np.inf)
        reduced = ArcTable(forward.head.copy(), closed, backward.head.copy(), closed_back, backward.twin.copy())
        inner = np.empty(arcs + arcs // 2 + 1, np.uint32)
        self._inner = inner[: add_shortcuts(forward, self._reversed, rank, reduced, inner)].copy()
        self._reduced = ArcTable._make(frozen(column) for column in reduced)
        self._idle: list[_Copy] = []

    @contextmanager
    def with_ends(self, ends: Ids) -> Iterator[Arcs]:
        try:
            own = self._idle.pop()
        except IndexError:
            own = self._new_copy()
        opened = own.listed[: list_above(*self._graphs, self._rank, ends, own.is_in, own.listed)]
        copy_arcs(*self._graphs, self._reversed, opened, own.is_in, self._whole, own.table)
        yield own.arcs
        copy_arcs(*self._graphs, self._reversed, opened, own.is_in, self._reduced, own.table)
        own.is_in[opened] = False
        self._idle.append(own)

    def _new_copy(self) -> _Copy:
        table = ArcTable._make(column.copy() for column in self._reduced)
        (forward, backward), seen = self._graphs, ArcTable._make(frozen(column.view()) for column in table)
        arcs = Arcs(
            forward._replace(head=seen.head, cost=seen.cost),
            backward._replace(head=seen.back_head, cost=seen.back_cost, twin=seen.step),
            self._inner,
        )
        return _Copy(table, arcs, self._rank == CORE, np.empty(len(self._rank), np.uint32))


def _reduction_of(network: Network) -> _Reduction | None:
    count = network.vertex_count
    rank, queue = np.full(count, CORE, np.uint32), np.arange(count, dtype=np.uint32)
    rank_vertices(network.forward, network.backward, rank, queue, np.ones(count, np.bool_))
    return _Reduction(network, rank) if np.count_nonzero(rank == CORE) <= _LARGEST_CORE * count else None


def reduced_for(leg: Leg) -> AbstractContextManager[Arcs]:
    """Arcs that hold every route of a leg, and are valid only in the `with` block."""
    network = leg.space.network
    if network.lists_arcs and not network.gap and (reduction := network.prepared(_reduction_of, network)):
        return reduction.with_ends(np.concatenate([leg.starts, leg.goals]))
    return nullcontext(Arcs.of(network))
