"""Files that an earlier release wrote open whole, and are judged as the firmware would fly them."""

import json
from pathlib import Path

import numpy as np
import pytest

import skeinway
from skeinway.core.flights.flight import Location
from skeinway.formats.flights.show.setup import show_setup
from skeinway.formats.flights.show.skyc import decode_skyc
from skeinway.verify.firmware.crossings import firmware_times
from skeinway.verify.firmware.launch import launch_fault
from skeinway.world.ground.terrain import Terrain

STORED, CASES = Path(__file__).parent / "stored", Path(__file__).parent / "cases"
AS_READ = json.loads((STORED / "as_read.json").read_text())
SLOPE = skeinway.World(
    origin=Location(46.8, 9.8),
    terrain=Terrain([[-30, -10], [10, 30]], [[200, 0, -100], [0, 200, -100]]),
)


@pytest.mark.parametrize("name", AS_READ)
def test_a_stored_flight_opens_whole(name):
    flight, then = skeinway.load_flight(STORED / name), AS_READ[name]
    assert (list(flight.names), flight.declared) == (then["names"], then["declared"])
    assert [list(cue) for cue in flight.cues] == then["cues"]
    assert (flight.origin and [flight.origin.lat, flight.origin.lon]) == then["origin"]
    assert flight.duration == pytest.approx(then["duration"], abs=1e-3)
    times = np.linspace(0, then["duration"], 7)
    # The firmware's metres east and north, as true ones at this latitude.
    scale = (1.001819, 0.998738, 1) if name == "flight.skyc" else 1
    positions = np.multiply(then["positions"], scale)
    np.testing.assert_allclose(flight.positions(times), positions, atol=1e-3)
    assert flight.colours(times).round().tolist() == then["colours"]
    assert skeinway.check(flight, vehicle="ideal").verified
    assert (flight.vehicle and flight.vehicle.name) == ("arducopter" if "skyc" in name else None)


def test_a_stored_show_is_placed_on_the_firmware_s_sphere():
    world = skeinway.load_mission(CASES / "south.yaml").world
    verdict = skeinway.check(skeinway.load_flight(STORED / "south.skyc"), world)
    assert "hits obstacle 1" in verdict.violations[0].describe()


def test_the_times_of_a_stored_show_are_those_of_libskybrush():
    flight = skeinway.load_flight(STORED / "stays_on_pad.skyc")
    for height, recorded in json.loads((STORED / "stays_on_pad.json").read_text()).items():
        found = np.transpose(firmware_times(flight, float(height)))
        # With no crossing, the firmware refuses the show, and has no use for a landing time.
        recorded = [[np.nan] * 2 if np.isnan(times[0]) else times for times in recorded]
        np.testing.assert_allclose(found, recorded, atol=0.01)
    assert (firmware_times(flight).crossing > 60).sum() == 8
    assert "(and 7 more) would take off or land at the wrong time" in launch_fault(flight)


def test_exporting_a_stored_show_mends_its_take_off():
    flight = skeinway.load_flight(STORED / "stays_on_pad.skyc")
    files = skeinway.export(flight, "skyc", vehicle="ideal")
    mended = decode_skyc(files["flight.skyc"], "mended")
    assert firmware_times(mended).crossing.max() < 15
    assert files.setup.fault is None
    times = np.linspace(0, flight.duration, 400)
    np.testing.assert_allclose(mended.positions(times), flight.positions(times), atol=1e-6)


@pytest.mark.parametrize("world", [SLOPE, None])
def test_a_stored_show_on_a_slope_is_judged_from_each_drone_s_own_pad(world):
    flight = skeinway.load_flight(STORED / "slope.skyc")
    lifts = (world or skeinway.World()).placed(flight).positions(20) - flight.positions(20)
    pads = flight.positions(0)[0, :, 2]
    assert np.ptp(pads) > 2
    assert lifts[0, :, 2] == pytest.approx(pads - pads[0], abs=0.01)
    assert "--altitude-reference amsl" in show_setup(flight, world).fault


def test_a_stored_show_on_a_slope_passes_as_amsl_and_converts_to_the_default():
    flight = skeinway.load_flight(STORED / "slope.skyc", altitude_reference="AMSL")
    assert skeinway.check(flight, SLOPE, vehicle="ideal").verified
    assert show_setup(flight, SLOPE).altitude_reference == "amsl"
    files = skeinway.export(flight, "skyc", world=SLOPE, vehicle="ideal")
    assert (files.setup.altitude_reference, files.setup.fault) == ("home", None)
    assert skeinway.check(decode_skyc(files["flight.skyc"], "new"), SLOPE).verified
