import gzip
import json

import pytest

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.formats.flights.load import load_flight
from skeinway.verify.check import check
from tests.formats.shows import located, show, track, zipped

HOVER = track([0, [0, 0, 10], []])


@pytest.fixture
def save(tmp_path):
    def save(name, root):
        (tmp_path / name).write_bytes(zipped(root))
        return tmp_path / name

    return save


def test_several_files_are_one_fleet_in_the_first_frame_under_the_strictest_limits(save):
    limits = {"minDistance": 5, "maxVelocityXY": 9, "maxVelocityZ": 2}
    others = {"minDistance": 4, "maxVelocityXY": 7, "maxVelocityZUp": 3}
    flight = load_flight(
        save("a", show(HOVER, environment=located(0, 0, 90), settings={"validation": limits})),
        save(
            "b",
            show(HOVER, HOVER, environment=located(0, 0.001, 0), settings={"validation": others}),
        ),
    )
    assert flight.names == ("a:drone_1", "b:drone_1", "drone_2")
    assert flight.origin == Location(0, 0)
    assert flight.positions(0)[0, :, 0] == pytest.approx([0, 111.3195, 111.3195], abs=1e-4)
    assert flight.declared == {"separation": 5, "speed": 7, "climb": 2, "ascent": 2}


def test_a_file_from_another_town_is_refused(save):
    with pytest.raises(InputError, match="1,113 km from the origin"):
        load_flight(save("a", show(HOVER, environment=located(0, 10, 0))), origin=Location(0, 0))


@pytest.mark.realdata
def test_a_real_show_of_straight_legs(shared, save):
    root = json.loads(
        gzip.decompress((shared / "data/flights/skyc/viewer_demo_40.json.gz").read_bytes())
    )
    verdict = check(load_flight(save("viewer.skyc", root)))
    closest = verdict.violations[0]
    assert (verdict.drones, verdict.duration_s) == (40, pytest.approx(225.9, abs=0.05))
    assert (closest.worst, closest.time_s) == pytest.approx((1.81, 40.2), abs=0.01)
    assert (verdict.max_speed_m_s, verdict.max_climb_m_s) == pytest.approx((8.27, 2.68), abs=0.01)


@pytest.mark.realdata
def test_the_dialect_of_a_fork_is_refused_with_its_cause(shared):
    with pytest.raises(InputError, match=r"four components .* degree 5"):
        load_flight(shared / "data/flights/skyc/sztaki_fig8.skyc")
