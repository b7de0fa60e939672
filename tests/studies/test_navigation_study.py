from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app
from skeinway.studies.navigation import runs as navigation_flights
from skeinway.studies.navigation.runs import AIDED, ALONE, GREEDY, SEARCH, Log
from skeinway.studies.navigation.study import navigation_study, regions_named
from skeinway.studies.navigation.tasks import GENERATED, arena
from skeinway.studies.results import select
from skeinway.studies.runs import Runner
from skeinway.studies.saving import save_findings


def test_every_method_flies_the_same_queries(tmp_path):
    with ThreadPoolExecutor(1) as executor:
        findings = navigation_study(Runner(tmp_path, executor), regions_named(["walls"], []), 10)
    save_findings(findings, tmp_path)
    flights = findings.data["flights"]
    assert len(flights) == 2 * 5 * 10
    assert not select(flights, hit=True)
    assert len(select(flights, method=AIDED, arrived=True)) == 20
    assert len(select(flights, method=SEARCH, arrived=True)) == 20
    assert len(select(flights, method=GREEDY, arrived=True)) < 20
    assert min(row["length"] for row in select(flights, arrived=True)) > 1 - 1e-9
    assert ALONE in (tmp_path / "study.html").read_text()


def test_a_flight_that_search_finished_is_not_the_policys():
    log = Log(np.zeros((9, 3)), np.arange(9.0), [1] * 9, [2] * 9, True, unaided_scans=4)
    alone = navigation_flights._while_unaided(log)
    assert (alone.arrived, len(alone.deciding)) == (False, 4)


def test_standing_where_a_moving_obstacle_comes_is_a_hit():
    place = arena(GENERATED[-1], False, 0)
    spots = [(each.points[1], each.times[1]) for each in place.world.moving]
    spot, when = next(each for each in spots if place.world.distances(each[0]) > 3)
    log = Log(np.array([spot, spot]), np.array([0, when]), [], [], True, 2)
    assert navigation_flights._measured(place, place.tasks[0], log)["hit"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["navigation", "--set", "wals"], "Did you mean 'walls'"),
        (["navigation", "--map", "nowhere.csv"], "nowhere.csv"),
        (["navigation", "--clearance", "3"], "for each --map"),
        (["navigation", "--seeds", "3"], "takes --queries"),
        (["rndqn", "--queries", "3"], "for the navigation study"),
    ],
)
def test_options_that_make_no_sense_are_refused(tmp_path, arguments, message):
    result = CliRunner().invoke(app, ["study", *arguments, "-o", str(tmp_path / "out")])
    assert result.exit_code == 2
    assert message in " ".join(result.output.split())
    assert not (tmp_path / "out").exists()
