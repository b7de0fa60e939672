import base64
import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from skeinway.core.errors import InputError
from skeinway.formats.shapes import image as images
from skeinway.formats.shapes.formation_csv import read_formation
from skeinway.formats.shapes.text import FONTS
from skeinway.mission.schema.shapes import ShapeSection, layout_for

EXAMPLES = Path(__file__).parents[2] / "examples" / "shapes"
RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 25">{}</svg>'
TRIANGLE = "v 0 0 0\nv 4 0 0\nv 0 2 0\nf 1 2 3\n"
PLY_HEADER = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
)


def figure(file=None, count=200, **keys):
    section = ShapeSection(file=file and str(file), **keys)
    return layout_for(section, EXAMPLES, count, 4.0, upright=True)


def saved(file, content):
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def flag(background, left=RED, right=BLUE):
    """Two squares side by side, on a background."""
    image = Image.new("RGBA", (200, 120), background)
    image.paste((*left, 255), (20, 20, 100, 100))
    image.paste((*right, 255), (100, 20, 180, 100))
    return image


def assert_flag(found, left=RED, right=BLUE):
    x, _, z = found.offsets.T
    assert np.ptp(x) / np.ptp(z) == pytest.approx(2, rel=0.04)
    assert abs(found.colours[x < -4].astype(int) - left).max() < 40
    assert abs(found.colours[x > 4].astype(int) - right).max() < 40


@pytest.mark.parametrize(
    ("name", "mode", "background"),
    [
        ("clear.png", "RGBA", (0, 0, 0, 0)),
        ("white.jpg", "RGB", "white"),
        ("black.bmp", "RGB", "black"),
        ("green.gif", "P", "green"),
    ],
)
def test_an_image_gives_its_colours_without_its_background(tmp_path, name, mode, background):
    flag(background).convert(mode).save(tmp_path / name, quality=90, subsampling=0)
    assert_flag(figure(tmp_path / name))


def test_an_image_with_no_plain_border_is_shown_whole(tmp_path):
    flag("white").crop((92, 20, 108, 28)).save(tmp_path / "a.png")
    assert_flag(figure(tmp_path / "a.png"))


def test_a_photograph_is_turned_as_the_camera_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    flag("white").save(tmp_path / "a.png", exif=exif)
    assert_flag(figure(tmp_path / "a.png"), BLUE, RED)


def test_black_beside_the_background_is_lit_and_black_within_is_a_hole(tmp_path):
    image = flag("white", left=(0, 0, 0))
    image.paste("black", (120, 40, 160, 80))
    image.save(tmp_path / "a.png")
    found = figure(tmp_path / "a.png")
    assert_flag(found, WHITE, BLUE)
    x, _, z = found.offsets.T / np.ptp(found.offsets[:, 2])
    assert np.maximum(abs(x - 0.5), abs(z)).min() > 0.23


def test_a_black_drawing_of_16_bits_has_no_colours_of_its_own(tmp_path):
    levels = np.full((90, 90), 60_000, np.uint16)
    levels[30:60, 15:75] = 3000
    Image.fromarray(levels).save(tmp_path / "a.png")
    offsets, colours, _ = figure(tmp_path / "a.png")
    assert colours is None
    assert np.ptp(offsets[:, 0]) / np.ptp(offsets[:, 2]) == pytest.approx(2, rel=0.02)


def test_dither_counts_as_solid(tmp_path):
    dither = np.pad(np.random.default_rng(0).random((600, 600)) < 0.5, 20)
    Image.fromarray(~dither).save(tmp_path / "a.png")
    x, _, z = figure(tmp_path / "a.png", 400).offsets.T
    assert np.histogram2d(x, z, 5)[0].min() > 8


def test_a_drawing_obeys_styles_transforms_and_strokes(tmp_path):
    parts = (
        '<style>.a {fill: red}</style><rect class="a" x="5" y="5" width="10" height="10"/>'
        '<path d="M0 5h5" stroke="blue" stroke-width="5" transform="translate(15) scale(2)"/>'
        '<rect x="60" width="20" height="20" display="none"/>'
    )
    assert_flag(figure(saved(tmp_path / "a.svg", SVG.format(parts))))


def test_a_drawing_may_come_from_a_web_page_and_name_any_font(tmp_path):
    text = (
        '<svg viewBox="0 0 80 20"><text y="16" font-family="Unknown, sans-serif">HELLO</text></svg>'
    )
    offsets, colours, _ = figure(saved(tmp_path / "a.svg", text))
    assert colours is None
    assert (np.diff(np.sort(offsets[:, 0])) > 5).sum() == 4


