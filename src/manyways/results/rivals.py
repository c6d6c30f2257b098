"""The routes that stand for a `Choice` in a picture or a file."""

import math

from manyways.results.choice import Choice
from manyways.results.route import Route


def rivals_in(choice: Choice) -> dict[str, Route]:
    """The winner and the shortest route. A search that was cut short may lack either."""
    best = {"best": choice.route} if choice.score < math.inf else {}
    return best | ({"shortest": choice.routes[0]} if len(choice.routes) else {})
