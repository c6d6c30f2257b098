"""What to do with a file that `read` cannot take as it is."""

import re
from pathlib import Path

from manyways.readers.files import file_error, read_bytes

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
    ".hgt .dem .img .vrt .nc .jp2 .bil .adf": "Convert the raster to a GeoTIFF: gdal_translate FILE costs.tif.",
    ".zip .7z .rar .tar .tgz .zst": "Unpack the archive, and read the map in it.",
    ".feather .arrow": "Save the table as .parquet, or load it yourself for mw.Graph.from_frame.",
    ".o5m": "Convert it: osmium cat FILE -o streets.osm.pbf.",
    ".xml": "If it is OpenStreetMap, name it .osm, and if it is GraphML, .graphml.",
}
_ROW = re.compile(rb"[^,;|\s]+([,;|\s]+[^,;|\s]+)+[,;|\s]*")
_START = 4096  # bytes


def advice_for(path: Path, extension: str, known: str) -> str:
    for extensions, advice in _ADVICE.items():
        if extension in extensions.split():
            return f"{extension} files cannot be read as they are. {advice}"
    problem = "The extension is not one that can be read" if extension else "The name needs its format's extension"
    return f"{problem}: {known}." + f" {_TABLE}" * _looks_like_a_table(path)


def check_is_no_table(path: Path) -> None:
    if _looks_like_a_table(path):
        raise file_error(path, f"A .txt file is read as a maze, but this looks like a table. {_TABLE}")


def _looks_like_a_table(path: Path) -> bool:
    """Whether most lines are several cells, with characters that no maze has."""
    start = read_bytes(path, _START).replace(b"\0", b"")  # so that UTF-16 is judged too
    lines = [line.strip() for line in start.splitlines() if line.strip()]
    rows = [line for line in lines if _ROW.fullmatch(line) and line.translate(None, b"#.SGsg \t")]
    is_zeros_and_ones = not b"".join(lines).translate(None, b"01 \t,;")  # a maze in other symbols
    return 2 * len(rows) > len(lines) and not is_zeros_and_ones
