"""Some drones' curves as the segments of a show, cut wherever an upload would spoil them.

A cut leaves the curve as it is.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.errors import NoFlightError
from skeinway.core.flights.flight import Flight
from skeinway.formats.flights.show.sphere import piece_widths

DECIMALS = 6
FINE_DECIMALS = 9
"""For a segment so short that rounding to six would change its acceleration."""
SHORT_MS = 125
LONGEST_MS = 64_000


class ShowSegments(NamedTuple):
    spans: Ints
    """(segment, 2), in milliseconds."""
    controls: Floats
    is_line: Flags
    first: Ints
    """As in a flight."""

    @classmethod
    def of(cls, flight: Flight, drones: range, widest: float) -> "ShowSegments":
        """The segments of some drones, with none over `widest` metres wide."""
        first = flight.first[drones.start : drones.stop + 1]
        pieces = slice(first[0], first[-1])
        spans = np.rint(flight.spans[pieces] * 1000).astype(np.int64)
        if (faults := np.flatnonzero((spans[:, 0] < 0) | (spans[:, 1] <= spans[:, 0]))).size:
            drone = drones[int(np.searchsorted(first - first[0], faults[0], side="right")) - 1]
            raise NoFlightError(
                f"Drone '{flight.names[drone]}' starts before 0 s, or has a piece shorter than "
                "1 ms, which Skybrush cannot fly."
            )
        controls = np.array(flight.controls[pieces], np.float64, order="C")
        bends = np.abs(np.diff(controls, n=2, axis=1)).reshape(len(controls), -1)
        segments = cls(spans, controls, bends.max(axis=1) < 1e-9, first - first[0])
        return segments._without_long()._without_wide(widest)._without_shortened()

    @property
    def durations(self) -> Ints:
        return self.spans[:, 1] - self.spans[:, 0]

    def cut(self, segments: Ints, times: Ints) -> "ShowSegments":
        """With each of some segments cut at a time within it. One may be named several times."""
        if not len(segments):
            return self
        order = np.lexsort((times, segments))
        segments, times = segments[order], times[order]
        parts = np.bincount(segments, minlength=len(self.spans)) + 1
        whole = np.repeat(np.arange(len(parts)), parts)
        spans, controls = self.spans[whole], self.controls[whole]
        after = segments + np.arange(len(segments)) + 1
        spans[after - 1, 1] = spans[after, 0] = times
        new = np.flatnonzero(parts[whole] > 1)
        controls[new] = sections(controls[new], self.spans[whole[new]], spans[new])
        first = self.first + np.searchsorted(segments, self.first)
        return ShowSegments(spans, controls, self.is_line[whole], first)

    def rounded(self) -> "ShowSegments":
        """With the decimals that the file keeps."""
        controls = self.controls.round(DECIMALS)
        short = np.flatnonzero(self.durations < SHORT_MS)
        controls[short] = self.controls[short].round(FINE_DECIMALS)
        before, after = short[~np.isin(short, self.first)], short[~np.isin(short + 1, self.first)]
        controls[before - 1, 3], controls[after + 1, 0] = controls[before, 0], controls[after, 3]
        return self._replace(controls=controls)

    def _without_long(self) -> "ShowSegments":
        """The server would cut these into equal parts and drop the fractions of a millisecond."""
        long = np.flatnonzero(self.durations > LONGEST_MS + 1000)
        return self._cut_evenly(long, np.full(len(long), LONGEST_MS), 1000)

    def _without_wide(self, widest: float) -> "ShowSegments":
        widths = piece_widths(self.controls)
        wide = np.flatnonzero(widths > 0.98 * widest)  # The sphere's metres are not quite ours.
        ticks = np.floor(0.98 * widest / widths[wide] * self.durations[wide] / SHORT_MS) - 1
        return self._cut_evenly(wide, SHORT_MS * np.maximum(ticks, 1).astype(np.int64), SHORT_MS)

    def _cut_evenly(self, segments: Ints, steps: Ints, least_rest: int) -> "ShowSegments":
        counts = np.maximum(self.durations[segments] - least_rest - 1, 0) // steps
        numbers = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 1
        segments = np.repeat(segments, counts)
        return self.cut(segments, self.spans[segments, 0] + numbers * np.repeat(steps, counts))

    def _without_shortened(self) -> "ShowSegments":
        """Each lost millisecond would shift a drone in time against the others."""
        spoiled = np.flatnonzero(is_shortened(self.durations))
        durations = self.durations[spoiled, None]
        heads = durations // 2 + np.arange(64)
        choices = (is_shortened(heads) | is_shortened(durations - heads)).argmin(axis=1)
        return self.cut(spoiled, self.spans[spoiled, 0] + durations[:, 0] // 2 + choices)


def is_shortened(milliseconds: Ints) -> Flags:
    """Whether the server stores a duration as 1 ms less: it floors 1.001 * 1000 to 1000."""
    shortened: Flags = np.floor(milliseconds / 1000 * 1000) < milliseconds
    return shortened


def sections(controls: Floats, spans: Ints, parts: Ints) -> Floats:
    """The control points, (n, 4, axis), of a part of each of some cubics' spans, both (n, 2)."""
    shares = (parts - spans[:, :1]) / (spans[:, 1:] - spans[:, :1])
    begin, end = shares.T[:, :, None, None]

    def blend(points: Floats, share: Floats) -> Floats:
        return points[:, :-1] + share * (points[:, 1:] - points[:, :-1])

    tangents = [blend(blend(controls, share), share) for share in (begin, end)]
    return np.hstack([blend(tangent, share) for tangent in tangents for share in (begin, end)])
