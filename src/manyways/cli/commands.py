"""One thin function for each command."""

import sys
from collections.abc import Sequence
from typing import Any

import click

import manyways as mw
from manyways.cli import options, terminal

NO_ROUTE, BAD_INPUT, INTERRUPTED = 1, 2, 130


class _Group(click.Group):
    """Ends each failure with one message and its exit status."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except mw.ManywaysError as error:
            terminal.note(f"Error: {error}")
            sys.exit(NO_ROUTE if isinstance(error, mw.NoRouteError) else BAD_INPUT)
        except MemoryError:
            terminal.note("Error: Out of memory. Ask for fewer routes, or use a smaller map.")
            sys.exit(BAD_INPUT)
        except KeyboardInterrupt:
            terminal.note("Interrupted.")
            sys.exit(INTERRUPTED)

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


class _Command(click.Command):
    def invoke(self, context: click.Context) -> Any:
        from manyways.kernels.compiler import on_first_compile

        on_first_compile(lambda: terminal.note("Compiling for this machine. It takes some seconds, and happens once."))
        return super().invoke(context)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(mw.__version__, prog_name="manyways")
def main() -> None:
    """Draw many plausible routes on grids and graphs, judge each one whole, and see where they go.

    Start with `manyways demo`. The exit status is 1 if there is no route, and 2 for bad input.
    """


main.command_class = _Command


def _deliver(result: object, table: Sequence[terminal.Row], outputs: Sequence[str], as_json: bool) -> None:
    from manyways.formats.json_file import to_record, to_text

    if as_json:
        click.echo(to_text(to_record(result)))
    else:
        terminal.show(table)
    _save_all(result, outputs)


def _save_all(result: object, outputs: Sequence[str]) -> None:
    """One file that cannot be written does not cost the others."""
    failures = []
    for path in outputs:
        try:
            mw.save(result, path)
        except mw.InputError as error:
            failures.append(error)
        else:
            terminal.note(f"Wrote {path}")
    if failures:
        raise failures[0]


@main.command()
@options.results
def demo(outputs: tuple[str, ...], as_json: bool) -> None:
    """Run the main job on a generated town. Needs no data.

    Writes manyways-demo.png, unless -o names other files.
    """
    from manyways.cli.demo import Demo

    shown = Demo.run()
    if as_json:
        _deliver(shown.results, [], (), as_json)
    else:
        shown.tell()
    for path in outputs or ("manyways-demo.png",):
        _save_all(shown.results if path.lower().endswith(".json") else shown.figure(), [path])


@main.command()
@options.a_map
@options.as_json
def info(path: str, as_json: bool, **reading: Any) -> None:
    """Say what a map holds."""
    from manyways.cli import figures
    from manyways.formats.json_file import to_text

    facts = figures.of_space(options.read_map(path, reading))
    if as_json:
        click.echo(to_text(facts))
    else:
        terminal.show([facts])


@main.command()
@options.a_map
@options.ends
@click.option(
    "--method",
    type=click.Choice(["auto", "astar", "dijkstra", "bfs"], case_sensitive=False),
    default="auto",
    help="bfs takes the fewest steps; the others the least cost.",
)
@click.option("--trace", is_flag=True, help="Also show the nodes that the search expanded.")
@options.results
def route(
    path: str, start: str, goal: str, method: str, trace: bool, outputs: tuple[str, ...], as_json: bool, **reading: Any
) -> None:
    """Find the shortest route."""
    from manyways.cli import figures

    space = options.read_map(path, reading)
    found = mw.shortest(space, *options.parse_ends(space, start, goal), method=method, trace=trace)
    _deliver(found, [figures.of_route(found)], outputs, as_json)


@main.command()
@options.a_map
@options.start
@click.option(
    "--method",
    type=click.Choice(["auto", "dijkstra", "bfs"], case_sensitive=False),
    default="auto",
    help="bfs counts steps; the others sum costs.",
)
@click.option("--reverse", is_flag=True, help="The cost to the place, not from it.")
@options.results
def distances(
    path: str, start: str, method: str, reverse: bool, outputs: tuple[str, ...], as_json: bool, **reading: Any
) -> None:
    """Find the least cost from one place to all others."""
    from manyways.cli import figures

    space = options.read_map(path, reading)
    place = options.parse_end(space, start, "start")
    values = mw.distances(space, place, method=method, reverse=reverse)
    field = mw.Field(space, values, "distance", None if reverse else place, place if reverse else None, per_edge=False)
    _deliver(field, [figures.of_field(field)], outputs, as_json)


@main.command()
@options.a_map
@options.ends
@click.option("-n", "n", default=128, show_default=True, help="How many routes to draw.")
@click.option(
    "-t",
    "--temperature",
    "temperatures",
    type=float,
    multiple=True,
    default=[0.5],
    show_default=True,
    help="0 gives the shortest route; higher scatters more. Repeat it for a row of panels.",
)
@options.seed
@click.option("--threads", type=int, help="At most this many.  [default: one for each core]")
@options.results
def sample(
    path: str,
    start: str,
    goal: str,
    n: int,
    temperatures: tuple[float, ...],
    seed: int | None,
    threads: int | None,
    outputs: tuple[str, ...],
    as_json: bool,
    **reading: Any,
) -> None:
    """Draw many routes, and map where they go."""
    from manyways.cli import figures

    space = options.read_map(path, reading)
    ends = options.parse_ends(space, start, goal)
    sets = []
    for temperature in temperatures:
        with terminal.progress_bar("Drawing", "draws") as progress:
            sets.append(
                mw.sample(space, *ends, n, temperature=temperature, seed=seed, threads=threads, progress=progress)
            )
        seed = sets[-1].seed
    _deliver(sets[0] if len(sets) == 1 else sets, [figures.of_routes(routes) for routes in sets], outputs, as_json)


@main.command()
@options.a_map
@options.ends
@click.option("--score", required=True, metavar="FILE.py:FUNCTION", help="From a Route to a number; lower is better.")
@click.option("-n", "n", default=128, show_default=True, help="How many routes to draw.")
@click.option("-t", "--temperature", default=0.5, show_default=True, help="Higher scatters more.")
@options.seed
@options.results
def best(
    path: str,
    start: str,
    goal: str,
    score: str,
    n: int,
    temperature: float,
    seed: int | None,
    outputs: tuple[str, ...],
    as_json: bool,
    **reading: Any,
) -> None:
    """Find the route that is best by your own score."""
    from manyways.cli import figures
    from manyways.cli.score_file import load_score
    from manyways.results.choice import Choice

    judge = load_score(score)
    space = options.read_map(path, reading)
    ends = options.parse_ends(space, start, goal)
    with terminal.progress_bar("Drawing", "draws") as progress:
        routes = mw.sample(space, *ends, n, temperature=temperature, seed=seed, progress=progress)
    choice = Choice.among(routes, judge)
    _deliver(choice, figures.of_choice(choice), outputs, as_json)
