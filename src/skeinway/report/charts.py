"""The six charts: what each draws, against which limits and on what scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.report import series
from skeinway.report.key_figures import UNTIMED, qualifier, stated_limits
from skeinway.report.playback_samples import PlaybackSamples
from skeinway.report.report_data import ReportData
from skeinway.verify.verdict import Kind, Verdict
from skeinway.world.ground.pads import raised_levels
from skeinway.world.world import World

_ACCELERATIONS = {
    Kind.ACCELERATION: series.ACCELERATION,
    Kind.ACCELERATION_XY: series.ACCELERATION_XY,
    Kind.ACCELERATION_Z: series.ACCELERATION_Z,
}


class Line(NamedTuple):
    label: str
    values: Floats
    """(frame,), with NaN where the quantity has no meaning."""
    limit: float


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    lines: tuple[Line, ...]
    breaches: tuple[tuple[float, float], ...] = ()
    """When a limit of this chart is broken."""
    absent: str = ""
    """Why there are no lines."""
    floor: float | None = None
    """A limit that has no line of its own."""

    @property
    def limits(self) -> list[float]:
        return [line.limit for line in self.lines] + ([] if self.floor is None else [self.floor])

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest of zero, the values and the limits."""
        values = np.hstack([0.0, *self.limits, *(line.values for line in self.lines)])
        return float(np.nanmin(values)), float(np.nanmax(values))

    @property
    def knee(self) -> float | None:
        """Where values and limit differ so much that one would flatten the other, the smaller.

        The scale is then asinh(value / knee), and otherwise linear.
        """
        peak = max(float(np.nanmax(abs(line.values), initial=0.0)) for line in self.lines)
        lesser, greater = sorted([peak, max(map(abs, self.limits))])
        return max(lesser / 2, greater / 1000) if 0 < lesser < greater / 4 else None


def charts(subject: ReportData, frames: PlaybackSamples) -> list[Chart]:
    heights = subject.terrain.altitudes(frames.positions)
    plot = _Plotter(subject.verdict, frames.times)
    if subject.flight.timed:
        peaks = series.motion(subject.flight, frames.times)
        timed = [
            _separation(plot, frames, heights),
            *_speeds(plot, peaks),
            _acceleration(plot, peaks),
        ]
    else:
        titles = "Least separation", "Speed", "Climb", "Acceleration"
        timed = [Chart(title, "", (), absent=UNTIMED.capitalize()) for title in titles]
    separation, *motion = timed
    clearance = _clearance(plot, frames, heights, subject)
    return [separation, clearance, *motion, _altitude(plot, heights)]


class _Plotter(NamedTuple):
    verdict: Verdict
    times: Floats

    def line(self, label: str, values: Floats, limit: float, kind: Kind) -> Line:
        """A line that also takes the worst value of each violation, which frames may miss."""
        worse = np.fmin if kind in (Kind.SEPARATION, Kind.CLEARANCE) else np.fmax
        values = values.copy()
        for violation in self.verdict.violations:
            if violation.kind is kind:
                frame = np.clip(round(violation.time_s / self.times[1]), 0, len(values) - 1)
                values[frame] = worse(values[frame], violation.worst)
        return Line(label, values, limit)

    def spans(self, *kinds: Kind) -> tuple[tuple[float, float], ...]:
        """The times at which any of these kinds is broken, with overlaps merged."""
        merged: list[tuple[float, float]] = []
        broken = ((v.start_s, v.end_s) for v in self.verdict.violations if v.kind in kinds)
        for begin, end in sorted(broken):
            if merged and begin <= merged[-1][1]:
                begin, end = merged[-1][0], max(merged.pop()[1], end)
            merged.append((begin, end))
        return tuple(merged)

    def least(self, title: str, values: Floats, limit: float, kind: Kind) -> Chart:
        line = self.line("", values, limit, kind)
        return Chart(title, "m", (line,), self.spans(kind))


