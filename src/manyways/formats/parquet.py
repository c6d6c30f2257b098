"""Parquet; where there are coordinates, GeoParquet 1.1."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from manyways.formats.layer import Layer, layer_of
from manyways.formats.well_known import shapes_as_binary
from manyways.spaces.projection import WGS84


def write(result: object, path: Path) -> None:
    layer = layer_of(result)
    columns = {
        name: pa.array(column, pa.string() if column.dtype == object else None, from_pandas=True)
        for name, column in layer.columns.items()
    } | layer.courses()
    if layer.located:
        columns["geometry"] = pa.array(shapes_as_binary(layer), pa.binary())
    metadata = {"geo": json.dumps(_geo(layer))} if layer.located else None
    pq.write_table(pa.table(columns, metadata=metadata), path)


def _geo(layer: Layer) -> dict[str, Any]:
    column: dict[str, Any] = {"encoding": "WKB", "geometry_types": [layer.geometry_type]}
    if layer.space.crs is None:
        column["crs"] = None  # without the key, it would mean WGS 84
    elif layer.space.crs != WGS84:
        import pyproj

        column["crs"] = pyproj.CRS(layer.space.crs).to_json_dict()
    return {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