def test_the_example_heart_points_down_and_fades_upwards():
    offsets, colours, _ = figure("heart.svg")
    assert offsets[offsets[:, 2].argmin(), 0] == pytest.approx(0, abs=1)
    assert np.corrcoef(offsets[:, 2], colours[:, 2])[0, 1] > 0.99


def test_a_drawing_shows_an_embedded_image_and_reads_no_other_file(tmp_path):
    flag((0, 0, 0, 0)).save(image := tmp_path / "a.png")
    element = '<image width="40" height="24" href="{}"/>'
    embedded = "data:image/png;base64," + base64.b64encode(image.read_bytes()).decode()
    assert_flag(figure(saved(tmp_path / "a.svg", SVG.format(element.format(embedded)))))
    with pytest.raises(InputError, match="other files are not read"):
        figure(saved(tmp_path / "b.svg", SVG.format(element.format(image))))
    inner = base64.b64encode((tmp_path / "b.svg").read_bytes()).decode()
    with pytest.raises(InputError, match="other files are not read"):
        nested = element.format(f"data:image/svg+xml;base64,{inner}")
        figure(saved(tmp_path / "c.svg", SVG.format(nested)))


@pytest.mark.parametrize(
    ("name", "keys", "sides"),
    [
        ("a.stl", {}, (1, 2, 4)),
        ("a.ply", {}, (1, 2, 4)),
        ("a.off", {}, (1, 2, 4)),
        ("a.obj", {}, (1, 4, 2)),
        ("a.glb", {}, (1, 4, 2)),
        ("a.obj", {"up": "z"}, (1, 2, 4)),
    ],
)
def test_a_mesh_stands_on_its_up_axis_with_dots_on_its_faces(tmp_path, name, keys, sides):
    trimesh.creation.box((1, 2, 4)).export(tmp_path / name)
    offsets, colours, _ = figure(tmp_path / name, size=80, **keys)
    assert colours is None
    assert abs(offsets / sides).max(axis=1) == pytest.approx(10, rel=1e-3)


def test_a_scene_places_and_colours_its_parts(tmp_path):
    scene = trimesh.Scene()
    for x, colour in (-0.5, RED), (0.5, BLUE):
        part = trimesh.creation.box()
        material = trimesh.visual.material.PBRMaterial(baseColorFactor=(*colour, 255))
        if colour == BLUE:
            material = trimesh.visual.material.PBRMaterial(
                baseColorTexture=Image.new("RGB", (4, 4), colour)
            )
        part.visual = trimesh.visual.TextureVisuals(np.full((8, 2), 0.5), material)
        scene.add_geometry(part, transform=trimesh.transformations.translation_matrix((x, 0, 0)))
    scene.export(tmp_path / "a.glb")
    assert_flag(figure(tmp_path / "a.glb"))


@pytest.mark.parametrize("colours", [None, [(*RED, 255)] * 300])
def test_a_point_cloud_is_thinned(tmp_path, colours):
    points = np.random.default_rng(0).normal(size=(300, 3))
    trimesh.PointCloud(points, colours).export(tmp_path / "a.ply")
    found = figure(tmp_path / "a.ply", 50)
    assert len(np.unique(found.offsets[:, 1])) == 50
    assert found.colours is None if colours is None else (found.colours == RED).all()


def test_a_mesh_reads_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in trimesh.exchange.gltf.export_gltf(trimesh.creation.box()).items():
        saved(tmp_path / name, content)
    assert Path(json.loads(Path("model.gltf").read_text())["buffers"][0]["uri"]).exists()
    with pytest.raises(InputError, match="needs another file"):
        figure(tmp_path / "model.gltf")
    saved(tmp_path / "a.mtl", "newmtl red\nKd 1 0 0\n")
    painted = saved(tmp_path / "a.obj", f"mtllib a.mtl\nusemtl red\n{TRIANGLE}")
    assert figure(painted).colours is None


def test_a_byte_order_mark_hides_no_vertex(tmp_path):
    marked, plain = saved(tmp_path / "a.obj", f"\ufeff{TRIANGLE}"), tmp_path / "b.obj"
    assert np.array_equal(figure(marked).offsets, figure(saved(plain, TRIANGLE)).offsets)


