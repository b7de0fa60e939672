"""XML as a tree of plain elements, within limits."""

from xml.etree import ElementTree
from xml.parsers import expat

from skeinway.core.errors import InputError
from skeinway.formats.io.files import as_utf8, refuse_many

MAX_TAGS = 4_000_000


def parse_xml(data: bytes, root: str, subject: str) -> ElementTree.Element:
    """The document, with no prefixes on its tags. One that declares entities is refused.

    Prefixes are dropped unresolved, since Google Earth's own files leave some undeclared.
    """

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{subject} declares XML entities, which a map has no need of.")

    refuse_many(data, b"<", MAX_TAGS, f"{subject} has too many XML tags. Cut out the site")
    text = as_utf8(data, subject)
    is_marked = text != data  # An editor that saves as UTF-16 leaves the declaration as it is.
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate("utf-8" if is_marked else None)
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, keys: builder.start(tag.rpartition(":")[2], keys)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text.lstrip(b" \t\r\n"), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{subject} is not valid XML: {error}.") from error
    if (document := builder.close()).tag != root:
        raise InputError(f"{subject} starts with <{document.tag:.40}>, and must with <{root}>.")
    return document
