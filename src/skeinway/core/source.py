"""What a flight's file carries besides curves."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, eq=False)
class Source:
    """The part of a file that bears on how it is flown, or that a conversion must keep."""

    pad_heights: tuple[float, ...] | None = None
    """For each drone, the z of the ground that it stands on, where the file gives it."""

    def only(self, drone: int) -> "Source":
        """The same for one drone of the flight."""
        return replace(self, pad_heights=self.pad_heights and (self.pad_heights[drone],))
