"""Run suites, print their tables, and with --write put them and a chart into docs/benchmarks.md."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import click

from benchmarks import suites
from benchmarks.chart import draw_chart
from benchmarks.harness import Row

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
HEADER = "| Job | manyways | Beside | Result | Target | Met |\n|---|---|---|---|---|---|\n"


def as_line(row: Row) -> str:
    verdict = {True: "yes", False: "**no**", None: ""}[row.met]
    return "| " + " | ".join([*row[:-1], verdict]) + " |\n"


def replace_table(suite: str, table: str) -> None:
    pattern = rf"(?s)(<!-- {suite} -->\n).*?(<!-- end -->)"
    PAGE.write_text(re.sub(pattern, lambda found: found[1] + table + found[2], PAGE.read_text("utf-8")), "utf-8")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SUITES))
@click.option("--write", is_flag=True, help="Update docs/benchmarks.md and its chart.")
def main(names: tuple[str, ...], write: bool) -> None:
    """Run the named suites, or all of them. Nothing else should be running."""
    for name in names or SUITES:
        click.echo(f"\n{name}\n{HEADER}", nl=False)
        table = HEADER
        for row in import_module(f"benchmarks.suites.{name}").run():
            table += as_line(row)
            click.echo(as_line(row), nl=False)
        if write:
            replace_table(name, table)
    if write:
        draw_chart(PAGE.read_text("utf-8"), PAGE.parent / "images" / "benchmarks.png")


if __name__ == "__main__":
    main()
