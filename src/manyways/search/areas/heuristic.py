"""The default heuristic toward several goals: that toward whichever of them is nearest."""

from manyways.core.arrays import frozen
from manyways.core.frontier import Heuristic
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import least_costs
from manyways.search.trip import SEVERAL, Leg


def toward_nearest_goal(leg: Leg) -> Heuristic:
    """It is a table of the whole map, so it pays only where the heuristic shapes the result."""
    if not (scale := leg.space.network.cost_per_distance):
        return NO_HEURISTIC
    return Heuristic(frozen(leg.space.distances_to_nearest(leg.goals, least_costs)), scale, SEVERAL)
