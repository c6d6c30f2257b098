"""The memory and time that saving a large result takes, each in a new process, with the writer's imports."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, at_most, duration, extra_memory

LIMIT = 300e6
MAPS = """
def grid(side):
    costs = np.random.default_rng(0).uniform(1, 2, (side, side))
    return mw.Grid(costs, transform=(30, 0, 500_000, 0, -30, 6_000_000), crs=32633)

def town(side):
    ids = np.arange(side * side).reshape(side, side)
    tails, heads = np.append(ids[:, :-1], ids[:-1]), np.append(ids[:, 1:], ids[1:])
    random = np.random.default_rng(0)
    xy = (np.argwhere(ids >= 0) + random.uniform(0, 0.3, (ids.size, 2))) / 1000 + (10, 50)
    names = np.array([f"Street {number}" for number in range(side)], object)[tails % side]
    costs = random.uniform(1, 2, len(tails))
    return mw.Graph(tails, heads, costs, directed=False, coords=xy, geographic=True, attrs={"name": names})
"""
ON_GRID = "mw.sample(grid(128), (0, 0), (127, 127), 100_000, method='logit', seed=1)"
ON_GRAPH = "mw.sample(town(64), 0, 64 * 64 - 1, 100_000, method='logit', seed=1)"
TABLES = ("parquet", "gpkg", "csv", "geojson")
JOBS = {  # the result, whether its heat is saved, and the formats
    "Field of 2,048² cells": ("mw.Field(space := grid(2048), space.costs)", False, (*TABLES, "json", "tif")),
    "Field of 4.2 million edges": ("mw.Field(space := town(1448), space.costs)", False, (*TABLES, "json")),
    "100,000 routes on a grid": (ON_GRID, False, (*TABLES, "json", "gpx", "tif")),
    "100,000 routes on a graph": (ON_GRAPH, False, (*TABLES, "json", "gpx")),
    "Heat of 100,000 routes on a grid": (ON_GRID, True, ("gpkg",)),
    "Heat of 100,000 routes on a graph": (ON_GRAPH, True, ("gpkg",)),
}


def measured(job: str, extension: str) -> Row:
    result, heat, _ = JOBS[job]
    with TemporaryDirectory() as folder:
        path, clock = Path(folder, f"out.{extension}"), Path(folder, "seconds")
        forget_peak = "Path('/proc/self/clear_refs').write_text('5')"
        setup = f"import time\nfrom pathlib import Path\n{MAPS}\nresult = {result}\n{forget_peak}"
        work = f"""began = time.process_time()
result.save({str(path)!r}, heat={heat})
Path({str(clock)!r}).write_text(str(time.process_time() - began))"""
        memory = extra_memory(setup, work)
        beside = f"{duration(float(clock.read_text()))} of CPU, a file of {_megabytes(path.stat().st_size)}"
    return at_most(f"{job}, as .{extension}", memory, LIMIT, _megabytes, beside)


def run() -> Iterator[Row]:
    for job, (_, _, extensions) in JOBS.items():
        for extension in extensions:
            yield measured(job, extension)


def _megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
