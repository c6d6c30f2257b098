"""Parquet; where there are coordinates, GeoParquet 1.1."""

import json
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from manyways.geo.projection import WGS84
from manyways.writers.arrow import batches
from manyways.writers.layer import Layer, layer_of

_LEAST_GROUP = 1 << 20  # bytes: routes from separate queries come in a batch each


def write(result: object, target: BinaryIO) -> None:
    layer = layer_of(result)
    parts = batches(layer, with_lists=True)
    first = next(parts)
    schema = first.schema.with_metadata({"geo": json.dumps(_geo(layer))} if layer.space.is_located else {})
    with pq.ParquetWriter(target, schema) as file:
        waiting, size = [], 0
        for batch in chain([first], parts):
            waiting.append(batch)
            if (size := size + batch.nbytes) >= _LEAST_GROUP:
                file.write_table(pa.Table.from_batches(waiting))
                waiting, size = [], 0
        if waiting:
            file.write_table(pa.Table.from_batches(waiting))


def _geo(layer: Layer) -> dict[str, Any]:
    column: dict[str, Any] = {"encoding": "WKB", "geometry_types": [layer.geometry_type]}
    if layer.space.crs is None:
        column["crs"] = None  # without the key, it would mean WGS 84
    elif layer.space.crs != WGS84:
        import pyproj

        column["crs"] = pyproj.CRS(layer.space.crs).to_json_dict()
    return {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
