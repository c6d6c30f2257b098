"""The polygons of a GeoJSON, GeoPackage or Shapefile layer."""

from pathlib import Path

from manyways.geo.areas import Area, areas_in
from manyways.readers.files import file_error, naming_file, plain_name
from manyways.readers.lines.features import BINARY, LAYER_EXTENSIONS, features_in, read_json, read_layer


def read_areas(path: Path) -> list[Area]:
    extension = plain_name(path).suffix
    if extension not in LAYER_EXTENSIONS:
        raise file_error(path, f"Areas are read from {', '.join(LAYER_EXTENSIONS)}. Convert it, as with ogr2ogr.")
    with naming_file(path):
        if extension in BINARY:
            return [Area.of(*read_layer(path, extension, "Polygon", None)[1:])]
        root = read_json(path)
        features_in(path, root)  # refuses other JSON
        return areas_in(root)
