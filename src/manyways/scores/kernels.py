"""Travel when the time that a step takes depends on when it begins."""

import math

from manyways.core.arrays import Floats, Ints
from manyways.core.compiler import helper, kernel


@helper
def time_slot(times: Floats, period: float, now: float) -> tuple[int, int, float]:
    """The two `times` that `now` lies between, and how far it is from the first to the second.

    With a `period` above 0 the times repeat; without, the first and last hold for ever.
    """
    clock = times[0] + (now - times[0]) % period if period else max(now, times[0])
    before = 0
    while before + 1 < len(times) and times[before + 1] <= clock:
        before += 1
    if before + 1 < len(times):
        after, gap = before + 1, times[before + 1] - times[before]
    else:
        after, gap = (0, times[0] + period - times[before]) if period else (before, 1.0)
    return before, after, (clock - times[before]) / gap


@helper
def time_after(now: float, before: float, after: float, share: float) -> float:
    """When a step ends that takes `before` at one time and `after` at the next. `inf` if it is closed."""
    now += before
    return now + share * (after - before) if share and after != before and now < math.inf else now


@kernel
def arrive(offsets: Ints, durations: Floats, times: Floats, period: float, depart: float, arrivals: Floats) -> None:
    """Step s takes `durations[s, k]` if it begins at `times[k]`, and in between what a straight line gives."""
    for route in range(len(arrivals)):
        now = depart
        for step in range(offsets[route], offsets[route + 1]):
            if now < math.inf:
                before, after, share = time_slot(times, period, now)
                now = time_after(now, durations[step, before], durations[step, after], share)
        arrivals[route] = now
