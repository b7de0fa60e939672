"""Every reader, on files as people save them, spoiled files, and files past a limit."""

import base64
import io
import json
import os
import random
import socket
import zipfile

import numpy as np
import pytest
from PIL import Image

from skeinway import InputError, load_mission, load_world
from skeinway.formats.io.zip import pack_archive
from skeinway.formats.maps.gis.geojson import read_json_map
from skeinway.formats.maps.layer import MapFile
from skeinway.formats.shapes.svg import read_svg
from tests.formats.shows import TRAJECTORY, show, zipped
from tests.mission.samples import CITY, GEOJSON, MAPS, RING, read, samples, spoiled

SEEDS = range(int(os.environ.get("SKEINWAY_FUZZ", "50")))
BINARY = (".npy", ".npz", ".skyc", ".gz")
PLAIN = "fleet: {at: [0, 0, 5]}\nsteps: [fly: {to: [10, 0, 5]}]\n"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">{}</svg>'
SQUARE = '<rect id="a0" width="5" height="5"/>'


def saved(file, content):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path):
    for name, data in samples().items():
        clean = read(saved(tmp_path / name, data))
        forms = [data]
        if not name.endswith(BINARY):
            text = data.decode().replace("\r\n", "\n").replace("\n", "\r\n")
            forms += [text.encode("utf-8-sig"), text.encode("utf-16")]
        for form in forms:
            assert read(saved(tmp_path / "Été 2027" / name.upper(), form)) == clean, name


@pytest.mark.filterwarnings("ignore")
def test_a_spoiled_file_is_read_or_plainly_refused(tmp_path):
    for name, data in samples().items():
        refusals = 0
        for seed in SEEDS:
            try:
                read(saved(tmp_path / name, spoiled(data, random.Random(seed))))
            except InputError:
                refusals += 1
            except Exception as error:
                error.add_note(f"In {name}, with seed {seed}.")
                raise
        assert refusals, name


@pytest.mark.parametrize("path", [r"Été 1\a.txt", r".\Été 1\a.txt", "~/Été 1/a.txt"])
def test_a_path_is_found_as_any_system_writes_it(tmp_path, monkeypatch, path):
    monkeypatch.setenv("HOME", str(tmp_path))
    saved(tmp_path / "Été 1" / "a.txt", MAPS["map.txt"])
    file = saved(tmp_path / "a.yaml", f"{PLAIN}world:\n  maps:\n    - {path}")
    assert load_mission(file).world.bounds[1].tolist() == [20, 20, 9]


def test_a_mission_takes_a_name_that_any_file_can_hold(tmp_path):
    assert load_mission(saved(tmp_path / os.fsdecode(b"caf\xe9.yaml"), PLAIN)).name == "caf?"


@pytest.mark.parametrize(
    "properties",
    [{"Height": 50, "height": 10}, {"height": 50, "tags": {"height": 10}}, {"height": 50}],
)
def test_a_height_in_two_spellings_counts_by_the_greater(tmp_path, properties):
    geometry = {"type": "Polygon", "coordinates": [RING]}
    feature = {"type": "Feature", "properties": properties, "geometry": geometry}
    assert 50 in load_world(saved(tmp_path / "a.geojson", json.dumps(feature))).solids.sizes


def test_a_fence_with_two_tops_keeps_the_lower(tmp_path):
    properties = {"kind": "keep-in", "top": 80, "ceiling": 30}
    feature = GEOJSON["features"][0] | {"properties": properties}
    file = saved(tmp_path / "a.geojson", json.dumps(feature))
    assert read_json_map(MapFile(file)).keep_in[0][0].top == 30


def npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, times=[0, 1], positions=np.ones((2, 1, 3)), **arrays)
    return stream.getvalue()


def vast_image():
    stream = io.BytesIO()
    Image.new("1", (6000, 6000)).save(stream, "PNG", compress_level=1)
    return f'<image href="data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"/>'


def instanced_city():
    template = {"type": "MultiSurface", "boundaries": [[[0, 1, 2]]] * 2001}
    instances = [{"type": "GeometryInstance", "template": 0}] * 1000
    objects = {"a": {"type": "Building", "geometry": instances}}
    return json.dumps(
        CITY | {"geometry-templates": {"templates": [template]}, "CityObjects": objects}
    )


def doubling(level):
    return f'<g id="a{level + 1}"><use href="#a{level}"/><use href="#a{level}"/></g>'


