"""Run a study's chunks on a Dask cluster, whose workers need no shared disk."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pickle import PicklingError
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from manyways.core.errors import InputError
from manyways.studies.chunk import Chunk, Executor, run_chunk
from manyways.studies.job import Job, release
from manyways.studies.pairs import Pairs


class _JobPlugin(WorkerPlugin):  # type: ignore[misc]
    """The scheduler sends a plugin to each worker once, also to those that join or restart later."""

    def __init__(self, job: Job) -> None:
        self.job, self.release = job, release()


def _run_on_worker(plugin: str, pairs: Pairs) -> Chunk:
    sent = get_worker().plugins[plugin]
    if sent.release != release():
        raise InputError(f"A Dask worker has {release()}, but this is {sent.release}. Install the same on all.")
    return run_chunk(sent.job, pairs)


def check_client(client: object) -> None:
    if not isinstance(client, Client):
        raise InputError(f"client must be a dask.distributed.Client, such as Client(address), not {client!r}.")


@contextmanager
def dask_executor(job: Job, client: Any, name: str) -> Iterator[Executor]:
    """A later run under the same `name` replaces what a killed one left on the workers."""
    try:
        client.register_plugin(_JobPlugin(job), name)
    except (TypeError, PicklingError, ImportError, AttributeError) as error:
        advice = "They need the same manyways, and a score that pickles and whose imports they have"
        raise InputError(f"Cannot send the job to the Dask workers: {error}. {advice}.") from error
    pool = client.get_executor(pure=False)
    try:
        yield Executor(
            lambda pairs: pool.submit(_run_on_worker, name, pairs), lambda: sum(client.nthreads().values()) or 1
        )
    except (OSError, CancelledError, ClosedClientError, KilledWorker) as error:
        if client.status == "running" and not isinstance(error, KilledWorker | CancelledError | CommClosedError):
            raise  # the score's own
        raise InputError(f"The Dask cluster failed: {error!r}. Run the batch again to go on.") from error
    finally:
        pool.shutdown(wait=False)
        if client.status == "running":
            with suppress(OSError, ClosedClientError):
                client.unregister_worker_plugin(name)
