"""`read`: a space from a file, by its extension, or advice on a file that cannot be read as it is."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from manyways.core.errors import needing_extras
from manyways.process.forks import delaying_forks
from manyways.readers.files import (
    COMPRESSIONS,
    FilePath,
    as_path,
    file_error,
    naming_file,
    noting_files,
    open_bytes,
    plain_name,
    read_bytes,
)
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.moves import MOVE_OPTIONS, SLOPE_OPTIONS

TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")  # of trips and nodes; a map in .txt is a maze
GRID_OPTIONS = (*MOVE_OPTIONS, "cell_size")
GRAPH_OPTIONS = ("cost", "coords", "geographic", "elevation")
OSM_OPTIONS = ("profile", "cost", "tags", "elevation")
TABLE_OPTIONS = (*GRAPH_OPTIONS, "tail", "head", "directed", "crs", "tolerance")
LAYER_OPTIONS = ("cost", "directed", "layer", "tolerance", "crs", "geographic", "elevation")
RASTER_OPTIONS = (*GRID_OPTIONS, "nodata", "band", "crs", "geographic", *SLOPE_OPTIONS)
SRTM_OPTIONS = (*MOVE_OPTIONS, "nodata", "keep_sea", *SLOPE_OPTIONS)

# By extension: its reader, as "module:function" in full or in this package, imported when used; and its options.
FORMATS: dict[str, tuple[str, tuple[str, ...]]] = {
    ".map": ("grids.movingai:read_map", GRID_OPTIONS),
    ".scen": ("grids.movingai:read_scenario_grid", GRID_OPTIONS),
    ".txt": ("grids.maze:read_maze", GRID_OPTIONS),
    ".maze": ("grids.maze:read_maze", GRID_OPTIONS),
    ".npy": ("grids.npy:read_npy", (*GRID_OPTIONS, "nodata", *SLOPE_OPTIONS)),
    ".gr": ("graphs.dimacs:read_dimacs", GRAPH_OPTIONS),
    ".tntp": ("graphs.tntp:read_tntp", GRAPH_OPTIONS),
    ".osm": ("osm.osm:read_osm", OSM_OPTIONS),
    ".pbf": ("osm.osm:read_osm", OSM_OPTIONS),
    ".graphml": ("graphs.graphml:read_graphml", ("cost", "crs", "elevation")),
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".parquet"), ("tables.edge_table:read_edge_table", TABLE_OPTIONS)),
    **dict.fromkeys((".geojson", ".json", ".gpkg", ".shp"), ("lines.line_layer:read_line_layer", LAYER_OPTIONS)),
    **dict.fromkeys((".tif", ".tiff", ".asc"), ("rasters.raster:read_raster", RASTER_OPTIONS)),
    **dict.fromkeys((".hgt", ".hgt.zip"), ("rasters.raster:read_raster", SRTM_OPTIONS)),
    **dict.fromkeys((".png", ".pgm", ".bmp", ".gif", ".jpg", ".jpeg"), ("rasters.image:read_image", GRID_OPTIONS)),
    **dict.fromkeys((".yaml", ".yml"), ("rasters.ros_map:read_ros_map", MOVE_OPTIONS)),
    ".mwmap": ("manyways.storage.maps:read_saved", ("cost",)),
}

_TABLE = (
    "An edge list is read as a table: name it .csv, with commas, semicolons or tabs between the cells, "
    "under a first line that names the columns, such as from,to,cost."
)
_ADVICE = {
    ".co": "They hold only coordinates. Read the .gr file, which finds it or takes it as coords=.",
    ".xls .xlsb .xlsm .ods .numbers": "Save the sheet as .xlsx or .csv.",
    ".edges .edgelist .el .ncol .edg": _TABLE,
    ".gml": "If it is a graph, save it as .graphml, or use mw.Graph.from_networkx(networkx.read_gml(path)). "
    "If it is a GIS layer, convert it: ogr2ogr lines.gpkg FILE.",
    ".gexf .net .pajek .dot .gv .adjlist": "Save it as .graphml, or load it in NetworkX for mw.Graph.from_networkx.",
    ".mtx .npz .mat": "Load the matrix with SciPy for mw.Graph.from_scipy, or save a grid of costs as .npy.",
    ".pkl .pickle .gpickle": "Pickles are never loaded. If you trust it, load it yourself and make a Graph or a Grid.",
    ".kml .kmz .gpx .fgb .dxf .mif .gdb .sqlite": "Convert its lines to a GeoPackage, in QGIS or with "
    "ogr2ogr lines.gpkg FILE.",
    ".dbf .shx .prj .cpg": "This is one part of a Shapefile. Read the .shp file of the same name.",
    ".dem .img .vrt .nc .jp2 .bil .adf": "Convert the raster to a GeoTIFF: gdal_translate FILE costs.tif.",
    ".zip .7z .rar .tar .tgz .zst": "Unpack the archive, and read the map in it.",
    ".feather .arrow": "Save the table as .parquet, or load it yourself for mw.Graph.from_frame.",
    ".o5m": "Convert it: osmium cat FILE -o streets.osm.pbf.",
    ".xml": "If it is OpenStreetMap, name it .osm, and if it is GraphML, .graphml.",
}
_ROW = re.compile(rb"[^,;|\s]+([,;|\s]+[^,;|\s]+)+[,;|\s]*")
_FROM_HEIGHTS = ("climb", "descent", "gradient", "steepness", "elevation")
_START = 4096  # bytes


@delaying_forks()
def read(path: FilePath, **options: Any) -> Grid | Graph:
    """The map in a file, which may be compressed as .gz, .bz2 or .xz.

    | Format | Gives | Options |
    |---|---|---|
    | Saved map (.mwmap), from `space.save` | what was saved | cost |
    | Moving AI (.map, .scen), text maze (.txt, .maze) | `Grid` | moves, cut_corners, cell_size |
    | NumPy array (.npy) | `Grid` | moves, cut_corners, nodata, cell_size |
    | GeoTIFF (.tif, .tiff), ESRI ASCII (.asc) | `Grid` | as for .npy, and band, crs, geographic |
    | SRTM tile (.hgt, .hgt.zip) | `Grid` | moves, cut_corners, nodata, keep_sea |
    | Image (.png, .pgm, .bmp, .gif, .jpg, .jpeg) | `Grid` | moves, cut_corners, cell_size |
    | ROS map (.yaml, .yml) | `Grid` | moves, cut_corners |
    | DIMACS (.gr), TNTP (.tntp) | `Graph` | cost, coords, geographic |
    | OpenStreetMap (.osm, .osm.pbf) | `Graph` | profile, cost, tags |
    | GraphML (.graphml) | `Graph` | cost, crs |
    | Table (.csv, .tsv, .xlsx, .parquet) | `Graph` | tail, head, cost, directed, coords, tolerance, geographic, crs |
    | Line layer (.geojson, .json, .gpkg, .shp) | `Graph` | cost, directed, layer, tolerance, geographic, crs |

    Every format that gives a `Graph`, but for a saved map, also takes `elevation`. Arrays, rasters and SRTM tiles also
    take `slope_cost`, `max_slope` and `friction`. With any of those, and always in an SRTM tile, the values are heights
    and not costs.

    Args:
        moves, cut_corners, nodata, cell_size: As for `Grid`.
        slope_cost, max_slope, friction: As for `Grid.from_elevation`. Friction may be a file, in any reference
            system and with cells of any size.
        keep_sea: Leave an SRTM tile's sea open, as level ground. By default it is blocked.
        band: The raster band that holds the costs, by its number from 1 or its name.
        crs: The reference system of the coordinates, such as "EPSG:32633", in place of the file's own.
        cost: The column or attribute to use as the cost, or "steps" for 1 each.
        coords: The file of node coordinates; by default the matching one in the same folder, if there is one.
        geographic: Whether the coordinates are longitude and latitude; by default judged from their values.
        profile: Whose rules apply: "drive" (the default; costs are seconds), "bike", "walk" or "run" (metres).
        tags: More of OpenStreetMap's tags to keep as attributes.
        elevation: A raster of heights (.tif, .asc, .hgt, .hgt.zip), or a list of them. The edges gain `elevation`,
            `climb` and `descent` in metres, and `gradient` (uphill) and `steepness` (either way) in percent.
            Each direction gets an edge of its own, and the times of walkers and bikes follow the slope.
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
        extension = ".hgt.zip" if file.name.lower().endswith(".hgt.zip") else plain_name(file).suffix
    if extension not in FORMATS:
        known = f"{', '.join(FORMATS)}, plain or compressed as {', '.join(COMPRESSIONS)}"
        raise file_error(file, _advice_for(file, extension, known))
    if extension == ".txt" and _looks_like_a_table(file):
        raise file_error(file, f"A .txt file is read as a maze, but this looks like a table. {_TABLE}")
    reader, allowed = FORMATS[extension]
    check_options(file, options, allowed)
    rasters, cost = options.pop("elevation", None), options.get("cost")
    if costs_heights := rasters is not None and cost in _FROM_HEIGHTS:
        options["cost"] = "steps"
    with needing_extras(f"Reading {extension} files"), naming_file(file):
        space = resolve_name(reader if reader.startswith("manyways.") else f"{__package__}.{reader}")(file, **options)
    if rasters is not None:
        with needing_extras("elevation="), naming_file(file):
            from manyways.readers.elevation.elevation import with_elevation

            space = with_elevation(space, rasters, options.get("profile")).with_attr_units(space._attr_units.get)
    if costs_heights:
        space = space.without(edges=space.costs == math.inf).with_costs(cost)
    return cast(Grid | Graph, space)


