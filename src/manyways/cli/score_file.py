"""`--score`: a formula, or `my.py:function`."""

import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

from manyways.errors import InputError
from manyways.scores import Score, parse


def load_score(text: str) -> Any:
    file, _, name = text.rpartition(":")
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
    if not isinstance(function, Score):
        return _guarded(function, path, yields=False)
    return Score(function.__name__, _guarded(function.of_all, path, yields=function.in_turn), in_turn=function.in_turn)


def _guarded(function: Callable[[Any], Any], path: Path, *, yields: bool) -> Callable[[Any], Any]:
    """Not `_blamed_on` as a decorator: that holds a generator, which cannot be sent to a cluster."""

    def returning(argument: Any) -> Any:
        with _blamed_on(path):
            return function(argument)

    def yielding(argument: Any) -> Iterator[Any]:
        with _blamed_on(path):
            yield from function(argument)

    return wraps(function)(yielding if yields else returning)


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    """Turn a fault in the user's code into one message with its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"The score failed in {where}: {type(error).__name__}: {error}") from error
