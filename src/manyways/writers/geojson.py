"""GeoJSON, as RFC 7946 defines it."""

import json
import math
from itertools import pairwise, zip_longest
from typing import Any, BinaryIO

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.lists import Lists
from manyways.results.route import Route
from manyways.writers.blocks import Block, pair_texts, texts
from manyways.writers.json_file import json_value
from manyways.writers.layer import layer_of
from manyways.writers.text import as_text

_as_json = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


def write(result: object, target: BinaryIO) -> None:
    with as_text(target) as file:
        file.write('{"type":"FeatureCollection","features":[')
        comma = ""
        for block in layer_of(result).blocks():
            keys = ",".join(_as_json(name).replace("%", "%%") + ":%s" for name in block.columns)
            feature = '{"type":"Feature","properties":{' + keys + '},"geometry":%s}'
            columns = (texts(column, json_value).tolist() for column in block.columns.values())
            if features := ",".join(map(feature.__mod__, zip(*columns, _geometry_texts(block), strict=True))):
                file.writelines((comma, features))
                comma = ","
        file.write("]}\n")


def geo_interface(result: object) -> dict[str, Any]:
    """A `Route` as a Feature, and `Routes` as a FeatureCollection: in WGS 84 if the map is placed on the Earth."""
    layer, features = layer_of(result), []
    for block in layer.blocks():
        geometries: list[Any]
        if layer.space.crs is not None:
            geometries = list(map(_on_earth, _each(block.shapes_on_earth())))
        else:  # `hasattr` calls this too, so it must not raise
            geometries = list(map(_geometry, _each(block.shapes()))) if layer.space.is_located else []
        for row, geometry in zip_longest(block.rows(), geometries):
            properties = {name: None if value in (math.inf, -math.inf) else value for name, value in row.items()}
            features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return features[0] if isinstance(result, Route) else {"type": "FeatureCollection", "features": features}


def _each(shapes: Lists) -> list[Floats]:
    return np.split(shapes.flat(), shapes.offsets[1:])[:-1]


def _geometry_texts(block: Block) -> list[str]:
    shapes = block.shapes_on_earth()
    if block.are_points:
        return list(pair_texts(shapes.values, '{"type":"Point","coordinates":[{},{}]}'))
    points = shapes.joined(pair_texts(shapes.values, "[{},{}]"), ",")
    lines = [f'{{"type":"LineString","coordinates":[{line}]}}' for line in points]
    jumps = np.flatnonzero(np.abs(np.diff(shapes.values[:, 0][shapes.which])) > 180)
    for row in np.unique(shapes.offsets.searchsorted(jumps, "right") - 1):
        lines[row] = _as_json(_on_earth(shapes.values[shapes.which[shapes.offsets[row] : shapes.offsets[row + 1]]]))
    return lines


def _geometry(xy: Floats) -> dict[str, Any]:
    return {"type": "LineString", "coordinates": xy.tolist()}


def _on_earth(lonlat: Floats) -> dict[str, Any]:
    """A line that crosses the antimeridian is cut there, or maps would draw it around the world."""
    if np.abs(lonlat[1:, 0] - lonlat[:-1, 0]).max() <= 180:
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
