"""The 9th DIMACS Challenge's graphs (.gr) and their coordinates (.co)."""

import re
from pathlib import Path

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Floats, Ints
from manyways.readers.degrees import could_be_degrees
from manyways.readers.files import FilePath, file_error, filled_lines, plain_name, unexpected
from manyways.readers.nodes import find_coords, in_steps, numbered_nodes, positions_of
from manyways.readers.rows import Rows
from manyways.spaces.graph.graph import Graph, check_graph_size

_COMMENT = re.compile(r"^[ \t]*c.*", re.MULTILINE)


def read_dimacs(
    path: Path, *, cost: str = "weight", coords: FilePath | None = None, geographic: bool | None = None
) -> Graph:
    line, (node_count, arc_count) = _read_problem_line(path, "p sp NODES ARCS")
    checks.one_of("cost", cost, ["weight", "steps"])
    check_graph_size(node_count, arc_count)
    arcs = Rows(path, line, 3, "an arc, 'a TAIL HEAD WEIGHT'", _without_comments, tag="a")
    arcs.check_count(arc_count, "arcs")
    tails, heads, weights = arcs.node_ids(0), arcs.node_ids(1), arcs.costs(2)
    nodes = numbered_nodes(arcs, node_count)
    name = plain_name(path).stem + ".co"
    # The challenge gives each region's coordinates once, under the name of its distance graph.
    coords_path = find_coords(path, coords, geographic, name, name.replace("-road-t.", "-road-d."))
    xy, geographic = (None, False) if coords_path is None else _read_coordinates(coords_path, nodes, geographic)
    graph = Graph(tails, heads, weights, nodes=nodes, coords=xy, geographic=geographic, attrs={"weight": weights})
    return in_steps(graph) if cost == "steps" else graph


def _read_coordinates(path: Path, nodes: Ints, geographic: bool | None) -> tuple[Floats, bool]:
    line, (count,) = _read_problem_line(path, "p aux sp co NODES")
    if count != len(nodes):
        raise file_error(path, f"These are coordinates for {count:,} nodes, but the graph has {len(nodes):,}.", line)
    rows = Rows(path, line, 3, "a node, 'v ID X Y'", _without_comments, tag="v")
    rows.check_count(count, "nodes")
    xy = positions_of(nodes, rows)
    degrees = xy / 1e6 if np.array_equal(xy, np.rint(xy)) else xy
    if geographic is None:
        geographic = could_be_degrees(degrees)
    return degrees if geographic else xy, geographic


def _read_problem_line(path: Path, form: str) -> tuple[int, list[int]]:
    """The number of the first line after the comments, and the counts that stand for the capitals in `form`."""
    pattern = re.sub("[A-Z]+", "([0-9]{1,30})", form)
    for line, text in filled_lines(path):
        if counts := re.fullmatch(pattern, " ".join(text.split())):
            return line, list(map(int, counts.groups()))
        if not _COMMENT.match(text):
            raise unexpected(path, line, f"the DIMACS problem line {form!r}", text)
    raise file_error(path, f"The file ends before the DIMACS problem line {form!r}.")


def _without_comments(text: str) -> str:
    return _COMMENT.sub("", text) if "c" in text else text  # the test is far faster than the search
