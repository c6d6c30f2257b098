"""How typed text becomes a place."""

import re
from typing import TYPE_CHECKING

import manyways as mw
from manyways.cli import terminal

if TYPE_CHECKING:
    from manyways.spaces.places import Place

FORMS = "a node such as 17, a cell such as 4,2 (row,col from 0), latlon:60.17,24.94 or xy:1200,340"


def parse_end(space: "mw.Space", text: str | tuple[str, ...] | None, role: str) -> "Place | mw.Each":
    """An option that may be repeated gives a tuple."""
    if isinstance(text, tuple):
        if len(text) > 1:
            return mw.Each([parse_place(space, one, role) for one in text])
        text = text[0] if text else None
    if text is not None:
        return parse_place(space, text, role)
    marked: Place = getattr(space, role, None)
    if marked is None:
        raise mw.InputError(f"Give the {role} with {'--from' if role == 'start' else '--to'}: {FORMS}.")
    return marked


def parse_place(space: "mw.Space", text: str, role: str) -> "Place":
    from manyways.spaces.places import place_in

    if text in space:
        return text
    place = place_in(text)
    if isinstance(place, mw.LatLon | mw.XY):
        return _snapped(space, place, role)
    if isinstance(place, space.place_type):
        return place
    is_point = re.fullmatch(r"[-+]?[\d.]+,[-+]?[\d.]+", text)
    advice = f"For a point, write latlon:{text} or xy:{text}" if is_point else f"Give {FORMS}"
    raise mw.InputError(f"The {role} {text!r} is not a place on this map. {advice}.")


def parse_item(space: "mw.Space", text: str) -> "Place | None":
    """The edge id or cell of `--using`. Two nodes are refused, with the ids to give in their place."""
    from manyways.spaces.places import place_in

    if isinstance(space, mw.Graph) and len(ends := text.strip("()[] ").split(",")) == 2:
        refusal = f"--using takes an edge id, not two nodes such as {text}."
        try:
            tail, head = (parse_place(space, end.strip(), "node") for end in ends)
            ids = space.edges_between(space.snap(tail).place, space.snap(head).place)
        except mw.InputError as error:
            raise mw.InputError(f"{refusal} {error}") from None
        options = " ".join(f"--using {edge}" for edge in ids)
        raise mw.InputError(f"{refusal} From {tail} to {head}, give {options} (in Python, graph.edges_between).")
    return place_in(text)


def _snapped(space: "mw.Space", point: "Place", role: str) -> "Place":
    space.index(point, role)  # so that an error names the role
    place, distance = space.snap(point)
    terminal.note(
        f"The {role} is {space.place_kind} {place!r}, {distance:,.1f}{' m' if space.crs else ''} from the point given."
    )
    return point
