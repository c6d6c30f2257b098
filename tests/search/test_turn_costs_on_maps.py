"""Turn costs on public maps, against SciPy's Dijkstra on an edge-based graph that is built from the definitions."""

import cmath
import math
from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from manyways.scores import cost, left_turns, turns, u_turns

FORMULA = cost + 3 * turns + 2 * left_turns + 20 * u_turns


def turn_price(arriving, leaving):
    angle = round(math.degrees(cmath.phase(leaving / arriving)), 6)
    return 3 * (abs(angle) > 30) + 2 * (30 < angle <= 160) + 20 * (abs(angle) > 160)


def street_moves(graph):
    """A state is a node, the last edges that a ban may need, the last edge with a heading, a junction since, the last
    edge if turns have a table, and the part of the trip.
    """
    tails, heads = (ends.tolist() for ends in graph.edge_ends)
    costs, (offsets, xy) = graph.costs.tolist(), graph.lines(range(len(tails)))
    squeeze = np.cos(np.radians(xy[:-1, 1] + xy[1:, 1]) / 2) if graph.geographic else 1
    pieces = (np.diff(xy[:, 0]) * squeeze + 1j * np.diff(xy[:, 1])).tolist()
    headings = [[piece for piece in pieces[begin : end - 1] if piece] for begin, end in pairwise(offsets)]
    leaving, near = defaultdict(list), defaultdict(set)
    for edge, (tail, head) in enumerate(zip(tails, heads, strict=True)):
        leaving[tail].append(edge)
        near[tail] |= {tail, head}
        near[head] |= {tail, head}
    zones, banned = {graph.index(zone) for zone in graph.zones}, set(graph.banned_turns)
    begun = {ban[:length] for ban in banned for length in range(1, len(ban))}

    local, table = set(graph.local_edges.tolist()), graph.turn_costs

    def moves(node, recent=None, last=None, passed=False, before=None, phase="beginning"):
        passed = passed or len(near[node]) > 3
        for edge in leaving[node] if recent is None or node not in zones else ():
            if phase == "end" and edge not in local:
                continue
            endings = [(*(recent or ())[skipped:], edge) for skipped in range(len(recent or ()) + 1)]
            if banned.isdisjoint(endings):
                kept = next((ending for ending in endings if ending in begun), ())
                turning = headings[edge] and last is not None and (passed or tails[last] == heads[edge])
                price = costs[edge] + (turn_price(headings[last][-1], headings[edge][0]) if turning else 0)
                price += table.get((before, edge), 0)
                then = "middle" if edge not in local else "beginning" if phase == "beginning" else "end"
                heading = (edge, False) if headings[edge] else (last, passed)
                yield (heads[edge], kept, *heading, edge if table else None, then), price

    return moves


def cell_moves(grid):
    """A state is a cell and the direction by which it was entered."""
    free, width = {*map(tuple, np.argwhere(grid.costs < math.inf).tolist())}, grid.shape[1]

    def moves(cell, heading=None):
        row, col = divmod(cell, width)
        for down, across in product((-1, 0, 1), repeat=2):
            if (step := complex(across, -down)) and free >= set(product((row, row + down), (col, col + across))):
                yield (cell + down * width + across, step), abs(step) + (turn_price(heading, step) if heading else 0)

    return moves


def least_costs(space, starts):
    moves = street_moves(space) if isinstance(space, mw.Graph) else cell_moves(space)
    states, prices = [(start,) for start in starts], {}
    numbers = {state: number for number, state in enumerate(states)}
    for tail, state in enumerate(states):  # grows as it is walked
        for onward, price in moves(*state):
            if (head := numbers.setdefault(onward, len(states))) == len(states):
                states.append(onward)
            prices[tail, head] = min(price, prices.get((tail, head), math.inf))
    arcs = csr_array((list(prices.values()), tuple(np.array(list(prices), np.int32).T)), (len(states),) * 2)
    least = np.full((math.prod(space.shape), len(starts)), math.inf)
    np.minimum.at(least, [state[0] for state in states], dijkstra(arcs, indices=range(len(starts))).T)
    return least.T


@pytest.mark.parametrize(
    "name",
    ["tntp/ChicagoRegional_net.tntp.gz", "tntp/Sydney_net.tntp.gz", "osm/krems.osm.gz", "movingai/dao/den312d.map"],
)
def test_least_costs_are_scipys(data, name):
    plain, random = mw.read(data / name), np.random.default_rng(1)
    space, starts = plain.with_costs(FORMULA), random.choice(np.flatnonzero(plain.open_places()), 4, replace=False)
    expected = least_costs(plain, starts.tolist())
    assert np.isfinite(expected[:, plain.open_places().ravel()]).mean() > 0.5
    for start, least in zip(map(space.place_at, starts), expected, strict=True):
        np.testing.assert_allclose(mw.distances(space, start).ravel(), least, rtol=1e-9)
        for goal in random.choice(np.flatnonzero(least < math.inf), 15):
            route = mw.shortest(space, start, space.place_at(goal))
            same = plain.route(route.nodes) if route.edges is None or not route.cost else plain.route(edges=route.edges)
            assert [route.cost, FORMULA(same)] == pytest.approx([least[goal]] * 2, rel=1e-9)
