"""The limits that a flight must keep."""

import math
from dataclasses import asdict, dataclass
from numbers import Real

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError

MAX_DRONES = 10_000
STEEPEST_PAD = 35.0
"""Degrees. Steeper ground is an obstacle, so no drone can stand on it."""
_MAY_BE_ZERO = frozenset({"clearance", "min_altitude"})
_MAY_BE_NONE = frozenset(
    {"ascent", "acceleration", "acceleration_xy", "acceleration_z", "jerk", "endurance"}
)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Limits in metres and seconds.

    Below `min_altitude` a drone moves only vertically. While either drone of a pair is that low,
    the pair may be closer than `separation` if it is `pad_separation` apart horizontally.
    """

    clearance: float = 2.0
    """Drone centre to any obstacle. Touching is a hit even at 0."""
    separation: float = 3.0
    """Drone centre to drone centre."""
    downwash: float = 1.0
    """Stretches the separation vertically: a pair's difference in height is divided by this."""
    speed: float = 8.0
    """Horizontal."""
    climb: float = 2.0
    """Downward, and upward too where no `ascent` is given."""
    ascent: float | None = None
    """Upward speed, where it differs from `climb`."""
    acceleration: float | None = 4.0
    """Magnitude. None leaves only the two components below."""
    acceleration_xy: float | None = None
    acceleration_z: float | None = None
    jerk: float | None = None
    """The change of acceleration in any eighth of a second, divided by that time."""
    ceiling: float = 120.0
    """Above the ground."""
    min_altitude: float = 2.5
    """Above the ground."""
    pad_separation: float = 1.0
    """Horizontal, near the ground. A value above `separation` is lowered to it."""
    pad_slope: float = STEEPEST_PAD
    """Of the ground under a pad, in degrees."""
    endurance: float | None = None
    """The longest that a drone may be off the ground at a stretch."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is None and name in _MAY_BE_NONE:
                continue
            if not isinstance(value, Real):
                raise InputError(f"The limit '{name}' must be a number, not {value!r:.40}.")
            if not math.isfinite(value) or value < 0 or (value == 0 and name not in _MAY_BE_ZERO):
                least = "0 or more" if name in _MAY_BE_ZERO else "above 0"
                raise InputError(f"The limit '{name}' must be a number {least}, not {value:g}.")
            object.__setattr__(self, name, float(value))
        if self.downwash < 1:
            raise InputError(f"The limit 'downwash' must be 1 or more, not {self.downwash:g}.")
        if self.pad_slope > STEEPEST_PAD:
            raise InputError(
                f"The limit 'pad_slope' must be {STEEPEST_PAD:g} degrees or less, not "
                f"{self.pad_slope:g}. Steeper ground is an obstacle."
            )
        if self.min_altitude >= self.ceiling:
            raise InputError(
                f"The ceiling ({self.ceiling:g} m) must be above min_altitude "
                f"({self.min_altitude:g} m). Raise the one or lower the other."
            )
        if self.acceleration is None and None in (self.acceleration_xy, self.acceleration_z):
            raise InputError("Give 'acceleration', or both 'acceleration_xy' and 'acceleration_z'.")
        object.__setattr__(self, "pad_separation", min(self.pad_separation, self.separation))

    def squashed(self, points: Floats) -> Floats:
        """Points, (..., 3), whose plain distances are those that `separation` limits."""
        return points / (1.0, 1.0, self.downwash)
