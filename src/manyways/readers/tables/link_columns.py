"""What edge tables and line layers share: a table's columns as `spaces.links` reads them, and its nodes' positions."""

from collections.abc import Collection
from functools import cache, partial

import numpy as np

from manyways.core.arrays import Array, Ints
from manyways.readers.files import blaming
from manyways.readers.tables.columns import Columns
from manyways.readers.tables.table import Table
from manyways.spaces.graph.labels import Labels


def columns_of(table: Table, without: Collection[str] = ()) -> Columns:
    names = [name for name in table.names if name not in without]
    return Columns(
        names,
        len(table),
        cache(table.values),
        cache(table.numbers),
        table.require,
        partial(blaming, table.path),
        table.refuse_failed_formulas,
    )


def first_vertices(tails: Array, heads: Array, first: Ints, last: Ints) -> tuple[Labels, Ints]:
    """The nodes of lines that run from the vertex `first` to the vertex `last`, and the first vertex at each."""
    nodes = Labels.found_in(tails, heads)
    vertices = np.full(len(nodes), last[-1])
    np.minimum.at(vertices, nodes.find_all(tails), first)
    np.minimum.at(vertices, nodes.find_all(heads), last)
    return nodes, vertices
