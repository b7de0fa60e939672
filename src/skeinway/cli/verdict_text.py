"""A verdict and a show's set-up as plain text, or as JSON."""

import json
import math
import textwrap
from itertools import groupby

from skeinway.formats.flights.show.setup import ShowSetup
from skeinway.formats.io.files import printable
from skeinway.formats.maps.assumptions import described
from skeinway.report.key_figures import counted, key_figures, optional_figures, vehicle_note
from skeinway.verify.firmware.launch import NOT_LAUNCHABLE
from skeinway.verify.verdict import Verdict
from skeinway.world.world import World

_WIDTH = 80
_SHOWN = 3
"""How many of the worst violations of each kind are spelled out."""


def describe_verdict(verdict: Verdict, world: World | None) -> str:
    """The outcome, the extremes beside their limits, the violations, and what was assumed.

    The text holds names from the user's files. Print it as it is, not as markup.
    """
    outcome = "Verified" if verdict.verified else "NOT VERIFIED"
    lines = [f"{outcome}: {counted(verdict.drones, 'drone')}, {verdict.duration_s:.1f} s."]
    lines += _extremes(verdict)
    lines += textwrap.wrap(
        vehicle_note(verdict), _WIDTH, initial_indent="  ", subsequent_indent="  "
    )
    lines += _violations(verdict)
    assumed = described(world.assumptions if world else {})
    for heading, entries in (("Not checked", verdict.unchecked), ("Assumed of the maps", assumed)):
        if entries:
            lines += ["", heading, *(f"  {entry}" for entry in entries)]
    return "\n".join(map(printable, lines))


def verdict_as_json(
    verdict: Verdict, world: World | None, setup: ShowSetup | None, **more: object
) -> str:
    if setup is not None:
        more |= {"launchable": not setup.fault, "launch_fault": setup.fault}
        more["setup"] = setup.as_dict()
    assumptions = world.assumptions if world else {}
    return json.dumps(verdict.as_dict() | {"assumptions": assumptions} | more, indent=2)


def _extremes(verdict: Verdict) -> list[str]:
    rows = [figure[:4] for figure in key_figures(verdict) + optional_figures(verdict)]
    rows.append(
        ("Least height", verdict.min_altitude_m, "m", f"limit {verdict.limits.min_altitude:g} m")
    )
    if (endurance := verdict.limits.endurance) is not None:
        rows.append(("Longest aloft", verdict.max_aloft_s, "s", f"limit {endurance:g} s"))
    return [
        f"  {label.lower():<17}{value:>8.2f} {unit.replace('²', '^2').replace('³', '^3'):<6} "
        + remark.replace(f" {unit}", "")
        for label, value, unit, remark in rows
        if value is not None
    ]


def _violations(verdict: Verdict) -> list[str]:
    lines = []
    for kind, group in groupby(verdict.violations, lambda violation: violation.kind):
        violations = list(group)
        subjects = len({violation.drones for violation in violations})
        size = len(violations[0].drones)
        who = counted(subjects, "pair" if size == 2 else "drone")
        is_all = subjects == math.comb(verdict.drones, size)
        more = "at least " if kind in verdict.truncated and not is_all else ""
        lines += ["", f"{kind.replace('_', ' ').capitalize()}: {more}{who}"]
        lines += (f"  {violation.describe()}" for violation in violations[:_SHOWN])
        if len(violations) > _SHOWN:
            lines.append(f"  ... and {len(violations) - _SHOWN:,} more, which --json lists.")
    return lines


def describe_setup(setup: ShowSetup | None) -> str:
    """A paragraph that opens with a blank line, or nothing for a flight that is not a show."""
    if setup is None:
        return ""
    if setup.fault:
        return "\n\n" + printable(NOT_LAUNCHABLE.format(setup.fault))
    rows = (f"\n  {name.lower():<20}{value}" for name, value in setup.rows())
    return "\n\nTo set in Skybrush Live" + "".join(rows)
