"""Options that commands share, and how typed text becomes a map and places."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import click

import manyways as mw

if TYPE_CHECKING:
    from manyways.spaces.places import Place

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_PLACE_FORMS = "a node such as 17, a cell such as 4,2 (row,col from 0), latlon:60.17,24.94 or xy:1200,340"


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _check_outputs(_context: click.Context, _parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    from manyways.formats.save import check_destination

    for path in paths:
        check_destination(path)
    return paths


a_map = _together(
    click.argument("path", metavar="MAP"),
    click.option("--cost", metavar="NAME", help="The column or attribute that holds each edge's cost."),
    click.option("--coords", metavar="FILE", help="Node coordinates, if they do not lie beside the map."),
    click.option("--geographic/--planar", default=None, help="Whether the coordinates are degrees."),
    click.option("--moves", type=click.Choice([4, 8]), help="Moves on a grid.  [default: 8; text mazes 4]"),
    click.option("--cut-corners", is_flag=True, default=None, help="Allow diagonal steps past blocked cells."),
    click.option("--nodata", type=float, help="The value that marks a blocked cell."),
    click.option("--cell-size", type=float, help="The side of a cell."),
)
start = click.option("--from", "start", metavar="PLACE", help=f"The start: {_PLACE_FORMS}.")
ends = _together(start, click.option("--to", "goal", metavar="PLACE", help="The goal. Text mazes mark both ends."))
seed = click.option("--seed", type=int, help="The same seed gives the same routes.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON for programs, in place of the table.")
results = _together(
    click.option(
        "-o",
        "--output",
        "outputs",
        metavar="FILE",
        multiple=True,
        callback=_check_outputs,
        help="Write a .png, .svg, .pdf or .json file. May be repeated.",
    ),
    as_json,
)


def read_map(path: str, options: dict[str, Any]) -> "mw.Space":
    return mw.read(path, **{name: value for name, value in options.items() if value is not None})


def parse_ends(space: "mw.Space", start: str | None, goal: str | None) -> tuple["Place", "Place"]:
    return parse_end(space, start, "start"), parse_end(space, goal, "goal")


def parse_end(space: "mw.Space", text: str | None, role: str) -> "Place":
    if text is not None:
        return parse_place(space, text)
    marked: Place = getattr(space, role, None)
    if marked is None:
        raise mw.InputError(f"Give the {role} with {'--from' if role == 'start' else '--to'}: {_PLACE_FORMS}.")
    return marked


def parse_place(space: "mw.Space", text: str) -> "Place":
    if isinstance(space, mw.Graph) and text in space:
        return text
    kind, _, numbers = text.strip().lower().rpartition(":")
    parts = re.split(r"\s*,\s*|\s+", numbers.strip("()[] "))
    if kind in ("latlon", "xy") and len(parts) == 2:
        point: Any = mw.LatLon if kind == "latlon" else mw.XY
        return cast("Place", point(*parts))
    if not kind and len(parts) == len(space.shape) and all(re.fullmatch(r"[-+]?\d+", part) for part in parts):
        return int(parts[0]) if len(parts) == 1 else (int(parts[0]), int(parts[1]))
    raise mw.InputError(f"{text!r} is not a place on this map. Give {_PLACE_FORMS}.")
