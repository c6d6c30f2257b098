"""`Manifest`: what a study's folder says of itself, in every format that a release has written."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from manyways.core.errors import InputError

FORMAT, VERSION = "manyways batch", 3
MANIFEST = "manifest.json"
ELSEWHERE = "Nothing was changed. Give a new or empty folder."

_SCORED_STRETCH_IN_FORMAT_1 = 1.5
_LITTER = re.compile(r"\..*|thumbs\.db|desktop\.ini|icon\r|lost\+found", re.IGNORECASE)  # and our own lock and drafts


@dataclass(frozen=True)
class Manifest:
    written_by: str
    job: dict[str, Any]
    shape: list[int] | None  # of the flows. Format 1 has neither this nor what follows
    layout: str | None  # tells whether a map has the same edges or cells
    inputs: list[str]  # the files of its map and trips, which no result is saved over

    @classmethod
    def read(cls, folder: Path, advice: str = ELSEWHERE) -> "Manifest | None":
        """`None` if the folder is free for a job."""
        with reporting(folder):
            names = [entry.name for entry in folder.iterdir()] if folder.exists() else []
            if not (names := [name for name in names if not _LITTER.fullmatch(name)]):
                return None
            try:
                stored = json.loads((folder / MANIFEST).read_bytes())
                if stored["format"] == FORMAT and stored["version"] in range(1, VERSION + 1):
                    stored = _from_format_1(stored) if stored["version"] == 1 else stored
                    manifest = cls(**{field.name: stored[field.name] for field in fields(cls)})
                    _ = manifest.pair_count, manifest.seed, manifest.method, manifest.kinds
                    return manifest
                later = stored["version"] if stored["format"] == FORMAT else None
            except (FileNotFoundError, IsADirectoryError, ValueError, LookupError, TypeError, AttributeError):
                later = None
        if later is not None:
            raise InputError(f"{folder} holds a batch of format {later}, which needs a later manyways. {ELSEWHERE}")
        raise InputError(f"{folder} holds other files, such as {min(names)}, and no batch's manifest. {advice}")

    @property
    def pair_count(self) -> int:
        return int(self.job["pairs"].split()[0])

    @property
    def seed(self) -> int:
        return int(self.job["seed"])

    @property
    def method(self) -> str:
        return str(self.job["method"])

    @property
    def is_random(self) -> bool:
        """Whether the seed can change its routes."""
        return self.method not in ("shortest", "alternatives")

    @property
    def kinds(self) -> tuple[str, ...]:
        """The folders of rows."""
        return ("pairs",) if self.job["flows_only"] else ("pairs", "routes")

    def as_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, "version": VERSION} | asdict(self), indent=2).encode()

    def check_is_same_job(self, folder: Path, job: dict[str, Any], *, resume: bool) -> None:
        """With `resume`, the user vouches for what cannot be compared."""
        advice = f"{ELSEWHERE} To read what it holds, use mw.Study.open."
        stored, ours = self.job["score"], job["score"]
        if self.layout is None and ours and job["max_stretch"] is None:  # format 1 wrote down the default of its day
            job = job | {"max_stretch": _SCORED_STRETCH_IN_FORMAT_1}
        for name, value in job.items():
            if name == "snapping" and name not in self.job:  # before format 3, no row held a snap distance
                continue
            if self.job.get(name) != value and not (name == "score" and stored and ours):
                differs = f"its {name} is {_shown(self.job.get(name))}, and this one's is {_shown(value)}"
                raise InputError(f"{folder} holds a different job: {differs}. {advice}")
        if not ours:
            return
        is_known = ours["ready"] and stored["ready"]
        compared = "digest" if stored["digest"] else "text"
        if stored[compared] != ours[compared] and (stored["digest"] or is_known):
            other = "has other arrays or shapes" if stored["text"] == ours["text"] else f"is {ours['text']}"
            raise InputError(
                f"{folder} holds a different job: its score is {stored['text']}, and this one's {other}. {advice}"
            )
        if not (is_known or resume):
            raise InputError(
                f"{folder} holds a batch with the score {stored['text']}, and there is no telling whether that has "
                "changed, as only a formula of ready scores can be compared. If it is the same, give resume=True "
                f"(--resume). {advice}"
            )


def _shown(value: Any) -> Any:
    return value["text"] if isinstance(value, dict) else value


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """A score was its text and a digest of its bytecode. The text alone tells a formula that has no arrays."""
    job = dict(stored["job"])
    if job["score"] is not None:
        text = job["score"].rpartition(" (")[0]
        job["score"] = {"text": text, "digest": None, "ready": not re.search(r"\barray\b", text)}
    return stored | {"job": job, "shape": None, "layout": None, "inputs": []}


@contextmanager
def reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot use the folder {folder}: {error.strerror or error}. Nothing already written there is lost."
        ) from error
