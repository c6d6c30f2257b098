"""Lagrangian relaxation of the limits on sums, by Kelley's cutting planes. For one limit it is LARAC."""

import math
from collections.abc import Callable

import numpy as np

from manyways.choosing.exact.labels import LabelSearch
from manyways.choosing.exact.problem import Criterion
from manyways.core.arrays import Floats, Ids
from manyways.core.tolerances import SLACK

_MOST_CUTS = 40
_MOST_MULTIPLIER = 1e4  # in units of the objective for each unit of a limit, each as a share of its usual size
_GAP, _NO_LIMIT = 1e-7, 1e300


def relax(search: LabelSearch, offer: Callable[[Ids], None]) -> tuple[Criterion | None, float]:
    """The objective with the limits priced in, if any can be, and its least value: `inf` if no route meets them.

    Each route that is met with on the way goes to `offer`.
    """
    from scipy.optimize import linprog

    criteria, floors = search.criteria, search.least_without_sums
    limited = [at for at, criterion in enumerate(criteria) if at and not criterion.prices.is_nothing]
    limited = [at for at in limited if search.ceilings[at] < _NO_LIMIT]
    room, constants = (search.ceilings - floors)[limited], np.array([criterion.constant for criterion in criteria])
    sums: list[Floats] = []  # for each route, of the objective and the limits

    def mixed(weights: Floats) -> Criterion:
        parts = (Criterion(criteria[at].prices) * weight for at, weight in zip(limited, weights.tolist(), strict=True))
        return sum(parts, Criterion(constant=-float(weights @ room) * (1 + SLACK / 100)))

    def least(criterion: Criterion) -> float:
        if (cheapest := search.query.cheapest(criterion.prices)) is None:
            return math.inf
        offer(cheapest[0])
        sums.append((search.replay(cheapest[0])[0][: len(criteria)] - constants)[[0, *limited]])
        return cheapest[1]

    closed = Criterion(criteria[0].prices) * 0.0
    if not criteria[0].prices.is_nothing and least(criteria[0]) == math.inf:
        return None, math.inf
    for weights in np.eye(len(limited)):
        if least(closed + (own := mixed(weights))) + own.constant > 0:
            return None, math.inf
    if not limited or criteria[0].prices.is_nothing:
        return None, -math.inf

    best, lower_bound = np.zeros(len(limited)), -math.inf
    for _ in range(_MOST_CUTS):
        table = np.array([own for own in sums if np.isfinite(own).all()]).reshape(-1, 1 + len(limited))
        units = np.where((largest := table.max(axis=0, initial=0.0)) > 0, largest, 1.0)
        cuts = np.column_stack([np.ones(len(table)), (room - table[:, 1:]) / units[1:]])
        ranges = [(None, None), *[(0, _MOST_MULTIPLIER)] * len(limited)]
        plan = linprog(-np.eye(1 + len(limited))[0], cuts, table[:, 0] / units[0], bounds=ranges)
        if plan.x is None:
            break
        weights = plan.x[1:].clip(min=0) * units[0] / units[1:]
        priced = mixed(weights)
        if plan.x[1:].max() > _MOST_MULTIPLIER / 2 and least(closed + priced) + priced.constant > 0:
            return None, math.inf
        if (value := least(criteria[0] + priced) + priced.constant) > lower_bound:
            best, lower_bound = weights, value
        if lower_bound >= (plan.x[0] - _GAP) * units[0]:
            break
    return criteria[0] + mixed(best), lower_bound + floors[0]
