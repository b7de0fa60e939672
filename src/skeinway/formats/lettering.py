"""Text, set in a font and turned into pixels."""

import io
import math
import unicodedata
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from skeinway.core.errors import InputError
from skeinway.fleet.pictures import Picture
from skeinway.formats.files import MEGABYTE, read_bytes

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
MAX_BYTES = 64 * MEGABYTE
_PIXELS_PER_EM = 1200
"""For one letter. Longer texts get fewer, so that each has about as many pixels in all."""


def read_text(text: str, font: Path | None = None) -> Picture:
    """The picture of a text, with its lines centred. The default font is DejaVu Sans Bold."""
    text = "\n".join(line.strip() for line in unicodedata.normalize("NFC", text).splitlines())
    file = font or FONTS / "DejaVuSans-Bold.ttf"
    data = read_bytes(file, "font", MAX_BYTES)
    em = round(_PIXELS_PER_EM / math.sqrt(max(len(text), 4)))
    try:
        glyphs, face = FT2Font(io.BytesIO(data)), ImageFont.truetype(io.BytesIO(data), em)
    except (RuntimeError, OSError) as error:
        raise InputError(f"The font '{file}' is not a TrueType or OpenType font.") from error
    for letter in text.replace("\n", ""):
        if not glyphs.get_char_index(ord(letter)):
            raise InputError(
                f"The font {glyphs.family_name} has no {letter!r} (U+{ord(letter):04X}). "
                "Name a font file that has it, with 'font'."
            )
    layout = {"font": face, "align": "center", "spacing": em // 5}
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(
        (0, 0), text, **layout
    )
    page = Image.new("L", (math.ceil(right - left) + 1, math.ceil(bottom - top) + 1))
    ImageDraw.Draw(page).text((-left, -top), text, fill=255, **layout)
    ink = np.asarray(page) > 127
    if not ink.any():
        raise InputError(f"The text {text!r} has nothing to show.")
    return Picture(ink)
