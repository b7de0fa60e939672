import json

import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app

ROWS = "0,0,{0},0\n5000,0,{0},10\n15000,40,{0},10\n20000,40,{0},0\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def fleet(tmp_path):
    (tmp_path / "fleet").mkdir()
    for name, north in ("a", 0), ("b", 5):
        (tmp_path / "fleet" / f"{name}.csv").write_text(ROWS.format(north))
    return tmp_path / "fleet"


def test_an_export_is_written_and_passes_the_check(fleet, tmp_path):
    result = run("export", fleet, "--format", "SKYC", "-o", tmp_path, "--speed", 5, "--json")
    assert json.loads(result.stdout)["files"] == [str(tmp_path / "flight.skyc")]
    verdict = json.loads(run("check", tmp_path / "flight.skyc", "--json").stdout)
    assert (verdict["verified"], verdict["limits"]["speed"]) == (True, 5)
    assert run("export", fleet, "--format", "csv", "-o", tmp_path / "b.csv", "--drone", "b").stdout
    assert (tmp_path / "b.csv").read_text().splitlines()[1] == "0,0,5,0,255,255,255"


def test_a_route_is_checked_against_a_map(fleet, tmp_path):
    route, town = tmp_path / "a.plan", tmp_path / "town.geojson"
    options = "--format", "plan", "-o", route, "--drone", "a", "--origin", "0.0001,0"
    assert "waypoints carry no timing" in run("export", fleet, *options).stdout
    assert run("check", route, "--map", route).exit_code == 0
    ring = [[0.0001, -0.001], [0.0002, -0.001], [0.0002, 0.001], [0.0001, 0.001], [0.0001, -0.001]]
    town.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    result = run("check", route, "--map", town)
    assert (result.exit_code, "Clearance: 1 drone" in result.stdout) == (1, True)


def test_a_refused_export_writes_nothing(fleet, tmp_path):
    for options, status, cause in (
        (["csv", "--speed", 3], 1, "breaks a limit"),
        (["wpl"], 2, "cannot keep 2 drones apart"),
        (["csv"], 2, "ZIP of CSV files"),
        (["kml", "--origin", "100,0"], 2, "--origin takes"),
        (["wpl", "--origin", "0,0", "--drone", "a"], 2, "present position"),
        (["csv", "--drone", "3"], 2, "no drone '3'"),
    ):
        result = run("export", fleet, "-o", tmp_path / "out.csv", "--format", *options)
        assert (result.exit_code, cause in result.stderr) == (status, True)
    assert list(tmp_path.iterdir()) == [fleet]
    result = run("export", fleet / "a.csv", "-o", fleet / "a.csv", "--format", "csv")
    assert (result.exit_code, (fleet / "a.csv").read_text()) == (2, ROWS.format(0))
