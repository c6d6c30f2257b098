"""`Trace`: the steps of the search that found a route."""

import sys
from collections.abc import Sequence
from os import PathLike
from typing import IO, TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints, frozen
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.results.trace.recorder import MAX_STEPS, NONE, Recorder

if TYPE_CHECKING:
    from manyways.results.route import Route

_NAMES = {"bfs": "Breadth-first search", "dijkstra": "Dijkstra's search", "astar": "A*", "softmax": "Softmax A*"}


class OpenNode(NamedTuple):
    """A node or cell in the open set. With turn rules or costs, one is there once for each way of arriving."""

    node: Any
    g: float  # the cost from the start; in BFS, the number of steps
    h: float  # the estimate of the cost that remains; 0 in BFS and Dijkstra's search
    f: float  # g + h
    chance: float | None  # in softmax A*, that it is taken at this step
    parent: Any  # the node from which it was reached; None at a start

    def __repr__(self) -> str:
        return f"<OpenNode {self.node!r}: {_figures(self)}>"


class Step:
    """One node is taken from the open set.

    Attributes:
        number: Its position in the trace, from 0.
        leg: With waypoints, which leg's search it belongs to, from 0.
        node, g, h, f, chance, parent: Those of the `OpenNode` that is taken.
    """

    def __init__(self, trace: "Trace", number: int) -> None:
        self._trace, self.number, self.leg = trace, number, int(trace.legs[number])
        self.node, self.g, self.h, self.f, _, self.parent = trace.open_node(trace.taken[number], None)

    @property
    def chance(self) -> float | None:
        return self._trace.chance_taken(self.number)

    @cached_property
    def open(self) -> list[OpenNode]:
        """The open set just before, so with the node that is taken. The least f is first; in BFS, the oldest."""
        entries, chances = self._trace.open_at(self.number)
        return list(map(self._trace.open_node, entries, [None] * len(entries) if chances is None else chances.tolist()))

    @property
    def path(self) -> list[Any]:
        """The best way known from the leg's start to the node that is taken."""
        trace = self._trace
        return [trace.route.space.place_at(node) for node in trace.entries["node"][trace.path_at(self.number)].tolist()]

    def __repr__(self) -> str:
        count = len(self._trace.open_at(self.number)[0])
        return f"<Expansion {self.number}: takes {self.node!r} of {count:,} open, {_figures(self)}>"


class Trace(Sequence[Step]):
    """A sequence of `Step`, one for each node that a search took from its open set. It is `route.trace`.

    Attributes:
        route: What the search found.
        method: "bfs", "dijkstra", "astar" or "softmax".
        temperature: Of softmax A*; else `None`.
    """

    def __init__(self, route: "Route") -> None:
        if not route.can_replay:
            raise InputError(
                f"This search took {route.expanded:,} expansions, and a trace holds at most {MAX_STEPS:,}. "
                "Watch one between nearer places, or on a smaller map."
            )
        recorder = Recorder(route.space.network)
        with route.space.network:
            for replay in route.replays:
                replay(recorder)
        self.route, self.method, self.temperature = route, recorder.method, recorder.temperature
        self.entries, self.taken, self.legs = recorder.entries, np.array(recorder.taken), np.array(recorder.legs)

    @property
    def title(self) -> str:
        name = _NAMES[self.method]
        if self.method in ("astar", "softmax") and len(self.route.steps) and not self.entries["h"].any():
            name += " with no heuristic (h = 0)"
        return name + ("" if self.temperature is None else f", temperature {self.temperature:g}")

    @property
    def indices(self) -> Ids:
        """The position of the node or cell that each step takes."""
        return frozen(self.entries["node"][self.taken])

    def __len__(self) -> int:
        return len(self.taken)

    @overload
    def __getitem__(self, which: int) -> Step: ...
    @overload
    def __getitem__(self, which: slice) -> list[Step]: ...
    def __getitem__(self, which: int | slice) -> Step | list[Step]:
        if isinstance(which, slice):
            return [Step(self, number) for number in range(len(self))[which]]
        if not isinstance(which, int | np.integer):
            raise InputError(f"A trace takes the number of an expansion, or a slice, not {which!r}.")
        if not -len(self) <= which < len(self):
            raise IndexError(f"There is no expansion {which} among {len(self):,}.")
        return Step(self, int(which) % len(self))

    def __repr__(self) -> str:
        start, goal = self.route.ends
        return f"<Trace of {self.title}, from {start!r} to {goal!r}: {len(self):,} expansion{'s' * (len(self) != 1)}>"

    def save(self, path: str | PathLike[str] | IO[Any], *, format: str | None = None) -> None:
        """Write a `.gif`, or an `.html` page with a slider."""
        from manyways.writers.save import save

        save(self, path, format=format)

    def _repr_html_(self) -> str:
        from manyways.plots.notebook import html_of

        return html_of(self.route)

    # What follows is internal, and speaks of entries by their numbers.

    def open_at(self, step: int) -> tuple[Ints, Floats | None]:
        """The open entries in order, and in softmax A* their chances."""
        numbers = np.flatnonzero((self.entries["first"] <= step) & (step <= self.entries["last"]))
        h = self.entries["h"][numbers]
        f, is_passed_over = self.entries["g"][numbers] + h, numbers != self.taken[step]
        order = np.lexsort((h, f) if self.temperature else (h, f, is_passed_over))
        if self.temperature is None:
            return numbers[order], None
        weights = _softmax_weights(f, self.temperature) if self.temperature else 1.0 - is_passed_over
        return numbers[order], weights[order] / weights.sum()

    def chance_taken(self, step: int) -> float | None:
        if self.temperature is None:
            return None
        numbers, chances = self.open_at(step)
        return None if chances is None else float(chances[numbers == self.taken[step]][0])

    def path_at(self, step: int) -> list[int]:
        """The chain of parents as it then stood: one that has been reached more cheaply since has a new parent."""
        parents, betters, firsts = (self.entries[name] for name in ("parent", "better", "first"))
        path = [int(self.taken[step])]
        while (entry := parents.item(path[-1])) != NONE:
            while (better := betters.item(entry)) != NONE and firsts.item(better) <= step:
                entry = better
            path.append(entry)
        return path[::-1]

    def open_node(self, entry: int, chance: float | None) -> OpenNode:
        node, g, h, parent, *_ = self.entries.item(entry)
        place_at = self.route.space.place_at
        came_from = None if parent == NONE else place_at(self.entries["node"].item(parent))
        return OpenNode(place_at(node), g, h, g + h, chance, came_from)


def _softmax_weights(f: Floats, temperature: float) -> Floats:
    """The kernel draws by rejection, and so never adds these up."""
    ratios = np.divide(f.min(), f, out=np.ones_like(f), where=f != f.min())
    return np.asarray(np.exp((ratios - 1) * min(1 / temperature, sys.float_info.max)))


def _figures(of: OpenNode | Step) -> str:
    chance = of.chance
    return f"g={of.g:.6g}, h={of.h:.6g}, f={of.f:.6g}" + ("" if chance is None else f", chance={chance:.3g}")
