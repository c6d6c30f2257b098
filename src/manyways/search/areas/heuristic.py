"""The default heuristic toward several goals: that toward whichever of them is nearest."""

from typing import cast

import numpy as np

from manyways.core.arrays import Floats, Ids, frozen
from manyways.core.frontier import Heuristic
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import least_costs
from manyways.search.trip import SEVERAL, Leg
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.movement import Moves
from manyways.spaces.grid.network import network_of


def toward_nearest_goal(leg: Leg) -> Heuristic:
    """It is a table of the whole map, so it pays only where the heuristic shapes the result."""
    network = leg.space.network
    if not (scale := network.cost_per_distance):
        return NO_HEURISTIC
    if network.lists_arcs:
        distances = _straight(cast(GraphNetwork, network), leg.goals)
    else:
        distances = network.spread_to_vertices(_on_open_ground(cast(Grid, leg.space), network.nodes_of(leg.goals)))
    return Heuristic(frozen(distances), scale, SEVERAL)


def _straight(network: GraphNetwork, goals: Ids) -> Floats:
    from scipy.spatial import KDTree  # slow to import

    points = np.nan_to_num(network.forward.points, posinf=0, neginf=0)  # the room kept for cuts may hold anything
    chords = KDTree(points[goals]).query(points)[0]
    return np.asarray(2 * np.arcsin(np.minimum(chords / 2, 1)) if network.forward.spherical else chords)


def _on_open_ground(grid: Grid, goals: Ids) -> Floats:
    moves = grid.plain_network.moves
    level = network_of(np.ones(grid.shape), Moves(moves.count, False, moves.least_lengths[None], moves.width))
    return least_costs(level, level.forward, np.unique(goals))
