"""A verdict as the report words it: the headline, the key figures and the violations by kind."""

from itertools import groupby
from typing import NamedTuple

from skeinway.core.limits import Limits
from skeinway.verify.verdict import Kind, Verdict, Violation

UNTIMED = "a route has no timing"


class KeyFigure(NamedTuple):
    label: str
    value: float | None
    unit: str
    remark: str
    """The limit, or why there is no value."""
    used: float
    """How much of the limit the flight uses, from 0 to 1."""
    broken: bool


class Group(NamedTuple):
    title: str
    tally: str
    violations: list[tuple[int, Violation]]
    """Each with its index in the verdict."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clock(seconds: float) -> str:
    """A time as minutes and seconds, to a tenth."""
    minutes, tenths = divmod(round(max(seconds, 0.0) * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def outcome(verdict: Verdict) -> str:
    return "Verified" if verdict.verified else "Not verified"


def unchecked_limits(verdict: Verdict) -> str:
    """A sentence that names what could not be checked, or nothing."""
    names = ", ".join(entry.partition(":")[0] for entry in verdict.unchecked)
    return f"Not checked: {names}." if names else ""


def headline(verdict: Verdict) -> str:
    length = UNTIMED if verdict.max_speed_m_s is None else clock(verdict.duration_s)
    fleet = f"{counted(verdict.drones, 'drone')} · {length}"
    if verdict.verified:
        limits = "every limit that was checked" if verdict.unchecked else "every limit"
        when = "along every leg" if length == UNTIMED else "at every instant"
        return f"{fleet} · within {limits}, {when}"
    more = "at least " if verdict.truncated else ""
    return f"{fleet} · {more}{counted(len(verdict.violations), 'violation')}"


def vehicle_note(verdict: Verdict) -> str:
    """A sentence on the vehicle and its predicted flight, or nothing."""
    tracking = verdict.tracking
    if tracking is None:
        return "Vehicle: ideal, which flies every curve exactly." * (verdict.vehicle == "ideal")
    extremes = {
        "separation {:.2f} m or more": tracking.min_separation_m,
        "clearance {:.2f} m or more": tracking.min_clearance_m,
        "altitude {:.2f} m or less": tracking.max_altitude_m,
    }
    kept = ", ".join(text.format(value) for text, value in extremes.items() if value is not None)
    return (
        f"Vehicle: {verdict.vehicle}, predicted up to {tracking.max_error_m:.2f} m off its curves. "
        f"With up to {tracking.model_error_m:.2f} m more for the model's error"
        + (f": {kept}." if kept else ".")
    )


def key_figures(verdict: Verdict) -> list[KeyFigure]:
    limits, broken = verdict.limits, {violation.kind for violation in verdict.violations}

    def figure(
        label: str, value: float | None, unit: str, bounds: dict[Kind, float], absent: str = ""
    ) -> KeyFigure:
        is_broken = not broken.isdisjoint(bounds)
        if value is None:
            return KeyFigure(label, None, unit, absent, 0.0, is_broken)
        limit, is_floor = max(bounds.values()), label.startswith("Least")
        used = limit / max(value, 1e-9) if is_floor else value / limit
        stated = ", ".join(
            f"{bound:.4g} {unit}{qualifier(kind, limits)}" for kind, bound in bounds.items()
        )
        if bounds.get(Kind.CLEARANCE, limits.clearance) != limits.clearance:
            stated += ", the obstacle's own"
        if Kind.SEPARATION in bounds and limits.downwash != 1.0:
            stated += f", with downwash {limits.downwash:g}"
        used = 1.0 if is_broken else min(max(used, 0.0), 1.0)
        return KeyFigure(label, value, unit, f"limit {stated}", used, is_broken)

    alone = "one drone" if verdict.drones == 1 else "no pair to compare"
    separation = {Kind.SEPARATION: limits.separation}
    clearance = {Kind.CLEARANCE: verdict.min_clearance_limit_m}
    climb = stated_limits(limits, Kind.ASCENT, Kind.CLIMB)
    acceleration = stated_limits(
        limits, Kind.ACCELERATION, Kind.ACCELERATION_XY, Kind.ACCELERATION_Z
    )
    return [
        figure("Least separation", verdict.min_separation_m, "m", separation, alone),
        figure("Least clearance", verdict.min_clearance_m, "m", clearance, "no obstacles given"),
        figure("Top speed", verdict.max_speed_m_s, "m/s", {Kind.SPEED: limits.speed}, UNTIMED),
        figure("Top climb", verdict.max_climb_m_s, "m/s", climb, UNTIMED),
        figure(
            "Top acceleration", verdict.max_acceleration_m_s2, "m/s²", acceleration, "not checked"
        ),
        figure("Top altitude", verdict.max_altitude_m, "m", {Kind.CEILING: limits.ceiling}),
    ]


def optional_figures(verdict: Verdict) -> list[KeyFigure]:
    """The jerk, where it has a limit."""
    limit, jerk = verdict.limits.jerk, verdict.max_jerk_m_s3
    if limit is None:
        return []
    is_broken = any(violation.kind is Kind.JERK for violation in verdict.violations)
    remark = "not checked" if jerk is None else f"limit {limit:.4g} m/s³"
    return [KeyFigure("Top jerk", jerk, "m/s³", remark, min((jerk or 0.0) / limit, 1.0), is_broken)]


def stated_limits(limits: Limits, *kinds: Kind) -> dict[Kind, float]:
    """Those of some kinds of limit that are set."""
    return {kind: bound for kind in kinds if (bound := getattr(limits, kind)) is not None}


def qualifier(kind: Kind, limits: Limits) -> str:
    """What tells a limit from the others on the same quantity."""
    return {
        Kind.ASCENT: " up",
        Kind.CLIMB: "" if limits.ascent is None else " down",
        Kind.ACCELERATION_XY: " xy",
        Kind.ACCELERATION_Z: " z",
    }.get(kind, "")


def violation_groups(verdict: Verdict) -> list[Group]:
    groups = []
    for kind, numbered in groupby(enumerate(verdict.violations), lambda entry: entry[1].kind):
        violations = list(numbered)
        tally = f"{len(violations):,}{'+' if kind in verdict.truncated else ''}"
        groups.append(Group(kind.replace("_", " ").capitalize(), tally, violations))
    return groups
