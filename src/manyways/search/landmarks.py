"""ALT: landmarks, which a graph gains one at a time as it is searched, and which make later searches narrower."""

from threading import Lock

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.frontier import Heuristic
from manyways.process.forks import reset_on_fork
from manyways.search.fastest_kernels import COLUMNS, MOST_POTENTIAL, UNUSED, Potentials
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import least_costs
from manyways.spaces.graph.kernels import GraphArrays
from manyways.spaces.graph.network import GraphNetwork

_PRICE = 2.0  # sweeps of the graph that searches must have spent, for each landmark, which itself takes two
_FEWEST_VERTICES, _MOST_VERTICES = 4096, 1 << 24


class Landmarks:
    """Threads read the columns that were complete when they began, so only adding one needs the lock."""

    def __init__(self) -> None:
        self._columns, self._spent, self._unit = 0, 0, 1.0
        self._potential = np.empty((0, COLUMNS), np.int32)
        self._remoteness = np.empty(0)  # the shortest round trip by a landmark; -1 where there is none
        self._last_arcs: Ints = np.empty(0, np.int64)
        self._lock = reset_on_fork(Lock())

    def toward(self, network: GraphNetwork, goals: Ids) -> Potentials | Heuristic:
        columns = self._columns
        if not columns:
            return NO_HEURISTIC
        goal_potential = self._potential[network.uncut_before(goals)].max(axis=0)
        goal_potential[columns:] = UNUSED
        return Potentials(self._potential, goal_potential, self._unit, network.uncut.node_count, network.gap)

    def note_search(self, network: GraphNetwork, expanded: int, passed: int) -> None:
        """`passed` is a vertex in the middle of the route that was found."""
        self._spent += expanded
        is_due = self._spent > _PRICE * network.vertex_count and self._columns < COLUMNS
        if is_due and _FEWEST_VERTICES <= network.vertex_count <= _MOST_VERTICES and self._lock.acquire(blocking=False):
            try:
                self._spent = 0
                if self._columns < COLUMNS:
                    self._add(network, passed)
            finally:
                self._lock.release()

    def _add(self, network: GraphNetwork, passed: int) -> None:
        if not self._columns:
            self._remoteness = _round_trips(*_costs_from_and_to(network, passed))
            self._unit = 4 * float(
                self._remoteness.max() / MOST_POTENTIAL
            )  # costs beyond that are cut down, which is safe
            if not self._unit > 0:
                return
            self._last_arcs = _arcs_into_dead_ends(network.forward)
            self._potential = np.zeros((network.vertex_count, COLUMNS), np.int32)
        away, back = _costs_from_and_to(network, int(self._remoteness.argmax()))
        round_trips = _round_trips(away, back)
        self._remoteness = np.minimum(self._remoteness, round_trips) if self._columns else round_trips
        _lower_dead_ends(network.forward, self._last_arcs, back)
        with np.errstate(over="ignore"):
            for column, potential in enumerate((-away, back), self._columns):
                self._potential[:, column] = (potential / self._unit).clip(-MOST_POTENTIAL, MOST_POTENTIAL)
        self._columns += 2


def _costs_from_and_to(network: GraphNetwork, vertex: int) -> tuple[Floats, Floats]:
    root = np.array([vertex], np.uint32)
    return least_costs(network, network.forward, root), least_costs(network, network.backward, root)


def _round_trips(away: Floats, back: Floats) -> Floats:
    lengths = away / 2 + back / 2
    lengths[lengths == np.inf] = -1
    return lengths


def _arcs_into_dead_ends(graph: GraphArrays) -> Ints:
    return np.flatnonzero((np.diff(graph.first_arc) == 0).take(graph.head) & (graph.cost < np.inf))


def _lower_dead_ends(graph: GraphArrays, arcs: Ints, potential: Floats) -> None:
    """No way leads back from a zone, and a bound on the way to one would be lost. It takes the least that is valid."""
    potential[graph.head[arcs]] = -np.inf
    np.maximum.at(potential, graph.head[arcs], potential[graph.tail[arcs]] - graph.cost[arcs])
