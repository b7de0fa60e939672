"""What was read as what, in words."""

from collections.abc import Mapping

from skeinway.formats.maps.layer import Layer, MapFile


def counted(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{name}: {count:,}" for name, count in counts.items() if count)


def summary_of(file: MapFile, layer: Layer) -> str:
    """A sentence or two for the report."""
    named = f"{file.path.name} ({layer.format})" if layer.format else file.path.name
    where = ", near the mission only" if layer.part else ""
    text = f"{named} was read as {layer.kind}{where}"
    text += f" ({counted(layer.counts)})." if any(layer.counts.values()) else "."
    return text + (f" Taken as harmless: {counted(layer.harmless)}." if layer.harmless else "")
