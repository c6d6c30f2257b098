"""Makes `os.fork` safe while other threads use the library.

A child has only the thread that forked, so a lock that another thread held would stay locked. The library's own locks
are reset in the child. The state behind those of Numba, the import system and C libraries cannot be, so a fork waits
until no other thread is using it.
"""

import _imp
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from time import monotonic, sleep
from types import FrameType
from typing import Any, TypeVar
from weakref import WeakSet

_Lock = TypeVar("_Lock")

_MOST_SECONDS = 120.0  # the thread that is waited for may itself be waiting for the one that forks
_POLL_SECONDS = 0.002

_resettable: WeakSet[Any] = WeakSet()
_entry = threading.RLock()  # to `delaying_forks`, and to a fork
_delaying: set[int] = set()  # threads
_forking = threading.local()


def reset_on_fork(lock: _Lock) -> _Lock:
    """A child finds it unlocked. So what it guards must be usable after every statement, and run no user code."""
    _resettable.add(lock)
    return lock


@contextmanager
def delaying_forks() -> Iterator[None]:
    """For calls to libraries that have locks of their own. It must not wait for another thread to enter this."""
    thread = threading.get_ident()
    if thread in _delaying:
        yield
        return
    try:
        with _entry:
            _delaying.add(thread)
        yield
    finally:
        _delaying.discard(thread)


def _before_fork() -> None:
    _forking.held = held = ExitStack()
    deadline = monotonic() + _MOST_SECONDS
    if _hold(held, _entry, deadline):
        while monotonic() < deadline:
            with ExitStack() as attempt:
                if _hold_compiler_and_imports(attempt, deadline):
                    held.push(attempt.pop_all())
                    return
            sleep(_POLL_SECONDS)
    warnings.warn(
        f"After {_MOST_SECONDS:g} s another thread is still reading, saving, compiling or importing for manyways. "
        "The forked child may hang if it does the same.",
        RuntimeWarning,
        stacklevel=2,
    )


def _hold_compiler_and_imports(held: ExitStack, deadline: float) -> bool:
    """Whether no other thread is at work. None can then start: an import begins by taking the import lock."""
    if _delaying - {threading.get_ident()} or _is_importing():
        return False
    locks = _compiler_locks()
    if not all(_hold(held, lock, deadline) for lock in locks):
        return False
    _imp.acquire_lock()
    held.callback(_imp.release_lock)
    return not _is_importing() and locks == _compiler_locks()


def _hold(held: ExitStack, lock: Any, deadline: float) -> bool:
    if is_held := lock.acquire(timeout=max(deadline - monotonic(), 0)):
        held.callback(lock.release)
    return bool(is_held)


def _compiler_locks() -> list[Any]:
    """Numba's, and llvmlite's, which any thread takes when it collects the compiler's garbage."""
    numba = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
    llvm = getattr(getattr(sys.modules.get("llvmlite.binding.ffi"), "lib", None), "_lock", None)
    return [wrapper._lock for wrapper in (numba, llvm) if wrapper is not None]


def _is_importing() -> bool:
    return any(_imports_for_us(top) for thread, top in sys._current_frames().items() if thread != threading.get_ident())


def _imports_for_us(frame: FrameType | None) -> bool:
    """Whether a thread is importing a module of ours, or one that we called for. Other imports may never end."""
    is_in_import = False
    while frame is not None:
        module = frame.f_globals.get("__name__")
        if frame.f_code.co_name == "_find_and_load":
            is_in_import, module = True, frame.f_locals.get("name")
        if is_in_import and str(module).partition(".")[0] == "manyways":
            return True
        frame = frame.f_back
    return False


def _in_parent() -> None:
    if (held := vars(_forking).pop("held", None)) is not None:  # none if the fork began before the hooks were set
        held.close()


def _in_child() -> None:
    _in_parent()
    _delaying.intersection_update({threading.get_ident()})
    for lock in _resettable:
        lock._at_fork_reinit()


reset_on_fork(_entry)
if hasattr(os, "register_at_fork"):
    # These lock themselves for a fork, and the threads that we wait for may need them. The newest hook runs first.
    import_module("logging")
    import_module("concurrent.futures.thread")
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
