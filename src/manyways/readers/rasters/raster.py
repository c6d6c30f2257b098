"""Rasters: a band of a GeoTIFF, an ESRI ASCII grid or an SRTM tile, and a grid of costs or heights from one."""

import re
import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio.enums import ColorInterp
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from manyways.core.arrays import Array
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.geo.georeference import Transform
from manyways.geo.projection import WGS84, is_geographic, metres_per_unit
from manyways.readers.degrees import raster_looks_like_degrees
from manyways.readers.files import (
    COMPRESSIONS,
    file_error,
    find_beside,
    naming_file,
    open_bytes,
    plain_name,
    read_filled,
)
from manyways.readers.grids.heights import asks_for_slopes, grid_of
from manyways.readers.rasters.esri_ascii import read_ascii_grid
from manyways.readers.rasters.srtm import read_srtm, sea_in
from manyways.spaces.grid.cells import check_grid_shape
from manyways.spaces.grid.grid import Grid

SRTM_EXTENSIONS = (".hgt", ".zip")
VOIDS = [-9999, -32767, -32768]  # of heights and friction, which often do not declare them
_METRE = "(?:m|met(?:er|re)s?)"
_UNITS = {  # patterns for a name's letters, and metres
    f"{_METRE}(?:asl|amsl)?": 1.0,
    f"(?:d|deci){_METRE}": 0.1,
    f"(?:c|centi){_METRE}": 0.01,
    f"(?:m|milli){_METRE}": 0.001,
    f"(?:k|kilo){_METRE}": 1000.0,
    "(?:international)?(?:ft|foot|feet)": 0.3048,
    "us(?:survey)?(?:ft|foot|feet)|(?:ft|foot|feet)us": 1200 / 3937,
}
_ALWAYS_PLAUSIBLE, _MOST_CELLS_PER_BYTE = 1 << 26, 10_000
_MOST_BYTES_AT_ONCE = 1 << 20
_ONE_CELL = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1\n"


class Band(NamedTuple):
    read: Callable[[tuple[slice, ...]], Array]  # the stored values in some rows and columns, masked
    shape: tuple[int, ...]
    transform: Transform | None
    crs: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    others: int = 0
    unit: str = ""


def read_raster(
    path: Path,
    *,
    band: int | str | None = None,
    nodata: float | None = None,
    crs: Any = None,
    geographic: bool | None = None,
    keep_sea: bool = False,
    **options: Any,
) -> Grid:
    """`nodata` is one more stored value to block, and `crs` overrules the file's.

    `geographic` says whether coordinates without a reference system are degrees.
    """
    are_heights = asks_for_slopes(options) or plain_name(path).suffix in SRTM_EXTENSIONS
    with opened_band(path, band) as found:
        values = values_of(found, [*VOIDS * are_heights, *([] if nodata is None else [nodata])])
    if found.transform is None and (crs is not None or geographic):
        option = "geographic" if crs is None else "crs"
        raise InputError(f"The file does not say where its cells are, so {option} cannot place it. It lacks a .tfw.")
    sea_cells = 0
    if plain_name(path).suffix in SRTM_EXTENSIONS and not keep_sea:
        sea = sea_in(values)
        values, sea_cells = np.ma.masked_where(sea, values), int(sea.sum())
    if crs is None and found.transform is not None:
        crs = found.crs or crs_beside(path) or (WGS84 if geographic else None)
    if are_heights:
        if found.transform is None and options.get("cell_size") is None:
            raise InputError("The file does not say how large its cells are, and slopes depend on it. Give cell_size.")
        scale = metres_per_height(found, crs, path) if crs else 1.0
        values = values if scale == 1 else values.astype(np.float64) * scale
    elif nodata is not None:
        options["nodata"] = np.nan  # the user has said what is blocked, so zeros are costs
    with np.errstate(over="ignore"):
        grid = grid_of(values, options | {"transform": found.transform, "crs": crs}, are_heights=are_heights)
    if grid.crs is None and geographic is None and raster_looks_like_degrees(grid):
        raise InputError(
            "It has no reference system, and its coordinates could be degrees. If they are, give crs='EPSG:4326'. "
            "If they are lengths, as on a site plan, give geographic=False."
        )
    if grid.crs is not None and geographic not in (None, is_geographic(grid.crs)):
        raise InputError(f"geographic={geographic} contradicts its reference system. To overrule that, give crs=.")
    length = "metres" if grid.crs else "map units" if grid.transform else "cells"
    voids = int(np.count_nonzero(grid.costs == np.inf)) - sea_cells
    left_out = {"cells with no data": voids, "cells of sea": sea_cells, "other bands": found.others}
    return grid.described(unit=None if are_heights else f"cell value × {length}", left_out=left_out)


