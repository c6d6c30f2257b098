"""Select link analysis: the flows of just those routes that use some edges or cells."""

from typing import Any

import numpy as np

from manyways.core.arrays import Flags, Floats
from manyways.core.errors import InputError
from manyways.spaces.graph.graph import check_is_not_node_pair
from manyways.spaces.graph.located import FINDING_EDGE_IDS
from manyways.studies.assignment.kernels import add_routes
from manyways.studies.assignment.sums import PARTS, Grain, flows_of


def selection(chosen: Any, shape: tuple[int, ...]) -> Flags:
    """From an edge id or a cell, a list of them, or a mask."""
    if len(shape) == 1:
        check_is_not_node_pair(chosen)
        wrong = InputError(f"Choose one or more edge ids from 0 to {shape[0] - 1}, not {chosen!r}. {FINDING_EDGE_IDS}")
    else:
        wrong = InputError(f"Choose one or more (row, col) cells of a grid of shape {shape}, not {chosen!r}.")
    try:
        given = np.asarray(list(chosen) if isinstance(chosen, set | frozenset) else chosen)
    except ValueError:
        raise wrong from None
    if given.dtype == np.bool_ and given.shape == shape:
        return given.ravel()
    if given.dtype.kind not in "iu" or given.ndim > len(shape) or (len(shape) == 2 and given.shape[-1:] != (2,)):
        raise wrong
    items, mask = given.reshape(-1, len(shape)), np.zeros(shape, np.bool_)
    if np.any((items < 0) | (items >= shape)):
        raise wrong
    mask[tuple(items.T)] = True
    return mask.ravel()


def flows_using(selected: Flags, routes: Any, demand: Floats, n: int, shape: tuple[int, ...]) -> Floats:
    """`routes` is a PyArrow dataset, which is read a piece at a time."""
    grain, sums = Grain.of(demand, n), np.zeros(len(selected), np.complex128)
    names = routes.schema.names
    columns = ["pair", "share", names[-1], *(name for name in PARTS if name in names)]
    for piece in routes.to_batches(columns=columns, batch_size=1 << 15, batch_readahead=1, fragment_readahead=1):
        pairs, shares, lists, *parts = piece.columns
        offsets, items = lists.offsets.to_numpy().astype(np.int64), lists.flatten()
        offsets -= offsets[0]
        if len(shape) == 2:
            items = np.ravel_multi_index(tuple(items.flatten().to_numpy().reshape(-1, 2).T), shape)
        items = np.asarray(items).astype(np.uint32)
        owners = offsets.searchsorted(np.flatnonzero(selected[items]), side="right") - 1
        loads = np.zeros(len(piece))
        loads[owners] = shares.to_numpy()[owners] * demand[pairs.to_numpy()[owners]]
        add_routes(offsets, items, grain.split(loads), sums)
        if parts:
            np.subtract.at(sums, *grain.untravelled(offsets, items, loads, *map(np.asarray, parts)))
    return flows_of(sums).reshape(shape)
