"""A web page with a slider."""

from pathlib import Path

from manyways.plots.player.page import page_of
from manyways.results.trace.traced import traces_in


def write(result: object, path: Path) -> None:
    path.write_text(page_of(traces_in(result)), encoding="utf-8")
