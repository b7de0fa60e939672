import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import skeinway
from skeinway.report.page import inline_frame, page
from tests.report.scenes import AWKWARD, crossing, moves, steady, subject_of

RED, GREEN, BLUE = range(3)


def scrub(tab, seconds):
    tab.locator("#scrub").evaluate(
        "(bar, time) => { bar.value = time; bar.dispatchEvent(new Event('input')); }", seconds
    )


def picture(tab):
    png = tab.locator("#scene").screenshot(style="#inspector, #markers { visibility: hidden }")
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def lit(pixels, channel):
    """The (x, y) of each pixel that is brightly of one primary colour."""
    others = np.delete(pixels, channel, axis=2).max(axis=2)
    return np.argwhere((pixels[..., channel] > 200) & (others < 60))[:, ::-1]


def test_it_draws_each_drone_in_its_place_and_colour_as_the_timeline_is_scrubbed(visit):
    tab = visit(page(crossing()))
    tab.click("[data-camera=top]")
    tab.click("#trails")
    scrub(tab, 0)
    early = picture(tab)
    west, east = lit(early, RED).mean(axis=0), lit(early, GREEN).mean(axis=0)
    metre = (east[0] - west[0]) / 40
    assert metre > 3
    assert (west[1] - east[1]) / metre == pytest.approx(1, abs=0.3)
    box = early[round(west[1] - 15 * metre), round(west[0] + 20 * metre)]
    ground = early[round(west[1] - 15 * metre), round(west[0] + 3 * metre)]
    assert box[BLUE] > 1.5 * ground[BLUE]

    scrub(tab, 22)
    late = picture(tab)
    assert not len(lit(late, GREEN))
    assert lit(late, RED).mean(axis=0)[0] == pytest.approx(east[0], abs=3)
    assert lit(late, BLUE).mean(axis=0)[0] == pytest.approx(west[0], abs=3)


def test_it_plays_at_the_chosen_speed_stops_at_the_end_and_starts_again(visit):
    tab = visit(page(crossing()))
    scrub(tab, 0)
    before = picture(tab)
    tab.select_option("#rate", "16")
    tab.click("#play")
    expect(tab.locator("#time")).to_have_text("0:30.0", timeout=15_000)
    expect(tab.locator("#play")).to_have_attribute("aria-pressed", "false")
    assert len(lit(before, GREEN)) and not len(lit(picture(tab), GREEN))
    tab.select_option("#rate", "0.25")
    tab.click("#play")
    expect(tab.locator("#time")).to_have_text(re.compile(r"0:0\d\.[1-9]"))
    tab.click("#play")
    paused = tab.inner_text("#time")
    tab.wait_for_timeout(600)
    assert tab.inner_text("#time") == paused


def test_a_violation_leads_to_its_time_and_its_drones(visit):
    tab = visit(page(crossing()))
    assert tab.inner_text("#verdict") == "Not verified"
    tab.click("[data-violation]")
    assert tab.inner_text("#time") == "0:10.0"
    assert tab.locator("#inspector h3").all_inner_texts() == ["red", "green"]
    assert "green, 1.00 m" in tab.inner_text("#inspector")
    expect(tab.locator(".marker.breaking")).to_have_text(["red", "green"])
    assert tab.locator(".chart output").first.inner_text() == "1.00 m"
    pixels = picture(tab)
    middle = np.vstack([lit(pixels, RED), lit(pixels, GREEN)]).mean(axis=0)
    assert middle == pytest.approx(np.array(pixels.shape[1::-1]) / 2, abs=25)


def test_a_click_on_a_drone_gives_its_details_and_charts_and_cues_move_the_playhead(visit):
    tab = visit(page(crossing()))
    tab.click("text=turn")
    assert (tab.inner_text("#time"), tab.inner_text("#cue")) == ("0:20.0", "turn")
    plot = tab.locator(".plot").nth(2)
    plot.click(position={"x": plot.bounding_box()["width"] / 2, "y": 10})
    assert float(tab.input_value("#scrub")) == pytest.approx(15, abs=0.2)
    scrub(tab, 5)
    assert plot.locator(".playhead").evaluate("e => parseFloat(e.style.left)") == pytest.approx(
        100 / 6, abs=0.01
    )
    x, y = np.median(lit(picture(tab), RED), axis=0)
    tab.click("#scene", position={"x": x, "y": y})
    assert tab.inner_text("#inspector h3") == "red"
    details = tab.locator("#inspector dd").all_inner_texts()
    assert details[0] in ("986.2, 0.0 m", "986.3, 0.0 m")
    assert details[1] == "10.0 m"
    tab.keyboard.press("Escape")
    expect(tab.locator("#inspector")).to_be_hidden()


