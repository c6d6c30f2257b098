"""Mazes and floor plans as pictures: dark is wall."""

import io
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from manyways.core.arrays import Array
from manyways.core.errors import InputError
from manyways.readers.files import file_error, read_bytes
from manyways.spaces.grid.grid import Grid

_FORMATS = ("PNG", "PPM", "BMP", "GIF", "JPEG", "TIFF")  # no others: Pillow runs a program for some
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Pixels(NamedTuple):
    colour: Array  # (rows, columns, 1 or 3), from 0 to `white`
    white: int
    opacity: Array | None  # from 0 to 255, if the image has it


def read_image(path: Path, **options: Any) -> Grid:
    """Pixels under half brightness are walls. What is transparent counts as it would look on white paper."""
    colour, white, opacity = read_pixels(path, upright=True)
    darkness = 1 - (colour @ _LUMA if colour.shape[2] == 3 else colour[..., 0].astype(np.float32)) / white
    free = (darkness if opacity is None else darkness * opacity / 255) < 0.5
    if not free.any():
        raise InputError("Every pixel is dark, and so a wall. Free ground must be over half as bright as white.")
    return Grid(free, **options).described(unit=None if "cell_size" in options else "pixels")


def read_pixels(path: Path, *, upright: bool = False) -> Pixels:
    """`upright` turns a photograph as its EXIF tag says, the way that viewers show it."""
    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(content, formats=_FORMATS) as image:
            if upright:
                ImageOps.exif_transpose(image, in_place=True)
            return _pixels_of(image)
    except Image.DecompressionBombError:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0)
        raise file_error(path, f"The header claims more than the limit of {limit:,} pixels.") from None
    except UnidentifiedImageError:
        raise file_error(path, "This is not a PNG, PGM, BMP, GIF or JPEG image, or its header is damaged.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise file_error(path, f"The image is cut short or damaged: {error}.") from None


def _pixels_of(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # 16 bits, which converting would clip, not scale
        grey, clear = np.asarray(image), image.info.get("transparency")
        return Pixels(grey[..., None], 65535, None if clear is None else np.uint8(255) * (grey != clear))
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if not image.has_transparency_data:
        return Pixels(np.atleast_3d(np.asarray(image.convert(mode))), 255, None)
    channels = np.asarray(image.convert(f"{mode}A"))
    return Pixels(channels[..., :-1], 255, channels[..., -1])
