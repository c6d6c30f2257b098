"""Random formulas of sums and turns, and what a route costs under one, worked out from the definitions."""

import cmath
import heapq
import math
from collections import Counter
from itertools import combinations, count

import numpy as np
from hypothesis import strategies as st
from oracles import cells_of_step, key_of, leaving, on_slopes, places, zones

import manyways as mw
from manyways import scores

TERMS = {
    "cost": scores.cost,
    "toll": scores.total("toll"),
    "climb": scores.climb("height"),
    "turns": scores.turns,
    "sharp": scores.turns_over(60),
    "left": scores.left_turns,
    "right": scores.right_turns,
    "back": scores.u_turns,
}
PLACINGS = [
    {},
    {"cell_size": (1.0, 2.5)},
    {"transform": (2, 0, 0, 0, -1, 0)},
    {"transform": (1, 0, 0, 0, 1, 0)},
    {"transform": (0.8, 0.6, 0, 0.6, -0.8, 0)},
    {"transform": (1e-5, 0, 10, 0, -1e-5, 60), "crs": 4326},
]


def _attrs(random, shape):
    return {"toll": random.choice([0, 0, 1, 2.5], shape), "height": random.choice([-1, 0, 0, 2], shape)}


def random_graph(random):
    """With free, closed, parallel and zero-length edges, self-loops, and often zones, bans or a table."""
    nodes, directed = 5, random.random() < 0.7
    ends = random.integers(0, nodes, (random.integers(5, 9), 2))
    ends = np.vstack([ends, ends[random.integers(3) :, ::-1]]) if directed else ends
    pairs = [tuple(pair) for pair in np.argwhere(ends[:, 1:] == ends[:, 0]).tolist() if directed]
    triples = [(a, b, c) for a, b in pairs for other, c in pairs if other == b]
    banned, listed = random.choice([0, 0.2], 2) * (1, 3)
    table = {pair: random.choice([0, 1, 4, 20, math.inf]) for pair in pairs if random.random() < listed}
    graph = mw.Graph(
        *ends.T,
        random.choice([0, 1, 1, 1, 2, 2, 3, 7, math.inf], len(ends)),
        directed=directed,
        nodes=range(nodes),
        coords=random.integers(0, random.choice([2, 6]), (nodes, 2)),
        attrs=_attrs(random, len(ends)),
        zones=random.integers(0, nodes, int(random.random() < 0.3)),
        banned_turns=[turn for turn in pairs + triples if random.random() < banned],
        turn_costs=table,
    )
    return graph, table


