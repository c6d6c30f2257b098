"""A table file (CSV, TSV, Excel or Parquet) as typed columns, whose errors name the line."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyways.core.arrays import Array, Flags, Floats, Ints
from manyways.core.errors import InputError
from manyways.process.lazy import cached_property
from manyways.readers.files import file_error, plain_name, read_bytes
from manyways.readers.tables import cells
from manyways.readers.tables.columns import Columns, quoted, usual_columns
from manyways.readers.tables.delimited import Layout, as_columns
from manyways.spaces.graph.labels import composed

_SHOWN_LENGTH = 60
_SAMPLE = 1000  # the rows that show how a table writes its numbers
_USUAL_DECIMAL_MARK = {",": ".", ";": ","}  # by the delimiter
_UNMERGE = " If cells are merged, unmerge and fill them; in pandas, save with to_excel(merge_cells=False)."


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, Any]  # Arrow's chunked arrays
    place_of: Callable[[int], str]  # a row as its reader would look for it, such as "line 7"
    delimiter: str | None = None  # of a text file, whose cells have no type of their own

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def only(self, rows: Ints) -> "Table":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, place_of=lambda row: self.place_of(rows[row]))

    def as_columns(self, without: Collection[str] = ()) -> Columns:
        names = [name for name in self.columns if name not in without]
        values, numbers = cache(self.values), cache(self.numbers)
        return Columns(names, len(self), values, numbers, self.require, self.refuse_failed_formulas)

    def column_for(self, role: str, *lesser_roles: str) -> str | None:
        """The only column with a usual name for the first role that has any."""
        found = next(filter(None, (usual_columns(self.columns, each) for each in (role, *lesser_roles))), [])
        found = [name for name in found if name.lower() == "node_id"] or found  # GMNS's own, which its links refer to
        if len(found) > 1:
            raise file_error(self.path, f"The {role} could be any of {quoted(found)}. Drop or rename all but one.")
        return found[0] if found else None

    def text(self, name: str) -> Any:
        return cells.as_text(self.columns[name])

    def ids(self, name: str) -> Any:
        """As `text`, but 7.0 is 7: pandas writes ids so once one is missing."""
        return pc.replace_substring_regex(self.text(name), r"^(-?\d+)\.0+$", r"\1")

    def labels(self, *names: str) -> list[Array]:
        """Columns of node labels: all as int64 if every label is a plain whole number, else all as text."""
        whole = [self._whole(name) for name in names]
        if all(column is not None for column in whole):
            return [column for column in whole if column is not None]
        texts = list(map(self.text, names))
        advice = _UNMERGE if plain_name(self.path).suffix == ".xlsx" else ""
        for name, text in zip(names, texts, strict=True):
            gaps = np.asarray(self.columns[name].is_null(nan_is_null=True)) | cells.is_among(text, ["", *cells.FAILED])
            if gaps.any():
                self.refuse_failed_formulas(name)
                self.require(~gaps, name, f"is empty, but must name a node.{advice}")
        return list(map(cells.as_objects, texts))

    def numbers(self, name: str, *, lenient: bool = False) -> Floats:
        """With NaN where a value is missing or, if `lenient`, is no number."""
        given = self.columns[name]
        if cells.is_numeric(given):
            return np.asarray(given).astype(np.float64, copy=False)
        if pa.types.is_duration(given.type):
            return np.asarray(np.asarray(given) / np.timedelta64(1, "s"))
        text = cells.as_written(given)
        numbers = cells.as_decimals(text)
        if numbers is not None and (self._points_are_decimal or not pc.any(pc.match_substring(text, ".")).as_py()):
            return numbers
        if lenient:
            text = pc.if_else(cells.is_number(text), text, "")
        return cells.as_numbers(text, self._decimal_mark(name, text))

    def values(self, name: str) -> Array:
        """A column as what it plainly is: whole numbers, numbers with NaN in the gaps, booleans, or text with None."""
        given = self.columns[name]
        if self.delimiter is None:
            return cells.as_array(given)
        if (whole := cells.as_whole(given)) is not None:
            return whole
        sample = given[:100]
        if cells.matching(sample, "(?i)^(true|false)$").all() and cells.matching(given, "(?i)^(true|false)$").all():
            return cells.matching(given, "^[tT]")
        numeric = cells.is_number(sample) | cells.is_missing(sample)
        if numeric.all() and not cells.matching(given, r"^(0\d+|\d{16,})$").any():  # codes, and ids too long for floats
            with suppress(InputError):
                return self.numbers(name)
        return cells.as_objects(pc.if_else(pc.equal(given, ""), None, given))

    def require(self, valid: Flags, name: str, problem: str) -> None:
        """Refuse the first row that is not `valid`. Its cell in the column `name` fills the `{}` in `problem`."""
        if not valid.all():
            row = int(valid.argmin())
            cell = cells.as_text(self.columns[name][row : row + 1])[0].as_py()
            shown = repr(cell[:_SHOWN_LENGTH]) if cell else "empty"
            raise self.error(row, f"Column {name!r} {problem.replace('{}', shown, 1)}")

    def refuse_failed_formulas(self, name: str) -> None:
        problem = "is {}. Mend the formula if it is wrong, and let Excel or LibreOffice calculate and save the sheet."
        if cells.is_text(self.columns[name]):
            self.require(~cells.is_among(self.columns[name], cells.FAILED), name, problem)

    def error(self, row: int, problem: str) -> InputError:
        return file_error(self.path, problem, self.place_of(row))

    def _whole(self, name: str) -> Array | None:
        given = self.columns[name]
        return None if self.delimiter is None and cells.is_text(given) else cells.as_whole(given)

    def _decimal_mark(self, name: str, text: Any) -> str:
        """The column's own cells tell, or else the other columns and the delimiter, if they do not disagree."""
        marks = cells.decimal_marks(text)
        if not marks:
            self.refuse_failed_formulas(name)
            missing = cells.is_missing(text)
            self.require(missing | cells.is_number(text), name, "is {}, not a number. Write it without a unit.")
            problem = "is {}, but others have a decimal comma. Use one mark."
            self.require(missing | cells.written_with(text, ","), name, problem)
        if len(marks) == 1 or not (ambiguous := cells.is_ambiguous(text)).any():
            return marks[0]
        used = {mark for mark in marks if cells.matching(text, f"[{mark}]").any()}
        shown, usual = self._decimal_marks, _USUAL_DECIMAL_MARK.get(self.delimiter or "")
        if len(used) == 1 and (used <= shown or (not shown and usual in used)):
            return used.pop()
        if shown == {usual or "."}:
            return min(shown)
        problem = "is {}, where the mark could stand for decimals or thousands."
        self.require(~ambiguous, name, f"{problem} Use decimal points in every column, and no thousands marks.")
        return marks[0]

    @property
    def _points_are_decimal(self) -> bool:
        return "." in self._decimal_marks or (self.delimiter != ";" and not self._decimal_marks)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that some column of numbers uses in a way that cannot be a grouping of thousands."""
        samples = (cells.as_written(column[:_SAMPLE]) for column in self.columns.values() if cells.is_text(column))
        return {marks[0] for marks in map(cells.decimal_marks, samples) if len(marks) == 1}


def read_table(path: Path, *, holding: str = "edges") -> Table:
    """Parquet and Excel by their extensions, and anything else as delimited text; any may be compressed.

    `holding` is "edges", "nodes", "trips" or "places", and chooses among the sheets of a workbook.
    """
    extension = plain_name(path).suffix
    if extension == ".parquet":
        return _read_parquet(path)
    if extension == ".xlsx":
        return _read_workbook(path, holding)
    layout = Layout(path)
    columns = named_columns(path, layout.names, layout.columns())
    return Table(path, columns, lambda row: f"line {layout.line_of(row)}", layout.delimiter)


def frame_table(title: str, columns: dict[str, Any]) -> Table:
    """A table in memory, which errors call by its `title`, and whose rows they count from 0."""
    if not all(isinstance(column, Sized) for column in columns.values()) or len(set(map(len, columns.values()))) > 1:
        raise InputError(f"The columns of {title} must be lists of one length.")
    return Table(Path(title), {name: cells.from_values(column) for name, column in columns.items()}, "row {}".format)


def named_columns(path: Path, names: Sequence[str], columns: Sequence[Any]) -> dict[str, Any]:
    """A column without a name is called by its position, or dropped if it is empty too."""
    names = list(map(composed, names))
    for name, count in Counter(names).items():
        if name and count > 1:
            raise file_error(path, f"{count} columns are called {name!r}. Rename all but one.")
    return {
        name or f"column_{position}": cells.decoded(column)
        for position, (name, column) in enumerate(zip(names, columns, strict=True), 1)
        if name or pc.any(pc.not_equal(cells.as_text(column), "")).as_py()
    }


def _read_workbook(path: Path, holding: str) -> Table:
    """A column may mix numbers and text, so the cells are read as those of a CSV file with decimal points."""
    from manyways.readers.tables.workbook import read_sheet

    sheet, names, records = read_sheet(path, holding)
    columns = named_columns(path, names, as_columns([row for _, row in records], len(names)))
    return Table(path, columns, lambda row: f"sheet {sheet!r}, row {records[row][0]}", ",")


def _read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    content = read_bytes(path)
    try:
        table = ParquetFile(pa.BufferReader(content)).read()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise file_error(path, f"This is not a Parquet file, or it is cut short or damaged: {error}") from None
    return Table(path, named_columns(path, table.column_names, table.columns), lambda row: f"row {row + 1}")
