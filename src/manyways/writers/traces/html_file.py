"""A web page with a slider."""

from typing import BinaryIO

from manyways.plots.player.page import page_of
from manyways.results.trace.traced import traces_in


def write(result: object, target: BinaryIO) -> None:
    target.write(page_of(traces_in(result)).encode())
