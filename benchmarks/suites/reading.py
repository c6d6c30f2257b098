"""Large files to a `Graph`, against libraries that only parse them."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, timed, versus_fastest
from manyways.readers.trips.trips import read_trips

NUMBERS = ["f1", "f2", "f3"]  # PyArrow's names for the columns after a DIMACS line's letter


def run() -> Iterator[Row]:
    yield new_york()
    with TemporaryDirectory() as folder:
        yield from tables(Path(folder) / "table.csv")


def new_york() -> Row:
    name = "New York by length"
    graph, arcs = maps.load(name), maps.DATA / maps.FILES[name]
    files = arcs, arcs.with_name(arcs.name.replace(".gr", ".co"))
    ours, _ = timed(lambda: mw.read(arcs))
    pandas, (edges, nodes) = timed(
        lambda: [pd.read_csv(file, sep=" ", header=None, skiprows=7, usecols=[1, 2, 3]) for file in files]
    )
    options = (
        pyarrow.csv.ReadOptions(skip_rows=7, autogenerate_column_names=True),
        pyarrow.csv.ParseOptions(delimiter=" "),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(NUMBERS, pa.int32()), include_columns=NUMBERS),
    )
    arrow, (table, _) = timed(lambda: [pyarrow.csv.read_csv(file, *options) for file in files])
    agree(np.array_equal(graph.costs, edges[3]) and np.allclose(graph.coords, nodes[[2, 3]] / 1e6), name)
    agree(np.array_equal(graph.costs, table["f3"]), name)
    times = {"pandas": pandas, "PyArrow": arrow}
    return versus_fastest("New York DIMACS, gzipped, with coordinates", ours, times, min(times.values()) / pandas / 2)


def tables(path: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    tails, heads = random.integers(1_000_000, size=(2, 5_000_000))
    table = pa.table({"source": tails, "target": heads, "cost": random.uniform(1, 1000, len(tails)).round(3)})
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(table, path, plain)
    ours, graph = timed(lambda: mw.read(path))
    types = pyarrow.csv.ConvertOptions(column_types=table.schema)
    arrow, _ = timed(lambda: pyarrow.csv.read_csv(path, convert_options=types))
    pandas, frame = timed(lambda: pd.read_csv(path))
    ends = np.take(graph.nodes, graph.edge_ends)
    agree(np.array_equal(ends, [frame.source, frame.target]) and np.allclose(graph.costs, frame.cost), "edges")
    target = min(arrow, pandas) / max(3 * arrow, pandas)
    yield versus_fastest("A CSV of 5 million edges", ours, {"pandas": pandas, "PyArrow": arrow}, target)

    pyarrow.csv.write_csv(table[:1_000_000].rename_columns(["origin", "destination", "demand"]), path, plain)
    ours, trips = timed(lambda: read_trips(path, graph))
    agree(np.array_equal(trips.goals, heads[:1_000_000]), "trips")
    yield at_most("A CSV of a million trips", ours, 1)
