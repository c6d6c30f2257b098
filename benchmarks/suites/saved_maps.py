"""Opening a saved, prepared map, against reading its original. The file is in the system's cache."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, duration, timed, versus

TOWNS = {
    "Andorra": "andorra.osm.pbf",
    "Helsinki": "Helsinki.osm.pbf",
    "Krems": "krems.osm.gz",
    "Monaco": "monaco.osm.pbf",
}
cpu_timed = partial(timed, repeats=5, clock=time.process_time)


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for town, name in TOWNS.items():
            reading, graph = cpu_timed(partial(mw.read, maps.DATA / "osm" / name))
            job, opening, first_route = saved(graph, Path(folder, f"{town}.mwmap"))
            yield versus(job, opening, "its OSM file", reading, 20)
            yield first_route
        job, opening, first_route = saved(maps.load("New York"), Path(folder, "New York.mwmap"))
        yield at_most(job, opening, 0.05)
        yield first_route


def saved(graph: mw.Graph, path: Path) -> tuple[str, float, Row]:
    """The first route also makes the network, and checks the hierarchy against it."""
    graph.prepared().save(path)
    trip = maps.trips(graph, 3)[-1]
    opening, opened = cpu_timed(partial(mw.read, path))
    both, route = cpu_timed(lambda: mw.shortest(mw.read(path), *trip))
    agree(opened.is_prepared and opened.fingerprint(scored=True) == graph.fingerprint(scored=True), path.stem)
    agree(np.isclose(route.cost, mw.shortest(graph, *trip).cost), path.stem)
    job = f"Open {path.stem}, {path.stat().st_size / 1e6:.3g} MB"
    return job, opening, Row(f"Open {path.stem} and find a first route", duration(both), "", "", "", None)
