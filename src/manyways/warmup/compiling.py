"""`compile`: get kernels ready before they are needed."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec

from manyways.core import checks
from manyways.core.errors import InputError
from manyways.spaces.space import Space, check_space
from manyways.warmup.jobs import JOBS, basics, index_map
from manyways.warmup.maps import stand_ins


def compile(
    space: Space | None = None,
    *,
    only: str | Iterable[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> None:
    """Compile the kernels that later calls will need, or load them from the cache, so that no such call waits.

    Args:
        space: Only what this kind of map needs. Its own indexes are built too. By default, every kind.
        only: Only what these functions need, such as `["shortest", "save"]`. By default, all.
        progress: Called with the work done and the work planned.
    """
    if space is not None:
        check_space(space)
    checks.callback("progress", progress)
    jobs = [basics, *dict.fromkeys(job for name in _names(only) for job in JOBS[name])]
    makers = list(stand_ins(space))
    for number, make in enumerate(makers):
        small = make()
        for done, job in enumerate(jobs, number * len(jobs)):
            if progress is not None:
                progress(done, len(makers) * len(jobs))
            job(small)
    if space is not None:
        index_map(space)
    if progress is not None:
        progress(len(makers) * len(jobs), len(makers) * len(jobs))


def _names(only: str | Iterable[str] | None) -> list[str]:
    if only is None:
        has_tables = all(map(find_spec, ("pyarrow", "filelock")))
        return [name for name in JOBS if has_tables or name != "batch"]
    names = list(only) if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    if not names:
        raise InputError("only names no function. Leave it out to compile all.")
    return [checks.one_of("only", name, JOBS) for name in names]
