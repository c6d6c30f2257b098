"""`read`: a space from a file, by its extension."""

from collections.abc import Collection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from manyways.core.errors import needing_extras
from manyways.readers.advice import advice_for, check_is_no_table
from manyways.readers.files import (
    COMPRESSIONS,
    FilePath,
    as_path,
    file_error,
    naming_file,
    noting_files,
    open_bytes,
    plain_name,
)
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid

TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")  # of trips and nodes; a map in .txt is a maze
GRID_OPTIONS = ("moves", "cut_corners", "cell_size")
GRAPH_OPTIONS = ("cost", "coords", "geographic")
TABLE_OPTIONS = (*GRAPH_OPTIONS, "tail", "head", "directed", "crs", "tolerance")
LAYER_OPTIONS = ("cost", "directed", "layer", "tolerance", "crs", "geographic")
RASTER_OPTIONS = ("moves", "cut_corners", "nodata", "band", "crs", "geographic")

# For each extension: its reader, as "module:function" in this package, imported on first use; and its options.
FORMATS: dict[str, tuple[str, tuple[str, ...]]] = {
    ".map": ("grids.movingai:read_map", GRID_OPTIONS),
    ".scen": ("grids.movingai:read_scenario_grid", GRID_OPTIONS),
    ".txt": ("grids.maze:read_maze", GRID_OPTIONS),
    ".maze": ("grids.maze:read_maze", GRID_OPTIONS),
    ".npy": ("grids.npy:read_npy", (*GRID_OPTIONS, "nodata")),
    ".gr": ("graphs.dimacs:read_dimacs", GRAPH_OPTIONS),
    ".tntp": ("graphs.tntp:read_tntp", GRAPH_OPTIONS),
    ".osm": ("osm.osm:read_osm", ("profile", "cost")),
    ".pbf": ("osm.osm:read_osm", ("profile", "cost")),
    ".graphml": ("graphs.graphml:read_graphml", ("cost", "crs")),
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".parquet"), ("tables.edge_table:read_edge_table", TABLE_OPTIONS)),
    **dict.fromkeys((".geojson", ".json", ".gpkg", ".shp"), ("lines.line_layer:read_line_layer", LAYER_OPTIONS)),
    **dict.fromkeys((".tif", ".tiff", ".asc"), ("rasters.raster:read_raster", RASTER_OPTIONS)),
    **dict.fromkeys((".png", ".pgm", ".bmp", ".gif", ".jpg", ".jpeg"), ("rasters.image:read_image", GRID_OPTIONS)),
    **dict.fromkeys((".yaml", ".yml"), ("rasters.ros_map:read_ros_map", ("moves", "cut_corners"))),
}


def read(path: FilePath, **options: Any) -> Grid | Graph:
    """The map in a file, which may be compressed as .gz, .bz2 or .xz.

    | Format | Gives | Options |
    |---|---|---|
    | Moving AI (.map, .scen), text maze (.txt, .maze) | `Grid` | moves, cut_corners, cell_size |
    | NumPy array (.npy) | `Grid` | moves, cut_corners, nodata, cell_size |
    | GeoTIFF (.tif, .tiff), ESRI ASCII (.asc) | `Grid` | moves, cut_corners, nodata, band, crs, geographic |
    | Image (.png, .pgm, .bmp, .gif, .jpg, .jpeg) | `Grid` | moves, cut_corners, cell_size |
    | ROS map (.yaml, .yml) | `Grid` | moves, cut_corners |
    | DIMACS (.gr), TNTP (.tntp) | `Graph` | cost, coords, geographic |
    | OpenStreetMap (.osm, .osm.pbf) | `Graph` | profile, cost |
    | GraphML (.graphml) | `Graph` | cost, crs |
    | Edge table (.csv, .tsv, .xlsx, .parquet) | `Graph` | tail, head, cost, directed, coords, geographic, crs |
    | Line layer (.geojson, .json, .gpkg, .shp) | `Graph` | cost, directed, layer, tolerance, geographic, crs |

    Args:
        moves, cut_corners, nodata, cell_size: As for `Grid`.
        band: The raster band that holds the costs, by its number from 1 or its name.
        crs: The reference system of the coordinates, such as "EPSG:32633", in place of the file's own.
        cost: The column or attribute to use as the cost, or "steps" for 1 each. For OpenStreetMap, "time" or "length".
        coords: The file of node coordinates; by default the matching one in the same folder, if there is one.
        geographic: Whether the coordinates are longitude and latitude; by default judged from their values.
        profile: Whose rules apply: "drive" (the default; costs are seconds), "bike" or "walk" (metres).
        tail, head: The columns of each edge's ends; by default those with the usual names.
        directed: Whether rows run one way only, or the column that says so for each.
        layer: The layer of a GeoPackage that has several.
        tolerance: The gap across which the ends of lines join, in a layer or a table of lines:
            metres on the Earth, by default 1.

    Raises:
        InputError: The file is missing, damaged or of another kind, or an option does not apply to it.
    """
    with noting_files() as files:
        return _read(as_path("path", path), options).read_from(files)


def _read(file: Path, options: dict[str, Any]) -> Grid | Graph:
    with open_bytes(file):  # a missing file or a folder is the first thing to report
        extension = plain_name(file).suffix
    if extension not in FORMATS:
        known = f"{', '.join(FORMATS)}, plain or compressed as {', '.join(COMPRESSIONS)}"
        raise file_error(file, advice_for(file, extension, known))
    if extension == ".txt":
        check_is_no_table(file)
    reader, allowed = FORMATS[extension]
    check_options(file, options, allowed)
    with needing_extras(f"Reading {extension} files"), naming_file(file):
        return cast(Grid | Graph, resolve_name(f"{__package__}.{reader}")(file, **options))


def check_options(path: Path, given: Collection[str], allowed: Collection[str]) -> None:
    for name in given:
        if name not in allowed:
            raise file_error(
                path, f"The option {name!r} does not apply to this format. These do: {', '.join(allowed)}."
            )
