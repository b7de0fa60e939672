"""Flight files as other tools write them."""

import gzip
import io
import json

import numpy as np
import pytest
from numpy.polynomial import polynomial

from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.formats.flights.crazyswarm import TITLES
from skeinway.formats.flights.detect import decode_flight
from skeinway.formats.flights.load import load_flight
from skeinway.formats.io import zip as zips
from skeinway.formats.io.zip import pack_archive
from skeinway.verify.check import check
from tests.formats.shows import TRAJECTORY, show

HEADER = "Time [msec],x [m],y [m],z [m],Red,Green,Blue\n"
ROWS = "0,0,0,5,255,0,0\n1000,0,0,5,255,0,0\n2000,0,0,5,255,0,0\n3000,1.5,-2.25,5,0,0,100\n"
CLEAN = HEADER + ROWS
SAVED = {
    "clean": CLEAN,
    "no header": ROWS,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mark and no header": "\ufeff" + ROWS,
    "mixed line ends": "Title\r" + CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "capitals": CLEAN.upper(),
    "other names": "Time_msec,x_m,y_m,z_m,r,g,b\n" + ROWS,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "title": "Our show,,,,,,\n2024\n\n" + CLEAN,
    "notes": CLEAN.replace("Blue", "Blue,Note").replace(",100", ",100,the end"),
}
SPOILED = {
    "line 5, column 2, holds '1.5m'": CLEAN.replace("1.5", "1.5m"),
    "line 4, has the time 1000 after 1000": CLEAN.replace("2000", "1000"),
    "column 'Time .s.' where": CLEAN.replace("msec", "s"),
    "column 'y .m.' where 'x": CLEAN.replace("x [m],y [m]", "y [m],x [m]"),
    "line 5, has 9 values where 7": CLEAN.replace(".", ","),
    "line 5, has the colour value 300": CLEAN.replace(",100\n", ",300\n"),
    "holds 'nan'": CLEAN.replace("1.5", "nan"),
    "holds '1e999'": CLEAN.replace("1.5", "1e999"),
    "holds '1 5'": CLEAN.replace("1.5", "1 5"),
    "no row of numbers": HEADER,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_spreadsheet_s_csv_gives_the_clean_file_s_flight(way):
    flight = decode_flight(SAVED[way].encode(), "Drone 1.CSV")
    assert (flight.names, flight.duration) == (("Drone 1",), 3)
    assert flight.positions([1, 2.5])[:, 0].tolist() == [[0, 0, 5], [0.75, -1.125, 5]]
    assert flight.colours([1, 2.5])[:, 0].tolist() == [[255, 0, 0], [127.5, 0, 50]]


@pytest.mark.parametrize("cause", SPOILED)
def test_a_spoiled_csv_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        decode_flight(SPOILED[cause].encode(), "a.csv")


def test_a_folder_or_an_archive_is_a_fleet_in_natural_order(tmp_path):
    files = {"d 10.csv": b"0,9,0,5", "d 2.csv": b"0,4,0,5", "._d 2.csv": b"\0", "notes.txt": b"x"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    packed = pack_archive((f"show/{name}", data) for name, data in files.items())
    for flight in load_flight(tmp_path), decode_flight(packed, "a.zip"):
        assert (flight.names, flight.lights) == (("d 2", "d 10"), None)
        assert check(flight).min_separation_m == pytest.approx(5)


def polynomial_file(durations, coefficients):
    rows = np.column_stack([durations, coefficients.reshape(len(durations), -1)])
    return "\n".join(",".join(map(str, row)) + "," for row in [TITLES, *rows]).encode()


def test_the_cubics_of_a_polynomial_have_its_extremes():
    terms = np.random.default_rng(0).normal(size=(1, 4, 8))
    flight = decode_flight(polynomial_file([1.2], terms), "a.csv")
    times = np.linspace(0, 1.2, 5001)
    points, velocities, pushes = (
        polynomial.polyval(times, polynomial.polyder(terms[0, :3].T, order)) for order in range(3)
    )
    np.testing.assert_allclose(flight.positions(times)[:, 0], points.T, atol=1e-9)
    verdict = check(flight)
    assert verdict.max_speed_m_s == pytest.approx(np.hypot(*velocities[:2]).max(), abs=2e-4)
    peak = np.linalg.norm(pushes, axis=0).max()
    assert verdict.max_acceleration_m_s2 == pytest.approx(peak, abs=2e-4)


@pytest.mark.parametrize(("gap", "verified"), [(1e-5, True), (0.01, False)])
def test_only_a_seam_of_rounding_is_closed(gap, verified):
    terms = np.zeros((2, 4, 8))
    terms[:, 2, 0] = 5, 5 + gap
    assert check(decode_flight(polynomial_file([1, 1], terms), "a.csv")).verified == verified


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def test_numpy_samples_are_joined_by_straight_legs():
    positions = np.array([[(0, 0, 5), (4, 1, 5)], [(4, 0, 5), (0, 1, 5)]], np.float32)
    verdict = check(decode_flight(npz(times=[0, 2], positions=positions), "a.npz"))
    assert (verdict.min_separation_m, verdict.max_speed_m_s) == pytest.approx((1, 2), abs=1e-4)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_bare_show_is_read(pack):
    text = json.dumps(show(TRAJECTORY), indent=1).encode()
    assert decode_flight(pack(text), "show.json").positions(8)[0, 0] == pytest.approx((4, 0, 6))


ONE_PIECE = polynomial_file([1], np.zeros((1, 4, 8)))
GROUNDED_LINE = b"<kml><Placemark><LineString><coordinates>1,2,3</coordinates></LineString>"
REFUSED = {
    "none of the formats": ("a.bin", b"\0\1"),
    "not a ZIP": ("a.skyc", b"text"),
    "no CSV file": ("a.zip", pack_archive([("a.txt", b"")])),
    "damaged gzip": ("a.json.gz", gzip.compress(b"{}")[:-9]),
    "whole .skyc": ("show.json", json.dumps(show({"$ref": "a.json"})).encode()),
    "pickled": ("a.npz", npz(times=[0], positions=np.array([{}]))),
    r"shape \(2, n, 3\)": ("a.npz", npz(times=[0, 1], positions=np.zeros((5, 2, 3)))),
    "do not rise": ("a.npz", npz(times=[1, 0], positions=np.zeros((2, 1, 3)))),
    "skip its first piece": ("a.csv", ONE_PIECE.partition(b"\n")[2]),
    "line 2, column 1, holds 'n/a'": ("a.csv", ONE_PIECE.replace(b"\n1.0,", b"\nn/a,")),
    "line 1, has 3 values": ("a.csv", b"0,0,5"),
    "it is empty": ("a.kml", b""),
    "out of order": ("a.csv", ONE_PIECE.replace(b"x^0,x^1", b"x^1,x^0")),
    "piece of 0.0 s": ("a.csv", polynomial_file([0], np.zeros((1, 4, 8)))),
    "too wildly": ("a.csv", polynomial_file([900], np.ones((1, 4, 8)))),
    "only one holds": ("a.zip", pack_archive([("a.csv", ONE_PIECE), ("b.csv", b"0,0,0,0")])),
    "clampToGround": ("a.kml", GROUNDED_LINE + b"</Placemark></kml>"),
    "document type": ("a.kml", b"<!DOCTYPE kml><kml/>"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(cause):
    name, data = REFUSED[cause]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        decode_flight(data, name)


def test_a_gzipped_table_is_named_after_its_content():
    assert decode_flight(gzip.compress(CLEAN.encode()), "a.csv.gz").names == ("a",)


def test_gzip_unpacks_only_so_far(monkeypatch):
    monkeypatch.setattr(zips, "MAX_MEMBER_BYTES", 1000)
    with pytest.raises(InputError, match="the limit is"):
        decode_flight(gzip.compress(b" " * 1001), "a.gz")


SAMPLES = {
    "skyc/collmot_demo_20.skyc": (20, 184.4, 3.78),
    "skyc/viewer_demo_40.json.gz": (40, 225.9, 1.81),
    "skyc/show_5cf_demo.json.gz": (5, 85.5, 0.75),
    "skyc/test-show_3.skyc": (3, 22.2, 5),
    "crazyswarm/swap6v_pps": (6, 4.25, 0.31),
    "crazyswarm/crossing4_pps": (4, 12, 0.5),
    "crazyswarm/figure8.csv": (1, 7.3, None),
}


@pytest.mark.realdata
@pytest.mark.parametrize("name", SAMPLES)
def test_real_flights_are_as_near_as_sampling_finds_them(shared, name):
    flight = load_flight(shared / "data/flights" / name)
    drones, seconds, closest = SAMPLES[name]
    assert (flight.drones, flight.duration) == (drones, pytest.approx(seconds, abs=0.06))
    verdict = check(flight, limits=Limits(pad_separation=3))
    assert verdict.min_separation_m == pytest.approx(closest, abs=0.01)
    assert "position_jump" not in {violation.kind for violation in verdict.violations}
