"""An animated GIF."""

from pathlib import Path

from manyways.plots.player.gif import write_gif
from manyways.results.trace.traced import traces_in


def write(result: object, path: Path) -> None:
    write_gif(traces_in(result), path)
