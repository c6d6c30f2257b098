"""Ready scores, computed for many routes at once. They combine with `+` and `*`, with plain functions too."""

from manyways.scoring.algebra import Score
from manyways.scoring.expression import parse
from manyways.scoring.ready import (
    arrival,
    climb,
    cost,
    limit,
    longest_run,
    miss,
    peak,
    reliable,
    total,
    turns,
    turns_over,
)

__all__ = [
    "Score",
    "arrival",
    "climb",
    "cost",
    "limit",
    "longest_run",
    "miss",
    "parse",
    "peak",
    "reliable",
    "total",
    "turns",
    "turns_over",
]
