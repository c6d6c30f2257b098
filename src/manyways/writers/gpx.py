"""GPX 1.1: a track for each route, with its heights and turn cues.

GPX has no element for a cue. These are two of BRouter's forms: on the track's own points ("locus"), and as waypoints
("gpsies"). There is no `<rte>`, between whose points a device would find its own way.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise, repeat
from typing import Any, BinaryIO, NamedTuple, cast
from xml.sax.saxutils import escape

import numpy as np

from manyways.core.arrays import Floats, Ints
from manyways.core.errors import InputError
from manyways.core.lists import Lists
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.route import Route
from manyways.results.smoothed import SmoothedRoute, SmoothedRoutes
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.walk import LegProfiles
from manyways.spaces.space import Space
from manyways.spaces.walk import Cue, Walk
from manyways.writers.blocks import Block, pair_texts, texts
from manyways.writers.columns.measures import MEASURES, SNAPS, measure_text
from manyways.writers.layer import Layer, layer_of, sets_in
from manyways.writers.text import as_text, printable

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="manyways" xmlns="http://www.topografix.com/GPX/1/1">
"""
_MOVES = {  # the words, the symbol of a track's point, and that of a waypoint
    "": ("", "pass_place", "Generic"),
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
_MOUNTS = {"": "", "dismount": "Dismount", "remount": "Ride on"}
_WAYS = {  # any other `highway` is a road
    **{kind: f"a {kind}" for kind in ("path", "cycleway", "bridleway", "track", "corridor", "platform", "pier")},
    "footway": "a footpath",
    "steps": "the steps",
    "elevator": "the lift",
    "ferry": "the ferry",
    "pedestrian": "a pedestrian street",
    "service": "a service road",
}
_NO_CUE = Cue("", 0, "", False, "", "")
_SAME_POINT = 1e-9  # in the map's coordinates


def write(result: object, target: BinaryIO) -> None:
    if isinstance(result, Layer | Field):
        raise InputError("GPX holds only routes. Save heat and other values as .geojson, .gpkg or .csv.")
    blocks, waypoints = layer_of(result).blocks(), _waypoints_of(result)
    if isinstance(result, SmoothedRoute | SmoothedRoutes) and cast(Grid, result.space).heights is not None:
        blocks = (replace(block, items=LegProfiles.like(cast(Walk, block.items))) for block in blocks)
    tracks: Iterator[_Track] = chain.from_iterable(_tracks(block, waypoints) for block in blocks)
    tracks = islice(tracks, 1) if isinstance(result, Choice) else tracks  # a device follows one track
    firsts = list(islice(tracks, 2))
    with as_text(target) as file:
        file.write(_HEADER)
        if len(firsts) == 1:  # waypoints belong to no track, so those of several could not be told apart
            file.writelines(firsts[0].waypoints)
        file.writelines(track.text for track in chain(firsts, tracks))
        file.write("</gpx>\n")


class _Track(NamedTuple):
    text: str
    waypoints: Iterable[str]


class _Note(NamedTuple):
    words: str
    on_track: str  # the symbols
    on_waypoint: str


def _waypoints_of(result: object) -> Iterator[Floats | None]:
    """For each route in turn, where they lie."""

    def of(route: Route) -> Floats | None:
        space = route.space
        if not (route.waypoints and space.is_streets):
            return None
        return space.xy_at(space.index_each(route.waypoints, "waypoint"))

    if isinstance(result, Route):
        yield of(result)
    elif isinstance(result, Choice):
        yield from map(of, result.best_and_shortest().values())
    elif isinstance(result, list | tuple) and isinstance(result[0], Route):
        yield from map(of, result)
    else:
        for routes in sets_in(result):
            yield from map(of, routes) if routes.given else repeat(of(routes.shortest), len(routes))


def _stops(walk: Walk, offsets: Ints, waypoints: Iterator[Floats | None]) -> dict[int, str]:
    """What to say at each waypoint and goal, by its position among all points. A waypoint is reached at first pass."""
    stops: dict[int, str] = {}
    lines = None
    for (at, end), own in zip(pairwise(offsets.tolist()), waypoints, strict=False):
        for number, xy in enumerate(() if own is None else own, 1):
            lines = walk.lines() if lines is None else lines
            gaps = np.abs(lines.values[lines.which[at:end]] - xy).sum(axis=1)
            at += int(np.argmax(gaps <= gaps.min() + _SAME_POINT))
            stops[at] = _sentences(stops.get(at), f"Waypoint {number}")
        stops[end - 1] = _sentences(stops.get(end - 1), "Arrive at your destination")
    return stops


def _notes(walk: Walk, offsets: Ints, waypoints: Iterator[Floats | None]) -> tuple[Ints, Ints, list[_Note]]:
    """The points that have a note, in order; which note each has; and the distinct notes."""
    cued, cues = walk.cues() or (np.empty(0, int), Lists.of(np.zeros_like(offsets), np.empty(0, int)))
    stops = _stops(walk, offsets, waypoints) if walk.space.is_streets else {}
    stopped, (names, name_of) = np.array(list(stops), int), np.unique(["", *stops.values()], return_inverse=True)
    noted = np.union1d(cued, stopped)
    keys = np.zeros(len(noted), np.int64)
    keys[noted.searchsorted(cued)] = (cues.which.astype(np.int64) + 1) * len(names)
    keys[noted.searchsorted(stopped)] += name_of[1:]
    distinct, which = np.unique(keys, return_inverse=True)
    all_cues = [_NO_CUE, *cues.values]
    return noted, which, [_note(names[key % len(names)], all_cues[key // len(names)]) for key in distinct.tolist()]


def _tracks(block: Block, waypoints: Iterator[Floats | None]) -> Iterator[_Track]:
    lines, walk = block.shapes_on_earth(), cast(Walk, block.items)
    places = pair_texts(lines.values[:, ::-1], 'lat="{}" lon="{}"', "{:.7f}".format)
    if (heights := walk.heights()) is None:
        opened, points = places + ">", "<trkpt " + places + "/>\n"
    else:
        opened = places + texts(heights.values.round(1) + 0.0, lambda z: f"><ele>{z}</ele>" if z == z else ">")
        points = "<trkpt " + opened + "</trkpt>\n"
    noted, note_of, notes = _notes(walk, lines.offsets, waypoints)
    at, which, count = lines.which[noted].astype(np.int64), lines.which.copy(), max(len(notes), 1)
    # Routes share most of their cues too, so the text of each is made once.
    pairs, pair_of = np.unique(at * count + note_of, return_inverse=True)
    endings = [f"<name>{note.words}</name><sym>{note.on_track}</sym></trkpt>\n" for note in notes]
    marked = "<trkpt " + opened[pairs // count] + np.array(endings, object)[pairs % count]
    which[noted] = len(points) + pair_of
    spans = pairwise(noted.searchsorted(lines.offsets).tolist())
    segments = lines._replace(which=which).joined(np.concatenate([points, marked]), "")
    for row, segment, (begin, end) in zip(block.rows(), segments, spans, strict=True):
        name, figures = escape(printable(_name(row))), _figures(row, block.space)
        text = f"<trk>\n<name>{name}</name>\n<desc>{figures}</desc>\n<trkseg>\n{segment}</trkseg>\n</trk>\n"
        yield _Track(text, (_waypoint(opened[at[n]], notes[note_of[n]]) for n in range(begin, end)))


def _waypoint(opened: str, note: _Note) -> str:
    words, _, symbol = note
    return (
        f"<wpt {opened}<name>{words}</name><desc>{words}</desc><sym>{symbol.lower()}</sym><type>{symbol}</type></wpt>\n"
    )


def _note(stop: str, cue: Cue) -> _Note:
    words = escape(printable(_sentences(stop, _MOUNTS[cue.mount], _instruction(cue))))
    return _Note(words, *(symbol.format(cue.exit) for symbol in _MOVES[cue.move][1:]))


def _sentences(*parts: str | None) -> str:
    return ". ".join(filter(None, parts))


def _instruction(cue: Cue) -> str:
    ending = "th" if cue.exit // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(cue.exit % 10, "th")
    words, way = _MOVES[cue.move][0].format(f"{cue.exit}{ending}"), cue.street
    if cue.highway and cue.move != "u-turn":
        way = _WAYS.get(cue.highway, "a slip road" if cue.highway.endswith("_link") else "an unnamed road")
    return f"{words} {'on' if cue.is_same_street else 'onto'} {way}" if words and way else words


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