@pytest.mark.parametrize(
    "content",
    [
        "Name,x_m,y_m,z_m,Red,Green,Blue\nA,1.5,2,3,255,0,0\nB,4,5,6\n",
        "1,1.5,2,3,255,0,0\r\n2,4,5,6,255,255,255",
        "Opening;;\n\nName;x;y;z;r;g;b\nA;1,5;2;3;255;0;0\n;;;\nB;4;5;6;;;\n",
    ],
)
def test_a_formation_is_read_as_spreadsheets_save_it(tmp_path, content):
    points, colours = read_formation(saved(tmp_path / "a.csv", content))
    assert points.tolist() == [[1.5, 2, 3], [4, 5, 6]]
    assert colours.tolist() == [list(RED), list(WHITE)]


def test_a_formation_keeps_its_axes_and_merges_repeats(tmp_path):
    file = saved(tmp_path / "a.csv", "A,0,0,0\nB,10,20,30\nC,10,20,30\n")
    offsets, _, lit = figure(file, 3, surplus="dark")
    assert offsets[0] - offsets[1] == pytest.approx([10, 20, 30])
    assert lit.tolist() == [True, True, False]


def test_accents_show_however_they_are_encoded():
    accented, plain = figure(text="\u00c9").offsets, figure(text="E").offsets
    assert np.array_equal(accented, figure(text="E\u0301").offsets)
    assert np.ptp(accented[:, 2]) / np.ptp(accented[:, 0]) > 1.2 * np.ptp(plain[:, 2]) / np.ptp(
        plain[:, 0]
    )


def test_lines_are_stacked_and_centred():
    x, _, z = figure(text="I\nHHH", font=str(FONTS / "DejaVuSansMono.ttf")).offsets.T
    assert abs(x[z > 0]).max() < 0.4 * x[z < 0].max()
    assert x[z > 0].mean() == pytest.approx(0, abs=2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"text": "\u6f22"}, r"U\+6F22"),
        ({"text": "\u200b"}, "nothing to show"),
        ({"text": "A", "font": "gem.obj"}, "not a TrueType"),
        ({"text": "A", "font": "none.ttf"}, "does not exist"),
    ],
)
def test_text_that_cannot_be_set_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        figure(**keys)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.png", "", "damaged"),
        ("a.png", (EXAMPLES / "rainbow.png").read_bytes()[:900], "damaged"),
        ("a.svg", "<svg", "not valid XML"),
        ("a.svg", "<html/>", "not SVG"),
        ("a.svg", SVG.format(""), "blank"),
        ("a.svg", '<svg width="0" height="0"/>', "cannot be drawn"),
        ("a.svg", '<!DOCTYPE svg [<!ENTITY a SYSTEM "a.txt">]><svg>&a;</svg>', "not valid XML"),
        ("a.obj", "", "no faces"),
        ("a.obj", TRIANGLE.replace("4", "nan"), "not a finite"),
        ("a.obj", TRIANGLE.replace("4", "0"), "any area"),
        ("a.ply", PLY_HEADER + "0 0 0\n1 0 0\n0 1 0\n3 0 1 7\n", "not there"),
        ("a.glb", "glTF", "damaged"),
        ("a.csv", "Name,x,y,z\n", "no points"),
        ("a.csv", "1,2,3\n", "ends at column 3"),
        ("a.csv", "Name,x,z,y\nA,1,2,3\n", "'z' as column 3"),
        ("a.csv", "x,y,z,name\n1,2,3,4\n", "'x' as column 1"),
        ("a.csv", "A,1,2,3\nB,1,two,3\n", "line 2, column 3"),
        ("a.csv", "A,1,2,3,0.5,0,1\n", "whole numbers"),
        ("a.csv", "A,1e300,2,3\n", "beyond"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        figure(saved(tmp_path / name, content))


def test_files_past_a_limit_are_refused(monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    monkeypatch.setattr("skeinway.formats.maps.mesh_geometry.MAX_FACES", 5)
    with pytest.raises(InputError, match="over 1,000 pixels"):
        figure("rainbow.png")
    with pytest.raises(InputError, match="too many faces"):
        figure("gem.obj")


@pytest.mark.parametrize("last", ["Total,0,0,0", "Summe,6,0,60"])
def test_a_formation_with_a_row_of_totals_is_refused(last, tmp_path):
    (tmp_path / "f.csv").write_text(f"a,0,0,20\nb,2,0,20\nc,4,0,20\n{last}\n")
    with pytest.raises(InputError, match="line 4, looks like a row of totals"):
        read_formation(tmp_path / "f.csv")
