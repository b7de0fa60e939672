"""Images as shapes: which pixels drones stand for, and in what colour."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from skeinway.core.arrays import Colours, Flags
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.shapes.raster import Bitmap

MAX_BYTES = 64 * MEGABYTE
MAX_PIXELS = 64_000_000
LONGEST_SIDE = 1280
"""Pixels. A larger image is reduced to this."""
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
_WORKING_PIXELS = 700_000
_LONGEST_OUTLINE = 100_000
"""Pixels. More is dither or hatching that no fleet can show, so the ink is spread to close it."""
_PIXEL_ART_ZOOM = 10
"""An image that has to be enlarged by more is taken to mean each of its pixels."""
_FRINGE = 2
"""Pixels over which an edge may blend into the background."""
_CONTRAST = 48
"""Of 255: a pixel that differs from the background by more, in any channel, is ink."""
_DARK = 48
"""Of 255: a light that is dimmer in every channel shows nothing against the night."""
_PLAIN_BORDER = 0.7
"""The share of an image's border that must have one colour for it to count as the background."""


def read_image(file: Path) -> Bitmap:
    subject = f"The image '{file}'"
    return decode_bitmap(read_bytes(file, "image", MAX_BYTES), subject)


def decode_bitmap(data: bytes, subject: str) -> Bitmap:
    """The picture in an encoded image. `subject` opens the message of an error."""
    *channels, opacity = np.moveaxis(_decode(data, subject), 2, 0)
    planes = np.array(channels)
    ink = _foreground(planes, opacity)
    dark = ink & (planes.max(axis=0) <= _DARK)
    drawn = _beside_background(dark, ink)
    ink &= drawn | ~dark
    if not ink.any():
        raise InputError(f"{subject} is blank. Draw the shape on a plain or clear background.")
    if drawn.any() and not (ink & (np.ptp(planes, axis=0) > _CONTRAST)).any():
        inner = ndimage.binary_erosion(ink, iterations=_FRINGE)
        if (inner & ~drawn).sum() <= 0.1 * inner.sum():
            return _resampled(ink, None)
    planes[:, drawn] = 255
    return _resampled(ink, np.dstack(tuple(planes)))


def pixels_in(data: bytes, subject: str) -> int:
    """How large an image is, by its header."""
    with _opened(data, subject) as image:
        return image.width * image.height


@contextmanager
def _opened(data: bytes, subject: str) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"{subject} has over {MAX_PIXELS:,} pixels. Save it smaller.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{subject} is damaged, or is none of {', '.join(_FORMATS)}.") from error


def _decode(data: bytes, subject: str) -> Colours:
    """(row, column, 4), with the opacity last. Of an animation, the first frame."""
    with _opened(data, subject) as image:
        image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):  # Pillow would clip these, not scale them.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.BOX)
    return np.asarray(image)


def _foreground(planes: Colours, opacity: Colours) -> Flags:
    """All but the clear pixels; in an opaque image, all but the colour of a plain border."""
    opaque = np.asarray(opacity > opacity.max() // 3)
    if not opaque[1:-1, 1:-1].all():  # A renderer may leave the last row or column half covered.
        return opaque
    border = np.hstack([planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]])
    background = np.median(border, axis=1, keepdims=True).astype(np.int16)
    if (np.abs(border - background).max(axis=0) <= _CONTRAST).mean() < _PLAIN_BORDER:
        return opaque
    return np.asarray(opaque & (np.abs(planes - background[..., None]).max(axis=0) > _CONTRAST))


def _beside_background(dark: Flags, ink: Flags) -> Flags:
    """The dark parts that border on the background. They are drawing; any others are shadow."""
    if not dark.any():
        return dark
    parts, count = ndimage.label(dark)
    borders = np.zeros(count + 1, bool)
    borders[parts[dark & ndimage.maximum_filter(~ink, 2 * _FRINGE + 1)]] = True
    return np.asarray(borders[parts])


def _resampled(ink: Flags, colours: Colours | None) -> Bitmap:
    """The part that has ink, with enough pixels for any number of drones."""
    while np.diff(ink, axis=0).sum() + np.diff(ink, axis=1).sum() > _LONGEST_OUTLINE:
        ink = ndimage.maximum_filter(ink, 3)
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    part = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width = ink[part].shape
    zoom = max(math.sqrt(_WORKING_PIXELS / (height * width)), 1.0)
    size = round(width * zoom), round(height * zoom)
    is_pixel_art = zoom > _PIXEL_ART_ZOOM
    blend = Image.Resampling.NEAREST if is_pixel_art else Image.Resampling.BILINEAR
    cover = Image.fromarray(ink[part].astype(np.uint8) * 255).resize(size, blend)
    if colours is not None:
        colours = np.asarray(Image.fromarray(colours[part]).resize(size, Image.Resampling.NEAREST))
    fringe = 1 if is_pixel_art else math.ceil(1.5 * zoom)
    return Bitmap(np.asarray(cover) > 127, colours, fringe=fringe)
