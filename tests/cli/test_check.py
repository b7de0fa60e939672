import json

import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app
from tests.formats.shows import located, show, track, zipped


def run(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)])


@pytest.fixture
def pair(tmp_path):
    """Two drones that hover 4 m apart, in a file that declares 5 m and a speed of 7 m/s."""
    root = show(
        track([0, [0, 0, 10], []], [9, [0, 0, 10], []]),
        track([0, [4, 0, 10], []]),
        settings={"validation": {"minDistance": 5, "maxVelocityXY": 7}},
        environment=located(0, 0.001, 90),
    )
    root["swarm"]["drones"][0]["settings"]["name"] = "[red]one\x1b[2J"
    (tmp_path / "pair.skyc").write_bytes(zipped(root))
    return tmp_path / "pair.skyc"


def mission_file(folder, **members):
    path = folder / "mission.json"
    mission = {"fleet": {"at": [0, 0, 10]}, "steps": [{"fly": {"to": [9, 0, 10]}}]}
    path.write_text(json.dumps(mission | members))
    return path


def test_a_broken_limit_is_spelled_out_and_names_stay_text(pair):
    result = run(pair)
    assert result.exit_code == 1
    assert result.stdout.startswith("NOT VERIFIED: 2 drones, 9.0 s.")
    assert "[red]one?[2J and drone_2 come within 4.00 m" in result.stdout
    assert "clearance: no map was given" in result.stdout


def test_limits_come_from_flags_then_the_mission_then_the_file(pair, tmp_path):
    mission = mission_file(tmp_path, limits={"separation": 3.5, "ceiling": 50})
    result = run(pair, "--mission", mission, "--ceiling", 60, "--json")
    limits = json.loads(result.stdout)["limits"]
    assert result.exit_code == 0
    assert [limits[name] for name in ("ceiling", "separation", "speed", "climb")] == [60, 3.5, 7, 2]


def test_skybrush_s_rounding_is_a_margin_unless_it_is_turned_off(pair):
    assert run(pair, "--separation", 4).exit_code == 1
    assert run(pair, "--separation", 4, "--rounding", 0).exit_code == 0


def test_a_file_is_moved_into_the_mission_s_frame(pair, tmp_path):
    mast = {"cylinder": {"base": [109, 0, 0], "radius": 1, "height": 20}}
    mission = mission_file(tmp_path, world={"origin": {"lat": 0, "lon": 0}, "obstacles": [mast]})
    verdict = json.loads(run(pair, "--mission", mission, "--json").stdout)
    assert verdict["min_clearance_m"] == pytest.approx(1.3195, abs=1e-3)


def test_bad_input_exits_with_2_and_its_cause(pair, tmp_path):
    for arguments, cause in (
        ([tmp_path / "absent.skyc"], "does not exist"),
        ([mission_file(tmp_path)], "not a Skybrush show"),
        ([pair, "--speed", "nan"], "'speed' must be a number"),
        ([pair, "--rounding", "-1"], "rounding must be"),
    ):
        result = run(*arguments)
        assert result.exit_code == 2
        assert cause in " ".join(result.stderr.split())


@pytest.mark.realdata
def test_a_real_show_breaks_the_separation_that_it_declares(shared):
    result = run(shared / "data/flights/skyc/collmot_demo_20.skyc", "--json")
    closest = json.loads(result.stdout)["violations"][0]
    assert result.exit_code == 1
    assert (closest["kind"], closest["limit"]) == ("separation", 5)
    assert (closest["worst"], closest["time_s"]) == pytest.approx((3.78, 12.4), abs=0.01)


def test_the_least_clearance_stands_beside_the_limit_that_applies_to_it(pair, tmp_path):
    mast = {"cylinder": {"base": [-2, 0, 0], "radius": 1, "height": 20, "clearance": 0.5}}
    wall = {"box": {"min": [9, -5, 0], "max": [10, 5, 20]}}
    steps = [{"hold": {"seconds": 1}}]
    mission = {"world": {"obstacles": [mast, wall]}, "fleet": {"at": [0, 0, 10]}}
    (file := tmp_path / "mission.json").write_text(json.dumps(mission | {"steps": steps}))
    result = run(pair, "--mission", file, "--separation", 3)
    assert "1.00 m      limit 0.5, the obstacle's own" in result.stdout


def test_a_map_takes_the_options_of_a_mission_and_its_assumptions_are_told(pair, tmp_path):
    ring = [[0.0009, -0.0001], [0.0012, -0.0001], [0.0012, 0.0001], [0.0009, 0.0001]]
    hut = tmp_path / "hut.geojson"
    hut.write_text(json.dumps({"type": "Polygon", "coordinates": [[*ring, ring[0]]]}))
    endless = run(pair, "--separation", 3, "--map", hut)
    assert endless.exit_code == 1
    assert "no height, so endlessly tall: 1." in endless.stdout
    low = run(pair, "--separation", 3, "--map", f"{{file: {hut}, default_height: 6}}", "--json")
    assert json.loads(low.stdout)["min_clearance_m"] == pytest.approx(4)
    assert json.loads(low.stdout)["assumptions"] == {"default_heights": 1, "unlabelled_areas": 1}
    assert "Did you mean 'default_height'" in run(pair, "--map", "{default_hight: 6}").stderr
