"""Transportation Networks' link files (`_net.tntp`) and their node files (`_node.tntp`)."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Floats, Ints
from manyways.geo.projection import is_geographic
from manyways.readers.degrees import links_look_like_degrees
from manyways.readers.files import FilePath, file_error, filled_lines, plain_name, unexpected
from manyways.readers.nodes import find_coords, in_steps, numbered_nodes, positions_of
from manyways.readers.rows import Rows
from manyways.readers.tables.columns import unit_in
from manyways.spaces.graph.graph import Graph, check_graph_size

# The usual columns in their usual order, each with the ways in which files spell it.
_COLUMNS = {
    "init_node": r"(init|tail|from)([ _]?node)?",
    "term_node": r"(term|head|to)([ _]?node)?",
    "capacity": r"(total[ _])?capacity",
    "length": r"length",
    "free_flow_time": r"free[ _-]?flow[ _]?(travel[ _])?time|ff?time|fftt?",
    "b": r"b",
    "power": r"power",
    "speed": r"speed([ _]limit)?",
    "toll": r"toll",
    "link_type": r"(link[ _])?type",
}
_NODES, _LINKS, _FIRST_THRU = "NUMBER OF NODES", "NUMBER OF LINKS", "FIRST THRU NODE"
_NOT_LINKS = "Links are in the _net file, not in a _node, _trips or _flow file."
_NODE_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".geojson", ".json", ".gpkg", ".shp")


def read_tntp(
    path: Path, *, cost: str = "free_flow_time", coords: FilePath | None = None, geographic: bool | None = None
) -> Graph:
    lines = filled_lines(path)
    counts = _read_metadata(path, lines)
    names, links = _read_links(path, lines)
    links.check_count(counts[_LINKS], "links")
    tails, heads = links.node_ids(0), links.node_ids(1)
    attrs: dict[str, Array] = dict(zip(names, [tails, heads, *links.numbers.T[2:]], strict=True))
    checks.one_of("cost", cost, [*names[2:], "steps"])
    costs = links.costs(names.index(cost)) if cost in names else np.ones(len(tails))
    nodes = np.union1d(tails, heads)
    if len(nodes) != counts[_NODES]:  # if it is, the ids need not run from 1, and in some networks do not
        nodes = numbered_nodes(links, counts[_NODES])
    coords_path = find_coords(path, coords, geographic, *_node_file_names(path))
    xy, crs = (None, None) if coords_path is None else _read_nodes(coords_path, nodes)
    if crs is not None and geographic not in (None, is_geographic(crs)):
        crs = None
    if xy is not None and crs is None and geographic is None:
        starts, ends = (xy[nodes.searchsorted(end)] for end in (tails, heads))
        geographic = links_look_like_degrees(xy, starts, ends, [attrs["length"]] if "length" in attrs else [])
    zones = nodes[nodes < counts.get(_FIRST_THRU, 0)]
    graph = Graph(
        tails, heads, costs, nodes=nodes, coords=xy, geographic=bool(geographic), crs=crs, attrs=attrs, zones=zones
    )
    units = _stated_units(path)
    graph = graph.with_attr_units(units.get)
    return graph.described(unit=units.get(cost)) if cost in names else in_steps(graph)


def read_tags(path: Path, lines: Iterator[tuple[int, str]], advice: str) -> Iterator[tuple[int, str, str]]:
    """Consume the lines up to `<END OF METADATA>`: each one's number, tag and value. `advice` is for a file of none."""
    for line, text in lines:
        if text.startswith("~"):
            continue
        tagged = re.fullmatch(r"<([^>]*)>(.*)", text)
        if tagged is None:
            raise unexpected(path, line, "a tag such as <NUMBER OF ZONES> or <END OF METADATA>", text, advice=advice)
        tag, advice = " ".join(tagged[1].upper().split()), ""
        yield line, tag, _only_numbers(tagged[2]).strip()
        if tag == "END OF METADATA":
            break


