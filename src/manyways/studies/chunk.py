"""Turn some pairs into rows and flows. A thread and a Dask worker run the same code."""

from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from manyways.core.arrays import Array, Floats, Ids, Ints, offsets_of
from manyways.core.paths import Paths
from manyways.results.routes import Routes
from manyways.spaces.walk import Walk
from manyways.studies.job import Job
from manyways.studies.kernels import path_sizes
from manyways.studies.pairs import Pairs


class Chunk(NamedTuple):
    first: int
    tables: dict[str, Any]  # PyArrow's, by the folder that each goes into
    items: Ids  # of all its routes, end to end: edge ids, or positions in the flattened grid
    item_counts: Ints  # for each route
    loads: Floats  # the demand on each route
    seconds: float

    @property
    def size(self) -> int:
        return len(self.tables["pairs"])

    @property
    def nbytes(self) -> int:
        return int(sum(part.nbytes for part in (*self.tables.values(), self.items, self.item_counts, self.loads)))

    def add_to(self, flows: Floats) -> None:
        """Route by route. A sum for each chunk would round differently wherever timing happened to cut them."""
        np.add.at(flows.ravel(), self.items, self.loads.repeat(self.item_counts))


class Executor(NamedTuple):
    """What runs chunks: threads here, or a Dask cluster's workers."""

    submit: Callable[[Pairs], Future[Chunk]]
    size: Callable[[], int]


def run_chunk(job: Job, pairs: Pairs) -> Chunk:
    began, by_offset = perf_counter(), dict(job.solve_each(pairs))
    outcomes = [by_offset[offset] for offset in range(len(pairs))]
    counts = np.array([len(outcome) if isinstance(outcome, Routes) else 0 for outcome in outcomes])
    optima = np.array([outcome.shortest.cost if isinstance(outcome, Routes) else np.nan for outcome in outcomes])
    paths = Paths.joined([outcome.paths for outcome in outcomes if isinstance(outcome, Routes)] or [Paths.of([], [])])
    walk, owners = job.space.walk(paths, pairs.goals.repeat(counts)), np.arange(len(pairs)).repeat(counts)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        stretch = np.fmax(paths.costs / optima[owners], 1)
    shares = _shares(job, walk, counts[counts > 0], stretch)
    tables = {"pairs": _pair_table(job, pairs, outcomes, counts, optima)}
    if not job.flows_only:
        figures = {
            "pair": pairs.first + owners,
            "route": np.arange(len(paths)) - offsets_of(counts)[owners],
            "cost": paths.costs,
            "stretch": stretch,
            "share": shares,
        }
        scores = {} if job.score is None else {"score": paths.extras.get("score", np.empty(0))}
        tables["routes"] = pa.table(figures | scores | _items(walk))
    loads = shares * pairs.demand[owners]
    return Chunk(pairs.first, tables, walk.items, np.diff(walk.item_offsets), loads, perf_counter() - began)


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


def _pair_table(job: Job, pairs: Pairs, outcomes: list[Routes | str], counts: Ints, optima: Floats) -> Any:
    def names(ends: Array) -> Any:
        places = (None if index < 0 else job.space.place_at(index) for index in ends.tolist())
        return pa.array([None if place is None else str(place) for place in places], pa.string())

    columns = {
        "pair": pairs.first + np.arange(len(pairs)),
        "start": names(pairs.starts),
        "goal": names(pairs.goals),
        "demand": pairs.demand,
        "routes": counts,
        "shortest_cost": pa.array(optima, mask=counts == 0),
        "problem": pa.array([outcome if isinstance(outcome, str) else None for outcome in outcomes], pa.string()),
        "shortfall": pa.array([getattr(outcome, "shortfall", None) for outcome in outcomes], pa.string()),
    }
    if job.score is not None:
        columns["proven"] = pa.array([getattr(outcome, "proven", None) for outcome in outcomes], pa.bool_())
    return pa.table(columns)
