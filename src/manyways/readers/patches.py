"""The patches of a raster of labels, or of a layer of polygons."""

from pathlib import Path

from manyways.core.errors import InputError, needing_extras
from manyways.geo.georeference import Georeference
from manyways.process.forks import delaying_forks
from manyways.readers.files import FilePath, as_path, file_error, naming_file, noting_files, plain_name
from manyways.readers.grids.npy import read_numbers
from manyways.spaces.grid.cells import check_grid_shape
from manyways.spaces.patches import Labels, Patches, Polygons

RASTERS, LAYERS = (".tif", ".tiff", ".asc", ".npy"), (".geojson", ".json", ".gpkg", ".shp")


@delaying_forks()
def read_patches(given: FilePath, field: str | None = None) -> Patches:
    path = as_path("patches", given)
    extension = plain_name(path).suffix
    if extension not in (*RASTERS, *LAYERS):
        raise file_error(path, f"Patches are read from {', '.join((*RASTERS, *LAYERS))}. Convert it first.")
    with noting_files() as opened, needing_extras(f"Reading {path}"), naming_file(path):
        if extension in LAYERS:
            patches = _of_layer(path, extension, field)
        elif field is not None:
            raise InputError("A raster has no fields: its cells hold the labels. Leave out the field.")
        else:
            patches = Labels(read_numbers(path)) if extension == ".npy" else _of_raster(path)
    patches.sources = tuple(dict.fromkeys([path, *opened]))
    return patches


def _of_raster(path: Path) -> Patches:
    from manyways.readers.rasters.raster import crs_beside, opened_band

    with opened_band(path, None) as band:
        check_grid_shape(band.shape)
        values = band.read((slice(None), slice(None)))
    where = Georeference(band.shape, 1, band.transform, None)
    return Labels(values, where, None if band.transform is None else band.crs or crs_beside(path))


def _of_layer(path: Path, extension: str, field: str | None) -> Patches:
    from manyways.geo.areas import Area
    from manyways.readers.lines.features import BINARY, features_in, read_json, read_layer

    if extension in BINARY:
        table, shapes, crs = read_layer(path, extension, "Polygon", None, with_key=extension == ".gpkg")
        return Polygons.of_features([Area.of([shape], crs) for shape in shapes], table.to_pydict(), field)
    features_in(path, root := read_json(path))  # refuses other JSON
    return Polygons.in_layer(root, field)
