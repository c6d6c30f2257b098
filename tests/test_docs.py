"""The code in the README, the docs, the docstrings and the examples runs."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [path for path in sorted(ROOT.glob("src/**/*.py")) if ">>>" in path.read_text("utf-8")]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, request, tmp_path):
    """Blocks run in order, on one set of names. `<!-- data: FILE... -->` lays public maps beside those after it."""
    text, names = page.read_text("utf-8"), {}
    for files, language, code in re.findall(r"(?ms)<!-- data: (.+?) -->|^```(python|sh)\n(.*?)^```", text):
        for file in files.split():
            (tmp_path / Path(file).name).symlink_to(request.getfixturevalue("data") / file)
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in re.findall(r"(?m)^manyways (.*)", code.replace("\\\n", " ")):
            result = CliRunner().invoke(main, shlex.split(line, comments=True))
            assert result.exit_code == 0, (line, result.output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], file


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.name)
def test_docstrings(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in mw.__all__ if not re.search(rf"`(mw\.)?{name}\b", reference)] == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(example, tmp_path, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
    assert list(tmp_path.glob("*.png"))


def test_the_textbook_takes_110_steps(capsys):
    runpy.run_path(str(ROOT / "examples" / "textbook_maze.py"))
    textbook, bfs, astar = map(int, re.findall(r"(\d+) steps", capsys.readouterr().out))
    assert textbook == 110
    assert astar < bfs <= 48
