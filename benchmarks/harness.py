"""Timing, and the rows that suites report."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class Row(NamedTuple):
    job: str
    ours: str
    beside: str
    result: str
    target: str  # for developers: printed, and left out of the docs
    met: bool | None  # None: reported without a target


def timed(
    work: Callable[[], Any], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    """The best of several runs, in seconds, and the result. Warm up first if there is only one."""
    best = float("inf")
    for _ in range(repeats):
        began = clock()
        result = work()
        best = min(best, clock() - began)
    return best, result


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e9)} ns"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def versus(job: str, ours: float, peer: str, theirs: float, target: float | None) -> Row:
    """How many times faster we are than a peer."""
    ratio = theirs / ours
    wanted, met = ("", None) if target is None else (f"{figure(target)}×", ratio >= target)
    result = f"{figure(ratio)}×" + (f", **{figure(1 / ratio)} times slower**" if ratio < 1 else "")
    return Row(job, duration(ours), f"{peer}: {duration(theirs)}", result, wanted, met)


def versus_fastest(job: str, ours: float, peers: dict[str, float], target: float | None) -> Row:
    return versus(job, ours, *min(peers.items(), key=lambda peer: peer[1]), target)


def at_most(job: str, ours: float, limit: float, show: Callable[[float], str] = duration, beside: str = "") -> Row:
    return Row(job, show(ours), beside, "", f"≤ {show(limit)}", ours <= limit)


def agree(condition: bool, what: str) -> None:
    """A timing of wrong answers is worthless."""
    if not condition:
        raise SystemExit(f"The answers differ: {what}")


@contextmanager
def quiet() -> Iterator[None]:
    """Discard what a peer's compiled code prints."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(kept, 1)
            os.close(kept)


def extra_memory(setup: str, work: str) -> float:
    """Bytes by which `work` raises the peak resident memory of a new process that has run `setup`. Linux only."""
    program = f"""
import re, numpy as np, manyways as mw
def status(name): return 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
{setup}
before = status("VmRSS")
{work}
print(status("VmHWM") - before)
"""
    return float(subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout)


def each_once(
    work: Callable[..., Any], trips: Sequence[Any], clock: Callable[[], float] = time.perf_counter
) -> tuple[float, list[Any]]:
    """The mean seconds of `work(start, goal)` over one pass of the trips, and the results."""
    seconds, results = timed(lambda: [work(*trip) for trip in trips], 1, clock)
    return seconds / len(trips), results
