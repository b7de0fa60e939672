"""Writing a report, a picture or a film, by the ending of the file's name."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.vehicle import VehicleLike, flown_by
from skeinway.formats.io.files import write_atomically
from skeinway.report.report_data import ReportData
from skeinway.verify.check import check
from skeinway.verify.verdict import Verdict
from skeinway.world.world import World

# A module and its function. Matplotlib is slow to import, so only the one in use is imported.
_RENDERERS = {
    ".html": ("page", "page"),
    ".png": ("overview", "overview"),
    ".gif": ("animation", "gif"),
    ".mp4": ("animation", "mp4"),
}


def view(
    flight: Flight,
    path: str | os.PathLike[str],
    world: World | None = None,
    limits: Limits | None = None,
    *,
    title: str | None = None,
    vehicle: VehicleLike | None = None,
) -> Verdict:
    """Check a flight as `check` does, and write it as .html, .png, .gif or .mp4."""
    require_viewable(Path(path))
    flight = flown_by(flight, vehicle)
    verdict = check(flight, world, limits)
    write_view(ReportData(title or Path(path).stem, flight, verdict, world), Path(path))
    return verdict


def require_viewable(path: Path) -> None:
    """Refuse a path that no view can be written to, before time is spent on making one."""
    if path.suffix.lower() not in _RENDERERS:
        raise InputError(
            f"Cannot tell what to write to '{path}'. End the name with .html for the report, "
            ".png for the overview, or .gif or .mp4 for an animation."
        )
    if path.is_dir():
        raise InputError(f"The output '{path}' is a folder. Name a file.")


def write_view(subject: ReportData, path: Path) -> None:
    require_viewable(path)
    module, name = _RENDERERS[path.suffix.lower()]
    render: Callable[[ReportData], bytes] = getattr(
        import_module(f"skeinway.report.{module}"), name
    )
    data = render(subject)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{path.parent}': {error.strerror}.") from error
    write_atomically(path, data)
