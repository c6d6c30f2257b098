"""Where a command's result goes: a table or JSON on stdout, and files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click

import manyways as mw
from manyways.cli import terminal


@dataclass(frozen=True)
class Output:
    files: Sequence[str] = ()
    heat_files: Sequence[str] = ()
    as_json: bool = False
    smooth: bool = False
    max_offset: float | None = None

    def spare(self, inputs: Collection[Any]) -> None:
        """Refuse to write over any of these files, or over one output with another."""
        from manyways.readers.files import as_path
        from manyways.writers.save import check_is_no_input

        for path in (*self.files, *self.heat_files):
            check_is_no_input(path, inputs)
        routes = {as_path("output", path).resolve() for path in self.files}
        for path in self.heat_files:
            if as_path("heat", path).resolve() in routes and not path.lower().endswith(".gpkg"):
                raise mw.InputError(f"{path} cannot hold both the routes and their heat. Give two names.")

    def deliver(self, result: Any, table: terminal.Table, **more: object) -> None:
        from manyways.results.trace.traced import is_traced

        if self.smooth:
            self._deliver_smoothed(result, table)
            return
        self.show(result, table, **more)
        self.save(result)
        if is_traced(result) and not self.files:
            terminal.note("To watch the search, give -o FILE.gif or -o FILE.html.")

    def _deliver_smoothed(self, result: "mw.Route | mw.Routes", table: Any) -> None:
        """The table keeps the figures of the routes, and heat is theirs too."""
        from manyways.cli.figures import with_smoothed_lengths

        smoothed = result.smoothed(max_offset=self.max_offset)
        self.show(smoothed, with_smoothed_lengths(table, smoothed))
        _note_shortfalls(result)
        replace(self, files=()).save(result)
        replace(self, heat_files=()).save(smoothed)

    def show(self, result: object, table: terminal.Table, **more: object) -> None:
        """`more` is added to the JSON."""
        from manyways.writers.json_file import to_record, to_text

        if self.as_json:
            record = result if isinstance(result, dict) else to_record(result)
            click.echo(to_text(record | more if more else record))
        else:
            terminal.show(table)
        _note_shortfalls(result)

    def save(self, result: object) -> None:
        """One file that cannot be written does not cost the others."""
        failures = []
        for paths, heat in ((self.files, False), (self.heat_files, True)):
            for path in paths:
                try:
                    mw.save(result, path, heat=heat)
                except mw.InputError as error:
                    failures.append(error)
                else:
                    terminal.note(f"Wrote {path}")
        if failures:
            raise failures[0]


def _note_shortfalls(result: object) -> None:
    for routes in result if isinstance(result, list) else [result]:
        if shortfall := getattr(routes, "shortfall", None):
            terminal.note(shortfall)
