"""Threads that stop when their work is no longer wanted. Ctrl-C reaches only the main one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class _Stopped(BaseException):
    pass


def check_stop() -> None:
    """Long work calls this between kernels."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise _Stopped


@contextmanager
def thread_pool(threads: int, *, wait: bool = True) -> Iterator[ThreadPoolExecutor]:
    """Whatever is still running when the block ends is stopped at its next check."""
    stop = Event()
    pool = ThreadPoolExecutor(threads, "manyways", initializer=_stop.set, initargs=(stop,))
    try:
        yield pool
    finally:
        stop.set()
        pool.shutdown(wait, cancel_futures=True)
