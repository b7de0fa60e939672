"""Images as shapes: which pixels drones stand for, and in what colour."""

import io
import math
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from skeinway.core.arrays import Flags
from skeinway.core.errors import InputError
from skeinway.fleet.dots import Colours
from skeinway.fleet.pictures import Picture
from skeinway.formats.files import MEGABYTE, read_bytes

MAX_BYTES = 64 * MEGABYTE
MAX_PIXELS = 64_000_000
LONGEST_SIDE = 1600
"""Pixels. A larger image is reduced to this."""
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
_WORKING_PIXELS = 700_000
_CONTRAST = 48
"""Of 255: a pixel that differs from the background by more, in any channel, is ink."""
_DARK = 48
"""Of 255: a light that is dimmer in every channel shows nothing against the night."""
_PLAIN_BORDER = 0.7
"""The share of an image's border that must have one colour for it to count as the background."""


def read_image(file: Path) -> Picture:
    subject = f"The image '{file}'"
    return picture_of(read_bytes(file, "image", MAX_BYTES), subject)


def picture_of(data: bytes, subject: str) -> Picture:
    """The picture in an encoded image. `subject` opens the message of an error."""
    pixels = _decode(data, subject)
    colours, ink = pixels[..., :3], _foreground(pixels)
    if not ink.any():
        raise InputError(f"{subject} is blank. Draw the shape on a plain or clear background.")
    bright = ink & (colours.max(axis=2) > _DARK)
    # Pixels along an edge blend into the background, and so would lend a black drawing a colour.
    inner = (
        ink & np.roll(ink, 1, 0) & np.roll(ink, -1, 0) & np.roll(ink, 1, 1) & np.roll(ink, -1, 1)
    )
    is_grey = (np.ptp(colours[ink], axis=1) < _CONTRAST).all()
    if not bright.any() or (is_grey and (bright & inner).sum() <= 0.5 * inner.sum()):
        return _resampled(ink, None)
    return _resampled(bright, colours)


def _decode(data: bytes, subject: str) -> Colours:
    """(row, column, 4), with the opacity last. Of an animation, the first frame."""
    too_large = InputError(f"{subject} has over {MAX_PIXELS:,} pixels. Save it smaller.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):  # Pillow would clip these, not scale them.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{subject} is damaged, or is none of {', '.join(_FORMATS)}.") from error
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.BOX)
    return np.asarray(image)


def _foreground(pixels: Colours) -> Flags:
    """All but the clear pixels; in an opaque image, all but the colour of a plain border."""
    opacity = pixels[..., 3]
    opaque = opacity > opacity.max() // 3
    if not opaque.all():
        return np.asarray(opaque)
    colours = pixels[..., :3].astype(np.int16)
    border = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    background = np.median(border, axis=0).astype(np.int16)
    if (np.abs(border - background).max(axis=1) <= _CONTRAST).mean() < _PLAIN_BORDER:
        return np.asarray(opaque)
    return np.asarray(np.abs(colours - background).max(axis=2) > _CONTRAST)


def _resampled(ink: Flags, colours: Colours | None) -> Picture:
    """The part that has ink, at a size that suits any number of drones."""
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    part = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width = ink[part].shape
    zoom = max(math.sqrt(_WORKING_PIXELS / (height * width)), 1.0)
    size = round(width * zoom), round(height * zoom)
    cover = Image.fromarray(ink[part].astype(np.uint8) * 255).resize(
        size, Image.Resampling.BILINEAR
    )
    if colours is not None:
        colours = np.asarray(Image.fromarray(colours[part]).resize(size, Image.Resampling.NEAREST))
    return Picture(np.asarray(cover) > 127, colours)
