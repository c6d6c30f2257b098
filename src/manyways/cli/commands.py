"""One thin function for each command. Each imports the library only when it runs."""

from contextlib import suppress
from typing import Any

import click

import manyways as mw
from manyways.cli import figures, options, terminal
from manyways.cli.app import main
from manyways.cli.lengths import Share, parse_length, parse_max_cost
from manyways.cli.options import choice, given
from manyways.cli.output import Output
from manyways.cli.places import parse_item


@main.command()
@options.results
def demo(output: Output) -> None:
    """Run the main job on a generated town. Needs no data.

    Writes manyways-demo.png, unless -o names other files.
    """
    from manyways.cli.demo import Demo

    shown = Demo.run()
    if output.as_json:
        output.show(shown.results, [])
    else:
        shown.tell()
    for path in output.files or ("manyways-demo.png",):
        Output([path]).save(shown.result_for(path))


@main.command()
@options.printing
@options.a_map
def info(space: "mw.Space", output: Output) -> None:
    """Say what a map holds, and what was left out."""
    facts = figures.of_space(space)
    output.show(facts, [facts])


@main.command("compile")
@click.option("--only", metavar="FUNCTION", multiple=True, help="Such as shortest or sample. May be repeated.")
@options.printing
@options.map_options(required=False)
def compile_ahead(space: "mw.Space | None", only: tuple[str, ...], output: Output) -> None:
    """Compile ahead, for MAP or for every kind of map, so that no later call waits."""
    from manyways.core.compiler import COMPILING

    before = COMPILING.seconds
    with terminal.progress_bar("Compiling", "jobs") as advance:
        mw.compile(space, only=only or None, progress=advance)
    facts = {"seconds_compiling": round(COMPILING.seconds - before, 1)}
    output.show(facts, [facts])


@main.command()
@click.option("-o", "--output", "file", required=True, metavar="FILE.mwmap", help="The saved map.")
@options.printing
@options.a_map
def prepare(space: Any, file: str, output: Output) -> None:
    """Save a map as it is read, to open at once and route fast.

    A graph gets a contraction hierarchy, and a grid is just saved. Every command takes the file as its MAP.
    """
    from manyways.storage.maps import checked_destination

    path = checked_destination(space, file)
    space = space.prepared() if hasattr(space, "prepared") else space
    space.save(path)
    facts = figures.of_space(space) | {"bytes": path.stat().st_size}
    output.show(facts, [facts])
    terminal.note(f"Wrote {file}, {'with' if facts['prepared'] else 'without'} a contraction hierarchy.")


@main.command()
@options.ends
@options.through
@click.option(
    "--method",
    "methods",
    type=choice("auto", "astar", "dijkstra", "bfs"),
    multiple=True,
    help="bfs takes the fewest steps; the others the least cost. With --trace, repeat it for searches side by side.",
)
@options.trace
@options.smoothing
@options.results
@options.a_map
def route(methods: tuple[str, ...], output: Output, **request: Any) -> None:
    """Find the shortest route."""
    if len(methods) < 2:
        found = mw.shortest(**given(request | {"method": next(iter(methods), None)}))
        output.deliver(found, [figures.of_route(found)])
    elif request["trace"]:
        each = [mw.shortest(method=method, **given(request)) for method in methods]
        output.deliver(
            each, [{"method": name} | figures.of_route(one) for name, one in zip(methods, each, strict=True)]
        )
    else:
        raise mw.InputError(f"route takes one --method, not {len(methods)}. To compare searches, give --trace too.")


@main.command()
@options.start
@click.option("--method", type=choice("auto", "dijkstra", "bfs"), help="bfs counts steps; the others sum costs.")
@click.option("--reverse", is_flag=True, help="The cost to the place, not from it.")
@options.max_cost
@options.results
@options.a_map
def distances(space: "mw.Space", start: Any, reverse: bool, output: Output, **request: Any) -> None:
    """Find the least cost from one place to all others."""
    unit = "steps" if request["method"] == "bfs" else space.unit
    request["max_cost"] = parse_max_cost(unit, request["max_cost"])
    values = mw.distances(space, start, reverse=reverse, **given(request))
    start, goal = (None, start) if reverse else (start, None)
    field = mw.Field(space, values, "distance", start, goal, per_edge=False, unit=unit)
    output.deliver(field, [figures.of_distances(field)])


@main.command("flow-field")
@click.option("--to", "goal", metavar="PLACE", multiple=True, help="The goal. Repeat it for the nearest of several.")
@options.max_cost
@options.results
@options.a_map
def flow_field(space: "mw.Space", goal: Any, output: Output, **request: Any) -> None:
    """Find the next step toward a goal from every place."""
    request["max_cost"] = parse_max_cost(space.unit, request["max_cost"])
    flow = mw.flow_field(space, mw.AnyOf(goal.places) if isinstance(goal, mw.Each) else goal, **given(request))
    output.deliver(flow, [figures.of_distances(flow)])


