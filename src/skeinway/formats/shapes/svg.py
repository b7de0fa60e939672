"""SVG drawings as shapes. They are rendered, so strokes, styles, clips and gradients all count."""

import base64
import re
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import resvg_py

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes, refuse_many
from skeinway.formats.shapes.image import LONGEST_SIDE, MAX_PIXELS, decode_bitmap, pixels_in
from skeinway.formats.shapes.text import FONTS
from skeinway.shapes.raster import Bitmap

MAX_BYTES = 8 * MEGABYTE
MAX_ELEMENTS = 100_000
MAX_DEPTH = 64
"""Both count what an element refers to as part of it. Far deeper, the renderer would crash."""

_NAMESPACE = "http://www.w3.org/2000/svg"
_FAMILY = "DejaVu Sans"
_EMBEDDED = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\s]*\Z")
_REFERENCE = re.compile(r"""(?:^|url\(\s*["']?)#([^\s"')]+)""")


def read_svg(file: Path) -> Bitmap:
    subject = f"The drawing '{file}'"
    root = _parse(read_bytes(file, "drawing", MAX_BYTES), subject)
    _require_small(root, subject)
    _require_own_images(root, subject)
    try:
        image = resvg_py.svg_to_bytes(
            svg_string=ElementTree.tostring(root, encoding="unicode"),
            width=LONGEST_SIDE,
            height=LONGEST_SIDE,
            dpi=96.0,
            skip_system_fonts=True,
            font_files=[str(FONTS / name) for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")],
            font_family=_FAMILY,
            serif_family=_FAMILY,
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{subject} cannot be drawn: {error}.") from error
    return decode_bitmap(image, subject)


def _parse(data: bytes, subject: str) -> ElementTree.Element:
    refuse_many(data, b"<", 3 * MAX_ELEMENTS, f"{subject} has too many tags")
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{subject} is not valid XML: {error}.") from error
    if root.tag == "svg":  # As copied out of a web page.
        root.set("xmlns", _NAMESPACE)
    elif root.tag != f"{{{_NAMESPACE}}}svg":
        raise InputError(f"{subject} is XML, but not SVG.")
    return root


def _require_small(root: ElementTree.Element, subject: str) -> None:
    """Visit the elements a level at a time, each as often as the renderer would."""
    named = {element.get("id"): element for element in root.iter()}

    @cache
    def within(element: ElementTree.Element) -> list[ElementTree.Element]:
        texts = (text for key, text in element.items() if "url(" in text or key.endswith("href"))
        targets = (named.get(name) for text in texts for name in _REFERENCE.findall(text))
        is_link = element.tag.rpartition("}")[2] == "a"
        drawn = (each for each in targets if each is not None and "Gradient" not in each.tag)
        return [*element, *(() if is_link else drawn)]

    level, count = [root], 1
    for _ in range(MAX_DEPTH):
        if (count := count + sum(len(within(element)) for element in level)) > MAX_ELEMENTS:
            raise InputError(f"{subject} draws over {MAX_ELEMENTS:,} elements. Simplify it.")
        level = [inner for element in level for inner in within(element)]
    if level:
        raise InputError(f"{subject} nests over {MAX_DEPTH} deep, or contains itself. Ungroup it.")


def _require_own_images(root: ElementTree.Element, subject: str) -> None:
    """The renderer would open any file that an image names, and unpack one of any size."""
    pixels = 0
    for element in root.iter():
        if element.tag.rpartition("}")[2] not in ("image", "feImage"):
            continue
        for key, target in element.items():
            if key.rpartition("}")[2] != "href":
                continue
            if not _EMBEDDED.match(target):
                raise InputError(
                    f"{subject} links to '{target[:60]}', and other files are not read. "
                    "Embed the image in the drawing."
                )
            pixels += pixels_in(_unpacked(target), f"{subject} holds an image that")
    if pixels > MAX_PIXELS:
        raise InputError(f"{subject} holds images of over {MAX_PIXELS:,} pixels. Shrink them.")


def _unpacked(target: str) -> bytes:
    try:
        return base64.b64decode(target.partition(",")[2] + "==")
    except ValueError:
        return b""
