"""The result of `manyways matrix`: the values, with the names of the places and how far each was snapped."""

import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import manyways as mw
from manyways.cli import terminal
from manyways.core.arrays import Floats
from manyways.core.errors import needing_extras
from manyways.readers.files import as_path, plain_name
from manyways.readers.patches import LAYERS, RASTERS
from manyways.search.one_to_many.matrix import ON_CLOSED_STREETS
from manyways.search.shared.located import Locator, first_few, place_at
from manyways.spaces.patches import Patches
from manyways.writers.columns.measures import place_name
from manyways.writers.csv_file import cell_text
from manyways.writers.save import check_folder, replacing


class Side(NamedTuple):
    """The starts, or the goals."""

    names: list[str]
    places: list[Any]
    snapped: list[str]
    snap_distances: Floats
    closed: list[str]  # the names of those on closed streets
    are_polygons: bool = False

    @classmethod
    def read(cls, path: str, space: "mw.Space", role: str, field: str | None) -> "Side":
        file = as_path(f"{role}s", path)
        if plain_name(file).suffix in RASTERS:
            return cls._of_patches(Patches.of(file))
        if plain_name(file).suffix in LAYERS and (polygons := _polygons_in(file, field)):
            return cls._of_patches(polygons)._replace(are_polygons=True)
        with needing_extras("Reading a table of places"):
            from manyways.readers.trips.places import read_places

        (names, places, table), locator = read_places(file, space), Locator(space)
        usual, nearest = located = locator.locate(places, role)
        bad, closed = locator.unusable(located)
        if bad:
            first, *others = bad
            more = f" Nor can these be used: {first_few([repr(names[at]) for at in others])}." * bool(others)
            raise table.error(first, f"Place {names[first]!r}: {bad[first]}{more}")
        indices, distances = (np.where(usual.indices < 0, *both) for both in zip(nearest, usual, strict=True))
        distances[list(closed)], terminals = [snap.distance for snap in closed.values()], locator.terminals
        snapped = [
            place_name(closed[row].place if row in closed else place_at(space, terminals, index), space)
            for row, index in enumerate(indices.tolist())
        ]
        return cls(names, places, snapped, distances, [names[row] for row in closed])

    @classmethod
    def _of_patches(cls, patches: Patches) -> "Side":
        if not (labels := patches.labels):
            raise mw.InputError(f"{patches.sources[0]} holds no patch: no cell is above 0.")
        areas = [mw.AnyOf(patches, label=label) for label in labels]
        return cls(list(map(str, labels)), areas, [f"patch {label}" for label in labels], np.zeros(len(labels)), [])

    def records(self) -> list[dict[str, Any]]:
        rows = zip(self.names, self.snapped, self.snap_distances.tolist(), strict=True)
        return [dict(zip(("name", "place", "snap_distance"), row, strict=True)) for row in rows]


def _polygons_in(layer: Path, field: str | None) -> Patches | None:
    """`None` if it has points."""
    with needing_extras("Reading a layer of places"):
        from manyways.readers.lines.features import read_features
    try:
        read_features(layer, "Point")
    except mw.InputError as as_points:
        try:
            return Patches.of(layer, field)
        except mw.InputError as as_patches:
            raise mw.InputError(" As patches: ".join(dict.fromkeys(map(str, (as_points, as_patches))))) from None
    return None


@dataclass(frozen=True)
class Matrix:
    starts: Side
    goals: Side
    totals: dict[str, Floats]  # by what they are of

    @classmethod
    def between(cls, space: "mw.Space", starts: Side, goals: Side, of: Sequence[str], threads: int | None) -> "Matrix":
        names: Sequence[str | None] = list(dict.fromkeys(of)) or [None]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ON_CLOSED_STREETS)  # the note has their names
            totals = {
                name or "cost": mw.matrix(space, starts.places, goals.places, of=name, threads=threads)
                for name in names
            }
        if closed := list(dict.fromkeys(starts.closed + goals.closed)):
            terminal.note(f"{ON_CLOSED_STREETS}: {first_few(list(map(repr, closed)))}.")
        found = cls(starts, goals, totals)
        found._note_cut_off()
        return found

    def _note_cut_off(self) -> None:
        """As beside a closure, where a one-way street is open but leads nowhere."""
        are_apart = np.array(self.starts.snapped)[:, None] != np.array(self.goals.snapped)
        has_route = are_apart & (next(iter(self.totals.values())) < np.inf)
        for words, side, axis in (("leaves", self.starts, 1), ("reaches", self.goals, 0)) if has_route.any() else ():
            names = compress(side.names, are_apart.any(axis) & ~has_route.any(axis))
            if cut_off := [repr(name) for name in names if name not in side.closed]:
                terminal.note(f"No route {words} these places: {first_few(cut_off)}.")

    @property
    def values(self) -> Floats:
        """Several totals lie along a first axis."""
        first, *others = self.totals.values()
        return np.stack([first, *others]) if others else first

    def figures(self) -> dict[str, Any]:
        found = {of: values[values < np.inf] for of, values in self.totals.items()}
        names = [*self.starts.names, *self.goals.names]
        distances = np.append(self.starts.snap_distances, self.goals.snap_distances)
        return {
            "starts": len(self.starts.names),
            "goals": len(self.goals.names),
            "pairs_without_a_route": len(self.starts.names) * len(self.goals.names) - max(map(len, found.values())),
            **{f"greatest_{of}": float(values.max()) if values.size else None for of, values in found.items()},
            "median_snap_distance": float(np.median(distances)),
            "greatest_snap_distance": float(distances.max()),
            "snapped_farthest": names[distances.argmax()] if distances.any() else None,
        }

    def record(self) -> dict[str, Any]:
        """JSON has no `inf`."""
        values = np.where(np.isfinite(self.values), self.values.astype(object), np.array(None)).tolist()
        of = list(self.totals) if len(self.totals) > 1 else next(iter(self.totals))
        return {"of": of, "starts": self.starts.records(), "goals": self.goals.records(), "values": values}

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

    rows, columns = np.indices((len(matrix.starts.names), len(matrix.goals.names)), np.int32).reshape(2, -1)
    sides = {"start": (matrix.starts, rows), "goal": (matrix.goals, columns)}
    names = {role: pa.array(side.names).take(which) for role, (side, which) in sides.items()}
    distances = {f"{role}_snap_distance": side.snap_distances[which] for role, (side, which) in sides.items()}
    totals = {f"total_{of}" if of in names | distances else of: values.ravel() for of, values in matrix.totals.items()}
    pq.write_table(pa.table(names | totals | distances), path)


_WRITERS: dict[str, Callable[[Matrix, Path], object]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".json": lambda matrix, path: path.write_text(json.dumps(matrix.record()), "utf-8"),
    ".npy": lambda matrix, path: np.save(path, matrix.values),
}


def checked_destination(name: str, of: Sequence[str]) -> Path:
    path = as_path("output", name)
    if path.suffix.lower() not in _WRITERS:
        raise mw.InputError(f"Cannot write {path}: a matrix's name must end in one of {', '.join(_WRITERS)}.")
    if path.suffix.lower() == ".csv" and len(set(of)) > 1:
        raise mw.InputError(f"Cannot write {path}: a .csv holds one matrix. Give one --of, or write .parquet or .json.")
    check_folder(path)
    return path
