import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree

from skeinway.formats.io.yaml import parse_yaml
from skeinway.mission.schema.shapes import ShapeSection, layout_for
from skeinway.shapes.flat_layouts import SHAPES, shape_offsets

FOLDER = Path(__file__).parents[2] / "examples" / "shapes"
EVERY_SHAPE = [
    *({"shape": name} for name in [*SHAPES, "sphere", "cube", "helix"]),
    {"text": "Hé\nyou"},
    *({"file": name} for name in ["rainbow.png", "gem.obj", "arrow.csv"]),
]


def figure(count, upright=True, **keys):
    return layout_for(ShapeSection(**keys), FOLDER, count, 4.0, upright=upright)


def gaps(points):
    return KDTree(points).query(points, 2)[0][:, 1]


@pytest.mark.parametrize("count", [1, 2, 3, 9, 77, 1500])
@pytest.mark.parametrize("keys", EVERY_SHAPE, ids=str)
def test_a_shape_is_centred_and_as_small_as_the_spacing_allows(keys, count):
    offsets, colours, lit = figure(count, spacing=2.5, **keys)
    assert offsets.shape == (count, 3)
    assert colours is None or (colours.shape, colours.dtype) == ((count, 3), np.uint8)
    assert lit.all()
    assert count == 1 or gaps(offsets).min() == pytest.approx(2.5, rel=1e-9)
    if keys.get("shape") in SHAPES:
        assert offsets.mean(axis=0) == pytest.approx(0, abs=1e-9)
    else:
        assert offsets.min(axis=0) == pytest.approx(-offsets.max(axis=0), abs=2.5)


@pytest.mark.parametrize("surplus", ["layers", "dark"])
@pytest.mark.parametrize("count", [12, 900])
@pytest.mark.parametrize("keys", EVERY_SHAPE, ids=str)
def test_a_size_bounds_the_figure_whatever_the_count(keys, count, surplus):
    offsets, _, lit = figure(count, size=[60, 40], surplus=surplus, **keys)
    assert len(offsets) == count
    assert gaps(offsets).min() >= 4 - 1e-9
    assert 0.9 < (np.ptp(offsets, axis=0)[::2] / (60, 40)).max() <= 1 + 1e-9
    assert lit.all() == (surplus == "layers" or count == 12)
    assert lit.all() or offsets[~lit, 1].min() > offsets[lit, 1].max()


@pytest.mark.parametrize("shape", ["triangle", "line", "grid"])
def test_a_fleet_keeps_its_flat_layout(shape):
    assert np.array_equal(figure(7, False, shape=shape).offsets, shape_offsets(shape, 7, 4.0))


def test_further_layers_hide_behind_the_first_in_its_colours():
    offsets, colours, _ = figure(300, file="rainbow.png", size=60)
    front = offsets[:, 1] == offsets[:, 1].min()
    distance, nearest = KDTree(offsets[front][:, ::2]).query(offsets[~front][:, ::2])
    assert distance.max() == 0
    assert np.array_equal(colours[~front], colours[front][nearest])


def test_a_full_sphere_fills_inwards():
    radii = np.linalg.norm(figure(500, shape="sphere", size=40).offsets, axis=1)
    assert np.unique(radii.round(6)).tolist() == [12, 16, 20]


def test_a_sphere_is_even():
    spread = gaps(figure(1000, shape="sphere").offsets)
    assert spread.max() < 1.25 * spread.min()


def test_a_cube_of_56_is_the_surface_of_a_lattice():
    offsets = figure(56, shape="cube").offsets
    assert np.unique(offsets.round(6)).tolist() == [-6, -2, 2, 6]
    assert abs(offsets).max(axis=1) == pytest.approx(6)


def test_a_helix_makes_its_turns_about_the_upright():
    x, y, z = figure(200, False, shape="helix", turns=3, size=[40, 90]).offsets.T
    assert np.hypot(x, y)[:90] == pytest.approx(20)
    outer = np.isclose(np.hypot(x, y), 20)
    assert np.ptp(np.unwrap(np.arctan2(y, x)[outer])) == pytest.approx(6 * np.pi)
    assert np.ptp(z) == pytest.approx(90)


def test_a_grid_takes_the_proportions_of_its_size():
    offsets = figure(33, shape="grid", size=[40, 8]).offsets
    assert [len(np.unique(part)) for part in offsets.T] == [11, 1, 3]


