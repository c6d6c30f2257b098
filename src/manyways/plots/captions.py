"""What pictures, web pages and animations say of routes."""

from typing import cast

from manyways.plots import style
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.writers.columns.measures import TRAVEL, measure_text, measures_of


def figures_of(route: Route) -> str:
    """Its cost, and any length and duration that have a unit."""
    return ", ".join([f"cost {style.short_number(route.cost, 5)}", *measure_texts(route)])


def _travel_of(route: Route) -> dict[str, float]:
    """A key has no room for more."""
    return {name: value for name, value in measures_of(route).items() if name in TRAVEL}


def measure_texts(route: Route) -> list[str]:
    space, measures = route.space, _travel_of(route).items()
    texts = [measure_text(name, value, space) for name, value in measures if name != "length" or space.has_metres]
    return list(filter(None, texts))


def figures_of_loop(loop: Route, between: str = "; ") -> str:
    """Its length and duration, and then its score and what it repeats."""
    measures = filter(None, (measure_text(name, value, loop.space) for name, value in _travel_of(loop).items()))
    more = [] if loop.score is None else [f"score {style.short_number(loop.score, 4)}"]
    more += [f"{loop.repeated:.0%} repeated"] * (cast(float, loop.repeated) >= 0.005)
    return between.join(filter(None, [", ".join(measures) or style.short_number(loop.length, 5), ", ".join(more)]))


def caption_of(routes: Routes, name_method: bool) -> str:
    if routes.method == "loops" and len(routes):
        start, goal = routes.shortest.ends
        return f"{style.counted(len(routes), 'loop' if start == goal else 'route')}, best first"
    how = [routes.method] if name_method or routes.temperature is None else []
    how += [] if routes.temperature is None else [f"temperature {routes.temperature:g}"]
    if not len(routes):
        return f"{', '.join(how)}\nno routes"
    distinct = len(routes.firsts())
    return f"{', '.join(how)}\n{distinct:,} distinct of {len(routes):,}, mean stretch {routes.stretch.mean():.2f}"
