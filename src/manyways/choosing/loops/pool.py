"""`Pool`: the loops drawn so far, with their measures, and the choice of a few that differ."""

import math
from collections.abc import Sequence

import numpy as np

from manyways.choosing.loops.drawing import USUAL_TOLERANCE, Request, penalty_for
from manyways.choosing.loops.kernels import measure_spurs
from manyways.choosing.loops.region import Region
from manyways.core.arrays import Flags, Floats, Ids, Ints, offsets_of
from manyways.core.paths import Paths
from manyways.geo.headings import roundness_of
from manyways.results.overlap import Overlaps
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

MOST_REPEATED = 0.42  # there and back is a half
_USUAL_OVERLAP, MOST_OVERLAP = 0.65, 0.8  # the second serves only where loops would be too few
_TURNING_CIRCLE = 0.06  # of a loop: a smaller ring within it is a way of turning back
_UNFORCED = 1.15, 0.03  # a loop may repeat so many times the least that any does, and so much more
_LONGEST_SPUR, _NEAR_A_NODE = 0.35, 32  # of a loop; and how many vertices are looked at for a way across
_DEAREST = 2.5  # times the least cost for a metre of street: beyond it a loop takes ways that people shun
_FAST_ROADS, _SHUNNED = ("trunk", "trunk_link", "motorway", "motorway_link"), 4.9  # metres that one counts as
_CROSSING = 100.0  # metres of an expressway that a loop may need to get across it
_SLIVER = 0.2  # of the best roundness
_CONSIDERED = 64  # for each loop that is chosen
_MOST_OFF_HEADING = math.radians(60)
_WEIGHT_OF_REPEATS, _WEIGHT_OF_ROUNDNESS, _WEIGHT_OF_OVERLAP = 15.0, 1.5, 0.8  # against the cost for a unit of length


def are_ferries(space: Space, items: Ids | slice) -> Flags:
    kinds = space.attrs.get("highway") if space.is_streets else None
    return np.zeros(space.costs.size, np.bool_)[items] if kinds is None else np.asarray(kinds[items] == "ferry")


def _are_expressways(space: Space, items: Ids) -> Flags:
    """Those that a walker or a rider has to share with fast traffic, which OpenStreetMap's profiles price so."""
    attrs = space.attrs
    if not (space.is_streets and {"highway", "perceived_length", "length"} <= attrs.keys()):
        return np.zeros(len(items), np.bool_)
    is_shunned = attrs["perceived_length"][items] > _SHUNNED * attrs["length"][items]
    return np.asarray(is_shunned & np.isin(attrs["highway"][items], _FAST_ROADS))


