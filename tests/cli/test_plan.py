import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app
from tests.faults import contents

EXAMPLES = Path(__file__).parents[2] / "examples"
YARD = """
world:
  bounds: [[0, 0, 0], [40, 20, 12]]
  obstacles:
    - box: {min: [18, 0, 0], max: [20, 10, 12]}
limits: {clearance: 1}
fleet: {at: [5, 5, 5], count: 2, spacing: 4}
steps:
  - fly: {to: [34, 5, 5]}
"""
WALLED_IN = YARD.replace("[20, 10, 12]", "[20, 20, 12]")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def plan(tmp_path):
    def plan(text, *options):
        (tmp_path / "mission.yaml").write_text(text)
        return run("plan", tmp_path / "mission.yaml", "-o", tmp_path / "out", *options)

    return plan


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_an_example_plans_and_check_agrees(example, tmp_path):
    planned = json.loads(run("plan", example, "-o", tmp_path, "--json").stdout)
    checked = run("check", tmp_path / "flight.skyc", "--mission", example, "--json")
    assert checked.exit_code == 0
    assert planned["verified"]
    assert json.loads(checked.stdout).items() <= planned.items()
    assert json.loads((tmp_path / "summary.json").read_text()) == planned


# The rotorpy loop needs the `bench` extra.
@pytest.mark.parametrize(
    "example",
    sorted(set(EXAMPLES.glob("*.py")) - {EXAMPLES / "rotorpy_loop.py"}),
    ids=lambda path: path.name,
)
def test_an_example_script_runs(example, capsys):
    runpy.run_path(str(example))
    assert capsys.readouterr().out


def test_a_flight_in_the_air_is_said_not_to_be_launchable(plan):
    result = plan(YARD, "--planner", "learned")
    assert "routed by learned, unaided" in result.stdout
    assert "Not launchable" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (YARD.replace("at: [5,", "at: [21,"), "inside obstacle 1"),
        (YARD.replace("spacing: 4", "spacing: 2"), "closer than the separation"),
        (YARD.replace("count", "cuont"), "Did you mean 'count'"),
        (YARD.replace("34", ".nan"), "NaN"),
        (YARD.replace("world:", "world:\n  maps: [city.geojson]"), "does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_touches_nothing(plan, tmp_path, text, cause):
    plan(YARD)
    before = contents(tmp_path / "out")
    result = plan(text, "--json")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert cause in json.loads(result.stdout)["error"]
    assert contents(tmp_path / "out") == before


def test_failures_exit_with_1_and_keep_the_last_flight(plan, tmp_path):
    plan(YARD)
    earlier = contents(tmp_path / "out")
    (tmp_path / "out" / "notes.skyc").write_text("mine")
    for _ in range(2):
        result = plan(WALLED_IN, "--json")
        assert result.exit_code == 1
        assert "In step 1 (fly): No route exists" in result.stderr
        now = contents(tmp_path / "out")
        assert json.loads(now.pop("summary.json")) == json.loads(result.stdout)
        assert now == {"notes.skyc": b"mine"} | {f"previous/{n}": d for n, d in earlier.items()}
    assert json.loads(result.stdout)["verified"] is False


def test_the_report_and_exports_belong_to_their_run(plan, tmp_path):
    out = tmp_path / "out"
    said = plan(YARD, "--format", "skyc, CSV", "--format", "npz").stdout
    assert "Not checked in the csv export: acceleration" in said
    first = contents(out)
    assert set(first) == {
        "flight.skyc",
        "flight.csv.zip",
        "flight.npz",
        "report.html",
        "summary.json",
    }
    assert json.loads(first["summary.json"])["exports"]["npz"]["files"] == ["flight.npz"]
    assert (
        run("check", out / "flight.csv.zip", "--mission", tmp_path / "mission.yaml").exit_code == 0
    )
    plan(YARD, "--format", "csv,npz")
    assert contents(out) == first
    plan(YARD, "--no-report")
    assert contents(out / "previous") == first
    assert {path.name for path in out.glob("[!.]*")} == {"flight.skyc", "summary.json", "previous"}


@pytest.mark.parametrize(
    ("formats", "cause"),
    [
        ("csv,kmz", "Did you mean 'kml'"),
        ("csv,wpl", "cannot keep 2 drones"),
        ("kml", "no location"),
    ],
)
def test_a_format_that_cannot_hold_the_flight_touches_nothing(plan, tmp_path, formats, cause):
    plan(YARD)
    before = contents(tmp_path / "out")
    result = plan(YARD.replace("34", "33"), "--format", formats)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert contents(tmp_path / "out") == before


def test_a_flight_too_long_for_its_format_is_a_failure(plan, tmp_path):
    steps = "".join(f"  - fly: {{to: [{n % 2 * 30}, {n}, 5]}}\n" for n in range(1, 41))
    result = plan(
        f"fleet: {{at: [0, 0, 5]}}\nplanner: search\nsteps:\n{steps}", "--format", "crazyswarm"
    )
    assert result.exit_code == 1
    assert "a Crazyflie holds 31" in result.stderr
    assert list(contents(tmp_path / "out")) == ["summary.json"]


def test_a_report_that_no_plan_wrote_is_not_overwritten(plan, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "report.html").write_text("mine")
    result = plan(YARD)
    assert result.exit_code == 2
    assert "report.html' is not from an earlier plan" in result.stderr
    assert contents(tmp_path / "out") == {"report.html": b"mine"}


def test_an_output_path_that_is_a_file_is_refused(plan, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert plan(YARD).exit_code == 2
    assert (tmp_path / "out").read_text() == "mine"


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "skeinway", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_help_imports_nothing_heavy_and_planning_neither_jax_nor_matplotlib(tmp_path):
    assert not imported_by("--help") & {"numpy", "numba", "pydantic"}
    planning = imported_by("plan", EXAMPLES / "single.yaml", "-o", tmp_path)
    assert "numba" in planning
    assert not planning & {"jax", "matplotlib"}
