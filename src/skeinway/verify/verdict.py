"""What the check found."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from skeinway.core.errors import place
from skeinway.core.limits import Limits


class Kind(StrEnum):
    """What a violation breaks. Most are the names of limits."""

    CLEARANCE = "clearance"
    SEPARATION = "separation"
    SPEED = "speed"
    CLIMB = "climb"
    ASCENT = "ascent"
    ACCELERATION = "acceleration"
    ACCELERATION_XY = "acceleration_xy"
    ACCELERATION_Z = "acceleration_z"
    JERK = "jerk"
    CEILING = "ceiling"
    MIN_ALTITUDE = "min_altitude"
    GROUND = "ground"
    PAD = "pad"
    BOUNDS = "bounds"
    ENDURANCE = "endurance"
    TAKEOFF = "takeoff"
    POSITION_JUMP = "position_jump"
    VELOCITY_JUMP = "velocity_jump"


# What the drones do, and the unit of the limit where the message gives one.
_WORDING: dict[Kind, tuple[str, str | None]] = {
    Kind.CLEARANCE: ("comes within {} m of {obstacle}", "m"),
    Kind.SEPARATION: ("come within {} m of each other", "m"),
    Kind.SPEED: ("flies at {} m/s", "m/s"),
    Kind.CLIMB: ("moves vertically at {} m/s", "m/s"),
    Kind.ASCENT: ("rises at {} m/s", "m/s"),
    Kind.ACCELERATION: ("accelerates at {} m/s^2", "m/s^2"),
    Kind.ACCELERATION_XY: ("accelerates horizontally at {} m/s^2", "m/s^2"),
    Kind.ACCELERATION_Z: ("accelerates vertically at {} m/s^2", "m/s^2"),
    Kind.JERK: ("changes its acceleration at {} m/s^3", "m/s^3"),
    Kind.CEILING: ("reaches a height of {} m", "m"),
    Kind.MIN_ALTITUDE: ("moves sideways at a height of {} m", "m"),
    Kind.GROUND: ("goes underground, to a height of {} m", None),
    Kind.PAD: ("stands on {obstacle},", None),
    Kind.BOUNDS: ("leaves the bounds by {} m", None),
    Kind.ENDURANCE: ("has been off the ground for {} s", "s"),
    Kind.TAKEOFF: ("takes off {} s late, as the firmware misses its climb,", None),
    Kind.POSITION_JUMP: ("jumps {} m in no time", None),
    Kind.VELOCITY_JUMP: ("changes its velocity by {} m/s with unbounded acceleration", None),
}


@dataclass(frozen=True, kw_only=True)
class Violation:
    """One episode in which a drone, or a pair, breaks a limit."""

    kind: Kind
    drones: tuple[int, ...]
    """Indices into the flight."""
    names: tuple[str, ...]
    start_s: float
    end_s: float
    time_s: float
    """When it is worst."""
    place: tuple[float, float, float]
    """Where it is worst; for a pair, midway between the two."""
    worst: float
    limit: float
    """In the unit of `worst`."""
    margin: float = 0.0
    """What a consumer's rounding adds to a limit on a distance."""
    pad_limit: float | None = None
    """For a pair near the ground, the horizontal distance that would also do."""
    obstacle: str | None = None
    drift_m: float | None = None
    """For the minimum altitude, how far the drone moves sideways below it."""
    vehicle: str | None = None
    """Set where the curves keep the limit, and the flight predicted for this vehicle does not."""
    deviation: float = 0.0
    """For a predicted flight, how much of `worst` may be due to tracking, in metres."""

    def describe(self) -> str:
        """One sentence: who, what, when and where."""
        wording, unit = _WORDING[self.kind]
        if self.kind is Kind.CLEARANCE and self.worst < 1e-6:
            wording = "hits {obstacle}"
        # Enough decimals to tell the value from the limit.
        decimals = next((n for n in range(2, 7) if abs(self.worst - self.limit) >= 10**-n), 7)
        decimals = 2 if self.worst == self.limit else decimals
        deed = wording.format(f"{self.worst:.{decimals}f}", obstacle=self.obstacle)
        text = f"{' and '.join(self.names)} {deed} at {self.time_s:.2f} s, at {place(self.place)}"
        if unit is not None:
            margin = f" plus {self.margin * 1000:.1f} mm for rounding" if self.margin else ""
            pads = f", or {self.pad_limit:g} m sideways near the ground," if self.pad_limit else ""
            text += f"; the limit is {self.limit:g} {unit}{pads}{margin}".rstrip(",")
        if self.drift_m is not None:
            text += f"; it drifts {self.drift_m:.2f} m"
        if self.end_s - self.start_s >= 0.01:
            text += f"; from {self.start_s:.2f} to {self.end_s:.2f} s"
        return (
            f"{text}, as the vehicle '{self.vehicle}' may fly it." if self.vehicle else f"{text}."
        )

    def as_dict(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("drones", "names", "place")}
        return asdict(self) | lists | {"kind": self.kind.value, "message": self.describe()}


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """The flight that a vehicle is predicted to fly. Each extreme allows for the model's error."""

    max_error_m: float
    """The farthest that a drone is from its curve, between its take-off and its landing."""
    model_error_m: float
    """The greatest margin for the model's own error, which grows with the acceleration."""
    min_separation_m: float | None
    min_clearance_m: float | None
    max_altitude_m: float | None
    duration_s: float
    """Until the last drone has landed, or come to rest."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The outcome of a check. Each extreme is within 0.0001 of the true one."""

    drones: int
    duration_s: float
    min_separation_m: float | None
    """Over the times when the separation applies to a pair; None if it never does.

    A pair's difference in height is divided by the downwash.
    """
    min_clearance_m: float | None
    """From obstacles and steep ground, but not from unknown land. None where there are none."""
    min_clearance_limit_m: float
    """What is to be kept from the obstacle that comes nearest, which may be its own clearance."""
    max_speed_m_s: float | None
    """None, like the climb, for a route of waypoints, which has no timing."""
    max_climb_m_s: float | None
    max_acceleration_m_s2: float | None
    """Within pieces. None where straight legs leave it unknown."""
    max_jerk_m_s3: float | None = None
    """The greatest change of acceleration in 0.125 s, divided by that time. None likewise."""
    max_altitude_m: float | None
    """Above the ground. None if that is a terrain which was not given."""
    min_altitude_m: float | None = None
    """The least height above the ground while moving sideways. None if no drone does."""
    max_aloft_s: float | None = None
    """The longest stretch off the ground. None where the limits set no endurance."""
    limits: Limits
    rounding_m: float
    vehicle: str | None = None
    """The name of what flies it, if that is known."""
    tracking: Tracking | None = None
    """None with no vehicle, or the ideal one."""
    violations: tuple[Violation, ...]
    """By kind, and the worst of each kind first."""
    truncated: tuple[Kind, ...]
    """The kinds that have more violations than are listed."""
    unchecked: tuple[str, ...]
    """The name of each limit that could not be checked, a colon, and the reason."""

    @property
    def verified(self) -> bool:
        return not self.violations

    def as_dict(self) -> dict[str, Any]:
        """The verdict in JSON's types."""
        return (
            {"verified": self.verified}
            | vars(self)
            | {
                "limits": asdict(self.limits),
                "tracking": self.tracking and asdict(self.tracking),
                "violations": [violation.as_dict() for violation in self.violations],
                "truncated": [kind.value for kind in self.truncated],
                "unchecked": list(self.unchecked),
            }
        )
