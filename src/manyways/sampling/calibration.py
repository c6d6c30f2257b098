"""Find the temperature that gives a mean stretch."""

import math
from collections.abc import Callable

from manyways.results.route import stretch_of
from manyways.sampling.collect import Drawing, draw_in_parallel

_TRIAL_DRAWS = 256
_FEWEST_KEPT = 32  # of those: with fewer, attempts would run out
_LOWEST, _FIRST, _HIGHEST = 2.0**-17, 0.5, 2.0**9
_LEAP = 4.0
_MOST_REFINEMENTS = 8
_CLOSE, _ACCEPTABLE = 0.03, 0.15  # of the stretch above 1


def calibrate(sampler_at: Callable[[float], Drawing], mean_stretch: float, threads: int) -> tuple[float, str | None]:
    """The nearest temperature, and what was reachable if that is not near. The trial draws do not depend on n."""
    wanted = mean_stretch - 1
    if wanted == 0:
        return 0.0, None
    excess: dict[float, float] = {}

    def too_low(temperature: float) -> bool:
        sampler = sampler_at(temperature)
        draws = range(_TRIAL_DRAWS + -_TRIAL_DRAWS % sampler.block)  # with `Each`, as many of every trip
        stretch = stretch_of(draw_in_parallel(sampler, draws, threads, None).costs, sampler.optima(draws))
        kept = stretch[stretch <= sampler.max_stretch]
        excess[temperature] = float(kept.mean()) - 1 if len(kept) >= _FEWEST_KEPT else math.inf
        return excess[temperature] < wanted

    def nearest() -> float:
        return min(excess, key=lambda temperature: (abs(excess[temperature] - wanted), temperature))

    def is_within(share: float) -> bool:
        return abs(excess[nearest()] - wanted) <= share * wanted

    temperature, rising = _FIRST, too_low(_FIRST)
    leap = _LEAP if rising else 1 / _LEAP
    while not is_within(_CLOSE) and _LOWEST < temperature < _HIGHEST:
        temperature *= leap
        if too_low(temperature) != rising:
            low, high = sorted((temperature, temperature / leap))
            for _ in range(_MOST_REFINEMENTS):
                if is_within(_CLOSE):
                    break
                share = (wanted - excess[low]) / (excess[high] - excess[low])
                between = low * (high / low) ** min(max(share, 0.25), 0.75)
                low, high = (between, high) if too_low(between) else (low, between)
            break
    if is_within(_ACCEPTABLE):
        return nearest(), None
    reached = 1 + excess[nearest()]
    return nearest(), f"mean_stretch={mean_stretch:g} is out of reach here: the nearest is about {reached:.3g}."
