"""What every reader of maps returns."""

from collections import Counter
from dataclasses import dataclass, field

from skeinway.core.arrays import Floats
from skeinway.core.flight import Location
from skeinway.world.obstacles import Box, Boxes


@dataclass
class Layer:
    """One map, in its own coordinates."""

    extent: Floats
    """(2, 3): the lower and the upper corner of the space that it describes."""
    origin: Location | None = None
    boxes: list[Box | Boxes] = field(default_factory=list)
    assumptions: Counter[str] = field(default_factory=Counter)