def _separation(plot: _Plotter, frames: PlaybackSamples, heights: Floats) -> Chart:
    limits, title = plot.verdict.limits, "Least separation"
    if plot.verdict.drones == 1:
        return Chart(title, "m", (), absent="One drone flies alone")
    values = series.least_separation(frames.positions, heights, limits)
    return plot.least(title, values, limits.separation, Kind.SEPARATION)


def _clearance(
    plot: _Plotter, frames: PlaybackSamples, heights: Floats, subject: ReportData
) -> Chart:
    title, limits = "Least clearance", plot.verdict.limits
    if subject.world is None or plot.verdict.min_clearance_m is None:
        return Chart(title, "m", (), absent="No obstacles were given")
    values = _still_clearances(frames.positions, heights, subject.world, limits)
    if subject.world.moving:  # These can hit a parked drone too.
        gaps = subject.world.moving_distances(frames.positions, frames.times)
        values = np.fmin(values, gaps.min(axis=1))
    return plot.least(title, values, plot.verdict.min_clearance_limit_m, Kind.CLEARANCE)


def _still_clearances(positions: Floats, heights: Floats, world: World, limits: Limits) -> Floats:
    """(frame,): as in the verdict, from known obstacles and steep ground, off any raised pad."""
    heights = np.where(np.isnan(raised_levels(world.terrain, positions)), heights, 0.0)
    values = np.full(len(positions), np.nan)
    for _, is_unknown, solids in world.groups_by_knowledge:
        if not is_unknown:
            values = np.fmin(values, series.least_clearance(positions, heights, solids))
    if not world.terrain.is_flat:
        slope = world.steepness(limits.clearance, limits.min_altitude).slope
        flying = [
            points[each > series.PARKED] for points, each in zip(positions, heights, strict=True)
        ]
        values = np.fmin(values, world.steep_ground(slope).least_distances(flying))
    return values


def _speeds(plot: _Plotter, peaks: Floats) -> tuple[Chart, Chart]:
    limits = plot.verdict.limits
    speed = plot.line("", peaks[series.SPEED], limits.speed, Kind.SPEED)
    up = plot.line("up", peaks[series.ASCENT], limits.ascent or limits.climb, Kind.ASCENT)
    down = Line("down", -peaks[series.DESCENT], -limits.climb)
    return (
        Chart("Speed", "m/s", (speed,), plot.spans(Kind.SPEED)),
        Chart("Climb", "m/s", (up, down), plot.spans(Kind.CLIMB, Kind.ASCENT)),
    )


def _acceleration(plot: _Plotter, peaks: Floats) -> Chart:
    limits, title = plot.verdict.limits, "Acceleration"
    if plot.verdict.max_acceleration_m_s2 is None:
        return Chart(title, "m/s²", (), absent="Straight legs do not give it")
    lines = tuple(
        plot.line(qualifier(kind, limits).strip(), peaks[_ACCELERATIONS[kind]], limit, kind)
        for kind, limit in stated_limits(limits, *_ACCELERATIONS).items()
    )
    return Chart(title, "m/s²", lines, plot.spans(*_ACCELERATIONS, Kind.VELOCITY_JUMP))


def _altitude(plot: _Plotter, heights: Floats) -> Chart:
    limits = plot.verdict.limits
    if plot.verdict.max_altitude_m is None:
        return Chart("Altitude", "m", (), absent="The terrain was not given")
    highest, lowest = series.highest_and_lowest(heights)
    spans = plot.spans(Kind.CEILING, Kind.MIN_ALTITUDE, Kind.GROUND)
    top = plot.line("highest", highest, limits.ceiling, Kind.CEILING)
    if plot.verdict.drones == 1:
        return Chart("Altitude", "m", (top._replace(label=""),), spans, floor=limits.min_altitude)
    return Chart("Altitude", "m", (top, Line("lowest", lowest, limits.min_altitude)), spans)
