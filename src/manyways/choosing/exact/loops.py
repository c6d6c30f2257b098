"""Keeping a label search's routes free of needless loops.

The best walk may step aside and come back, only to break a run. Then the search is repeated without 2-cycles, and with
no return to the nodes where that happened: decremental state-space relaxation.
"""

from typing import NamedTuple

import numpy as np

from manyways.choosing.exact.kernels import Memory
from manyways.choosing.exact.labels import Effort, Found, LabelSearch
from manyways.core.arrays import Floats, Ids
from manyways.core.tolerances import TIE

MOST_CRITICAL = 64
_COARSE_DEPTH = 32  # steps


class _Loop(NamedTuple):
    vertex: int  # where it begins
    steps: slice
    breaks_a_run: bool  # to the route's gain


class ElementarySearch:
    """A loop is needless if the route is as good without it, runs aside. Only turn rules can make it otherwise."""

    def __init__(self, search: LabelSearch, objective_count: int = 1) -> None:
        self.search, self._objective_count = search, objective_count
        self._memory: Memory | None = None

    def run(self, effort: Effort, below: float = np.inf) -> Found:
        lower_bound = -np.inf
        while True:
            found = self.search.run(effort, self._fresh(self._memory), below)
            lower_bound = max(lower_bound, found.lower_bound)
            kept, loops = self._checked(found)
            if not (loops and found.is_finished and self._forbid(loops)):
                return kept._replace(is_finished=found.is_finished and not loops, lower_bound=lower_bound)

    def run_coarsely(self, effort: Effort, below: float, coarseness: float) -> Found:
        """A heuristic. No label comes back to a recent node, and dominance takes no heed of that."""
        memory = self._new_memory()._replace(depth=_COARSE_DEPTH) if self.search.run_columns else None
        return self._checked(self.search.run(effort, memory, below, coarseness))[0]

    def _checked(self, found: Found) -> tuple[Found, list[_Loop]]:
        """The routes that stand, and the loops of the others."""
        if not (self.search.run_columns or self.search.network.repeats_nodes):
            return found, []
        kept, loops, rows = [], [], []
        for row, moves in enumerate(found.routes):
            while (own := self._needless_loops(moves)) and not own[-1].breaks_a_run:
                moves = np.delete(moves, own[-1].steps)
            loops += own
            if not own:
                kept.append(moves)
                rows.append(row)
        return found.holding(kept, found.values[rows]), loops

    def _needless_loops(self, moves: Ids) -> list[_Loop]:
        """The innermost ones, up to the first that can simply be cut."""
        search, count = self.search, self._objective_count
        columns, states = search.replay(moves)
        stages, vertices = np.divmod(states[:-1], search.network.vertex_count)
        visits = states[:-1] - vertices + search.network.nodes_of(vertices)
        if len(set(visits.tolist())) == len(stages):
            return []
        values, lead = search.values_of(columns)[:count], search.query.whole.lead

        def is_as_good(other: Floats) -> bool:
            own = search.values_of(other)
            return search.is_within(own) and bool(np.all(own[:count] <= values + TIE * np.abs(values)))

        loops: list[_Loop] = []
        earlier: dict[int, list[int]] = {}
        for end, visit in enumerate(visits.tolist(), lead):
            for begin in reversed(earlier.setdefault(visit, [])):
                if loops and begin <= loops[-1].steps.start:
                    break
                without = search.replay(np.delete(moves, slice(begin, end)))[0]
                if is_as_good(without):
                    return [*loops, _Loop(int(vertices[begin - lead]), slice(begin, end), False)]
                without[search.run_columns] = columns[search.run_columns]
                if is_as_good(without):
                    loops.append(_Loop(int(vertices[begin - lead]), slice(begin, end), True))
            earlier[visit].append(end)
        return loops

    def _forbid(self, loops: list[_Loop]) -> bool:
        """Whether there was room to rule out any more."""
        network, is_first = self.search.network, self._memory is None
        memory = self._memory or self._new_memory()
        critical = memory.vertex.tolist()
        for vertex, steps, _ in loops:
            node, is_long = network.node_of(vertex), steps.stop - steps.start > 2
            if (is_long or memory.may_repeat[node]) and not memory.bit[vertex] and len(critical) < MOST_CRITICAL:
                alike = network.vertices_of(node)
                alike = alike[network.states_of(alike) == network.states_of(np.array([vertex], np.uint32))]
                memory.bits_at[node] |= np.uint64(1 << len(critical))
                critical.append(vertex)
                memory.bit[alike] = len(critical)
        self._memory = memory._replace(vertex=np.array(critical, np.uint32))
        return is_first or len(critical) > len(memory.vertex)

    def _new_memory(self) -> Memory:
        network, nodes = self.search.network, self.search.network.node_count
        extra, may_repeat = np.arange(nodes, network.vertex_count, dtype=np.uint32), np.zeros(nodes, np.bool_)
        may_repeat[network.nodes_of(extra[network.states_of(extra) >= nodes])] = True
        bit, bits_at = np.zeros(network.vertex_count, np.uint8), np.zeros(nodes, np.uint64)
        return Memory(1, may_repeat, np.zeros(nodes, np.uint32), bit, bits_at, np.empty(0, np.uint32))

    @staticmethod
    def _fresh(memory: Memory | None) -> Memory | None:
        return None if memory is None else memory._replace(stamp=np.zeros_like(memory.stamp))
