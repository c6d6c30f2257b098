"""`space.route`: the user's own way, checked step by step."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from manyways.core.errors import InputError
from manyways.results.route import Route
from manyways.search.fastest import find_shortest
from manyways.search.trip import Leg
from manyways.spaces.places import XY, LatLon, Place, Spot
from manyways.spaces.space import Space


def own_route(space: Space, nodes: Iterable[Place] | None, edges: Iterable[int] | None) -> Route:
    given = nodes if edges is None else edges
    if (nodes is None) == (edges is None) or isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"route takes a list of {space.place_kind}s, or on a graph edges=, a list of edge ids.")
    if edges is not None and space.item_kind != "edge":
        raise InputError("A grid has no edges. Give the route's cells.")
    if not len(given := list(given)):
        raise InputError(f"A route needs at least one {space.place_kind if edges is None else 'edge'}.")
    if edges is None and any(isinstance(place, Spot) for place in given):
        given = [space.snap(place).place if isinstance(place, Spot) else place for place in given]
    space = space.cut_at(given, given[1:-1])
    with space.network:
        steps, start, goal, cost = _by_places(space, given) if edges is None else _by_edges(space, given)
    return Route(space, np.array(steps, np.uint32), goal, cost, partial(find_shortest, Leg(space, start, goal)))


class _Way(NamedTuple):
    cost: float
    start: int
    step: int
    before: "_Way | None"


def _by_places(space: Space, places: list[Place]) -> tuple[list[int], int, int, float]:
    nodes = [space.index(place, f"route's {space.place_kind} {number}") for number, place in enumerate(places)]
    # Points that snap to one node are one visit.
    nodes = [
        node
        for at, node in enumerate(nodes)
        if not (at and node == nodes[at - 1] and isinstance(places[at], LatLon | XY))
    ]

    def problem(number: int) -> str:
        one, other = map(space.place_at, nodes[number : number + 2])
        return f"no open {'edge' if space.item_kind == 'edge' else 'step'} leads from {one!r} to {other!r}"

    fits = [lambda _, head, node=node: space.network.node_of(head) == node for node in nodes[1:]]
    return _cheapest(space, nodes[:1], fits, problem)


def _by_edges(space: Any, edges: list[Any]) -> tuple[list[int], int, int, float]:
    ids = space.edge_ids(edges).tolist()
    tails, heads = space.edge_ends

    def problem(number: int) -> str:
        edge = ids[number]
        ends = f"edge {edge}, from {space.place_at(tails[edge])!r} to {space.place_at(heads[edge])!r},"
        return f"{ends} {'is closed' if space.costs[edge] == np.inf else 'does not begin where the route has got to'}"

    fits = [lambda move, _, edge=edge: move == edge for edge in ids]
    return _cheapest(space, [int(ends[ids[0]]) for ends in (tails, heads)[: 2 - space.directed]], fits, problem)


def _cheapest(
    space: Space, starts: list[int], fits: Sequence[Callable[..., bool]], problem: Callable[[int], str]
) -> tuple[list[int], int, int, float]:
    """Of the legal ways whose every move fits, as there are several among parallel edges. Viterbi's algorithm."""
    network, ways = space.network, {start: _Way(0.0, start, 0, None) for start in starts}
    for number, fit in enumerate(fits):
        onward: dict[int, _Way] = {}
        for vertex, way in ways.items():
            is_spot = bool(network.gap) and network.node_of(vertex) >= space.shape[0]
            for move, (step, head, cost) in network.moves_from(
                network.onward_from(vertex) if is_spot else vertex
            ).items():
                if fit(move, head) and (head not in onward or way.cost + cost < onward[head].cost):
                    onward[head] = _Way(way.cost + cost, way.start, step, way)
        if not onward:
            raise InputError(
                f"The route breaks off at step {number}: {_broken_rule(space, ways, fit) or problem(number)}."
            )
        ways = onward
    end, way = min(ways.items(), key=lambda item: item[1].cost)
    cost, steps = way.cost, []
    while way.before is not None:
        steps.append(way.step)
        way = way.before
    return steps[::-1], way.start, network.node_of(end), cost


def _broken_rule(space: Space, ways: dict[int, _Way], fit: Callable[..., bool]) -> str | None:
    network = space.network
    for vertex, way in ways.items():
        node = network.node_of(vertex)
        for move, (_, head, _) in network.moves_from(node).items():
            if fit(move, head) and move in network.moves_from(network.onward_from(vertex)):
                if space.place_at(node) not in getattr(space, "zones", ()):
                    return f"at {space.place_at(node)!r} it has cut through streets that are for local traffic only"
                return f"it crosses {space.place_at(node)!r}, a zone, where routes may only start or end"
            if fit(move, head):
                before = network.items_of(np.array([way.step], np.uint32))[0]
                return f"at {space.place_at(node)!r} it takes a banned turn, from edge {before} to edge {move}"
    return None
