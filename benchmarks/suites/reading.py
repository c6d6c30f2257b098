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
from benchmarks.harness import Row, agree, at_most, duration, timed
from manyways.formats.trips import read_trips


def run() -> Iterator[Row]:
    yield new_york()
    with TemporaryDirectory() as folder:
        yield from tables(Path(folder) / "table.csv")


def new_york() -> Row:
    name = "New York by length"
    graph, arcs = maps.load(name), maps.DATA / maps.FILES[name]
    files = arcs, arcs.with_name(arcs.name.replace(".gr", ".co"))
    ours, _ = timed(lambda: mw.read(arcs))
    theirs, (edges, nodes) = timed(
        lambda: [pd.read_csv(file, sep=" ", header=None, comment="c", skiprows=7) for file in files]
    )
    agree(np.array_equal(graph.costs, edges[3]) and np.allclose(graph.coords, nodes[[2, 3]] / 1e6), name)
    return at_most("New York DIMACS, gzipped, with coordinates", ours, 2 * theirs, beside=f"pandas: {duration(theirs)}")


def tables(path: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    tails, heads = random.integers(1_000_000, size=(2, 5_000_000))
    table = pa.table({"source": tails, "target": heads, "cost": random.uniform(1, 1000, len(tails)).round(3)})
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(table, path, plain)
    ours, graph = timed(lambda: mw.read(path))
    arrow, _ = timed(lambda: pyarrow.csv.read_csv(path))
    pandas, frame = timed(lambda: pd.read_csv(path))
    ends = np.take(graph.nodes, graph.edge_ends)
    agree(np.array_equal(ends, [frame.source, frame.target]) and np.allclose(graph.costs, frame.cost), "edges")
    beside = f"PyArrow: {duration(arrow)}; pandas: {duration(pandas)}"
    yield at_most("A CSV of 5 million edges", ours, max(3 * arrow, pandas), beside=beside)

    pyarrow.csv.write_csv(table[:1_000_000].rename_columns(["origin", "destination", "demand"]), path, plain)
    ours, trips = timed(lambda: read_trips(path, graph))
    agree(np.array_equal(trips.goals, heads[:1_000_000]), "trips")
    yield at_most("A CSV of a million trips", ours, 1)
