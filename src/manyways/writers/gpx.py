"""GPX 1.1: a track for each route, with its heights and turn cues.

GPX has no element for a cue. These are two of BRouter's forms: on the track's own points ("locus"), and as waypoints
("gpsies"). There is no `<rte>`, between whose points a device would find its own way.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, cast
from xml.sax.saxutils import escape

import numpy as np

from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.spaces.space import Space
from manyways.spaces.walk import Cue, Walk
from manyways.writers.blocks import Block, pair_texts, texts
from manyways.writers.columns.measures import MEASURES, SNAPS, measure_text
from manyways.writers.layer import Layer, layer_of
from manyways.writers.text import printable

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="manyways" xmlns="http://www.topografix.com/GPX/1/1">
"""
_MOVES = {  # the words, the symbol of a track's point, and that of a waypoint
    "straight": ("Continue", "straight", "Straight"),
    "u-turn": ("Make a U-turn", "u-turn", "TU"),
    "roundabout": ("At the roundabout, take the {} exit", "roundabout_e{}", "RNDB{}"),
    "keep left": ("Keep left", "stay_left", "TSLL"),
    "keep right": ("Keep right", "stay_right", "TSLR"),
    "slight left": ("Turn slightly left", "left_slight", "TSLL"),
    "slight right": ("Turn slightly right", "right_slight", "TSLR"),
    "turn left": ("Turn left", "left", "Left"),
    "turn right": ("Turn right", "right", "Right"),
    "sharp left": ("Turn sharply left", "left_sharp", "TSHL"),
    "sharp right": ("Turn sharply right", "right_sharp", "TSHR"),
}


def write(result: object, path: Path) -> None:
    if isinstance(result, Layer | Field):
        raise InputError("GPX holds only routes. Save heat and other values as .geojson, .gpkg or .csv.")
    tracks: Iterator[_Track] = chain.from_iterable(map(_tracks, layer_of(result).blocks()))
    tracks = islice(tracks, 1) if isinstance(result, Choice) else tracks  # a device follows one track
    firsts = list(islice(tracks, 2))
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEADER)
        if len(firsts) == 1:  # waypoints belong to no track, so those of several could not be told apart
            file.writelines(firsts[0].waypoints)
        file.writelines(track.text for track in chain(firsts, tracks))
        file.write("</gpx>\n")


class _Track(NamedTuple):
    text: str
    waypoints: Iterable[str]


def _tracks(block: Block) -> Iterator[_Track]:
    lines, walk = block.shapes_on_earth(), cast(Walk, block.items)
    places = pair_texts(lines.values[:, ::-1], 'lat="{}" lon="{}"', "{:.7f}".format)
    if (heights := walk.heights()) is None:
        opened, points = places + ">", "<trkpt " + places + "/>\n"
    else:
        opened = places + texts(heights.values.round(1) + 0.0, lambda z: f"><ele>{z}</ele>" if z == z else ">")
        points = "<trkpt " + opened + "</trkpt>\n"
    cued, cues = walk.cues() or (np.empty(0, int), Lists.of(np.zeros_like(lines.offsets), np.empty(0, int)))
    at, which = lines.which[cued], lines.which.copy()
    # Routes share most of their cues too, so the text of each is made once.
    pairs, pair_of = np.unique(at * len(cues.values) + cues.which, return_inverse=True)
    notes = [f"<name>{_instruction(cue)}</name><sym>{_symbols(cue)[0]}</sym></trkpt>\n" for cue in cues.values]
    marked = "<trkpt " + opened[pairs // max(len(notes), 1)] + np.array(notes, object)[pairs % max(len(notes), 1)]
    which[cued] = len(points) + pair_of
    segments = lines._replace(which=which).joined(np.concatenate([points, marked]), "")
    for row, segment, (begin, end) in zip(block.rows(), segments, pairwise(cues.offsets.tolist()), strict=True):
        name, figures = escape(printable(_name(row))), _figures(row, block.space)
        text = f"<trk>\n<name>{name}</name>\n<desc>{figures}</desc>\n<trkseg>\n{segment}</trkseg>\n</trk>\n"
        yield _Track(text, (_waypoint(opened[at[n]], cues.values[cues.which[n]]) for n in range(begin, end)))


def _waypoint(opened: str, cue: Cue) -> str:
    words, symbol = _instruction(cue), _symbols(cue)[1]
    return (
        f"<wpt {opened}<name>{words}</name><desc>{words}</desc><sym>{symbol.lower()}</sym><type>{symbol}</type></wpt>\n"
    )


def _instruction(cue: Cue) -> str:
    ending = "th" if cue.exit // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(cue.exit % 10, "th")
    words = _MOVES[cue.move][0].format(f"{cue.exit}{ending}")
    return escape(printable(f"{words} {'on' if cue.is_same_street else 'onto'} {cue.street}")) if cue.street else words


def _symbols(cue: Cue) -> list[str]:
    return [symbol.format(cue.exit) for symbol in _MOVES[cue.move][1:]]


def _name(row: dict[str, Any]) -> str:
    name = f"{row['route']} route".capitalize() if isinstance(row["route"], str) else f"Route {row['route']}"
    name += f" of set {row['set']}" if "set" in row else ""
    name += f" for trip {row['trip']:.0f}" if row.get("trip") is not None else ""
    return name + (f" via {row['via']}" if row.get("via") else "")


def _figures(row: dict[str, Any], space: Space) -> str:
    """A device shows them to a person, so measures have their units."""
    return ", ".join(
        f"{name} {measure_text(name, value, space) if name in (*MEASURES, *SNAPS) else format(value, '.7g')}"
        for name, value in row.items()
        if isinstance(value, float)
    )
