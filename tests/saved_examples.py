"""Small maps that between them use every field. Run this to add a new format's files to tests/storage/stored."""

import datetime as dt
import json
import math
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import numpy as np
import pandas as pd
import shapely
from osm_maps import TOWN, document, node, relation, way

import manyways as mw
from manyways import scores
from manyways.storage.maps import VERSION

STORED = Path(__file__).parent / "storage" / "stored"
VALUES = [
    *(None, True, 1, 1.0, 0.0, -0.0, math.nan, -math.inf, -(2**63), 10**30, 1 - 2j, Decimal("1.10"), Fraction(1, 3)),
    *("", "1", "Straße\0 \ud800 🚲", b"\xff", UUID(int=7), (1,), (1.0, ("a", None)), [1, [2]], [], {"a": 1, 2: ()}),
    *({3}, frozenset([4]), dt.date(2024, 2, 29), dt.datetime(2024, 1, 2, 3, 4, 5, 6), dt.timedelta(-1, 2, 3)),
    *(dt.time(1, 2, tzinfo=dt.timezone(dt.timedelta(hours=2))), np.float32(0.1), np.str_("a"), np.datetime64("2024")),
    *(np.array([[1, 2]], np.int8), np.array(["a", None]), np.array([]), pd.NA, pd.NaT, pd.Timedelta(1)),
    *(pd.Timestamp("2024-01-02 03:04:05.000000006"), shapely.LineString([(0, 0), (1, 0.1)])),
]


def objects(values):
    return np.fromiter(values, object, len(values))


def streets():
    """Read from OpenStreetMap, with heights, and then changed in every way."""
    parts = [*TOWN, node(4, "barrier=bollard"), node(5), way(305, [3, 4, 5]), node(34), node(24)]
    parts += [way(2313, [23, 34, 24, 13], "access=destination, name=Bend"), way(99, [1, 12], "highway=footway")]
    with TemporaryDirectory() as folder:
        osm, hill = Path(folder, "town.osm"), Path(folder, "hill.asc")
        osm.write_text(document(*parts, relation("restriction=no_left_turn", 102, 2, 212)))
        rows = "\n".join(" ".join(str(row * col + 1) for col in range(6)) for row in range(6))
        hill.write_text(f"ncols 6\nnrows 6\nxllcorner -0.002\nyllcorner -0.002\ncellsize 0.001\n{rows}")
        graph = mw.read(osm, elevation=hill)
    graph = graph.with_turn_costs(graph.turn_costs | {tuple(graph.route([11, 12, 13]).edges.tolist()): math.inf})
    graph = graph.without(nodes=[21], edges=graph.edges_between(22, 12)).with_max_snap(80)
    formula = scores.cost + 2 * scores.left_turns + scores.climb("maxspeed_or_0") + 0.5 * scores.total("time")
    graph = graph.with_attrs(maxspeed_or_0=np.arange(len(graph.costs)) % 3).with_costs(formula)
    return graph.described(unit="points").with_zone_nodes({"north": ["22", "23"]}).prepared()


def odd_values():
    labels, count = [None, "a", 2.5, (0, "b"), 10**30, b"c", 7], len(VALUES)
    attrs = {
        "anything": objects(VALUES),
        "pair": objects([(at, -at) for at in range(count)]),
        "day": np.arange(count).astype("datetime64[D]"),
        "word": np.resize(["é", "long"], count),
        ("no", "text"): np.arange(count, dtype=np.int16),
    }
    tails, heads = ([labels[(at + step) % 7] for at in range(count)] for step in (0, 1))
    return mw.Graph(tails, heads, np.arange(count), directed=False, attrs=attrs)


def hill():
    heights = np.add.outer(np.arange(6.0) ** 2, np.arange(7.0)) / 10
    heights[0, 6] = np.nan
    placing = {"transform": (10, 0, 385_000, 0, -10, 6_672_000), "crs": "EPSG:32635"}
    grid = mw.Grid.from_elevation(heights, max_slope=0.08, attrs={"toll": np.eye(6, 7)}, **placing)
    formula = scores.cost + 3 * scores.turns + scores.total("toll") + scores.climb()
    return grid.with_costs(formula)


def floor():
    costs = 1 + np.arange(42.0).reshape(6, 7) % 4
    costs[0, 3] = -9
    rooms = np.resize(objects(["hall", None, "stairs"]), (6, 7))
    options = {"cut_corners": True, "nodata": -9, "cell_size": (2, 3), "start": (3, 1), "goal": (3, 5)}
    grid = mw.Grid(costs, attrs={"room": rooms}, **options).without(radius=0.5)
    return grid.with_max_snap(math.inf).described(unit="paces", left_out={"doors": 2})


EXAMPLES = {example.__name__: example for example in (streets, odd_values, hill, floor)}


def open_places(space):
    return [space.place_at(at) for at in np.flatnonzero(space.open_places())]


def answers(space):
    """What a user would see, as JSON: some as text, which must stay equal, and some as numbers."""
    names = "shape crs unit left_out nodes directed zones banned_turns turn_costs geographic is_streets zone_nodes"
    names += " moves cut_corners transform start goal"
    texts = {name: ascii(getattr(space, name)) for name in names.split() if hasattr(space, name)}
    texts |= {str(name): ascii([values.dtype.str, *map(str, values.flat)]) for name, values in space.attrs.items()}
    places = open_places(space)[:: 1 + space.costs.size // 40]
    route = mw.shortest(space, places[1], places[-1] if space.costs.ndim == 2 else places[-2])
    numbers = {"costs": space.costs, "matrix": mw.matrix(space, places), "max_snap": space.max_snap}
    if space.is_located:
        numbers["xy"] = space.xy_at(route.indices[[0, -1]])
    if space.is_streets:
        numbers |= {"lines": space.lines(range(len(space.costs))).xy, "heights": space.height_profile.heights}
        numbers |= {name: mw.matrix(space.with_costs(name), places) for name in ("time", "length")}
    return {"texts": texts, "numbers": {name: np.ravel(values).tolist() for name, values in numbers.items()}}


if __name__ == "__main__":
    for name, example in EXAMPLES.items():
        with (path := STORED / f"{name}-{VERSION}.json").open("x") as file:
            json.dump(answers(space := example()), file)
        space.save(path.with_suffix(".mwmap"))
