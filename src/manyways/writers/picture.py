"""PNG, SVG and PDF."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from manyways.plots import figure_of


def write(result: Any, path: Path) -> None:
    figure = result if isinstance(result, Figure) else figure_of(result)
    figure.savefig(path)
