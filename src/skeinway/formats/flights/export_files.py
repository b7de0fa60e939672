"""The formats that a flight is exported in, and the files of an export.

Importing this module costs nothing, so that a command line can list the formats.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from skeinway.core.errors import InputError, suggestion

if TYPE_CHECKING:
    from skeinway.formats.flights.show.setup import ShowSetup
    from skeinway.verify.verdict import Verdict

SUFFIXES = {
    "skyc": ".skyc",
    "csv": ".csv.zip",
    "crazyswarm": ".crazyswarm.zip",
    "npz": ".npz",
    "plan": ".plan",
    "wpl": ".waypoints",
    "kml": ".kml",
    "geojson": ".geojson",
}
FORMATS = tuple(SUFFIXES)
WAYPOINT_FORMATS = ("plan", "wpl")
"""These hold one drone, and no timing."""


class Export(dict[str, bytes]):
    """Files by name, such as `flight.csv.zip`, with the verdict on what they hold.

    `dropped` names what the flight or its files held and these do not. `setup` is, for a Skybrush
    show, what the pilot has to set.
    """

    def __init__(
        self,
        files: dict[str, bytes],
        verdict: "Verdict",
        dropped: tuple[str, ...] = (),
        setup: "ShowSetup | None" = None,
    ) -> None:
        super().__init__(files)
        self.verdict, self.dropped, self.setup = verdict, dropped, setup

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write the file as `path`, or under its own name if `path` is a folder.

        Several files are numbered. A path ending in .csv takes one drone's file, not zipped.
        """
        from skeinway.formats.io.atomic_folder import held
        from skeinway.formats.io.files import write_atomically

        files = self._placed(Path(path))
        first, *others = files
        if not others:
            write_atomically(first, files[first])
            return [first]
        order = [*others, first]  # The first file alone could be taken for the whole fleet.
        with held(first.parent, "export") as folder:
            folder.replace(order, folder.stage({file.name: files[file] for file in order}))
        return list(files)

    def _placed(self, path: Path) -> dict[Path, bytes]:
        from skeinway.formats.io.zip import Zip

        if path.is_dir():
            return {path / name: data for name, data in self.items()}
        if len(self) > 1:
            parts = enumerate(self.values(), start=1)
            return {path.with_stem(f"{path.stem}-{number}"): data for number, data in parts}
        ((name, data),) = self.items()
        if name.endswith(".zip") and path.suffix.lower() == ".csv":
            archive = Zip(data)
            if len(archive.names) > 1:
                raise InputError(f"A fleet is a ZIP of CSV files. End '{path}' in .zip.")
            data = archive.read(archive.names[0])
        return {path: data}


def require_format(name: str) -> str:
    """The name of a format, in any letter case."""
    if name.lower() not in FORMATS:
        raise InputError(f"There is no format '{name}'. {suggestion(name, FORMATS)}")
    return name.lower()
