"""`LabelSearch`: the arrays and bounds of one label-setting search, which may be run several times."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from manyways.choosing.exact.kernels import (
    CLOCK,
    GOAL,
    NO_NODE,
    ORIGIN,
    PEAK,
    QUEUED,
    ROOT,
    RUN,
    START,
    WORK,
    WORK_PER_LABEL,
    Criteria,
    Labels,
    Memory,
    NoTerms,
    Stages,
    Terms,
    TwoSums,
    list_found,
    replay,
    set_labels,
    write_moves,
)
from manyways.choosing.exact.problem import Constraint, Criterion
from manyways.choosing.query import Query
from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.arrays import Floats, Ids, Ints, offsets_of
from manyways.core.checks import typical_low_cost
from manyways.core.heap import Heap, new_heap
from manyways.core.threads import is_time_up
from manyways.core.tolerances import SLACK, TIE
from manyways.search.trees import least_costs
from manyways.search.trip import SEVERAL

MOST_BOUNDS = 1 << 28  # states times trees
_TIE_SHARE = SLACK / 10  # the share of the first criterion that the second may decide
_REACH = 3.0  # a tree without a ceiling stops at this many times what the shortest route adds up to
_FIRST_ROOM, _LONG_SEARCH = 1 << 14, 1 << 20  # labels
_ANY = sys.float_info.max


@dataclass
class Effort:
    """The labels that may still be made."""

    labels: float


class Found(NamedTuple):
    """Routes as moves, in the order of the first criterion, and a lower bound on that for any that were missed."""

    offsets: Ints
    moves: Ids
    values: Floats  # by route and criterion
    is_finished: bool
    lower_bound: float

    @property
    def routes(self) -> list[Ids]:
        return np.split(self.moves, self.offsets[1:-1]) if len(self.offsets) > 1 else []

    def holding(self, routes: list[Ids], values: Floats) -> "Found":
        lengths = np.array([len(moves) for moves in routes], np.int64)
        return self._replace(
            offsets=offsets_of(lengths), moves=np.concatenate([self.moves[:0], *routes]), values=values
        )


class LabelSearch:
    def __init__(
        self,
        query: Query,
        objectives: Sequence[Criterion],
        constraints: Sequence[Constraint],
        relaxed: Criterion | None = None,
    ) -> None:
        """Two `objectives` ask for their front. `relaxed` is a lower bound on the first, wherever limits are met."""
        criteria = [*objectives, *(constraint.criterion for constraint in constraints)]
        self._compared, self._is_front = len(criteria), len(objectives) == 2
        self.query, self.criteria = query, criteria if relaxed is None else [*criteria, relaxed]
        self.ceilings = np.full(len(self.criteria), _ANY)
        self.ceilings[len(objectives) : len(criteria)] = [min(limit.ceiling, _ANY) for limit in constraints]
        self._terms = [term for criterion in self.criteria for term in criterion.terms]
        self._owners = [owner for owner, criterion in enumerate(self.criteria) for _ in criterion.terms]
        self._rows = [criterion.prices for criterion in self.criteria] + [r for t in self._terms for r in t.rows]
        self._columns = list(accumulate((1 + (t.kind == RUN) for t in self._terms), initial=len(self.criteria)))
        self._term_rows = list(accumulate((len(term.rows) for term in self._terms), initial=len(self.criteria)))
        self.run_columns = [at for at, term in zip(self._columns, self._terms, strict=False) if term.kind == RUN]

        self._pricing = query.space.pricing(self._rows)
        self.network = network = self._pricing.networks[0]
        whole = query.whole
        stops, self._starts = [*query.waypoints, whole.goal], query.exits
        roles = np.zeros(network.node_count * (SEVERAL in (whole.start, whole.goal)), np.uint8)
        self._goals = np.unique(query.space.network.nodes_of(whole.goals))
        if len(roles):
            roles[self._goals] = GOAL
            roles[whole.starts] |= np.uint8(ORIGIN * whole.lead)
        self._stages = Stages(network.vertex_count, np.array(stops), roles)
        self.state_count = len(stops) * network.vertex_count
        self._begins_on_item = len(network.items_along(self._starts[:0], self._starts.item(0))) > 0
        self._arrays = network.forward, self._pricing.amounts, network.identities, self._stages
        self._term_arrays, self._initial = self._make_terms(), self._initial_values(self._starts).min(axis=0)
        self._bounds: Floats | None = None
        self.of_shortest = self.replay(query.moves)[0]

    @property
    def is_too_large(self) -> bool:
        trees = sum(not criterion.prices.is_nothing for criterion in self.criteria)
        return self.state_count * max(trees + sum(term.kind >= ROOT for term in self._terms), 1) > MOST_BOUNDS

    def replay(self, moves: Ids) -> tuple[Floats, Ids]:
        """A route's columns, which are `inf` if it is not legal, and its states up to the goal."""
        start, moves = (moves[:1], moves[1:]) if self.query.whole.lead else (self._starts, moves)
        values, states = self._initial_values(start), np.empty(len(moves) + 1, np.uint32)
        states[0] = start.item()
        count = replay(*self._arrays, len(self.criteria), self._term_arrays, moves.copy(), values, states)
        return (values[0] if count >= 0 else np.full(len(self._initial), math.inf)), states[: count + 1]

    def values_of(self, columns: Floats) -> Floats:
        """The value of each criterion, for one route or a row for each."""
        values = columns[..., : len(self.criteria)].copy()
        for term, owner, column in zip(self._terms, self._owners, self._columns, strict=False):
            values[..., owner] += term.weight * columns[..., column] ** (0.5 if term.kind == ROOT else 1)
        return values

    def is_within(self, values: Floats) -> bool:
        return bool(np.all(values[: self._compared] <= self.ceilings[: self._compared]))

    @property
    def least_without_sums(self) -> Floats:
        """For each criterion, the least that all but its sum can come to."""
        columns = self._initial.copy()
        for term, column, row in zip(self._terms, self._columns, self._term_rows, strict=False):
            columns[column] += self.bounds[row, self._starts].min() if term.kind >= ROOT else 0.0
        return self.values_of(columns)

    @property
    def bounds(self) -> Floats:
        if self._bounds is None:
            bounds = np.zeros((len(self._rows), self.state_count + 1))
            with np.errstate(all="ignore"):
                gained, room = self.of_shortest - self._initial, self.ceilings - self.values_of(self._initial)
            for row, criterion in enumerate(self.criteria):
                if not criterion.prices.is_nothing:
                    reach = _REACH * gained[row] if self.ceilings[row] == _ANY else max(room[row], 0.0)
                    self._write_bounds(bounds[row], row, reach, is_ceiling=self.ceilings[row] < _ANY)
            for term, column, row in zip(self._terms, self._columns, self._term_rows, strict=False):
                if term.kind >= ROOT:
                    self._write_bounds(bounds[row], row, _REACH * gained[column], is_ceiling=False)
            self._bounds = bounds
        return self._bounds

    def run(self, effort: Effort, memory: Memory | None = None, below: float = _ANY, coarseness: float = 0.0) -> Found:
        """Look for the best route whose first criterion is at most `below`, or for the front.

        With a `coarseness`, labels that differ by less than that share of a criterion count as equal: a heuristic.
        """
        criteria = self._criteria(min(below, _ANY), coarseness)
        labels, outcome = self._first_label(memory is not None), None
        budget = int(min(effort.labels, 2.0**56) * WORK_PER_LABEL)
        while outcome != FINISHED and labels.counts[WORK] < budget and not is_time_up():
            pause = min(labels.counts.item(WORK) + WORK_LIMIT, budget)
            outcome = set_labels(*self._arrays, criteria, self._term_arrays, memory, labels, pause)
            if outcome == NEEDS_ROOM:
                labels = _with_more_room(labels, budget // WORK_PER_LABEL)
        effort.labels -= labels.counts.item(WORK) / WORK_PER_LABEL

        found, lengths = np.empty(0, np.uint32), np.empty(0, np.int64)
        count = list_found(labels, found, lengths)
        found, lengths = np.empty(count, np.uint32), np.empty(count, np.int64)
        list_found(labels, found, lengths)
        found, offsets = found[::-1].copy(), offsets_of(lengths[::-1])
        moves = np.empty(offsets[-1], np.uint32)
        write_moves(labels, found, offsets, moves)
        values = self.values_of(labels.values[found])
        if count:
            lowest = values.item(0)
        elif labels.counts[QUEUED]:
            lowest = labels.queue.key.item(0) - criteria.tie_break - TIE * abs(labels.queue.key.item(0))
        else:
            lowest = below if below < _ANY else math.inf
        return Found(offsets, moves, values, outcome == FINISHED, lowest)

    def _criteria(self, below: float, coarseness: float) -> Criteria:
        ceilings, first = self.ceilings.copy(), self.criteria[0]
        ceilings[0] = ceilings[self._compared :] = below
        least, usual = (
            self._least_at_start,
            np.where(self.ceilings < _ANY, self.ceilings, self.values_of(self.of_shortest)),
        )
        with np.errstate(all="ignore"):
            sizes = np.nan_to_num(np.abs(usual - [criterion.offset for criterion in self.criteria]), posinf=0.0)
            excess = np.nan_to_num(usual - least, posinf=0.0)
        tie_break, second = 0.0, (0.0, 1.0, 0.0)
        if self._compared > 1 and np.isfinite(least).all():
            tie_break = _TIE_SHARE * self._least_size()
            second = least.item(1), max(excess.item(1), sizes.item(1) / 4) or 1.0, float(self.criteria[1].offset)
        is_in_order = not first.terms or (first.lone_term is not None and first.lone_term.kind != ROOT)
        allowances = coarseness * sizes
        return Criteria(
            ceilings, allowances, self.bounds, is_in_order, self._compared, tie_break, second, self._is_front
        )

    @property
    def _least_at_start(self) -> Floats:
        return np.asarray(self.least_without_sums + self.bounds[: len(self.criteria), self._starts].min(axis=1))

    def _least_size(self) -> float:
        """Of the first criterion, but for constants: what it is at least, or if that is 0, what one step adds."""
        terms, least = self.criteria[0].terms, self.bounds[:, self._starts].min(axis=1)
        size = least.item(0) + sum(
            term.weight * (least.item(row) if term.kind == CLOCK else max(term.initial, 0.0))
            for term, row in zip(terms, self._term_rows, strict=False)
        )
        if size or not terms:
            return size or self.network.bucket_width
        term = terms[0]
        if term.kind == PEAK and term.by_item is not None:
            return term.weight * typical_low_cost(np.abs(term.by_item))
        return term.weight * self._pricing.networks[self._term_rows[0]].bucket_width

    def _write_bounds(self, bounds: Floats, row: int, reach: float, *, is_ceiling: bool) -> None:
        """Beyond a ceiling, a tree's costs only need to be too high. Beyond any other reach they must not be."""
        network, rest = self._pricing.networks[row], 0.0
        reach = reach * (1 + SLACK) if reach < _ANY / 2 else math.inf
        ends = [*map(network.vertices_of, self.query.waypoints), network.vertices_of_any(self._goals)]
        for stage, end in reversed(list(enumerate(ends))):
            own = bounds[stage * network.vertex_count : (stage + 1) * network.vertex_count]
            tree = least_costs(network, network.backward, end, reach)
            np.minimum(tree, math.inf if is_ceiling else reach, out=own)
            if rest:
                own += rest
            rest = own[ends[stage - 1]].min() if stage else 0.0

    def _make_terms(self) -> Terms | NoTerms | TwoSums:
        terms = self._terms
        if not terms:
            return TwoSums() if len(self.criteria) == self._compared == 2 else NoTerms()
        by_item = np.zeros((len(terms), self.query.space.piece_count))
        for row, term in zip(by_item, terms, strict=True):
            if term.by_item is not None:
                row[:] = self.query.space.by_piece(term.by_item)
        return Terms(
            offsets_of(np.array([len(criterion.terms) for criterion in self.criteria])),
            np.array([term.kind for term in terms]),
            np.array([term.weight for term in terms], np.float64),
            np.array(self._columns),
            np.array(self._term_rows),
            by_item,
            offsets_of(np.array([len(term.times) for term in terms])),
            np.array([time for term in terms for time in term.times], np.float64),
            np.array([term.period for term in terms], np.float64),
            0.5 * self._begins_on_item,  # where routes begin on an item, their steps lie between two
        )

    def _initial_values(self, starts: Ids) -> Floats:
        """A row for each."""
        values = np.empty((len(starts), self._columns[-1]))
        values[:, : len(self.criteria)] = [criterion.constant for criterion in self.criteria]
        for term, column in zip(self._terms, self._columns, strict=False):
            own = term.by_item[starts] if term.by_item is not None and self._begins_on_item else -math.inf
            values[:, column] = np.maximum(term.initial, own)
            if term.kind == RUN:
                values[:, column + 1] = own
        return values

    def _first_label(self, has_memory: bool) -> Labels:
        """Of several starts, each has a label whose parent is START, the super-source, and whose move is that start."""
        starts, lead = self._starts, self.query.whole.lead
        own, room = START + lead + np.arange(len(starts)), _FIRST_ROOM + len(starts)
        state, parent, move, following = np.empty((4, room), np.uint32)
        remembered = room * has_memory
        labels = Labels(
            np.empty((room, len(self._initial))),
            state,
            parent,
            move,
            following,
            np.full(remembered, NO_NODE, np.uint32),
            np.zeros(remembered, np.uint64),
            new_heap(room),
            np.zeros(self.state_count + 1, np.uint32),
            np.array([len(own), own[-1] + 1, 0, 0]),
        )
        state[START], parent[START] = starts[0], 0
        labels.values[own], state[own], move[own], parent[own] = (
            self._initial_values(starts),
            starts,
            starts,
            START * lead,
        )
        labels.queue.key[: len(own)], labels.queue.item[: len(own)] = -math.inf, own
        return labels


def _with_more_room(labels: Labels, most: int) -> Labels:
    """A long search gets all that it may need at once: memory is spent only as it is written to."""
    room = len(labels.state)
    room = 4 * room if room < _LONG_SEARCH else max(most, room) + room

    def longer(array: Any) -> Any:
        grown = np.empty((room * bool(len(array)), *array.shape[1:]), array.dtype)
        grown[: len(array)] = array
        return grown

    by_label = ("values", "state", "parent", "move", "following", "barred", "visited")
    queue = Heap(*map(longer, labels.queue))
    return labels._replace(queue=queue, **{name: longer(getattr(labels, name)) for name in by_label})