@main.command()
@options.ends
@options.results
@options.a_map
def corridor(space: "mw.Space", start: Any, goal: Any, output: Output) -> None:
    """Map the cost of going by way of each place, over the least."""
    field = mw.Field(space, mw.corridor(space, start, goal), "corridor", start, goal, per_edge=True)
    output.deliver(field, [figures.of_corridor(field)])


@main.command()
@options.field
@click.option(
    "--cutoff", type=float, help="The mosaic's greatest value, or inf.  [default: a quarter of the median pair's cost]"
)
@click.option("-n", "n", type=int, help="Routes to draw for each pair, for --heat.  [default: 128]")
@click.option("-t", "--temperature", type=float, help="Higher scatters them more.  [default: 0.5]")
@click.option("--max-stretch", type=float, help="None costs over this many times its pair's least.  [default: 1.5]")
@options.seed
@options.threads
@click.option(
    "--pairs", "table", metavar="FILE", help="Write the pairs as .csv, or with their routes as .gpkg or .geojson."
)
@options.heat
@options.results
@options.a_map
@click.argument("patches", metavar="PATCHES")
def linkages(
    space: "mw.Space", patches: str, field: str | None, table: str | None, output: Output, **request: Any
) -> None:
    """Map the corridors among all neighbouring patches.

    PATCHES is a raster of labels or a layer of polygons. Two are neighbours if the land that is cheapest to reach from
    the one meets that of the other. -o writes the corridor mosaic, and --heat the share of each pair's routes, summed.
    """
    from manyways.spaces.patches import Patches
    from manyways.studies.linkages import checked_table

    if not output.heat_files:
        for name in ("n", "temperature", "max_stretch", "seed"):
            if request[name] is not None:
                raise mw.InputError(
                    f"{'-n' if name == 'n' else '--' + name.replace('_', '-')} is for the heat. Give --heat FILE too."
                )
        request["n"] = 0
    elif request["n"] == 0:
        raise mw.InputError("--heat needs routes, so give -n 1 or more.")
    read = Patches.of(patches, field)
    every = Output([*output.files, *output.heat_files], [str(checked_table(table))] if table else [])
    for files in (output, every):
        files.spare([*space.sources, *read.sources])
    with terminal.progress_bar("Linking", "searches") as progress:
        found = mw.linkages(space, read, progress=progress, **given(request))
    output.show(*figures.of_linkages(found))
    if table:
        found.save_pairs(table)
        terminal.note(f"Wrote {table}")
    Output(output.files).save(found.mosaic)
    Output(output.heat_files).save(found.heat)


@main.command()
@click.option(
    "--of",
    metavar="NAME",
    multiple=True,
    help="In place of the cost: each cheapest route's length, time, or other total. May be repeated.",
)
@click.option(
    "-o",
    "--output",
    "files",
    metavar="FILE",
    multiple=True,
    help="Write .csv, .parquet, .json or .npy. May be repeated.",
)
@options.field
@options.threads
@options.printing
@options.a_map
@click.argument("places", metavar="PLACES")
@click.argument("goals", metavar="[GOALS]", required=False)
def matrix(
    space: "mw.Space",
    places: str,
    goals: str | None,
    field: str | None,
    of: tuple[str, ...],
    threads: int | None,
    output: Output,
) -> None:
    """Find the least cost between all places in a list.

    PLACES is a layer of points, or a table with a node, a row and col, a lat and lon, or an x and y, and perhaps a name
    or an id; or it is a raster or a polygon layer of patches. With GOALS, which is another, routes lead from each of
    PLACES to each of those.
    """
    from manyways.cli.matrix import Matrix, Side, checked_destination
    from manyways.readers.files import noting_files

    paths = [checked_destination(name, of) for name in output.files]
    with noting_files() as inputs:
        rows, columns = Side.read(places, space, "start", field), Side.read(goals or places, space, "goal", field)
    if field is not None and not (rows.are_polygons or columns.are_polygons):
        raise mw.InputError("--field names the labels in a layer of polygons, and these places are none. Leave it out.")
    output.spare(inputs)
    found = Matrix.between(space, rows, columns, of, threads)
    output.show(found.record() if output.as_json else {}, [found.figures()])
    for path in paths:
        found.save(path)
        terminal.note(f"Wrote {path}")
    if not (paths or output.as_json):
        terminal.note("For the matrix itself, give -o FILE or --json.")