def check_options(path: Path, given: Collection[str], allowed: Collection[str]) -> None:
    for name in given:
        if name not in allowed:
            advice = " A saved map keeps the options that it was read with: give others to the original, and save that."
            raise file_error(
                path,
                f"The option {name!r} does not apply to this format. These do: {', '.join(allowed)}."
                + advice * (plain_name(path).suffix == ".mwmap"),
            )


def _advice_for(path: Path, extension: str, known: str) -> str:
    for extensions, advice in _ADVICE.items():
        if extension in extensions.split():
            return f"{extension} files cannot be read as they are. {advice}"
    problem = "The extension is not one that can be read" if extension else "The name needs its format's extension"
    return f"{problem}: {known}." + f" {_TABLE}" * _looks_like_a_table(path)


def _looks_like_a_table(path: Path) -> bool:
    """Whether most lines are several cells, with characters that no maze has."""
    start = read_bytes(path, _START).replace(b"\0", b"")  # so that UTF-16 is judged too
    lines = [line.strip() for line in start.splitlines() if line.strip()]
    rows = [line for line in lines if _ROW.fullmatch(line) and line.translate(None, b"#.SGsg \t")]
    is_zeros_and_ones = not b"".join(lines).translate(None, b"01 \t,;")  # a maze in other symbols
    return 2 * len(rows) > len(lines) and not is_zeros_and_ones
