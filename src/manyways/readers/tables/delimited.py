"""Delimited text as people save it, to columns of text."""

import csv
import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4 import UnicodeDammit

from manyways.process.forks import delaying_forks
from manyways.readers.files import file_error, read_filled
from manyways.readers.tables.columns import known_names, usual_columns

_DELIMITERS = ",;\t|"
_ENCODINGS = ["utf-8", "windows-1252"]
_STATED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)  # a first line that Excel obeys
_SAMPLE = 200  # the rows that decide the delimiter and the header
_TITLE_LINES = 3
_LIMIT_LOCK = threading.Lock()

Record = tuple[int, list[str]]  # a line's number, and its cells


class Layout:
    """A file's content as UTF-8, its delimiter, its columns' names, and the line on which these end."""

    def __init__(self, path: Path) -> None:
        # By the byte-order mark, else the first encoding that fits: detectors that guess are wrong on short files.
        content = (UnicodeDammit(read_filled(path), user_encodings=_ENCODINGS).unicode_markup or "").encode()
        lines = list(islice(_lines(content), 2 * _SAMPLE))
        if any("\0" in line for line in lines):
            raise file_error(path, "This is not text in a known encoding. Check its extension, or save it as UTF-8.")
        delimiters = _DELIMITERS
        if lines and (stated := _STATED.fullmatch(lines[0])) and stated[1] in _DELIMITERS + " :":
            delimiters, lines[0] = stated[1], ""
        samples = {delimiter: _sample(lines, delimiter) for delimiter in delimiters}
        self.path, self.content = path, content
        self.delimiter = max(samples, key=lambda delimiter: _regularity(samples[delimiter]))
        self.header_line, self.names = find_header(path, samples[self.delimiter])

    def columns(self) -> list[Any]:
        """Arrow columns of text, without the empty rows.

        Arrow can only refuse or drop a row of another width, as where just some rows end in spare delimiters, and it
        misreads a quote after a space. Such files are taken from the pass that finds the line of an error.
        """
        with suppress(pa.ArrowInvalid):
            if columns := self._in_bulk():
                return columns
        with _long_cells():
            return as_columns([self._fitted(*record) for record in self._records()], len(self.names))

    def line_of(self, row: int) -> int:
        with _long_cells():
            return next(islice(self._records(), row, None))[0]

    def _in_bulk(self) -> list[Any] | None:
        """`None` where a quote follows a space, or an open one may have swallowed rows."""
        content = self.content
        body = max((end.end() for end in islice(re.finditer(rb"\r\n?|\n|\Z", content), self.header_line)), default=0)
        quoted, spaced = (content.find(mark, body) >= 0 for mark in (b'"', b" "))
        if quoted and (content.count(b'"', body) % 2 or (spaced and f'{self.delimiter} "'.encode() in content)):
            return None
        keys = list(map(str, range(len(self.names))))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content)[body:],
            pyarrow.csv.ReadOptions(column_names=keys),
            pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        )
        if quoted and table.num_rows <= content.count(content[body - 1], body, len(content.rstrip())):
            return None
        padded = spaced or not content.isascii() or (self.delimiter != "\t" and b"\t" in content)
        columns = [pc.utf8_trim_whitespace(cells) if padded else cells for cells in table.columns]
        if not all(pc.min(pc.binary_length(cells)).as_py() == 0 for cells in columns):
            return columns
        filled = pc.not_equal(pc.binary_join_element_wise(*columns, ""), "")
        return [cells.filter(filled) for cells in columns]

    def _records(self) -> Iterator[Record]:
        """The rows below the header that are not empty, each with the line on which it starts."""
        body = islice(_lines(self.content), self.header_line, None)
        reader = csv.reader(body, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line = self.header_line + 1
        try:
            for cells in reader:
                if any(cells := [cell.strip() for cell in cells]):
                    yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise file_error(self.path, f"A quote is left open or misplaced ({error}).", line) from None

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.names)
        if any(cells[width:]) or any(self.names[len(cells) :]):
            advice = f"Quote cells that hold {self.delimiter!r}." if len(cells) > width else "Is the file cut short?"
            counts = f"The header on line {self.header_line} has {width} columns, but this row has {len(cells)}"
            raise file_error(self.path, f"{counts}. {advice}", line)
        return cells + [""] * (width - len(cells))


def find_header(path: Path, records: list[Record]) -> Record:
    if not records:
        raise file_error(path, "The file is empty.")
    line, names = _header(records[:_SAMPLE])
    if _filled(names) < 2 and not usual_columns(names, "node"):  # a list of nodes needs no other column
        raise file_error(path, "Expected column names with commas, semicolons or tabs between them.", line)
    below = [cells for number, cells in records[:_SAMPLE] if number > line][:2]
    if len(below) == 2 and [cells[0] for cells in below] == names[1:3] and not _is_number(names[0]):
        advice = "Save a row for each pair, such as from,to,demand or from,to,cost; in pandas, use stack()."
        raise file_error(path, f"This is a matrix, with the same places across and down. {advice}", line)
    if all(_is_number(name) for name in names if name):
        raise file_error(path, "The table has no header. Add a first line that names its columns.", line)
    return line, names


def as_columns(rows: list[list[str]], width: int) -> list[Any]:
    return [pa.chunked_array([[row[column] for row in rows]], pa.string()) for column in range(width)]


@contextmanager
def _long_cells() -> Iterator[None]:
    """`csv` refuses a cell of over 128 kB, such as a long line in WKT. Its limit is global, so it is put back."""
    with delaying_forks(), _LIMIT_LOCK:
        limit = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(limit)


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _sample(lines: list[str], delimiter: str) -> list[Record]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records = []
    with _long_cells(), suppress(csv.Error):  # the full reading reports it
        for cells in islice(reader, _SAMPLE):
            if "".join(cells).strip(_DELIMITERS + " "):
                records.append((reader.line_num, [cell.strip() for cell in cells]))
    return records


def _regularity(records: list[Record]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(cells) for _, cells in records if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header(records: list[Record]) -> Record:
    """Titles are narrower than the table, so the header is the first full row, or else the words just above it."""
    widest = _regularity(records)[1]
    usual = median_low([_filled(cells) for _, cells in records if len(cells) == widest and _filled(cells) > 1] or [0])
    first_full = next(row for row, (_, cells) in enumerate(records) if _filled(cells) >= usual)
    header = next((record for record in records[first_full::-1] if _is_words(record[1])), records[first_full])
    if not known_names(header[1]):  # commas can make a title as wide as the table
        for line, cells in records[first_full + 1 : first_full + 1 + _TITLE_LINES]:
            if _is_words(cells) and len(known := known_names(cells)) > 1 and max(map(len, known)) > 1:
                return line, cells
    return header


def _is_words(cells: list[str]) -> bool:
    return _filled(cells) > 1 and not any(map(_is_number, cells))


def _filled(cells: list[str]) -> int:
    return 1 + sum(map(bool, cells[1:]))  # pandas and R leave the first column unnamed


def _is_number(cell: str) -> bool:
    return cell.strip("+-").replace(".", "").replace(",", "").isdecimal()
