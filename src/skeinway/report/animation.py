"""A flight as a short film. A long flight is sped up to fit."""

import io
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from skeinway.core.errors import InputError
from skeinway.report.key_figures import clock, outcome
from skeinway.report.playback_samples import sample
from skeinway.report.report_data import ReportData
from skeinway.report.scene.moving_shapes import bodies_of
from skeinway.report.scene.obstacle_shapes import blocks_of
from skeinway.report.scene_plot import (
    BAD,
    GOOD,
    MUTED,
    TEXT,
    new_figure,
    plot_scene,
    wide_camera,
    write,
)

_GIF_SIZE, _GIF_RATE, _GIF_SECONDS = (800, 450), 12.5, 16
_MP4_SIZE, _MP4_RATE, _MP4_SECONDS = (1280, 720), 25, 30


def gif(subject: ReportData) -> bytes:
    pictures = list(_pictures(subject, _GIF_SIZE, _GIF_RATE, _GIF_SECONDS))
    # One palette for all the pictures keeps the scenery from flickering.
    some = np.vstack([np.asarray(picture) for picture in pictures[:: 1 + len(pictures) // 12]])
    palette = Image.fromarray(some).quantize(method=Image.Quantize.MAXCOVERAGE)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    film = io.BytesIO()
    first.save(film, "GIF", save_all=True, append_images=rest, duration=1000 / _GIF_RATE, loop=0)
    return film.getvalue()


def mp4(subject: ReportData) -> bytes:
    try:
        import imageio_ffmpeg
    except ImportError as error:
        raise InputError(
            "MP4 needs an encoder. Run `pip install imageio-ffmpeg`, or write a .gif instead."
        ) from error
    with tempfile.TemporaryDirectory() as scratch:
        film = Path(scratch, "flight.mp4")
        options = ["-preset", "veryfast", "-threads", "2", "-movflags", "+faststart"]
        encoder = imageio_ffmpeg.write_frames(
            str(film), _MP4_SIZE, fps=_MP4_RATE, quality=6, codec="libx264", output_params=options
        )
        encoder.send(None)
        for picture in _pictures(subject, _MP4_SIZE, _MP4_RATE, _MP4_SECONDS):
            encoder.send(picture.tobytes())
        encoder.close()
        return film.read_bytes()


def _pictures(
    subject: ReportData, size: tuple[int, int], rate: float, longest: float
) -> Iterator[Image.Image]:
    """The scenery is painted once, and what moves over a copy of it for each picture."""
    verdict, duration = subject.verdict, subject.flight.duration
    speed = max(math.ceil(duration / longest), 1)
    frames = sample(subject.flight, max(round(duration / speed * rate), 1) + 1)
    blocks = blocks_of(subject.world, frames.positions)
    figure, canvas = new_figure(*size)
    axes = figure.add_axes((0, 0, 1, 1))
    plot = plot_scene(axes, wide_camera(frames, blocks), subject, frames, blocks)
    if not frames.is_lit:  # Paths would clutter a show's formations.
        plot.paths(frames.positions, subject.world)
    points, colour = size[1] / 45, GOOD if verdict.verified else BAD
    write(figure, 0.025, 0.925, subject.short_title, 1.3 * points, TEXT, weight="bold")
    write(figure, 0.975, 0.925, outcome(verdict), points, colour, weight="bold", ha="right")
    time = write(figure, 0.025, 0.04, "", points, MUTED)
    canvas.draw()  # type: ignore[no-untyped-call]
    scenery = canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]
    gap = frames.gap(verdict.limits.separation)
    pace = f" · {speed}\N{MULTIPLICATION SIGN}" if speed > 1 else ""
    bodies = bodies_of(subject.world, frames.times, frames.positions)
    for frame, (instant, positions, colours) in enumerate(zip(*frames, strict=True)):
        canvas.restore_region(scenery)  # type: ignore[no-untyped-call]
        for layer in (*plot.traffic(bodies, frame), *plot.drones(positions, colours, gap)):
            axes.draw_artist(layer)
            layer.remove()
        time.set_text(clock(instant) + pace)
        figure.draw_artist(time)
        pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        yield Image.fromarray(pixels).convert("RGB")
