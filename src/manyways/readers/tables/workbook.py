"""A sheet of an Excel workbook, to columns of text."""

import re
import zlib
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from manyways.core.errors import InputError
from manyways.readers.files import file_error, read_bytes
from manyways.readers.tables.cells import UNSAVED
from manyways.readers.tables.columns import known_names, quoted
from manyways.readers.tables.delimited import Record, find_header

_UNSAVED_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')
_SHEET_NAMES = {
    "edges": "edges?|links?|arcs?",
    "nodes": "nodes?|vertices",
    "trips": "trips?|demand|od|pairs",
    "places": "places?|points?|stops|addresses",
}


def read_sheet(path: Path, holding: str) -> tuple[str, list[str], list[Record]]:
    """The sheet's name, its header, and the rows below. `holding` is "edges", "nodes", "trips" or "places"."""
    sheets = _visible_sheets(path)
    if not sheets:
        raise file_error(path, "The workbook is empty.")
    named = [name for name in sheets if re.search(rf"(?<![a-z])({_SHEET_NAMES[holding]})(?![a-z])", name.lower())]
    found = named or [name for name in sheets if _has_usual_columns(path, sheets[name])] or list(sheets)
    if len(found) > 1:
        advice = f"Give only one of them a name with {holding!r} in it, or save it as a file of its own."
        raise file_error(path, f"The {holding} could be on any of the sheets {quoted(found)}. {advice}")
    line, names = find_header(path, sheets[found[0]])
    return found[0], names, [record for record in sheets[found[0]] if record[0] > line]


def _visible_sheets(path: Path) -> dict[str, list[Record]]:
    """The rows that are not empty, of each sheet that has any."""
    try:
        content = read_bytes(path)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = _with_unsaved_formulas(content, names) or {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False, preserve_errors=True)
            for name in names
        }
    except (CalamineError, BadZipFile, zlib.error) as error:
        problem = f"This is not an Excel workbook, or it is cut short, damaged or locked by a password: {error}"
        raise file_error(path, problem) from None
    return {name: records for name, rows in sheets.items() if (records := _records(rows))}


def _with_unsaved_formulas(content: bytes, names: list[str]) -> dict[str, list[list[Any]]] | None:
    """The sheets, if a script wrote formulas and no values. Calamine sees them as empty; openpyxl is far slower."""
    with ZipFile(BytesIO(content)) as archive:
        parts = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        if not any(b"</f>" in part and _UNSAVED_FORMULA.search(part) for part in parts):
            return None
    from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]

    book = load_workbook(BytesIO(content))
    return {
        sheet.title: [[UNSAVED if cell.data_type == "f" else cell.value for cell in row] for row in sheet.rows]
        for sheet in book.worksheets
        if sheet.title in names
    }


def _records(rows: list[list[Any]]) -> list[Record]:
    return [(line, cells) for line, row in enumerate(rows, 1) if any(cells := list(map(_spelled, row)))]


def _spelled(cell: Any) -> str:
    """Excel holds every number as a float, ids too."""
    if not isinstance(cell, float):
        return "" if cell is None else str(cell).strip()
    return str(int(cell)) if cell.is_integer() else str(cell)


def _has_usual_columns(path: Path, records: list[Record]) -> bool:
    with suppress(InputError):
        return len(known_names(find_header(path, records)[1])) > 1
    return False
