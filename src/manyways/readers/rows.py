"""The body of a text file: rows of numbers, parsed in bulk, whose errors still name their line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from manyways.core.arrays import Flags, Floats, Ints
from manyways.process.lazy import cached_property
from manyways.readers.files import file_error, open_text, unexpected

_BLOCK = 1 << 17  # characters parsed at a time: the lines stay in the cache, and Ctrl-C is heard
_LARGEST_ID = 1 << 53  # floats are exact below this


@dataclass(frozen=True)
class Rows:
    path: Path
    skip: int  # the number of lines before the body
    width: int  # the count of numbers in a row
    expected: str  # a row, as an error describes it
    clean: Callable[[str], str]  # blanks out comments and punctuation, and keeps every line break
    tag: str = ""  # a letter that begins each row

    @cached_property
    def numbers(self) -> Floats:
        blocks = [np.empty((0, self.width))]
        for first_line, lines in self._blocks():
            try:
                blocks.append(self._parse(lines))
            except ValueError:
                for line, text in enumerate(lines, first_line):
                    try:
                        self._parse([text])
                    except ValueError:
                        raise unexpected(self.path, line, self.expected, text) from None
                raise
        return np.concatenate(blocks)

    def check_count(self, declared: int, things: str) -> None:
        if len(self.numbers) != declared:
            found = f"{len(self.numbers):,} follow. Is the file cut short, or edited?"
            raise file_error(self.path, f"The header declares {declared:,} {things}, but {found}")

    def node_ids(self, column: int) -> Ints:
        values = self.numbers[:, column]
        self.require(np.abs(values) < _LARGEST_ID, column, "The node id {} is out of range.")
        ids = values.astype(np.int64)
        self.require(ids == values, column, "The node id {} is not a whole number.")
        return ids

    def costs(self, column: int) -> Floats:
        self.require(self.numbers[:, column] >= 0, column, "The cost is {}, but costs are 0 or more.")
        return self.numbers[:, column]

    def require(self, valid: Flags, column: int, problem: str) -> None:
        """Refuse the first row that is not `valid`. Its value in `column` fills the `{}` in `problem`."""
        if not valid.all():
            row = int(valid.argmin())
            filled = (line for first, lines in self._blocks() for line, text in enumerate(lines, first) if text.strip())
            value = f"{self.numbers[row, column]:.16g}"
            raise file_error(self.path, problem.format(value), next(islice(filled, row, None)))

    def _blocks(self) -> Iterator[tuple[int, list[str]]]:
        """Runs of cleaned lines, each with the number of its first."""
        with open_text(self.path) as text:
            for _ in range(self.skip):
                text.readline()
            first_line = self.skip + 1
            while block := text.read(_BLOCK):
                lines = self.clean(block + text.readline()).split("\n")
                yield first_line, lines
                first_line += len(lines) - 1

    def _parse(self, lines: list[str]) -> Floats:
        if not any(map(str.strip, lines)):
            return np.empty((0, self.width))
        tag_field = [("tag", "S2")] if self.tag else []
        table = np.loadtxt(lines, np.dtype([*tag_field, ("numbers", "f8", (self.width,))]), comments=None, ndmin=1)
        if self.tag and np.any(table["tag"] != self.tag.encode()):
            raise ValueError("a row of another kind")
        return table["numbers"]
