"""Imports point only upward in the house, and kernels are compiled as they claim."""

import ast
import re
import weakref
from collections import Counter
from pathlib import Path

import numba
import numpy as np
import pytest
from oracles import triangulation

import manyways as mw
from manyways.core.compiler import SOURCES
from manyways.core.path_kernels import count_users
from manyways.search.landmarks import Landmarks

SOURCE = Path(__file__).resolve().parents[1] / "src" / "manyways"
HOUSE = [
    "__init__ process core",
    "geo",
    "spaces",
    "results",
    "scores",
    "search",
    "sampling",
    "choosing",
    "readers writers plots storage",
    "studies",
    "warmup",
    "cli __main__",
]
LEVEL = {name: level for level, names in enumerate(HOUSE) for name in names.split()}
CONVENIENCE = re.compile(
    r"plot|save|route|prepared|to_frame|_repr_html_|__geo_interface__|from_(file|networkx|scipy|frame|successors)"
)


def imported_parts(node):
    """Leaves out the one lazy import that each convenience method of a space or a result may make."""
    if (
        isinstance(node, ast.FunctionDef)
        and CONVENIENCE.fullmatch(node.name)
        and node.args.args[0].arg in ("self", "cls")
    ):
        assert sum(isinstance(inner, ast.ImportFrom) for inner in ast.walk(node)) <= 1
        return
    if isinstance(node, ast.ImportFrom | ast.Import):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for package, _, inner in ((prefix + alias.name).partition(".") for alias in node.names):
            if package == "manyways" and inner != "__version__":
                yield inner.partition(".")[0]
    for child in ast.iter_child_nodes(node):
        yield from imported_parts(child)


def test_the_compile_cache_is_keyed_on_all_that_kernels_are_made_from():
    """Or a change elsewhere would leave stale machine code in use."""
    keyed = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__") for path in SOURCES
    }
    for path in SOURCE.rglob("*.py"):
        text = path.read_text("utf-8")
        if path in SOURCES:
            assert set(re.findall(r"(?m)^from (manyways\S*) import", text)) <= keyed, path
        else:
            assert not re.search(r"@(\w*kernel|helper)\b", text), path


def test_a_spaces_workspaces_and_landmarks_go_with_it(as_if_large):
    graph, start, goal = triangulation(50)
    mw.shortest(graph, start, goal)
    network = graph.network
    held = [network.prepared(Landmarks), network.workspaces.frontiers[0].cost, network.workspaces.queues[0].key]
    held = list(map(weakref.ref, held))
    del graph, network
    assert [reference() for reference in held] == [None] * 3


def test_imports_point_upward():
    wrong = []
    for path in sorted(set(SOURCE.rglob("*.py")) - {SOURCE / "__init__.py"}):
        own = LEVEL[path.relative_to(SOURCE).with_suffix("").parts[0]]
        parts = imported_parts(ast.parse(path.read_text("utf-8")))
        wrong += [(path.name, part) for part in parts if LEVEL.get(part, LEVEL["cli"]) > own]
    assert wrong == []


def test_at_most_ten_files_ask_whether_a_space_is_a_grid_or_a_graph():
    """Outside `spaces`, by type or by a sign of it. Each is a file that a new kind of space would have to change."""
    by_type = r"(isinstance\(.*[,|] \(?|case |type\(.*\) (is|==) )(Grid|Graph)"
    by_sign = r"(graph|grid|\.edges|crowding) is (not )?None|(flows|costs)\.ndim == |(item|place)_kind [=!]= ['\"]"
    asking = [
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.py")
        if SOURCE / "spaces" not in path.parents and re.search(f"{by_type}|{by_sign}", path.read_text("utf-8"))
    ]
    assert "plots/pictures.py" in asking
    assert len(asking) <= 10, asking


def test_no_room_has_over_15_files():
    sizes = Counter(path.parent for path in SOURCE.rglob("*.py"))
    assert [room for room, size in sizes.items() if size > 15] == []


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="only under make test-bounds")
def test_bounds_checks_are_really_on():
    with pytest.raises(IndexError):
        count_users(np.array([0, 1]), np.array([1], np.uint32), np.zeros(1, np.uint32), np.zeros(1))
