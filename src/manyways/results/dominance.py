"""The Pareto front of a table of scores, by Kung's and Bentley's divide and conquer."""

import numpy as np

from manyways.core.arrays import Flags, Floats, Ints

_FEW = 64  # rows: comparing all with all is then quicker than dividing again


def undominated(table: Floats) -> Ints:
    """The rows that no other beats, nor an earlier one equals, in every column; sorted. Those with `inf` are out."""
    order = np.lexsort(table.T[::-1])
    order = order[np.all(table[order] < np.inf, axis=1)]
    # Once sorted, a row can only lose to an earlier one, and the first column has had its say.
    return order[_front(table[order, 1:])]


def _front(rows: Floats) -> Ints:
    """The positions of the rows that no earlier one covers."""
    if rows.shape[1] == 0:
        return np.arange(len(rows[:1]))
    if rows.shape[1] == 1:
        return np.flatnonzero(rows[:, 0] < np.minimum.accumulate(np.r_[np.inf, rows[:, 0]])[:-1])
    if len(rows) <= _FEW:
        return np.flatnonzero(~np.tril(_covers(rows, rows), -1).any(axis=1))
    half = len(rows) // 2
    early, late = _front(rows[:half]), half + _front(rows[half:])
    return np.concatenate([early, late[~_covered(rows[late], rows[early])]])


def _covers(rows: Floats, others: Floats) -> Flags:
    """For each row and each other, whether the other is as low in every column."""
    return np.asarray(np.all(others.T[:, None, :] <= rows.T[:, :, None], axis=0))


def _covered(rows: Floats, others: Floats) -> Flags:
    """For each row, whether any of the others covers it."""
    if len(rows) * len(others) <= 4 * _FEW**2:
        return np.asarray(_covers(rows, others).any(axis=1))
    order = np.argsort(np.concatenate([others[:, 0], rows[:, 0]]), kind="stable")  # among ties, the others first
    if rows.shape[1] == 2:
        least = np.concatenate([others[:, 1], np.full(len(rows), np.inf)])
        least[order] = np.minimum.accumulate(least[order])
        return np.asarray(least[len(others) :] <= rows[:, 1])
    covered = np.empty(len(rows), np.bool_)
    (low_others, low), (high_others, high) = (
        (others[half[half < len(others)]], half[half >= len(others)] - len(others)) for half in np.array_split(order, 2)
    )
    covered[low] = _covered(rows[low], low_others)
    covered[high] = _covered(rows[high], high_others) | _covered(rows[high, 1:], low_others[:, 1:])
    return covered
