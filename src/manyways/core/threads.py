"""Work that stops when it is no longer wanted: in other threads, which Ctrl-C does not reach, or at a deadline."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from time import monotonic

from manyways.core.compiler import COMPILING

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class _Stopped(BaseException):
    pass


class TimeIsUp(BaseException):
    """Whoever sets a deadline catches it."""


def now() -> float:
    """The clock of deadlines, in seconds. It stands still while kernels compile, which they do only once."""
    return monotonic() - COMPILING.seconds


def check_stop() -> None:
    """Long work calls this between kernels."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise _Stopped
    if now() > _deadline.get():
        raise TimeIsUp


def is_time_up() -> bool:
    """`check_stop`, for work that has something to hand in first."""
    try:
        check_stop()
    except TimeIsUp:
        return True
    return False


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Within the block, `check_stop` raises `TimeIsUp` once `now` has passed the deadline."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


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
