"""GPX 1.1: a track for each route."""

import re
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from manyways.errors import InputError
from manyways.formats.layer import Heat, layer_of
from manyways.results.choice import Choice
from manyways.results.field import Field

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="manyways" xmlns="http://www.topografix.com/GPX/1/1">
"""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # illegal even when escaped


def write(result: object, path: Path) -> None:
    if isinstance(result, Heat | Field):
        raise InputError("GPX holds only routes. Save heat and other values as .geojson, .gpkg or .csv.")
    layer = layer_of(result)
    tracks = list(zip(layer.rows(), layer.shapes_on_earth(), strict=True))
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEADER)
        for row, lonlat in tracks[:1] if isinstance(result, Choice) else tracks:  # a device follows one track
            file.write(f"<trk>\n<name>{_text(_name(row))}</name>\n<desc>{_text(_figures(row))}</desc>\n<trkseg>\n")
            file.writelines(f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"/>\n' for lon, lat in lonlat.tolist())
            file.write("</trkseg>\n</trk>\n")
        file.write("</gpx>\n")


def _name(row: dict[str, Any]) -> str:
    name = f"{row['route']} route".capitalize() if isinstance(row["route"], str) else f"Route {row['route']}"
    return name + (f" of set {row['set']}" if "set" in row else "") + (f" via {row['via']}" if row.get("via") else "")


def _figures(row: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:.7g}" for name, value in row.items() if isinstance(value, float))


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))
