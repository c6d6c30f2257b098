"""Ready scores, computed for many routes at once. They combine with `+` and `*`, with plain functions too."""

from manyways.scores.parsing import parse
from manyways.scores.ready import (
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
from manyways.scores.tree import Score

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
