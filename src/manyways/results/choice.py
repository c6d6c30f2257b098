"""`Choice`: the winner by a score, among the routes that it was chosen from."""

from dataclasses import dataclass

import numpy as np

from manyways.core.arrays import Floats
from manyways.results.evaluation import ScoreFunction, position_of_best
from manyways.results.output import PlotAndSave
from manyways.results.route import Route
from manyways.results.routes import Routes


@dataclass(frozen=True, eq=False, repr=False)
class Choice(PlotAndSave):
    """What `optimize` returns.

    Attributes:
        routes: All that were scored, in that order, so the shortest route first.
        stopped: Why it stopped: "proven", "work limit", "time limit", "budget", "no routes left", or in a `.partial`,
            "interrupted".
        lower_bound: No allowed route scores lower than this. `-inf` if nothing is known.
    """

    routes: Routes
    stopped: str = "budget"
    lower_bound: float = -np.inf

    @classmethod
    def among(cls, routes: Routes, score: ScoreFunction) -> "Choice":
        """The shortest route and each distinct one of `routes`, scored: best-of-N, to plot or save like `optimize`."""
        return cls(routes.with_shortest_first().scored(score))

    @property
    def proven(self) -> bool:
        """Whether no allowed route scores lower."""
        return self.stopped == "proven"

    @property
    def verdict(self) -> str:
        return "proven best" if self.proven else "best found"

    @property
    def has_history(self) -> bool:
        """An exact search scores only the shortest route and its answer, which leaves no progress to show."""
        return not self.proven and (len(self.routes) > 2 or self.score == np.inf)

    @property
    def scores(self) -> Floats:
        return self.routes.paths.extras["score"]

    @property
    def route(self) -> Route:
        """The winner."""
        return self.routes[position_of_best(self.scores)]

    @property
    def score(self) -> float:
        return float(self.scores.min(initial=np.inf))

    @property
    def history(self) -> Floats:
        """The best score after each route."""
        return np.minimum.accumulate(self.scores)

    @property
    def seed(self) -> int | None:
        return self.routes.seed

    def best_and_shortest(self) -> dict[str, Route]:
        """The routes that stand for it in a picture or a file. A search that was cut short may lack either."""
        best = {"best": self.route} if self.score < np.inf else {}
        return best | ({"shortest": self.routes[0]} if len(self.routes) else {})

    def __repr__(self) -> str:
        baseline = f", against {self.scores[0]:.6g} for the shortest" if len(self.routes) else ""
        kind = ", proven best" if self.proven else f" among {len(self.routes):,} routes"
        return f"<Choice{kind}: score {self.score:.6g}{baseline}>"