def values_of(band: Band, voids: Iterable[float] = ()) -> Array:
    """All of them, scaled as the file says, and masked where it has none or stores one of `voids`."""
    check_grid_shape(band.shape)
    with np.errstate(over="ignore"):
        values = _without_fill(band.read((slice(None), slice(None))))
        for void in voids:
            values = np.ma.masked_where(np.asarray(values) == as_floats("nodata", void).item(), values, copy=False)
        return values if (band.scale, band.offset) == (1, 0) else values.astype(np.float64) * band.scale + band.offset


def metres_per_height(band: Band, crs: str, path: Path) -> float:
    letters = re.sub("[^a-z]", "", band.unit.lower())
    for pattern, metres in _UNITS.items():
        if re.fullmatch(pattern, letters):
            return metres
    if letters:
        warnings.warn(
            f"{path} has heights in the unknown unit {band.unit!r}, which is taken to be metres.", stacklevel=2
        )
    elif metres_per_unit(crs) not in (None, 1):
        warnings.warn(f"{path} is laid out in feet, but its heights are taken to be metres.", stacklevel=2)
    return 1.0


@contextmanager
def opened_band(path: Path, band: int | str | None) -> Iterator[Band]:
    if (extension := plain_name(path).suffix) in (".tif", ".tiff"):
        with ExitStack() as stack:
            yield _geotiff_band(path, band, stack)
    else:
        _chosen_band(band, {1: None})
        values, transform = read_ascii_grid(path) if extension == ".asc" else read_srtm(path)
        yield Band(values.__getitem__, values.shape, transform, None if extension == ".asc" else WGS84)


def _geotiff_band(path: Path, band: int | str | None, stack: ExitStack) -> Band:
    name = plain_name(path)
    beside = {
        "map.tfw": (f"{name.stem}.tfw", f"{name.name}w", f"{name.stem}.wld"),
        "map.tif.aux.xml": (f"{name}.aux.xml",),
    }
    files = {"map.tif": path} | {role: file for role, names in beside.items() if (file := find_beside(path, *names))}
    tiff, mask = stack.enter_context(_opened_tiff(path, files)), None
    alphas = [index for index in tiff.indexes if tiff.colorinterp[index - 1] == ColorInterp.alpha]
    names = {index: tiff.descriptions[index - 1] for index in tiff.indexes if index not in alphas}
    index = _chosen_band(band, names)
    if tiff.transform.is_identity and (tiff.gcps[0] or tiff.rpcs):
        raise InputError("It is placed only by control points. Warp it to a regular grid first, with gdalwarp.")
    if mask_file := find_beside(path, f"{name}.msk"):
        mask = stack.enter_context(_opened_tiff(mask_file, {"map.tif": mask_file}))
        if mask.shape != tiff.shape:
            raise file_error(mask_file, f"The mask has shape {mask.shape}, but the raster has {tiff.shape}.")

    def read(part: tuple[slice, ...]) -> Array:
        window = Window.from_slices(*part, *tiff.shape)
        with _blamed_on(path):
            stored: Array = tiff.read(index, window=window, masked=True)
            # GDAL heeds only one of a mask, nodata and alpha.
            if tiff.nodatavals[index - 1] is not None:
                stored[np.asarray(stored) == tiff.nodatavals[index - 1]] = np.ma.masked
            for alpha in alphas:
                stored[tiff.read(alpha, window=window) == 0] = np.ma.masked
        if mask is not None:
            with _blamed_on(mask_file or path):
                stored[mask.read(min(index, mask.count), window=window) == 0] = np.ma.masked
        return stored

    transform = None if tiff.transform.is_identity else tuple(tiff.transform)[:6]
    scale, offset, unit = (values[index - 1] for values in (tiff.scales, tiff.offsets, tiff.units))
    return Band(read, tiff.shape, transform, _text_of(tiff.crs), scale, offset, len(names) - 1, unit or "")


