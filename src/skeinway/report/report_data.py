"""What a report or a picture is about."""

from dataclasses import dataclass
from typing import Any

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Flight
from skeinway.verify.verdict import Verdict
from skeinway.world.ground.terrain import FLAT, Terrain
from skeinway.world.world import World


@dataclass(frozen=True, eq=False)
class ReportData:
    """A checked flight and its surroundings."""

    title: str
    flight: Flight
    verdict: Verdict
    world: World | None = None
    routes: tuple[Floats, ...] = ()
    """The leader's routes, each (point, 3)."""
    notes: tuple[str, ...] = ()
    """Sentences on how the flight was planned."""
    caution: str | None = None
    """What to say beside the verdict, such as that the flight is not launchable."""
    steps: tuple[dict[str, Any], ...] = ()
    """The summary's entries, for a flight that was planned."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "flight", (self.world or World()).placed(self.flight))

    @property
    def terrain(self) -> Terrain:
        return self.world.terrain if self.world else FLAT

    @property
    def short_title(self) -> str:
        """The title, cut to fit a picture."""
        return self.title if len(self.title) <= 48 else f"{self.title[:47]}…"
