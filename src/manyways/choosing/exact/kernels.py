"""Multi-criteria label-setting search, guided by lower bounds from reverse trees, as in NAMOA* and BOA*.

A **label** is a route from the start, with its value of each **criterion**. The first criterion is minimised, and all
have a ceiling. Each is a sum along the route, plus any **terms** that are not sums. A label's **state** is its vertex,
in the copy of the network that belongs to its **stage**: the number of waypoints that it has called at.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED
from manyways.core.accessors import SpaceArrays, amount, arc_head, arcs_from, move_of, node_of, step_along
from manyways.core.arrays import Array, Flags, Floats, Ids, Ints
from manyways.core.compiler import helper, method, quick_kernel
from manyways.core.heap import Heap, remove, sift_up
from manyways.core.tolerances import NOISE, TIE, rounding
from manyways.scores.kernels import time_after, time_slot
from manyways.spaces.move_kernels import arc_of_move, onward_from

PEAK, RUN, ROOT, CLOCK = range(4)
QUEUED, USED, FREE, WORK = range(4)
NO_LABEL, START = 0, 1
NO_NODE = 0xFFFFFFFF
ORIGIN, GOAL = 1, 2  # bits of a role
WORK_PER_LABEL = 16  # a comparison is 1

_crossed = method("crossed")  # (amounts, tail, arc, head): whether the step crosses two items on its way, and those


class Stages(NamedTuple):
    vertex_count: int
    stop: Ints  # by stage, the node that ends it, or -1 for any that is a GOAL
    role: Array  # uint8 by node, whether it is among several starts or goals; or empty


class Criteria(NamedTuple):
    """Criterion c has its sum in column c of a label's values, and in row c of the amounts and the bounds."""

    ceiling: Floats
    allowance: Floats  # by how much a label may be worse than one that it dominates
    bounds: Floats  # by row and state, the least that remains
    is_in_order: bool  # whether a label that leaves the queue earlier is as good on the first, its current run aside
    compared: int  # any further ones only prune
    tie_break: float  # the most that the second criterion adds to a label's key
    second: tuple[float, float, float]  # its least value, its usual excess over that, and its offset
    is_front: bool  # whether to go on from each route that is found, for one that is lower on the second


class Terms(NamedTuple):
    """A RUN has two columns: the longest, and the current one, which is -inf off a run.

    A CLOCK has a row for the least duration, and then one for each of its times.
    """

    first: Ints  # by criterion
    kind: Ints
    weight: Floats
    column: Ints
    row: Ints
    by_item: Floats  # by term and item: a PEAK's values, or a RUN's lengths, which are -inf off a run
    first_time: Ints
    times: Floats
    period: Floats
    share_left: float  # of a step's length, that belongs to the item that it leaves

    def span(self, criteria: Criteria) -> tuple[int, int, int]:
        """The first criterion that is compared, the one after the last, and how many there are."""
        return 0, criteria.compared, len(criteria.ceiling)

    def extend(self, amounts: Any, values: Floats, label: Any, child: Any, arc: tuple[Any, ...], item: Any) -> None:
        crosses, first, second = _crossed(amounts, *arc)
        for term in range(len(self.kind)):
            kind, column, row = self.kind[term], self.column[term], self.row[term]
            value = values[label, column]
            if kind == PEAK:
                value = max(value, self.by_item[term, item])
                if crosses:
                    value = max(value, self.by_item[term, first], self.by_item[term, second])
            elif kind == ROOT:
                value += amount(amounts, row, *arc)
            elif kind == RUN:
                length = amount(amounts, row, *arc) * (0.5 if crosses else 1.0)
                left = values[label, column + 1] + self.share_left * length
                if crosses:  # each of the four cells has a quarter of the step
                    for crossed in (first, second):
                        value, left = max(value, left), max(left, 0.0) + 0.5 * length + self.by_item[term, crossed]
                current = max(left, 0.0) + (1 - self.share_left) * length + self.by_item[term, item]
                value, values[child, column + 1] = max(value, left, current), current
            else:
                times = self.times[self.first_time[term] : self.first_time[term + 1]]
                before, after, share = time_slot(times, self.period[term], value)
                durations = amount(amounts, row + 1 + before, *arc), amount(amounts, row + 1 + after, *arc)
                value = time_after(value, durations[0], durations[1], share)
            values[child, column] = value

    def least(self, bounds: Floats, values: Floats, label: Any, criterion: int, state: Any) -> float:
        total = 0.0
        for term in range(self.first[criterion], self.first[criterion + 1]):
            value = values[label, self.column[term]]
            if self.kind[term] >= ROOT:
                value += bounds[self.row[term], state]
            total += self.weight[term] * (math.sqrt(value) if self.kind[term] == ROOT else value)
        return total

    def tie(self, criteria: Criteria, values: Floats, label: Any) -> float:
        """Where only the longest run counts, the shortest current one goes first, or labels would be set many times."""
        is_run = criteria.is_in_order and self.first[1] == 1 and self.kind[0] == RUN
        return TIE * self.weight[0] * max(values[label, self.column[0] + 1], 0.0) if is_run else 0.0

    def lag(self, criteria: Criteria, values: Floats, one: Any, other: Any, criterion: int, state: Any) -> float:
        """The most by which these terms can favour `other`, however the two go on."""
        is_settled = criterion == 0 and criteria.is_in_order
        total = values[other, 0] - values[one, 0] if is_settled else 0.0
        for term in range(self.first[criterion], self.first[criterion + 1]):
            kind, column = self.kind[term], self.column[term]
            ours, theirs = values[one, column], values[other, column]
            lag = 0.0 if is_settled else ours - theirs - NOISE * abs(theirs)
            if kind == RUN:
                lag = max(lag, values[one, column + 1] - (1 + NOISE) * max(values[other, column + 1], 0.0))
            elif kind == ROOT and lag > 0:
                rest = criteria.bounds[self.row[term], state]
                lag = math.sqrt(ours + rest) - math.sqrt(theirs + rest)
            elif kind == CLOCK and lag > 0 and not criteria.allowance[criterion]:  # a delay can grow without bound
                lag = math.inf
            total += self.weight[term] * max(lag, 0.0)
        return total


