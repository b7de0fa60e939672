"""Colours for the slots of a formation: red, green and blue from 0 to 255."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from skeinway.core.arrays import Colours, Floats

Colour: TypeAlias = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)


@dataclass(frozen=True)
class Paint:
    """Colours that repeat from slot to slot or, with `along`, blend from one side to the other."""

    colours: tuple[Colour, ...]
    along: Literal["x", "y", "z", "radius"] | None = None

    def on(self, offsets: Floats) -> Colours:
        """The colour of each slot, (n, 3), given its offset from the formation's centre."""
        colours = np.array(self.colours, np.uint8)
        if self.along is None:
            return colours[np.arange(len(offsets)) % len(colours)]
        is_radial = self.along == "radius"
        places = (
            np.linalg.norm(offsets, axis=1) if is_radial else offsets[:, "xyz".index(self.along)]
        )
        stops = places.min() + np.linspace(0, max(np.ptp(places), 1e-3), len(colours))
        blend = np.column_stack([np.interp(places, stops, part) for part in colours.T])
        return blend.round().astype(np.uint8)
