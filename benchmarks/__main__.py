"""Run suites and print their rows beside our targets. --write puts the rows alone, and a chart, into the docs."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import click

from benchmarks import suites
from benchmarks.chart import draw_chart
from benchmarks.harness import Row
from manyways.core.compiler import on_first_compile

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
HEADER = "| Job | manyways | Beside | Result |\n|---|---|---|---|\n"


def for_page(row: Row) -> str:
    return f"| {row.job} | {row.ours} | {row.beside} | {row.result} |\n"


def for_terminal(row: Row) -> str:
    verdict = "" if row.met is None else f" target {row.target}: {'met' if row.met else 'MISSED'}"
    return for_page(row).rstrip() + verdict


def replace_table(suite: str, table: str) -> None:
    pattern = rf"(?s)(<!-- {suite} -->\n).*?(<!-- end -->)"
    page, count = re.subn(pattern, lambda found: found[1] + table + found[2], PAGE.read_text("utf-8"))
    if not count:
        raise SystemExit(f"{PAGE} has no place for this table. Add the lines <!-- {suite} --> and <!-- end -->.")
    PAGE.write_text(page, "utf-8")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SUITES))
@click.option("--write", is_flag=True, help="Update docs/benchmarks.md and its chart.")
def main(names: tuple[str, ...], write: bool) -> None:
    """Run the named suites, or all of them. Nothing else should be running."""
    on_first_compile(lambda: click.echo("Kernels are compiling, which may spoil a timing. Run this again afterwards."))
    for name in names or SUITES:
        click.echo(f"\n{name}\n{HEADER}", nl=False)
        table = HEADER
        for row in import_module(f"benchmarks.suites.{name}").run():
            table += for_page(row)
            click.echo(for_terminal(row))
        if write:
            replace_table(name, table)
    if write:
        draw_chart(PAGE.read_text("utf-8"), PAGE.parent / "images" / "benchmarks.png")


if __name__ == "__main__":
    main()