class NoTerms(NamedTuple):
    """For criteria that are sums alone, whose search is then compiled without the rest."""

    nothing: int = 0

    def span(self, criteria: Criteria) -> tuple[int, int, int]:
        return 1, criteria.compared, len(criteria.ceiling)

    def extend(self, amounts: Any, values: Floats, label: Any, child: Any, arc: tuple[Any, ...], item: Any) -> None:
        pass

    def least(self, bounds: Floats, values: Floats, label: Any, criterion: int, state: Any) -> float:
        return 0.0

    def tie(self, criteria: Criteria, values: Floats, label: Any) -> float:
        return 0.0

    def lag(self, criteria: Criteria, values: Floats, one: Any, other: Any, criterion: int, state: Any) -> float:
        return 0.0


class TwoSums(NamedTuple):
    """The commonest case, with its loops unrolled."""

    nothing: int = 0

    def span(self, criteria: Criteria) -> tuple[int, int, int]:
        return 1, 2, 2

    extend, least, tie, lag = NoTerms.extend, NoTerms.least, NoTerms.tie, NoTerms.lag  # type: ignore[misc]


_rounding = helper(rounding)
_span, _extend_terms, _least_of_terms, _tie, _lag_of_terms = map(method, ("span", "extend", "least", "tie", "lag"))


class Labels(NamedTuple):
    values: Floats  # by label and column
    state: Ids
    parent: Ids
    move: Ids
    following: Ids  # in its state's list, or in that of the FREE labels
    barred: Ids  # with a memory: the node that it has just left, unless it may return there
    visited: Array  # with a memory: a bit for each critical vertex that it has left
    queue: Heap
    settled: Ids  # by state, the first of those that may dominate a later label; at the last, of the routes found
    counts: Ints  # QUEUED, USED, first FREE, WORK


class Memory(NamedTuple):
    """What keeps a route from coming back to a node in order to break a run."""

    depth: int  # steps, within which it never returns. Above 1, the search is a heuristic
    may_repeat: Flags  # by node: a banned turn may call for it
    stamp: Ids  # by node, the last label that was expanded with it among its last steps
    bit: Array  # by vertex: 1 + the number of its bit if it is critical, else 0
    bits_at: Array  # by node
    vertex: Ids  # by bit


@helper
def _least(criteria: Criteria, terms: Any, values: Floats, label: Any, criterion: Any, state: Any) -> Any:
    """A lower bound for every route that begins with a label."""
    own = values[label, criterion] + criteria.bounds[criterion, state]
    return own + _least_of_terms(terms, criteria.bounds, values, label, criterion, state)


@helper
def _tie_break(criteria: Criteria, second: float) -> float:
    excess = min(max(second - criteria.second[0], 0.0), 1e300)
    return criteria.tie_break * (excess / (excess + criteria.second[1]))


@helper
def _extend(amounts: Any, count: int, terms: Any, values: Floats, label: Any, child: Any, arc: Any, item: Any) -> None:
    for criterion in range(np.uint32(count)):
        values[child, criterion] = values[label, criterion] + amount(amounts, criterion, *arc)
    _extend_terms(terms, amounts, values, label, child, arc, item)


