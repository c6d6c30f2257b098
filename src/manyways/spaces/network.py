"""A space as searches see it: vertices and arcs, and the way back to the user's nodes and edges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.frontier import Frontier, new_frontier
from manyways.core.paths import Paths
from manyways.process.lazy import cached_property
from manyways.spaces.move_kernels import follow_moves, list_moves

_Prepared = TypeVar("_Prepared")


@dataclass
class Workspaces:
    """Search state that no thread is using. A space shares it with its changed copies, and it goes with the last."""

    frontiers: list[Frontier] = field(default_factory=list)
    queues: list[Any] = field(default_factory=list)


LeastCosts = Callable[["Network", SpaceArrays, Ids], Floats]
"""A search from some vertices to all, for a space that needs one."""


class Move(NamedTuple):
    step: int
    head: int
    cost: float


class Network(ABC):
    """Nodes (or cells) are numbered from 0. Routes from node i begin at vertex i.

    A node whose rules depend on how it is reached owns further vertices, numbered after those.
    The defaults here are those of a grid, whose vertices, nodes, steps and items are all its cells.
    """

    lists_arcs = False  # whether its arcs are stored, and not worked out from its shape
    hierarchy_arrays: Any = None  # if its graph has been prepared
    hierarchy: Any = None  # what searches those, from its first use on
    gap = 0  # vertices that cuts have added, or kept room for
    crosses_items = False  # whether a step may pass over others on its way, as a knight's move does
    repeats_nodes = False  # whether a route that repeats no vertex may still repeat a node

    def __init__(self, vertex_count: int, workspaces: Workspaces) -> None:
        self.vertex_count = vertex_count
        self.workspaces = workspaces
        self._prepared: dict[Any, Any] = {}

    def __enter__(self) -> None:  # noqa: B027
        """A search runs in a `with` block, as a network may have to borrow its arrays."""

    def __exit__(self, failure: object, *_: object) -> None:  # noqa: B027
        pass

    def prepared(self, make: Callable[..., _Prepared], *arguments: Any) -> _Prepared:
        """What `make` gave the first time. It is kept for as long as these costs are."""
        try:
            return cast(_Prepared, self._prepared[make])
        except KeyError:
            return cast(_Prepared, self._prepared.setdefault(make, make(*arguments)))

    @property
    @abstractmethod
    def forward(self) -> SpaceArrays: ...

    @property
    @abstractmethod
    def backward(self) -> SpaceArrays:
        """The same arcs, turned round."""

    @property
    @abstractmethod
    def identities(self) -> Any:
        """What `node_of` and `move_of` take in a kernel."""

    @property
    def highest_turn_cost(self) -> float:
        return 0.0

    @cached_property
    def loops_may_tie(self) -> bool:
        """Whether a cheapest route may come back to a node when it need not."""
        return self.repeats_nodes

    def start_cost(self, vertex: int) -> float:
        """What every step from a vertex costs more because a route begins there."""
        return 0.0

    @property
    @abstractmethod
    def cost_per_distance(self) -> float:
        """What the straight distance is multiplied by to make the default heuristic."""

    @property
    @abstractmethod
    def bucket_width(self) -> float:
        """A cost that few steps fall short of."""

    @property
    @abstractmethod
    def parts(self) -> Ids:
        """A label for each node. No route joins two whose labels differ."""

    def is_apart(self, start: int, goal: int) -> bool:
        """Whether labels show, without a search, that no route leads from a vertex to a node."""
        parts = self.parts
        return bool(parts.item(start) != parts.item(goal))

    @abstractmethod
    def label_components(self) -> object:
        """A search has failed that the labels let through. Make them exact, so that the next is spared."""

    @property
    def node_count(self) -> int:
        return self.vertex_count

    @property
    def step_count(self) -> int:
        """Steps are numbered from 0 up to this."""
        return self.vertex_count

    def vertices_of(self, node: int) -> Ids:
        return np.array([node], np.uint32)

    def vertices_of_any(self, nodes: Ids) -> Ids:
        return nodes

    def node_of(self, vertex: int) -> int:
        return vertex

    def nodes_of(self, vertices: Ids) -> Ids:
        return vertices

    def spread_to_vertices(self, by_node: Floats) -> Floats:
        return by_node

    def least_by_node(self, by_vertex: Floats) -> Floats:
        return by_vertex

    def vertices_left(self, steps: Ids) -> Ids:
        """The vertex that each step leaves."""
        return steps

    def nodes_left(self, steps: Ids) -> Ids:
        return self.nodes_of(self.vertices_left(steps))

    def nodes_along(self, steps: Ids, goal: int) -> Ids:
        nodes = np.empty(len(steps) + 1, np.uint32)
        nodes[:-1], nodes[-1] = self.nodes_left(steps), goal
        return nodes

    def last_vertex(self, steps: Ids, goal: int) -> int:
        """Where a route to the node `goal` ends."""
        return goal

    def items_of(self, steps: Ids) -> Ids:
        """For each step, the edge id or the cell: a position in the space's flattened `costs`."""
        return steps

    def pieces_of(self, steps: Ids) -> Ids:
        """Like `items_of`, but each piece of an edge that is cut has a number of its own."""
        return self.items_of(steps)

    def items_along(self, steps: Ids, goal: int) -> Ids:
        """What a route's attributes belong to."""
        nodes = self.nodes_along(steps, goal)
        if not self.crosses_items:
            return nodes
        which, crossed = self.crossings(nodes[:-1], nodes[1:])
        return np.insert(nodes, which.repeat(2) + 1, crossed.ravel())

    def crossings(self, tails: Ids, heads: Ids) -> tuple[Ints, Ids]:
        """Which of the steps between these nodes cross other items, and for each a row of the two, in order."""
        return np.empty(0, np.int64), np.empty((0, 2), np.uint32)

    def edges_of(self, steps: Ids) -> Ints | None:
        return None

    def least_by_item(self, from_start: Floats, to_goal: Floats) -> Floats:
        """The least cost by way of each item, from those to and from each vertex."""
        return from_start + to_goal

    def contracted(self, kept: Ids, amounts: Floats | None) -> "tuple[Network, Ids, Floats | None] | None":
        """If there is one, a smaller network with the same costs among these vertices, and each vertex's new number.

        Any `amounts` by step become those of its own steps.
        """
        return None

    def arrivals(self, node: int, *, is_start: bool) -> dict[int, Ids]:
        """The ways to call at a node: for each vertex from which a trip can go on, those at which it must arrive."""
        return {node: self.vertices_of(node)}

    def onward_from(self, vertex: int) -> int:
        """Where a trip goes on from, once it has arrived at a waypoint."""
        return vertex

    def stops_along(self, steps: Ids) -> Ids:
        """The nodes at which a route went on as only a stop allows."""
        return steps[:0]

    def states_of(self, vertices: Ids) -> Ids:
        """A number that is the same for those vertices of a node that differ in their turn costs alone."""
        return self.nodes_of(vertices)

    def moves_from(self, vertex: int, arrays: SpaceArrays = None, room: int = 16) -> dict[int, Move]:
        """The open arcs from a vertex, by their edge or the cell that they enter."""
        moves, costs = np.empty((room, 3), np.int64), np.empty(room)
        count = list_moves(arrays or self.forward, self.identities, int(vertex), moves, costs)
        if count > room:
            return self.moves_from(vertex, arrays, count)
        return {
            row[0]: Move(row[1], row[2], cost)
            for row, cost in zip(moves[:count].tolist(), costs.tolist(), strict=False)
        }

    def followed(self, start: int | Ids, offsets: Ints, moves: Ids, waypoints: Sequence[int] = ()) -> Paths:
        """The paths that make these moves from a vertex, or each from its own, and may stop at these nodes.

        One that cannot costs `inf`.
        """
        steps, costs = np.empty(len(moves), np.uint32), np.empty(len(offsets) - 1)
        starts, goals = np.full((2, len(costs)), start, np.uint32)
        stops = np.array(waypoints, np.int64)
        follow_moves(self.forward, self.identities, starts, stops, offsets, moves, steps, costs, goals)
        return Paths(offsets, steps, costs, goals=goals)

    def path_of(self, start: int, moves: Ids, waypoints: Sequence[int] = ()) -> Paths:
        """`followed`, for one route."""
        return self.followed(start, np.array([0, len(moves)]), moves.copy(), waypoints)

    def moves_of(self, paths: Paths, goal: int) -> Ids:
        """What `followed` takes, in any copy of the map."""
        moves = np.roll(self.nodes_left(paths.steps), -1)
        has_steps = paths.lengths > 0
        moves[paths.offsets[1:][has_steps] - 1] = goal if paths.goals is None else paths.goals[has_steps]
        return moves

    def _unreached(self) -> Floats:
        return np.full(self.vertex_count, np.inf)

    def borrow_frontier(self) -> Frontier:
        """Search state that no other thread holds. Give it back with no goal marked, or not at all."""
        try:
            return self.workspaces.frontiers.pop()
        except IndexError:
            return new_frontier(self._unreached())

    def give_back(self, frontier: Frontier) -> None:
        self.workspaces.frontiers.append(frontier)
