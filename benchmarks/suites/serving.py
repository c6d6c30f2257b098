"""Compiling ahead, from an empty cache, and what is then left for a new process to do."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, agree, duration

_TIMED = "import time, numpy as np, manyways as mw; mw.compile({}); print(time.process_time())"
_FIRST_REQUEST = """
import io, json, time, manyways as mw
from benchmarks import maps
city = mw.read(maps.DATA / "osm/Helsinki.osm.pbf", profile="bike").prepared()
def request():
    mw.shortest(city, mw.LatLon(60.166, 24.937), mw.LatLon(60.176, 24.950)).save(io.BytesIO(), format="geojson")
moments = [time.process_time()]
for work in (lambda: {}, request, request):
    work()
    moments.append(time.process_time())
print(json.dumps([later - earlier for earlier, later in zip(moments, moments[1:])]))
"""
_REAL_WORK = """
import io, sys, tempfile, manyways as mw
from benchmarks import maps
from manyways.core.compiler import on_first_compile
from manyways.scores import cost, limit, turns
on_first_compile(lambda: sys.exit("A kernel had to be compiled."))
city, roads = mw.read(maps.DATA / "osm/Helsinki.osm.pbf", profile="drive"), maps.load("New York by length")
for space in (city, city.prepared(), roads, roads.prepared(), maps.terrain(1500)):
    trips = maps.trips(space, 12)
    if space.crs and getattr(space, "is_streets", False):
        trips = [(mw.LatLon(60.166, 24.937), mw.LatLon(60.176, 24.950))] * 3
    for trip in trips:
        mw.shortest(space, *trip).save(io.BytesIO(), format="csv")
    mw.sample(space, *trips[2], n=32).summary()
    mw.alternatives(space, *trips[0])
    mw.matrix(space, trips[0])
    mw.optimize(space, *trips[0], cost + limit(turns, 1000), time_limit=1)
    with tempfile.TemporaryDirectory() as folder:
        mw.batch(space, trips[:1], folder)
print(0)
"""


def run() -> Iterator[Row]:
    def output(program: str, cache: str) -> object:
        options = {"cwd": Path(__file__).parents[2], "env": os.environ | {"NUMBA_CACHE_DIR": cache}}
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False, **options)
        agree(done.returncode == 0, done.stderr)
        return json.loads(done.stdout)

    for job, arguments in (
        ('`only="shortest"` for a grid', "mw.Grid(np.ones((9, 9))), only='shortest'"),
        ("Everything", ""),
    ):
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (output(_TIMED.format(arguments), cache) for _ in range(2))
            yield Row(f"{job}, from the cache", duration(warm), f"from nothing: {duration(cold)}", "", "", None)
            if not arguments:
                size = sum(path.stat().st_size for path in Path(cache).rglob("*.nb?"))
                yield Row("The whole cache", f"{size / 1e6:.0f} MB", "", "", "", None)
                loading, first, second = output(
                    _FIRST_REQUEST.format("mw.compile(city, only=['shortest', 'save'])"), cache
                )
                unready = output(_FIRST_REQUEST.format(None), cache)[1]
                yield Row(
                    '`only=["shortest", "save"]` for Helsinki, from the cache', duration(loading), "", "", "", None
                )
                yield Row(
                    "Then the first request", duration(first), f"without that call: {duration(unready)}", "", "", None
                )
                yield Row("The second request", duration(second), "", "", "", None)
                yield Row("Kernels that real work then compiles", str(output(_REAL_WORK, cache)), "", "", "0", True)