def test_a_v_flies_tip_first_and_stands_on_its_tip():
    lying, standing = figure(5, False, shape="V").offsets, figure(5, shape="V").offsets
    assert lying[lying[:, 1].argmax(), 0] == standing[standing[:, 2].argmin(), 0] == 0


@pytest.mark.parametrize(
    ("keys", "right", "up"),
    [
        ({}, (1, 0, 0), (0, 0, 1)),
        ({"facing": "north"}, (-1, 0, 0), (0, 0, 1)),
        ({"facing": 90}, (0, 1, 0), (0, 0, 1)),
        ({"upright": False}, (1, 0, 0), (0, 1, 0)),
        ({"upright": False, "plane": "vertical"}, (1, 0, 0), (0, 0, 1)),
        ({"plane": "horizontal", "facing": "west"}, (0, -1, 0), (1, 0, 0)),
    ],
)
def test_an_ell_reads_correctly_from_the_audience(keys, right, up):
    offsets = figure(15, text="L", **keys).offsets
    x, y = offsets @ right, offsets @ up
    assert offsets @ np.cross(right, up) == pytest.approx(0)
    assert ((x < x.min() + 2) | (y < y.min() + 2)).all()
    assert np.ptp(y) > np.ptp(x) > 12


@pytest.mark.parametrize("count", [50, 180, 300, 10_000])
def test_the_letters_of_a_word_stay_apart(count):
    x = np.sort(figure(count, text="HELLO").offsets[:, 0])
    assert (np.diff(x) > 6).sum() == 4


def test_a_sphere_and_a_word_of_1000_fit_a_stage():
    assert np.ptp(figure(1000, shape="sphere", spacing=5).offsets, axis=0).max() < 95
    word = figure(1000, text="HELLO", size=[300, 80], spacing=4.5).offsets
    width, depth, height = np.ptp(word, axis=0)
    assert width == pytest.approx(300)
    assert depth < 10
    assert 55 < height < 80


def test_a_formation_keeps_its_metres_unless_they_are_too_few():
    assert np.ptp(figure(14, file="arrow.csv").offsets, axis=0) == pytest.approx([40, 0, 24])
    assert np.ptp(figure(6, False, file="arrow.csv").offsets[:, 2]) > 15
    wider = layout_for(ShapeSection(file="arrow.csv"), FOLDER, 14, 10.0, upright=True)
    assert np.ptp(wider.offsets, axis=0) == pytest.approx([80, 0, 48])


def test_a_formation_with_too_few_points_leaves_the_rest_dark():
    _, colours, lit = figure(20, file="arrow.csv", surplus="dark")
    assert lit.sum() == 14
    assert colours[lit].any(axis=1).all()
    assert not colours[~lit].any()


@pytest.mark.parametrize("typed", ["2027", "007", "1.10", "2027-01-01", "true", "1e3"])
def test_text_is_taken_as_typed(typed):
    assert ShapeSection(**parse_yaml(f"text: {typed}".encode(), "A step")).text == typed


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": "spere"}, "Did you mean 'sphere'"),
        ({"shape": "text"}, "words to write"),
        ({"text": " \n"}, "words to write"),
        ({"text": "x" * 501}, "at most 500"),
        ({"shape": "cube", "text": "HI"}, "'text' is for the shape text"),
        ({"text": "HI", "file": "a.svg"}, "not for svg"),
        ({"shape": "mesh"}, "needs a 'file'"),
        ({"shape": "svg", "file": "a.png"}, "needs a 'file': .svg"),
        ({"file": "a.pdf"}, "must end in"),
        ({"shape": "circle", "turns": 2}, "'turns' is for"),
        ({"shape": "circle", "surplus": "dark"}, "no effect"),
        ({"shape": "sphere", "plane": "vertical"}, "same in any"),
        ({"shape": "circle", "size": [9, 9, 9]}, "is flat"),
        ({"size": [1, 2, 3, 4]}, "one length"),
        ({"size": 0}, "greater than 0"),
        ({"facing": "sout"}, "Did you mean 'south'"),
    ],
)
def test_keys_that_contradict_or_do_nothing_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        ShapeSection(**keys)


def test_every_key_is_described_for_editors():
    assert all(
        key["description"] for key in ShapeSection.model_json_schema()["properties"].values()
    )


def test_a_plain_fleet_loads_no_reader():
    program = (
        "import sys; from skeinway.mission.schema.shapes import *;"
        "layout_for(ShapeSection(shape='triangle'), None, 6, 4.0, upright=False);"
        "print({'matplotlib', 'PIL', 'trimesh', 'shapely', 'scipy.ndimage'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
