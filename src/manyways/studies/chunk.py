"""Turn some pairs into rows and flows. A thread and a Dask worker run the same code."""

from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from manyways.core.arrays import Array, Floats, Ints, offsets_of
from manyways.spaces.walk import Walk
from manyways.studies.job import Job
from manyways.studies.kernels import path_sizes
from manyways.studies.pairs import Pairs
from manyways.studies.solving import Solved, solve
from manyways.studies.sums import Loads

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
    paths, owners = solved.paths, solved.owners
    walk, counts = job.space.walk(paths, pairs.goals[owners]), np.bincount(owners, minlength=len(pairs))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        stretch = np.fmax(paths.costs / solved.optima[owners], 1)
    shares = _shares(job, walk, counts[counts > 0], stretch)
    rows = {"pairs": _pair_table(job, pairs, solved)}
    if not job.flows_only:
        figures = {
            "pair": pairs.first + owners,
            "route": np.arange(len(paths)) - offsets_of(counts)[owners],
            "cost": paths.costs,
            "stretch": stretch,
            "share": shares,
        }
        scores = {} if job.score is None else {"score": paths.extras.get("score", np.empty(0))}
        rows["routes"] = pa.table(figures | scores | _items(walk))
    amounts = job.grain.split(shares * pairs.demand[owners])
    loads = Loads.of(job.space.costs.size, walk.item_offsets, walk.items, amounts, solved.sums)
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


def _shares(job: Job, walk: Walk, counts: Ints, stretch: Floats) -> Floats:
    """Path-size logit: within a set, in proportion to size ** beta × exp(−theta × stretch)."""
    if counts.max(initial=1) == 1:
        return np.ones(len(counts))
    costs, sets, sizes = job.space.costs, offsets_of(counts), np.empty(len(stretch))
    weights = walk.shared_among_items(walk.step_costs)
    scratch = np.zeros(costs.size, np.uint32), np.zeros(costs.size)
    path_sizes(sets, walk.item_offsets, walk.items, weights, *scratch, sizes)
    utility = job.beta * np.log(sizes) - job.theta * np.minimum(stretch, 1e100)
    odds = np.exp(utility - np.maximum.reduceat(utility, sets[:-1]).repeat(counts))
    return np.asarray(odds / np.add.reduceat(odds, sets[:-1]).repeat(counts))


def _items(walk: Walk) -> dict[str, Any]:
    items = walk.space.items_at(walk.items).astype(np.int32)
    values = items if items.ndim == 1 else pa.FixedSizeListArray.from_arrays(items.ravel(), items.shape[1])
    return {f"{walk.space.item_kind}s": pa.LargeListArray.from_arrays(walk.item_offsets, values)}


def _pair_table(job: Job, pairs: Pairs, solved: Solved) -> Any:
    def names(ends: Array) -> Any:
        distinct, which = np.unique(ends, return_inverse=True)
        texts = [None if index < 0 else str(job.space.place_at(index)) for index in distinct.tolist()]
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
    }
    if job.score is not None:
        columns["proven"] = sparse(solved.proven, pa.bool_())
    return pa.table(columns)
