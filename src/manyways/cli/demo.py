"""`manyways demo`: the main job, on a generated town."""

from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import Delaunay

import manyways as mw
from manyways import plots
from manyways.cli import figures, terminal

TEMPERATURES = (0.1, 0.5, 1.0)
ROUTES = 128

_JUNCTIONS, _SIDE, _LONGEST_STREET = 300, 2000.0, 330.0  # metres
_SHADED = 0.4  # of the streets
_ENDS = mw.XY(250, 300), mw.XY(1750, 1700)
_TOWN_SEED, _SEED = 38, 1


def town() -> mw.Graph:
    """A planar street network, of which some streets are shaded."""
    random = np.random.default_rng(_TOWN_SEED)
    junctions = random.random((_JUNCTIONS, 2)) * _SIDE
    sides = Delaunay(junctions).simplices[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    streets = np.unique(np.sort(sides, axis=1), axis=0)
    lengths = np.linalg.norm(junctions[streets[:, 0]] - junctions[streets[:, 1]], axis=1)
    streets, lengths = streets[lengths < _LONGEST_STREET], lengths[lengths < _LONGEST_STREET]
    attrs = {"sunny": random.random(len(lengths)) > _SHADED}
    return mw.Graph(
        streets[:, 0], streets[:, 1], lengths, directed=False, nodes=range(_JUNCTIONS), coords=junctions, attrs=attrs
    )


@dataclass(frozen=True)
class Demo:
    shortest: mw.Route
    softmax: list[mw.Routes]
    corridor: list[mw.Routes]
    choice: mw.Choice

    @classmethod
    def run(cls) -> "Demo":
        streets = town()
        softmax, corridor = (
            [mw.sample(streets, *_ENDS, ROUTES, method=method, temperature=t, seed=_SEED) for t in TEMPERATURES]
            for method in ("softmax", "corridor")
        )
        # No sum of edges gives this score, so no shortest-path search can minimise it.
        choice = mw.Choice.among(corridor[-1], mw.scores.longest_run("sunny"))
        return cls(mw.shortest(streets, *_ENDS, method="astar"), softmax, corridor, choice)

    @property
    def results(self) -> list[object]:
        return [self.shortest, *self.softmax, *self.corridor, self.choice]

    def result_for(self, path: str) -> object:
        suffix = Path(path).suffix.lower()
        if suffix in (".png", ".svg", ".pdf"):
            return self._figure()
        return self.results if suffix == ".json" else self.softmax + self.corridor

    def tell(self) -> None:
        streets = self.shortest.space
        click.echo(f"A generated town: {streets.shape[0]} junctions, {len(streets.costs)} streets.\n")
        terminal.show([figures.of_routes(routes) for routes in self.softmax + self.corridor])
        click.echo("\nThe score is the longest unbroken stretch in the sun, in metres. Lower is better.\n")
        terminal.show(figures.of_choice(self.choice))

    def _figure(self) -> Figure:
        figure = Figure(figsize=(15, 8.4), layout="compressed")
        above, below = figure.subplots(2, 1 + len(TEMPERATURES))
        plots.plot_route(self.shortest, above[0], title="A*: the shortest route", whole_map=True)
        plots.plot_choice(self.choice, below[0], title="The least sun at a stretch", whole_map=True)
        for name, sets, row in (("Softmax A*", self.softmax, above), ("Corridor", self.corridor, below)):
            titles = [f"{name}, temperature {routes.temperature:g}" for routes in sets]
            plots.plot_panels(sets, row[1:], titles=titles, whole_map=True)
        return figure