class Pool:
    """Only loops that are fit to be returned, should there be no better.

    Attributes:
        paths: With the extras `length_error`, `repeated`, `rate` (the cost for a unit of length), `shape`,
            `spur` (the share of the longest), `ferries` (how many of its edges are), and `expressway` (in metres).
        moves: Those of each.
    """

    def __init__(self, region: Region, request: Request) -> None:
        self._region, self._request, self._seen = region, request, set[bytes]()
        self.paths = Paths.of([], [])
        extras = "length_error", "repeated", "rate", "shape", "spur", "ferries", "expressway"
        self.paths.extras.update(dict.fromkeys(extras, np.empty(0)))
        self.moves: list[Ids] = []

    def __len__(self) -> int:
        return len(self.moves)

    def add(self, loops: Sequence[Ids]) -> None:
        """Those that are new and legal, of the right length and heading, and never turn back."""
        leg, request = self._region.leg, self._request
        new = {key: moves for moves in loops if len(moves) and (key := moves.tobytes()) not in self._seen}
        self._seen.update(new)
        if not (loops := list(new.values())):
            return
        offsets = offsets_of(np.array([len(moves) for moves in loops]))
        paths = leg.space.network.followed(leg.start, offsets, np.concatenate(loops), request.waypoints)
        rows = np.flatnonzero(paths.costs < math.inf)
        if not len(rows):
            return
        walk = leg.space.walk(paths := paths.take(rows), leg.goal)
        lengths, repeated, (shape, centres) = walk.lengths, walk.repeated, self._shapes(walk)
        errors = lengths / request.length - 1
        paths.extras.update(length_error=errors, repeated=repeated, rate=paths.costs / lengths, shape=shape)
        travelled = np.insert(walk.step_lengths, paths.offsets[:-1], 0).cumsum()  # to each node, over all in turn
        paths.extras["spur"] = self._spurs(walk, travelled)
        paths.extras["ferries"] = walk.total(walk.item_routes, are_ferries(leg.space, walk.items))
        on_expressways = _are_expressways(leg.space, walk.items) * walk.shared_among_items(walk.step_lengths)
        paths.extras["expressway"] = walk.total(walk.item_routes, on_expressways)
        is_good = (np.abs(errors) <= request.allowed) & ~self._turn_back(walk, travelled)
        is_good &= (repeated <= MOST_REPEATED) | bool(request.waypoints)
        if request.heading is not None:
            is_good &= np.abs(np.angle(centres * request.heading.conjugate())) <= _MOST_OFF_HEADING
        self.paths = Paths.joined([self.paths, paths.take(np.flatnonzero(is_good))])
        self.moves += [loops[row] for row in rows[is_good].tolist()]

    def _spurs(self, walk: Walk, travelled: Floats) -> Floats:
        space, length, spurs = self._region.leg.space, self._request.length, np.zeros(len(walk.paths))
        routes = walk.node_offsets, walk.nodes, travelled
        scratch = np.empty(space.network.node_count, np.uint32), np.empty((_NEAR_A_NODE, 2))
        arcs = self._region.arcs_in(space.network)[0]
        measure_spurs(arcs, routes, space.ruler.street_width, _LONGEST_SPUR * length, *scratch, spurs)
        return spurs / length

    def _turn_back(self, walk: Walk, travelled: Floats) -> Flags:
        """On the spot or by a small ring, anywhere but to call at a waypoint."""
        nodes, routes = walk.nodes, np.arange(len(walk.paths)).repeat(walk.paths.lengths + 1)
        called = np.isin(nodes, self._request.waypoints).cumsum()
        order = np.argsort(routes * (int(nodes.max()) + 1) + nodes, kind="stable")
        first, again = order[:-1], order[1:]
        is_ring = (nodes[first] == nodes[again]) & (routes[first] == routes[again]) & (called[first] == called[again])
        is_ring &= (again - first == 2) | (travelled[again] - travelled[first] < _TURNING_CIRCLE * self._request.length)
        return np.bincount(routes[first[is_ring]], minlength=len(walk.paths)) > 0

    def _shapes(self, walk: Walk) -> tuple[Floats, np.ndarray]:
        """By the nodes alone: roundness, and the middle as seen from the start."""
        places, firsts = self._region.ground.place.take(walk.nodes) - self._region.origin, walk.paths.offsets[:-1]
        ones, others = places[walk.step_tails].astype(complex), places[walk.step_tails + 1]
        chords = np.abs(others - ones)
        swept, around = np.add.reduceat((ones.conj() * others).imag, firsts), np.add.reduceat(chords, firsts)
        return roundness_of(swept, around), np.add.reduceat(chords * (ones + others), firsts)

    def routes(self, rows: Ints) -> Routes:
        """Their stretch is against the cheapest of the pool."""
        leg, cheapest = self._region.leg, int(self.paths.costs.argmin())
        shortest = Route(leg.space, self.paths.steps_of(cheapest), leg.goal, self.paths.costs.item(cheapest))
        paths = self.paths.take(rows)
        return Routes(shortest, Paths(paths.offsets, paths.steps, paths.costs), "loops")

    @property
    def least_repeated(self) -> float:
        return float(self.paths.extras["repeated"].min(initial=math.inf))

    def are_good(self, among: Flags | bool = True) -> Flags:
        """Whether each repeats little more than it must, and is no needless sliver, as far as these show.

        What it must is judged by those that are as near to the length, so that a wider tolerance takes no loop away.
        """
        rate, repeated, shape, errors = (
            self.paths.extras[name] for name in ("rate", "repeated", "shape", "length_error")
        )
        for are_fit in (self.paths.extras["ferries"] == 0, self.paths.extras["expressway"] <= _CROSSING):
            if (among & are_fit).any():
                among = among & are_fit
        if self._region.leg.space.is_streets and (least_rate := rate.min(where=among, initial=math.inf)):
            among = among & (rate <= _DEAREST * least_rate)
        errors = np.maximum(np.abs(errors), USUAL_TOLERANCE)
        order = errors.argsort()
        least = np.minimum.accumulate(np.where(among, repeated, 1.0)[order])
        least = least[errors[order].searchsorted(errors, "right") - 1]
        are_good = among & (repeated <= _UNFORCED[0] * least + _UNFORCED[1])
        return np.asarray(are_good & (shape >= _SLIVER * shape.max(where=are_good, initial=0.0)))

    @property
    def have_spurs(self) -> Flags:
        return np.asarray(self.paths.extras["spur"] > 0)

    @property
    def badness(self) -> Floats:
        rate, repeated, shape, spur = (self.paths.extras[name] for name in ("rate", "repeated", "shape", "spur"))
        flaws = _WEIGHT_OF_REPEATS * repeated + spur + self.have_spurs
        flaws += penalty_for(self.paths.extras["length_error"])
        return np.asarray(rate / (rate.min(initial=math.inf) or 1.0) + flaws - _WEIGHT_OF_ROUNDNESS * shape)

    def differing(self, rows: Ints, badness: Floats, count: int) -> Ints:
        """One at a time, the best that overlaps little with those before. They come back ordered by `badness`."""
        if not len(rows):
            return rows
        leg, order = self._region.leg, badness.argsort(kind="stable")[: _CONSIDERED * count]
        rows, badness = rows[order], badness[order]
        overlaps = Overlaps(leg.space.walk(self.paths.take(rows), leg.goal))
        nearest, left, chosen = np.zeros(len(rows)), np.arange(len(rows)), list[int]()
        while len(chosen) < count and len(left):
            worth = badness[left] + _WEIGHT_OF_OVERLAP * nearest[left] ** 2
            chosen.append(left.item(np.lexsort((worth, nearest[left] > _USUAL_OVERLAP))[0]))
            left = left[left != chosen[-1]]
            nearest[left] = np.maximum(nearest[left], overlaps.between(left, np.array(chosen[-1])))
            left = left[nearest[left] <= MOST_OVERLAP]
        return rows.take(sorted(chosen))
