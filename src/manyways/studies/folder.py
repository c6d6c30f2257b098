"""A study's folder, which is whole whenever its writer is killed.

Pairs are stored in order, in **parts**. A part's files are first written as drafts. Replacing flows.parquet, which
lists the parts that it sums, commits them. They are then moved into view, by the next run if need be.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.studies.assignment.sums import Grain, flows_of
from manyways.studies.chunk import Chunk, encoded
from manyways.studies.manifest import ELSEWHERE, MANIFEST, Manifest, reporting

_FINE = "fine_part"  # a column of unfinished flows, from which their exact sums are restored
_FLOWS, _LOCK, _DRAFTS = "flows.parquet", ".manyways-lock", ".manyways-drafts"


class Folder:
    """What had been committed when it was opened. Reading changes nothing, and needs no lock."""

    def __init__(self, path: Path, manifest: Manifest, shape: tuple[int, ...] | None = None) -> None:
        """`shape` is that of the flows, for a manifest that does not know it."""
        self.path, self.manifest = path, manifest
        self.bounds = [0]  # of the parts
        shape = tuple(manifest.shape or shape or ())
        self.flows: Floats = np.zeros(shape or 0)
        self._fine: Floats | None = None
        with reporting(path):
            if (path / _FLOWS).exists():
                self._read_flows(shape)
            elif stray := next(path.glob("*/pairs-*-*.parquet"), None):
                raise InputError(f"{path} is damaged: it has {stray.relative_to(path)}, but no {_FLOWS}. {ELSEWHERE}")

    @property
    def done(self) -> int:
        return self.bounds[-1]

    def parts(self, kind: str) -> list[Path]:
        """The files that hold the rows of pairs or of routes."""
        names = [_part_name(*span) for span in pairwise(self.bounds)]
        drafts = [self.path / _DRAFTS / f"{kind}.{name}" for name in names]
        return [draft if draft.exists() else self.path / kind / name for draft, name in zip(drafts, names, strict=True)]

    def lost_parts(self) -> list[tuple[int, int]]:
        """The first and last pairs, the last left out, of committed parts whose files were deleted or cut short."""
        files = zip(pairwise(self.bounds), *map(self.parts, self.manifest.kinds), strict=True)
        return [span for span, *paths in files if not all(map(_is_whole, paths))]

    def _read_flows(self, shape: tuple[int, ...]) -> None:
        try:
            table = pq.read_table(self.path / _FLOWS)
            self.bounds = json.loads(table.schema.metadata[b"parts"])
            where = tuple(table[name].to_numpy() for name in table.column_names if name not in ("flow", _FINE))
            least = tuple(int(axis.max(initial=-1)) + 1 for axis in where)
            # A graph's flows list every edge, and a grid's only the cells in use.
            fits = len(least) == len(shape) == 2 and np.all(np.less_equal(least, shape))
            self.flows = np.zeros(shape if fits else least)
            self.flows[where] = table["flow"].to_numpy()
            if _FINE in table.column_names:
                self._fine = np.zeros(self.flows.shape)
                self._fine[where] = table[_FINE].to_numpy()
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{self.path} is damaged: {_FLOWS} is not as the batch wrote it. {ELSEWHERE}") from None


class WritableFolder(Folder):
    _sums: Array

    @classmethod
    @contextmanager
    def claimed(cls, path: Path, wanted: Manifest, grain: Grain, *, resume: bool) -> Iterator["WritableFolder"]:
        """Keep other runs out, and pick up what an earlier one left."""
        cls._checked(path, wanted, resume)  # before the lock, which is a file too
        with reporting(path):
            path.mkdir(parents=True, exist_ok=True)
            try:
                held = FileLock(path / _LOCK, timeout=0).acquire()
            except Timeout:
                raise InputError(f"Another batch is running in {path}. Wait for it, or stop it.") from None
        with held:
            folder = cls._checked(path, wanted, resume)
            fine = np.zeros(folder.flows.shape) if folder._fine is None else folder._fine
            folder._sums = grain.restored(folder.flows, fine) if folder.done else np.zeros(fine.shape, np.complex128)
            with reporting(path):
                folder._recover()
            try:
                yield folder
            except BaseException:
                folder._vacate_if_empty()
                raise

    @classmethod
    def _checked(cls, path: Path, wanted: Manifest, resume: bool) -> "WritableFolder":
        stored = Manifest.read(path)
        if stored is not None:
            stored.check_is_same_job(path, wanted.job, resume=resume)
        folder = cls(path, stored or wanted, tuple(wanted.shape or ()))
        is_ours = folder.manifest.written_by == wanted.written_by
        if not is_ours and (folder.done < wanted.pair_count or folder.lost_parts()):
            raise InputError(
                f"{path} holds an unfinished batch of {folder.manifest.written_by}, and {wanted.written_by} may draw "
                f"other routes. Finish it with that release, or read it with mw.Study.open. {ELSEWHERE}"
            )
        return folder

    def store(self, chunks: list[Chunk]) -> None:
        """The next chunks, in order. One that is encoded is a part, and those between them are joined into one."""
        parts = [list(part) for _, part in groupby(chunks, lambda chunk: chunk.first if chunk.is_encoded else -1)]
        with reporting(self.path):
            self._commit([self._draft_part(part) for part in parts], chunks)
            self._publish_drafts()

    def restore(self, chunks: list[Chunk]) -> None:
        """Those of a part that was lost."""
        with reporting(self.path):
            self._draft_part(chunks)
            self._publish_drafts()

    def _draft_part(self, chunks: list[Chunk]) -> int:
        """Returns where it ends."""
        begin, end = chunks[0].first, chunks[-1].first + chunks[-1].size
        for kind in self.manifest.kinds:
            with self._draft(f"{kind}.{_part_name(begin, end)}") as file:
                if len(chunks) == 1 and chunks[0].is_encoded:
                    file.write(chunks[0].rows[kind])
                else:
                    file.write(encoded([chunk.table(kind) for chunk in chunks]))
        return end

    def _commit(self, ends: list[int], chunks: list[Chunk]) -> None:
        for chunk in chunks:
            chunk.loads.add_to(self._sums)
        flows, bounds = flows_of(self._sums), [*self.bounds, *ends]
        names, where = (["edge"], [np.arange(len(flows))]) if flows.ndim == 1 else (["row", "col"], np.nonzero(flows))
        columns = dict(zip(names, where, strict=True)) | {"flow": flows[tuple(where)]}
        if bounds[-1] < self.manifest.pair_count:
            columns[_FINE] = self._sums.imag[tuple(where)]
        with self._draft(_FLOWS) as file:
            pq.write_table(pa.table(columns, metadata={"parts": json.dumps(bounds)}), file, use_dictionary=False)
        (self.path / _DRAFTS / _FLOWS).replace(self.path / _FLOWS)
        self.flows, self.bounds = flows, bounds

    def _recover(self) -> None:
        if not (self.path / MANIFEST).exists():
            with self._draft(MANIFEST) as file:
                file.write(self.manifest.as_bytes())
            (self.path / _DRAFTS / MANIFEST).replace(self.path / MANIFEST)
        for kind in self.manifest.kinds:
            if strays := {part.name for part in (self.path / kind).glob("pairs-*-*.parquet")} - self._part_names():
                raise InputError(f"{self.path} is damaged: {_FLOWS} does not count {kind}/{min(strays)}. {ELSEWHERE}")
            (self.path / kind).mkdir(exist_ok=True)
        self._publish_drafts()

    def _vacate_if_empty(self) -> None:
        """A job that fails at once, as with a mistyped score, must not bar the folder to the corrected one."""
        if not (self.path / _FLOWS).exists():
            with suppress(OSError):
                for kind in self.manifest.kinds:
                    (self.path / kind).rmdir()
                (self.path / MANIFEST).unlink()

    def _part_names(self) -> set[str]:
        return {_part_name(*span) for span in pairwise(self.bounds)}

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
            if kind in self.manifest.kinds and name in committed:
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