@helper
def _state_after(stages: Stages, identities: Any, stage: Any, head: Any) -> Any:
    node = node_of(identities, head)
    if node != stages.stop[stage] and not (stages.stop[stage] < 0 and stages.role[node] & GOAL):
        return np.uint32(stage * stages.vertex_count + head)
    onward = np.uint32(0 if stage + 1 == len(stages.stop) else onward_from(identities, head))
    return np.uint32((stage + 1) * stages.vertex_count + onward)


@helper
def _covers(criteria: Criteria, terms: Any, values: Floats, one: Any, other: Any, state: Any) -> bool:
    """Whether `one` does as well as `other` on every criterion, however they go on."""
    first, compared, _ = _span(terms, criteria)
    for criterion in range(np.uint32(first), np.uint32(compared)):
        theirs = values[other, criterion]
        lag = values[one, criterion] - theirs + _lag_of_terms(terms, criteria, values, one, other, criterion, state)
        if lag > criteria.allowance[criterion] + NOISE * abs(theirs):
            return False
    return True


@helper
def _is_dominated(criteria: Criteria, terms: Any, memory: Memory | None, labels: Labels, label: Any, state: Any) -> Any:
    """One that may not turn back dominates only with another that came from elsewhere (Houck's 2-cycle rule)."""
    other, barred = labels.settled[state], np.uint32(NO_NODE)
    while other != NO_LABEL:
        if _covers(criteria, terms, labels.values, other, label, state):
            if memory is None:
                return True
            if not labels.visited[other] & ~labels.visited[label]:
                own = labels.barred[other]
                if own == NO_NODE or own == labels.barred[label] or (barred != NO_NODE and barred != own):
                    return True
                barred = own
        labels.counts[WORK] += 1
        other = labels.following[other]
    return False


@helper
def _settle(criteria: Criteria, terms: Any, memory: Memory | None, labels: Labels, label: Any, state: Any) -> None:
    """It takes the place of those that it covers, so that with two criteria a state's list has one label."""
    last, other = label, labels.settled[state]
    while other != NO_LABEL:
        is_needed = not _covers(criteria, terms, labels.values, label, other, state)
        if memory is not None:
            is_needed |= labels.barred[label] != labels.barred[other] or labels.visited[label] != labels.visited[other]
        if is_needed:
            labels.following[last], last = other, other
        other = labels.following[other]
    labels.following[last], labels.settled[state] = NO_LABEL, label


@helper
def _stamp_last_nodes(memory: Memory, identities: Any, labels: Labels, label: Any, first_state: Any) -> None:
    earlier = label
    for _ in range(memory.depth + 1):
        if earlier == NO_LABEL or labels.state[earlier] < first_state:
            break
        memory.stamp[node_of(identities, np.uint32(labels.state[earlier] - first_state))] = label
        labels.counts[WORK] += 1
        earlier = labels.parent[earlier]


@helper
def _ends_a_loop(memory: Memory, space: SpaceArrays, identities: Any, returned: Any, move: Any) -> bool:
    """Whether a label could have made this move when it was here before. `returned` has the bits of those times."""
    if returned:
        for bit in range(len(memory.vertex)):
            if returned >> np.uint64(bit) & np.uint64(1):
                arc = arc_of_move(space, identities, memory.vertex[bit], move)
                if arc >= 0:
                    return True
    return False


