"""Mazes typed as text: `#` is a wall, `.` or a space is free, and `S` and `G` mark the ends."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from manyways.core.errors import InputError
from manyways.readers.files import file_error, open_text
from manyways.readers.grids.characters import Drawing, check_characters, free_cells
from manyways.spaces.grid.cells import Cell
from manyways.spaces.grid.grid import Grid

_LEGEND = "A maze holds only # (wall), . or space (free), S (start) and G (goal), with no title or comments."
_USE_DOTS = "Write every free cell as '.'."
_MOST_PADDING = 1 << 24  # cells that stripped spaces may stand for, so that a small file cannot fill the memory


def read_maze(path: Path, *, moves: int = 4, **options: Any) -> Grid:
    with open_text(path) as text:
        lines = {number: line.removesuffix("\n") for number, line in enumerate(text, 1)}
    dotted = any("." in line for line in lines.values())
    check_characters(path, lines, "#.SGsg " + "\t" * dotted, _LEGEND)
    filled = [number for number, line in lines.items() if line.strip()]
    if not filled:
        raise InputError("The file is empty.")
    rows: Drawing = {number: lines[number].upper() for number in range(filled[0], filled[-1] + 1)}
    width = max(len(row.rstrip()) for row in rows.values())
    for line, row in rows.items():
        if not row.strip() and (dotted or len(row) < width):
            raise file_error(path, "There is a blank line within the maze. Remove it, or fill it with '.'.", line)
    if dotted:
        rows = _dotted_rows(path, rows)
    else:
        rows = _spaced_rows(path, rows, width, above=lines.get(filled[0] - 1, ""), below=lines.get(filled[-1] + 1, ""))
    usual_width = Counter(map(len, rows.values())).most_common(1)[0][0]
    free = free_cells(path, rows, usual_width, ".SG ")
    start, goal = _find_mark(path, rows, "S"), _find_mark(path, rows, "G")
    return Grid(free, moves=moves, start=start, goal=goal, **options)


def _dotted_rows(path: Path, rows: Drawing) -> Drawing:
    """Where dots are the free cells, spaces that part every cell, or stand round whole rows, are only layout."""
    words = {line: row.split() for line, row in rows.items()}
    parted = all(len(word) == 1 for row in words.values() for word in row)
    if not parted and any(len(row) > 1 for row in words.values()):  # spaces are free cells too
        check_characters(path, rows, "#.SG ", "Put a tab between all cells or none.")
        return _without_margins(rows, pad=False)
    columns = _word_starts(max(rows.values(), key=lambda row: len(row.split())))
    for line, row in rows.items():
        if _word_starts(row) != columns[: len(words[line])]:
            raise file_error(path, f"This row does not line up with the others. {_USE_DOTS}", line)
    return {line: "".join(row) for line, row in words.items()}


def _word_starts(row: str) -> list[int]:
    return [word.start() for word in re.finditer(r"\S+", row)]


def _spaced_rows(path: Path, rows: Drawing, width: int, *, above: str, below: str) -> Drawing:
    """Where spaces are the free cells, those that an editor stripped from the ends of lines are put back."""
    pad = len(rows) * width - sum(map(len, rows.values())) <= _MOST_PADDING
    rows = _without_margins(rows, pad=pad)
    if max(map(len, rows.values())) > 1 and not any(row[1::2].strip() for row in rows.values()):
        rows = {line: row[::2] for line, row in rows.items()}
        if not _is_wall(rows[min(rows)]):
            raise InputError(f"Every other column is blank, and could be cells or gaps between them. {_USE_DOTS}")
    for line, outside in (min(rows), above), (max(rows), below):
        if len(outside) >= width and not _is_wall(rows[line]):
            raise file_error(path, f"The spaces next to this row could be a row or a margin. {_USE_DOTS}", line)
    return rows


def _without_margins(rows: Drawing, *, pad: bool) -> Drawing:
    """Drop the spaces that every row begins or ends with, which is safe only beyond a wall."""
    left = min(len(row) - len(row.lstrip()) for row in rows.values())
    right = max(len(row.rstrip()) for row in rows.values())
    inner = {line: (row.ljust(right) if pad else row)[left:right] for line, row in rows.items()}
    margins = {"begins": left > 0, "ends": min(map(len, rows.values())) > right}
    for side, edge in ("begins", slice(1)), ("ends", slice(-1, None)):
        if margins[side] and not _is_wall("".join(row[edge] for row in inner.values())):
            raise InputError(f"Every row {side} with a space, which could be a cell or a margin. {_USE_DOTS}")
    return inner


def _is_wall(side: str) -> bool:
    """Whether a side of the maze is closed, but for the ends of the trip."""
    return 2 * side.count("#") > len(side) and not side.strip("#SG")


def _find_mark(path: Path, rows: Drawing, mark: str) -> Cell | None:
    found = None
    for row, (line, cells) in enumerate(rows.items()):
        if cells.count(mark) + (found is not None) > 1:
            raise file_error(path, f"There is a second {mark}, but a maze has one start and one goal at most.", line)
        if mark in cells:
            found = row, cells.index(mark)
    return found
