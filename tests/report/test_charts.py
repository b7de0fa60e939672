import numpy as np
import pytest

import skeinway
from skeinway.report.charts import charts
from skeinway.report.key_figures import clock, key_figures
from skeinway.report.playback_samples import highlights, sample
from skeinway.report.series import least_clearance, least_separation
from tests.report.scenes import crossing, moves, steady, subject_of


def charts_of(subject, count=None):
    return {chart.title: chart for chart in charts(subject, sample(subject.flight, count))}


@pytest.mark.parametrize("drones", [2, 7, 130])
def test_least_separation_agrees_with_every_pair(drones):
    limits = skeinway.Limits(downwash=2, min_altitude=5, pad_separation=2)
    positions = np.random.default_rng(drones).uniform(0, [40, 40, 8], (20, drones, 3))
    positions[..., 2] += 0.1
    offsets = positions[:, :, None] - positions[:, None]
    gaps = np.linalg.norm(offsets / [1, 1, 2], axis=3)
    low = positions[..., 2] < 5
    exempt = (low[:, :, None] | low[:, None]) & (np.linalg.norm(offsets[..., :2], axis=3) >= 2)
    gaps[exempt | np.eye(drones, dtype=bool)] = np.nan
    expected = np.fmin.reduce(gaps.reshape(20, -1), axis=1)
    np.testing.assert_allclose(least_separation(positions, positions[..., 2], limits), expected)


def test_parked_drones_flatten_no_chart():
    parked = [moves((0, x, 7, 0), (20, x, 7, 0)) for x in (0, 1.5)]
    flying = [moves((0, 0, 0, 10), (20, 0, -20, 30)), moves((0, 5, 0, 10), (20, 15, -20, 30))]
    world = skeinway.World([skeinway.Box((-20, 10, 0), (20, 20, 50))])
    plots = charts_of(subject_of(parked + flying, world))
    assert plots["Least separation"].lines[0].values[[0, -1]] == pytest.approx([5, 15])
    assert plots["Least clearance"].lines[0].values[[0, -1]] == pytest.approx([10, 30])
    assert plots["Altitude"].lines[1].values[[0, -1]] == pytest.approx([10, 30])
    assert np.isnan(least_clearance(np.zeros((1, 2, 3)), np.zeros((1, 2)), world.solids)).all()


def test_motion_charts_reach_the_known_peaks_and_show_each_limit():
    limits = skeinway.Limits(ascent=3, acceleration=None, acceleration_xy=5, acceleration_z=1)
    curve = moves((0, 0, 0, 10), (10, 30, 40, 20), (14, 30, 40, 18))
    plots = charts_of(subject_of([curve], limits=limits))
    found = {
        (title, line.label): (abs(line.values).max(), line.limit)
        for title in ("Speed", "Climb", "Acceleration")
        for line in plots[title].lines
    }
    # A move of d in t from rest to rest peaks at 1.5 d / t and 6 d / t^2.
    assert found == {
        ("Speed", ""): pytest.approx((7.5, 8)),
        ("Climb", "up"): pytest.approx((1.5, 3)),
        ("Climb", "down"): pytest.approx((0.75, -2)),
        ("Acceleration", "xy"): pytest.approx((3, 5)),
        ("Acceleration", "z"): pytest.approx((0.75, 1)),
    }


def test_a_violation_between_frames_is_still_charted():
    chart = charts_of(crossing(), count=3)["Least separation"]
    assert chart.lines[0].values.min() == pytest.approx(1, abs=1e-3)
    [(begin, end)] = chart.breaches
    assert 9 < begin < 10 < end < 11


def test_only_a_scale_that_would_flatten_its_line_is_bent():
    plots = charts_of(subject_of([moves((0, 0, 0, 10), (10, 40, 0, 10))]))
    assert plots["Speed"].knee is None
    assert plots["Altitude"].knee == pytest.approx(5)


def test_a_route_without_timing_has_no_chart_of_motion():
    plots = charts_of(subject_of([moves((0, 0, 0, 10), (1, 400, 0, 10))], timed=False))
    assert [title for title, chart in plots.items() if chart.lines] == ["Altitude"]


def test_key_figures_mark_only_the_broken_limit():
    figures = key_figures(crossing().verdict)
    assert [(f.label, f.remark) for f in figures if f.broken] == [("Least separation", "limit 3 m")]


def test_a_show_opens_on_the_figures_that_it_holds_aloft():
    stops = (0, 0, 0, 0), (10, 0, 0, 0), (50, 0, 0, 40), (60, 0, 0, 40), (80, 50, 0, 40)
    curve = moves(*stops, (90, 50, 0, 40), (130, 50, 0, 0))
    frames = sample(subject_of([curve], lights=steady((9, 9, 200))).flight)
    assert frames.times[highlights(frames, None)] == pytest.approx([55, 85], abs=0.5)


def test_the_clock_carries_into_minutes():
    assert [clock(t) for t in (0, 59.97, 3725.24)] == ["0:00.0", "1:00.0", "62:05.2"]


def test_moving_obstacles_count_in_the_clearance_even_for_a_parked_drone():
    van = skeinway.Moving(skeinway.Sphere(1), [0, 10], [(-20, 4, 0), (20, 4, 0)])
    subject = subject_of([moves((0, 0, 0, 0), (10, 0, 0, 0))], skeinway.World(moving=[van]))
    (line,) = charts_of(subject, 11)["Least clearance"].lines
    np.testing.assert_allclose(line.values, np.hypot(np.linspace(-20, 20, 11), 4) - 1)
