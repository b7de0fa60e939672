"""A drone's colour over time, and the named instants of a show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats


class Lights(NamedTuple):
    """Keyframes with linear fades between them. The first and the last colour are held."""

    times: Floats
    """(key,), seconds, never falling. Two keys at one time make a jump."""
    colours: NDArray[np.uint8]
    """(key, 3): red, green and blue."""

    def at(self, times: Floats) -> Floats:
        """The colours at the given times, (time, 3)."""
        return np.column_stack([np.interp(times, self.times, part) for part in self.colours.T])


WHITE = Lights(np.zeros(1), np.full((1, 3), 255, np.uint8))


def unless_white(drones: Sequence[Lights]) -> tuple[Lights, ...] | None:
    """Each drone's lights as a flight holds them: None if all are white throughout."""
    distinct = {id(lights): lights for lights in drones}.values()
    return None if all((lights.colours == 255).all() for lights in distinct) else tuple(drones)


class Cue(NamedTuple):
    name: str
    time: float
