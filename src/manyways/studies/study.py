"""`Study`: the results of a batch."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn

import numpy as np

from manyways.core.arrays import Floats, digest
from manyways.core.errors import InputError, needing_extras
from manyways.process.lazy import cached_property
from manyways.readers.files import FilePath, as_path
from manyways.results.field import Field
from manyways.spaces.space import Space, check_space
from manyways.studies.manifest import MANIFEST, Manifest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from manyways.studies.folder import Folder


class Study:
    """What `batch` and `Study.open` return. Its rows stay on disk until they are asked for.

    Attributes:
        path: The folder.
        seed: The job's.
        flows: The demand that crosses each edge id or cell.
        finished: Whether every pair is done. If not, the rows and flows are those of the first pairs.
    """

    def __init__(self, folder: "Folder", space: Space | None, inputs: Collection[Path] = ()) -> None:
        self._folder, self._space, self._inputs = folder, space, [*inputs, *map(Path, folder.manifest.inputs)]
        self.path, self.seed = folder.path, folder.manifest.seed
        self.flows: Floats = folder.flows
        self.finished = folder.done == folder.manifest.pair_count

    @classmethod
    def open(cls, folder: FilePath, space: Space | None = None) -> "Study":
        """A finished or unfinished batch of any release, from its folder alone. Nothing in that is changed.

        Args:
            space: Its map, which is needed only to draw or save the flows.
        """
        with needing_extras("A batch"):
            from manyways.studies.folder import Folder

        path = as_path("folder", folder).absolute()
        if (manifest := Manifest.read(path, "Give the folder that holds manifest.json.")) is None:
            raise InputError(f"There is no batch in {path}: the folder is {'empty' if path.exists() else 'missing'}.")
        if space is not None:
            check_space(space)
        opened = Folder(path, manifest, None if space is None else space.costs.shape)
        if space is not None:
            _check_is_its_map(opened, space)
        return cls(opened, space)

    @cached_property
    def field(self) -> Field:
        """The flows, with their map. Subtract another study's for a difference to draw."""
        return self._placed(self.flows)

    def flows_using(self, edges: Any) -> Floats:
        """Like `flows`, but only of the routes that use any of these edge ids, or on a grid any of these cells.

        `Graph.edges_between` gives the ids of the edges from one node to another.

        Raises:
            InputError: The folder holds no routes, or the edges are not its map's.
        """
        from manyways.studies.assignment.select_link import flows_using, selection

        self._check_has_routes()
        shape = self.flows.shape
        selected = selection(edges, shape)
        with self._dataset("pairs") as pairs, self._dataset("routes") as routes:
            if not routes.files:
                return np.zeros(shape)
            demand = pairs.to_table(columns=["demand"])[0].to_numpy()
            return flows_using(selected, routes, demand, self._folder.manifest.job["n"], shape)

    def select_link(self, edges: Any) -> Field:
        """`flows_using`, with the map, to plot or save."""
        return self._placed(self.flows_using(edges))

    def unlike(self, other: "Study") -> list[str]:
        """Which of "seeds" and "trips" differ, and so change the flows whatever the map does. Internal."""
        ours, theirs = self._folder.manifest, other._folder.manifest
        differs = {
            "seeds": ours.seed != theirs.seed and ours.is_random and theirs.is_random,
            "trips": ours.pair_count != theirs.pair_count or not self._has_trips_of(other),
        }
        return [name for name in differs if differs[name]]

    def _has_trips_of(self, other: "Study") -> bool:
        """A closure may change where the ends of a failed pair snap, so those are not compared."""
        if self._folder.manifest.job["pairs"] == other._folder.manifest.job["pairs"]:
            return True
        if not (done := min(self._folder.done, other._folder.done)):
            return False
        ours, theirs = self.pairs()[:done], other.pairs()[:done]
        ends = (ours["routes"] > 0) & (theirs["routes"] > 0), ["start", "goal"]
        return bool(ours["demand"].equals(theirs["demand"]) and ours.loc[ends].equals(theirs.loc[ends]))

    def __sub__(self, other: object) -> NoReturn:
        raise InputError("To compare two studies, subtract their fields: after.field - before.field.")

    __rsub__ = __sub__

    def _check_has_routes(self) -> None:
        if "routes" not in self._folder.manifest.kinds:
            raise InputError(
                f"{self.path} keeps flows only, and no routes. Run the batch into another folder without flows_only."
            )

    def _placed(self, flows: Floats) -> Field:
        if self._space is None:
            raise InputError("Drawing or saving the flows needs their map: use mw.Study.open(folder, space).")
        space = self._space.read_from([*self._space.sources, *self._inputs]) if self._inputs else self._space
        return Field(space, flows, "flow", per_edge=True)

    def routes(self) -> Any:
        """A pandas table with a row for each route."""
        self._check_has_routes()
        with self._dataset("routes") as routes:
            return routes.to_table().to_pandas()

    def pairs(self) -> Any:
        """A pandas table with a row for each pair. `problem` says why one has no route."""
        with self._dataset("pairs") as pairs:
            return pairs.to_table().to_pandas()

    def summary(self) -> dict[str, Any]:
        """How many pairs were done and how many failed, with their demand and the first failure's reason.

        With a score, `proven` counts the pairs whose route is proven best. If the batch is unfinished, `pairs_left`
        says how many it has still to do.
        """
        names = ["routes", "demand"]
        with self._dataset("pairs") as pairs:  # whole, so that no sum depends on where the parts were cut
            rows = pairs.to_table(columns=names) if pairs.files else {name: [] for name in names}
            counts, demand = (np.asarray(rows[name]) for name in names)
            failed = np.flatnonzero(counts == 0)
            first_problem = f"Pair {failed[0]}: {pairs.take(failed[:1])['problem'][0]}" if len(failed) else None
            is_scored = "proven" in pairs.schema.names
            proven = {"proven": pairs.to_table(columns=["proven"])[0].to_pylist().count(True)} if is_scored else {}
        totals = {"pairs": len(counts), "failed": len(failed), "routes": int(counts.sum())}
        demands = {"demand": float(demand.sum()), "unrouted_demand": float(demand[failed].sum())}
        left = {} if self.finished else {"pairs_left": self._folder.manifest.pair_count - self._folder.done}
        return totals | proven | demands | left | {"seed": self.seed, "first_problem": first_problem}

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the flows on the map."""
        return self.field.plot(ax, **options)

    def save(self, path: FilePath | IO[Any], *, format: str | None = None) -> None:
        """Write the flows as a picture, a table, a layer or a raster."""
        if isinstance(path, str | PathLike):
            check_is_not_own(self.path, path)
        self.field.save(path, format=format)

    def __repr__(self) -> str:
        counts = "{pairs:,} pairs, {failed:,} failed, {routes:,} routes".format_map(self.summary())
        return f"<Study in {self.path}: {counts}{'' if self.finished else ', unfinished'}>"

    @contextmanager
    def _dataset(self, kind: str) -> Iterator[Any]:
        from pyarrow.dataset import dataset

        try:
            yield dataset(list(map(str, self._folder.parts(kind))))
        except (OSError, ValueError) as error:
            raise InputError(f"Some of {self.path / kind} is gone or damaged. Run the batch again. ({error})") from None


def _check_is_its_map(folder: "Folder", space: Space) -> None:
    """Other costs or rules do no harm, but other edges or cells would put flows in the wrong place."""
    manifest = folder.manifest
    if folder.flows.shape != space.costs.shape or manifest.layout not in (None, digest(space.layout())):
        raise InputError(
            f"The flows in {folder.path} belong to a map with other edges or cells than {space}. Read the map as it "
            f"was read for {manifest.written_by}, or leave it out to open the rows alone."
        )
    if manifest.layout is None and manifest.job["map"] != space.fingerprint(scored=manifest.job["score"] is not None):
        warnings.warn(f"{space} has the size of the map of {folder.path}, but is not the same.", stacklevel=3)


def check_is_not_own(folder: FilePath, path: FilePath) -> None:
    own, target = Path(folder).resolve(), as_path("path", path).resolve()
    if target in (own / "flows.parquet", own / MANIFEST) or target.parent in (own / "routes", own / "pairs"):
        raise InputError(f"Cannot write {path}: that place belongs to the batch itself. Choose another name.")