def _read_metadata(path: Path, lines: Iterator[tuple[int, str]]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for line, tag, value in read_tags(path, lines, _NOT_LINKS):
        if tag in (_NODES, _LINKS, _FIRST_THRU):
            if not re.fullmatch(r"-?\d{1,30}" if tag == _FIRST_THRU else r"\d{1,30}", value):
                raise unexpected(path, line, f"a whole number after <{tag}>", value)
            counts[tag] = int(value)
    for tag in _NODES, _LINKS:
        if tag not in counts:
            raise file_error(path, f"The metadata has no <{tag}>. {_NOT_LINKS}")
    check_graph_size(counts[_NODES], counts[_LINKS])
    return counts


def _read_links(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[list[str], Rows]:
    """The names of the columns, from the `~` line above the links if there is one, and the links."""
    names: list[str] = []
    for line, text in lines:
        if text.startswith("~"):
            words = _column_names(text)
            if words[:2] == ["init_node", "term_node"] or {"length", "free_flow_time"} <= set(words[2:5]):
                names = words
            if len(set(names)) < len(names):
                raise file_error(path, "Two columns have the same name.", line)
        elif width := len(_only_numbers(text).split()):
            names = names or list(_COLUMNS)[: max(width, 3)]
            names += [f"column_{column + 1}" for column in range(len(names), width)]
            expected = f"{len(names)} numbers ({' '.join(names)})"
            return names, Rows(path, line - 1, len(names), expected, _only_numbers)
    raise file_error(path, "The file ends before its first link.")


def _column_names(heading: str) -> list[str]:
    text = re.sub(r"\([^)]*\)|[~;]", " ", heading.lower()).strip()  # units stand in brackets
    if "\t" in text:
        words = ["_".join(cell.split()) for cell in text.split("\t") if cell.strip()]
    else:
        usual = "|".join(rf"\b({form})\b" for form in _COLUMNS.values())
        words = re.sub(usual, lambda name: name[0].replace(" ", "_"), text).split()
    return [next((name for name, form in _COLUMNS.items() if re.fullmatch(form, word)), word) for word in words]


def _node_file_names(path: Path) -> list[str]:
    stem = plain_name(path).stem
    before, _, after = stem.rpartition("_net") if "_net" in stem else (stem, "", "")
    return [f"{before}_{word}{ending}.tntp" for ending in (after, "") for word in ("node", "nodes")]


def _stated_units(path: Path) -> dict[str, str | None]:
    """The unit in brackets after a column's name in the heading, as in `Length (ft)`. The format fixes none."""
    units: dict[str, str | None] = {}
    for _, text in takewhile(lambda line: line[1].startswith(("<", "~")), filled_lines(path)):
        for before, unit in re.findall(r"([^()]*)\(([^()]*)\)", text):
            for column in _column_names(before)[-1:]:
                units.setdefault(column, unit_in(f"{column} {unit}"))
    return units


def _read_nodes(path: Path, nodes: Ints) -> tuple[Floats, str | None]:
    """The positions, and their reference system if the file tells."""
    if plain_name(path).suffix not in _NODE_TABLES:
        return _read_positions(path, nodes), None
    from manyways.readers.tables.node_table import read_node_table  # needs an extra

    listed = read_node_table(path)
    return listed.positions_of(nodes), listed.crs


def _read_positions(path: Path, nodes: Ints) -> Floats:
    skip, width, y_first = 0, 3, False
    for line, text in filled_lines(path):
        words = _only_numbers(text).lower().split()
        if words and words[0].lstrip("-")[:1].isdecimal():
            width = max(len(words), 3)
            break
        skip = line
        y_first |= len(words) > 2 and words[-2].startswith(("y", "lat")) and words[-1].startswith(("x", "lon"))
    xy = positions_of(nodes, Rows(path, skip, width, "a node's id, x and y", _only_numbers))
    return xy[:, ::-1] if y_first else xy


def _only_numbers(text: str) -> str:
    return re.sub("~.*", "", text).replace(";", " ")