@main.command()
@options.each_ends
@options.through
@click.option("-n", "n", type=int, help="How many routes to draw.  [default: 128, or one for each place if more]")
@click.option("--method", type=str.lower, metavar="NAME", help="corridor (the default), logit or softmax.")
@click.option(
    "-t",
    "--temperature",
    "temperatures",
    type=float,
    multiple=True,
    help="0 gives the shortest route; higher scatters more. Repeat it for a row of panels.  [default: 0.5]",
)
@options.drawing
@click.option("--unique", is_flag=True, help="Discard repeats.")
@options.trace
@options.smoothing
@options.seed
@options.threads
@options.heat
@options.results
@options.a_map
def sample(temperatures: tuple[float, ...], seed: int | None, output: Output, **request: Any) -> None:
    """Draw many routes, and map where they go.

    With --from or --to repeated, the routes take those places in turn. If both are, they pair up.
    --trace needs --method softmax, and draws one route for each temperature unless -n is given.
    """
    sets = []
    for temperature in temperatures or [None]:
        with terminal.progress_bar("Drawing", "draws") as progress:
            sets.append(mw.sample(seed=seed, progress=progress, **given(request | {"temperature": temperature})))
        seed = sets[-1].seed
    output.deliver(sets[0] if len(sets) == 1 else sets, [figures.of_routes(routes) for routes in sets])


@main.command()
@options.ends
@options.through
@click.option("-k", "-n", "k", default=3, show_default=True, help="How many routes, the shortest included.")
@click.option("--max-stretch", default=1.25, show_default=True, help="The most cost, over that of the shortest.")
@click.option(
    "--max-overlap", type=float, help="The most that any two routes may share.  [default: 0.7; 0.3 with a separation]"
)
@options.overlap_radius
@options.min_separation
@options.smoothing
@options.heat
@options.results
@options.a_map
def alternatives(output: Output, **request: Any) -> None:
    """Find a few routes that really differ."""
    routes = mw.alternatives(**request)
    output.deliver(routes, figures.of_alternatives(routes, request["radius"], request["min_separation"]))


@main.command()
@options.start
@click.option("--length", required=True, help="Such as 10km, 800m or 3mi. A bare number is in the map's own unit.")
@click.option("-n", "n", default=8, show_default=True, help="How many.")
@options.goal_of_a_loop
@options.through
@click.option("--heading", help="Roughly where it lies from the start: degrees from north, or ne and the like.")
@click.option(
    "--tolerance", "share", type=Share(), default="2%", show_default=True, help="How far the length may be off."
)
@options.scores(required=False, most=1)
@options.seed
@options.heat
@options.results
@options.map_options(tolerance="--join-tolerance")
def loops(length: str, heading: Any, share: float, scores: list[Any], output: Output, **request: Any) -> None:
    """Find round trips of a given length, best first."""
    with suppress(TypeError, ValueError):
        heading = float(heading)
    request |= {"length": parse_length(request["space"], length), "heading": heading, "tolerance": share}
    with terminal.stdout_reserved():
        found = mw.loops(score=next(iter(scores), None), **given(request))
    output.deliver(found, figures.of_loops(found))


@main.command()
@options.ends
@options.through
@options.scores(required=True, most=2, more="Give two for the trade-off between them.")
@click.option("--budget", default=256, show_default=True, help="The most routes to score, where nothing is proven.")
@click.option(
    "--max-stretch",
    type=float,
    help="The most cost, over that of the shortest.  [default: none in an exact search, else 1.5]",
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="Stop then, with the best so far.")
@options.seed
@options.results
@options.a_map
def best(space: "mw.Space", start: Any, goal: Any, scores: list[Any], output: Output, **request: Any) -> None:
    """Find the route that is best by your own score, or the trade-off between two.

    It says whether the result is proven. If the score fails, or on Ctrl-C, the best so far is still shown and saved.
    """

    def deliver(found: "mw.Choice | mw.Routes", *, has_failed: bool = False) -> None:
        if isinstance(found, mw.Choice):
            with terminal.stdout_reserved():
                limits = figures.of_limits(found, scores[0], ready_only=has_failed)
            output.deliver(found, figures.of_search(found, limits), **({"limits": limits} if limits else {}))
        else:
            output.deliver(found, figures.of_front(found))

    search: Any = mw.optimize if len(scores) == 1 else mw.pareto
    try:
        with terminal.progress_bar("Scoring", "routes") as progress:
            found = search(space, start, goal, *scores, progress=progress, **given(request))
    except (mw.InputError, KeyboardInterrupt) as error:
        match getattr(error, "partial", None):
            case mw.Choice() as partial if partial.score < float("inf"):
                terminal.note(f"Stopped early. This is the best of {len(partial.routes):,} routes.")
                deliver(partial, has_failed=True)
            case mw.Routes() as front:
                terminal.note("Stopped early. This is the front of the routes scored so far.")
                deliver(front)
        raise
    deliver(found)


