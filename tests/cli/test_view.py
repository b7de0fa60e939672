import pytest

from tests.cli.test_plan import YARD, imported_by, run


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planned")
    (folder / "yard.yaml").write_text(YARD)
    assert run("plan", folder / "yard.yaml", "-o", folder, "--no-report").exit_code == 0
    return folder


def test_a_flight_alone_is_said_not_to_be_checked_against_a_map(planned, tmp_path):
    result = run("view", planned / "flight.skyc", "-o", tmp_path / "a.html", "--title", "A & B")
    assert result.exit_code == 0
    report = (tmp_path / "a.html").read_text()
    assert "<h1>A &amp; B</h1>" in report
    assert "Not checked: clearance" in report


def test_a_broken_limit_of_the_mission_is_reported_with_status_1(planned, tmp_path):
    (tmp_path / "strict.yaml").write_text(YARD.replace("clearance: 1", "clearance: 4"))
    options = "--mission", tmp_path / "strict.yaml", "-o", tmp_path / "a.html"
    result = run("view", planned / "flight.skyc", *options)
    assert result.exit_code == 1
    assert "NOT VERIFIED" in result.stdout
    assert "of obstacle 1" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("flight", "output", "cause"),
    [
        ("flight.skyc", "flight.skyc", "End the name with .html"),
        ("flight.skyc", "yard.yaml/a.html", "Cannot make the folder"),
        ("absent.skyc", "a.html", "does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_touches_nothing(planned, flight, output, cause):
    before = {path: path.read_bytes() for path in planned.glob("[!.]*")}
    result = run("view", planned / flight, "-o", planned / output)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in planned.glob("[!.]*")} == before


def test_the_report_needs_neither_matplotlib_nor_jax(planned, tmp_path):
    imported = imported_by("view", planned / "flight.skyc", "-o", tmp_path / "a.html")
    assert "jinja2" in imported
    assert not imported & {"matplotlib", "jax"}
