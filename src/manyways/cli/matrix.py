"""The result of `manyways matrix`: the values, with the names of the places and how far each was snapped."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import manyways as mw
from manyways.core.arrays import Floats
from manyways.core.errors import needing_extras
from manyways.readers.files import as_path
from manyways.search.shared.located import Locator, place_at
from manyways.writers.csv_file import cell_text
from manyways.writers.save import check_folder, replacing


class Side(NamedTuple):
    """The starts, or the goals."""

    names: list[str]
    places: list[Any]
    snapped: list[str]
    snap_distances: Floats

    @classmethod
    def read(cls, path: str, space: "mw.Space", role: str) -> "Side":
        with needing_extras("Reading a table of places"):
            from manyways.readers.trips.places import read_places

        (names, places, table), locator = read_places(as_path(f"{role}s", path), space), Locator(space)
        indices, distances = locator.locate(places, role).usual
        if len(bad := np.flatnonzero(indices < 0).tolist()):
            reason = locator.problems[-indices.item(bad[0])].reason
            others = f" In all, {len(bad):,} places cannot be used." * (len(bad) > 1)
            raise table.error(bad[0], f"Place {names[bad[0]]!r}: {reason}{others}")
        terminals = locator.terminals
        return cls(names, places, [str(place_at(space, terminals, index)) for index in indices.tolist()], distances)

    def records(self) -> list[dict[str, Any]]:
        rows = zip(self.names, self.snapped, self.snap_distances.tolist(), strict=True)
        return [dict(zip(("name", "place", "snap_distance"), row, strict=True)) for row in rows]


@dataclass(frozen=True)
class Matrix:
    starts: Side
    goals: Side
    of: str
    values: Floats

    def figures(self) -> dict[str, Any]:
        found, names = self.values[self.values < np.inf], [*self.starts.names, *self.goals.names]
        distances = np.append(self.starts.snap_distances, self.goals.snap_distances)
        return {
            "starts": len(self.starts.names),
            "goals": len(self.goals.names),
            "pairs_without_a_route": self.values.size - found.size,
            f"greatest_{self.of}": float(found.max()) if found.size else None,
            "median_snap_distance": float(np.median(distances)),
            "greatest_snap_distance": float(distances.max()),
            "snapped_farthest": names[distances.argmax()] if distances.any() else None,
        }

    def record(self) -> dict[str, Any]:
        """JSON has no `inf`."""
        values = np.where(np.isfinite(self.values), self.values.astype(object), np.array(None)).tolist()
        return {"of": self.of, "starts": self.starts.records(), "goals": self.goals.records(), "values": values}

    def save(self, path: Path) -> None:
        try:
            with replacing(path) as draft:
                _WRITERS[path.suffix.lower()](self, draft)
        except OSError as error:
            raise mw.InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _write_csv(matrix: Matrix, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(cell_text, ["start", *matrix.goals.names])) + "\r\n")
        for name, row in zip(matrix.starts.names, matrix.values, strict=True):
            file.write(",".join([cell_text(name), *map(repr, row.tolist())]) + "\r\n")


def _write_parquet(matrix: Matrix, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows, columns = np.indices(matrix.values.shape, np.int32).reshape(2, -1)
    sides = {"start": (matrix.starts, rows), "goal": (matrix.goals, columns)}
    names = {role: pa.array(side.names).take(which) for role, (side, which) in sides.items()}
    distances = {f"{role}_snap_distance": side.snap_distances[which] for role, (side, which) in sides.items()}
    of = f"total_{matrix.of}" if matrix.of in names | distances else matrix.of
    pq.write_table(pa.table(names | {of: matrix.values.ravel()} | distances), path)


_WRITERS: dict[str, Callable[[Matrix, Path], object]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".json": lambda matrix, path: path.write_text(json.dumps(matrix.record()), "utf-8"),
    ".npy": lambda matrix, path: np.save(path, matrix.values),
}


def checked_destination(name: str) -> Path:
    path = as_path("output", name)
    if path.suffix.lower() not in _WRITERS:
        raise mw.InputError(f"Cannot write {path}: a matrix's name must end in one of {', '.join(_WRITERS)}.")
    check_folder(path)
    return path
