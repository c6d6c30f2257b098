"""What the corridor sampler does once for each graph: see `reduction_kernels`."""

from collections.abc import Iterator
from contextlib import contextmanager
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
    def __init__(self, network: Network) -> None:
        self._graphs = forward, backward = network.forward, network.backward
        count, arcs = network.vertex_count, len(forward.head)
        self._rank, self._reversed = np.full(count, CORE, np.uint32), np.empty(arcs, np.uint32)
        self._reversed[backward.twin] = np.arange(arcs, dtype=np.uint32)
        rank_vertices(forward, backward, self._rank, np.arange(count, dtype=np.uint32), np.ones(count, np.bool_))
        heads, costs = np.stack([forward.head, backward.head]), np.stack([forward.cost, backward.cost])
        self._whole = ArcTable(heads, costs, backward.twin.copy())
        self._reduced = ArcTable(heads.copy(), np.full_like(costs, np.inf), backward.twin.copy())
        inner = np.empty(arcs + arcs // 2 + 1, np.uint32)
        self._inner = inner[: add_shortcuts(forward, self._reversed, self._rank, self._reduced, inner)].copy()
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
        table = ArcTable(*(column.copy() for column in self._reduced))
        forward, backward = (
            graph._replace(head=frozen(head), cost=frozen(cost))
            for graph, head, cost in zip(self._graphs, table.head, table.cost, strict=True)
        )
        arcs = Arcs(forward, backward._replace(twin=frozen(table.step.view())), self._inner)
        return _Copy(table, arcs, self._rank == CORE, np.empty(len(self._rank), np.uint32))


@contextmanager
def reduced_for(leg: Leg) -> Iterator[Arcs]:
    """Arcs that hold every route of a leg, and are valid only in the `with` block."""
    network = leg.space.network
    if not network.lists_arcs:
        yield Arcs.of(network)
        return
    with network.prepared(_Reduction, network).with_ends(np.concatenate([leg.starts, leg.goals])) as arcs:
        yield arcs