@main.command()
@click.option("-o", "--output", "out", required=True, metavar="DIR", help="The folder for routes and flows.")
@click.option("-n", "n", type=int, help="At most this many routes a pair.  [default: 16, or 3 alternatives]")
@click.option(
    "--method",
    type=str.lower,
    metavar="NAME",
    help="simulation (the default on a graph), one of sample's, alternatives, or shortest.",
)
@click.option("-t", "--temperature", type=float, help="Higher scatters more.  [default: 0.5]")
@options.drawing
@click.option("--unique/--repeats", default=None, help="Whether to discard repeated draws.  [default: unique]")
@click.option("--max-overlap", type=float, help="The most that any two alternatives may share.")
@options.overlap_radius
@options.min_separation
@options.scores(required=False, most=1)
@click.option("--budget", type=int, help="With a score, the most routes to score for each pair.  [default: 256]")
@click.option("--theta", type=float, help="How fast a route's share falls with its stretch.  [default: 10]")
@click.option("--beta", type=float, help="How much overlap lowers a route's share.  [default: 1]")
@click.option("--resume", is_flag=True, help="Go on in a used folder: the score in FILE.py has not changed.")
@click.option("--flows-only", is_flag=True, help="Store no routes.")
@click.option(
    "--flows",
    "files",
    metavar="FILE",
    multiple=True,
    help="Also write the flows as a picture, a table, a layer or a raster.",
)
@options.seed
@options.threads
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, in place of threads.")
@click.option("--chunk-size", type=int, help="Pairs in each task. It changes no row.")
@options.printing
@options.a_map
@click.argument("pairs", metavar="PAIRS")
def batch(scores: list[Any], scheduler: str | None, output: Output, **request: Any) -> None:
    """Find route sets and flows for a table of trips.

    PAIRS is a table, a TNTP trips file or a Moving AI scenario. Run it again to go on where it stopped. If the map
    has coordinates, it ends by drawing DIR/flows.png.
    """
    from manyways.cli.cluster import connected
    from manyways.readers.files import as_path, noting_files
    from manyways.readers.trips.trips import read_trips
    from manyways.studies.study import check_is_not_own
    from manyways.writers.save import check_destination

    folder, space = as_path("out", request["out"]), request["space"]
    request["score"] = next(iter(scores), None)
    with noting_files() as trip_files:
        request["pairs"] = read_trips(request["pairs"], space)
    files = Output([*output.files, *[str(folder / "flows.png")] * space.is_located])
    files.spare([*space.sources, *trip_files])
    for path in output.files:
        check_is_not_own(folder, check_destination(path, new_folder=folder))
    with connected(scheduler) as client, terminal.progress_bar("Routing", "pairs") as progress:
        study = mw.batch(client=client, progress=progress, **given(request))
    facts = study.summary()
    output.show(facts, [facts])
    if facts["failed"] == facts["pairs"]:
        raise mw.NoRouteError(f"No pair has a route. The reasons are in {folder / 'pairs'}.")
    files.save(study.field)


@main.command()
@click.option(
    "--using",
    metavar="EDGE",
    multiple=True,
    help="Only routes by this edge id or row,col. Repeat it for any of several.",
)
@click.option("--minus", metavar="DIR", help="Subtract the flows of another batch on the same edges or cells.")
@options.results
@options.a_map
@click.argument("folder", metavar="DIR")
def flows(space: "mw.Space", folder: str, using: tuple[str, ...], minus: str | None, output: Output) -> None:
    """Show a batch's flows, those by some edges, or a difference."""
    from manyways.studies.study import check_is_not_own

    chosen = [parse_item(space, text) for text in using]

    def opened(path: str) -> "mw.Study":
        for file in output.files:
            check_is_not_own(path, file)
        study = mw.Study.open(path, space)
        if not study.finished:
            terminal.note(f"The batch in {path} is unfinished: these are the flows of its first pairs.")
        return study

    def field_of(study: "mw.Study") -> "mw.Field":
        return study.select_link(chosen) if chosen else study.field

    field = field_of(study := opened(folder))
    if minus is not None:
        field -= field_of(other := opened(minus))
        if unlike := " and ".join(study.unlike(other)):
            terminal.note(f"{folder} and {minus} have different {unlike}, which alone can make their flows differ.")
        lost, lost_by_other = (each.summary()["unrouted_demand"] for each in (study, other))
        if lost != lost_by_other:
            terminal.note(
                f"Demand without a route is in no flow: {lost:,.6g} in {folder}, and {lost_by_other:,.6g} in {minus}."
            )
    values = field.values
    facts = {f"{field.kind}s": int((values != 0).sum()), "least": float(values.min()), "most": float(values.max())}
    output.show(facts, [facts])
    output.save(field)
