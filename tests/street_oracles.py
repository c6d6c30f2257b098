"""Small street maps with every kind of rule, and a slow search between spots on them."""

import heapq
from itertools import pairwise

import numpy as np
import pytest

import manyways as mw
from manyways.scores import total

KINDS = ["undirected", "plain", "zones", "bans", "turn costs", "local", "everything"]


class Town:
    """A lattice of bent streets, some one-way, with a ring and a parallel street."""

    def __init__(self, kind, seed, side=3):
        self.random = random = np.random.default_rng(seed)
        self.xy = 100.0 * np.argwhere(np.ones((side, side))) + random.uniform(-20, 20, (side * side, 2))
        cells = np.arange(side * side).reshape(side, side)
        pairs = [*zip(cells[:-1].flat, cells[1:].flat, strict=True), (0, 1), (2, 2)]
        pairs += zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True)
        self.directed, self.edges = kind != "undirected", []
        for street, (tail, head) in enumerate(pairs):
            bends = self.xy[[tail, head]].mean(axis=0) + random.uniform(-15, 15, (2, 2))
            self.edges.append((int(tail), int(head), bends, street, False))
            if self.directed and random.random() < 0.8:
                self.edges.append((int(head), int(tail), bends[::-1], street, True))
        tails, heads, bends, streets, _ = map(list, zip(*self.edges, strict=True))
        count = len(tails)
        follows = [(one, other) for one in range(count) for other in range(count) if heads[one] == tails[other]]

        def has(name):
            return kind in (name, "everything")

        picked = [follows[at] for at in random.permutation(len(follows))[:8]] if has("bans") else []
        longer = [(*ban, int(random.choice([b for a, b in follows if a == ban[1]] or [-1]))) for ban in picked[5:]]
        self.bans = picked[:5] + [ban for ban in longer if ban[-1] >= 0]
        self.turn_costs = {turn: random.uniform(0, 40) for turn in follows} if has("turn costs") else {}
        self.zones = [4] * has("zones")
        self.is_local = np.isin(streets, random.integers(len(pairs), size=3)) & has("local")
        self.costs, self.toll = random.uniform(50, 150, count), random.uniform(0, 9, count)
        self.graph = mw.Graph(
            tails,
            heads,
            self.costs,
            directed=self.directed,
            coords=self.xy,
            shapes=bends,
            zones=self.zones,
            banned_turns=self.bans,
            turn_costs=self.turn_costs,
            local_edges=self.is_local,
            attrs={"toll": self.toll, "time": 2 * self.costs},
            streets=True,
        )

    def spots(self, count):
        """Often on one street."""
        firsts = [edge for edge, (*_, is_twin) in enumerate(self.edges) if not is_twin]
        few = self.random.choice(firsts, self.random.choice([1, 9]))
        return [mw.Spot(int(self.random.choice(few)), float(self.random.uniform(0.05, 0.95))) for _ in range(count)]

    def moves(self, spots):
        """By place: (next place, edge, share, whether it begins the edge, whether it runs backward)."""
        moves = {}
        for edge, (tail, head, _, street, is_twin) in enumerate(self.edges):
            own = [(spot.fraction, spot) for spot in spots if self.edges[spot.edge][3] == street]
            own = sorted(((1 - at if is_twin else at, spot) for at, spot in own), key=lambda cut: cut[0])
            for (begin, one), (end, other) in pairwise([(0, tail), *own, (1, head)]):
                moves.setdefault(one, []).append((other, edge, end - begin, begin == 0, False))
                if not self.directed:
                    moves.setdefault(other, []).append((one, edge, end - begin, end == 1, True))
        return moves

    def least(self, stops, prices=None):
        """Dijkstra's search over all that the rules remember."""
        prices, moves = self.costs if prices is None else prices, self.moves([s for s in stops if type(s) is mw.Spot])
        queue, done, pushed = [(0.0, 0, stops[0], 1, (), 0, True)], set(), 0
        while queue:
            so_far, _, place, stage, recent, phase, is_stop = heapq.heappop(queue)
            if place == stops[stage]:
                if stage + 1 == len(stops):
                    return so_far
                pushed += 1
                heapq.heappush(queue, (so_far, pushed, place, stage + 1, recent, 0, True))
            if (place, stage, recent, phase, is_stop) in done or (place in self.zones and not is_stop):
                continue
            done.add((place, stage, recent, phase, is_stop))
            for onward, edge, share, begins, _ in moves.get(place, []):
                goes_on = not begins and recent[-1:] == (edge,)
                turns_back = self.directed and recent and not (begins or goes_on)
                if turns_back and (not is_stop or self.edges[recent[-1]][1] != self.edges[edge][0]):
                    continue
                after = recent if goes_on else (*recent, edge)[-3:]
                is_banned = not goes_on and (after in self.bans or after[-2:] in self.bans)
                if is_banned or (phase == 2 and not self.is_local[edge]):
                    continue
                turn = 0 if goes_on or prices is not self.costs else self.turn_costs.get(after[-2:], 0)
                later = (2 if phase else 0) if self.is_local[edge] else 1
                pushed += 1
                heapq.heappush(
                    queue, (so_far + share * prices[edge] + turn, pushed, onward, stage, after, later, False)
                )
        return np.inf

    def check(self, route, stops):
        """Its cost is that of what it says it travels, and its line is that long."""
        assert route.ends == (stops[0], stops[-1])
        nodes, edges = route.nodes, route.edges.tolist()
        moves = self.moves(route.space.spots)
        for (one, other), edge, share in zip(pairwise(nodes), edges, route.shares, strict=True):
            assert any(move[:3] == (other, edge, pytest.approx(share)) for move in moves[one])
        made = [
            turn for turn, at in zip(pairwise(edges), nodes[1:], strict=False) if turn[0] != turn[1] or at in range(99)
        ]
        assert not set(made) & set(self.bans)
        delays = sum(self.turn_costs.get(turn, 0) for turn in made)
        assert route.cost == pytest.approx(self.costs[edges] @ route.shares + delays)
        assert route.cost == pytest.approx(route.step_costs.sum())
        assert total("toll")(route) == pytest.approx(self.toll[edges] @ route.shares)
        assert route["time"].sum() == pytest.approx(2 * (route.cost - delays)) == route.duration
        assert list(route["toll"]) == list(self.toll[edges])
        assert np.hypot(*np.diff(route.line, axis=0).T).sum() == pytest.approx(route.length)


each_town = pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for kind in KINDS for seed in range(3)])


def city(side, **options):
    random, cells = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    ones, others = np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()], np.r_[cells[1:].ravel(), cells[:, 1:].ravel()]
    costs, xy = random.uniform(100, 200, 2 * len(ones)), 100.0 * np.argwhere(cells >= 0)
    return mw.Graph(np.r_[ones, others], np.r_[others, ones], costs, coords=xy, streets=True, **options)
