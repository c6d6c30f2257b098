"""A program that forks while other threads are at work. It fails if a child hangs or answers wrongly."""

import faulthandler
import io
import os
import sys
import threading
import time
import traceback
from pathlib import Path

import manyways as mw

PATIENCE = 120  # seconds, in which a child may have to compile


def fork(job, expected):
    if not (child := os.fork()):
        faulthandler.dump_traceback_later(int(os.environ.get("PATIENCE", PATIENCE)), exit=True)
        is_right = False
        try:
            is_right = job() == expected
        except BaseException:
            traceback.print_exc()
        os._exit(0 if is_right else 2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def in_thread(job):
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread


def cost_on_a_grid():
    return mw.shortest(mw.Grid([[1.0, 2, 3]]), (0, 0), (0, 2)).cost


def importing():
    other = in_thread(cost_on_a_grid)
    while "numba.core" not in sys.modules:
        time.sleep(0.001)
    fork(cost_on_a_grid, 4.0)
    other.join()


def compiling():
    """The other thread is held up inside the compiler, and the child has a kernel to load."""
    import numba

    from manyways.core.compiler import on_first_compile

    _, inside = (mw.Grid, mw.shortest), threading.Event()
    on_first_compile(lambda: (inside.set(), time.sleep(0.5)))
    other = in_thread(lambda: numba.njit(lambda: 1)())
    inside.wait()
    fork(cost_on_a_grid, 4.0)
    other.join()


def querying():
    import numpy as np

    side, random = 70, np.random.default_rng(0)
    nodes = np.arange(side * side).reshape(side, side)
    ends = np.r_[nodes[:, :-1].ravel(), nodes[:-1].ravel()], np.r_[nodes[:, 1:].ravel(), nodes[1:].ravel()]
    coords = 0.001 * np.column_stack(np.divmod(nodes.ravel(), side))
    options = {"directed": False, "nodes": nodes.ravel(), "coords": coords, "geographic": True, "streets": True}
    town = mw.Graph(*ends, 100 + 50 * random.random(len(ends[0])), **options)
    trip = mw.LatLon(0.001, 0.0013), mw.LatLon(0.03, 0.0404)
    shared = mw.shortest(town, *trip)

    def routes():
        route = mw.shortest(town.without(edges=[0]), *trip)  # a copy has all to work out anew
        return route.cost, route.edges.tolist(), route.length, mw.shortest(town, *trip).cost

    def samples():
        return mw.sample(town, *trip, n=64, seed=1, threads=2).costs.tolist()

    def saved(format):
        shared.save(buffer := io.BytesIO(), format=format)
        return buffer.getvalue()

    jobs = [routes, samples, lambda: saved("geojson"), lambda: saved("png"), lambda: len(saved("gpkg"))]
    expected, stop, wrong = [job() for job in jobs], threading.Event(), []

    def repeat(job, answer):
        try:
            while not stop.is_set():
                assert job() == answer
        except BaseException:
            wrong.append(traceback.format_exc())

    others = [in_thread(lambda pair=pair: repeat(*pair)) for pair in zip(jobs, expected, strict=True)]
    for _ in range(8):
        time.sleep(0.02)
        fork(lambda: [job() for job in jobs], expected)
    stop.set()
    for other in others:
        other.join()
    assert not wrong, wrong


def holding_locks():
    """What load only makes likely is certain here: a thread is inside a lazy property and a lock of a map's."""
    from manyways.search.landmarks import Landmarks
    from manyways.spaces.graph.topology import cached_property

    inside, done, landmarks = threading.Event(), threading.Event(), Landmarks()

    class Lazy:
        @cached_property
        def value(self):
            if threading.current_thread() is not threading.main_thread():
                with landmarks._lock:
                    inside.set()
                    done.wait()
            return 1

    other = in_thread(lambda: Lazy().value)
    inside.wait()
    fork(lambda: (Lazy().value, landmarks._lock.locked()), (1, False))
    done.set()
    other.join()


def beside_an_endless_import():
    """As when a module starts a server. The fork must not wait for it."""
    sys.path.insert(0, str(Path.cwd()))
    sys.inside = threading.Event()
    Path("endless.py").write_text("import sys, threading\nsys.inside.set()\nthreading.Event().wait()\n")
    in_thread(lambda: __import__("endless"))
    sys.inside.wait()
    fork(lambda: 1, 1)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
