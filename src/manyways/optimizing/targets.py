"""Scores as a model of sums can use them."""

import math

import numpy as np

from manyways.arrays import Floats

_SETTLED_AFTER = 32  # scores: later ones come from a narrowing search, and would shrink the scale
_OUTLIER = 3.0  # spreads above the early best
_REJECTION = 0.25  # spreads


class Targets:
    def __init__(self) -> None:
        self._floor = self._spread = math.nan

    def of(self, scores: Floats, costs: Floats) -> Floats:
        """Centred and scaled, with outliers cut down, and a rejected route a little worse than others of its cost."""
        accepted = scores < math.inf
        ranked = np.sort(scores[accepted]).clip(-1e300, 1e300)
        if len(ranked) <= _SETTLED_AFTER or math.isnan(self._spread):
            self._floor = ranked[0]
            self._spread = ranked[3 * len(ranked) // 4] - ranked[0] or np.ptp(ranked) or abs(ranked[0]) / 10 or 1.0
        with np.errstate(over="ignore"):
            ceiling = max((ranked[9 * len(ranked) // 10] - self._floor) / self._spread, _OUTLIER)
            targets = ((scores - self._floor) / self._spread).clip(-1e6, min(ceiling, 1e6))
        if not accepted.all():
            known, centred = targets[accepted], costs - costs[accepted].mean()
            slope = centred[accepted] @ known / (centred[accepted] @ centred[accepted] + 1e-12)
            targets[~accepted] = (known.mean() + slope * centred[~accepted]).clip(
                known.min(), known.max() + 1
            ) + _REJECTION
        return np.asarray(2 * (targets - targets.mean()))
