import html
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import skeinway
from benchmarks import report as benchmark
from skeinway.core.errors import InputError
from skeinway.report import animation
from skeinway.report import playback_samples as frames
from skeinway.report.page import page
from skeinway.report.view import write_view
from tests.cli.test_plan import EXAMPLES
from tests.report.scenes import AWKWARD, crossing, moves, steady, subject_of


@pytest.fixture(autouse=True)
def short_films(monkeypatch):
    monkeypatch.setattr(animation, "_GIF_SECONDS", 1)
    monkeypatch.setattr(animation, "_MP4_SECONDS", 1)


def across(pixels, channel):
    """How far across a picture its pixels of one primary colour are, as a share of its width."""
    pixels = np.asarray(pixels).astype(int)
    is_lit = pixels[..., channel] - np.delete(pixels, channel, axis=2).max(axis=2) > 170
    assert is_lit.any()
    return np.nonzero(is_lit)[1].mean() / pixels.shape[1]


def test_the_overview_shows_the_drones_whatever_the_title(tmp_path):
    write_view(crossing(title=AWKWARD[40:] + "\n\udc80"), tmp_path / "new" / "a.PNG")
    scene = np.asarray(Image.open(tmp_path / "new" / "a.PNG").convert("RGB"))[100:700, :1080]
    assert across(scene, 0) < 0.5 < across(scene, 1)


def test_the_gif_follows_the_flight(tmp_path):
    write_view(crossing(), tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as film:
        first = film.convert("RGB")
        film.seek(film.n_frames - 1)
        assert across(first, 0) < 0.5 < across(film.convert("RGB"), 0)


def test_the_mp4_follows_the_flight(tmp_path):
    write_view(crossing(), tmp_path / "a.mp4")
    about, *film = imageio_ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    first, last = (Image.frombytes("RGB", about["size"], film[end]) for end in (0, -1))
    assert across(first, 0) < 0.5 < across(last, 0)


def test_an_mp4_without_the_encoder_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(InputError, match="pip install imageio-ffmpeg"):
        write_view(crossing(), tmp_path / "a.mp4")
    assert not list(tmp_path.iterdir())


def test_a_result_shows_its_report_in_a_notebook_and_saves_the_same(tmp_path):
    result = skeinway.plan(skeinway.load_mission(EXAMPLES / "single.yaml"), planner="search")
    result.view(tmp_path / "a.html")
    result.save(tmp_path, formats="npz")
    report = (tmp_path / "report.html").read_text()
    assert (tmp_path / "a.html").read_text() == report
    assert (tmp_path / "flight.npz").is_file()
    assert html.unescape(result._repr_html_().split('srcdoc="')[1].split('"')[0]) == report
    for words in ("Not launchable", "Leader's route", "routed by search"):
        assert words in report


def test_the_page_is_repeatable_and_carries_the_licence_of_its_library():
    assert page(crossing()) == page(crossing())
    assert b"three.js authors" in page(crossing(title="\udc80"))


def test_the_most_samples_of_a_noisy_show_would_fit_in_30_megabytes(monkeypatch):
    """A fiftieth of the drones gets a fiftieth of the samples, so as many frames."""
    monkeypatch.setattr(frames, "_MOST_SAMPLES", frames._MOST_SAMPLES // 50)
    fixed = len(page(crossing()))
    assert fixed + 50 * (len(page(benchmark.subject_of(100, 300, noisy=True))) - fixed) < 30e6


def test_the_overview_shows_a_lying_figure_from_above(tmp_path):
    ring = [(20 * np.cos(turn), 20 * np.sin(turn), 30) for turn in range(6)]
    curves = [moves((0, *place), (5, *place)) for place in ring]
    flight = subject_of(curves, lights=steady(*[(255, 0, 0)] * 6))
    write_view(flight, tmp_path / "a.png")
    side = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))[110:700, 1100:]
    assert np.ptp(np.nonzero((side[..., 0] > 200) & (side[..., 1] < 60))[0]) > 200
