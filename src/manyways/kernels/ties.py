"""Pick one of a graph's cheapest routes from the costs alone, so that it does not matter how they were found."""

from manyways.arrays import Floats, Ids
from manyways.kernels.compiler import quick_kernel
from manyways.kernels.frontier import NO_STEP, REACHED, Frontier
from manyways.kernels.heap import ABSENT
from manyways.kernels.layout import GraphArrays


@quick_kernel
def settle_ties(graph: GraphArrays, first_in: Ids, arcs_in: Ids, frontier: Frontier, goals: Ids, least: float) -> int:
    """Make the chain of parents that of the cheapest route with the fewest steps. Returns the goal that it ends at.

    It searches breadth first from the goals, back along the arcs that cheapest routes take. The arcs into vertex v are
    `arcs_in[first_in[v]:first_in[v + 1]]`.
    """
    cost: Floats = frontier.cost
    onward, queue, size = frontier.open.slot, frontier.open.item, 0
    for vertex in frontier.reached[: frontier.counts[REACHED]]:
        onward[vertex] = ABSENT
    for goal in goals:
        if cost[goal] == least:
            onward[goal], queue[size] = 0, goal
            size += 1
    turn, goal_count = 0, size
    while frontier.step[queue[turn]] != NO_STEP:
        head = queue[turn]
        turn += 1
        for arc in arcs_in[first_in[head] : first_in[head + 1]]:
            tail = graph.tail[arc]
            if cost[tail] + graph.cost[arc] == cost[head] and onward[tail] == ABSENT:
                onward[tail], queue[size] = arc, tail
                size += 1
    vertex = queue[turn]
    for goal in queue[:goal_count]:
        onward[goal] = ABSENT
    while onward[vertex] != ABSENT:
        frontier.step[graph.head[onward[vertex]]] = onward[vertex]
        vertex = graph.head[onward[vertex]]
    return int(vertex)
