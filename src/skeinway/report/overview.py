"""The overview: the verdict, the whole flight and the charts in one PNG."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skeinway.core.arrays import Floats
from skeinway.report.charts import Chart, charts
from skeinway.report.key_figures import (
    KeyFigure,
    clock,
    headline,
    key_figures,
    outcome,
    unchecked_limits,
)
from skeinway.report.playback_samples import PlaybackSamples, highlights, sample
from skeinway.report.report_data import ReportData
from skeinway.report.scene.moving_shapes import bodies_of
from skeinway.report.scene.obstacle_shapes import ObstacleShapes, blocks_of
from skeinway.report.scene_plot import (
    ACCENT,
    BAD,
    CAUTION,
    GOOD,
    MUTED,
    PANEL,
    RULE,
    SECOND,
    TEXT,
    TOP,
    Camera,
    ScenePlot,
    new_figure,
    plot_scene,
    wide_camera,
    write,
)

_LEFT, _RIGHT, _GAP = 0.02, 0.98, 0.008
_SCENE_BOTTOM, _SCENE_HEIGHT, _SIDE = 0.29, 0.6, 0.68
_MOST_FORMATIONS = 3
_MOST_MARKS = 20


def overview(subject: ReportData) -> bytes:
    frames = sample(subject.flight)
    blocks = blocks_of(subject.world, frames.positions)
    figure, canvas = new_figure(1600, 1000)
    _heading(figure, subject)
    main = figure.add_axes((_LEFT, _SCENE_BOTTOM, _SIDE - _LEFT - _GAP, _SCENE_HEIGHT))
    _whole_flight(main, wide_camera(frames, blocks), subject, frames, blocks)
    if frames.is_lit:
        _formations(figure, subject, frames)
    else:
        side = figure.add_axes((_SIDE, _SCENE_BOTTOM, _RIGHT - _SIDE, _SCENE_HEIGHT))
        _whole_flight(side, TOP, subject, frames, blocks)
    columns = zip(key_figures(subject.verdict), charts(subject, frames), strict=True)
    for column, (key, chart) in enumerate(columns):
        _column(figure, column, key, chart, frames)
    png = io.BytesIO()
    canvas.print_png(png)  # type: ignore[no-untyped-call]
    return png.getvalue()


def _heading(figure: Figure, subject: ReportData) -> None:
    verdict = subject.verdict
    write(figure, _LEFT, 0.945, subject.short_title, 22, TEXT, weight="bold")
    write(figure, _LEFT, 0.913, headline(verdict), 11.5, MUTED)
    colour = GOOD if verdict.verified else BAD
    write(figure, _RIGHT, 0.945, outcome(verdict), 20, colour, weight="bold", ha="right")
    remarks = " ".join(filter(None, [subject.caution, unchecked_limits(verdict)]))
    write(figure, _RIGHT, 0.913, remarks, 10, CAUTION, ha="right")


def _caption(axes: Axes, text: str) -> None:
    box = axes.get_position()
    assert isinstance(axes.figure, Figure)
    write(axes.figure, box.x0 + 0.008, box.y0 + 0.012, text, 9.5, MUTED)


def _whole_flight(
    axes: Axes, camera: Camera, subject: ReportData, frames: PlaybackSamples, blocks: ObstacleShapes
) -> None:
    plot = plot_scene(axes, camera, subject, frames, blocks)
    plot.paths(frames.positions, subject.world)
    frame = highlights(frames, subject.world)[0]
    plot.traffic(bodies_of(subject.world, frames.times[[frame]], frames.positions), 0)
    verdict = subject.verdict
    plot.drones(
        frames.positions[frame], frames.colours[frame], frames.gap(verdict.limits.separation)
    )
    plot.mark(np.reshape([each.place for each in verdict.violations[:_MOST_MARKS]], (-1, 3)))
    moment = "From above, north up" if camera is TOP else f"At {clock(frames.times[frame])}"
    rings = " · rings mark the worst violations" if verdict.violations else ""
    grid = f" · grid {frames.grid_cell:g} m" if subject.terrain.is_flat else ""
    _caption(axes, f"{moment}{grid}{rings}")


def _formations(figure: Figure, subject: ReportData, frames: PlaybackSamples) -> None:
    """The show's first few formations, each from its broad side."""
    shown = highlights(frames, subject.world)[:_MOST_FORMATIONS]
    height = (_SCENE_HEIGHT + _GAP) / len(shown)
    for row, frame in enumerate(reversed(shown)):
        axes = figure.add_axes((_SIDE, _SCENE_BOTTOM + row * height, _RIGHT - _SIDE, height - _GAP))
        positions, gap = frames.positions[frame], frames.gap(subject.verdict.limits.separation)
        side, camera = _broad_side(positions)
        ScenePlot(axes, camera, positions).drones(positions, frames.colours[frame], gap)
        _caption(axes, f"From {side} at {clock(frames.times[frame])}")


def _broad_side(positions: Floats) -> tuple[str, Camera]:
    across, deep, high = np.ptp(positions, axis=0)
    if min(across, deep) > 1.5 * high:
        return "above", TOP
    return ("the west", Camera(90, 0)) if deep > 1.5 * across else ("the south", Camera(0, 0))


def _column(
    figure: Figure, column: int, key: KeyFigure, chart: Chart, frames: PlaybackSamples
) -> None:
    """A key figure over its chart."""
    width = (_RIGHT - _LEFT + _GAP) / 6
    left = _LEFT + column * width
    panel = figure.add_axes((left, 0.025, width - _GAP, 0.252), xticks=[], yticks=[], fc=PANEL)
    panel.spines[:].set_color(RULE)
    value = "\N{EN DASH}" if key.value is None else f"{key.value:.2f} {key.unit}"
    write(figure, left + 0.009, 0.252, key.label, 10, MUTED)
    write(figure, left + 0.009, 0.221, value, 17, BAD if key.broken else TEXT, weight="bold")
    write(figure, left + 0.009, 0.2, key.remark, 9, MUTED)
    if chart.lines:
        _chart(figure.add_axes((left + 0.03, 0.055, width - 0.048, 0.13)), chart, frames)


def _chart(axes: Axes, chart: Chart, frames: PlaybackSamples) -> None:
    if chart.knee:
        axes.set_yscale("asinh", linear_width=chart.knee)
    for begin, end in chart.breaches:
        axes.axvspan(begin, end, color=BAD, alpha=0.18, linewidth=0.6)
    for limit in chart.limits:
        axes.axhline(limit, color=CAUTION, linewidth=0.8, linestyle="--", alpha=0.8)
    for line, colour in zip(chart.lines, (ACCENT, SECOND, GOOD), strict=False):
        axes.plot(frames.times, line.values, color=colour, linewidth=1.1)
    axes.update_datalim([(0.0, 0.0)])
    axes.autoscale_view()
    levels = sorted(set(chart.limits))
    axes.set_yticks(levels, [f"{level:.3g}" for level in levels], color=CAUTION)
    ends = [0.0, float(frames.times[-1])]
    axes.set_xticks(ends, ["0", clock(ends[1])], color=MUTED)
    axes.get_xticklabels()[1].set_horizontalalignment("right")
    axes.set(xlim=ends, facecolor=PANEL)
    axes.minorticks_off()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
