"""SVG drawings as shapes. They are rendered, so strokes, styles, clips and gradients all count."""

import re
from pathlib import Path
from xml.etree import ElementTree

import resvg_py

from skeinway.core.errors import InputError
from skeinway.fleet.pictures import Picture
from skeinway.formats.files import MEGABYTE, read_bytes
from skeinway.formats.images import LONGEST_SIDE, picture_of
from skeinway.formats.lettering import FONTS

MAX_BYTES = 8 * MEGABYTE
_NAMESPACE = "http://www.w3.org/2000/svg"
_FAMILY = "DejaVu Sans"
_EMBEDDED = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\s]*\Z")


def read_svg(file: Path) -> Picture:
    subject = f"The drawing '{file}'"
    root = _parse(read_bytes(file, "drawing", MAX_BYTES), subject)
    _refuse_links(root, subject)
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
    return picture_of(image, subject)


def _parse(data: bytes, subject: str) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{subject} is not valid XML: {error}.") from error
    if root.tag == "svg":  # As copied out of a web page.
        root.set("xmlns", _NAMESPACE)
    elif root.tag != f"{{{_NAMESPACE}}}svg":
        raise InputError(f"{subject} is XML, but not SVG.")
    return root


def _refuse_links(root: ElementTree.Element, subject: str) -> None:
    """The renderer would open any file that an image names."""
    for element in root.iter():
        if element.tag.rpartition("}")[2] not in ("image", "feImage"):
            continue
        for key, target in element.items():
            if key.rpartition("}")[2] == "href" and not _EMBEDDED.match(target):
                raise InputError(
                    f"{subject} links to '{target[:60]}', and other files are not read. "
                    "Embed the image in the drawing."
                )