TWO_SPELLINGS = {"validation": {"minDistance": 5, "min_distance": 1}}
REFUSED = {
    'duplicate key "top"': ("map.geojson", lambda: '{"properties": {"top": 9, "top": 1}}'),
    "twice, in two spell": ("a.skyc", lambda: zipped(show(TRAJECTORY, settings=TWO_SPELLINGS))),
    "a limit twice": ("a.npz", lambda: npz(limit_names=["speed"] * 2, limit_values=[1, 9])),
    "not Unicode": ("a.npz", lambda: npz(names=np.array([0xD800], "u4").view("U1"))),
    "is 20,000": (
        "mission.yaml",
        lambda: PLAIN + f"world: {{obstacles: {['box'] * 20_001}}}",
    ),
    "Did you mean 'box'": ("mission.yaml", lambda: PLAIN + f"world: {{obstacles: {['b0x'] * 9}}}"),
    "fit in 1,024 MB": ("a.json", lambda: b"{" * 6_000_000),
    "too many drones": ("a.json", lambda: b'{"trajectory":' * 10_001),
    "too many items": ("a.plan", lambda: b'{"command"' * 65_536),
    "too many surfaces": ("map.cityjson", lambda: b"]]" * 2_000_001),
    "flies too long": ("a.skyc", lambda: zipped(show(TRAJECTORY | {"takeoffTime": 1e6}))),
    "too many members": ("a.zip", lambda: b"PK\1\2" * 100_001),
    "too many lines": ("a.zip", lambda: pack_archive([("a.csv", b"\n" * 16_000_001)])),
    "too many tags": ("a.kml", lambda: b"<" * 10_000_001),
    "too many faces": ("map.obj", lambda: MAPS["map.obj"] + "f 1 2 3\n" * 1_000_000),
    "lists more than": ("map.las", lambda: b"LASF" + bytes(96) + b"\xff" * 200),
    "2,000,000 surfaces": ("map.cityjson", instanced_city),
    "nests over 64": ("a.svg", lambda: SVG.format("<g>" * 900 + SQUARE + "</g>" * 900)),
    "contains itself": ("a.svg", lambda: SVG.format('<mask id="a"><g mask="url(#a)"/></mask>')),
    "100,000 elements": ("a.svg", lambda: SVG.format(SQUARE + "".join(map(doubling, range(17))))),
    "64,000,000 pixels": ("a.svg", lambda: SVG.format(vast_image() * 2)),
}


def opened(file):
    return read_svg(file) if file.suffix == ".svg" else read(file)


@pytest.mark.parametrize("cause", REFUSED)
def test_a_repeat_or_an_excess_is_refused(tmp_path, cause):
    name, content = REFUSED[cause]
    with pytest.raises(InputError, match=cause):
        opened(saved(tmp_path / name, content()))


class Trap:
    """Unpickling it makes a folder."""

    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_no_file_runs_code_or_leaves_its_archive(tmp_path):
    trap = np.array([[[Trap(tmp_path / "ran")]]], object)
    grid, table = io.BytesIO(), io.BytesIO()
    np.save(grid, trap)
    with zipfile.ZipFile(table, "w") as archive:
        archive.writestr("../ran/a.csv", samples()["flight.csv.csv"])
    files = {"a.npz": npz(names=trap), "map.npy": grid.getvalue()}
    files["mission.yaml"] = f"!!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']"
    for name, content in files.items():
        with pytest.raises(InputError):
            read(saved(tmp_path / name, content))
    assert read(saved(tmp_path / "in" / "a.zip", table.getvalue()))
    assert not (tmp_path / "ran").exists()


def test_no_file_makes_a_request(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a"
        entity = f'<!DOCTYPE a SYSTEM "{url}" [<!ENTITY e SYSTEM "{url}">]>'
        link = f"<NetworkLink><Link><href>{url}</href></Link></NetworkLink></Document>"
        band = f"<SimpleSource><SourceFilename>/vsicurl/{url}</SourceFilename></SimpleSource>"
        grids = f"+proj=utm +zone=32 +ellps=bessel +nadgrids={url}"
        files = [
            ("a.svg", SVG.format(f'<image href="{url}"/>')),
            ("a.svg", SVG.format(f'<style>@import url({url});</style><use href="{url}#a"/>')),
            ("a.svg", entity + SVG.format("<text>&e;</text>")),
            ("a.kml", entity + "<kml>&e;</kml>"),
            ("a.kml", samples()["flight.kml"].decode().replace("</Document>", link)),
            ("a.skyc", zipped(show({"$ref": url}))),
            ("map.gltf", json.dumps({"buffers": [{"uri": url}], "images": [{"uri": url}]})),
            ("map.obj", f"mtllib {url}\nusemtl a\n{MAPS['map.obj']}"),
            ("map.tif", f"<VRTDataset><VRTRasterBand>{band}</VRTRasterBand></VRTDataset>"),
            ("map.geojson", json.dumps(GEOJSON | {"crs": {"properties": {"href": url}}})),
            ("mission.yaml", f"{PLAIN}world: {{maps: ['/vsicurl/{url}.tif']}}"),
            ("mission.yaml", f"{PLAIN}world: {{maps: [{{file: map.obj, crs: '{url}'}}]}}"),
            ("mission.yaml", f"{PLAIN}world: {{maps: [{{file: map.obj, crs: '{grids}'}}]}}"),
        ]
        results = []
        for name, content in files:
            try:
                results.append(opened(saved(tmp_path / name, content)))
            except InputError as error:
                results.append(error)
        assert "names a grid on the network" in str(results[-1])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
