"""Options that commands share. Each group reaches a command as one ready value."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import click

import manyways as mw
from manyways.cli import terminal
from manyways.cli.output import Output
from manyways.cli.places import AREAS, FORMS, note_snaps, parse_end, parse_place
from manyways.spaces.grid.moves import MOVE_COUNTS

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_SCORE_FILES = "manyways.score_files"


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _converting(convert: Callable[[dict[str, Any]], None]) -> Decorator:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def converted(**values: Any) -> Any:
            convert(values)
            return command(**values)

        return converted

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out, so that the library's defaults hold."""
    return {name: value for name, value in values.items() if value is not None}


def choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


_READING: dict[str, tuple[str, dict[str, Any]]] = {
    "--cost": (
        'The column that holds each edge\'s cost, or a formula such as "cost + 30*turns + 2*toll". There, cost is the '
        "map's own, or that of an earlier --cost NAME.",
        {"metavar": "NAME|FORMULA", "multiple": True},
    ),
    "--profile": ("Who travels, on OpenStreetMap.  [default: drive]", {"type": choice("drive", "bike", "walk", "run")}),
    "--tags": (
        "More OpenStreetMap tags to keep as attributes, such as lit,surface.",
        {"metavar": "NAMES", "multiple": True},
    ),
    "--elevation": ("A raster of heights. Repeat it for several tiles.", {"metavar": "FILE", "multiple": True}),
    "--coords": ("Node coordinates, if they do not lie beside the map.", {"metavar": "FILE"}),
    "--geographic/--planar": ("Whether the coordinates are degrees.", {}),
    "--crs": ("The reference system, if the file names none.", {"metavar": "EPSG:N"}),
    "--tail": ("The column of the node that each edge leaves.", {"metavar": "NAME"}),
    "--head": ("The column of the node that each edge enters.", {"metavar": "NAME"}),
    "--directed/--undirected": ("Whether a table's or a layer's edges are one-way.", {}),
    "--oneway": ("The column that says which edges are one-way.", {"metavar": "NAME"}),
    "--layer": ("The layer of a GeoPackage.", {"metavar": "NAME"}),
    "--tolerance": ("Join lines whose vertices are this near.", {"type": float}),
    "--moves": ("Moves on a grid.  [default: 8; text mazes 4; heights 16]", {"type": click.Choice(MOVE_COUNTS)}),
    "--slope-cost": (
        "Read a raster as heights, and price each step by its slope: tobler, naismith, herzog, llobera-sluckin or "
        "length.  [default for heights: tobler]",
        {"metavar": "NAME"},
    ),
    "--max-slope": ("Read a raster as heights, and close steeper steps: 25%, 0.25 or 14deg.", {"metavar": "SLOPE"}),
    "--friction": ("Read a raster as heights, and multiply costs by this raster.", {"metavar": "FILE"}),
    "--keep-sea": ("Leave an SRTM tile's sea open, as level ground.", {"is_flag": True}),
    "--cut-corners": ("Allow diagonal steps past blocked cells.", {"is_flag": True}),
    "--nodata": ("The value that marks a blocked cell.", {"type": float}),
    "--cell-size": ("The side of a cell.", {"type": float}),
    "--band": ("The band of a raster, from 1.", {"type": int}),
}


_CHANGING = _together(
    click.option(
        "--avoid",
        metavar="FILE",
        multiple=True,
        help="Close all that the polygons of a .geojson, .gpkg or .shp file touch. May be repeated.",
    ),
    click.option(
        "--close",
        metavar="EDGE",
        multiple=True,
        help="Close this edge id or row,col. May be repeated, as for the two directions of a street.",
    ),
    click.option(
        "--radius",
        "clearance",
        type=float,
        metavar="DISTANCE",
        help="On a grid, keep this far from every obstacle and the map's edge, as for a robot of this radius.",
    ),
    click.option(
        "--max-snap",
        type=float,
        metavar="DISTANCE",
        help="The farthest that a point may be from its street or cell.  [default: 500 m; on a grid 5 cells]",
    ),
)


