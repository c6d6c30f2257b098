"""`Study`: a finished batch."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manyways.arrays import Floats
from manyways.errors import InputError
from manyways.formats.files import FilePath, as_path
from manyways.results.field import Field

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `batch` returns. Its rows stay on disk until they are asked for.

    Attributes:
        path: The folder.
        seed: The job's. Pair i was drawn with the seed `(seed << 32) + i`.
        field: The flows, with their map.
    """

    path: Path
    seed: int
    field: Field

    @property
    def flows(self) -> Floats:
        """The demand that crosses each edge id or cell."""
        return self.field.values

    def routes(self) -> Any:
        """A pandas table with a row for each route."""
        if not (self.path / "routes").is_dir():
            raise InputError(f"{self.path} keeps flows only. Run the batch into another folder without flows_only.")
        return self._dataset("routes").to_table().to_pandas()

    def pairs(self) -> Any:
        """A pandas table with a row for each pair. `problem` says why one has no route."""
        return self._dataset("pairs").to_table().to_pandas()

    def summary(self) -> dict[str, Any]:
        """How many pairs were routed and how many failed, with their demand and the first failure's reason."""
        totals: dict[str, Any] = dict.fromkeys(("pairs", "failed", "routes", "demand", "unrouted_demand"), 0)
        first_problem = None
        for part in self._dataset("pairs").get_fragments():
            rows = part.to_table(columns=["pair", "demand", "routes", "problem"])
            counts, demand = rows["routes"].to_numpy(), rows["demand"].to_numpy()
            failed = (counts == 0).nonzero()[0]
            sums = len(rows), len(failed), int(counts.sum()), float(demand.sum()), float(demand[failed].sum())
            totals = {name: total + more for (name, total), more in zip(totals.items(), sums, strict=True)}
            if first_problem is None and len(failed):
                first_problem = f"Pair {rows['pair'][failed[0]]}: {rows['problem'][failed[0]]}"
        return totals | {"seed": self.seed, "first_problem": first_problem}

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the flows on the map."""
        return self.field.plot(ax, **options)

    def save(self, path: FilePath) -> None:
        """Write the flows as a picture, a table, a layer or a raster."""
        check_is_not_own(self.path, path)
        self.field.save(path)

    def __repr__(self) -> str:
        counts = "{pairs:,} pairs, {failed:,} failed, {routes:,} routes".format_map(self.summary())
        return f"<Study in {self.path}: {counts}>"

    def _dataset(self, kind: str) -> Any:
        from pyarrow.dataset import dataset

        parts = sorted((self.path / kind).glob("pairs-*.parquet"))
        if not parts:
            raise InputError(f"{self.path / kind} is gone or empty. Run the batch again.")
        return dataset(list(map(str, parts)))


def check_is_not_own(folder: FilePath, path: FilePath) -> None:
    own, target = Path(folder).resolve(), as_path("path", path).resolve()
    if target in (own / "flows.parquet", own / "manifest.json") or target.parent in (own / "routes", own / "pairs"):
        raise InputError(f"Cannot write {path}: that place belongs to the batch itself. Choose another name.")
