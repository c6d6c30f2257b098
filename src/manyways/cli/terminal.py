"""What people see: tables on stdout; progress and notes on stderr."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import Any, NamedTuple

import click

Row = Mapping[str, Any]


class Listing(NamedTuple):
    """Results that may be too many for a column each."""

    heading: str
    rows: Sequence[Row]


Table = Sequence[Row] | Listing


def note(message: str) -> None:
    click.echo(message, err=True)


def stdout_reserved() -> AbstractContextManager[Any]:
    """What a user's score prints goes to stderr, so that stdout holds the result alone."""
    return redirect_stdout(sys.stderr)


def show(table: Table) -> None:
    """A column for each result, or in a `Listing`, a line. A figure that none of them has is left out."""
    results, digits = (table.rows, 7) if isinstance(table, Listing) else (table, 5)
    names = [name for name in results[0] if any(result[name] is not None for result in results)]
    lines: list[Sequence[str]] = [
        [name if " " in name else name.replace("_", " "), *(_as_text(result[name], digits) for result in results)]
        for name in names
    ]
    if isinstance(table, Listing):
        click.echo(f"{table.heading}\n")
        lines = list(zip(*lines, strict=True))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for cells in lines:
        click.echo("  ".join(map(str.ljust, cells, widths)).rstrip())


def _as_text(value: Any, digits: int = 5) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    if isinstance(value, dict):
        return "; ".join(f"{count:,} {what}" for what, count in value.items()) or "nothing"
    if isinstance(value, list):
        return ", ".join(_as_text(item, digits=8) for item in value) or "none"
    return "-" if value is None else without_controls(str(value))


def without_controls(text: str) -> str:
    """A terminal would obey those in a file's text."""
    return "".join(char if char.isprintable() else "?" for char in text)


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Shown on a terminal only, once the work has taken half a second."""
    from tqdm import tqdm

    with stdout_reserved(), tqdm(desc=label, unit=f" {unit}", delay=0.5, leave=False, disable=None, miniters=1) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