@contextmanager
def _opened_tiff(path: Path, files: Mapping[str, Path]) -> Iterator[Any]:
    with open_bytes(path):
        size = path.stat().st_size
    contents = {}
    if len(files) > 1 or path.suffix.lower() in COMPRESSIONS or size <= _MOST_BYTES_AT_ONCE:
        contents = {role: read_filled(file) for role, file in files.items()}
        size = len(contents["map.tif"])
    with _opened(path, "GTiff", contents) as tiff:
        if tiff.height * tiff.width > max(_ALWAYS_PLAUSIBLE, _MOST_CELLS_PER_BYTE * size):
            with naming_file(path):
                check_grid_shape(tiff.shape)
            raise file_error(path, f"The header claims {tiff.height:,} × {tiff.width:,} cells, in only {size:,} bytes.")
        if tiff.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):  # GDAL would open it, wherever it is, to look for a mask
            raise file_error(path, "It links to another file, by OVERVIEW_FILE. Copy it without, by gdal_translate.")
        yield tiff


@contextmanager
def _opened(path: Path, driver: str, contents: Mapping[str, bytes]) -> Iterator[Any]:
    """The first of some files. GDAL gets one driver, and a folder in memory with no other file for it to follow.

    Without `contents` it reads what it needs of `path` itself, and sees nothing beside that.
    """
    folder, alone = secrets.token_hex(8), {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
    with _blamed_on(path), ExitStack() as stack:
        stack.enter_context(rasterio.Env(**({} if contents else alone)))
        files = [
            stack.enter_context(rasterio.MemoryFile(content, dirname=folder, filename=name))
            for name, content in contents.items()
        ]
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            dataset = stack.enter_context(rasterio.open(files[0].name if files else path.resolve(), driver=driver))
        yield dataset


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except (RasterioError, CRSError, UnicodeDecodeError):
        raise file_error(path, "It is cut short, damaged, or not what its extension says.") from None


def _chosen_band(band: int | str | None, names: Mapping[int, str | None]) -> int:
    fitting = [index for index, name in names.items() if band is None or str(band) in (str(index), name)]
    if len(fitting) != 1:
        known = ", ".join(f"{index} ({name})" if name else str(index) for index, name in names.items())
        problem = "Say which band holds the costs" if band is None else f"There is no single band {band!r}: choose one"
        raise InputError(f"{problem}, with band=. It has: {known}.")
    return fitting[0]


def crs_beside(path: Path) -> str | None:
    prj = find_beside(path, f"{plain_name(path).stem}.prj")
    if prj is None:
        return None
    # ArcGIS still writes ArcInfo's dialect, which GDAL reads only beside a grid.
    with _opened(prj, "AAIGrid", {"map.asc": _ONE_CELL, "map.prj": read_filled(prj)}) as dataset:
        if not dataset.crs:
            raise file_error(
                prj, "This is not a reference system that can be read. Name it with crs=, such as 'EPSG:32633'."
            )
        return _text_of(dataset.crs)


def _text_of(crs: Any) -> str | None:
    return str(crs.to_wkt(version="WKT2_2019")) if crs else None


def _without_fill(stored: Array) -> Array:
    """GIS programs fill with the ends of float32 and float64, rounded in many ways, and often do not declare it."""
    if stored.dtype.kind != "f":
        return stored
    size = np.abs(np.asarray(stored))
    fill = ((size > 3.39e38) & (size < 3.41e38)) | (size >= 1.79e308)
    return np.ma.masked_where(fill, stored, copy=False) if fill.any() else stored
