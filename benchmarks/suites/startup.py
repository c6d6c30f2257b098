"""Whole commands, each in a new process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import maps
from benchmarks.harness import Row, agree, at_most, timed


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        caches = {"NUMBA_CACHE_DIR": folder, "MPLCONFIGDIR": folder}

        def command(*arguments: object) -> str:
            program = [Path(sys.executable).with_name("manyways"), *map(str, arguments)]
            done = subprocess.run(program, cwd=folder, env=os.environ | caches, check=True, capture_output=True)
            return done.stderr.decode()

        first, notes = timed(lambda: command("demo"), 1)
        agree("Compiling" in notes, "the first run does not say that it compiles")
        yield at_most("The first `manyways demo`, which compiles", first, 25)
        later, notes = timed(lambda: command("demo"), 2)
        agree("Compiling" not in notes, "a later run compiles")
        yield at_most("A later `manyways demo`", later, 25)._replace(target="compiles nothing")
        yield at_most("`manyways --help`", timed(lambda: command("--help"), 5)[0], 0.3)
        route = ("route", maps.DATA / "movingai/dao/arena.map", "--from", "11,1", "--to", "40,40")
        yield at_most("`manyways route` on a 49² map", timed(lambda: command(*route), 5)[0], 1.5)
