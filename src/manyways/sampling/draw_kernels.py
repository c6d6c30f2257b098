"""Where samplers put their routes."""

from typing import Any, NamedTuple

from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import helper


class Draws(NamedTuple):
    """A block of draws in the making. Draw i has the steps `steps[offsets[i]:offsets[i + 1]]`."""

    key: Any  # the seed's, a uint64
    first: int  # the number of the block's first draw
    offsets: Ints
    steps: Ids
    costs: Floats
    goals: Ids  # the vertex or node at which each ends
    done: Ints  # one count


@helper
def steps_used(draws: Draws) -> Any:
    return draws.offsets[draws.done[0]]


@helper
def finish_draw(draws: Draws, length: int, cost: float, goal: Any) -> None:
    draw = draws.done[0]
    draws.offsets[draw + 1], draws.costs[draw] = draws.offsets[draw] + length, cost
    draws.goals[draw] = goal
    draws.done[0] += 1
