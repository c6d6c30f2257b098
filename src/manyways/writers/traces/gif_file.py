"""An animated GIF."""

from typing import BinaryIO

from manyways.plots.player.gif import write_gif
from manyways.results.trace.traced import traces_in


def write(result: object, target: BinaryIO) -> None:
    write_gif(traces_in(result), target)
