"""Pictures of a large road network."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.image import imread

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, duration, timed


def run() -> Iterator[Row]:
    city = maps.load("New York")
    diagonal = city.coords.sum(axis=1)  # from corner to corner, so that every street is in view
    routes = mw.sample(city, city.nodes[diagonal.argmin()], city.nodes[diagonal.argmax()], 128, seed=1)
    with TemporaryDirectory() as folder:
        picture, page = Path(folder, "heat.png"), Path(folder, "heat.html")
        seconds, _ = timed(partial(routes.save, picture))
        left_half = np.array_split(imread(picture)[..., :3], 2, axis=1)[0]  # away from the colour bar
        agree(bool(np.mean(np.ptp(left_half, axis=2) > 0.3) > 0.001), "the picture shows no heat")
        yield at_most("Heat map PNG of all New York, 128 routes", seconds, 3)
        seconds, _ = timed(partial(routes.save, page), 2)
        yield Row("The same as a web page", duration(seconds), "", f"{page.stat().st_size / 1e6:.1f} MB", "", None)
