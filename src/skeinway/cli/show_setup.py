"""What a command says of a Skybrush show besides its verdict."""

from typing import Any

from skeinway.cli.verdict_text import printable
from skeinway.formats.flights.show.setup import ShowSetup
from skeinway.verify.firmware.launch import NOT_LAUNCHABLE


def describe_setup(setup: ShowSetup | None) -> str:
    """A paragraph that opens with a blank line, or nothing for a flight that is not a show."""
    if setup is None:
        return ""
    if setup.fault:
        return "\n\n" + printable(NOT_LAUNCHABLE.format(setup.fault))
    rows = (f"\n  {name.lower():<20}{value}" for name, value in setup.rows())
    return "\n\nTo set in Skybrush Live" + "".join(rows)


def setup_as_json(setup: ShowSetup | None) -> dict[str, Any]:
    if setup is None:
        return {}
    return {"launchable": not setup.fault, "launch_fault": setup.fault, "setup": setup.as_dict()}
