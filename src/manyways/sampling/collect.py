"""Draw until enough routes pass the limits, or the attempts run out."""

import numpy as np

from manyways.results.paths import Paths
from manyways.results.route import stretch_of
from manyways.sampling.chain import Chain
from manyways.sampling.workers import Progress, draw_in_parallel

ATTEMPTS_PER_ROUTE = 20

_LARGE_ROUND = 4096  # a round of no more than this or n draws takes no more memory than the result might


def collect(chain: Chain, n: int, *, unique: bool, threads: int, progress: Progress | None) -> tuple[Paths, str | None]:
    """The first `n` draws that pass, in the order of their numbers, and why there are fewer if there are."""
    most_attempts = 1 if unique and chain.is_certain else ATTEMPTS_PER_ROUTE * n
    kept: list[Paths] = []
    found = attempts = too_long = 0
    while found < n and attempts < most_attempts:
        end = attempts + min(_next_round(n, found, attempts), max(n, _LARGE_ROUND))
        if unique and (chain.has_cheap_blocks or 2 * (end - attempts) >= chain.block):
            end += -end % chain.block
        draws = range(attempts, min(end, most_attempts))
        drawn = draw_in_parallel(chain, draws, threads, progress)
        attempts = draws.stop
        within = stretch_of(drawn.costs, chain.shortest.cost) <= chain.max_stretch
        too_long += len(draws) - int(within.sum())
        paths = Paths.joined([*kept, drawn if within.all() else drawn.take(np.flatnonzero(within))])
        kept = [paths.take(paths.firsts()) if unique else paths]
        found = len(kept[0])
    if found >= n:
        return kept[0].first(n), None

    causes = []
    if too_long:
        causes.append(f"{too_long:,} were over max_stretch={chain.max_stretch:g}")
    if repeats := attempts - too_long - found:
        causes.append(f"{repeats:,} were repeats")
    advice = "a lower temperature or a higher max_stretch" if too_long > repeats else "a higher temperature"
    reason = f"of {attempts:,} draws, {' and '.join(causes)}" if causes else "every draw is the same"
    return kept[0], f"Found {found:,} of the {n:,} routes asked for: {reason}. If more exist, try {advice}."


def _next_round(n: int, found: int, attempts: int) -> int:
    """As many draws as the yield so far calls for, but never so many that a wrong guess costs much."""
    if not attempts:
        return n
    return min(2 * attempts, max(int(1.15 * (n - found) * attempts / (found + 1)) + 1, attempts // 8))
