"""`manyways demo`: the main job, on a generated town."""

from dataclasses import dataclass
from itertools import groupby

import click
import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import Delaunay

import manyways as mw
from manyways import plots
from manyways.cli import figures, terminal
from manyways.results.choice import Choice

TEMPERATURES = (0.1, 0.5, 1.0)
ROUTES = 128
SEED = 1

_SIDE = 18  # junctions
_BLOCK = 100.0  # metres
_SHADED = 0.4  # of the streets


def town() -> mw.Graph:
    """A planar street network, of which some streets are shaded."""
    random = np.random.default_rng(SEED)
    junctions = (np.indices((_SIDE, _SIDE)).reshape(2, -1).T + random.uniform(-0.42, 0.42, (_SIDE**2, 2))) * _BLOCK
    sides = Delaunay(junctions).simplices[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    streets = np.unique(np.sort(sides, axis=1), axis=0)
    lengths = np.linalg.norm(junctions[streets[:, 0]] - junctions[streets[:, 1]], axis=1)
    short = lengths < 1.8 * _BLOCK
    streets, lengths = streets[short], lengths[short]
    attrs = {"length": lengths, "shaded": random.random(len(lengths)) < _SHADED}
    return mw.Graph(streets[:, 0], streets[:, 1], lengths, directed=False, coords=junctions, attrs=attrs)


def longest_stretch_in_the_sun(route: mw.Route) -> float:
    """No sum of edges gives this, so no shortest-path search can minimise it."""
    runs = groupby(zip(route["shaded"], route["length"], strict=True), key=lambda street: street[0])
    return max((sum(length for _, length in run) for shaded, run in runs if not shaded), default=0.0)


@dataclass(frozen=True)
class Demo:
    shortest: mw.Route
    samples: list[mw.Routes]
    choice: Choice

    @classmethod
    def run(cls) -> "Demo":
        streets = town()
        start, goal = _SIDE + 2, _SIDE * (_SIDE - 1) - 4
        samples = [
            mw.sample(streets, start, goal, ROUTES, method="softmax", temperature=t, seed=SEED) for t in TEMPERATURES
        ]
        choice = Choice.among(samples[-1], longest_stretch_in_the_sun)
        return cls(mw.shortest(streets, start, goal, method="astar", trace=True), samples, choice)

    @property
    def results(self) -> list[object]:
        return [self.shortest, *self.samples, self.choice]

    def tell(self) -> None:
        streets = self.shortest.space
        click.echo(f"A generated town: {streets.shape[0]} junctions, {len(streets.costs)} streets.\n")
        terminal.show([figures.of_routes(routes) for routes in self.samples])
        click.echo("\nThe score is the longest unbroken stretch in the sun, in metres. Lower is better.\n")
        terminal.show(figures.of_choice(self.choice))

    def figure(self) -> Figure:
        figure = Figure(figsize=(13, 9), layout="constrained")
        above, below = figure.subfigures(2, 1)
        plots.plot_panels(self.samples, above.subplots(1, len(self.samples)))
        left, right = below.subplots(1, 2)
        plots.plot_route(self.shortest, left, title="A*: the shortest route")
        plots.plot_choice(self.choice, right, title="The least time in the sun at a stretch")
        return figure
