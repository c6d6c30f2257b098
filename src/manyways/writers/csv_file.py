"""CSV that is safe to open in a spreadsheet. Lists are JSON, and lines are well-known text."""

import json
import re
from itertools import chain
from typing import Any, BinaryIO

from manyways.core.lists import Lists
from manyways.writers.blocks import pair_texts, texts
from manyways.writers.layer import layer_of
from manyways.writers.text import REPLACEMENT, as_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write(result: object, target: BinaryIO) -> None:
    layer = layer_of(result)
    with as_text(target) as file:
        for number, block in enumerate(layer.blocks()):
            cells = {name: texts(column, cell_text).tolist() for name, column in block.columns.items()}
            cells |= {name: _json(lists) for name, lists in layer.lists(block).items()}
            if layer.space.is_located and not block.are_points:  # points have the columns x and y
                lines = block.shapes()
                points = lines.joined(pair_texts(lines.values, "{} {}"), ", ")
                cells["geometry"] = [f'"LINESTRING ({line})"' for line in points]
            header = [map(cell_text, cells)] if number == 0 else []
            file.write("\r\n".join([*map(",".join, chain(header, zip(*cells.values(), strict=True))), ""]))


def _json(lists: Lists) -> list[str]:
    if lists.values.ndim == 2:
        items = pair_texts(lists.values, "[{},{}]")
    else:
        items = texts(
            lists.values, json.JSONEncoder(ensure_ascii=False).encode if lists.values.dtype.kind != "i" else repr
        )
    return [_quoted(f"[{row}]") for row in lists.joined(items, ",")]


def cell_text(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gains an apostrophe. Many readers stop at a NUL."""
    if not isinstance(value, str):
        return "" if value is None or value != value else repr(value)
    runs = _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return _quoted("'" * bool(runs) + value.replace("\0", REPLACEMENT))


def _quoted(text: str) -> str:
    """As the `csv` module quotes, which is several times slower on long cells."""
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text