def test_the_audience_sees_a_distant_figure_round_whole_and_not_mirrored(visit):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = np.column_stack([30 * np.cos(angles), 0 * angles, 70 + 30 * np.sin(angles)])
    curves = [moves((0, *slot), (100, *(slot + np.array([400, 0, 0])))) for slot in ring]
    lights = steady(*((255, 0, 0) if x > 0 else (0, 255, 0) for x in ring[:, 0]))
    tab = visit(page(subject_of(curves, lights=lights)))
    tab.click("[data-camera=audience]")
    tab.click("#trails")
    scrub(tab, 100)
    pixels = picture(tab)
    east, west = lit(pixels, RED), lit(pixels, GREEN)
    width, height = np.ptp(np.vstack([east, west]), axis=0)
    assert width == pytest.approx(height, rel=0.05)
    assert 0.5 < height / len(pixels) < 0.9
    assert west[:, 0].mean() < pixels.shape[1] / 2 < east[:, 0].mean()


def test_names_stay_text(visit):
    subject = crossing(title=AWKWARD, names=(AWKWARD, "<!--", "c"), cue=AWKWARD)
    tab = visit(page(replace(subject, notes=(AWKWARD,))))
    tab.click("[data-violation]")
    expect(tab.locator(".marker")).to_have_text([AWKWARD, "<!--"])
    for place in ("h1", "title", "[data-violation]", "#inspector", ".cues", "footer"):
        assert AWKWARD in tab.locator(place).first.text_content()
    assert tab.locator("img").count() == 0


def test_one_still_drone_works_in_every_camera_inside_a_notebook_frame(visit):
    subject = subject_of([moves((0, 0, 0, 5), (1, 0, 0, 5))], lights=steady((255, 0, 0)))
    report = visit(f"<meta charset=utf-8>{inline_frame(subject)}".encode()).frames[-1]
    assert report.inner_text("#verdict") == "Verified"
    assert "One drone flies alone" in report.inner_text(".charts")
    for camera in ("top", "audience", "follow", "orbit"):
        report.click(f"[data-camera={camera}]")
        assert len(lit(picture(report), RED)), camera


@pytest.mark.realdata
def test_a_foreign_show_opens_on_its_closest_approach(visit, shared, tmp_path):
    flight = skeinway.load_flight(shared / "data/flights/skyc/collmot_demo_20.skyc")
    worst = skeinway.view(flight, tmp_path / "show.html").violations[0]
    tab = visit((tmp_path / "show.html").read_bytes())
    tab.locator("[data-violation]").first.click()
    assert f"{worst.names[1]}, {worst.worst:.2f} m" in tab.inner_text("#inspector")


def test_moving_obstacles_go_along_their_tracks(visit):
    subject = crossing()
    ends = subject.flight.positions(0)[0].mean(axis=0) + np.array([[-12, -7, 0], [12, -7, 0]])
    other = skeinway.Flight.from_curves([skeinway.Moving(skeinway.Sphere(0), [0, 9], ends).curve])
    for moving in (skeinway.Moving(skeinway.Sphere(2), [0, 9], ends), skeinway.OtherShow(other)):
        tab = visit(page(replace(subject, world=subject.world.with_moving([moving]))))
        tab.click("[data-camera=top]")
        tab.click("#trails")
        seen = []
        for seconds in (0, 4.5, 9):
            scrub(tab, seconds)
            red, green, blue = np.moveaxis(picture(tab) / 255, 2, 0)
            is_orange = (
                (red > 0.6) & (abs(green - 0.55 * red) < 0.02) & (abs(blue - 0.35 * red) < 0.02)
            )
            is_orange[-50:] = False  # The legend.
            seen.append(np.argwhere(is_orange)[:, 1].mean())
        assert seen[2] - seen[0] > 60
        assert seen[1] == pytest.approx((seen[0] + seen[2]) / 2, abs=3)


def test_a_plan_lists_each_step_s_time_beside_its_bound(visit, tmp_path):
    steps = skeinway.Takeoff(20, name="<up>", seconds=21), skeinway.Hold(seconds=2)
    start = np.zeros(3), np.zeros((1, 3))
    mission = skeinway.Mission(skeinway.World(), skeinway.Limits(), *start, steps, vehicle="ideal")
    skeinway.plan(mission).save(tmp_path / "out")
    rows = visit((tmp_path / "out/report.html").read_bytes()).locator(".steps tbody tr")
    expect(rows).to_have_text(["<up> 0:00.0 21.0 s 10.5 s 2.00", "hold 0:21.0 2.0 s 0.0 s –"])  # noqa: RUF001
