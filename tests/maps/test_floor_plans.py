"""Floor plans: where their cells lie, and which of them are free."""

import math
import re

import numpy as np
import pytest
from PIL import Image

import skeinway
from skeinway import InputError, load_world
from tests.mission.test_maps import is_free, text

PIXELS = np.full((8, 10), 254, np.uint8)
PIXELS[1, 2], PIXELS[6, 7] = 0, 205
"""A wall near the upper left corner, and a cell that was never seen near the lower right."""
GRID = "type octile\nheight 3\nwidth 4\nmap\n..T.\n@...\n.GS.\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ros(pixels=PIXELS, image="a.pgm", **changes):
    Image.fromarray(pixels).save(image)
    keys = {"resolution": 0.5, "origin": [10, 20, 0], "negate": 0, "occupied_thresh": 0.65}
    return text("a.yaml", {"image": image, "free_thresh": 0.25} | keys | changes)


@pytest.mark.parametrize(
    "write",
    [
        ros,
        lambda: ros(image="a.png"),
        lambda: ros(255 - PIXELS + 50 * (PIXELS == 205).astype(np.uint8), negate=1),
        lambda: ros(
            np.select([PIXELS == 0, PIXELS == 205], [100, 255], 0).astype("u1"), mode="raw"
        ),
        lambda: ros(PIXELS.astype(np.uint16) * 257, "a.png"),
        lambda: ros(np.dstack([254 * (PIXELS > 0), 255 * (PIXELS != 205)]).astype("u1"), "a.png"),
    ],
    ids=["pgm", "png", "negated", "raw", "16 bits", "transparent"],
)
def test_a_ros_map_has_walls_to_its_height_and_endless_unknown_cells(write):
    world = load_world(write(), height=3)
    assert world.bounds.tolist() == [[10, 20, 0], [15, 24, 3]]
    tried = (11.25, 23.25, 2.9), (11.25, 23.25, 3.1), (13.75, 20.75, 99), (11.25, 20.75, 1)
    assert is_free(world, *tried) == [False, True, False, True]


def test_a_ros_map_turns_about_its_lower_left_corner():
    world = load_world(ros(origin=[10, 20, math.pi / 2]))
    assert is_free(world, (6.75, 21.25, 99), (9.25, 21.25, 1)) == [False, True]


def test_a_plain_image_needs_its_scale_which_leaves_its_height_in_metres():
    Image.fromarray(PIXELS).save("a.png")
    with pytest.raises(InputError, match="how large a pixel is"):
        load_world("a.png")
    world = load_world("a.png", scale=0.5, height=3)
    assert is_free(world, (1.25, 3.25, 2.9), (1.25, 3.25, 3.1)) == [False, True]


def test_a_line_of_a_light_colour_is_not_free():
    pixels = np.full((4, 4, 3), 255, np.uint8)
    pixels[0, 0] = 255, 255, 0
    Image.fromarray(pixels).save("a.png")
    assert is_free(load_world("a.png", scale=1), (0.5, 3.5, 1)) == [False]


def test_a_moving_ai_grid_has_the_coordinates_of_its_scenarios():
    world = load_world(text("a.map", GRID.replace("\n", "\r\n")))
    tried = (2, 0, 99), (0, 1, 99), (1, 2, 1), (2, 2, 1)
    assert is_free(world, *tried) == [False, False, True, True]
    assert world.distances((2, 1, 1)) == pytest.approx(0.5, abs=1e-5)


def test_a_route_goes_round_a_wall_and_not_over_it_or_off_the_plan():
    pixels = np.full((20, 20), 254, np.uint8)
    pixels[:15, 10] = 0
    world = load_world(ros(pixels), height=3)
    route = skeinway.find_route(world, (12, 28, 1), (18, 28, 1), clearance=0.3, planner="search")
    assert 20 <= route.points[:, 1].min() <= 22.2


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: text("a.map", GRID[:-5]), "does not have 3 rows of 4 cells"),
        (lambda: text("a.map", GRID.replace("G", "x")), "has 'x' in row 3"),
        (lambda: text("a.map", '{"version": 3}'), "not a Moving AI grid"),
        (lambda: text("a.yaml", "fleet: {at: [0, 0, 0]}"), "not a ROS map ('image'"),
        (lambda: ros(resolution=0), "'resolution'"),
        (lambda: ros(0 * PIXELS), "no free cell"),
        (lambda: text("a.png", "GIF89a"), "is not PNG"),
    ],
)
def test_a_bad_floor_plan_is_refused_with_its_cause(write, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_world(write())