def random_grid(random, most_cells):
    rows = random.integers(1, 4)
    shape, moves = (rows, random.integers(2, most_cells // rows + 1)), random.choice([4, 8])
    costs = random.choice([[1, 1, 1, 1, math.inf], [0, 0, 1, 3, 1], [1, 2, 3, 9, math.inf]][random.integers(3)], shape)
    costs[0, 0] = costs[-1, -1] = 1
    options = {"cut_corners": moves == 8 and random.random() < 0.5, **PLACINGS[random.integers(len(PLACINGS))]}
    options["attrs"], (kind,) = _attrs(random, shape), random.spawn(1)
    options["moves"] = 16 if moves == 8 and kind.random() < 0.4 else moves
    if kind.random() < 0.25:
        heights = kind.choice([0, 0, 0.125, 0.5], shape)
        return on_slopes(costs, heights, max_slope=[None, 0.3][kind.integers(2)], **options), {}
    return mw.Grid(costs, nodata=math.nan, **options), {}


@st.composite
def cases(draw, kind, most_cells=12):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    space, table = random_graph(random) if kind == "graph" else random_grid(random, most_cells)
    names = ["cost"] * (random.random() < 0.8) + random.choice(list(TERMS), random.integers(1, 4)).tolist()
    weights = Counter()
    for name in names:
        weights[name] += float(random.choice([0, 0.5, 1, 1, 4, 30]))
    case = Case(space, table, weights)
    case.space = case.space.prepared() if kind == "graph" and random.random() < 0.3 else case.space
    return case


class Case:
    """A state is a node, the last two edges, and the last step that had a heading. A move is an edge or a cell."""

    def __init__(self, plain, table, weights):
        self.plain, self.table, self.weights = plain, table, weights
        self.formula = sum(weight * TERMS[name] for name, weight in weights.items())
        self.space, self.places = plain.with_costs(self.formula), places(plain)
        self.start, self.goal, self.is_graph = self.places[0], self.places[-1], isinstance(plain, mw.Graph)
        self._leaving, self._known, self._zones = leaving(plain), {}, zones(plain)
        self._banned = set(getattr(plain, "banned_turns", ()))

    def __repr__(self):
        return f"Case({self.plain}, {self.formula})"

    def _heading(self, tail, head):
        if self.is_graph:
            return complex(*(self.plain.coords[head] - self.plain.coords[tail]))
        (down, across), (height, width) = np.subtract(head, tail), self.plain.cell_size
        a, b, _, d, e, _ = self.plain.transform or (width, 0, 0, 0, -height, 0)
        return complex((a * across + b * down) * (0.5 if self.plain.crs else 1), d * across + e * down)

    def _is_junction(self, node):
        if not self.is_graph:
            return True
        return len({end for ends in zip(*self.plain.edge_ends, strict=True) if node in ends for end in ends}) > 3

    def moves(self, state):
        """The state and the price that each legal move leads to."""
        if state not in self._known:
            self._known[state] = dict(self._moves(*state))
        return self._known[state]

    def _moves(self, node, recent, last):
        toll, height = self.plain.attrs["toll"], self.plain.attrs["height"]
        for head, cost, edge in self._leaving[node]:
            item, before = (edge, recent[-1] if recent else edge) if self.is_graph else (head, node)
            if self._banned & {(*recent, item), (*recent[-1:], item)}:
                continue
            if not self.is_graph:
                cost = dict(self.plain.neighbors(node))[head]
            paid = [item] if self.is_graph else cells_of_step(node, head)[bool(recent) :]
            amounts = {
                "cost": cost + self.table.get((*recent[-1:], item), 0),
                "toll": sum(toll[each] for each in paid),
                "climb": max(height[item] - height[before], 0),
            }
            onward = last and (*last[:2], last[2] or self._is_junction(node))
            if heading := self._heading(node, head):
                if last and (onward[2] or last[0] == head):
                    angle = round(math.degrees(cmath.phase(heading / last[1])), 3)
                    amounts |= {"turns": abs(angle) > 30, "sharp": abs(angle) > 60, "back": abs(angle) > 160}
                    amounts |= {"left": 30 < angle <= 160, "right": 30 < -angle <= 160}
                onward = node, heading, False
            price = sum(self.weights[name] * amount for name, amount in amounts.items())
            yield item, ((head, (*recent, item)[-2 if self.is_graph else -1 :], onward), price)

    def price(self, start, moves):
        """`inf` if it takes a banned turn."""
        state, total = (start, (), None), 0.0
        for move in moves:
            if move not in self.moves(state):
                return math.inf
            state, price = self.moves(state)[move]
            total += price
        return total

    def named(self, route):
        nodes, edges = key_of(route)
        return nodes, edges if self.is_graph else nodes[1:]

    def least(self, *stops, by_way_of=None):
        """Dijkstra's search over states and stops made. `by_way_of` is a move that it must make."""
        tickets, done = count(), set()
        queue = [(0.0, next(tickets), (stops[0], (), None), 0, by_way_of is None)]
        while queue:
            cost, _, state, made, is_met = heapq.heappop(queue)
            may_leave = state[0] not in self._zones
            while made < len(stops) and stops[made] == state[0] and (is_met or made < len(stops) - 1):
                made, may_leave = made + 1, True
            if made == len(stops):
                return cost
            if may_leave and (state, made, is_met) not in done:
                done.add((state, made, is_met))
                for move, (onward, price) in self.moves(state).items():
                    heapq.heappush(queue, (cost + price, next(tickets), onward, made, is_met or move == by_way_of))
        return math.inf

    def has_needless_loop(self, nodes, moves):
        cost = self.price(nodes[0], moves) * (1 + 1e-12)
        loops = [(i, j) for i, j in combinations(range(len(nodes)), 2) if nodes[i] == nodes[j]]
        return any(self.price(nodes[0], moves[:i] + moves[j:]) <= cost for i, j in loops)

    def direct_routes(self, limit, most_steps):
        """The cost of every short route from start to goal without a needless loop, by its moves."""
        found, pending = {}, [((self.start, (), None), (self.start,), (), 0.0)]
        while pending:
            state, nodes, moves, cost = pending.pop()
            if state[0] == self.goal:
                if not self.has_needless_loop(nodes, moves):
                    found[moves] = cost
            elif len(moves) < most_steps and not (moves and state[0] in self._zones):
                for move, (onward, price) in self.moves(state).items():
                    if cost + price <= limit:
                        pending.append((onward, (*nodes, onward[0]), (*moves, move), cost + price))
        return found

    def check(self, routes, *stops, direct=True):
        """Each is legal, calls at the stops, and costs what it says."""
        for route in routes:
            nodes, moves = self.named(route)
            remaining = list(nodes)
            for stop in stops:
                remaining = remaining[remaining.index(stop) :]
            assert (nodes[0], nodes[-1]) == (stops[0], stops[-1])
            assert self._zones & set(nodes[1:-1]) <= set(stops[1:-1])
            assert math.isclose(route.cost, self.price(nodes[0], moves), rel_tol=1e-9)
            assert math.isclose(route.cost, route.step_costs.sum(), rel_tol=1e-9)
            assert len(stops) > 2 or not direct or not self.has_needless_loop(nodes, moves)
