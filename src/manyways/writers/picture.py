"""PNG, SVG and PDF."""

from typing import Any, BinaryIO

from matplotlib.figure import Figure

from manyways.plots import figure_of


def write(result: Any, target: BinaryIO) -> None:
    figure = result if isinstance(result, Figure) else figure_of(result)
    figure.savefig(target, format=target.name.rpartition(".")[2].lower())
