"""`--avoid` and `--close`: a map without some of its edges or cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from manyways.cli.places import parse_item
from manyways.core.errors import InputError, needing_extras
from manyways.readers.files import as_path, naming_file, noting_files


def with_closures(space: Any, files: Sequence[str], items: Sequence[str]) -> tuple[Any, list[str]]:
    """The map, and a note on what each file closes. The files join its `sources`, which no output may overwrite."""
    notes, kind = [], space.item_kind
    for file in files:
        with needing_extras("--avoid"), noting_files() as opened, naming_file(path := as_path("--avoid", file)):
            from manyways.readers.lines.areas import read_areas

            closed = space.without(area=read_areas(path))
        count = int(np.count_nonzero(closed.costs != space.costs))
        notes.append(f"{file} closes {count:,} {kind}{'s' * (count != 1)}.")
        space = closed.read_from([*space.sources, *opened])
    chosen = [parse_item(space, text, "--close") for text in items]
    for text, item in zip(items, chosen, strict=True):
        if not isinstance(item, space.place_type):
            raise InputError(f"--close takes an edge id on a graph, and row,col on a grid, not {text!r}.")
    try:
        return space.without(**{f"{kind}s": chosen}) if chosen else space, notes
    except InputError as error:
        raise InputError(f"Cannot use --close: {error}") from None
