"""`Choice`: the winner by a score, among the routes that it was chosen from."""

from dataclasses import dataclass, replace

from manyways.arrays import Floats
from manyways.results.paths import Paths
from manyways.results.route import Route
from manyways.results.routes import Routes, Score, position_of_best


@dataclass(frozen=True, eq=False)
class Choice:
    """Routes that were scored, the shortest one first, and their scores."""

    routes: Routes
    scores: Floats

    @classmethod
    def among(cls, routes: Routes, score: Score) -> "Choice":
        """Score the shortest route and each distinct one of `routes`."""
        shortest = Paths.single(routes.shortest.steps, routes.shortest.cost)
        rivals = replace(routes, paths=Paths.joined([shortest, routes.paths])).unique()
        scores = rivals.scores(score)
        position_of_best(scores)
        return cls(rivals, scores)

    @property
    def route(self) -> Route:
        """The winner."""
        return self.routes[int(self.scores.argmin())]

    @property
    def score(self) -> float:
        return float(self.scores.min())
