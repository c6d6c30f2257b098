"""How typed text becomes a place."""

import re
from typing import TYPE_CHECKING, Any

import manyways as mw
from manyways.cli import terminal

if TYPE_CHECKING:
    from manyways.spaces.places import Place

FORMS = "a node such as 17, a cell such as 4,2 (row,col from 0), latlon:60.17,24.94 or xy:1200,340"
AREAS = "an area such as reserve.geojson, patches.tif:3 or cores.gpkg:name=North"


def parse_end(space: "mw.Space", text: str | tuple[str, ...] | None, role: str) -> "Place | mw.Each | mw.AnyOf":
    """An option that may be repeated gives a tuple."""
    if isinstance(text, tuple):
        if len(text) > 1:
            return mw.Each([parse_place(space, one, role) for one in text])
        text = text[0] if text else None
    if text is not None:
        area = _area_in(space, text)
        return mw.AnyOf(area[1], field=area[2], label=area[3]) if area else parse_place(space, text, role)
    marked: Place = getattr(space, role, None)
    if marked is None:
        raise mw.InputError(f"Give the {role} with {'--from' if role == 'start' else '--to'}: {FORMS}.")
    return marked


def _area_in(space: "mw.Space", text: str) -> re.Match[str] | None:
    """FILE, FILE:LABEL or FILE:FIELD=LABEL."""
    from manyways.readers.files import COMPRESSIONS
    from manyways.readers.patches import LAYERS, RASTERS

    kinds, packings = ("|".join(map(re.escape, endings)) for endings in ((*RASTERS, *LAYERS), COMPRESSIONS))
    pattern = rf"(?i)(.+?(?:{kinds})(?:{packings})?)(?::(?:([^=]+)=)?(.+))?"
    return None if text in space else re.fullmatch(pattern, text)


def parse_place(space: "mw.Space", text: str, role: str) -> "Place":
    from manyways.spaces.places import place_in

    if text in space:
        return text
    place = place_in(text)
    if isinstance(place, mw.LatLon | mw.XY | space.place_type):
        return place
    if _area_in(space, text):
        raise mw.InputError(
            f"The {role} {text!r} is not a place on this map. An area is only for a single --from or --to."
        )
    is_point = re.fullmatch(r"[-+]?[\d.]+,[-+]?[\d.]+", text)
    advice = f"For a point, write latlon:{text} or xy:{text}" if is_point else f"Give {FORMS}"
    raise mw.InputError(f"The {role} {text!r} is not a place on this map. {advice}.")


def parse_item(space: "mw.Space", text: str, flag: str = "--using") -> "Place | None":
    """The edge id or cell of `--using` or `--close`. Two nodes are refused, with the ids to give in their place."""
    from manyways.spaces.places import place_in

    if isinstance(space, mw.Graph) and len(ends := text.strip("()[] ").split(",")) == 2:
        refusal = f"{flag} takes an edge id, not two nodes such as {text}."
        try:
            tail, head = (parse_place(space, end.strip(), "node") for end in ends)
            ids = space.edges_between(space.snap(tail).place, space.snap(head).place)
        except mw.InputError as error:
            raise mw.InputError(f"{refusal} {error}") from None
        options = " ".join(f"{flag} {edge}" for edge in ids)
        raise mw.InputError(f"{refusal} From {tail} to {head}, give {options} (in Python, graph.edges_between).")
    return place_in(text)


def note_snaps(space: "mw.Space", stops: list[Any], roles: list[str] | None = None, *, is_loop: bool = False) -> None:
    """Say where the search will put each point. That depends on its role, and may on the trip's other stops."""
    from manyways.search.snapping import Snapped, roles_of
    from manyways.spaces.graph.streets.spots import street_name

    roles = roles or roles_of(stops)
    snapped = list(zip(stops, roles, Snapped.of(space, stops, roles, is_loop=is_loop).snaps, strict=True))
    for stop, role, snaps in snapped[: -1 if len(roles) > 1 and roles[0] == roles[-1] else None]:
        for given, (place, distance) in zip(
            stop.places if isinstance(stop, mw.Each | mw.AnyOf) else [stop], snaps, strict=True
        ):
            if not isinstance(given, mw.LatLon | mw.XY):
                continue
            where = f"{space.place_kind} {place!r}"
            if isinstance(place, mw.Spot):
                name = street_name(space, place.edge)
                where = f"on {terminal.without_controls(name)} (edge {place.edge})" if name else f"on edge {place.edge}"
            terminal.note(f"The {role} is {where}, {distance:,.1f}{' m' if space.crs else ''} from the point given.")
