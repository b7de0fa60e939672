"""What planning gives."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skeinway.core.errors import NoFlightError
from skeinway.core.flight import Flight
from skeinway.mission.folder import replace_output
from skeinway.mission.legs import Leg
from skeinway.mission.model import Mission
from skeinway.verify.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Result:
    """A verified flight, exactly as its files hold it."""

    mission: Mission = field(repr=False)
    flight: Flight = field(repr=False)
    verdict: Verdict
    legs: tuple[Leg, ...] = field(repr=False)
    launchable: bool
    """False for a flight that starts or ends in the air."""
    archives: tuple[bytes, ...] = field(repr=False)
    """The .skyc files that were checked."""
    details: dict[str, Any] = field(default_factory=dict, repr=False)
    """Further entries of the summary."""

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return self.verdict.as_dict() | {
            "launchable": self.launchable,
            "legs": [leg.as_dict() for leg in self.legs],
            "assumptions": self.mission.world.assumptions,
            **self.details,
        }

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the flight and the summary. An earlier flight in the folder moves to previous/."""
        return replace_output(Path(folder), self.archives, self.summary)


class UnsafeFlightError(NoFlightError):
    """A flight was planned, but it failed the check."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(
            f"The planned flight failed the check: {verdict.violations[0].describe()} "
            "Leave more room between the limits and the slots, or try another planner."
        )
        self.verdict = verdict


def failure_summary(mission: Mission, error: NoFlightError) -> dict[str, Any]:
    """The content of summary.json where no safe flight was found."""
    summary: dict[str, Any] = {
        "verified": False,
        "drones": len(mission.offsets),
        "duration_s": None,
        "min_separation_m": None,
        "min_clearance_m": None,
        "violations": [],
        "unchecked": ["all: there is no flight to check"],
    }
    if isinstance(error, UnsafeFlightError):
        summary = error.verdict.as_dict()
    return summary | {"launchable": False, "legs": [], "error": str(error)}