def _reading_options(values: dict[str, Any]) -> dict[str, Any]:
    names = (flag.split("/")[0].removeprefix("--").replace("-", "_") for flag in _READING)
    reading = {name: value for name in names if (value := values.pop(name)) not in (None, ())}
    if "oneway" in reading:
        if "directed" in reading:
            raise mw.InputError("Give --oneway, or --directed or --undirected, not both.")
        reading["directed"] = reading.pop("oneway")
    if "tags" in reading:
        reading["tags"] = [name.strip() for names in reading["tags"] for name in names.split(",")]
    if "elevation" in reading:
        reading["elevation"] = list(reading["elevation"])
    return reading


def _read_map(values: dict[str, Any]) -> None:
    from manyways.cli.closures import with_closures
    from manyways.cli.costs import read_with_costs

    reading = _reading_options(values)
    path, avoid, close, max_snap = map(values.pop, ("path", "avoid", "close", "max_snap"))
    clearance = values.pop("clearance")
    costs, notes = reading.pop("cost", ()), list[str]()
    if path is None:
        if reading or costs or avoid or close or (max_snap, clearance) != (None, None):
            raise mw.InputError("Options for reading or changing a map need a MAP.")
        values["space"] = None
        return

    def read(**cost: Any) -> Any:
        """Closures come before a formula, which reads attributes only where the map is open."""
        space, notes[:] = with_closures(mw.read(path, **reading, **cost), avoid, close)
        return space if clearance is None else space.without(radius=clearance)

    space = read_with_costs(read, costs)
    values["space"] = space = space if max_snap is None else space.with_max_snap(max_snap)
    values["output"].spare([*space.sources, *click.get_current_context().meta.get(_SCORE_FILES, ())])
    if (costs or avoid or close) and click.get_current_context().info_name != "prepare" and _was_prepared(path):
        notes.append(f"The hierarchy in {path} is not used with --cost, --avoid or --close. Give them to `prepare`.")
    for note in notes:
        terminal.note(note)
    _parse_places(space, values)
    from manyways.spaces.places import area_files

    values["output"].spare(area_files([values.get("start"), values.get("goal")]))


def _was_prepared(path: str) -> bool:
    from manyways.readers.files import as_path, plain_name

    return plain_name(as_path("MAP", path)).suffix == ".mwmap" and getattr(mw.read(path), "is_prepared", False)


def _parse_places(space: "mw.Space", values: dict[str, Any]) -> None:
    stops = []
    if "start" in values:
        values["start"] = parse_end(space, values["start"], "start")
        stops.append((values["start"], "goal" if values.get("reverse") else "start"))
    if "through" in values:
        values["through"] = [parse_place(space, text, "waypoint") for text in values["through"]] or None
        stops += [(place, "waypoint") for place in values["through"] or ()]
    if "length" in values and values["goal"] is None:  # a loop
        values["goal"] = values["start"]
        places = [place for place, _ in stops]
        note_snaps(space, [*places, places[0]], is_loop=True)
        return
    if "goal" in values:
        values["goal"] = parse_end(space, values["goal"], "goal")
        stops.append((values["goal"], "goal"))
    if stops:
        note_snaps(space, *map(list, zip(*stops, strict=True)))


