"""Travel when the time that a step takes depends on when it begins."""

from manyways.core.arrays import Floats, Ints
from manyways.core.compiler import kernel


@kernel
def arrive(offsets: Ints, durations: Floats, times: Floats, period: float, depart: float, arrivals: Floats) -> None:
    """Step s takes `durations[s, k]` if it begins at `times[k]`, and in between what a straight line gives.

    With a `period` above 0 the times repeat; without, the first and last hold for ever.
    """
    for route in range(len(arrivals)):
        now = depart
        for step in range(offsets[route], offsets[route + 1]):
            clock = times[0] + (now - times[0]) % period if period else max(now, times[0])
            before = 0
            while before + 1 < len(times) and times[before + 1] <= clock:
                before += 1
            if before + 1 < len(times):
                after, gap = before + 1, times[before + 1] - times[before]
            else:
                after, gap = (0, times[0] + period - times[before]) if period else (before, 1.0)
            share = (clock - times[before]) / gap
            now += durations[step, before]
            if share and durations[step, after] != durations[step, before]:
                now += share * (durations[step, after] - durations[step, before])
        arrivals[route] = now
