"""GPX 1.1: a track for each route."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from manyways.core.errors import InputError
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.writers.blocks import Block, pair_texts
from manyways.writers.layer import Layer, layer_of
from manyways.writers.text import printable

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="manyways" xmlns="http://www.topografix.com/GPX/1/1">
"""


def write(result: object, path: Path) -> None:
    if isinstance(result, Layer | Field):
        raise InputError("GPX holds only routes. Save heat and other values as .geojson, .gpkg or .csv.")
    layer = layer_of(result)
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEADER)
        tracks = chain.from_iterable(map(_tracks, layer.blocks()))
        file.writelines(islice(tracks, 1) if isinstance(result, Choice) else tracks)  # a device follows one track
        file.write("</gpx>\n")


def _tracks(block: Block) -> Iterator[str]:
    lines = block.shapes_on_earth()
    points = pair_texts(lines.values[:, ::-1], '<trkpt lat="{}" lon="{}"/>\n', "{:.7f}".format)
    for row, line in zip(block.rows(), lines.joined(points, ""), strict=True):
        name = escape(printable(_name(row)))
        yield f"<trk>\n<name>{name}</name>\n<desc>{_figures(row)}</desc>\n<trkseg>\n{line}</trkseg>\n</trk>\n"


def _name(row: dict[str, Any]) -> str:
    name = f"{row['route']} route".capitalize() if isinstance(row["route"], str) else f"Route {row['route']}"
    name += f" of set {row['set']}" if "set" in row else ""
    name += f" for trip {row['trip']:.0f}" if row.get("trip") is not None else ""
    return name + (f" via {row['via']}" if row.get("via") else "")


def _figures(row: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:.7g}" for name, value in row.items() if isinstance(value, float))