def _checked_files(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    from manyways.writers.save import check_destination

    for path in paths:
        check_destination(path, traced=parameter.name == "files" and context.params.get("trace") is True)
    return paths


def files(*flags: str, purpose: str) -> Decorator:
    return click.option(*flags, metavar="FILE", multiple=True, callback=_checked_files, help=purpose)


def _gather_output(values: dict[str, Any]) -> None:
    values["output"] = Output(values.pop("files", ()), values.pop("heat_files", ()), values.pop("as_json"))
    smooth, max_offset = values.pop("smooth", False), values.pop("max_offset", None)
    if smooth or max_offset is not None:
        if values.get("trace") or len(values.get("temperatures", ())) > 1:
            raise mw.InputError("--smooth does not go with --trace, or with several temperatures. Run them apart.")
        values["output"] = replace(values["output"], smooth=True, max_offset=max_offset)


def scores(*, required: bool, most: int, more: str = "") -> Decorator:
    """Gives the command `scores`, a list."""

    def load(context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
        from manyways.cli.score_file import load_score

        if len(texts) > most:
            raise mw.InputError(
                f"{context.info_name} takes at most {most} --score, not {len(texts)}. Add some of them up, as in "
                '"cost + 30*turns", or make one a limit, as in "cost + limit(turns, 5)".'
            )
        context.meta[_SCORE_FILES] = [text.rpartition(":")[0] for text in texts]
        with terminal.stdout_reserved():
            return list(map(load_score, texts))

    purpose = 'Lower is better: a formula such as "cost + 30*turns", or FILE.py:function, from a Route to a number.'
    return click.option(
        "--score", "scores", required=required, multiple=True, metavar="SCORE", callback=load, help=f"{purpose} {more}"
    )


def map_options(*, required: bool = True, **flags: str) -> Decorator:
    """`flags` gives another name to a reading option whose own the command needs."""
    reading = (
        click.option(
            *([flags[flag[2:]], flag[2:]] if flag[2:] in flags else [flag]), default=None, help=purpose, **kind
        )
        for flag, (purpose, kind) in _READING.items()
    )
    path = click.argument("path", metavar="MAP" if required else "[MAP]", required=required)
    return _together(path, *reading, _CHANGING, _converting(_read_map))


a_map = map_options()
"""Gives the command `space`, and turns its `start`, `goal` and `through` into places."""


def _one_end(flag: str, role: str, purpose: str) -> Decorator:
    """Left to itself, click keeps the last of a repeated option."""

    def only(context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> str | None:
        if len(texts) > 1:
            raise mw.InputError(f"{context.info_name} takes one {flag}, not {len(texts)}. Only sample takes several.")
        return next(iter(texts), None)

    return click.option(flag, role, metavar="PLACE", multiple=True, callback=only, help=purpose)


start = _one_end("--from", "start", f"The start: {FORMS}; or, but for loops, {AREAS}.")
goal_of_a_loop = _one_end("--to", "goal", "End here, and not at the start.")
ends = _together(start, _one_end("--to", "goal", "The goal. Text mazes mark both ends."))
each_ends = _together(
    click.option(
        "--from",
        "start",
        metavar="PLACE",
        multiple=True,
        help=f"The start: {FORMS}; or {AREAS}. Repeat it for several places.",
    ),
    click.option(
        "--to", "goal", metavar="PLACE", multiple=True, help="The goal, or several. Text mazes mark both ends."
    ),
)
through = click.option("--through", metavar="PLACE", multiple=True, help="A waypoint. Repeat it for more, in order.")
overlap_radius = click.option(
    "--overlap-radius",
    "radius",
    type=float,
    metavar="DISTANCE",
    callback=lambda _context, _parameter, radius: int(radius) if radius is not None and radius.is_integer() else radius,
    help="Routes this near overlap: metres on streets, where 0 is shared edges only, or cells.  [default: 30 m]",
)
min_separation = click.option(
    "--min-separation",
    type=float,
    metavar="DISTANCE",
    help="Keep alternatives this far apart, but for the share --max-overlap. In metres, or else the map's own units.",
)
trace = click.option(
    "--trace",
    is_flag=True,
    is_eager=True,  # it decides which files can be written
    help="Record the search, for -o FILE.gif or -o FILE.html to play step by step.",
)
smoothing = _together(
    click.option("--smooth", is_flag=True, help="On a grid, give -o and --json straight legs at any angle."),
    click.option(
        "--max-offset",
        type=float,
        metavar="DISTANCE",
        help="Smooth, and stay this near the route, on the ground; or inf.  [default: 2 to 20 cells]",
    ),
)
max_cost = click.option(
    "--max-cost", metavar="COST", help="Search no further than this. Where costs are seconds, also 2h or 90min."
)
field = click.option("--field", metavar="NAME", help="The column of a layer that labels its patches.  [default: id]")
seed = click.option("--seed", type=int, help="The same seed gives the same routes.")
threads = click.option("--threads", type=int, help="At most this many.  [default: one for each core]")
drawing = _together(
    click.option("--mean-stretch", type=float, help="In place of a temperature: 1.1 is 10% more expensive on average."),
    click.option("--max-stretch", type=float, help="No route costs over this many times the shortest."),
)
printing = _together(
    click.option("--json", "as_json", is_flag=True, help="Print JSON for programs, in place of the table."),
    _converting(_gather_output),
)
"""Gives the command `output`."""

_FORMATS = ".png, .svg, .pdf, .html, .json, .geojson, .gpx, .gpkg, .csv, .parquet or .tif"
results = _together(files("-o", "--output", "files", purpose=f"Write {_FORMATS}. May be repeated."), printing)
heat = files("--heat", "heat_files", purpose="Write the share of routes on each edge or cell, not the routes.")
