"""`--scheduler ADDRESS`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from manyways.cli import terminal
from manyways.core.errors import InputError, needing_extras


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A Dask client, or `None` without an address."""
    if address is None:
        yield None
        return
    with needing_extras("--scheduler"):
        from distributed import Client
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            terminal.note(f"Waiting for workers to join {address}.")
        yield client
