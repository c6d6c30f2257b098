"""A graph's edges as arcs, and the vertex splitting that makes every search obey zones and banned turns."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Ids, Ints, frozen, offsets_of
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.spaces.graph.kernels import group_by_key, label_nodes
from manyways.spaces.network import Workspaces

Edges = tuple[int, ...]


class Arcs(NamedTuple):
    """Arcs sorted by tail."""

    first: Ids
    tail: Ids
    head: Ids
    edge: Ids
    source: Ids  # where each stood before sorting


class Topology:
    """Which edges join which nodes. It knows no costs, so a graph's changed copies share it.

    A zone owns two vertices: its edges leave from the first, and arrive at a second that has no way out.
    Banned turns add more. Such a vertex remembers the last few edges of a route, when they are the beginning of a
    banned sequence. Its arcs are its node's edges, less those that would complete one.

    Attributes:
        onward: For each vertex, the one from which a trip that has stopped there goes on. In a zone they differ,
            since what is remembered needs both a vertex without a way out and one without a way in.
    """

    local_edges: Ids = frozen(np.empty(0, np.uint32))

    def __init__(
        self, node_count: int, tails: Ids, heads: Ids, directed: bool, zones: Ids, turns: frozenset[Edges]
    ) -> None:
        self.node_count = node_count
        self.tails, self.heads = frozen(tails), frozen(heads)
        self.directed = directed
        self.zones = frozen(zones)
        self.turns = turns
        remembered = beginnings(turns)
        ends = heads[[recent[-1] for recent in remembered]]
        in_zone = np.isin(ends, zones)
        owners = np.concatenate([zones, ends, ends[in_zone]])
        order = np.argsort(owners, kind="stable")
        self.extra_owners = owners[order]  # the node of each vertex from `node_count` on
        self._zone_arrivals, vertices, departures = np.split(
            node_count + np.argsort(order), [len(zones), len(zones) + len(ends)]
        )
        self._vertex_of = dict(zip(remembered, vertices.tolist(), strict=True))
        self.vertex_count = node_count + len(self.extra_owners)
        onward = np.arange(self.vertex_count, dtype=np.uint32)
        onward[self._zone_arrivals], onward[vertices[in_zone]] = zones, departures
        self.onward = frozen(onward)
        self.workspaces = Workspaces()

    @cached_property
    def states(self) -> Ids:
        return np.arange(self.vertex_count, dtype=np.uint32)

    def __reduce__(self) -> tuple[Any, ...]:
        return Topology, (self.node_count, self.tails, self.heads, self.directed, self.zones, self.turns)

    @cached_property
    def owner(self) -> Ids:
        """The node of each vertex."""
        return frozen(np.concatenate([np.arange(self.node_count, dtype=np.uint32), self.extra_owners]))

    @cached_property
    def first_extra(self) -> Ints:
        """A node's further vertices are those from its entry up to the next node's."""
        return self.node_count + offsets_of(np.bincount(self.extra_owners, minlength=self.node_count))

    @cached_property
    def derived(self) -> dict[Any, Any]:
        """What is made from it and the graph's coordinates, whatever the costs."""
        return {}

    @cached_property
    def parts(self) -> Ids:
        """For each node, a label that it shares with all that any edges join it to, open or not, either way."""
        labels = np.arange(self.node_count, dtype=np.uint32)
        label_nodes(self.tails, self.heads, labels)
        return labels

    @cached_property
    def forward(self) -> Arcs:
        tails, heads, edges = self.tails, self.heads, np.arange(len(self.tails), dtype=np.uint32)
        if not self.directed:
            # Interleaved, so that each node's arcs stay in the order of its edges.
            tails, heads = np.column_stack([tails, heads]).ravel(), np.column_stack([heads, tails]).ravel()
            edges = edges.repeat(2)
        if len(self.zones):
            arrival = np.arange(self.node_count, dtype=np.uint32)
            arrival[self.zones] = self._zone_arrivals
            heads = arrival[heads]
        plain = self._sorted(tails, heads, edges)
        return self._sorted(*self._with_turns(plain, heads.copy())) if self.turns else plain

    @cached_property
    def second_ways_round(self) -> Ints:
        """An undirected self-loop has two arcs. The second is closed, unless the edge is cut at a spot."""
        arcs = self.forward
        return 1 + np.flatnonzero((arcs.edge[1:] == arcs.edge[:-1]) & (arcs.tail[1:] == arcs.tail[:-1]))

    @cached_property
    def backward(self) -> Arcs:
        return self._sorted(self.forward.head, self.forward.tail, self.forward.edge)

    def _with_turns(self, plain: Arcs, heads: Ids) -> tuple[Ids, ...]:
        """The tails, heads and edges of the arcs, given those without the turns' vertices. `heads` is by edge."""
        extra = []
        for recent, vertex in self._vertex_of.items():
            node = int(self.heads[recent[-1]])
            leaving = plain.edge[plain.first[node] : plain.first[node + 1]].tolist()
            moves = moves_after(recent, leaving, self.turns, self._vertex_of)
            extra += [(self.onward[vertex], heads[edge] if head is None else head, edge) for edge, head in moves]
            if len(recent) == 1:
                heads[recent[0]] = vertex
        columns = np.array(extra, np.uint32).reshape(-1, 3).T
        return tuple(map(np.append, (plain.tail, heads[plain.edge], plain.edge), columns))

    def _sorted(self, tails: Ids, heads: Ids, edges: Ids) -> Arcs:
        first, order = np.zeros(self.vertex_count + 1, np.uint32), np.empty(len(tails), np.uint32)
        group_by_key(frozen(tails), first, order)
        return Arcs(*map(frozen, (first, tails.take(order), heads.take(order), edges.take(order), order)))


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
