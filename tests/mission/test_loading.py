import json
import re

import pytest

from skeinway import InputError, load_mission
from skeinway.planning.script.compile import compile_mission

PLAIN = "fleet: {at: [0, 0, 5]}\nsteps:\n  - fly: {to: [10, 0, 5]}\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mission.yaml").write_bytes(text.encode(encoding))
        return load_mission(tmp_path / "mission.yaml")

    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (PLAIN, "utf-16"),
        (PLAIN.replace("10,", "1e1,"), "utf-8"),
        ("world:\nlimits:\n" + PLAIN, "utf-8"),
        (
            json.dumps(
                {"fleet": {"at": [0, 0, 5]}, "steps": [{"fly": {"to": [10, 0, 5]}}]}, indent="\t"
            ),
            "utf-8",
        ),
    ],
)
def test_a_file_as_people_save_it(load, text, encoding):
    mission = load(text, encoding)
    assert mission.steps[0].to.tolist() == [10, 0, 5]
    assert mission.offsets.tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            PLAIN + "limits: {clearence: 3}",
            "limits: unknown key 'clearence'. Did you mean 'clearance'?",
        ),
        (PLAIN + "planer: astar", "Did you mean 'planner'?"),
        (PLAIN + "planner: lerned", "Did you mean 'learned'?"),
        (PLAIN.replace("fly", "flie"), "steps > item 1: unknown key 'flie'. Did you mean 'fly'?"),
        (PLAIN.replace("10", ".nan"), "fly > to > item 1: it should be a finite number, not NaN"),
        (PLAIN.replace("10", "NaN"), "a valid number, not 'NaN'"),
        (PLAIN.replace("10, 0,", "10,"), "write it as [x, y, z]"),
        (PLAIN + "limits: {speed: true}", "limits > speed"),
        (PLAIN + "limits: {speed: 2, speed: 9}", 'line 4, column 20: found duplicate key "speed"'),
        (PLAIN + "\tseed: 1", "indent with spaces"),
        (PLAIN + "world: {maps: [gone.geojson]}", "gone.geojson' does not exist"),
        (PLAIN + "world: {bounds: [[9, 0, 0], [0, 9, 9]]}", "least x, y and z first"),
        (PLAIN.replace("5]}", "5], count: 3, offsets: [[0, 0, 0]]}", 1), "'count' is 3"),
        (PLAIN.replace("5]}", "5], count: 10001}", 1), "less than or equal to 10000"),
        (PLAIN.replace("[10, 0, 5]", "{lat: 1, lon: 2, alt: 5}"), "no place on Earth"),
        (PLAIN + "    land: {}", "exactly one of: takeoff, form, fly"),
        ("", "fleet: this is missing"),
    ],
)
def test_a_fault_is_named(load, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load(text)


def test_latitude_and_longitude_become_metres(load):
    text = PLAIN.replace("[10, 0, 5]", "{lat: 0.001, lon: 30.001, alt: 7}")
    mission = load(text + "world: {origin: {lat: 0, lon: 30}}")
    assert mission.steps[0].to == pytest.approx([111.319, 110.574, 7], abs=0.01)


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("{lat: 24.945, lon: 60.172}", "'lat' and 'lon' are swapped"),
        ("[60.172, 24.945]", "Write {lat: 60.172, lon: 24.945}"),
        ("[24.945, 60.172]", "Write {lat: 60.172, lon: 24.945}"),
    ],
)
def test_a_zone_is_not_put_elsewhere_by_a_slip_in_its_degrees(load, place, cause):
    world = "world: {origin: {lat: 60.17, lon: 24.94}, obstacles: [no_fly: {radius: 9, at: AT}]}"
    with pytest.raises(InputError, match=re.escape(cause)):
        load(PLAIN + world.replace("AT", place))
    assert load(PLAIN + world.replace("AT", "[60.17, 24.95]")).world.obstacles


def test_a_step_with_a_bare_value_is_shown_its_own_keys_first(load):
    with pytest.raises(InputError, match=r"write it as \{seconds: "):
        load(PLAIN + "  - hold: 10")


@pytest.mark.parametrize(
    ("keys", "front"),
    [("shape: triangle, size: 9", 0), ("shape: line, plane: vertical", 180), ("shape: cube", 180)],
)
def test_the_front_of_a_shape_goes_by_its_plane_and_not_its_layers(load, keys, front):
    assert load(PLAIN.replace("5]}", f"50], count: 20, {keys}}}", 1)).front == front


def test_the_surplus_of_the_first_shape_waits_dark(load):
    keys = "count: 20, shape: triangle, size: 9, surplus: dark"
    colours = compile_mission(load(f"fleet: {{at: [0, 0, 50], {keys}}}\nsteps: [spin]")).colours
    assert set(colours.ravel()) == {0, 255}
