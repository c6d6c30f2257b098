"""The one home of compiler options and of the disk cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.cpython.unsafe import numbers
from numba.extending import overload, register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting, whose atomic operations would slow inner loops
# and make threads contend for the arrays that they share.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INLINED = {**_OPTIONS, "forceinline": True}

_PACKAGE = Path(__file__).parents[1]
SOURCES = sorted([*_PACKAGE.glob("core/*.py"), *_PACKAGE.rglob("*kernels.py")])  # all that machine code is made from
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()[:12]
_INTERPRETED = bool(vars(numba.config)["DISABLE_JIT"])
_CHECKED = "_checked" * bool(vars(numba.config)["BOUNDSCHECK"])  # Numba's cache would mix the two kinds of code


_InNamedFolder, *_OTHER_LOCATORS = CompileResultCacheImpl._locator_classes


class _InNamedFolderToRead(_InNamedFolder):  # type: ignore[misc, valid-type]
    """Numba would pass over a cache in NUMBA_CACHE_DIR that it cannot add to, as in a read-only container."""

    def ensure_cache_path(self) -> None:
        if not Path(self.get_cache_path()).is_dir():
            super().ensure_cache_path()


class _Locating(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_InNamedFolderToRead, *_OTHER_LOCATORS)


class _DisposableCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be written, costs a compilation and no more."""

    _impl_class = _Locating

    def load_overload(self, types: Any, *arguments: Any) -> Any:
        try:
            found = super().load_overload(types, *arguments)
            # Two processes that compile a kernel for different types at once may write to the same file.
            return found if found is None or found.signature.args == tuple(types) else None
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def kernel(function: _Function, *, nogil: bool = True) -> _Function:
    """Compile a function that Python calls, on first use, and keep the machine code on disk."""
    if _INTERPRETED:  # as in machine code, whole numbers wrap round and division by zero gives inf
        return np.errstate(all="ignore")(function)
    # Numba names cache files after the function and watches its file alone. With the digest in the name,
    # a change to any helper or tuple starts a new cache.
    function.__qualname__ += f"_{_DIGEST}{_CHECKED}"
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        dispatcher._cache = _DisposableCache(function)
    return cast(_Function, dispatcher)


def brief_kernel(function: _Function) -> _Function:
    """A `kernel` that keeps Python's lock, since handing it to another thread would take longer than the call."""
    return kernel(function, nogil=False)


def quick_kernel(function: _Function, *, nogil: bool = True) -> _Function:
    """A `kernel` for short calls, on which Numba would spend 3 µs finding out the type of each array in each tuple.

    Its machine code is picked by the arguments' classes alone, so their arrays must never vary in dtype or layout.
    """
    dispatcher: Any = kernel(function, nogil=nogil)
    by_classes: dict[tuple[type, ...], Callable[..., Any]] = {}

    def call(*arguments: Any) -> Any:
        compiled = by_classes.get(classes := (*map(type, arguments),))
        if compiled is None:
            compiled = by_classes[classes] = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(_Function, dispatcher if _INTERPRETED else call)


def brief_quick_kernel(function: _Function) -> _Function:
    return quick_kernel(function, nogil=False)


def helper(function: _Function) -> _Function:
    """Let kernels call a function, inlined. From Python it stays a plain function."""
    return cast(_Function, register_jitable(**_INLINED)(function))


def method(name: str) -> Callable[..., Any]:
    """A helper that calls a method of its first argument, a named tuple. It is picked when compiling, and inlined."""

    def call(*arguments: Any) -> Any:
        return getattr(type(arguments[0]), name)(*arguments)

    def choose(*arguments: Any) -> Any:
        return getattr(arguments[0].instance_class, name)

    overload(call, jit_options=_INLINED, strict=False)(choose)
    return call


def trailing_zeros(word: Any) -> int:
    """The position of the lowest set bit of a uint64 that has one. In a kernel it is one instruction."""
    return (int(word) & -int(word)).bit_length() - 1


@overload(trailing_zeros, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_trailing_zeros(_: Any) -> Callable[[Any], Any]:
    return lambda word: numba.int64(numbers.trailing_zeros(word))


class _Stopwatch(event.Listener):  # type: ignore[misc]
    """Of the time that has gone into compiling kernels, which holds a lock and may be nested."""

    seconds, _depth, _began = 0.0, 0, 0.0

    def on_start(self, _: object) -> None:
        self._began, self._depth = self._began if self._depth else perf_counter(), self._depth + 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        self.seconds += 0.0 if self._depth else perf_counter() - self._began


COMPILING = _Stopwatch()
event.register("numba:compile", COMPILING)


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once, if this process has to compile a kernel and cannot load it from the cache."""
    pending = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
