"""CSV that is safe to open in a spreadsheet. Lists are JSON, and lines are well-known text."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from manyways.formats.layer import layer_of
from manyways.formats.well_known import line_as_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write(result: object, path: Path) -> None:
    layer = layer_of(result)
    wide = {name: [_json(course) for course in courses] for name, courses in layer.courses().items()}
    if layer.located and layer.geometry_type == "LineString":  # points have the columns x and y
        wide["geometry"] = [line_as_text(xy) for xy in layer.shapes()]
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(map(_inert, [*layer.columns, *wide]))
        rows = zip(layer.rows(), *wide.values(), strict=True)
        table.writerows([*map(_inert, row.values()), *rest] for row, *rest in rows)


def _json(course: list[Any]) -> str:
    return json.dumps(course, ensure_ascii=False, separators=(",", ":"))


def _inert(value: Any) -> Any:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
