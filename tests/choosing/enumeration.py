"""Random trips and formulas on tiny maps, with every short route listed."""

import math
from itertools import combinations, groupby

import numpy as np
from hypothesis import assume
from price_oracles import TERMS, Case, random_graph, random_grid

import manyways as mw
from manyways import scores
from manyways.core.arrays import offsets_of


class Trial:
    def __init__(self, seed, kind, waypoints=0):
        self.random = random = np.random.default_rng(seed)
        plain, table = random_graph(random) if kind == "graph" else random_grid(random, 9)
        weights = dict.fromkeys(TERMS, 0) | {"cost": 1}
        self.case = case = Case(plain, table, weights)
        self.space = plain.with_costs(scores.cost + 2 * scores.left_turns) if random.random() < 0.15 else plain
        self.through = [case.places[at] for at in random.integers(len(case.places), size=waypoints)]
        self.stops = [stop for stop, _ in groupby([case.start, *self.through, case.goal])]
        assume(len(self.stops) > 1 and case.least(*self.stops) < math.inf)
        self.trip = self.space, case.start, case.goal
        self.shortest = mw.shortest(*self.trip, through=self.through)
        walks = list(self._walks(7 + waypoints))
        assume(walks)
        lengths = np.array([len(moves) for moves, _ in walks])
        moves = [move if case.is_graph else plain.index(move) for own, _ in walks for move in own]
        paths = self.space.network.followed(plain.index(case.start), offsets_of(lengths), np.array(moves, np.uint32))
        self.walks = mw.Routes(self.shortest, paths, "listed")
        self.is_simple = np.array([is_simple for _, is_simple in walks])

    def _walks(self, most_steps):
        """Each with whether its legs repeat no node. On a grid, a leg repeats at most one."""
        case, pending = self.case, [((self.case.start, (), None), (), (self.case.start,), 1, True)]
        while pending:
            state, moves, nodes, stage, is_simple = pending.pop()
            if moves and state[0] == self.stops[stage]:
                nodes, stage = nodes[-1:], stage + 1
            if stage == len(self.stops):
                yield moves, is_simple
            elif len(moves) < most_steps and not (len(nodes) > 1 and state[0] in case._zones):
                for move, (onward, _) in case.moves(state).items():
                    is_new = onward[0] not in nodes
                    if is_new or is_simple or (case.is_graph and len(pending) < 12):
                        pending.append((onward, (*moves, move), (*nodes, onward[0]), stage, is_simple and is_new))

    def values(self, *choices):
        return self.random.choice(choices, self.space.costs.shape).astype(float)

    def part(self, has_runs):
        random = self.random
        match int(random.integers(8 + 3 * has_runs)):
            case 0 | 1 | 2 | 3:
                return list(TERMS.values())[random.integers(len(TERMS))]
            case 4:
                return scores.total(self.values(0, 0.1, 0.2, 0.7, 3))
            case 5:
                return scores.peak(self.values(-2, 0, 1, 2, 3, 9))
            case 6:
                return scores.reliable(self.values(0, 1, 2, 5), random.choice([0, 1, 2]))
            case 7:
                costs = [self.values(0, 1, 2, 4) for _ in range(3)]
                costs = [own / max(self.space.longest_step / 3, 1) for own in costs]  # so that no later start is sooner
                return scores.arrival(
                    costs, [0, 15, 30], depart=random.choice([-3, 12, 40]), period=[None, 45][random.integers(2)]
                )
        return scores.longest_run(self.values(0, 1, 1), length=self.values(0, 1, 2) if random.random() < 0.4 else None)

    def mix(self, has_runs, most=3):
        weights = self.random.choice([0.5, 1, 1, 4], self.random.integers(1, most + 1))
        return sum((weight * self.part(has_runs) for weight in weights), float(self.random.choice([0, 0, -5])))

    def limits(self, has_runs):
        """Each lies at, or just under, the value of some route."""
        limited = [self.mix(has_runs, 2) for _ in range(self.random.choice([0, 1, 1, 2, 3]))]
        levels = [np.unique(self.walks.scores(score))[:6] for score in limited]
        return [
            scores.limit(score, self.random.choice(own) - self.random.choice([0, 0, 0, 0.01]))
            for score, own in zip(limited, levels, strict=True)
        ]

    def allowed(self, has_runs, max_stretch):
        return self.walks[(self.is_simple | (not has_runs)) & (self.walks.stretch <= (max_stretch or math.inf))]

    def check(self, route, formulas, max_stretch):
        """It is legal, and repeats a node only if that saves something on its turns."""
        nodes, moves = self.case.named(route)
        assert self.case.price(nodes[0], moves) < math.inf
        assert route.stretch <= (max_stretch or math.inf) * (1 + 1e-12)
        assert math.isclose(route.cost, route.step_costs.sum())
        sums = [part for score in formulas for part in score.walk() if part.step_prices(self.space) is not None]
        begin = 0
        for stop in self.stops[1:]:
            end = nodes.index(stop, begin + 1)
            assert not self.case._zones & set(nodes[begin + 1 : end])
            for i, j in combinations(range(begin, end + 1), 2):
                if nodes[i] == nodes[j] and self.case.price(nodes[0], moves[:i] + moves[j:]) < math.inf:
                    cut = np.array(
                        [m if self.case.is_graph else self.space.index(m) for m in moves[:i] + moves[j:]], np.uint32
                    )
                    paths = self.space.network.followed(self.space.index(nodes[0]), np.array([0, len(cut)]), cut)
                    without = mw.Routes(self.shortest, paths, "cut")[0]
                    assert any(part(without) > part(route) for part in [scores.cost, *sums])
            begin = end
        assert begin == len(moves)
