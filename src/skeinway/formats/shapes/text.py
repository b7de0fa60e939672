"""Text, set in a font and turned into pixels."""

import io
import math
import re
import unicodedata
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font, LoadFlags

from skeinway.core.arrays import Flags
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.shapes.raster import Bitmap

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
MAX_BYTES = 64 * MEGABYTE
_PIXELS_PER_EM = 1200
"""For one letter. Longer texts get fewer, so that each has about as many pixels in all."""
_LINE_STEP = 1.15
"""From one baseline to the next, in ems."""
_SUBPIXELS = 64
_BETWEEN_LETTERS = re.compile(r"(?<=[ -\u058f])(?=[ -\u02ff\u0370-\u0482\u048a-\u058f])")
"""In Latin, Greek, Cyrillic and Armenian, whose letters never join; not before an accent."""


def read_text(text: str, font: Path | None = None) -> Bitmap:
    """The picture of a text, with its lines centred. The default font is DejaVu Sans."""
    text = unicodedata.normalize("NFC", text).expandtabs(4).strip()
    if font:
        return Bitmap(_ink(text, font))
    # Letters run together unless they are further apart than their own dots.
    text = _BETWEEN_LETTERS.sub("\N{HAIR SPACE}", text)
    sketch = Bitmap(_ink(text, FONTS / "DejaVuSans.ttf"))
    return Bitmap(_ink(text, FONTS / "DejaVuSans-Bold.ttf"), sketch=sketch)


def _ink(text: str, font: Path) -> Flags:
    lines = [line.strip() for line in text.splitlines()]
    em = round(_PIXELS_PER_EM / math.sqrt(max(max(map(len, lines)) * len(lines), 4)))
    try:
        face = FT2Font(io.BytesIO(read_bytes(font, "font", MAX_BYTES)))
        face.set_size(em, 72)
        _check_letters("".join(lines), face)
        drawn = [_draw(line, face) for line in lines]
    except RuntimeError as error:
        raise InputError(
            f"The font '{font}' is not a TrueType or OpenType outline font."
        ) from error
    page = _page(drawn, round(_LINE_STEP * em))
    if not page.any():
        raise InputError("The text has nothing to show. Write a letter or a sign.")
    return page


def _check_letters(text: str, face: FT2Font) -> None:
    for letter in text:
        if not face.get_char_index(ord(letter)):
            raise InputError(
                f"The font {face.family_name} has no {letter!r} (U+{ord(letter):04X}). "
                "Name a font file that has it, with 'font'."
            )


def _draw(line: str, face: FT2Font) -> tuple[Flags, int]:
    """The ink of one line, and how many of its rows are above the baseline."""
    face.set_text(line, 0.0, flags=LoadFlags.NO_HINTING)
    face.draw_glyphs_to_bitmap(antialiased=True)
    ink = face.get_image() > 127
    return ink, len(ink) - face.get_descent() // _SUBPIXELS


def _page(lines: list[tuple[Flags, int]], step: int) -> Flags:
    tops = np.array([number * step - ascent for number, (_, ascent) in enumerate(lines)])
    tops -= tops.min()
    heights, widths = np.array([ink.shape for ink, _ in lines]).T
    page = np.zeros(((tops + heights).max(), widths.max()), bool)
    for (ink, _), top, left in zip(lines, tops, (widths.max() - widths) // 2, strict=True):
        page[top : top + ink.shape[0], left : left + ink.shape[1]] |= ink
    return page
