"""Turn some pairs into rows and flows. A thread and a Dask worker run the same code."""

from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from manyways.core.arrays import Array, Floats, Ints, offsets_of
from manyways.core.paths import Paths
from manyways.spaces.space import Space
from manyways.studies.assignment.sums import PARTS, Loads
from manyways.studies.job import Job
from manyways.studies.pairs import Pairs
from manyways.studies.solving import Solved, solve
from manyways.writers.columns.measures import MEASURES, place_name

_OWN_PART_BYTES = 1 << 20  # rows that are worth a file are encoded where they are made, and so in parallel
_REPETITIVE = ["start", "goal", "problem", "shortfall"]


class Chunk(NamedTuple):
    first: int
    size: int
    rows: dict[str, Any]  # by the folder that they go into: PyArrow's tables, or if `is_encoded` whole files
    is_encoded: bool
    row_bytes: int  # as tables
    loads: Loads
    seconds: float

    def table(self, kind: str) -> Any:
        return pq.read_table(pa.BufferReader(self.rows[kind])) if self.is_encoded else self.rows[kind]

    @property
    def nbytes(self) -> int:
        return self.row_bytes + self.loads.amounts.nbytes


class Executor(NamedTuple):
    """What runs chunks: threads here, or a Dask cluster's workers."""

    submit: Callable[[Pairs], Future[Chunk]]
    size: Callable[[], int]


def run_chunk(job: Job, pairs: Pairs) -> Chunk:
    began, solved = perf_counter(), solve(job, pairs)
    routes, owners = solved.routes, solved.routes.extras["pair"]
    counts = np.bincount(owners, minlength=len(pairs))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        stretch = np.fmax(routes.costs / solved.optima[owners], 1)
    shares = _shares(job, routes.extras["size"], counts[counts > 0], stretch)
    parts = {name: routes.extras[name] for name in PARTS if job.space.is_streets}
    rows = {"pairs": _pair_table(job, pairs, solved)}
    if not job.flows_only:
        figures = {
            "pair": pairs.first + owners,
            "route": np.arange(len(routes)) - offsets_of(counts)[owners],
            "cost": routes.costs,
            "stretch": stretch,
            "share": shares,
        }
        scores = {} if job.score is None else {"score": routes.extras.get("score", np.empty(0))}
        measures = {name: routes.extras[name] for name in MEASURES if name in routes.extras}
        rows["routes"] = pa.table(figures | scores | measures | parts | _items(job.space, routes))
    amounts = shares * pairs.demand[owners]
    loads = Loads.of(job.space.costs.size, routes.offsets, routes.steps, job.grain.split(amounts), solved.sums)
    if parts:
        loads = loads.less(job.grain.untravelled(routes.offsets, routes.steps, amounts, *parts.values()))
    row_bytes = sum(table.nbytes for table in rows.values())
    if is_encoded := row_bytes >= _OWN_PART_BYTES:
        rows = {kind: encoded([table]) for kind, table in rows.items()}
    return Chunk(pairs.first, len(pairs), rows, is_encoded, row_bytes, loads, perf_counter() - began)


def encoded(tables: list[Any]) -> Any:
    """A Parquet file's bytes. Dictionaries and statistics of every column would take longer than finding the routes."""
    file = pa.BufferOutputStream()
    options = {"use_dictionary": _REPETITIVE, "write_statistics": ["pair"], "write_batch_size": 1 << 14}
    pq.write_table(pa.concat_tables(tables, promote_options="permissive"), file, **options)
    return file.getvalue()


def _shares(job: Job, sizes: Floats, counts: Ints, stretch: Floats) -> Floats:
    """Path-size logit: within a set, in proportion to size ** beta × exp(−theta × stretch)."""
    if counts.max(initial=1) == 1:
        return np.ones(len(counts))
    sets = offsets_of(counts)
    utility = job.beta * np.log(sizes) - job.theta * np.minimum(stretch, 1e100)
    odds = np.exp(utility - np.maximum.reduceat(utility, sets[:-1]).repeat(counts))
    return np.asarray(odds / np.add.reduceat(odds, sets[:-1]).repeat(counts))


def _items(space: Space, routes: Paths) -> dict[str, Any]:
    items = space.items_at(routes.steps).astype(np.int32)
    values = items if items.ndim == 1 else pa.FixedSizeListArray.from_arrays(items.ravel(), items.shape[1])
    return {f"{space.item_kind}s": pa.LargeListArray.from_arrays(routes.offsets, values)}


def _pair_table(job: Job, pairs: Pairs, solved: Solved) -> Any:
    def names(ends: Array) -> Any:
        distinct, which = np.unique(ends, return_inverse=True)
        areas = {-number: area.name for number, area in pairs.areas.items()}
        texts = [
            areas.get(index) if index < 0 else place_name(pairs.place(job.space, index), job.space)
            for index in distinct.tolist()
        ]
        return pa.array(texts, pa.string()).take(which)

    def sparse(values: dict[int, Any], kind: Any) -> Any:
        which = np.zeros(len(pairs), np.int64)
        which[list(values)] = np.arange(1, len(values) + 1)
        return pa.array([None, *values.values()], kind).take(which)

    columns = {
        "pair": pairs.first + np.arange(len(pairs)),
        "start": names(pairs.starts),
        "goal": names(pairs.goals),
        "demand": pairs.demand,
        "routes": solved.counts,
        "shortest_cost": pa.array(solved.optima, mask=solved.counts == 0),
        "problem": sparse(solved.problems, pa.string()),
        "shortfall": sparse(solved.shortfalls, pa.string()),
        "start_snap_distance": pa.array(pairs.snap_distances[0], mask=pairs.starts < 0),
        "goal_snap_distance": pa.array(pairs.snap_distances[1], mask=pairs.goals < 0),
    }
    if job.score is not None:
        columns["proven"] = sparse(solved.proven, pa.bool_())
    return pa.table(columns)
