"""What planning gives."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from skeinway.core.errors import NoFlightError
from skeinway.core.flights.flight import Flight
from skeinway.core.progress import Progress, silent
from skeinway.formats.flights.export import export
from skeinway.formats.flights.export_files import Export, require_format
from skeinway.formats.flights.show.setup import ShowSetup, show_setup
from skeinway.mission.model import Mission
from skeinway.planning.output_folder import REPORT, archive_files, replace_output
from skeinway.planning.segments.metrics import Leg
from skeinway.report.page import inline_frame, page
from skeinway.report.report_data import ReportData
from skeinway.report.view import write_view
from skeinway.routing.names import TRAINED_HERE
from skeinway.verify.firmware.launch import NOT_LAUNCHABLE
from skeinway.verify.verdict import Kind, Verdict


@dataclass(frozen=True, eq=False)
class Result:
    """A verified flight, exactly as its files hold it."""

    mission: Mission = field(repr=False)
    flight: Flight = field(repr=False)
    verdict: Verdict
    legs: tuple[Leg, ...] = field(repr=False)
    launch_fault: str | None
    """Why the firmware would not fly it as written, and the remedy. None if it would."""
    archives: tuple[bytes, ...] = field(repr=False)
    """The .skyc files that were checked."""
    details: dict[str, Any] = field(default_factory=dict, repr=False)
    """Further entries of the summary."""
    exports: dict[str, Export] = field(default_factory=dict, repr=False)
    """The flight in further formats, by their names."""
    show_fault: str | None = None
    """Why no Skybrush show can hold the flight. It then has no `archives`."""

    @property
    def launchable(self) -> bool:
        return self.launch_fault is None

    @cached_property
    def setup(self) -> ShowSetup | None:
        """What the pilot has to set in Skybrush Live."""
        return show_setup(self.flight, self.mission.world)

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return self.verdict.as_dict() | {
            "launchable": self.launchable,
            "launch_fault": self.launch_fault,
            "setup": self.setup and self.setup.as_dict(),
            "legs": [leg.as_dict() for leg in self.legs],
            "assumptions": self.mission.world.assumptions,
            **self.details,
            "exports": {
                name: {
                    "files": list(files),
                    "unchecked": list(files.verdict.unchecked),
                    "dropped": list(files.dropped),
                }
                for name, files in self.exports.items()
            },
        }

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence on each leg, and one each on the waiting and on stops."""
        notes = [f"Leg {n}: {_describe_leg(leg)}." for n, leg in enumerate(self.legs, 1)]
        if self.mission.world.moving:
            notes.append(f"The fleet waited {self.details['waited_s']:.1f} s for moving obstacles.")
        steps = enumerate(self.details.get("steps", ()), 1)
        if stops := [str(number) for number, step in steps if step["flows"] is False]:
            notes.append(f"No safe way was found to flow on after step {', '.join(stops)}.")
        if self.show_fault:
            notes.append(f"There is no .skyc file. {self.show_fault}")
        return tuple(notes)

    def with_exports(self, formats: Iterable[str], progress: Progress = silent) -> "Result":
        """This result with the flight in further formats, each read back and checked.

        Raises NoFlightError where one cannot keep the limits, and InputError where one cannot hold
        such a flight at all.
        """
        mission, exports, names = self.mission, dict(self.exports), format_names(formats)
        if self.show_fault and ("skyc" in names or not (names or exports)):
            raise NoFlightError(f"{self.show_fault} Or ask for another format, such as plan.")
        for name in names:
            if name != "skyc" and name not in exports:
                progress(f"Exporting {name}", 0.0)
                exports[name] = export(
                    self.flight, name, mission.limits, mission.world, title=mission.name
                )
                progress(f"Exporting {name}", 1.0)
        return replace(self, exports=exports)

    def save(
        self, folder: str | os.PathLike[str], *, report: bool = True, formats: Iterable[str] = ()
    ) -> list[Path]:
        """Write the flight as .skyc and in `formats`, the report and the summary.

        A flight that no .skyc can hold is written in the other `formats` alone, if there are any.
        All are made before the folder is touched. An earlier run there moves to previous/.
        """
        result = self.with_exports(formats)
        contents = archive_files(self.archives)
        for files in result.exports.values():
            contents |= files
        if report:
            contents[REPORT] = page(self._subject())
        return replace_output(Path(folder), contents, result.summary)

    def view(self, path: str | os.PathLike[str]) -> None:
        """Write the report as .html, an overview as .png, or an animation as .gif or .mp4."""
        write_view(self._subject(), Path(path))

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return inline_frame(self._subject())

    def _subject(self) -> ReportData:
        return ReportData(
            self.mission.name,
            self.flight,
            self.verdict,
            self.mission.world,
            routes=tuple(leg.route.points for leg in self.legs),
            notes=self.notes,
            steps=tuple(self.details.get("steps", ())),
            caution=self.launch_fault and NOT_LAUNCHABLE.format(self.launch_fault),
        )


def format_names(formats: Iterable[str]) -> list[str]:
    """Known formats, from names that may be joined by commas."""
    joined = formats if isinstance(formats, str) else ",".join(formats)
    return [require_format(name) for name in joined.replace(",", " ").split()]


def _describe_leg(leg: Leg) -> str:
    text = f"{leg.length:.1f} m, routed by {leg.route.planner}"
    if leg.thinnest is not None:
        text += " from scans alone"
    if leg.route.planner in ("learned", *TRAINED_HERE):
        text += ", unaided" if leg.route.unaided else " and finished by search"
    return text


class UnsafeFlightError(NoFlightError):
    """A flight was planned, but it failed the check."""

    def __init__(self, verdict: Verdict, *, is_sensed: bool = False) -> None:
        violation = verdict.violations[0]
        remedy = "Leave more room between the limits and the slots, or try another planner."
        if is_sensed and violation.kind is Kind.CLEARANCE:
            remedy = (
                "With 'sensing', the leader can miss a thin obstacle and be caught by a moving "
                "one. Leave out 'sensing', so that the map and the tracks are known."
            )
        if violation.vehicle and not is_sensed:
            remedy = (
                "Flying more slowly does not help. Leave more room there, or give a 'vehicle' that "
                "tracks better."
            )
        if violation.kind is Kind.ENDURANCE:
            remedy = "Shorten the steps, raise the speeds, or land on the way."
        super().__init__(f"The planned flight failed the check: {violation.describe()} {remedy}")
        self.verdict = verdict

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it comes back whole from a worker process."""
        return type(self), (self.verdict,), {"args": self.args}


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
