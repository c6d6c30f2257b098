"""Walking times over an elevation model, and single routes across smooth and very large rasters."""

import math
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dijkstra3d
import itinera
import numpy as np
from scipy.ndimage import distance_transform_edt, zoom

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, duration, extra_memory, figure, timed, versus

SIDE, CELL, START = 1000, 80, (500, 500)

# Run inside a GRASS session, so that neither its start nor the import of the raster is timed.
_R_WALK = """
import subprocess, sys, time
def run(line): subprocess.run(line.split(), check=True, capture_output=True)
side, cell, flags = int(sys.argv[2]), int(sys.argv[3]), " ".join(sys.argv[4:])
edges = f"north={side * cell} south=0 east={side * cell} west=0 rows={side} cols={side}"
run(f"r.in.bin -d input={sys.argv[1]} output=heights {edges}")
run("g.region raster=heights")
run("r.mapcalc expression=friction=0")
times, middle = [], (side + 1) * cell / 2
for _ in range(3):
    began = time.perf_counter()
    run(f"r.walk --overwrite {flags} elevation=heights friction=friction output=time memory=2000 "
        f"start_coordinates={middle},{middle}")
    times.append(time.perf_counter() - began)
print(min(times))
"""


def pyrenees() -> np.ndarray:
    """Voids are filled, since the peers treat them differently."""
    heights = mw.read(maps.DATA / "raster" / "N42E001.hgt.zip").heights[:SIDE, :SIDE]
    return heights[*distance_transform_edt(np.isnan(heights), return_distances=False, return_indices=True)]


def r_walk(heights: np.ndarray, moves: int) -> float:
    with TemporaryDirectory() as folder:
        heights.tofile(file := Path(folder) / "heights.bin")
        script = [sys.executable, "-c", _R_WALK, str(file), str(SIDE), str(CELL), *["-k"] * (moves == 16)]
        command = ["grass", "--tmp-location", "EPSG:32631", "--exec", *script]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)


def surfaces(moves: int) -> Iterator[Row]:
    heights, job = pyrenees(), f"`from_elevation` and `distances`, 1,000², {moves} moves"
    ours, found = timed(lambda: mw.distances(mw.Grid.from_elevation(heights, cell_size=CELL, moves=moves), START), 5)
    matrix = partial(itinera.build_conductance, heights, CELL, itinera.tobler, moves)
    theirs, expected = timed(lambda: itinera.accumulated_cost(matrix()[0], START[0] * SIDE + START[1]))
    agree(np.allclose(found.ravel(), np.ravel(expected), 1e-6), "itinera")
    yield versus(job, ours, "itinera", theirs, 6)
    if shutil.which("grass"):
        yield versus(job, ours, "GRASS r.walk", r_walk(heights, moves), 3)
    else:
        yield Row(job, duration(ours), "GRASS is not installed", "", "3×", False)


def smooth_costs(side: int, seed: int = 0) -> np.ndarray:
    """From 1 to 30, with a hill or a hollow about every 64 cells."""
    costs = zoom(np.random.default_rng(seed).random((side // 64, side // 64)), side / (side // 64), order=3)
    return 1 + 29 * (costs - costs.min()) / np.ptp(costs)


def across(costs: np.ndarray) -> mw.Route:
    return mw.shortest(mw.Grid(costs), (0, 0), (len(costs) - 1,) * 2)


def single_routes() -> Iterator[Row]:
    costs = smooth_costs(2048)
    field = np.asfortranarray(costs, np.float32)
    ours, route = timed(partial(across, costs), 5)
    theirs, cells = timed(
        lambda: dijkstra3d.dijkstra(field, (0, 0), (2047, 2047), connectivity=8, anisotropy=(1, 1, 1))
    )
    agree(math.isclose(route.space.route(cells.astype(int)).cost, route.cost, rel_tol=0.02), "dijkstra3d")
    yield versus("`Grid` and a route across a smooth 2,048²", ours, "dijkstra3d", theirs, 2)
    for kind, make in (
        ("smooth", smooth_costs),
        ("rough", lambda side: np.random.default_rng(0).uniform(1, 10, (side,) * 2)),
    ):
        small, large = (timed(partial(across, make(side)))[0] for side in (2048, 6500))
        job, result = f"`Grid` and a route across a {kind} 6,500²", f"{figure(large / small)} times as long"
        yield Row(job, duration(large), f"across 2,048², {duration(small)}", result, "≤ 13", large <= 13 * small)


def run() -> Iterator[Row]:
    yield from surfaces(8)
    yield from surfaces(16)
    setup = """
mw.shortest(mw.Grid.from_elevation(np.eye(40)), (0, 0), (9, 9)); mw.distances(mw.Grid.from_elevation([[1]]), (0, 0))
heights = np.random.default_rng(0).random((4096, 4096)); heights *= 5"""
    for call, places in (("distances", "(0, 0)"), ("shortest", "(0, 0), (4095, 4095)")):
        memory = extra_memory(setup, f"mw.{call}(mw.Grid.from_elevation(heights, cell_size=30), {places})") / 4096**2
        yield at_most(
            f"Memory of `from_elevation` and `{call}`, 4,096², 16 moves", memory, 40, "{:.1f} bytes a cell".format
        )
    yield from single_routes()
