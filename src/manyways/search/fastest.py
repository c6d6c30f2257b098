"""The fastest exact search for each kind of space. Its route is the one that "the shortest" always means."""

import math

import numpy as np

from manyways.core import FINISHED, PAUSED, WORK_LIMIT
from manyways.core.frontier import EXPANDED, RESUME, Frontier
from manyways.core.tolerances import NOISE, SLACK
from manyways.results.route import Route
from manyways.search.classic import find_route, route_found, searched
from manyways.search.fastest_kernels import settle_ties
from manyways.search.heuristics import make_heuristic
from manyways.search.hierarchy.hierarchy import Hierarchy, hierarchy_in
from manyways.search.landmarks import Landmarks
from manyways.search.loops import made_direct
from manyways.search.trees import grow_toward
from manyways.search.trip import SEVERAL, Leg
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.grid.jump_kernels import JumpGrid, jump_search
from manyways.spaces.grid.network import GridNetwork
from manyways.spaces.network import Network

_FEW_VERTICES = 512  # a heap finds the route before buckets are set up
_JUMPS_AT_A_TIME = WORK_LIMIT // 256


def find_shortest(leg: Leg) -> Route:
    network = leg.space.network
    if SEVERAL in (leg.start, leg.goal) and (shared := leg.starts[np.isin(leg.starts, leg.goals)]).size:
        return Route(
            leg.space, shared[:0], network.node_of(shared.item(0)), 0.0, expanded=1
        )  # even where steps are free
    if network.hierarchy_arrays is not None and (hierarchy := hierarchy_in(network)):
        return (not network.gap and hierarchy.route(leg)) or searched(leg, _guided, network, hierarchy)
    if isinstance(network, GridNetwork) and network.jumps is not None and SEVERAL not in (leg.start, leg.goal):
        return searched(leg, _by_jumps, network.jumps)
    if is_small(network):
        return find_route(leg, make_heuristic(leg.space, leg.goal))
    return searched(leg, _on_graph if isinstance(network, GraphNetwork) else _on_grid, network)


def is_small(network: Network) -> bool:
    """Not under turn rules: there ties are many, and a heap does not break them by the number of steps."""
    return network.vertex_count <= _FEW_VERTICES and not network.repeats_nodes


def _by_jumps(leg: Leg, frontier: Frontier, grid: JumpGrid) -> Route | None:
    steps, cost = jump_search(grid, frontier, leg.start, leg.goal, _JUMPS_AT_A_TIME)
    while steps == PAUSED:
        steps, cost = jump_search(grid, frontier, RESUME, leg.goal, _JUMPS_AT_A_TIME)
    if steps == FINISHED:
        return None
    return Route(leg.space, frontier.open.item[steps:0:-1].copy(), leg.goal, cost, None, frontier.counts.item(EXPANDED))


def _on_grid(leg: Leg, frontier: Frontier, _: Network) -> Route | None:
    """Buckets in A*'s order. It passes over whatever could only tie."""
    grow_toward(leg, frontier, make_heuristic(leg.space, leg.goal), 1 - NOISE)
    end = leg.goals.item(frontier.cost[leg.goals].argmin())
    return made_direct(leg, route_found(leg, frontier, end if frontier.cost[end] < math.inf else FINISHED))


def _guided(leg: Leg, frontier: Frontier, network: GraphNetwork, hierarchy: Hierarchy) -> Route | None:
    """As `_on_graph`, with the hierarchy in place of landmarks."""
    goals = leg.goals
    with hierarchy.toward(network, goals) as remaining:
        grow_toward(leg, frontier, remaining, 1 + SLACK)
    return route_found(leg, frontier, settle_ties(network.forward, network.backward, frontier, goals))


def _on_graph(leg: Leg, frontier: Frontier, network: GraphNetwork) -> Route | None:
    """Buckets, guided by whatever landmarks there are yet. It explores every tie, so they do not affect the route."""
    uncut, goals = network.uncut, leg.goals
    landmarks = uncut.prepared(Landmarks)
    grow_toward(leg, frontier, landmarks.toward(network, goals), 1 + SLACK)
    route = route_found(leg, frontier, settle_ties(network.forward, network.backward, frontier, goals))
    if route is not None and len(route.steps):
        middle = route.steps.item(len(route.steps) // 2)
        if middle < uncut.step_count:
            landmarks.note_search(uncut, route.expanded or 0, uncut.forward.tail.item(middle))
    return route
