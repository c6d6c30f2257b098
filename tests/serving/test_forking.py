"""Real forks, each in a program of its own, whose whole process group is ended whatever happens."""

import os
import re
from pathlib import Path

import pytest
from programs import run

import manyways as mw

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")


@pytest.mark.parametrize("scene", ["importing", "compiling", "querying", "holding_locks", "beside_an_endless_import"])
def test_a_child_answers_whatever_other_threads_were_doing(scene, tmp_path):
    assert not re.search("RuntimeWarning|Exception ignored", run("forking", scene, folder=tmp_path).stderr)


def test_no_lock_is_left_out():
    """A new lock is reset in a child, or taken only while forks are delayed, or made for one call."""
    source, found = Path(mw.__file__).parent, set()
    for path in source.rglob("*.py"):
        if re.search(
            r"(?<!reset_on_fork\()\bR?Lock\(\)|from functools import.*cached_property", path.read_text("utf-8")
        ):
            found.add(path.relative_to(source).as_posix())
    delaying = {"readers/tables/delimited.py", "writers/save.py"}
    assert found == {"process/forks.py", "process/lazy.py", "sampling/collect.py", *delaying}
