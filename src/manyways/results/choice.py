"""`Choice`: the winner by a score, among the routes that it was chosen from."""

from dataclasses import dataclass

from manyways.arrays import Floats
from manyways.results.route import Route
from manyways.results.routes import Routes


@dataclass(frozen=True, eq=False)
class Choice:
    """Routes that were scored, the shortest one first, and their scores."""

    routes: Routes
    scores: Floats

    @property
    def route(self) -> Route:
        """The winner."""
        return self.routes[int(self.scores.argmin())]

    @property
    def score(self) -> float:
        return float(self.scores.min())
