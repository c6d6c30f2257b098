"""A contraction hierarchy in a saved map. It is a cache, which only the code that made it may use."""

import warnings
import zlib
from functools import cache
from pathlib import Path

from manyways import __version__
from manyways.search.hierarchy import kernels
from manyways.spaces.graph.graph import Graph
from manyways.storage.common import Entries, Fields
from manyways.storage.container import Reader, Writer


def store_hierarchy(writer: Writer, graph: Graph) -> Entries | None:
    if not graph.is_prepared:
        return None
    arrays = {name: writer.add(f"hierarchy/{name}", array) for name, array in graph._hierarchy._asdict().items()}
    return {"key": cache_key(), "arcs": graph.network.checksum, "arrays": arrays}


def restore_hierarchy(reader: Reader, stored: Entries | None) -> Fields:
    """Its arrays are checked at first use, against the network, which takes longer to make than a map to open."""
    if stored is None:
        return {}
    if stored["key"] != cache_key():
        warnings.warn(
            "The map was prepared by another release of manyways, so it opens without its hierarchy. Save "
            "graph.prepared() again, or run `manyways prepare FILE -o FILE`.",
            stacklevel=6,
        )
        return {}
    arrays = (reader.array(stored["arrays"][name]) for name in kernels.HierarchyArrays._fields)
    return {"_hierarchy": kernels.HierarchyArrays(*arrays), "_hierarchy_arcs": int(stored["arcs"])}


@cache
def cache_key() -> str:
    """The kernels that read the arrays define their layout, so no change to it can be forgotten."""
    return f"{__version__} {zlib.crc32(Path(kernels.__file__).read_text('utf-8').encode()):08x}"
