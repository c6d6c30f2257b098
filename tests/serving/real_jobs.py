"""A program that calls `mw.compile`, then does real work on large maps, and prints the kernels that this still loaded.

A kernel that is loaded from a warm cache is one that a cold cache would have had to compile.
"""

import gc
import importlib
import io
import json
import pickle
import sys
import tempfile
import warnings

import numpy as np
from numba.core.registry import CPUDispatcher

import manyways as mw
from manyways.core import compiler
from manyways.scores import climb, cost, limit, longest_run, total, turns

for path in compiler.SOURCES:
    importlib.import_module(
        ".".join(path.relative_to(compiler._PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    )
KERNELS = [
    one for one in gc.get_objects() if type(one) is CPUDispatcher and compiler._DIGEST in one.py_func.__qualname__
]


def loaded():
    return {f"{one.py_func.__name__}{types}" for one in KERNELS for types in one.signatures}


def grid(side, kind):
    random = np.random.default_rng(1)
    rows, columns = np.mgrid[:side, :side]
    height = 3 * np.sin(rows / 9) + 3 * np.cos(columns / 13)
    costs = (
        np.ones((side, side), np.float32) if kind == "uniform" else random.integers(1, 4, (side, side)).astype(float)
    )
    costs[(rows % 16 == 8) & (columns % 16 > 9)] = np.inf
    if kind == "slopes":
        space = mw.Grid.from_elevation(height, friction=costs, cell_size=(10, 12))
    else:
        space = mw.Grid(costs, moves={"four": 4, "sixteen": 16}.get(kind, 8))
    space = space.with_attrs(up=height + 6, sun=random.random((side, side)) < 0.5)
    return space.with_costs(cost + 2 * turns) if kind == "turning" else space, lambda row, column: (row, column)


def graph(side, kind):
    random, nodes = np.random.default_rng(1), np.arange(side * side).reshape(side, side)
    down = nodes[:-1, ::2].ravel()
    tails, heads = np.r_[nodes[:, :-1].ravel(), down], np.r_[nodes[:, 1:].ravel(), down + side]
    space = mw.Graph(
        tails,
        heads,
        random.integers(100, 140, len(tails)),
        directed=False,
        nodes=nodes.ravel(),
        coords=0.0009 * np.column_stack(np.divmod(nodes.ravel(), side)[::-1]),
        geographic=True,
        attrs={"up": random.random(len(tails)), "sun": random.random(len(tails)) < 0.5},
        streets="streets" in kind,
    )
    space = space.with_costs(cost + 20 * turns) if "turns" in kind else space
    space = space.prepared() if "prepared" in kind else space
    if "streets" in kind:
        return space, lambda row, column: mw.LatLon(0.0009 * row, 0.0009 * (column + 0.4))
    return space, lambda row, column: row * side + column


def jobs(space, at):
    trip, far = (space, at(2, 2), at(13, 19)), (space, at(0, 0), at(66, 66))
    areas = mw.AnyOf([at(0, 0), at(0, 1)]), mw.AnyOf([at(20, 20), at(20, 22)])
    places = [at(row, column) for row in range(1, 37, 3) for column in range(1, 37, 3) if row % 16 != 8]
    labels = np.zeros(space.shape, int)
    labels.flat[:3], labels.flat[-3:] = 1, 2
    is_grid, allows_fields = isinstance(space, mw.Grid), not space.network.repeats_nodes

    def shortest():
        for _ in range(12):  # until there are landmarks
            route = mw.shortest(*far)
        _ = route.nodes, route.line, route.length, route.step_costs, is_grid and route.smoothed(max_offset=3)
        mw.shortest(space, *areas), mw.shortest(*trip, through=[at(3, 20)]), mw.shortest(*trip, trace=True)

    def sample():
        mw.sample(*far, n=2048, seed=1).summary()
        mw.sample(*trip, unique=True, mean_stretch=1.03, n=16, seed=1).diverse(3)
        mw.sample(space, mw.Each(places[:9]), at(66, 66), n=9, seed=1)
        for temperature in (0, 0.3):
            for method in ("logit", "softmax"):
                mw.sample(*trip, n=4, method=method, temperature=temperature, seed=1).heat()
        mw.sample(*trip, n=2, method="softmax", heuristic=np.zeros(space.shape), seed=1, trace=True)

    def optimize():
        for score in (cost + climb("up"), cost + limit(turns, 4), cost + 5 * longest_run("sun"), lambda one: one.cost):
            mw.optimize(*trip, score, budget=48, seed=1, time_limit=0.3)

    def batch():
        pairs = [(start, goal) for start in places[:2] for goal in places[20:25]]
        for options in (
            {},
            {"method": "shortest", "flows_only": True},
            {"method": "alternatives"},
            {"method": "logit"},
        ):
            with tempfile.TemporaryDirectory() as folder:
                mw.batch(space, pairs, folder, seed=1, **options).summary()

    return {
        "shortest": shortest,
        "distances": lambda: (mw.distances(space, at(0, 0)), mw.distances(space, areas[0], reverse=True)),
        "flow_field": lambda: allows_fields and mw.flow_field(space, at(0, 0)).next,
        "corridor": lambda: mw.corridor(*far),
        "matrix": lambda: (mw.matrix(space, places, of="up"), mw.matrix(space, places[:3], areas)),
        "sample": sample,
        "alternatives": lambda: (
            mw.alternatives(*far),
            mw.alternatives(*trip, k=6, min_separation=3 if is_grid else 300),
        ),
        "k_shortest": lambda: mw.k_shortest(*trip, 4),
        "optimize": optimize,
        "pareto": lambda: mw.pareto(*trip, cost, total("up"), time_limit=0.3),
        "loops": lambda: mw.loops(
            space, at(20, 20), 40 * mw.shortest(space, at(2, 2), at(2, 3)).length, 2, tolerance=0.1, seed=1
        ),
        "linkages": lambda: mw.linkages(space, labels, n=16, seed=1),
        "batch": batch,
        "save": lambda: mw.shortest(*far).save(io.BytesIO(), format="csv"),
    }


def everything(kind, only=None):
    space, at = (graph if "graph" in kind or "streets" in kind else grid)(70, kind)
    space = pickle.loads(pickle.dumps(space))  # as a worker gets it: its arrays must keep their types
    mw.compile(space, only=only)
    before = loaded()
    for name, job in jobs(space, at).items():
        if only in (None, name):
            job()
    return sorted(loaded() - before)


def huge():
    """Trees go by strips, and the corridor is thinned."""
    space, _ = grid(1250, "weighted")
    mw.compile(space, only="sample")
    before = loaded()
    mw.sample(space, (0, 0), (1249, 1249), n=2, seed=1)
    return sorted(loaded() - before)


def unused():
    mw.compile()
    return sorted(one.py_func.__name__ for one in KERNELS if not one.signatures) if KERNELS else ["no kernels found"]


if __name__ == "__main__":
    warnings.simplefilter("ignore" if sys.argv[1] != "unused" else "error")
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
