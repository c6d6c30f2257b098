"""`--score`: a formula, or `my.py:function`."""

import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import Any

from manyways.core.errors import InputError
from manyways.scores.parsing import parse
from manyways.scores.tree import as_score

_OPERATOR = re.compile(r"[+*(]|\s[-/]\s")


def load_score(text: str) -> Any:
    file, _, name = text.rpartition(":")
    is_one_function = name.isidentifier() and (not _OPERATOR.search(file) or Path(file).expanduser().is_file())
    if ".py:" in text.lower() and _OPERATOR.search(text) and name and not is_one_function:
        raise InputError(
            f"A formula cannot hold a file's function, as {text!r} does. Combine them inside the file, as in "
            "`mixed = manyways.scores.cost + f`, and give --score FILE.py:mixed."
        )
    if text.lower().endswith((".py", ".py:")):
        raise InputError(f"Name the function too, as in --score {text.rstrip(':')}:score.")
    if not file.lower().endswith(".py"):
        return parse(text)
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"There is no score file {path}.")
    sys.path.insert(0, str(path.resolve().parent))  # as for a script, so that it can import its neighbours
    with _blamed_on(path):
        names = runpy.run_path(str(path), run_name=path.stem)
    function = names.get(name)
    if not callable(function):
        defined = [key for key, value in names.items() if callable(value) and not key.startswith("_")]
        raise InputError(f"{path} has no function {name!r}. It has: {', '.join(defined) or 'none'}.")
    return as_score(function).with_functions(partial(_guarded, path))


def _guarded(path: Path, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Not `_blamed_on` as a decorator: that holds a generator, which cannot be sent to a cluster."""

    @wraps(function, updated=())
    def guarded(argument: Any) -> Any:
        with _blamed_on(path):
            return function(argument)

    return guarded


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    """Turn a fault in the user's code into one message with its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"The score failed in {where}: {type(error).__name__}: {error}") from error
