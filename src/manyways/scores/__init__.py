"""Ready scores, computed for many routes at once. They combine with `+` and `*`, with plain functions too.

Read `tree` for what a score is, `ready` for each one, `attributes` for how they read the map, and `parsing` for
formulas as text. A new score is a class in `ready`, a name here, and a name in `parsing`.
"""

from manyways.scores.parsing import parse
from manyways.scores.ready import (
    arrival,
    climb,
    cost,
    left_turns,
    limit,
    longest_run,
    miss,
    peak,
    reliable,
    right_turns,
    total,
    turns,
    turns_over,
    u_turns,
)
from manyways.scores.tree import Score

__all__ = [
    "Score",
    "arrival",
    "climb",
    "cost",
    "left_turns",
    "limit",
    "longest_run",
    "miss",
    "parse",
    "peak",
    "reliable",
    "right_turns",
    "total",
    "turns",
    "turns_over",
    "u_turns",
]