@quick_kernel
def set_labels(
    space: SpaceArrays,
    amounts: Any,
    identities: Any,
    stages: Stages,
    criteria: Criteria,
    terms: Any,
    memory: Memory | None,
    labels: Labels,
    until: int,
) -> int:
    """Returns FINISHED, NEEDS_ROOM, or PAUSED once the WORK has reached `until`."""
    values, queue, counts, ceiling = labels.values, labels.queue, labels.counts, criteria.ceiling
    count, finish = _span(terms, criteria)[2], np.uint32(len(labels.settled) - 1)
    queued, used, free = counts[QUEUED], counts[USED], np.uint32(counts[FREE])
    outcome = FINISHED
    while queued:
        label = queue.item[0]
        state = labels.state[label]
        stage = np.uint32(0 if state < stages.vertex_count else state // np.uint32(stages.vertex_count))
        tail = np.uint32(state - stage * stages.vertex_count)
        arcs = arcs_from(space, tail)
        if counts[WORK] >= until or used + len(arcs) >= len(values):
            outcome = PAUSED if counts[WORK] >= until else NEEDS_ROOM
            break
        is_beaten = (criteria.is_front and _least(criteria, terms, values, label, 1, state) > ceiling[1]) or (
            state != finish and _is_dominated(criteria, terms, memory, labels, label, state)
        )
        if is_beaten or state == finish:
            remove(queue, queued, 0)
            queued -= 1
            counts[WORK] += 1
            if is_beaten:
                labels.following[label], free = free, label
                continue
            labels.following[label], labels.settled[finish] = labels.settled[finish], label
            if not criteria.is_front:
                break
            second = _least(criteria, terms, values, label, 1, state)
            ceiling[1] = np.nextafter(second - _rounding(second, criteria.second[2]), -math.inf)
            continue
        _settle(criteria, terms, memory, labels, label, state)
        if memory is not None:
            _stamp_last_nodes(memory, identities, labels, label, state - tail)

        # Its best child takes its place at the top of the heap, and seldom has far to sink.
        queue.key[0], best, best_key = -math.inf, np.uint32(NO_LABEL), 0.0
        for arc in arcs:
            head = arc_head(space, tail, arc)
            if stage == 0 and len(stages.role) and stages.role[node_of(identities, head)] & ORIGIN:
                continue
            move = move_of(identities, step_along(space, tail, arc), head)
            onward = _state_after(stages, identities, stage, head)
            if free == NO_LABEL:
                free, labels.following[used], used = np.uint32(used), NO_LABEL, used + 1
            child: Any = free
            if memory is not None:
                node, entered = node_of(identities, tail), node_of(identities, head)
                if (memory.stamp[entered] == label and not memory.may_repeat[entered]) or _ends_a_loop(
                    memory, space, identities, labels.visited[label] & memory.bits_at[node], move
                ):
                    continue
                left = np.uint64(1) << np.uint64(memory.bit[tail] - 1) if memory.bit[tail] else np.uint64(0)
                goes_on = entered != stages.stop[stage]
                labels.visited[child] = labels.visited[label] | left if goes_on else np.uint64(0)
                labels.barred[child] = node if goes_on and not memory.may_repeat[node] else np.uint32(NO_NODE)
            _extend(amounts, count, terms, values, label, child, (tail, arc, head), move)
            if not values[child, 0] < math.inf or (
                onward != finish and _is_dominated(criteria, terms, memory, labels, child, onward)
            ):
                continue
            key = _tie(terms, criteria, values, child)
            for criterion in range(np.uint32(count)):
                least = _least(criteria, terms, values, child, criterion, onward)
                if not least <= ceiling[criterion]:
                    break
                key += least if criterion == 0 else _tie_break(criteria, least) if criterion == 1 else 0.0
            else:
                free = labels.following[child]
                labels.state[child], labels.parent[child], labels.move[child] = onward, label, move
                counts[WORK] += WORK_PER_LABEL
                if best == NO_LABEL or key < best_key:
                    best, best_key, child, key = child, key, best, best_key
                if child != NO_LABEL:
                    sift_up(queue, queued, key, child)
                    queued += 1
        queue.key[queued], queue.item[queued] = best_key, best
        queued += best != NO_LABEL
        remove(queue, queued, 0)
        queued -= 1
    counts[QUEUED], counts[USED], counts[FREE] = queued, used, free
    return outcome


@quick_kernel
def list_found(labels: Labels, found: Ids, lengths: Ints) -> int:
    """The labels of the routes that were found, last first, and their steps. Returns how many, even without room."""
    count, label = 0, labels.settled[-1]
    while label != NO_LABEL:
        if count < len(found):
            found[count], lengths[count], earlier = label, 0, label
            while earlier != START:
                lengths[count] += 1
                earlier = labels.parent[earlier]
        count, label = count + 1, labels.following[label]
    return count


@quick_kernel
def write_moves(labels: Labels, found: Ids, offsets: Ints, moves: Ids) -> None:
    for route in range(len(found)):
        label = found[route]
        for position in range(offsets[route + 1] - 1, offsets[route] - 1, -1):
            moves[position], label = labels.move[label], labels.parent[label]


@quick_kernel
def replay(
    space: SpaceArrays,
    amounts: Any,
    identities: Any,
    stages: Stages,
    count: int,
    terms: Any,
    moves: Ids,
    values: Floats,
    states: Ids,
) -> int:
    """Make these moves from `states[0]`, with `values[0]`. Returns how many reach the goal, or -1 if they do not."""
    for position in range(len(moves)):
        stage, tail = divmod(states[position], np.uint32(stages.vertex_count))
        found = arc_of_move(space, identities, tail, moves[position])
        if found < 0:
            break
        arc = np.uint32(found)
        head = arc_head(space, tail, arc)
        _extend(amounts, count, terms, values, 0, 0, (tail, arc, head), moves[position])
        states[position + 1] = _state_after(stages, identities, stage, head)
        if states[position + 1] == len(stages.stop) * stages.vertex_count:
            return position + 1
    return -1
