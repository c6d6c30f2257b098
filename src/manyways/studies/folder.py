"""A study's folder, which is whole whenever its writer is killed.

Pairs are stored in order, in **parts**. A part's files are first written as drafts. Replacing flows.parquet, which
lists the parts that it sums, commits them. They are then moved into view, by the next run if need be.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from manyways import __version__
from manyways.arrays import Floats
from manyways.errors import InputError
from manyways.spaces.graph import Graph
from manyways.spaces.space import Space
from manyways.studies.chunk import Chunk

FORMAT, VERSION = "manyways batch", 1

_MANIFEST, _FLOWS, _LOCK, _DRAFTS = "manifest.json", "flows.parquet", ".manyways-lock", ".manyways-drafts"
_ELSEWHERE = "Nothing was changed. Give a new or empty folder."


def stored_job(path: Path) -> dict[str, Any] | None:
    """The job that a folder holds, or `None` if it is free for one."""
    with _reporting(path):
        names = {entry.name for entry in path.iterdir()} - {_LOCK, _DRAFTS} if path.exists() else set()
        if not names:
            return None
        try:
            manifest = json.loads((path / _MANIFEST).read_bytes())
            kind, version, job = manifest["format"], manifest["version"], dict(manifest["job"])
        except (FileNotFoundError, IsADirectoryError, ValueError, LookupError, TypeError):
            kind = None
    if kind != FORMAT:
        raise InputError(f"{path} holds other files, such as {min(names)}, and no batch's manifest. {_ELSEWHERE}")
    if version != VERSION:
        raise InputError(f"{path} holds a batch of format {version}, which needs a later manyways. {_ELSEWHERE}")
    return job


class Folder:
    def __init__(self, path: Path, space: Space, job: dict[str, Any]) -> None:
        self.path, self._space, self._job = path, space, job
        self.flows: Floats = np.zeros(space.costs.size)
        self._bounds = [0]  # of the parts
        self._kinds = ("pairs",) if job["flows_only"] else ("pairs", "routes")

    @property
    def done(self) -> int:
        return self._bounds[-1]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and pick up what an earlier one left."""
        self._check_job()
        with _reporting(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                held = FileLock(self.path / _LOCK, timeout=0).acquire()
            except Timeout:
                raise InputError(f"Another batch is running in {self.path}. Wait for it, or stop it.") from None
        with held:
            with _reporting(self.path):
                self._recover()
            try:
                yield
            except BaseException:
                self._vacate_if_empty()
                raise

    def _vacate_if_empty(self) -> None:
        """A job that fails at once, as with a mistyped score, must not bar the folder to the corrected one."""
        if not (self.path / _FLOWS).exists():
            with suppress(OSError):
                for kind in self._kinds:
                    (self.path / kind).rmdir()
                (self.path / _MANIFEST).unlink()

    def lost_parts(self) -> list[tuple[int, int]]:
        """The first and last pairs, the last left out, of committed parts whose files were deleted or cut short."""
        files = {
            span: [self.path / kind / _part_name(*span) for kind in self._kinds] for span in pairwise(self._bounds)
        }
        return [span for span, paths in files.items() if not all(map(_is_whole, paths))]

    def store(self, chunks: list[Chunk]) -> None:
        """Chunks in order: the next part, or one that was lost."""
        begin, end = chunks[0].first, chunks[-1].first + chunks[-1].size
        with _reporting(self.path):
            for kind in self._kinds:
                with self._draft(f"{kind}.{_part_name(begin, end)}") as file:
                    pq.write_table(pa.concat_tables(chunk.tables[kind] for chunk in chunks), file)
            if begin == self.done:
                self._commit(end, chunks)
            self._publish_drafts()

    def _commit(self, end: int, chunks: list[Chunk]) -> None:
        flows, bounds = self.flows.copy(), [*self._bounds, end]
        for chunk in chunks:
            flows[chunk.used] += chunk.flows
        if isinstance(self._space, Graph):
            columns = {"edge": np.arange(len(flows)), "flow": flows}
        else:
            rows, cols = np.nonzero(flows.reshape(self._space.shape))
            columns = {"row": rows, "col": cols, "flow": flows[flows != 0]}
        with self._draft(_FLOWS) as file:
            pq.write_table(pa.table(columns, metadata={"parts": json.dumps(bounds)}), file, use_dictionary=False)
        (self.path / _DRAFTS / _FLOWS).replace(self.path / _FLOWS)
        self.flows, self._bounds = flows, bounds

    def _check_job(self) -> bool:
        """Whether the folder already holds this job."""
        stored = stored_job(self.path)
        if stored is None:
            return False
        for name, ours in self._job.items():
            if stored.get(name) != ours:
                differs = f"its {name} is {stored.get(name)}, and this one's is {ours}"
                raise InputError(f"{self.path} holds a different job: {differs}. {_ELSEWHERE}")
        return True

    def _recover(self) -> None:
        if not self._check_job():
            manifest = {"format": FORMAT, "version": VERSION, "written_by": f"manyways {__version__}", "job": self._job}
            with self._draft(_MANIFEST) as file:
                file.write(json.dumps(manifest, indent=2).encode())
            (self.path / _DRAFTS / _MANIFEST).replace(self.path / _MANIFEST)
        if (self.path / _FLOWS).exists():
            self._read_flows()
        for kind in self._kinds:
            if strays := {part.name for part in (self.path / kind).glob("pairs-*-*.parquet")} - self._part_names():
                raise InputError(f"{self.path} is damaged: {_FLOWS} does not count {kind}/{min(strays)}. {_ELSEWHERE}")
            (self.path / kind).mkdir(exist_ok=True)
        self._publish_drafts()

    def _part_names(self) -> set[str]:
        return {_part_name(*span) for span in pairwise(self._bounds)}

    def _read_flows(self) -> None:
        try:
            table = pq.read_table(self.path / _FLOWS)
            self._bounds = json.loads(table.schema.metadata[b"parts"])
            where = tuple(table[name].to_numpy() for name in table.column_names[:-1])
            self.flows.reshape(self._space.costs.shape)[where] = table["flow"].to_numpy()
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{self.path} is damaged: {_FLOWS} is not as the batch wrote it. {_ELSEWHERE}") from None

    @contextmanager
    def _draft(self, name: str) -> Iterator[Any]:
        """It has its name only once it is whole."""
        (self.path / _DRAFTS).mkdir(exist_ok=True)
        unfinished = self.path / _DRAFTS / "unfinished"
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(unfinished.with_name(name))

    def _publish_drafts(self) -> None:
        committed = self._part_names()
        for draft in list((self.path / _DRAFTS).glob("*")):
            kind, _, name = draft.name.partition(".")
            if name in committed:
                draft.replace(self.path / kind / name)
            else:
                draft.unlink()


def _is_whole(part: Path) -> bool:
    try:
        pq.read_metadata(part)
    except (FileNotFoundError, ValueError):
        return False
    return True


def _part_name(begin: int, end: int) -> str:
    return f"pairs-{begin:010}-{end - 1:010}.parquet"


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot use the folder {path}: {error.strerror or error}. Nothing already written there is lost."
        ) from error
