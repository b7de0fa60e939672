"""A verdict as plain text."""

from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skeinway.verify.verdict import Verdict

_SHOWN = 3
"""How many of the worst violations of each kind are spelled out."""


def describe_verdict(verdict: "Verdict") -> str:
    """The outcome, the extremes beside their limits, and the violations by kind.

    The text holds names from the user's files. Print it as it is, not as markup.
    """
    outcome = "Verified" if verdict.verified else "NOT VERIFIED"
    lines = [f"{outcome}: {_count(verdict.drones, 'drone')}, {verdict.duration_s:.1f} s."]
    lines += _extremes(verdict)
    lines += _violations(verdict)
    if verdict.unchecked:
        lines += ["", "Not checked", *(f"  {entry}" for entry in verdict.unchecked)]
    # A name must not be able to move the cursor or start a line of its own.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _extremes(verdict: "Verdict") -> list[str]:
    limits = verdict.limits
    climb = _limits({"": limits.climb})
    if limits.ascent is not None:
        climb = _limits({" down": limits.climb, " up": limits.ascent})
    acceleration = _limits(
        {
            "": limits.acceleration,
            " horizontal": limits.acceleration_xy,
            " vertical": limits.acceleration_z,
        }
    )
    separation = _limits({"": limits.separation})
    if limits.downwash != 1.0:
        separation += f", with heights divided by {limits.downwash:g}"
    clearance = _limits({"": verdict.min_clearance_limit_m})
    if verdict.min_clearance_limit_m != limits.clearance:
        clearance += ", the nearest obstacle's own"
    rows = (
        ("least separation", verdict.min_separation_m, "m", separation),
        ("least clearance", verdict.min_clearance_m, "m", clearance),
        ("top speed", verdict.max_speed_m_s, "m/s", _limits({"": limits.speed})),
        ("top climb", verdict.max_climb_m_s, "m/s", climb),
        ("top acceleration", verdict.max_acceleration_m_s2, "m/s^2", acceleration),
        ("top altitude", verdict.max_altitude_m, "m", _limits({"": limits.ceiling})),
        ("longest aloft", verdict.max_aloft_s, "s", _limits({"": limits.endurance})),
    )
    return [
        f"  {label:<17}{value:>8.2f} {unit:<6} limit {limit}"
        for label, value, unit, limit in rows
        if value is not None
    ]


def _limits(values: dict[str, float | None]) -> str:
    return ", ".join(f"{value:g}{label}" for label, value in values.items() if value is not None)


def _violations(verdict: "Verdict") -> list[str]:
    lines = []
    for kind, group in groupby(verdict.violations, lambda violation: violation.kind):
        violations = list(group)
        subjects = len({violation.drones for violation in violations})
        who = _count(subjects, "pair" if len(violations[0].drones) == 2 else "drone")
        more = "at least " if kind in verdict.truncated else ""
        lines += ["", f"{kind.replace('_', ' ').capitalize()}: {more}{who}"]
        lines += (f"  {violation.describe()}" for violation in violations[:_SHOWN])
        if len(violations) > _SHOWN:
            lines.append(f"  ... and {len(violations) - _SHOWN:,} more, which --json lists.")
    return lines
