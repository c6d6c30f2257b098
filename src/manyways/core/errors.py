"""The errors that manyways raises, also when a library that only some features need is missing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ManywaysError(Exception):
    """The base of every error that manyways raises on purpose."""


class InputError(ManywaysError, ValueError):
    """A value, place or file that cannot be used. The message says which, and what to do."""

    names_file = False  # whether the message begins with the name of one


class NoRouteError(ManywaysError):
    """No route leads from the start to the goal."""


_EXTRA_OF = {
    **dict.fromkeys(("osmium", "PIL", "pyogrio", "pyproj", "rasterio", "shapely", "yaml"), "geo"),
    **dict.fromkeys(("bs4", "filelock", "openpyxl", "pandas", "pyarrow", "python_calamine"), "table"),
    "bokeh": "html",
    "distributed": "dask",
}


@contextmanager
def needing_extras(purpose: str) -> Iterator[None]:
    """Wrap imports: a library that an extra would have installed becomes an error with the command to run."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in _EXTRA_OF:
            raise
        extra = _EXTRA_OF[library]
        raise InputError(
            f"{purpose} needs {library}, which is not installed. Install the extra manyways[{extra}]: "
            f'in a checkout, run {sys.executable} -m pip install ".[{extra}]"'
        ) from None
