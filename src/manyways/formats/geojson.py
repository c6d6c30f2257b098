"""GeoJSON, as RFC 7946 defines it."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from manyways.arrays import Floats
from manyways.formats.layer import Layer, layer_of
from manyways.results.route import Route


def write(result: object, path: Path) -> None:
    layer = layer_of(result)
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for number, feature in enumerate(_features(layer, map(_on_earth, layer.shapes_on_earth()))):
            file.write("," * (number > 0) + json.dumps(feature, allow_nan=False, separators=(",", ":")))
        file.write("]}\n")


def geo_interface(result: object) -> dict[str, Any]:
    """A `Route` as a Feature, and `Routes` as a FeatureCollection: in WGS 84 if the map is placed on the Earth."""
    layer = layer_of(result)
    geometries: list[Any]
    if layer.space.crs is not None:
        geometries = [_on_earth(xy) for xy in layer.shapes_on_earth()]
    else:  # `hasattr` calls this too, so it must not raise
        geometries = [_geometry(xy) for xy in layer.shapes()] if layer.located else [None] * len(layer.routes)
    features = list(_features(layer, geometries))
    return features[0] if isinstance(result, Route) else {"type": "FeatureCollection", "features": features}


def _features(layer: Layer, geometries: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for row, geometry in zip(layer.rows(), geometries, strict=True):
        properties = {name: None if value in (math.inf, -math.inf) else value for name, value in row.items()}
        yield {"type": "Feature", "properties": properties, "geometry": geometry}


def _geometry(xy: Floats) -> dict[str, Any]:
    if len(xy) == 1:
        return {"type": "Point", "coordinates": xy[0].tolist()}
    return {"type": "LineString", "coordinates": xy.tolist()}


def _on_earth(lonlat: Floats) -> dict[str, Any]:
    """A line that crosses the antimeridian is cut there, or maps would draw it around the world."""
    if len(lonlat) == 1 or np.abs(lonlat[1:, 0] - lonlat[:-1, 0]).max() <= 180:
        return _geometry(lonlat)
    parts = [[lonlat[0].tolist()]]
    for (lon, lat), (next_lon, next_lat) in pairwise(lonlat.tolist()):
        if abs(next_lon - lon) > 180:
            side = math.copysign(180, lon)
            crossing = round(lat + (next_lat - lat) * (side - lon) / (next_lon + 2 * side - lon), 7)
            parts[-1].append([side, crossing])
            parts.append([[-side, crossing]])
        parts[-1].append([next_lon, next_lat])
    return {"type": "MultiLineString", "coordinates": parts}
