"""The few figures that a command prints about its result."""

import math
from typing import Any

import manyways as mw
from manyways.cli.terminal import Listing

Figures = dict[str, Any]

_CORRIDOR_WIDTHS = (1, 5, 10, 25)  # per cent


def of_space(space: "mw.Space") -> Figures:
    costs = space.costs[space.costs < math.inf]
    return space.describe() | {
        "components": space.component_count,
        "least_cost": float(costs.min()) if costs.size else None,
        "greatest_cost": float(costs.max()) if costs.size else None,
        "unit": space.unit,
        "attributes": list(space.attrs),
        "crs": space.crs,
        "left_out": space.left_out,
        "prepared": getattr(space, "is_prepared", None),
    }


def _readable(result: "mw.Route | mw.Routes", *, snaps: bool = True) -> Figures:
    from manyways.writers.columns.measures import readable_figures

    return readable_figures(result) | ({} if snaps else {"snap distances": None})


def of_route(route: "mw.Route") -> Figures:
    from manyways.writers.columns.measures import place_text

    start, goal = (place_text(end, route.space) if isinstance(end, mw.Spot) else end for end in route.ends)
    effort = {"steps": len(route.steps), "expanded": route.expanded}
    return {"from": start, "to": goal, "cost": route.cost, "unit": route.space.unit} | _readable(route) | effort


def of_routes(routes: "mw.Routes") -> Figures:
    drawn = {"method": routes.method, "temperature": routes.temperature, "seed": routes.seed}
    return drawn | routes.summary() | _readable(routes)


def _compared(route: "mw.Route", *, snaps: bool = True) -> Figures:
    figures = {"cost": route.cost, "unit": route.space.unit, "stretch": route.stretch}
    return figures | _readable(route, snaps=snaps) | {"steps": len(route.steps)}


def of_alternatives(
    routes: "mw.Routes", radius: float | None = None, min_separation: float | None = None
) -> list[Figures]:
    return [
        {"route": number, **_compared(route)}
        | {"overlap_with_shortest": mw.overlap(route, routes.shortest, radius=radius, min_separation=min_separation)}
        for number, route in enumerate(routes)
    ]


def with_smoothed_lengths(table: list[Figures], smoothed: Any) -> list[Figures]:
    """The table has a column for each route, or one for a whole sample."""
    from manyways.results.smoothed import each_of
    from manyways.writers.columns.measures import measure_text

    lengths: list[Any]
    name, lengths = "smoothed length", [line.length for line in each_of(smoothed)]
    if len(table) != len(lengths):
        name, lengths = f"mean {name}", [sum(lengths) / len(lengths) if lengths else None]
    texts = (measure_text("length", length, smoothed.space) for length in lengths)
    return [figures | {name: text} for figures, text in zip(table, texts, strict=True)]


def of_loops(loops: "mw.Routes") -> Listing:
    def row(number: int, loop: "mw.Route") -> Figures:
        lengths = _readable(loop, snaps=False)
        figures = {"route": number, "score": loop.score} | lengths | {"length": lengths["length"] or loop.length}
        shares = {"error": f"{loop.length_error:+.1%}", "repeated": f"{loop.repeated:.1%}"}
        return figures | shares | {"roundness": loop.roundness and round(loop.roundness, 2), "cost": loop.cost}

    return Listing(f"Best first, with seed {loops.seed}", [row(*each) for each in enumerate(loops)])


def of_choice(choice: "mw.Choice") -> list[Figures]:
    calls = ((choice.verdict, int(choice.scores.argmin())), ("shortest", 0))
    return [
        {"route": name, "score": float(choice.scores[call]), **_compared(choice.routes[call])}
        | {"found_at": f"call {call + 1} of {len(choice.routes)}" if choice.has_history else None}
        for name, call in calls
    ]


def of_limits(choice: "mw.Choice", score: "mw.scores.Score", *, ready_only: bool) -> list[Figures]:
    """How much of each limit the best and the shortest route use."""
    limits = dict.fromkeys(part for part in score.walk() if isinstance(part, mw.scores.limit))
    return [
        {"score": str(limit.score), "at_most": limit.at_most, "at_least": limit.at_least}
        | {name: limit.score(route) for name, route in choice.best_and_shortest().items()}
        for limit in limits
        if limit.is_ready or not ready_only
    ]


def _limit_heading(limit: Figures) -> str:
    bounds = (f"at {end} {limit[f'at_{end}']:.12g}" for end in ("least", "most") if math.isfinite(limit[f"at_{end}"]))
    return f"{limit['score']}, {' and '.join(bounds) or 'unbounded'}"


def of_search(choice: "mw.Choice", limits: list[Figures]) -> list[Figures]:
    """With the use of its limits, and how far from a proof it ended."""
    bound = choice.lower_bound if choice.lower_bound > -math.inf else None
    ending = {} if choice.proven else {"lower_bound": bound, "stopped": choice.stopped}
    best, shortest = of_choice(choice)
    for limit in limits:
        best[_limit_heading(limit)], shortest[_limit_heading(limit)] = limit["best"], limit["shortest"]
    return [best | ending, shortest | dict.fromkeys(ending)]


def of_front(front: "mw.Routes") -> Listing:
    heading = "{}\nscore: {}\nsecond score: {}".format(front.front_verdict.capitalize(), *front.score_names)
    if snaps := _readable(front.shortest)["snap distances"]:
        heading += f"\nsnap distances: {snaps}"
    rows = [
        {"route": number, "score": route.score, "second_score": route.second_score, **_compared(route, snaps=False)}
        for number, route in enumerate(front)
    ]
    return Listing(heading, rows)


def of_distances(field: "mw.Field") -> Figures:
    reached = field.values[field.values < math.inf]
    return {
        "reached": reached.size,
        "farthest": field.space.place_at(int((field.values == reached.max()).argmax())),
        "greatest_distance": float(reached.max()),
        "mean_distance": float(reached.mean()),
    }


def of_corridor(field: "mw.Field") -> Figures:
    return {
        f"{field.kind}s_within_{width}%": int((field.values <= 1 + width / 100).sum()) for width in _CORRIDOR_WIDTHS
    }


def of_linkages(found: "mw.Linkages") -> tuple[Figures, Listing]:
    """For JSON, and for people."""
    seed = None if found.heat is None else found.seed
    heading = f"Neighbouring patches. The mosaic reaches {found.cutoff:.6g} above each pair's cost."
    heading += f" The heat has seed {seed}." * (seed is not None)
    heading += f"\nIn no pair: {', '.join(map(repr, found.isolated))}" * bool(found.isolated)
    pairs = found.pairs
    return {"pairs": pairs, "isolated": list(found.isolated), "cutoff": found.cutoff, "seed": seed}, Listing(
        heading, pairs
    )
