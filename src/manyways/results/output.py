"""The methods by which results reach plots and writers. Each is one lazy import."""

from os import PathLike
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PlotAndSave:
    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw this on its map. The options are those of the matching function in `manyways.plots`."""
        from manyways.plots import plot

        return plot(self, ax, **options)

    def save(self, path: str | PathLike[str] | IO[Any], **options: Any) -> None:
        """Write a file, atomically, or to an open file or buffer. The options are those of `save`."""
        from manyways.writers.save import save

        save(self, path, **options)

    def _repr_html_(self) -> str:
        from manyways.plots.notebook import html_of

        return html_of(self)


class GeoInterface(PlotAndSave):
    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """GeoJSON in WGS 84, as Shapely, GeoPandas and Folium take it."""
        from manyways.writers.geojson import geo_interface

        return geo_interface(self)
